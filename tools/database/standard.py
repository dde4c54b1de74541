"""Rewrites src/python/standard.tsv: the names that common standard modules gained or lost.

python3 -m tools.database.standard PYTHON...

Give one interpreter for each release from 3.7 on, each the newest patch release that there is.
"""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

TABLE = Path(__file__).parents[2] / "src/python/standard.tsv"

# Their names are the same on every system, and do not depend on how Python was built.
MODULES = (
    "abc argparse ast asyncio base64 collections collections.abc concurrent concurrent.futures "
    "configparser contextlib copy dataclasses datetime enum fractions functools gettext hashlib "
    "http importlib importlib.abc importlib.metadata importlib.resources importlib.util inspect "
    "itertools logging math operator pathlib pkgutil re shlex statistics string types typing "
    "unittest urllib.parse urllib.request warnings wsgiref"
)

# Without names, it lists each module's own. With them, it tells which are there, since `dir` leaves
# out those that are deprecated or lazy.
PROBE = """
import importlib, json, pkgutil, sys, types
found = {}
for name, asked in json.load(sys.stdin).items():
    try:
        module = importlib.import_module(name)
    except ImportError:
        continue
    below = {one.name for one in pkgutil.iter_modules(getattr(module, "__path__", []))}
    if asked:
        found[name] = [one for one in asked if one in below or hasattr(module, one)]
    else:
        own = [one for one in dir(module) if not isinstance(getattr(module, one), types.ModuleType)]
        listed = getattr(module, "__all__", own)
        if name == "collections":  # It passed these on without listing them.
            listed = [*listed, *importlib.import_module("collections.abc").__all__]
        found[name] = [one for one in {*listed, *below} if not one.startswith("_")]
json.dump([sys.version_info[1], found], sys.stdout)
"""


def probe(python: str, asked: dict[str, list[str]]) -> tuple[int, dict[str, list[str]]]:
    command = [python, "-I", "-W", "ignore", "-c", PROBE]
    minor, found = json.loads(subprocess.check_output(command, input=json.dumps(asked).encode()))
    return minor, found


def main(pythons: list[str]) -> None:
    listed = [probe(python, {module: [] for module in MODULES.split()})[1] for python in pythons]
    names = {
        module: sorted({name for found in listed for name in found.get(module, [])})
        for module in MODULES.split()
    }
    releases = dict(probe(python, names) for python in pythons)
    rows: dict[tuple[str, int, int], list[str]] = defaultdict(list)
    for module, candidates in names.items():
        for name in candidates:
            having = [minor for minor, found in releases.items() if name in found.get(module, [])]
            if 0 < len(having) < sum(module in found for found in releases.values()):
                rows[module, min(having), max(having)].append(name)
    lines = [
        "# Written by tools/database/standard.py, from CPython itself: a module, the first and the",
        "# last release of Python 3 that has these names or submodules in it, and the names.",
    ]
    for (module, first, last), changed in sorted(rows.items()):
        lines.append(f"{module}\t{first}\t{last}\t{' '.join(changed)}")
    TABLE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
