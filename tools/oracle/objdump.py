"""Compare what wheelabi reads of the corpus's Mach-O files with what LLVM's tools print.

For each slice: its install name, its libraries and how each is linked, its run paths, its imports
with their libraries and weakness, and its exports. Needs cargo, llvm-objdump-19 and llvm-nm-19.
"""

import argparse
import json
import os
import re
import sys
import tempfile
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tools.corpus.__main__ import fetch
from tools.packages import BuildError, run

MANIFEST = Path(__file__).parents[1] / "corpus/windows-macos.json"
OBJDUMP, NM = "llvm-objdump-19", "llvm-nm-19"
MAGICS = (b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
LOADABLE = re.compile(r"^ *MH_\w+ +(\w+) +\w+ +\w+ +(?:DYLIB|BUNDLE|EXECUTE) ", re.MULTILINE)
WIDE_FIXUPS = "64-bit addends"
FLAT = ("flat-namespace", "main-executable", "weak", "")

# name, LLVM's short name for its library or "" for flat lookup, and whether it is weak
Import = tuple[str, str, bool]
Summary = dict[str, Any]


def unpack(wheel: Path, folder: Path, names: dict[Path, str], most: int) -> None:
    """At most so many of its Mach-O files, spread evenly over the wheel."""
    with zipfile.ZipFile(wheel) as archive:
        entries = [entry for entry in archive.infolist() if archive.open(entry).read(4) in MAGICS]
        for entry in entries[:: len(entries) // most + 1]:
            path = folder / str(len(names))
            path.write_bytes(archive.read(entry))
            names[path] = f"{wheel.name}: {entry.filename}"


def bare(name: str) -> str:
    return name.removeprefix("_")


def short_name(library: str | None) -> str:
    """LLVM cuts versions and variants off a library's name; what follows a dot is not compared."""
    stem = (library or "").rpartition("/")[2].partition(".")[0]
    return "" if stem in FLAT else stem.removesuffix("_debug").removesuffix("_profile")


def from_commands(listing: str) -> Summary:
    links = re.findall(r"cmd LC_(\w+)_DYLIB\n.*\n +name (.*) \(offset \d+\)", listing)
    libraries = [(kind, name) for kind, name in links if kind != "ID"]
    return {
        "install name": [name for kind, name in links if kind == "ID"],
        "libraries": [
            [name, kind in ("LOAD_WEAK", "LAZY_LOAD"), kind == "REEXPORT"]
            for kind, name in libraries
        ],
        "run paths": re.findall(r"cmd LC_RPATH\n.*\n +path (.*) \(offset \d+\)", listing),
    }


def listed_imports(path: Path, arch: str) -> set[Import]:
    """Those of the symbol table."""
    listing = run(NM, f"--arch={arch}", "-m", "--undefined-only", path)
    rows = re.findall(r"\) (weak )?external (\S+)(?: \(from (\S+)\))?", listing)
    return {(bare(name), short_name(library), bool(weak)) for weak, name, library in rows}


def bound_imports(listing: str, listed: set[Import]) -> set[Import]:
    eager, _, lazy = listing.partition("Lazy bind table:")
    rows = set(re.findall(r" (?:pointer|text \w+) +-?\d+ (\S+) +(\S+)( \(weak_import\))?\n", eager))
    # LLVM does not print whether a lazy import is weak.
    weak = {name for name, _, is_weak in listed if is_weak}
    for library, name in re.findall(r" 0x[0-9A-F]{8,} (\S+) +(\S+)\n", lazy):
        rows.add((library, name, bare(name) in weak))
    return {(bare(name), short_name(library), bool(flag)) for library, name, flag in rows}


def chained_imports(listing: str, exports: set[str]) -> set[Import]:
    row = r"lib_ordinal = \S+ \((\S+)\)\n +weak_import = (\d)\n +name_offset = \d+ \((.*)\)"
    return {
        (bare(name), short_name(library), weak == "1")
        for library, weak, name in re.findall(row, listing)
        # A weak definition is looked up, and then found in the file itself.
        if not (library == "weak" and bare(name) in exports)
    }


def trie_names(path: Path, arch: str) -> list[str]:
    try:
        listing = run(OBJDUMP, "--macho", f"--arch={arch}", "--exports-trie", path)
    except BuildError as error:
        # LLVM 19 refuses the empty trie of a file that exports nothing.
        if "not an export node in export trie data at node: 0x0)" in str(error):
            return []
        raise
    return re.findall(r"^(?:0x\w+ +|\[re-export\] )(\S+)", listing, re.MULTILINE)


def by_llvm(path: Path, arch: str) -> Summary:
    def dump(*options: str) -> str:
        return run(OBJDUMP, "--macho", f"--arch={arch}", *options, path)

    commands = dump("--private-headers")
    has_opcodes = "cmd LC_DYLD_INFO" in commands
    if has_opcodes or "cmd LC_DYLD_EXPORTS_TRIE" in commands:
        names = trie_names(path, arch)
    else:
        names = run(NM, f"--arch={arch}", "-gUj", path).split()
    exports = set(map(bare, names))
    if "cmd LC_DYLD_CHAINED_FIXUPS" in commands:
        form, imports = "chained fixups", chained_imports(dump("--chained-fixups"), exports)
        # LLVM 19 prints no names for the form with 64-bit addends.
        if any(not name for name, _, _ in imports):
            form, imports = WIDE_FIXUPS, listed_imports(path, arch)
    elif has_opcodes:
        listing = dump("--bind", "--lazy-bind")
        form, imports = "opcodes", bound_imports(listing, listed_imports(path, arch))
    else:
        form, imports = "a symbol table", listed_imports(path, arch)
    # Of two references to one name, the one that is not weak decides.
    imports -= {(name, library, True) for name, library, is_weak in imports if not is_weak}
    imports = {row for row in imports if row[1] != "this-image"}
    return from_commands(commands) | {"form": form, "imports": imports, "exports": exports}


def compare(path: Path) -> tuple[list[str], Counter[str]]:
    """The differences, and how much was compared."""
    slices = [json.loads(line) for line in path.with_suffix(".jsonl").read_text().splitlines()]
    differences, counts = [], Counter[str]()
    try:
        headers = run(OBJDUMP, "--macho", "--arch=all", "--private-header", path)
    except BuildError:
        headers = ""  # a Java class has the magic of a universal file
    if len(LOADABLE.findall(headers)) != len(slices):
        differences.append(f"we read {len(slices)} slices")
    for ours in slices:
        arch = ours.pop("arch")
        theirs = by_llvm(path, arch)
        ours["imports"] = {(name, short_name(lib), weak) for name, lib, weak in ours["imports"]}
        ours["exports"] = set(ours["exports"])
        if theirs["form"] == WIDE_FIXUPS:
            # The symbol table names a library even where dyld looks in all of them.
            for summary in (ours, theirs):
                summary["imports"] = {name for name, _, _ in summary["imports"]}
        counts[f"slices with {theirs['form']}"] += 1
        for what, value in ours.items():
            other = theirs[what]
            counts[what] += len(value)
            if value != other:
                if isinstance(value, set):
                    value, other = sorted(value - other)[:3], sorted(other - value)[:3]
                differences.append(f"{arch}: {what}: we have {value}, LLVM has {other}")
    return differences, counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", nargs="*", type=Path, help="default: the corpus's for macOS")
    parser.add_argument("--most", type=int, default=6, help="files of each wheel; default: 6")
    args = parser.parse_args()
    wheels = args.wheels or [
        fetch(case) for case in json.loads(MANIFEST.read_text()) if "macosx" in case["file"]
    ]
    names: dict[Path, str] = {}
    total, wrong = Counter[str](), 0
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        for wheel in wheels:
            unpack(wheel, Path(scratch), names, args.most)
        test = ["cargo", "test", "--locked", "--lib", "summarise_for_objdump", "--", "--ignored"]
        run(*test, env=os.environ | {"MACHO_FILES": scratch})
        for name, (differences, counts) in zip(
            names.values(), pool.map(compare, names), strict=True
        ):
            total += counts
            wrong += len(differences)
            for difference in differences:
                print(f"{name}: {difference}")
    compared = ", ".join(f"{what} {count}" for what, count in sorted(total.items()))
    print(f"{len(wheels)} wheels, {len(names)} files, {wrong} differences; {compared}")
    return int(wrong > 0 or not total["imports"])


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError as error:
        sys.exit(f"error: {error}")
