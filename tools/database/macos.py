"""The names that macOS's libSystem, libc++ and CPython export. Run alone, it rewrites only those.

A name's symbol version says which macOS first had it: `13.3`, or `>12.0` for some release after
that one. A name of libSystem is dated by the last SDK that lacks it. A name of libc++ is dated by
the first LLVM release that has it, whose first macOS is in LLVM's availability.h. Needs llvm-nm.
"""

import json
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from tools.database import cpython, exports, text
from tools.database.exports import UNVERSIONED, Build, Exports, dotted, number
from tools.database.sources import Sources
from tools.packages import BuildError, run

LIBSYSTEM, LIBCXX = "/usr/lib/libSystem.B.dylib", "/usr/lib/libc++.1.dylib"

# Each has the linker's stub of libSystem from one or more of Apple's SDKs, and LLVM's headers.
ZIG = ("0.9.1", "0.10.1.post1", "0.13.0.post1", "0.15.2", "0.17.1")
# The parts of libSystem that only Apple's own code calls.
PRIVATE = re.compile(
    r"libcorecrypto|libquarantine|libsystem_(collections|containermanager|darwindirectory"
    r"|eligibility|featureflags|networkextension|product_info_filter|sandbox|sanitizers|secinit"
    r"|symptoms|trial)"
)

# conda-forge has every release of libc++ for Linux, but only a few for macOS.
LLVM_ON_LINUX = (
    *("9.0.1", "10.0.1", "11.1.0", "12.0.1", "13.0.1", "14.0.6", "15.0.7"),
    *("16.0.6", "17.0.6", "18.1.8", "19.1.7", "20.1.8", "21.1.8"),
)
LLVM_ON_MACOS = ("16.0.6", "21.1.8", "22.1.3")

# LLVM 18's headers use the additions of LLVM 12 from macOS 12.0 on, and later headers say 12.3.
# Where they disagree the earlier date counts, as wheels that keep to it did nothing wrong.
EARLIER_DATES = {12: "12.0"}

PYTHONS = {
    "3.8": "3.8.20",
    "3.9": "3.9.23",
    "3.10": "3.10.20",
    "3.11": "3.11.15",
    "3.12": "3.12.13",
    "3.13": "3.13.13",
    "3.13t": "3.13.13",
    "3.14": "3.14.4",
    "3.14t": "3.14.4",
}

CREDIT = """Names only.
# libSystem: the stubs of Apple's SDKs in ziglang {zig}.
#   Apple states no licence beside them.
# libc++: conda-forge's libcxx {linux} for Linux and {macos} for macOS,
#   libcxxabi, and LLVM's availability.h (all Apache-2.0 with LLVM exception).
# CPython: conda-forge's {pythons} (PSF-2.0)."""

# name -> the first macOS that has it, or UNVERSIONED if that is not known
Dates = dict[str, str]


def in_source(name: str) -> str:
    return name.removeprefix("_")


def macho_names(path: Path) -> set[str]:
    listing = run("llvm-nm", "--extern-only", "--defined-only", "--format=just-symbols", path)
    return set(map(in_source, listing.split()))


def stub_names(stub: str) -> set[str]:
    parts = (part for part in stub.split("--- !tapi") if not PRIVATE.search(install_name(part)))
    lists = re.findall(r"symbols: +\[(.*?)\]", "".join(parts), re.DOTALL)
    return {in_source(name) for names in lists for name in re.findall(r"[^\s,']+", names)}


def install_name(stub: str) -> str:
    found = re.search(r"install-name:.*", stub)
    return found[0] if found else ""


def stubs(sources: Sources) -> dict[exports.Number, set[str]]:
    """The names in each SDK, by the release of macOS that began its series."""
    found = {}
    for version in ZIG:
        for path in (sources.pypi("ziglang", version) / "ziglang/lib/libc/darwin").glob("*.tbd"):
            if numbered := re.fullmatch(r"libSystem\.(\d+)\.tbd", path.name):
                major = int(numbered[1])
            else:
                (sdk,) = json.loads(path.with_name("SDKSettings.json").read_text()).values()
                major = number(sdk)[0]
            found[(10, 15) if major == 10 else (major, 0)] = stub_names(path.read_text())
    if not all("malloc" in names for names in found.values()):
        raise BuildError("a stub of libSystem does not list malloc")
    return dict(sorted(found.items()))


def libsystem(sources: Sources) -> Dates:
    dates: Dates = {}
    since = UNVERSIONED
    for release, names in stubs(sources).items():
        dates = dict.fromkeys(names, since) | dates
        since = f">{dotted(release)}"
    # These tell the linker which releases lack a function. Before 10.9 they record moves instead.
    lacking: dict[str, int] = {}
    for marker in [name for name in dates if name.startswith("$ld$")]:
        del dates[marker]
        if found := re.fullmatch(r"\$ld\$(?:hide|weak)\$os10\.(9|\d\d)\$_+(.*)", marker):
            lacking[found[2]] = max(int(found[1]), lacking.get(found[2], 0))
    # A function may have several names, which differ in their underscores.
    for name, date in dates.items():
        if date == UNVERSIONED and name.lstrip("_") in lacking:
            dates[name] = f">10.{lacking[name.lstrip('_')]}"
    return dates


