"""Checks on environments of published packages, against their recorded real imports."""

import json
import re
from pathlib import Path

from tools.environments import images
from tools.environments.audit import Check, Report, Wheelabi, expect, summary
from tools.environments.build import CACHE, build, pinned
from tools.oracle.loader import OK, Sysroot
from tools.oracle.realload import settle
from tools.packages import run

# About two screens.
READABLE_WARNINGS = 15
# What a real complaint names.
CULPRIT = re.compile(r"(?<=undefined symbol: )\w+|\S+(?=: cannot open shared object file)")


def at_home(wheelabi: Wheelabi, name: str) -> Report:
    """The packages with errors must be those whose real import failed."""
    answers = build(name)
    report = wheelabi("venv", CACHE / name)
    real = {module.partition(".")[0] for module, answer in answers.items() if answer != OK}
    # A library that Python code opens, as torchvision's is, has no import name of its own.
    roots = [path for error in report.having("error") for path in error["chain"][:1]]
    said = {re.split(r"[./]", name)[0] for name in (*report.failing_imports(), *roots)}
    expect(said == real, f"the imports of {real} fail, but those of {said} are reported")
    expect(report.status == bool(real), f"errors: {summary(report.having('error'))}")
    for answer in answers.values():
        names_culprit(report, answer)
    return report


def names_culprit(report: Report, complaint: str) -> None:
    for culprit in CULPRIT.findall(complaint):
        expect(culprit in json.dumps(report.having("error")), f"no error names {culprit}")


def elsewhere(wheelabi: Wheelabi, name: str, file: str, sysroot: Sysroot) -> Report:
    """The sysroot's real loader must refuse the file, for a reason that the report gives."""
    build(name)
    answer = settle(sysroot, next((CACHE / name).glob(file))).answer
    expect(CULPRIT.search(answer), f"the real loader says: {answer}")
    report = wheelabi("venv", CACHE / name, "--target", sysroot.root)
    names_culprit(report, answer)
    return report


def same_in_every_form(wheelabi: Wheelabi, name: str, sysroot: Sysroot, scratch: Path) -> None:
    root, arch, snapshot = sysroot.root, sysroot.info["arch"], scratch / "root.snapshot"
    run(wheelabi.program, "target", "capture", snapshot, "--from", root)

    def findings(target: Path) -> str:
        report = wheelabi("venv", CACHE / name, "--target", target)
        return json.dumps(report.findings).replace(str(target), "TARGET")

    expected = findings(root)
    for target in (
        snapshot,
        images.saved(root, arch, scratch / "saved"),
        images.oci(root, arch, scratch / "oci-gzip", "gzip"),
        images.oci(root, arch, scratch / "oci-zstd", "zstd"),
    ):
        expect(findings(target) == expected, f"{target.name} and its sysroot give other findings")


def conda(wheelabi: Wheelabi, _: Path) -> None:
    at_home(wheelabi, "conda").holds_only()
    slim = wheelabi("venv", CACHE / "conda", "--target", Sysroot("bookworm-x86_64").root)
    slim.holds_only("warning missing-library | libX11.so.6")


def pyqt6(wheelabi: Wheelabi, _: Path) -> None:
    at_home(wheelabi, "pyqt6").holds("error undefined-symbol | PyQt6-Qt6 6.6.1 | 6.6.0")


def tblite(wheelabi: Wheelabi, _: Path) -> None:
    at_home(wheelabi, "tblite").holds(
        "error undefined-symbol | _gfortran_os_error_at | bundled | libgfortran"
    )


def networkit(wheelabi: Wheelabi, _: Path) -> None:
    at_home(wheelabi, "networkit").holds("error missing-library | libnetworkit.so | search path")


def opencv_without_libgl(wheelabi: Wheelabi, scratch: Path) -> None:
    at_home(wheelabi, "opencv")
    sysroot = Sysroot("bookworm-x86_64")
    report = elsewhere(wheelabi, "opencv", "lib/*/site-packages/cv2/cv2.abi3.so", sysroot)
    report.holds("error missing-library | libGL.so.1 | apt install | libgl1")
    same_in_every_form(wheelabi, "opencv", sysroot, scratch)


def grpcio_on_old_aarch64(wheelabi: Wheelabi, scratch: Path) -> None:
    sysroot = Sysroot("glibc2.17-aarch64")
    report = elsewhere(wheelabi, "grpcio-aarch64", "grpc/_cython/cygrpc.*.so", sysroot)
    report.holds_only("error undefined-symbol | GLIBCXX_3.4.21 | grpc._cython.cygrpc")
    same_in_every_form(wheelabi, "grpcio-aarch64", sysroot, scratch)


def pyarrow_under_numpy_2(wheelabi: Wheelabi, _: Path) -> None:
    at_home(wheelabi, "pyarrow-numpy-2").holds_only("error numpy-abi | libarrow_python.so")


def resolved(wheelabi: Wheelabi, _: Path) -> None:
    """No error, and warnings on at most 3% of the packages."""
    for name in ("data", "web", "dev"):
        report = at_home(wheelabi, name)
        expect(report.status == 0, f"a real import fails in {name}")
        warnings, count = report.having("warning"), len(pinned(name).split())
        warned = {warning["distribution"] for warning in warnings}
        expect(len(warned) <= 0.03 * count, f"{name}, of {count} packages: {summary(warnings)}")


def working(wheelabi: Wheelabi, _: Path) -> None:
    report = at_home(wheelabi, "working")
    expect(report.status == 0, "a real import fails in the environment that should work")
    warnings = report.having("warning")
    expect(len(warnings) <= READABLE_WARNINGS, f"{len(warnings)} warnings: {summary(warnings)}")


def torchvision_for_another_torch(wheelabi: Wheelabi, _: Path) -> None:
    report = at_home(wheelabi, "torchvision-mismatch")
    report.holds("error undefined-symbol | torchvision | 0.21.0 | torch 2.7.1")


SMALL: list[Check] = [
    conda,
    pyqt6,
    tblite,
    networkit,
    opencv_without_libgl,
    grpcio_on_old_aarch64,
    pyarrow_under_numpy_2,
    resolved,
]
LARGE: list[Check] = [working, torchvision_for_another_torch]
