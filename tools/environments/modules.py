"""What is installed in a real environment, and what importing it does."""

import csv
import subprocess
from collections.abc import Iterable
from pathlib import Path

from tools.environments.audit import process_variables

NOT_FOR_USERS = {"benchmarks", "docs", "examples", "test", "tests"}

# Prints each module that imports, and then the file of every module that this loaded.
TRY_IMPORTS = """
import importlib, sys
for name in sys.argv[1:]:
    try:
        importlib.import_module(name)
    except BaseException:
        continue
    print("imports", name)
for module in list(sys.modules.values()):
    print("loaded", getattr(module, "__dict__", {}).get("__file__"))
"""


def site_packages(prefix: Path) -> Path:
    return next(prefix.glob("lib/python3.*/site-packages"))


def top_level_modules(prefix: Path) -> list[str]:
    """The public ones; in a namespace, its first regular packages."""
    found = set()
    for record in site_packages(prefix).glob("*.dist-info/RECORD"):
        paths = {row[0] for row in csv.reader(record.read_text().splitlines())}
        packages = {path.rpartition("/")[0] for path in paths if path.endswith("/__init__.py")}
        outermost = {
            package
            for package in packages
            if not any(str(above) in packages for above in Path(package).parents)
        }
        single = {p.partition(".")[0] for p in paths if "/" not in p and p.endswith((".py", ".so"))}
        found |= outermost | single

    def is_public(part: str) -> bool:
        return part.isidentifier() and not part.startswith("_") and part not in NOT_FOR_USERS

    return sorted(name.replace("/", ".") for name in found if all(map(is_public, name.split("/"))))


def import_command(prefix: Path, modules: Iterable[str]) -> list[str | Path]:
    return [prefix / "bin/python", "-I", "-c", TRY_IMPORTS, *modules]


def try_imports(prefix: Path, modules: Iterable[str]) -> tuple[set[str], set[Path]]:
    """The modules that one fresh interpreter imports, and the installed files that it loads."""
    command, variables = import_command(prefix, modules), process_variables({})
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    lines = [line.partition(" ") for line in done.stdout.splitlines()]
    files = {Path(rest) for word, _, rest in lines if word == "loaded"}
    site = site_packages(prefix)
    imported = {rest for word, _, rest in lines if word == "imports"}
    return imported, {file for file in files if file.is_relative_to(site)}
