"""Build real Python environments, and record what a real import says in each.

    python3.11 -m tools.environments.build [NAME...]

Each ends up as $XDG_CACHE_HOME/wheelabi-environments/NAME, beside NAME.json with its imports.
The releases are those of the wheel corpus, whose downloads are used where they exist.
Needs uv, micromamba and CPython 3.11 on x86_64. All of them take about 9 GB.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tools.packages import BuildError, conda_create, run

CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = CACHE_HOME / "wheelabi-environments"
CORPUS = CACHE_HOME / "wheelabi-corpus"
PINS = Path(__file__).parent / "pins"


@dataclass(frozen=True)
class Recipe:
    requirements: str
    imports: str
    kind: Literal["venv", "conda", "aarch64-folder"] = "venv"


def pinned(name: str) -> str:
    """What uv resolved for an everyday set of packages."""
    return (PINS / f"{name}.txt").read_text()


RECIPES = {
    "data": Recipe(pinned("data"), "pandas sklearn jupyterlab"),
    "web": Recipe(pinned("web"), "django fastapi celery"),
    "dev": Recipe(pinned("dev"), "sphinx poetry mypy"),
    "pyarrow-numpy-2": Recipe("pyarrow==14.0.1 numpy==2.1.3", "pyarrow numpy"),
    "tblite": Recipe("tblite==0.5.0", "tblite.interface"),
    "networkit": Recipe("networkit==11.1 numpy==2.1.3 scipy==1.17.1", "networkit"),
    "pyqt6": Recipe("PyQt6==6.6.0 PyQt6-Qt6==6.6.1", "PyQt6.QtCore PyQt6.QtGui"),
    "opencv": Recipe("opencv-python==4.11.0.86 numpy==2.1.3", "cv2"),
    "grpcio-aarch64": Recipe("grpcio==1.51.1", "", "aarch64-folder"),
    "working": Recipe(
        "numpy==2.1.3 scipy==1.17.1 pandas==3.1.2 numba==0.61.2 pyarrow==27.0.0 "
        "opencv-python-headless==4.11.0.86 PySide6-Essentials==6.8.3 tensorflow==2.19.0 "
        "torch==2.7.1 torchvision==0.22.1",
        "numpy scipy.linalg pandas numba pyarrow cv2 PySide6.QtCore tensorflow torch torchvision",
    ),
    "torchvision-mismatch": Recipe("torch==2.7.1 numpy==2.1.3 pillow", "torch torchvision"),
    "conda": Recipe("python=3.12 numpy", "numpy ssl sqlite3", "conda"),
    "conda-libpq": Recipe("python=3.12 psycopg2", "psycopg2", "conda"),
}
# Installed last and without their requirements, since a resolver refuses the pair.
FORCED = {"torchvision-mismatch": "torchvision==0.21.0"}


def uv_install(*arguments: str | Path) -> None:
    # One cache beside the environments lets them share files as hard links.
    cache: list[str | Path] = ["--cache-dir", CACHE / "downloads/uv", "--link-mode", "hardlink"]
    corpus: list[str | Path] = ["--find-links", CORPUS] if CORPUS.is_dir() else []
    run("uv", "pip", "install", "--only-binary", ":all:", *cache, *corpus, *arguments)


def install(name: str, prefix: Path) -> None:
    recipe = RECIPES[name]
    requirements = recipe.requirements.split()
    if recipe.kind == "conda":
        env = os.environ | {"MAMBA_ROOT_PREFIX": str(CACHE / "downloads/mamba")}
        conda_create(prefix, *requirements, env=env)
    elif recipe.kind == "aarch64-folder":
        platform = ["--python-platform", "aarch64-manylinux_2_17", "--python-version", "3.8"]
        uv_install("--python", sys.executable, "--target", prefix, *platform, *requirements)
    else:
        run("uv", "venv", "--no-project", "--python", sys.executable, prefix)
        uv_install("--python", prefix / "bin/python", *requirements)
    if name in FORCED:
        uv_install("--python", prefix / "bin/python", "--no-deps", FORCED[name])


def try_import(prefix: Path, module: str) -> str:
    """`ok`, or the last line that a fresh interpreter printed."""
    command: list[str | Path] = [prefix / "bin/python", "-I", "-c", f"import {module}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    last_line = done.stderr.strip().rpartition("\n")[2]
    return "ok" if done.returncode == 0 else last_line or f"exit {done.returncode}"


def build(name: str) -> dict[str, str]:
    prefix, record = CACHE / name, CACHE / f"{name}.json"
    if not record.exists():
        shutil.rmtree(prefix, ignore_errors=True)
        install(name, prefix)
        answers = {module: try_import(prefix, module) for module in RECIPES[name].imports.split()}
        record.write_text(json.dumps(answers, indent=2) + "\n")
    recorded: dict[str, str] = json.loads(record.read_text())
    return recorded


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RECIPES))
    names = parser.parse_args().names or list(RECIPES)
    if unknown := [name for name in names if name not in RECIPES]:
        parser.error(f"unknown environment: {', '.join(unknown)}")
    CACHE.mkdir(parents=True, exist_ok=True)
    failed = False
    for name in names:
        try:
            answers = build(name)
        except BuildError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed = True
            continue
        print(CACHE / name, flush=True)
        for module, answer in answers.items():
            print(f"  import {module}: {answer}", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