def macos_of_llvm(sources: Sources) -> dict[int, str]:
    """The first macOS with each release of libc++, as LLVM's headers state it."""
    found: dict[int, str] = {}
    for version in ZIG:
        root = sources.pypi("ziglang", version) / "ziglang/lib/libcxx/include"
        for path in root.glob("__configuration/availability.h"):
            header = path.read_text()
            stated = r"LLVM_(\d+)_ATTRIBUTE +\\\n[^\n]*macos, strict, introduced = ([\d.]+)\)"
            found |= {int(llvm): macos for llvm, macos in re.findall(stated, header)}
            same = re.findall(r"define \w+_IN_LLVM_(\d+) \w+_IN_LLVM_(\d+)\n", header)
            found |= {int(llvm): found[int(other)] for llvm, other in same}
    if len(found) < 8:
        raise BuildError("LLVM's availability.h has changed its form")
    return found | EARLIER_DATES


def libcxx(sources: Sources) -> Dates:
    def on_linux(package: str, version: str, soname: str) -> set[str]:
        return set(exports.read(sources.conda(f"{package}={version}") / "lib" / soname).symbols)

    linux = {number(v)[0]: on_linux("libcxx", v, "libc++.so.1") for v in LLVM_ON_LINUX}
    macos = {
        number(v)[0]: macho_names(sources.conda(f"libcxx={v}", "osx-64") / "lib/libc++.1.dylib")
        for v in LLVM_ON_MACOS
    }
    stated = macos_of_llvm(sources)

    def lacking(name: str, builds: dict[int, set[str]]) -> int:
        """The last release measured before the first that has the name; 0 if there is none."""
        first = min((llvm for llvm, names in builds.items() if name in names), default=0)
        return max((llvm for llvm in builds if llvm < first), default=0)

    def date(name: str) -> str:
        # A name that holds a type of the C library is spelled otherwise on Linux.
        last = lacking(name, linux) if name in linux[max(linux)] else lacking(name, macos)
        if name in macos.get(last, ()) or not last:
            return UNVERSIONED
        return stated.get(last + 1) or f">{stated[max(llvm for llvm in stated if llvm <= last)]}"

    # On macOS libc++ passes on the exports of libc++abi, which a Linux build may hold or not.
    runtime = on_linux("libcxxabi", LLVM_ON_LINUX[-1], "libc++abi.so.1")
    dates = {name: date(name) for name in set.union(*macos.values())}
    return dates | dict.fromkeys(runtime, UNVERSIONED)


def python_differences(sources: Sources) -> dict[str, str]:
    """The names that CPython has on only one of macOS and Linux, in the same patch release."""
    only: dict[str, set[str]] = {"macos": set(), "linux": set()}
    shared: set[str] = set()
    for label, patch in PYTHONS.items():
        build = f"=*_cp{label.replace('.', '')}" if label.endswith("t") else ""
        prefix = sources.conda(f"python={patch}{build}", "osx-arm64")
        here = set(filter(cpython.OWN_NAME.match, macho_names(prefix / f"bin/python{label}")))
        if "PyLong_FromLong" not in here:
            raise BuildError(f"{prefix} does not export the C API")
        there = set.union(*cpython.conda_names(sources, label, patch, "linux-64"))
        only["macos"] |= here - there
        only["linux"] |= there - here
        shared |= here & there
    return {name: system for system, names in only.items() for name in names - shared}


def library(dates: Dates, provenance: str) -> Exports:
    symbols = {name: {date: False} for name, date in dates.items()}
    return Exports((), frozenset(), None, symbols, provenance)


def write(sources: Sources, folder: Path) -> None:
    build: Build = {
        LIBSYSTEM: library(libsystem(sources), "derived"),
        LIBCXX: library(libcxx(sources), "derived"),
        "python": library(python_differences(sources), "measured"),
        # It stands for every other library of the system.
        "unlisted": library({}, "approximate"),
    }

    def words(versions: Iterable[str]) -> str:
        return " ".join(dict.fromkeys(versions))

    credit = CREDIT.format(
        zig=words(ZIG),
        linux=f"{LLVM_ON_LINUX[0]} to {LLVM_ON_LINUX[-1]}",
        macos=words(LLVM_ON_MACOS),
        pythons=words(PYTHONS.values()),
    )
    text.write(folder / "exports/macos.txt", credit, text.package_lines({"any": {"any": build}}))


if __name__ == "__main__":
    from tools.database.__main__ import DATA

    try:
        write(Sources(Path.home() / ".cache/wheelabi-database"), DATA)
    except BuildError as error:
        sys.exit(f"error: {error}")
