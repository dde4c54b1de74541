"""Writes the seeds of the `macho` fuzz target: one library in each form that linkers give it.

The unit tests of the reader use them too. Run it as `python3 -m tools.fuzz.macho_seeds`.
"""

import struct
from dataclasses import replace

from tools.fixtures import binaries, macho
from tools.fixtures.recipe import TESTDATA, Member

LC_DYLD_INFO_ONLY, LC_DYLD_EXPORTS_TRIE, LC_DYLD_CHAINED_FIXUPS = 0x80000022, 0x80000033, 0x80000034
FLAT_LOOKUP = 0xFE

LIBRARY = Member(
    "",
    "",
    kind="macho",
    slices=["x86_64 10.13"],
    soname="@rpath/libseed.dylib",
    rpath="@loader_path/../lib",
    defines="first first_more data:second",
    uses="anywhere",
    needs=[
        "@rpath/libfoo.dylib: called data:read",
        "weak @rpath/libweak.dylib: weak:optional",
        "reexport @rpath/libpart.dylib",
    ],
)
# The same imports: name, number of the library, and whether it is weak.
IMPORTS = [("_called", 1, 0), ("_read", 1, 0), ("_optional", 2, 1), ("_anywhere", FLAT_LOOKUP, 0)]


def with_symbol_table_only(library: bytes) -> bytes:
    image = bytearray(library)
    macho.remove(image, LC_DYLD_INFO_ONLY)
    return bytes(image)


def with_chained_fixups(library: bytes) -> bytes:
    """zig writes none, so the table is made here. It has imports, but no chains that use them."""
    entries, names = b"", b""
    for name, number, is_weak in IMPORTS:
        entries += struct.pack("<I", number | is_weak << 8 | len(names) << 9)
        names += name.encode() + b"\0"
    header = struct.pack("<9I", 0, 32, 36, 36 + len(entries), len(IMPORTS), 1, 0, 0, 0)
    table = header + entries + names

    image = bytearray(library)
    (old,) = macho.commands(image, LC_DYLD_INFO_ONLY)
    trie = struct.unpack_from("<II", image, old + 40)
    macho.remove(image, LC_DYLD_INFO_ONLY)
    count, size = struct.unpack_from("<II", image, 16)
    new = (LC_DYLD_CHAINED_FIXUPS, 16, len(image), len(table), LC_DYLD_EXPORTS_TRIE, 16, *trie)
    struct.pack_into("<8I", image, macho.HEADER_BYTES + size, *new)
    struct.pack_into("<II", image, 16, count + 2, size + 32)
    return bytes(image) + table


def main() -> None:
    library = binaries.build(LIBRARY)
    seeds = {
        "opcodes": library,
        "symbols": with_symbol_table_only(library),
        "chained": with_chained_fixups(library),
        "universal": binaries.build(replace(LIBRARY, slices=["x86_64 10.13", "arm64 12.0"])),
    }
    for name, data in seeds.items():
        (TESTDATA / "seeds" / f"{name}.macho").write_bytes(data)


if __name__ == "__main__":
    main()
