"""Each case builds a fault, reads the help line, and does what it says."""

import shutil
from collections.abc import Callable
from pathlib import Path

from tools.advice.bench import OLD, SLIM, Bench, manylinux2014
from tools.environments.audit import expect
from tools.packages import run

CASES: list[Callable[[Bench], None]] = []


def case(function: Callable[[Bench], None]) -> Callable[[Bench], None]:
    CASES.append(function)
    return function


EXPAT = "#include <expat.h>\nint work(void) { return XML_ParserCreate(NULL) != NULL; }"
CALLS_DEPENDENCY = "int dependency(void);\nint work(void) { return dependency(); }"
DEPENDENCY = "int dependency(void) { return 1; }"
# From glibc 2.28 on, the headers turn this into a call of `fcntl64`.
FCNTL = """
#define _FILE_OFFSET_BITS 64
#include <fcntl.h>
int %s(void) { return fcntl(1, F_GETFD) >= 0; }
"""
# Python 3.11 added the first function, and 3.12 removed the second.
NEW_CALL = "int work(void) { return PyType_GetName(&PyLong_Type) != 0; }"
OLD_CALL = 'int work(void) { return PyUnicode_AsUnicode(PyUnicode_FromString("a")) != 0; }'
STABLE_CALL = 'int work(void) { return PyUnicode_GetLength(PyUnicode_FromString("a")); }'


@case
def allowed_library_that_the_target_lacks(bench: Bench) -> None:
    bench.arguments = ["--target=python:3.11-slim-bookworm"]
    wheel = bench.wheel(EXPAT, "-lexpat")
    bench.advice(wheel, "libexpat.so.1", "link statically", but_not="retag|auditwheel")
    expect(bench.import_error(bench.repair(wheel)), "auditwheel has begun to bundle libexpat")
    bench.cured(bench.wheel(EXPAT, "-l:libexpat.a"))


@case
def allowed_library_that_slim_images_lack(bench: Bench) -> None:
    wheel = bench.wheel(EXPAT, "-lexpat")
    package = bench.advice(wheel, "libexpat.so.1", r"`apt install (\S+)`.*with --exclude")[1]
    installed = bench.fresh()
    for file in map(Path, run("dpkg", "--listfiles", package).splitlines()):
        if ".so" in file.suffixes:
            shutil.copy(file, installed)
    bench.variables = {"LD_LIBRARY_PATH": f"/host{installed}"}
    bench.arguments = ["--exclude=libexpat.so.1"]
    bench.cured(wheel)


@case
def library_that_is_not_bundled(bench: Bench) -> None:
    library = bench.library(DEPENDENCY)
    wheel = bench.wheel(CALLS_DEPENDENCY, library)
    bench.advice(wheel, "libdep.so", "bundle it with `auditwheel repair`", but_not="retag")
    bench.cured(bench.repair(wheel, library.parent))


@case
def function_of_a_later_python(bench: Bench) -> None:
    bench.headers = bench.python = "3.10"
    bench.tag = "cp310-cp310-manylinux_2_36_x86_64"
    guard = bench.advice(bench.wheel(NEW_CALL), "PyType_GetName", r"`(#if [^`]+)`")[1]
    guarded = f"{guard}\n{NEW_CALL}\n#else\n{STABLE_CALL}\n#endif"
    bench.cured(bench.wheel(guarded))
    bench.headers = bench.python = "3.11"
    bench.tag = "cp311-cp311-manylinux_2_36_x86_64"
    bench.cured(bench.wheel(f"{guard}\n{NEW_CALL}\n#endif"))


@case
def function_that_python_removed(bench: Bench) -> None:
    bench.headers = bench.python = "3.12"
    bench.tag = "cp312-cp312-manylinux_2_36_x86_64"
    bench.advice(bench.wheel(OLD_CALL), "PyUnicode_AsUnicode", "^replace the call", but_not="#if")
    bench.cured(bench.wheel(STABLE_CALL))


@case
def function_of_a_later_stable_abi(bench: Bench) -> None:
    bench.python, bench.tag = "3.10", "cp310-abi3-manylinux_2_36_x86_64"
    remedy = r"tag the wheel (cp3(\d+)-abi3), or replace each call .* (Py_LIMITED_API=\w+)"
    tag, minor, limit = bench.advice(bench.wheel(NEW_CALL), "PyType_GetName", remedy).groups()
    reported = bench.undeclared(NEW_CALL, f"-D{limit}")
    expect(reported == ["PyType_GetName"], f"the compiler reports {reported}")
    bench.cured(bench.wheel(STABLE_CALL, f"-D{limit}"))
    bench.python, bench.tag = f"3.{minor}", f"{tag}-manylinux_2_36_x86_64"
    bench.cured(bench.wheel(NEW_CALL))


