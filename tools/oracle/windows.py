"""Have CPython under Wine import the Windows fixtures, and random packages that wheelabi judges.

A *graph* varies the DLLs, and a *search* the Python code that has them found. Each depends on its
number alone, so `--seed N --count 1 --keep FOLDER` reproduces a disagreement.
Exit status: 0 all agree, 1 some do not, 2 a tool failed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from tools.fixtures import binaries
from tools.fixtures.recipe import TESTDATA, Fixture, read_all
from tools.oracle import wine
from tools.oracle.dll_graph import Graph
from tools.oracle.dll_search import Search
from tools.oracle.install import SITE, install
from tools.oracle.loader import OK
from tools.oracle.pack import write_wheel
from tools.packages import BuildError

# What may follow `wine3.11` in the name of a judge.
RUNTIMES = {
    "redistributable": wine.NEW_RUNTIME,
    "first-safe-redistributable": wine.FIRST_SAFE_RUNTIME,
    "old-redistributable": wine.OLD_RUNTIME,
}
# Each invents the members of a package from a seed.
KINDS: dict[str, type[Graph] | type[Search]] = {"graphs": Graph, "searches": Search}


def import_fixture(windows: wine.Wine, fixture: Fixture, judge: str, prefix: Path) -> str:
    release, _, runtime = judge.removeprefix("wine").partition("+")
    install(TESTDATA / fixture.wheel(), prefix)
    for distribution in {member.ships_in for member in fixture.members.values()} - {""}:
        install(TESTDATA / fixture.wheel(distribution), prefix)
    module = fixture.members[fixture.opens[0]].path.partition(".")[0].replace("/", ".")
    with windows.redistributable(RUNTIMES[runtime]) if runtime else nullcontext():
        return windows.imports(release, [(prefix / SITE, module)])[0]


def confirm_fixtures(windows: wine.Wine) -> bool:
    agreements = []
    for fixture in read_all():
        for judge, expected in (fixture.fails | dict.fromkeys(fixture.loads, OK)).items():
            if not judge.startswith("wine"):
                continue
            with tempfile.TemporaryDirectory() as scratch:
                got = import_fixture(windows, fixture, judge, Path(scratch).resolve())
            agreements.append(got == OK if expected == OK else expected in got)
            if not agreements[-1]:
                print(f"{fixture.variant} {fixture.name} on {judge}: {got!r}, not {expected!r}")
    print(f"{sum(agreements)} of {len(agreements)} imports of fixtures are as expected", flush=True)
    return bool(agreements) and all(agreements)


def build(folder: Path, package: Graph | Search) -> Path:
    wheel = folder / f"{package.package}-1.0-cp311-cp311-win_amd64.whl"
    write_wheel(wheel, {member.path: binaries.build(member) for member in package.members()})
    install(wheel, folder / package.package)
    return wheel


def check(binary: Path, wheels: list[Path]) -> list[list[dict[str, Any]]]:
    """The findings of each wheel."""
    line: list[str | Path] = [binary, "check", *wheels, "--format", "json"]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1):
        raise BuildError(f"wheelabi ended with {done.returncode}: {done.stderr}")
    by_input = {one["input"]: one["findings"] for one in json.loads(done.stdout)["results"]}
    return [by_input[str(wheel)] for wheel in wheels]


def stops_import(finding: dict[str, Any]) -> bool:
    """A DLL in a directory that is not searched is only a warning: other code may add it."""

    return finding["severity"] == "error" or "is not searched" in finding["message"]


def compare(windows: wine.Wine, binary: Path, folder: Path, kind: str, seeds: range) -> bool:
    packages = [KINDS[kind](seed) for seed in seeds]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        wheels = list(pool.map(lambda package: build(folder, package), packages))
    cases = [(folder / one.package / SITE, f"{one.package}.ext") for one in packages]
    answers = windows.imports("3.11", cases)
    wrong = 0
    for seed, real, findings in zip(seeds, answers, check(binary, wheels), strict=True):
        alarms = [finding["message"] for finding in findings if stops_import(finding)]
        if bool(alarms) == (real == OK):
            wrong += 1
            print(f"{kind}, seed {seed}: wheelabi says {alarms or OK}; Wine says: {real}")
    print(f"{len(seeds) - wrong} of {len(seeds)} {kind} agree; {answers.count(OK)} load")
    return not wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("binary", type=Path, help="the wheelabi to judge")
    add("--seed", type=int, default=0, help="the first package")
    add("--count", type=int, default=300)
    add("--only", choices=["fixtures", *KINDS])
    add("--keep", type=Path, metavar="FOLDER", help="leave the packages' wheels here")
    args = parser.parse_args()
    if args.count < 1:
        parser.error("--count must be at least 1")
    seeds = range(args.seed, args.seed + args.count)
    try:
        with tempfile.TemporaryDirectory() as scratch, wine.started() as windows:
            folder = (args.keep or Path(scratch)).resolve()
            confirmed = args.only in KINDS or confirm_fixtures(windows)
            kinds = [kind for kind in KINDS if args.only in (None, kind)]
            agreed = [compare(windows, args.binary, folder, kind, seeds) for kind in kinds]
    except (BuildError, OSError, subprocess.SubprocessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(not (confirmed and all(agreed)))


if __name__ == "__main__":
    sys.exit(main())
