"""Fail if a recipe would fetch wheelabi by name from a package index.

    python3 -m tools.recipes

The project is not published, so whoever took that name would get to run code beside an upload.
A Git URL must name a commit. Delete this check once the name is ours.
"""

import re
import sys
from pathlib import Path

from tools.packages import run

ROOT = Path(__file__).resolve().parents[1]
RECIPES = ["*.md", "*.yml", "*.yaml", ".github", ".ci"]

NAME = r"""(?<![\w/.$-])wheelabi(?![\w/.:-]| @ )"""
INSTALLER = r"\b(?:install|binstall|add)\b"
RUNNER = r"\b(?:uvx|pipx run|tool run|uv run)\b"
UNSAFE_PATTERNS = [
    rf"\b(?:pip3?|pipx|uv|poetry|cargo(?!.*--git)) [^`|&;]*{INSTALLER}[^`|&;#]*{NAME}",
    rf"{RUNNER}(?![^`|&;]*--(?:from|spec)\b)[^`|&;]*{NAME}",
    rf"--(?:from|spec|with)[ =]['\"]?{NAME}",
    rf"(?:requires|dependencies|requirement)\W*[=:].*{NAME}",
    rf"{NAME}\s*(?:[=~<>]=|@\w)",
    r"git\+\S+/wheelabi(?!@COMMIT)",
    r"--git \S+/wheelabi(?! --rev COMMIT)",
    r"uses: \S+/wheelabi(?!@COMMIT)",
]
# The patterns must refuse each of these.
UNSAFE_EXAMPLES = [
    "uvx wheelabi check dist/",
    "uvx --from wheelabi wheelabi check dist/",
    "sh 'pipx run wheelabi check dist/'",
    "RUN pip install --quiet wheelabi",
    "uv tool install wheelabi",
    "cargo install --locked wheelabi",
    'audit-requires = ["wheelabi"]',
    "additional_dependencies: [wheelabi]",
    "such as `wheelabi==0.1.0`",
    "pip install git+https://github.com/OWNER/wheelabi",
    "cargo install --git https://github.com/OWNER/wheelabi wheelabi",
    "- uses: OWNER/wheelabi@v0.1.0",
]


def is_unsafe(line: str) -> bool:
    return any(re.search(pattern, line) for pattern in UNSAFE_PATTERNS)


def main() -> int:
    faults = [f"the check misses: {line}" for line in UNSAFE_EXAMPLES if not is_unsafe(line)]
    names = run("git", "ls-files", *RECIPES, cwd=ROOT).splitlines()
    for name in names:
        for number, line in enumerate((ROOT / name).read_text().splitlines(), start=1):
            if is_unsafe(line):
                faults.append(f"{name}:{number}: no pinned source: {line.strip()}")
    print("\n".join(faults) or f"{len(names)} files take wheelabi only from a pinned source")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
