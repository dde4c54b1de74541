"""Build a wheel of one extension, and ask wheelabi and a real Python about it."""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tools.benchmark.peers import install_peer
from tools.environments.audit import Mismatch, expect
from tools.oracle.install import SITE, install
from tools.oracle.loader import Sysroot
from tools.oracle.pack import write_wheel
from tools.oracle.sysroots import CACHE
from tools.packages import conda_package, run

# Systems with a C library, the C++ runtime and zlib, and nothing else.
OLD, SLIM = "glibc2.17-x86_64", "bookworm-x86_64"

# A case defines `work`. Importing the module calls it, so the remedy must leave code that runs.
MODULE = """
#include <Python.h>
%s
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "ext"};
PyMODINIT_FUNC PyInit_%s(void) { return work() ? PyModule_Create(&module) : NULL; }
"""


def conda(spec: str) -> Path:
    return conda_package(CACHE / "downloads", spec, "linux-64")[0]


def manylinux2014() -> list[str | Path]:
    """Options that give gcc the C library of that image, which is CentOS 7's."""
    root = next(conda("sysroot_linux-64=2.17").glob("*/sysroot"))
    kernel_headers = ["-idirafter/usr/include", "-idirafter/usr/include/x86_64-linux-gnu"]
    return [f"--sysroot={root}", f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", *kernel_headers]


@dataclass
class Bench:
    wheelabi: Path
    folder: Path
    # What the wheel is built with and tagged as, and what then imports it.
    headers: str = "3.11"
    tag: str = "cp311-cp311-manylinux_2_36_x86_64"
    python: str = "3.11"
    system: str = SLIM
    arguments: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    def fresh(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def compile(self, name: str, code: str, *options: str | Path) -> tuple[Path, str]:
        """The output, and the compiler's warnings."""
        output = self.fresh() / name
        include = conda(f"python={self.headers}.*") / f"include/python{self.headers}"
        command: list[str | Path] = ["gcc", "-O2", "-fPIC", f"-I{include}", "-o", output]
        command += ["-x", "c", "-", "-x", "none", *options]
        variables = os.environ | {"LC_ALL": "C"}
        done = subprocess.run(command, input=code, capture_output=True, text=True, env=variables)
        expect(done.returncode == 0, f"gcc failed: {done.stderr}")
        return output, done.stderr

    def library(self, code: str, *options: str | Path) -> Path:
        return self.compile("libdep.so", code, "-shared", "-Wl,-soname,libdep.so", *options)[0]

    def undeclared(self, code: str, *options: str) -> list[str]:
        """The functions that the compiler reports as undeclared."""
        _, warnings = self.compile("ext.o", MODULE % (code, "ext"), "-c", *options)
        return re.findall(r"implicit declaration of function '(\w+)'", warnings)

    def wheel(
        self, code: str, *options: str | Path, bundled: Path | None = None, name: str = "ext"
    ) -> Path:
        python, abi, _ = self.tag.split("-")
        suffix = "abi3" if abi == "abi3" else f"cpython-{python[2:]}-x86_64-linux-gnu"
        members = {"app/__init__.py": b"from . import ext\n"}
        if bundled:
            members[f"app/{bundled.name}"] = bundled.read_bytes()
            options += (bundled, "-Wl,-rpath,$ORIGIN")
        extension, _ = self.compile("ext.so", MODULE % (code, name), "-shared", *options)
        path = self.fresh() / f"app-1.0-{self.tag}.whl"
        write_wheel(path, members | {f"app/ext.{suffix}.so": extension.read_bytes()})
        return path

    def repair(self, wheel: Path, libraries: Path | None = None) -> Path:
        """`libraries` is a directory in which the build's own are found."""
        output = self.fresh()
        # Debian 12's patchelf is too old for auditwheel.
        variables = {"PATH": f"{conda('patchelf=0.17.2')}/bin:{os.environ['PATH']}"}
        variables |= {"LD_LIBRARY_PATH": str(libraries)} if libraries else {}
        options = ["--zip-compression-level=1", f"--wheel-dir={output}"]
        run(install_peer("auditwheel"), "repair", *options, wheel, env=variables)
        return next(output.iterdir())

    def import_error(self, wheel: Path) -> str:
        """Empty if the import works."""
        prefix, system = self.fresh(), Sysroot(self.system)
        install(wheel, prefix)
        python = system.inside(conda(f"python={self.python}.*") / f"bin/python{self.python}")
        site = system.inside(prefix / SITE)
        # A traceback on standard error would be taken for a failure to enter the system.
        code = f"import sys; sys.stderr = sys.stdout; sys.path.append({site!r}); import app"
        status, output = system.run([python, "-I", "-S", "-B", "-c", code], self.variables)
        return f"status {status}: {output.strip()}" if status else ""

    def alarms(self, wheel: Path) -> list[dict[str, str]]:
        command: list[str | Path] = [self.wheelabi, "check", "--no-config", "--format=json", wheel]
        done = subprocess.run([*command, *self.arguments], capture_output=True, text=True)
        expect(done.returncode in (0, 1), f"wheelabi failed: {done.stderr}")
        findings = json.loads(done.stdout)["results"][0]["findings"]
        return [finding for finding in findings if finding["severity"] != "note"]

    def advice(self, wheel: Path, error: str, remedy: str, but_not: str = "") -> re.Match[str]:
        """The import must fail with `error`. The one finding's help must match `remedy`."""
        real = self.import_error(wheel)
        expect(error in real, f"the import should fail with {error!r}, but gives {real!r}")
        helps = [finding["help"] for finding in self.alarms(wheel)]
        expect(len(helps) == 1, f"there should be one finding, but the help lines are {helps}")
        expect(not (but_not and re.search(but_not, helps[0])), f"{helps[0]!r} has {but_not!r}")
        found = re.search(remedy, helps[0])
        if found is None:
            raise Mismatch(f"{helps[0]!r} does not match {remedy!r}")
        return found

    def cured(self, wheel: Path) -> None:
        error = self.import_error(wheel)
        expect(not error, f"after the remedy, the import still fails with {error}")
        messages = [finding["message"] for finding in self.alarms(wheel)]
        expect(not messages, f"after the remedy, wheelabi still says {messages}")
