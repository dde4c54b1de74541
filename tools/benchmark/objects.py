"""Write x86-64 shared objects that have tables and no code. A linker is too slow for thousands."""

import struct
from collections.abc import Sequence

PT_LOAD, PT_DYNAMIC, PT_GNU_STACK = 1, 2, 0x6474E551
NEEDED, HASH, STRTAB, SYMTAB, RELA, RELASZ, RELAENT, STRSZ, SYMENT = 1, 4, 5, 6, 7, 8, 9, 10, 11
RUNPATH = 29
GLOBAL_FUNCTION, GLOB_DAT, READ_WRITE = 0x12, 6, 6
HEADERS = 64 + 3 * 56


def hash_table(names: Sequence[str]) -> bytes:
    """A `DT_HASH` of one bucket, whose chain runs through all the symbols."""
    chain = [0, *range(len(names))]
    return struct.pack(f"<{3 + len(chain)}I", 1, len(chain), len(names), *chain)


def shared_object(
    exports: Sequence[str], imports: Sequence[str] = (), needed: Sequence[str] = ()
) -> bytes:
    """It searches its own directory."""
    strings, body = bytearray(1), bytearray(HEADERS)

    def string(text: str) -> int:
        offset = len(strings)
        strings.extend(text.encode() + b"\0")
        return offset

    def place(data: bytes) -> int:
        body.extend(bytes(-len(body) % 8))
        offset = len(body)
        body.extend(data)
        return offset

    def symbol(name: str, section: int) -> bytes:
        return struct.pack("<IBBHQQ", string(name), GLOBAL_FUNCTION, 0, section, 64 * section, 0)

    symbols = [bytes(24), *(symbol(it, 0) for it in imports), *(symbol(it, 1) for it in exports)]
    entries = [(NEEDED, string(name)) for name in needed] + [(RUNPATH, string("$ORIGIN"))]
    entries += [(HASH, place(hash_table([*imports, *exports])))]
    entries += [(SYMTAB, place(b"".join(symbols))), (SYMENT, 24)]
    entries += [(STRTAB, place(bytes(strings))), (STRSZ, len(strings))]
    if imports:
        slot = place(bytes(8))
        numbers = range(1, len(imports) + 1)
        table = b"".join(struct.pack("<QIIq", slot, GLOB_DAT, number, 0) for number in numbers)
        entries += [(RELA, place(table)), (RELASZ, len(table)), (RELAENT, 24)]
    dynamic = place(b"".join(struct.pack("<QQ", *entry) for entry in [*entries, (0, 0)]))

    headers = b"\x7fELF\2\1\1".ljust(16, b"\0")
    headers += struct.pack("<HHIQQQI6H", 3, 62, 1, 0, 64, 0, 0, 64, 56, 3, 64, 0, 0)
    for kind, start, size, align in (
        (PT_LOAD, 0, len(body), 4096),
        (PT_DYNAMIC, dynamic, len(body) - dynamic, 8),
        (PT_GNU_STACK, 0, 0, 16),
    ):
        headers += struct.pack("<II6Q", kind, READ_WRITE, start, start, start, size, size, align)
    return headers + bytes(body[HEADERS:])
