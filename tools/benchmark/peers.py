"""Install the tools that wheelabi is compared with, and ask them about broken wheels."""

import os
import subprocess
import sys
from pathlib import Path

from tools.environments.build import CACHE_HOME
from tools.packages import conda_create, run

HOME = CACHE_HOME / "wheelabi-benchmark"
PEERS = {"auditwheel": "6.8.2", "delvewheel": "1.13.2", "abi3audit": "0.0.26", "delocate": "0.13.0"}
PEERS |= {"twine": "7.0.0", "check-wheel-contents": "0.6.3"}
CCTOOLS = "cctools_impl_osx-arm64=1030.6.3"


def install_peer(name: str, command: str | None = None) -> Path:
    prefix = HOME / f"{name}-{PEERS[name]}"
    program = prefix / "bin" / (command or name)
    if not program.exists():
        run(sys.executable, "-m", "venv", prefix)
        run(prefix / "bin/python", "-m", "pip", "install", f"{name}=={PEERS[name]}")
    return program


def delocate_listdeps() -> list[str | Path]:
    """It needs Apple's otool, which conda-forge builds for Linux."""
    prefix, links = HOME / "cctools", HOME / "otool"
    if not (links / "otool").exists():
        conda_create(prefix, CCTOOLS)
        links.mkdir(exist_ok=True)
        (links / "otool").symlink_to(next(prefix.glob("bin/*-darwin*-otool")))
    path = f"PATH={links}{os.pathsep}{os.environ['PATH']}"
    return ["env", path, install_peer("delocate", "delocate-listdeps")]


def delvewheel_complaints(wheel: Path) -> str:
    """All that it says before it lists the DLLs that it takes to be present."""
    command: list[str | Path] = [install_peer("delvewheel"), "show", wheel]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout.partition("assumed to be present")[0].partition("\n")[2] + done.stderr


def delocate_complaints(wheel: Path) -> str:
    """Only the first words of each error, as the rest names the file that needs the library."""
    done = subprocess.run([*delocate_listdeps(), wheel], capture_output=True, text=True)
    lines = [line.partition(" not found") for line in done.stderr.splitlines()]
    return "\n".join(library for library, is_missing, _ in lines if is_missing)
