"""Compare `wheelabi venv` with real imports, in real environments and in made-up faulty ones.

    python3.11 -m tools.environments WHEELABI [--large] [--only TEXT]

Environments that are not built yet are built first; see `tools.environments.build`.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from tools.environments import cases, deployed, published
from tools.environments.audit import Mismatch, Wheelabi
from tools.environments.build import CACHE
from tools.packages import BuildError


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("wheelabi", type=Path)
    parser.add_argument("--large", action="store_true", help="add the two with torch (9 GB)")
    parser.add_argument("--only", default="", help="keep the checks whose name holds this text")
    args = parser.parse_args()
    checks = [*cases.ALL, *published.SMALL, *deployed.SMALL]
    checks += [*published.LARGE, *deployed.LARGE] if args.large else []
    checks = [check for check in checks if args.only in check.__name__]
    CACHE.mkdir(parents=True, exist_ok=True)
    passed = 0
    for check in checks:
        # Beside the environments, so that their files can be linked rather than copied.
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            try:
                check(Wheelabi(args.wheelabi.resolve()), Path(scratch).resolve())
            except (Mismatch, BuildError) as error:
                print(f"FAILED {check.__name__}: {error}", flush=True)
            else:
                print(f"ok {check.__name__}", flush=True)
                passed += 1
    print(f"{passed} of {len(checks)} checks passed")
    return int(passed < len(checks) or not checks)


if __name__ == "__main__":
    sys.exit(main())
