"""Run Windows programs under Debian's Wine, and have conda-forge's CPython for Windows import.

The machine imitated is Windows 10 with python.org's CPython and no Visual C++ redistributable.
Wine is not Windows, and no sandbox.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.fixtures import pe
from tools.fixtures.recipe import Member
from tools.oracle.loader import OK
from tools.oracle.sysroots import CACHE
from tools.packages import BuildError, conda_package

DOWNLOADS = CACHE / "downloads"
NEW_RUNTIME = "vc14_runtime=14.44.35208"
FIRST_SAFE_RUNTIME = "vc14_runtime=14.38.33135"
OLD_RUNTIME = "vc14_runtime=14.29.30139"
CRASHED = "the process crashed"

# Wine has these built in, which would hide that a wheel lacks them.
NOT_IN_WINDOWS = re.compile(r"(msvc[mpr](7\d|80|90|1\d\d)\w*|vcomp\d*|vcruntime\w+|concrt\d+)\.dll")
# Windows refuses such a file with error 127. Wine binds a stub, and only logs this.
MISSING_EXPORT = re.compile(r"No implementation for (\S+) imported from")
# Wine says this of a DLL that is absent, and then of each DLL that needed it.
MISSING_DLL = re.compile(r"Library (\S+) \(which is needed by .*\) not found")

# A fixture's init hook returns NULL, so that complaint means that all before it went well.
IMPORT = f"""
import json, os, sys
for site, module in json.load(sys.stdin):
    os.write(2, b"\\n@case\\n")
    sys.path.insert(0, site)
    try:
        __import__(module)
        answer = {OK!r}
    except Exception as error:
        answer = {OK!r} if "failed without raising an exception" in str(error) else str(error)
    sys.path.remove(site)
    os.write(2, f"\\n@answer {{json.dumps(answer)}}\\n".encode())
"""


def windows_path(path: Path) -> str:
    return "Z:" + str(path.resolve()).replace("/", "\\")


@dataclass
class Wine:
    environment: dict[str, str]
    system32: Path

    def run(
        self, program: Path, *arguments: str, stdin: bytes = b"", cwd: Path | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """The streams are pipes, because CPython cannot start with a Unix file as one."""
        command = ["wine", str(program), *arguments]
        return subprocess.run(
            command, env=self.environment, cwd=cwd, input=stdin, capture_output=True, timeout=600
        )

    def imports(self, release: str, cases: Sequence[tuple[Path, str]]) -> list[str]:
        """Import each module from its directory, all in one process; answer OK or the complaint."""
        loud = Wine(self.environment | {"WINEDEBUG": "-all,err+module,warn+module"}, self.system32)
        request = json.dumps([(windows_path(site), module) for site, module in cases]).encode()
        done = loud.run(python(release), "-I", "-S", "-B", "-c", IMPORT, stdin=request)
        start, *logs = done.stderr.decode(errors="replace").split("\n@case\n")
        if len(logs) != len(cases):
            raise BuildError(f"CPython ended early under Wine:\n{[start, *logs][-1][-1500:]}")
        return [answer(log) for log in logs]

    @contextmanager
    def redistributable(self, package: str) -> Iterator[None]:
        """Have Microsoft's C++ library of this conda-forge package in System32."""
        prefix, _ = conda_package(DOWNLOADS, package, "win-64")
        copy = Path(shutil.copy(prefix / "msvcp140.dll", self.system32))
        try:
            yield
        finally:
            copy.unlink()


def answer(log: str) -> str:
    found = re.search(r"^@answer (.*)$", log, re.M)
    if not found:
        return CRASHED
    said: str = json.loads(found[1])
    complaints = [f"no export {name}" for name in MISSING_EXPORT.findall(log)]
    if said != OK:
        complaints = [said, *(f"no DLL {name}" for name in MISSING_DLL.findall(log)), *complaints]
    return "; ".join(complaints) or OK


def python(release: str) -> Path:
    """`python.exe` of a release such as 3.11, with the DLLs that python.org's has beside it."""
    home, _ = conda_package(DOWNLOADS, f"python={release}", "win-64")
    if not (home / "zlib.dll").exists():
        # pip lands here, and would shadow Lib.
        shutil.rmtree(home / "lib", ignore_errors=True)
        runtime, _ = conda_package(DOWNLOADS, NEW_RUNTIME, "win-64")
        for name in ("vcruntime140.dll", "vcruntime140_1.dll"):
            shutil.copy(runtime / name, home)
        # conda-forge's build takes these from other packages.
        ffi, _ = conda_package(DOWNLOADS, "libffi=3", "win-64")
        for path in ffi.glob("Library/bin/*.dll"):
            shutil.copy(path, home)
        zlib, _ = conda_package(DOWNLOADS, "libzlib=1.3", "win-64")
        shutil.copy(zlib / "Library/bin/zlib.dll", home)
    return home / "python.exe"


@contextmanager
def started() -> Iterator[Wine]:
    """A new Windows, with a server of its own that stays up, so that programs start quickly."""
    if not shutil.which("wine"):
        raise BuildError("wine is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch)
        # Without its debugger, a crash ends the process.
        disabled = "mscoree,mshtml,winedbg.exe,winemenubuilder.exe="
        settings = {"WINEPREFIX": scratch, "WINEDEBUG": "-all", "WINEDLLOVERRIDES": disabled}
        environment = dict(os.environ) | settings

        def command(*words: str) -> None:
            # What stays up would hold a pipe open.
            quiet = subprocess.DEVNULL
            subprocess.run(words, env=environment, stdout=quiet, stderr=quiet, check=True)

        command("wineserver", "--persistent")
        try:
            command("wine", "wineboot", "--init")
            command("wine", "winecfg", "-v", "win10")
            system32 = prefix / "drive_c/windows/system32"
            hidden = [path for path in system32.iterdir() if NOT_IN_WINDOWS.fullmatch(path.name)]
            for path in hidden:
                path.unlink()
            # Rust's standard library imports this, and Wine 8 lacks it.
            forward = "ProcessPrng=advapi32.SystemFunction036"
            shim = Member("bcryptprimitives.dll", "x86_64", defines=forward)
            (system32 / shim.path).write_bytes(pe.link(shim, prefix))
            only_files = ",".join(path.stem for path in hidden) + "=n"
            yield Wine(environment | {"WINEDLLOVERRIDES": f"{disabled};{only_files}"}, system32)
        finally:
            command("wineserver", "--kill")
            command("wineserver", "--wait")
