"""The names of Python's C API that PyPy exports. Run alone, it rewrites only its own table."""

import sys
from collections.abc import Iterator
from pathlib import Path

from tools.database import exports, text
from tools.database.cpython import OWN_NAME
from tools.database.sources import Sources
from tools.packages import BuildError

# The first release that conda-forge has for each version of Python, and the last that PyPy made.
CONDA = {"3.8": ("7.3.6", "7.3.11"), "3.9": ("7.3.8", "7.3.16")}


def names(sources: Sources, python: str, release: str) -> set[str]:
    prefix = sources.conda(f"pypy{python}={release}")
    library = next(prefix.glob("**/libpypy3*-c.so"), None)
    found = set(filter(OWN_NAME.match, exports.read(library).symbols if library else ()))
    if "PyPyLong_FromLong" not in found:
        raise BuildError(f"{prefix} has no library that exports PyPy's C API")
    return found


def lines(sources: Sources) -> Iterator[str]:
    """Each name, with the versions of Python for which some release of PyPy exports it."""
    tables = {
        python: set.union(*(names(sources, python, release) for release in releases))
        for python, releases in CONDA.items()
    }
    for name in sorted(set.union(*tables.values())):
        yield "\t".join([name, *(python for python in tables if name in tables[python])])


def write(sources: Sources, folder: Path) -> None:
    packages = "; ".join(f"pypy{python} {' and '.join(CONDA[python])}" for python in CONDA)
    text.write(folder / "pypy.tsv", f"Read from conda-forge's {packages}.", lines(sources))


if __name__ == "__main__":
    from tools.database.__main__ import DATA

    try:
        write(Sources(Path.home() / ".cache/wheelabi-database"), DATA)
    except BuildError as error:
        sys.exit(f"error: {error}")
