"""Faults that only an environment can have, each put to a real import and then mended."""

import os
import shutil
import sys
from pathlib import Path

from tools.environments.audit import Check, Wheelabi
from tools.environments.build import CACHE, build
from tools.environments.workshop import Environment, extension, library
from tools.oracle.loader import OK, Sysroot
from tools.oracle.pack import write_wheel
from tools.packages import run

OLD = "int first(void) { return 1; }"
NEW = OLD + "int second(void) { return 2; }"
USES_OLD = "int first(void); int use_first(void) { return first(); }"
USES_NEW = "int second(void); int use_second(void) { return second(); }"
STRINGS = "#include <string>\n"
USES_CXX11 = STRINGS + 'void use(std::string &text) { text.append("x"); }'

NOT_FOUND = "libfoo.so: cannot open shared object file"
MISSING = "error missing-library | libfoo.so"
LACKS = "undefined symbol: second"
TOO_OLD = "version `GLIBCXX_3.4.21' not found"


def app(wheelabi: Wheelabi, scratch: Path, runpath: str = "") -> tuple[Environment, Path]:
    """A venv with `app`, which needs the new libfoo; that is in scratch/new."""
    venv = Environment.venv(wheelabi, scratch / "venv")
    folder = venv.package("app", "2.0")
    extension(folder, USES_NEW, library(scratch / "new/libfoo.so", NEW), runpath=runpath)
    return venv, folder


