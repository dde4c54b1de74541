"""The names of Windows's DLLs and API sets, and what Microsoft's runtime and CPython export.

Only names are kept. `python3 -m tools.database.windows` rewrites these files alone.
"""

import re
import runpy
import sys
from collections.abc import Iterable
from pathlib import Path

from tools.database import text
from tools.database.cpython import ALWAYS, OWN_NAME, SOMETIMES
from tools.database.exports import Build, Exports
from tools.database.sources import Sources
from tools.packages import BuildError, run

DELVEWHEEL = "1.13.2"
ZIGLANG = "0.15.2"
UCRT = "10.0.26100.0"
VISUAL_CXX = "14.51.36247"

# The oldest and newest patch release that could be had for win-64.
CPYTHONS = {
    "3.8": ("3.8.12", "3.8.20"),
    "3.9": ("3.9.7", "3.9.23"),
    "3.10": ("3.10.9", "3.10.21"),
    "3.11": ("3.11.0", "3.11.16"),
    "3.12": ("3.12.0", "3.12.14"),
    "3.13": ("3.13.0", "3.13.15"),
    "3.13t": ("3.13.12", "3.13.13"),
    "3.14": ("3.14.2", "3.14.6"),
    "3.14t": ("3.14.3", "3.14.6"),
}

# Parts of Windows 10 and 11 that delvewheel's lists lack: side-by-side assemblies, files with other
# endings, and those that came after the first Windows 10. Microsoft's API reference names each.
MORE_DLLS = """
    bthprops.cpl combase.dll comctl32.dll computecore.dll computenetwork.dll computestorage.dll
    d3d12.dll d3dcompiler_47.dll dcomp.dll dxcore.dll gdiplus.dll hhctrl.ocx icu.dll mscoree.dll
    webauthn.dll winhvemulation.dll winhvplatform.dll winspool.drv wslapi.dll xaudio2_9.dll
    xinput1_4.dll
"""

RUNTIME = """
    msvcp140.dll msvcp140_1.dll msvcp140_2.dll msvcp140_atomic_wait.dll msvcp140_codecvt_ids.dll
    vcruntime140.dll vcruntime140_1.dll
"""

API_SET = r"(?:api|ext)-ms-[a-z0-9-]+?-l\d+-\d+(?=-\d)"


def library(names: Iterable[str], provenance: str = "measured") -> Exports:
    return Exports((), frozenset(), None, {name: {"": False} for name in names}, provenance)


def exports(path: Path) -> dict[str, str]:
    """Each name that a DLL exports, with the `DLL.NAME` that it forwards to, if any."""
    listing = run("objdump", "--private-headers", path)
    forwards = dict(re.findall(r"^\t\[ *(\d+)\] \+base.* Forwarder RVA -- (\S+)$", listing, re.M))
    table = listing.partition("[Ordinal/Name Pointer] Table")[2].partition("\n\n")[0]
    names = re.findall(r"^\t\[ *(\d+)\].* (\S+)$", table, re.M)
    if not names:
        raise BuildError(f"objdump shows no exports in {path}")
    return {name: forwards.get(index, "") for index, name in names}


def system(sources: Sources) -> Build:
    """Two lists in the form of libraries. The loader ignores the last number of an API set."""
    lists = runpy.run_path(str(sources.pypi("delvewheel", DELVEWHEEL) / "delvewheel/_dll_list.py"))
    dlls = set(MORE_DLLS.split()).union(*lists["ignore_names"].values())
    definitions = (sources.pypi("ziglang", ZIGLANG) / "ziglang/lib/libc/mingw").glob("lib*/*.def*")
    wine, _ = sources.debian("bookworm", "x86_64", "libwine")
    schema = next(wine.rglob("apisetschema.dll")).read_bytes().decode("utf-16-le", "replace")
    sets = re.findall(API_SET, " ".join([schema, *(path.name.lower() for path in definitions)]))
    families = [re.sub(r"-l\d+-\d+$", "", name) for name in sets]
    return {
        "System32": library(dlls, "approximate"),
        "ApiSets": library([*sets, *families], "approximate"),
    }


def runtime(sources: Sources) -> Build:
    redistributable = sources.conda(f"vc14_runtime={VISUAL_CXX}", "win-64")
    files = [redistributable / name for name in RUNTIME.split()]
    files.append(sources.conda(f"vcomp14={VISUAL_CXX}", "win-64") / "vcomp140.dll")
    files.append(sources.conda(f"ucrt={UCRT}", "win-64") / "ucrtbase.dll")
    return {path.name: library(exports(path)) for path in files}


def cpython(sources: Sources, label: str) -> Build:
    """`python` is the DLL of that version, and `python3` the one for the stable ABI."""
    compact, is_free_threaded = label.replace(".", ""), label.endswith("t")
    build = f"=*_cp{compact}" if int(label.rstrip("t")[2:]) >= 13 else ""
    builds: dict[str, list[set[str]]] = {"python": [], "python3": []}
    for patch in CPYTHONS[label]:
        prefix = sources.conda(f"python={patch}{build}", "win-64")
        own = set(exports(prefix / f"python{compact}.dll"))
        stable = exports(prefix / ("python3t.dll" if is_free_threaded else "python3.dll"))
        builds["python"].append(own)
        # A forwarder whose target is gone fails the load as a missing name does.
        builds["python3"].append({name for name, to in stable.items() if to.split(".")[-1] in own})
    return {name: by_presence(names) for name, names in builds.items()}


def by_presence(builds: list[set[str]]) -> Exports:
    everywhere = set.intersection(*builds)
    names = filter(OWN_NAME.match, set.union(*builds))
    symbols = {name: {ALWAYS if name in everywhere else SOMETIMES: False} for name in names}
    if "PyLong_FromLong" not in symbols:
        raise BuildError("a DLL of CPython does not export the C API")
    return Exports((), frozenset(), None, symbols)


def write(sources: Sources, folder: Path) -> None:
    files = {
        "windows": (
            f"Names from delvewheel {DELVEWHEEL} (MIT), mingw-w64 (ZPL 2.1) and Wine (LGPL 2.1).",
            {"any": {"10": system(sources)}},
        ),
        "windows-runtime": (
            f"Names that Microsoft's UCRT {UCRT} and Visual C++ runtime export (proprietary).",
            {"amd64": {".".join(VISUAL_CXX.split(".")[:2]): runtime(sources)}},
        ),
        "windows-python": (
            "Names that conda-forge's CPython for win-64 exports (PSF licence).",
            {"any": {label: cpython(sources, label) for label in CPYTHONS}},
        ),
    }
    for name, (credit, editions) in files.items():
        text.write(folder / f"exports/{name}.txt", credit, text.package_lines(editions))


def main() -> None:
    data = Path(__file__).resolve().parents[2] / "src/system/database/data"
    sources = Sources(Path.home() / ".cache/wheelabi-database")
    write(sources, data)
    rows = (data / "sources.tsv").read_text().splitlines()
    known = {tuple(row.split("\t")) for row in rows if not row.startswith("#")}
    used = map("\t".join, sorted(known | sources.used))
    text.write(data / "sources.tsv", "Every package that was read.", used)


if __name__ == "__main__":
    try:
        main()
    except BuildError as error:
        sys.exit(f"error: {error}")
