"""Time wheelabi beside its peers, and print ratios and peak memory as Markdown tables.

    python3 -m tools.benchmark [--row ROW]... [--wheel NAME]... [--binary PATH]

Rows:
  auditwheel  `wheelabi check`, plain and quick, against `auditwheel show`, on each wheel
  floor       against only inflating every member and summing its CRC, on the same threads
  quick       `check --quick` against a plain check: of this build, or of the one given as --before
  inflate     `check --quick` against inflating each ELF member as far as its tables reach
  foreign     against delvewheel on a Windows wheel, and abi3audit and delocate on one for macOS
  faults      no timing: the broken wheels whose fault delvewheel, delocate and wheelabi name
  verify      `check --verify` against `unzip -t`, and against only inflating and hashing
  target      a wheel against a far older tag, on which much fails, and against its own
  venv        `wheelabi venv` against `ldd -r` on every shared object of a large environment
  importing   `wheelabi venv` against really importing 200 packages, and on ten times as many
  folder      a folder of 1,000 wheels against one of 10,000
  growth      processor time for ten times the failing files, libraries or locked packages

`tools.benchmark.online` times `--online`. Needs Linux, unzip and GNU time. Wheels (1.8 GB), the
peers and the environment (9 GB) are fetched on first use. `ldd` runs the loader on its files.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tools.benchmark import growth, importing, peers
from tools.benchmark.measure import GNU_TIME, Command, Cost, compare, run_once
from tools.benchmark.peers import install_peer
from tools.corpus import __main__ as corpus
from tools.environments import build as environments
from tools.packages import BuildError, run

ROOT = Path(__file__).parents[2]

WHEELS = {
    "orjson": "orjson-3.13.0-cp311-cp311-manylinux_2_17_x86_64",
    "numpy": "numpy-2.1.3-cp311-cp311-manylinux_2_17_x86_64",
    "scipy": "scipy-1.17.1-cp311-cp311-manylinux_2_27_x86_64",
    "pyarrow": "pyarrow-27.0.0-cp311-cp311-manylinux_2_28_x86_64",
    "grpcio": "grpcio-1.51.1-cp38-cp38-manylinux_2_17_aarch64",
    "torch": "torch-2.7.1-cp311-cp311-manylinux_2_28_x86_64",
    "tensorflow": "tensorflow-2.19.0-cp311-cp311-manylinux_2_17_x86_64",
}
PYWIN32 = "pywin32-311-cp311-cp311-win_amd64"
PYQT6 = "PyQt6-6.7.1-cp38-abi3-macosx_11_0_universal2"
PYSIDE6 = "PySide6_Essentials-6.8.3-cp39-abi3-manylinux_2_28_x86_64"


@dataclass(frozen=True)
class Bench:
    binary: Path
    before: Path
    wheel_names: list[str]
    environment: str
    threads: int
    runs: int
    scratch: Path

    def wheelabi(self, subcommand: str, path: Path, *options: str) -> Command:
        return Command([self.binary, subcommand, path, *options, f"--jobs={self.threads}"], (0, 1))

    def wheels(self) -> Iterator[tuple[str, Path]]:
        for name in self.wheel_names:
            path = fetch(WHEELS[name])
            yield label_of(path), path


def label_of(wheel: Path) -> str:
    return " ".join(wheel.name.split("-")[:2])


def fetch(start: str) -> Path:
    """The wheel of the corpus whose name begins so, read into the page cache."""
    manifests = [ROOT / f"tools/corpus/{name}.json" for name in ("wheels", "windows-macos")]
    cases = [case for path in manifests for case in json.loads(path.read_text())]
    path = corpus.fetch(next(case for case in cases if case["file"].startswith(start)))
    run_once(Command(["cat", path]))
    return path


def cargo_build(*selection: str) -> Path:
    lines = run(
        "cargo", "build", "--release", "--locked", "--message-format=json", *selection, cwd=ROOT
    )
    built = [json.loads(line).get("executable") for line in lines.splitlines()]
    return Path(next(path for path in reversed(built) if path))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def cells(cost: Cost) -> tuple[str, str]:
    return f"{cost.seconds:.3f} s", f"{cost.mebibytes:.0f} MiB"


def against_auditwheel(bench: Bench) -> None:
    auditwheel, ratios, quick_ratios = install_peer("auditwheel"), [], []
    heads = ["`check`", "peak", "`--quick`", "peak", "`auditwheel show`", "peak"]
    print_head("wheel", *heads, "times faster", "with `--quick`")
    for label, wheel in bench.wheels():
        checks = [bench.wheelabi("check", wheel), bench.wheelabi("check", wheel, "--quick")]
        plain, quick, theirs = compare([*checks, Command([auditwheel, "show", wheel])], bench.runs)
        ratios.append(theirs.seconds / plain.seconds)
        quick_ratios.append(theirs.seconds / quick.seconds)
        costs = [*cells(plain), *cells(quick), *cells(theirs)]
        print_row(label, *costs, f"{ratios[-1]:.1f}", f"{quick_ratios[-1]:.1f}")
    means = [statistics.geometric_mean(one) for one in (ratios, quick_ratios)]
    print(f"\nGeometric mean {means[0]:.1f}, and {means[1]:.1f} with `--quick`.")


def against_floor(bench: Bench) -> None:
    inflate = cargo_build("--example=inflate")
    print_head("wheel", "size", "wheelabi", "peak", "the floor", "peak", "times as long")
    for label, wheel in bench.wheels():
        floor = Command([inflate, "sum", wheel, str(bench.threads)])
        ours, theirs = compare([bench.wheelabi("check", wheel), floor], bench.runs)
        size, ratio = wheel.stat().st_size / 2**20, ours.seconds / theirs.seconds
        print_row(label, f"{size:.1f} MiB", *cells(ours), *cells(theirs), f"{ratio:.2f}")


def against_plain(bench: Bench) -> None:
    print_head("wheel", "`--quick`", "peak", "a plain check", "peak", "times as long")
    for label, wheel in bench.wheels():
        plain = replace(bench, binary=bench.before).wheelabi("check", wheel)
        quick, whole = compare([bench.wheelabi("check", wheel, "--quick"), plain], bench.runs)
        print_row(label, *cells(quick), *cells(whole), f"{quick.seconds / whole.seconds:.2f}")


def against_inflating(bench: Bench) -> None:
    inflate, plan = cargo_build("--example=inflate"), bench.scratch / "plan"
    print_head("wheel", "needed", "`--quick`", "peak", "inflating alone", "peak", "times as long")
    for label, wheel in bench.wheels():
        plan.write_text(run(inflate, "plan", wheel))
        needed = sum(int(line.split()[1]) for line in plan.read_text().splitlines())
        peer = Command([inflate, "run", wheel, plan, str(bench.threads)])
        ours, theirs = compare([bench.wheelabi("check", wheel, "--quick"), peer], bench.runs)
        ratio = ours.seconds / theirs.seconds
        print_row(label, f"{needed / 2**20:.1f} MiB", *cells(ours), *cells(theirs), f"{ratio:.2f}")


def against_foreign_peers(bench: Bench) -> None:
    print_head("wheel", "wheelabi", "peak", "peer", "its time", "peak", "times faster")
    rivals: list[tuple[str, str, list[str | Path]]] = [
        (PYWIN32, "`delvewheel show`", [install_peer("delvewheel"), "show"]),
        (PYQT6, "abi3audit", [install_peer("abi3audit")]),
        (PYQT6, "`delocate-listdeps`", peers.delocate_listdeps()),
    ]
    for start, name, words in rivals:
        wheel = fetch(start)
        peer = Command([*words, wheel], (0, 1))
        ours, theirs = compare([bench.wheelabi("check", wheel), peer], bench.runs)
        ratio = theirs.seconds / ours.seconds
        print_row(label_of(wheel), *cells(ours), name, *cells(theirs), f"{ratio:.1f}")


def faults_named(bench: Bench) -> None:
    cases = json.loads((ROOT / "tools/corpus/windows-macos.json").read_text())
    print_head("platform", "broken wheels", "wheelabi", "peer", "its count")
    for platform, name, complaints in [
        ("win", "`delvewheel show`", peers.delvewheel_complaints),
        ("macosx", "`delocate-listdeps`", peers.delocate_complaints),
    ]:
        broken = [c for c in cases if c["group"] == "broken" and f"-{platform}" in c["file"]]
        ours = sum(corpus.complaint(str(bench.binary), case) is None for case in broken)
        theirs = sum(
            case["finds"]["mentions"].lower() in complaints(corpus.fetch(case)).lower()
            for case in broken
        )
        print_row(platform, str(len(broken)), str(ours), name, str(theirs))


def against_unzip(bench: Bench) -> None:
    wheel, inflate = fetch(WHEELS["torch"]), cargo_build("--example=inflate")
    commands = {
        "`check --verify`": bench.wheelabi("check", wheel, "--verify"),
        "`unzip -t`": Command(["unzip", "-tq", wheel]),
        "inflating and hashing alone": Command([inflate, "hash", wheel, str(bench.threads)]),
    }
    costs = compare(list(commands.values()), bench.runs)
    print_head(label_of(wheel), "time", "peak", "times as long as `--verify`")
    for name, cost in zip(commands, costs):
        print_row(name, *cells(cost), f"{cost.seconds / costs[0].seconds:.2f}")


def against_own_tag(bench: Bench) -> None:
    wheel = fetch(PYSIDE6)
    older = bench.wheelabi("check", wheel, "--target=manylinux_2_5")
    own, old = compare([bench.wheelabi("check", wheel), older], bench.runs)
    print_head("wheel", "its own tag", "peak", "`manylinux_2_5`", "peak", "times as long")
    print_row(label_of(wheel), *cells(own), *cells(old), f"{old.seconds / own.seconds:.2f}")


def shared_objects(prefix: Path) -> Iterator[Path]:
    for path in sorted(prefix.rglob("*.so*")):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                if file.read(4) == b"\x7fELF":
                    yield path


def against_ldd(bench: Bench) -> None:
    environments.CACHE.mkdir(parents=True, exist_ok=True)
    environments.build(bench.environment)
    prefix, listing = environments.CACHE / bench.environment, bench.scratch / "files"
    files = list(shared_objects(prefix))
    listing.write_bytes(b"\0".join(map(bytes, files)))
    xargs = ["xargs", "-0", f"--arg-file={listing}", f"-P{bench.threads}", "-n8"]
    # xargs exits with 123 if some ldd did not like its file.
    commands = [bench.wheelabi("venv", prefix), Command([*xargs, "ldd", "-r"], (0, 123))]
    compare(commands, 1)  # into the page cache
    ours, theirs = compare(commands, bench.runs)
    print_head("environment", "files", "wheelabi", "peak", "`ldd -r`", "peak", "times faster")
    ratio = theirs.seconds / ours.seconds
    print_row(bench.environment, str(len(files)), *cells(ours), *cells(theirs), f"{ratio:.1f}")


def against_importing(bench: Bench) -> None:
    def audit(prefix: Path) -> Command:
        return bench.wheelabi("venv", prefix)

    label, ours, theirs = importing.against_importing(audit, bench.runs)
    print_head("environment", "wheelabi", "peak", "importing", "peak", "times faster")
    print_row(label, *cells(ours), *cells(theirs), f"{theirs.seconds / ours.seconds:.1f}")
    costs = importing.growing(audit, bench.scratch, bench.runs)
    print_head("generated packages", "wheelabi", "peak", "times as long")
    for count, cost in zip(importing.SIZES, costs):
        print_row(f"{count:,}", *cells(cost), f"{cost.seconds / costs[0].seconds:.1f}")


def growing_folder(bench: Bench) -> None:
    wheel = Path(shutil.copy(fetch(WHEELS["orjson"]), bench.scratch))
    counts, folders = (1_000, 10_000), []
    for count in counts:
        folders.append(bench.scratch / str(count))
        folders[-1].mkdir()
        for number in range(count):
            (folders[-1] / wheel.name.replace("-cp", f"-{number}-cp", 1)).hardlink_to(wheel)
    few, many = compare([bench.wheelabi("check", folder) for folder in folders], bench.runs)
    print_head("copies of orjson", "wheelabi", "peak", "per wheel")
    for count, cost in zip(counts, (few, many)):
        print_row(f"{count:,}", *cells(cost), f"{cost.seconds / count * 1000:.2f} ms")
    print(
        f"\nTen times the wheels take {many.seconds / few.seconds:.1f} times as long, "
        f"and {many.mebibytes / few.mebibytes:.2f} times the memory."
    )


def growing_faults(bench: Bench) -> None:
    print_head("input", "count", "processor time", "for ten times as many", "ratio")
    for shape, few, many in growth.measure(bench.binary, bench.scratch, bench.runs):
        print_row(shape.what, str(shape.size), f"{few:.3f} s", f"{many:.3f} s", f"{many / few:.1f}")


ROWS: dict[str, Callable[[Bench], None]] = {
    "auditwheel": against_auditwheel,
    "floor": against_floor,
    "quick": against_plain,
    "inflate": against_inflating,
    "foreign": against_foreign_peers,
    "faults": faults_named,
    "verify": against_unzip,
    "target": against_own_tag,
    "venv": against_ldd,
    "importing": against_importing,
    "folder": growing_folder,
    "growth": growing_faults,
}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--binary", type=Path, help="default: a release build of this checkout")
    add("--before", type=Path, help="an earlier build, for the row `quick`")
    add("--row", action="append", choices=ROWS, help="repeatable; default: all")
    add("--wheel", action="append", choices=WHEELS, help="repeatable; default: all")
    add("--environment", choices=environments.RECIPES, default="working")
    add("--cores", type=positive, default=2, help="pin every command to so many; default: 2")
    add("--runs", type=positive, default=5, help="the median counts; default: 5, fewer if slow")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    try:
        if not Path(GNU_TIME).exists():
            raise BuildError(f"{GNU_TIME} is missing; it is in Debian's package `time`")
        binary = args.binary.resolve() if args.binary else cargo_build("--bin=wheelabi")
        cores = sorted(os.sched_getaffinity(0))[: args.cores]
        os.sched_setaffinity(0, cores)
        version = run(binary, "--version").strip()
        print(f"{version} on {len(cores)} cores, at a load of {os.getloadavg()[0]:.1f}")
        with tempfile.TemporaryDirectory() as scratch:
            wheels = args.wheel or list(WHEELS)
            before = args.before.resolve() if args.before else binary
            bench = Bench(
                binary, before, wheels, args.environment, len(cores), args.runs, Path(scratch)
            )
            for row in dict.fromkeys(args.row or ROWS):
                ROWS[row](bench)
    except BuildError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
