"""Build extensions with known faults, do what wheelabi's help line says, and import the result.

Each case must first fail a real import. The options, tags and versions of its remedy are taken from
the help line itself. Needs gcc, and Debian's libexpat1-dev, libopenblas-dev and libssl-dev.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tools.advice.bench import Bench
from tools.advice.cases import CASES
from tools.environments.audit import Mismatch
from tools.packages import BuildError


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", default="", help="keep the cases whose name holds this text")
    args = parser.parse_args()
    cases = [case for case in CASES if args.only in case.__name__]
    cured = 0
    for case in cases:
        with tempfile.TemporaryDirectory() as scratch:
            try:
                case(Bench(args.binary.resolve(), Path(scratch).resolve()))
                cured += 1
            except (BuildError, Mismatch) as error:
                print(f"{case.__name__}: {error}")
    print(f"following the help line cured {cured} of {len(cases)} builds")
    return int(cured < len(cases) or not cases)


if __name__ == "__main__":
    sys.exit(main())
