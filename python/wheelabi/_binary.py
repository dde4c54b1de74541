"""Finds the wheelabi binary that was installed with this package."""

from __future__ import annotations

import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

BINARY = "wheelabi.exe" if sys.platform == "win32" else "wheelabi"
MISSING = "the wheelabi binary is missing; install wheelabi again"


def candidates() -> Iterator[Path]:
    """Never PATH, where another release may come first."""
    site = Path(__file__).parent.parent
    # `pip install --target` moves the scripts here and leaves RECORD wrong.
    yield site / "bin" / BINARY
    yield site / "Scripts" / BINARY
    for distribution in metadata.distributions(name="wheelabi", path=[str(site)]):
        yield from (site / file for file in distribution.files or [] if file.name == BINARY)
    # System packagers delete RECORD.
    yield Path(sysconfig.get_path("scripts"), BINARY)


def find() -> Path | None:
    return next((path for path in candidates() if path.is_file()), None)