@case
def function_outside_the_stable_abi(bench: Bench) -> None:
    bench.python, bench.tag = "3.12", "cp311-abi3-manylinux_2_36_x86_64"
    remedy = "define Py_LIMITED_API and replace each call .* or drop the abi3 tag"
    bench.advice(bench.wheel(OLD_CALL), "PyUnicode_AsUnicode", remedy)
    reported = bench.undeclared(OLD_CALL, "-DPy_LIMITED_API")
    expect(reported == ["PyUnicode_AsUnicode"], f"the compiler reports {reported}")
    bench.cured(bench.wheel(STABLE_CALL, "-DPy_LIMITED_API"))
    bench.python, bench.tag = "3.11", "cp311-cp311-manylinux_2_36_x86_64"
    bench.cured(bench.wheel(OLD_CALL))


@case
def source_file_left_out(bench: Bench) -> None:
    wheel = bench.wheel(CALLS_DEPENDENCY)
    bench.advice(wheel, "undefined symbol: dependency", "add the source file", but_not="defs")
    bench.cured(bench.wheel(CALLS_DEPENDENCY, bench.compile("dep.o", DEPENDENCY, "-c")[0]))


@case
def module_with_two_names(bench: Bench) -> None:
    wheel = bench.wheel(STABLE_CALL, name="fast")
    bench.advice(wheel, "does not define module export function", "give the module one name")
    bench.cured(bench.wheel(STABLE_CALL, name="ext"))


def link_family(bench: Bench, symbol: str, call: str) -> None:
    code = f"long {symbol}();\nint work(void) {{ {call}; return 1; }}"
    remedy = r"link with ([^,]+), then bundle the library with `auditwheel repair`"
    options = bench.advice(bench.wheel(code), f"undefined symbol: {symbol}", remedy)[1]
    bench.cured(bench.repair(bench.wheel(code, *options.split())))


@case
def blas_not_linked(bench: Bench) -> None:
    link_family(bench, "dscal_", "int n = 1; double x = 2; dscal_(&n, &x, &x, &n)")


@case
def openssl_not_linked(bench: Bench) -> None:
    link_family(bench, "EVP_sha256", "EVP_sha256()")


@case
def openmp_not_linked(bench: Bench) -> None:
    link_family(bench, "omp_get_max_threads", "omp_get_max_threads()")


def promise_manylinux2014(bench: Bench) -> None:
    bench.system, bench.tag = OLD, "cp311-cp311-manylinux_2_17_x86_64"


@case
def built_on_a_newer_system(bench: Bench) -> None:
    promise_manylinux2014(bench)
    remedy = r"^build in the manylinux2014 image, or retag as (\w+)"
    tag = bench.advice(bench.wheel(FCNTL % "work"), "GLIBC_2.28", remedy)[1]
    bench.cured(bench.wheel(FCNTL % "work", *manylinux2014()))
    bench.system, bench.tag = SLIM, f"cp311-cp311-{tag}"
    bench.cured(bench.wheel(FCNTL % "work"))


@case
def prebuilt_shared_library(bench: Bench) -> None:
    promise_manylinux2014(bench)
    image = manylinux2014()
    wheel = bench.wheel(CALLS_DEPENDENCY, *image, bundled=bench.library(FCNTL % "dependency"))
    bench.advice(wheel, "GLIBC_2.28", "bundled libraries .* from source in the manylinux2014 image")
    rebuilt = bench.library(FCNTL % "dependency", *image)
    bench.cured(bench.wheel(CALLS_DEPENDENCY, *image, bundled=rebuilt))


@case
def prebuilt_static_library(bench: Bench) -> None:
    promise_manylinux2014(bench)
    image = manylinux2014()
    prebuilt, _ = bench.compile("dep.o", FCNTL % "dependency", "-c")
    wheel = bench.wheel(CALLS_DEPENDENCY, prebuilt, *image)
    remedy = "from source in the manylinux2014 image, static libraries too"
    bench.advice(wheel, "undefined symbol: fcntl64", remedy)
    rebuilt, _ = bench.compile("dep.o", FCNTL % "dependency", "-c", *image)
    bench.cured(bench.wheel(CALLS_DEPENDENCY, rebuilt, *image))
