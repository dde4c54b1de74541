"""The names of Python's C API that PyPy exports. Run alone, it rewrites only its own table."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from tools.database import exports, text
from tools.database.cpython import OWN_NAME
from tools.database.sources import Sources
from tools.packages import BuildError

# The first release that conda-forge has for each version of Python, and the last that PyPy made.
CONDA = {"3.8": ("7.3.6", "7.3.11"), "3.9": ("7.3.8", "7.3.16")}
# Neither has a build for 3.10. Unstable has a later release, and so the names added since stable's.
DEBIAN = {"3.11": ("trixie", "sid")}


def names(prefix: Path, python: str) -> set[str]:
    libraries = (prefix.glob(f"**/libpypy{version}-c.so") for version in (python, "3"))
    library = next(chain(*libraries), None)
    found = set(filter(OWN_NAME.match, exports.read(library).symbols if library else ()))
    if "PyPyLong_FromLong" not in found:
        raise BuildError(f"{prefix} has no library that exports PyPy's C API")
    return found


def lines(sources: Sources) -> Iterator[str]:
    """Each name, with the versions of Python for which some release of PyPy exports it."""
    tables: dict[str, set[str]] = {python: set() for python in CONDA | DEBIAN}
    for python, releases in CONDA.items():
        for release in releases:
            tables[python] |= names(sources.conda(f"pypy{python}={release}"), python)
    for python, suites in DEBIAN.items():
        for suite in suites:
            tables[python] |= names(sources.debian(suite, "x86_64", "pypy3")[0], python)
    for name in sorted(set.union(*tables.values())):
        yield "\t".join([name, *(python for python in tables if name in tables[python])])


def write(sources: Sources, folder: Path) -> None:
    packages = "; ".join(f"pypy{python} {' and '.join(CONDA[python])}" for python in CONDA)
    suites = chain(*DEBIAN.values())
    versions = " and ".join(sources.debian(suite, "x86_64", "pypy3")[1] for suite in suites)
    origin = f"Read from conda-forge's {packages}; and Debian's pypy3 {versions}."
    text.write(folder / "pypy.tsv", origin, lines(sources))


if __name__ == "__main__":
    from tools.database.__main__ import DATA

    try:
        write(Sources(Path.home() / ".cache/wheelabi-database"), DATA)
    except BuildError as error:
        sys.exit(f"error: {error}")
