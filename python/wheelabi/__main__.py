"""Runs the wheelabi binary that was installed with this package."""

from __future__ import annotations

import os
import subprocess
import sys

from wheelabi import _binary

TROUBLE = 2


def main() -> int:
    binary = _binary.find()
    if binary is None:
        print(f"error: {_binary.MISSING}", file=sys.stderr)
        return TROUBLE
    command = [str(binary), *sys.argv[1:]]
    try:
        # On Windows, exec returns to the caller at once and loses the exit code.
        if sys.platform == "win32":
            return subprocess.run(command, check=False).returncode
        os.execv(binary, command)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        print(f"error: {binary}: {error.strerror}", file=sys.stderr)
        return TROUBLE


if __name__ == "__main__":
    sys.exit(main())
