"""Time `coverage --online` on a lock of 200 packages beside installing it, from a local index.

    python3 -m tools.benchmark.online BINARY [--runs 5] [--cores 2]

It prints a Markdown table, and exits with 1 unless wheelabi with a cold cache is faster than
`uv pip install` with a cold cache, on fewer bytes, and ten times as fast again with a warm one.
Needs nginx, openssl, uv and GNU time. The wheels of online.txt are fetched on first use.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from tools.benchmark.measure import Command, Cost, run_once
from tools.corpus.__main__ import CACHE
from tools.online import servers
from tools.packages import BuildError, run, sha256

PINS = Path(__file__).with_name("online.txt")
PYTHON, GLIBC_MINOR = "3.11", 28
UV_PLATFORM = [f"--python-version={PYTHON}", f"--python-platform=x86_64-manylinux_2_{GLIBC_MINOR}"]
UV, COLD, WARM = "`uv pip install`, cold cache", "wheelabi, cold cache", "wheelabi, second run"


@dataclass(frozen=True)
class Sample:
    cost: Cost
    requests: int
    sent: int


def fetch() -> list[Path]:
    directory = CACHE / "locked" / sha256(PINS)[:12]
    if not directory.exists():
        platforms = [f"manylinux_2_{minor}" for minor in range(GLIBC_MINOR, 4, -1)]
        platforms += ["manylinux2014", "manylinux2010", "manylinux1"]
        words = ["--no-deps", "--only-binary=:all:", f"--python-version={PYTHON}"]
        words += [f"--platform={platform}_x86_64" for platform in platforms]
        partial = directory.with_suffix(".partial")
        run(sys.executable, "-m", "pip", "download", *words, "-r", PINS, "-d", partial)
        partial.replace(directory)
    return sorted(directory.glob("*.whl"))


def measure(binary: Path, scratch: Path, wheels: list[Path], runs: int) -> dict[str, list[Sample]]:
    lock, samples = scratch / "pylock.toml", defaultdict(list)
    hashed = [(wheel, sha256(wheel)) for wheel in wheels]
    with servers.nginx(scratch / "nginx", hashed) as nginx:
        uv: list[str | Path] = ["--no-deps", f"--default-index={nginx.url}", *UV_PLATFORM]
        uv += [f"--python={sys.executable}", f"--cache-dir={scratch / 'uv'}"]
        run("uv", "pip", "compile", PINS, f"--output-file={lock}", *uv)
        install = Command(["uv", "pip", "install", "-r", lock, "--target", scratch / "site", *uv])
        words: list[str | Path] = [binary, "coverage", lock, "--online", "--no-config"]
        words += ["--target=debian:12", f"--python={PYTHON}", "--format=json"]
        # numba's optional thread pools need these.
        words += ["--exclude=libgomp*", "--exclude=libtbb*"]
        # A fault would add a search for another release to the work.
        done = subprocess.run(words, capture_output=True, text=True)
        if done.returncode or json.loads(done.stdout)["wheels_checked"] != len(wheels):
            raise BuildError(f"not every wheel passed:\n{done.stderr}{done.stdout[-1500:]}")
        for _ in range(runs):
            for directory in ("uv", "site", "cache"):
                shutil.rmtree(scratch / directory, ignore_errors=True)
            for name, command in [(UV, install), (COLD, Command(words)), (WARM, Command(words))]:
                os.sync()
                nginx.sent()
                samples[name].append(Sample(run_once(command), *nginx.sent()))
    return samples


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="the median counts; default: 5")
    parser.add_argument("--cores", type=int, default=2, help="for the server too; default: 2")
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.cores])
    try:
        wheels = fetch()
        with tempfile.TemporaryDirectory() as scratch:
            local_only = servers.environment(Path(scratch))
            os.environ.clear()
            os.environ.update(local_only)
            samples = measure(args.binary.resolve(), Path(scratch), wheels, args.runs)
    except BuildError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    seconds = {
        name: statistics.median(s.cost.seconds for s in own) for name, own in samples.items()
    }
    sent = {name: max(sample.sent for sample in own) for name, own in samples.items()}
    print(f"| {len(wheels)} packages | time | memory | requests | bytes |\n|---|---|---|---|---|")
    for name, own in samples.items():
        memory, requests = max(s.cost.mebibytes for s in own), max(s.requests for s in own)
        print(
            f"| {name} | {seconds[name]:.2f} s | {memory:.0f} MiB | {requests} | {sent[name]:,} |"
        )
    is_cheaper = seconds[COLD] < seconds[UV] and sent[COLD] < sent[UV]
    return int(not (is_cheaper and seconds[WARM] * 10 <= seconds[COLD]))


if __name__ == "__main__":
    sys.exit(main())
