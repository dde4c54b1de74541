"""Damage the ELF tables of an extension and its library, and compare wheelabi with a real import.

    python3 -m tools.oracle.damage BINARY [--count N] [--seed N]

Each case flips one bit of the headers or of a table that the loader reads, in files that are
compiled here. wheelabi must fail every wheel whose import the loader refuses with a message. A
crash is only counted, since a wrong address looks like any other. So is a failure of wheelabi for
a file that imports: the damage is real, though this import did not meet it.
Needs gcc and readelf on a host with glibc. Exit status: 0 none is missed, 1 some are.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tools.installers.archive import Wheel
from tools.packages import run

LIBRARY = "int first(void) { return 1; }\nint second(void) { return 2; }\n"
VERSIONS = "DEMO_1 { global: first; local: *; };\nDEMO_2 { global: second; } DEMO_1;\n"
# The first words of a PyModuleDef, without the need for Python's headers.
EXTENSION = """
#include <unistd.h>
int first(void), second(void);
void *PyModuleDef_Init(void *);
static void *definition[13] = {(void *)1, 0, 0, 0, 0, "ext"};
__thread int calls;
int one(void) { return first(); }
int two(void) { return second(); }
void *PyInit_ext(void) { calls += one() + two() + getpid(); return PyModuleDef_Init(definition); }
"""
TABLES = r"\.(?:gnu\.hash|hash|dynsym|dynstr|gnu\.version\w*|rela\.dyn|rela\.plt|dynamic)"
Files = dict[str, bytes]
Tables = list[tuple[str, str, range]]


def compiled(folder: Path, hash_style: str) -> tuple[Files, Tables]:
    """The files, and where each of their tables lies."""
    folder.mkdir()
    (folder / "versions").write_text(VERSIONS)
    gcc = ["gcc", "-shared", "-fPIC", "-O", f"-Wl,--hash-style={hash_style}", "-xc", "-", "-o"]
    run(*gcc, "libdemo.so", "-Wl,--version-script=versions", input=LIBRARY, cwd=folder)
    run(*gcc, "ext.abi3.so", "-L.", "-ldemo", "-Wl,-rpath,$ORIGIN", input=EXTENSION, cwd=folder)
    files, tables = {}, []
    for name in ("ext.abi3.so", "libdemo.so"):
        files[name] = (folder / name).read_bytes()
        headers = int.from_bytes(files[name][56:58], "little")
        tables += [(name, "header", range(64)), (name, "segments", range(64, 64 + 56 * headers))]
        sections = run("readelf", "--sections", "--wide", folder / name)
        for table, start, size in re.findall(rf"({TABLES}) +\w+ +\w+ (\w+) (\w+)", sections):
            tables.append((name, table, range(int(start, 16), int(start, 16) + int(size, 16))))
    return files, tables


def imported(folder: Path) -> tuple[str, str]:
    """`loads`, `refused` or `crashes`, and the last line that it printed."""
    command = [sys.executable, "-ES", "-c", "import ext"]
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=20)
    except subprocess.TimeoutExpired:
        return "crashes", "it hangs"
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if done.returncode == 0:
        return "loads", said
    # How much memory a file may ask for depends on the machine.
    is_refusal = (
        re.match("ImportError|Inconsistency|.*error while", said) and "zero-fill" not in said
    )
    return "refused" if is_refusal else "crashes", said


def fails(binary: Path, folder: Path, files: Files) -> bool:
    wheel = Wheel(file_name=f"demo_pkg-1.0-cp311-abi3-linux_{os.uname().machine}.whl")
    for name, data in files.items():
        wheel.add(name, data)
    (folder / wheel.file_name).write_bytes(wheel.written())
    command: list[str | Path] = [binary, "check", folder / wheel.file_name, "--target=/"]
    done = subprocess.run([*command, "--format=json"], capture_output=True, text=True, timeout=60)
    if done.returncode not in (0, 1, 2):
        raise RuntimeError(f"{folder}: exit {done.returncode}: {done.stderr}")
    return done.returncode == 2 or json.loads(done.stdout)["results"][0]["verdict"] == "fail"


def judge(binary: Path, folder: Path, files: Files) -> tuple[str, str, bool]:
    folder.mkdir()
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return *imported(folder), fails(binary, folder, files)


def damaged(builds: list[tuple[Files, Tables]], seed: int) -> tuple[str, Files]:
    chance = random.Random(seed)
    files, tables = chance.choice(builds)
    name, table, place = chance.choice(tables)
    at, bit, data = chance.choice(place), chance.randrange(8), bytearray(files[name])
    data[at] ^= 1 << bit
    label = f"seed {seed}, bit {bit} of byte {at - place.start} of {table} in {name}"
    return label, files | {name: bytes(data)}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("binary", type=Path, help="the wheelabi to judge")
    add("--seed", type=int, default=0, help="the first case")
    add("--count", type=int, default=1000)
    add("-v", "--verbose", action="store_true", help="list the other disagreements too")
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.count)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        builds = [compiled(Path(scratch, style), style) for style in ("gnu", "sysv")]
        job = partial(judge, args.binary.resolve())
        for number, (files, _) in enumerate(builds):
            if (verdicts := job(Path(scratch, f"sound{number}"), files)) != ("loads", "", False):
                print(f"the undamaged files do not pass: {verdicts}")
                return 1
        labels, cases = zip(*(damaged(builds, seed) for seed in seeds))
        results = list(pool.map(job, (Path(scratch, str(seed)) for seed in seeds), cases))
    counts = Counter((outcome, failed) for outcome, _, failed in results)
    for label, (outcome, said, failed) in zip(labels, results):
        if failed == (outcome == "loads") and (args.verbose or outcome == "refused"):
            print(f"{label}: wheelabi {'fails' if failed else 'passes'} it; {outcome}: {said}")
    for outcome in ("refused", "crashes", "loads"):
        total = counts[outcome, True] + counts[outcome, False]
        print(f"{outcome}: wheelabi fails {counts[outcome, True]} of {total}")
    return int(counts["refused", False] > 0)


if __name__ == "__main__":
    sys.exit(main())
