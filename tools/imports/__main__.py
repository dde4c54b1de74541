"""Compare wheelabi's verdict with a real import of random packages.

Package N depends on N alone, so `--seed N --count 1 --keep FOLDER` reproduces a disagreement.
It fails for any error about a package that imports, and if too many failing imports pass: wheelabi
is silent where it cannot be sure. Exit status: 0 it agrees, 1 it does not.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.imports.packages import TOP, invent
from tools.oracle.pack import write_wheel

LEAST_SHARE_CAUGHT = 0.85
WHEELS_PER_CALL = 500
PYTHON = f"cp3{sys.version_info.minor}"


def real_failure(folder: Path) -> str:
    """Imports the package in a process of its own. Empty if that works."""
    read_end, write_end = os.pipe()
    if (child := os.fork()) == 0:
        sys.dont_write_bytecode = True
        sys.path.insert(0, str(folder))
        try:
            importlib.import_module(TOP)
        except Exception as error:
            os.write(write_end, repr(error).encode())
        os._exit(0)
    os.close(write_end)
    with open(read_end) as pipe:
        failure = pipe.read()
    os.waitpid(child, 0)
    return failure


def build(folder: Path, seed: int) -> Path:
    """Packs a package, and lays its files into a folder named by the seed."""
    files = invent(seed)
    for name, data in files.items():
        (folder / str(seed) / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / str(seed) / name).write_bytes(data)
    wheel = folder / f"random{seed}-1.0-{PYTHON}-{PYTHON}-manylinux_2_17_x86_64.whl"
    write_wheel(wheel, files)
    return wheel


def errors(binary: Path, wheels: list[Path]) -> list[list[str]]:
    """The messages of each wheel's errors."""
    found = {}
    for start in range(0, len(wheels), WHEELS_PER_CALL):
        batch = wheels[start : start + WHEELS_PER_CALL]
        line: list[str | Path] = [binary, "check", *batch, "--format", "json"]
        done = subprocess.run(line, capture_output=True, text=True, check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"wheelabi ended with {done.returncode}: {done.stderr}")
        for result in json.loads(done.stdout)["results"]:
            failing = [one for one in result["findings"] if one["severity"] == "error"]
            found[result["input"]] = [one["message"] for one in failing]
    return [found[str(wheel)] for wheel in wheels]


def judge(binary: Path, seeds: range, folder: Path, is_verbose: bool) -> bool:
    wheels = [build(folder, seed) for seed in seeds]
    sound = alarms = failing = caught = 0
    for seed, found in zip(seeds, errors(binary, wheels), strict=True):
        failure = real_failure(folder / str(seed))
        if failure:
            failing, caught = failing + 1, caught + bool(found)
        else:
            sound, alarms = sound + 1, alarms + bool(found)
        if found and not failure:
            print(f"package {seed} imports, but wheelabi says: {found[0]}")
        if failure and not found and is_verbose:
            print(f"package {seed} passes, but its import raises {failure}")
    print(f"{alarms} false alarms in {sound} packages that import; {caught} of {failing} caught")
    return alarms == 0 and caught >= LEAST_SHARE_CAUGHT * failing


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheelabi", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="the first package")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--keep", type=Path, help="a folder to leave the packages in")
    parser.add_argument("--verbose", action="store_true", help="also list the failures that pass")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        seeds = range(args.seed, args.seed + args.count)
        folder = (args.keep or Path(scratch)).resolve()
        return 0 if judge(args.wheelabi, seeds, folder, args.verbose) else 1


if __name__ == "__main__":
    sys.exit(main())
