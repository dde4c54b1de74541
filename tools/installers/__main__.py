"""Give seeded wheels to real pip, real uv and wheelabi, and compare the verdicts.

    python3 -m tools.installers BINARY [--count N] [--seed N]

Each wheel is a sound one with one listed change to its metadata, layout or zip structure. So many
more have two changes, or a flipped bit. wheelabi must fail exactly those that an installer
refuses, and must not name an installer that takes the wheel. It is stricter in one way, which is
left out of the comparison: RECORD must list no absent file.

Nothing in a wheel is run. Exit status: 0 all agree, 1 some do not.
"""

import argparse
import multiprocessing
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tools.installers import changes, real, verdicts
from tools.installers.archive import Wheel


def write(folder: Path, case: list[changes.Named]) -> Path:
    wheel = Wheel()
    for _, change in case:
        change(wheel)
    folder.mkdir(parents=True)
    (folder / wheel.file_name).write_bytes(wheel.written())
    return folder / wheel.file_name


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("binary", type=Path, help="the wheelabi to judge")
    add("--seed", type=int, default=0)
    add("--count", type=int, default=100, help="wheels beyond the listed ones; default: 100")
    add("--keep", type=Path, metavar="FOLDER", help="a new folder to leave the wheels in")
    args = parser.parse_args()
    chance = random.Random(args.seed)
    cases = [[change] for change in changes.LISTED]
    cases += [changes.by_chance(chance) for _ in range(args.count)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch, "wheels")).resolve()
        wheels = [write(folder / str(number), case) for number, case in enumerate(cases)]
        # The workers fork, so they must not have the server's threads.
        context = multiprocessing.get_context("spawn")
        with real.serving(folder) as address, ProcessPoolExecutor(mp_context=context) as pool:
            job = partial(verdicts.judge, args.binary.resolve(), address, Path(scratch, "cache"))
            results = list(pool.map(job, wheels))
    for number, (case, (_, wrong)) in enumerate(zip(cases, results)):
        if wrong:
            print(f"wheel {number}, {' and '.join(name for name, _ in case)}: {wrong}")
    agreed, refused = sum(not wrong for _, wrong in results), sum(it for it, _ in results)
    print(f"{agreed} of {len(results)} agree; an installer refuses {refused}")
    return int(agreed < len(results))


if __name__ == "__main__":
    sys.exit(main())
