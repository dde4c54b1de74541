"""Do one harm at a time to a real environment, and compare `wheelabi venv` with real imports.

    python3.11 -m tools.environments.harms WHEELABI [--count N] [--seed N]

It fails unless 90% of the harms that break an import are errors, or if a file whose loss no import
notices is one. Needs uv and CPython 3.11 on x86_64.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from tools.environments.audit import Wheelabi, summary
from tools.environments.build import CACHE, pinned, uv_install
from tools.environments.modules import site_packages, top_level_modules, try_imports
from tools.packages import run

T = TypeVar("T")

TARGET = 0.9
OLD_RELEASES = """
anyio==3.0.0 attrs==19.3.0 click==7.1.2 h11==0.12.0 idna==2.5 itsdangerous==1.1.0 jinja2==2.11.3
markdown-it-py==1.1.0 numpy==1.23.5 packaging==20.0 pluggy==0.13.1 pydantic-core==2.14.6
pygments==2.4.2 referencing==0.20.0 typing-extensions==3.10.0.2 urllib3==1.24.3 werkzeug==2.0.3
yarl==1.9.4
"""


@dataclass(frozen=True)
class Harm:
    kind: str
    victim: str
    done: Callable[[], AbstractContextManager[None]]
    # Only the imports of these can notice it.
    modules: list[str]
    # A requirement out of its range is an error even where the import survives.
    breaks_promise: bool = False


@contextmanager
def removed(path: Path, *, leave_empty: bool = False) -> Iterator[None]:
    # Files are hard links into uv's cache, so none is ever written to.
    aside = path.rename(path.with_name(f"{path.name}.aside"))
    if leave_empty:
        path.touch()
    yield
    aside.replace(path)


@contextmanager
def replaced(prefix: Path, pin: str, old: str | None) -> Iterator[None]:
    python: list[str | Path] = ["--python", prefix / "bin/python"]
    if old:
        uv_install(*python, "--no-deps", old)
    else:
        run("uv", "pip", "uninstall", *python, name_of(pin))
    yield
    uv_install(*python, "--no-deps", pin)


def name_of(pin: str) -> str:
    return pin.partition("==")[0]


def choose_harms(prefix: Path, count: int, chance: random.Random) -> list[Harm]:
    """`count` of each kind. Files are drawn from those that the top-level modules load."""
    tops, site = top_level_modules(prefix), site_packages(prefix)
    importers: dict[Path, list[str]] = {}
    for top in tops:
        imported, files = try_imports(prefix, [top])
        if not imported:
            raise SystemExit(f"`import {top}` fails before any harm is done")
        for file in files:
            importers.setdefault(file, []).append(top)
    # The hooks of the environment itself lie directly in site-packages, and belong to no package.
    loaded = sorted(file for file in importers if not file.name.startswith("_virtualenv"))

    def some(among: list[T]) -> list[T]:
        return chance.sample(among, min(count, len(among)))

    harms = []
    for kind, suffix, leave_empty in [
        ("delete a module", ".py", False),
        ("empty a module", ".py", True),
        ("delete an extension", ".so", False),
    ]:
        for file in some([file for file in loaded if file.suffix == suffix]):
            removal = partial(removed, file, leave_empty=leave_empty)
            harms.append(Harm(kind, str(file.relative_to(site)), removal, importers[file]))
    pins = {name_of(pin): pin for pin in pinned("harmed").split()}
    listed = run("uv", "pip", "tree", "--python", prefix / "bin/python", "--depth", "0").split()
    for name in some([name for name in pins if name not in listed]):
        harms.append(Harm("uninstall", name, partial(replaced, prefix, pins[name], None), tops))
    for old in some(OLD_RELEASES.split()):
        done = partial(replaced, prefix, pins[name_of(old)], old)
        harms.append(Harm("downgrade", old, done, tops, breaks_promise=True))
    return harms


def judge(wheelabi: Wheelabi, prefix: Path, harms: list[Harm]) -> bool:
    breaking, caught, false_errors = Counter[str](), Counter[str](), 0
    for harm in harms:
        with harm.done():
            # The modules of a package that was uninstalled are no longer expected to import.
            modules = sorted(set(harm.modules) & set(top_level_modules(prefix)))
            imported, _ = try_imports(prefix, modules)
            errors = wheelabi("venv", prefix).having("error")
        if failing := sorted(set(modules) - imported):
            breaking[harm.kind] += 1
            caught[harm.kind] += bool(errors)
            if not errors:
                print(f"missed: {harm.kind} {harm.victim}, which stops {failing[0]}", flush=True)
        elif errors and not harm.breaks_promise:
            false_errors += 1
            print(f"false error: {harm.kind} {harm.victim}: {summary(errors)}", flush=True)
    for kind, count in breaking.items():
        print(f"{kind}: {caught[kind]} of {count}")
    print(
        f"{breaking.total()} of {len(harms)} harms break an import, and {caught.total()} of those "
        f"are errors; {false_errors} false errors"
    )
    return not false_errors and caught.total() >= TARGET * breaking.total() > 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("wheelabi", type=Path)
    parser.add_argument("--count", type=int, default=15, help="of each kind; default: 15")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    wheelabi = Wheelabi(args.wheelabi.resolve())
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        prefix = Path(scratch).resolve() / "venv"
        run("uv", "venv", "--no-project", "--python", sys.executable, prefix)
        uv_install("--python", prefix / "bin/python", *pinned("harmed").split())
        wheelabi("venv", prefix).holds_only()
        harms = choose_harms(prefix, args.count, random.Random(args.seed))
        return int(not judge(wheelabi, prefix, harms))


if __name__ == "__main__":
    sys.exit(main())
