"""Measure the README's table of common mistakes, and fail if the README says otherwise.

    python3.11 -m tools.mistakes BINARY

Each wheel is a sound one with one mistake. pip installs it, CPython imports it and runs its
script, and the five tools are asked about it. The sound wheel must work wherever a mistake is
tried, and pass every tool. Needs gcc on an x86-64 host. The tools are installed on first use.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tools.benchmark.peers import install_peer
from tools.environments.workshop import MODULE, library
from tools.oracle.loader import Sysroot
from tools.oracle.pack import write_wheel
from tools.oracle.sysroots import CACHE
from tools.packages import BuildError, conda_package, run

README = Path(__file__).resolve().parents[1] / "README.md"
COLUMNS = ["mistake", "what fails", "wheelabi", "auditwheel", "`twine check`"]
COLUMNS += ["check-wheel-contents", "`pip check`"]
GLIBC_MINOR = 17
WHEEL = f"demo-1.0-cp311-abi3-manylinux_2_{GLIBC_MINOR}_x86_64.whl"

EXTENSION = "demo/ext.abi3.so"
ENTRY_POINTS = "demo-1.0.dist-info/entry_points.txt"
INIT = """\
from pathlib import Path
from helper import feature
from demo import cli, ext, sub
VERSION = (Path(__file__).parent / "version.txt").read_text()
"""
SOUND = {
    "demo/__init__.py": INIT,
    "demo/cli.py": "def main(): pass\n",
    "demo/sub/__init__.py": "value = 1\n",
    "demo/version.txt": "1.0\n",
    ENTRY_POINTS: "[console_scripts]\ndemo = demo.cli:main\n",
}
HELPERS = {"1.0": "", "2.0": "feature = 1\n"}


@dataclass
class Case:
    title: str
    complaint: str = ""
    """What the real failure must say. It is empty if the wheel works."""
    left_out: str = ""
    files: dict[str, str] = field(default_factory=dict)
    code: str = MODULE
    linker: list[str] = field(default_factory=list)
    requirement: str = "helper>=2"
    description: str = "A demo."
    installed_helper: str = "2.0"
    python: str = "3.11"
    sysroot: str = "bookworm-x86_64"


def calling(function: str) -> str:
    return f"int {function}(); int call(void) {{ return {function}(); }}\n{MODULE}"


MISTAKES = [
    Case("a subpackage is left out", "name 'sub'", left_out="demo/sub/__init__.py"),
    Case("the extension is left out", "name 'ext'", left_out=EXTENSION),
    Case("a data file is left out", "version.txt", left_out="demo/version.txt"),
    Case(
        "a script names no function",
        "name 'run'",
        files={ENTRY_POINTS: "[console_scripts]\ndemo = demo.cli:run\n"},
    ),
    Case(
        "syntax is too new for the oldest Python",
        "SyntaxError",
        files={"demo/sub/__init__.py": "type Number = int\n"},
    ),
    Case(
        "it imports what a later Python removed",
        "No module named 'imp'",
        files={"demo/sub/__init__.py": "import imp\n"},
        python="3.12",
    ),
    Case("a requirement is malformed", "invalid metadata", requirement="helper>=2.*"),
    Case(
        "a requirement is not declared",
        "No module named 'yaml'",
        files={"demo/sub/__init__.py": "import yaml\n"},
    ),
    Case("an installed requirement is too old", "name 'feature'", installed_helper="1.0"),
    Case("a library is not bundled", "libextra.so: cannot open", linker=["-lextra"]),
    Case(
        "glibc is newer than the tag says",
        "GLIBC_2.25",
        code=calling("getrandom"),
        sysroot="glibc2.17-x86_64",
    ),
    Case("a C function is not linked", "undefined symbol: parse", code=calling("parse")),
    Case(
        "the init function is misnamed",
        "PyInit_ext",
        code=MODULE.replace("PyInit_ext", "PyInit_other"),
    ),
    Case(
        "the stack is executable",
        "executable stack",
        linker=["-Wl,-z,execstack"],
        sysroot="trixie-x86_64",
    ),
    Case("the README does not render", description="`A demo <"),
    Case("`tests` is installed too", files={"tests/__init__.py": "checks = []\n"}),
]


def build(case: Case, folder: Path) -> Path:
    library(folder / "libextra.so", "int extra;")
    extension = library(folder / "ext.so", case.code, f"-L{folder}", *case.linker)
    members = {name: text.encode() for name, text in (SOUND | case.files).items()}
    members[EXTENSION] = extension.read_bytes()
    members.pop(case.left_out, None)
    write_wheel(folder / WHEEL, members, [case.requirement], description=case.description)
    return folder / WHEEL


def attempt(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=300
    )


def pip(venv: Path) -> list[str | Path]:
    return [sys.executable, "-m", "pip", "--isolated", "--python", venv / "bin/python"]


def try_for_real(case: Case, wheel: Path, venv: Path) -> tuple[str, str]:
    """The step that fails, and its complaint."""
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    helper = wheel.with_name(f"helper-{case.installed_helper}-py3-none-any.whl")
    write_wheel(helper, {"helper.py": HELPERS[case.installed_helper].encode()}, purelib=True)
    installed = attempt(*pip(venv), "install", "--no-index", "--no-deps", helper, wheel)
    if installed.returncode != 0:
        return "install", installed.stdout

    # The wheel is for the stable ABI, so another Python can import from this installation.
    prefix, _ = conda_package(CACHE / "downloads", f"python={case.python}.*", "linux-64")
    python = prefix / f"bin/python{case.python}"
    sysroot = Sysroot(case.sysroot)
    site = venv / "lib/python3.11/site-packages"
    variables = {"PYTHONPATH": sysroot.inside(site), "PYTHONDONTWRITEBYTECODE": "1"}
    script = sysroot.inside(venv / "bin/demo")
    steps = {"import": "import demo", "script": f"runpy.run_path({script!r}, run_name='__main__')"}
    for step, statement in steps.items():
        # The sysroot takes a traceback on standard error for a failure of its own.
        code = f"import runpy, sys; sys.stderr = sys.stdout; {statement}"
        status, output = sysroot.run([sysroot.inside(python), "-S", "-c", code], variables)
        if status != 0:
            return step, output
    return "nothing", ""


def wheelabi_cell(binary: Path, wheel: Path, venv: Path) -> str:
    """The first of these runs that fails."""
    runs: dict[str, list[str | Path]] = {
        "yes": ["check", wheel],
        "in `venv`": ["venv", venv],
        "warns": ["check", "--strict", wheel],
    }
    for cell, arguments in runs.items():
        done = attempt(binary, *arguments, "--no-config")
        if done.returncode == 1:
            return cell
        if done.returncode != 0:
            raise BuildError(done.stdout)
    return ""


def auditwheel_objects(wheel: Path) -> bool:
    """`show` also exits with 0 for a wheel that breaks its tag, and then names another tag."""
    done = attempt(install_peer("auditwheel"), "show", wheel)
    if done.returncode != 0:
        return True
    fitting = re.search(r'platform\s+tag:\s+"(?:manylinux_2_(\d+)|linux)_x86_64"', done.stdout)
    if fitting is None:
        raise BuildError(f"auditwheel names no tag:\n{done.stdout}")
    return fitting[1] is None or int(fitting[1]) > GLIBC_MINOR


def measure(case: Case, binary: Path) -> list[str]:
    """The cells of its row, after the title."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        wheel, venv = build(case, folder), folder / "venv"
        failing, complaint = try_for_real(case, wheel, venv)
        if bool(complaint) != bool(case.complaint) or case.complaint not in complaint:
            raise BuildError(f"{case.title}: expected {case.complaint!r}, but got {complaint!r}")
        objections = [
            auditwheel_objects(wheel),
            attempt(install_peer("twine"), "check", "--strict", wheel).returncode != 0,
            attempt(install_peer("check-wheel-contents"), "--no-config", wheel).returncode != 0,
            attempt(*pip(venv), "check").returncode != 0,
        ]
        peers = ["yes" if objects else "" for objects in objections]
        return [failing, wheelabi_cell(binary, wheel, venv), *peers]


def row(cells: list[str]) -> str:
    return "".join(f"| {cell} " if cell else "| " for cell in cells) + "|\n"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path, help="the wheelabi to judge")
    binary = parser.parse_args().binary.resolve()
    for python, sysroot in sorted({(case.python, case.sysroot) for case in MISTAKES}):
        _, *verdicts = measure(Case("the sound wheel", python=python, sysroot=sysroot), binary)
        if any(verdicts):
            raise BuildError(f"a tool objects to the sound wheel: {verdicts}")

    table = row(COLUMNS) + "|---" * len(COLUMNS) + "|\n"
    for case in MISTAKES:
        table += row([case.title, *measure(case, binary)])
    print(table)
    if f"\n\n{table}\n" not in README.read_text():
        raise BuildError("README.md does not have this table")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError as error:
        sys.exit(f"error: {error}")
