"""The audit of an environment beside really importing it, and how the audit grows."""

from collections.abc import Callable
from pathlib import Path

from tools.benchmark.measure import Command, Cost, compare
from tools.environments import build as environments
from tools.environments.modules import import_command, top_level_modules, try_imports

Audit = Callable[[Path], Command]

SIZES = (200, 2000)
MODULES_IN_PACKAGE = 20


def against_importing(audit: Audit, runs: int) -> tuple[str, Cost, Cost]:
    """One interpreter imports all top-level modules, which is the quickest way to try them."""
    environments.CACHE.mkdir(parents=True, exist_ok=True)
    environments.build("data")
    prefix = environments.CACHE / "data"
    # This also writes the bytecode.
    modules, _ = try_imports(prefix, top_level_modules(prefix))
    commands = [audit(prefix), Command(import_command(prefix, sorted(modules)))]
    compare(commands, 1)  # into the page cache
    ours, theirs = compare(commands, runs)
    packages = len(environments.pinned("data").split())
    return f"{packages} packages, {len(modules)} top-level modules", ours, theirs


def write_packages(site: Path, count: int) -> None:
    """Each imports and requires three others, and one in ten finds them too old."""
    body = "".join(f"def f{n}(x):\n    return x + {n}\n" for n in range(100))
    for n in range(count):
        others = [f"p{k}" for k in {n // 2, n // 3, n // 5} - {n}]
        files = {f"p{n}/m{k}.py": body for k in range(MODULES_IN_PACKAGE)}
        own = "".join(f"from .m{k} import f{k}\n" for k in range(MODULES_IN_PACKAGE))
        files[f"p{n}/__init__.py"] = own + "".join(f"import {other}\n" for other in others)
        floor = 1 if n % 10 else 2
        requires = "".join(f"Requires-Dist: {other}>={floor}\n" for other in others)
        files[f"p{n}-1.0.dist-info/METADATA"] = f"Name: p{n}\nVersion: 1.0\n{requires}"
        files[f"p{n}-1.0.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files)
        for name, text in files.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_text(text)


def growing(audit: Audit, scratch: Path, runs: int) -> list[Cost]:
    """The cost at each of SIZES."""
    sites = [scratch / f"packages-{count}" for count in SIZES]
    for site, count in zip(sites, SIZES):
        write_packages(site, count)
    return compare([audit(site) for site in sites], runs)