def old_libstdcxx(folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    (folder / "libstdc++.so.6").unlink(missing_ok=True)
    shutil.copy(next(Sysroot("glibc2.17-x86_64").root.rglob("libstdc++.so.6")), folder)
    return folder


def neighbour_lacks_symbol(wheelabi: Wheelabi, scratch: Path) -> None:
    venv, _ = app(wheelabi, scratch, "$ORIGIN/../engine")
    libfoo = library(venv.package("engine", "1.5") / "libfoo.so", OLD)
    venv.judge(LACKS, "error undefined-symbol | second | engine 1.5 | 2.0")
    library(libfoo, NEW)
    venv.judge(OK)


def neighbour_has_other_function(wheelabi: Wheelabi, scratch: Path) -> None:
    venv = Environment.venv(wheelabi, scratch / "venv")
    libfoo = venv.package("engine", "1.5") / "libfoo.so"
    wanted = STRINGS + "void greet(const std::string &) {}"
    user = STRINGS + "void greet(const std::string &); void use(std::string &s) { greet(s); }"
    folder = venv.package("app", "2.0")
    extension(folder, user, library(libfoo, wanted), runpath="$ORIGIN/../engine")
    venv.judge(OK)
    library(libfoo, wanted, "-D_GLIBCXX_USE_CXX11_ABI=0")
    venv.judge("undefined symbol: _Z5greet", "error undefined-symbol | C++11 ABI | engine 1.5")
    library(libfoo, STRINGS + "void greet(int) {}")
    venv.judge("undefined symbol: _Z5greet", "error undefined-symbol | signature | engine 1.5")


def soname_twice_across_imports(wheelabi: Wheelabi, scratch: Path) -> None:
    venv, folder = app(wheelabi, scratch, "$ORIGIN")
    library(folder / "libfoo.so", NEW)
    rival = venv.package("rival", "1.0")
    extension(rival, USES_OLD, library(rival / "libfoo.so", OLD), runpath="$ORIGIN")
    venv.imports("rival.ext, app.ext", LACKS)
    venv.imports("app.ext, rival.ext", OK)
    venv.judge(OK, "warning library-conflict | second | app 2.0 | rival 1.0")
    library(rival / "libfoo.so", NEW)
    venv.imports("rival.ext, app.ext", OK)
    venv.judge(OK)


def soname_twice_in_one_import(wheelabi: Wheelabi, scratch: Path) -> None:
    venv = Environment.venv(wheelabi, scratch / "venv")
    folder, engine = venv.package("app", "2.0"), venv.package("engine", "1.5")
    new, old = library(engine / "libfoo.so", NEW), library(folder / "libfoo.so", OLD)
    libengine = library(engine / "libengine.so", USES_NEW, new, "-Wl,-rpath,$ORIGIN")
    extension(folder, USES_OLD, old, libengine, runpath="$ORIGIN:$ORIGIN/../engine")
    venv.judge(LACKS, "error undefined-symbol | shadows | app 2.0 | engine 1.5")
    library(old, NEW)
    venv.judge(OK)


def variable_mends(wheelabi: Wheelabi, scratch: Path) -> None:
    venv, _ = app(wheelabi, scratch)
    path, preload = f"{scratch}/new", f"{scratch}/new/libfoo.so"
    mends = "warning loader-variable | loads only because of"
    venv.judge(NOT_FOUND, MISSING)
    venv.judge(OK, f"{mends} LD_LIBRARY_PATH", LD_LIBRARY_PATH=path)
    venv.judge(OK, f"{mends} LD_PRELOAD", LD_PRELOAD=preload)
    venv.audit("--ld-library-path", "", LD_LIBRARY_PATH=path).holds_only(MISSING)
    venv.audit("--ld-preload", "", LD_PRELOAD=preload).holds_only(MISSING)


def variable_breaks(wheelabi: Wheelabi, scratch: Path) -> None:
    venv, folder = app(wheelabi, scratch, "$ORIGIN")
    library(folder / "libfoo.so", NEW)
    old = library(scratch / "old/libfoo.so", OLD)
    path, preload = {"LD_LIBRARY_PATH": str(old.parent)}, {"LD_PRELOAD": str(old)}
    shadows = "error undefined-symbol | old/libfoo.so | shadows app/libfoo.so"
    for variables in (path, preload, path | preload):
        because = f"warning loader-variable | fails only because of {' and '.join(variables)}"
        venv.judge(LACKS, shadows, because, **variables)
    library(old, NEW)
    venv.judge(OK, **path, **preload)


def old_libstdcxx_on_the_path(wheelabi: Wheelabi, scratch: Path) -> None:
    venv = Environment.venv(wheelabi, scratch / "venv")
    extension(venv.package("app", "2.0"), USES_CXX11)
    venv.judge(OK)
    shadows = "error missing-version | old/libstdc++.so.6 | shadows"
    path = str(old_libstdcxx(scratch / "old"))
    venv.judge(TOO_OLD, shadows, "warning loader-variable", LD_LIBRARY_PATH=path)


def old_libstdcxx_in_conda(wheelabi: Wheelabi, scratch: Path) -> None:
    """The interpreter's RPATH leads there, also for a venv that is built on it."""
    build("conda")
    conda = Environment(wheelabi, scratch / "conda")
    shutil.copytree(CACHE / "conda", conda.prefix, symlinks=True, copy_function=os.link)
    extension(conda.package("app", "2.0"), USES_CXX11)
    python = conda.prefix / "bin/python"
    venv = Environment.venv(wheelabi, scratch / "venv", "--system-site-packages", python=python)
    for environment in (conda, venv):
        environment.judge(OK)
    old_libstdcxx(conda.prefix / "lib")
    for environment in (conda, venv):
        environment.imports("app.ext", TOO_OLD)
        environment.audit("--package", "app").holds_only("error missing-version | shadows | conda")


def venv_on_conda_on_another_machine(wheelabi: Wheelabi, scratch: Path) -> None:
    """The sysroot has no libfoo, and the interpreter's RPATH leads to conda's."""
    build("conda")
    conda = scratch / "conda"
    shutil.copytree(CACHE / "conda", conda, symlinks=True, copy_function=os.link)
    venv = Environment.venv(wheelabi, scratch / "venv", python=conda / "bin/python")
    libfoo = library(conda / "lib/libfoo.so", NEW)
    extension(venv.package("app", "2.0"), USES_NEW, libfoo)
    elsewhere = ["--target", str(Sysroot("trixie-x86_64").root)]
    venv.imports("app.ext", OK)
    venv.audit(*elsewhere).holds_only()
    libfoo.unlink()
    venv.imports("app.ext", NOT_FOUND)
    venv.audit(*elsewhere).holds_only(MISSING)


def plugins_of_a_server_in_conda(wheelabi: Wheelabi, _: Path) -> None:
    """libpq brings PostgreSQL's plugins without the server whose symbols they use."""
    build("conda-libpq")
    conda = Environment(wheelabi, CACHE / "conda-libpq")
    conda.imports("psycopg2", OK)
    conda.audit("--package", "libpq", "--package", "psycopg2").holds_only()


def left_by_another_python(wheelabi: Wheelabi, scratch: Path) -> None:
    venv = Environment.venv(wheelabi, scratch / "venv")
    site, file = venv.site, extension(venv.package("app", "2.0"), "")
    venv.judge(OK)
    file.rename(file.with_name("ext.cpython-39-x86_64-linux-gnu.so"))
    venv.judge("No module named 'app.ext'", "error extension-suffix | cpython-39")
    site.parent.rename(venv.prefix / "lib/python3.9")
    site.mkdir(parents=True)
    venv.imports("app", "No module named 'app'")
    venv.audit().holds_only("warning broken-environment | python3.9/site-packages")


def broken_links_and_permissions(wheelabi: Wheelabi, scratch: Path) -> None:
    venv, folder = app(wheelabi, scratch, "$ORIGIN")
    link = folder / "libfoo.so"
    for target, cause in (("gone.so", "does not exist"), ("libfoo.so", "loop")):
        link.symlink_to(target)
        venv.judge("libfoo.so", MISSING, f"warning broken-environment | libfoo.so | {cause}")
        link.unlink()
    link.symlink_to(scratch / "new/libfoo.so")
    venv.judge(OK)
    (folder / "ext.so").chmod(0)
    # In a user namespace without a mapping, even root is held to a file's mode.
    report = wheelabi("venv", venv.prefix, through=["unshare", "--user"])
    report.holds_only("warning broken-environment | app/ext.so | permission denied")


def editable_install_by_uv(wheelabi: Wheelabi, scratch: Path) -> None:
    venv, project = Environment(wheelabi, scratch / "venv"), scratch / "project"
    extension(project / "app", USES_NEW, library(scratch / "libfoo.so", NEW), runpath="$ORIGIN")
    (project / "app/__init__.py").touch()
    (project / "pyproject.toml").write_text('[project]\nname = "app"\nversion = "2.0"\n')
    run("uv", "venv", "--no-project", "--python", sys.executable, venv.prefix)
    run("uv", "pip", "install", "--python", venv.prefix, "--editable", project)
    venv.judge(NOT_FOUND, f"{MISSING} | 2.0")
    library(project / "app/libfoo.so", NEW)
    venv.judge(OK)


def file_and_wheel_on_this_machine(wheelabi: Wheelabi, scratch: Path) -> None:
    venv, folder = app(wheelabi, scratch)
    file, wheel = folder / "ext.so", scratch / "app-2.0-py3-none-manylinux_2_17_x86_64.whl"
    write_wheel(wheel, {"app/ext.so": file.read_bytes()})
    variables = {"LD_LIBRARY_PATH": f"{scratch}/new"}
    venv.imports("app.ext", NOT_FOUND)
    venv.imports("app.ext", OK, **variables)
    for arguments in ([str(file)], [str(wheel), "--target", "host"]):
        wheelabi("check", *arguments).holds_only(MISSING)
        wheelabi("check", *arguments, variables=variables).holds_only("warning loader-variable")


ALL: list[Check] = [
    neighbour_lacks_symbol,
    neighbour_has_other_function,
    soname_twice_across_imports,
    soname_twice_in_one_import,
    variable_mends,
    variable_breaks,
    old_libstdcxx_on_the_path,
    old_libstdcxx_in_conda,
    venv_on_conda_on_another_machine,
    plugins_of_a_server_in_conda,
    left_by_another_python,
    broken_links_and_permissions,
    editable_install_by_uv,
    file_and_wheel_on_this_machine,
]
