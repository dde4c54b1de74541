"""The ways in which a wheel is varied: every entry of `texts`, the zip's structure, and chance."""

import random
import struct
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from tools.installers import texts
from tools.installers.archive import (
    HAS_DESCRIPTOR,
    IS_UTF8,
    STORED,
    Edit,
    Member,
    Wheel,
    extra_field,
)

Change = Callable[[Wheel], object]
Named = tuple[str, Change]


def set_wheel(wheel: Wheel, **fields: Any) -> None:
    vars(wheel).update(fields)


def set_member(wheel: Wheel, ending: str, **fields: Any) -> None:
    vars(wheel.member(ending)).update(fields)


def set_all(wheel: Wheel, **fields: Any) -> None:
    for member in wheel.members:
        vars(member).update(fields)


def add(wheel: Wheel, name: str | bytes, data: bytes = b"", **fields: Any) -> None:
    vars(wheel.add(name, data)).update(fields)


def remove(wheel: Wheel, ending: str) -> None:
    wheel.members = [it for it in wheel.members if it is not wheel.member(ending)]


def repeat(wheel: Wheel, ending: str, **fields: Any) -> None:
    wheel.members.append(Member(**vars(wheel.member(ending)) | fields))


def with_backslashes(wheel: Wheel, start: bytes) -> None:
    for member in wheel.members:
        if member.name.startswith(start):
            member.name = member.name.replace(b"/", b"\\")


def replaced(old: bytes, new: bytes, data: bytes) -> bytes:
    return data.replace(old, new)


def with_bit_flipped(position: int, data: bytes) -> bytes:
    at, bit = divmod(position % (8 * len(data)), 8)
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def metadata(data: bytes) -> Named:
    return f"METADATA {data[-90:]!r}", partial(set_member, ending="METADATA", data=data)


def field(line: str) -> Named:
    return line, metadata(texts.WHOLE + line.encode() + b"\n")[1]


def of_texts() -> Iterator[Named]:
    yield from map(metadata, texts.METADATA)
    for name in texts.NAMES:
        yield metadata(texts.WHOLE.replace(b"demo-pkg", name.encode()))
    for version in texts.VERSIONS:
        yield metadata(texts.WHOLE.replace(b"1.0", version.encode()))
    yield from (field(f"Requires-Dist: {text}") for text in texts.REQUIREMENTS)
    yield from (field(f"Requires-Python: {text}") for text in texts.PYTHONS)
    for data in texts.WHEEL:
        yield f"WHEEL {data!r}", partial(set_member, ending="WHEEL", data=data)
    for data in texts.ENTRY_POINTS:
        yield f"entry points {data!r}", partial(add, name="{info}/entry_points.txt", data=data)
    for old, new in texts.RECORD:
        edit = partial(replaced, old, new)
        yield f"RECORD {old!r} to {new!r}", partial(set_wheel, edit_record=edit)
    yield "RECORD in two columns", partial(set_wheel, edit_record=lambda _: b"demo/core.py,\n")
    yield "RECORD empty", partial(set_wheel, edit_record=lambda _: b"")


def of_layout() -> Iterator[Named]:
    for name in texts.MEMBERS:
        yield f"member {name[:60]!r} ({len(name)})", partial(add, name=name)
    for name in ("demo/more.txt", f"{texts.DATA}/scripts/tool", f"{texts.DATA}/data/x.txt"):
        yield f"{name} not in RECORD", partial(add, name=name, is_recorded=False)
    for name in texts.FILE_NAMES:
        yield f"file name {name}", partial(set_wheel, file_name=name)
    for name in texts.INFO_NAMES:
        yield f"directory {name}", partial(set_wheel, info=name)
    for name in ("METADATA", "WHEEL", "RECORD"):
        yield f"no {name}", partial(remove, ending=name)
    for start in (b"", b"demo/", b"{info}"):
        yield f"backslashes in {start!r}", partial(with_backslashes, start=start)
    for flags in (0, IS_UTF8):
        for raw in (b"demo/\xe9.txt", "demo/é.txt".encode()):
            change = partial(add, name=raw, flags=flags, is_recorded=False)
            yield f"name {raw!r} with flags {flags:#x}", change


def unicode_path(name: bytes, instead_of: bytes = b"demo/notes.txt") -> bytes:
    return extra_field(0x7075, struct.pack("<BI", 1, zlib.crc32(instead_of)) + name)


def of_one_member() -> Iterator[dict[str, Any]]:
    lies: list[dict[str, Any]] = [{"crc": 1}, {"crc": 0}, {"size": 5}, {"size": 999}]
    lies += [{"size": 0}, {"packed_size": 5}, {"method": STORED}, {"method": 12}, {"version": 99}]
    lies += [{"name": b"demo/other.txt"}, {"name": b"./demo/notes.txt"}]
    lies += [{"flags": 1 << bit} for bit in (0, 1, 3, 5, 6, 11, 13)]
    for lie in lies:
        yield {"local": lie}
        yield {"central": lie}
        if "name" not in lie:
            yield {"local": lie, "central": lie}
    for lie in lies[:3]:
        yield {"flags": HAS_DESCRIPTOR, "descriptor": lie}
        yield {"flags": HAS_DESCRIPTOR, "local": lie}
    yield {"flags": HAS_DESCRIPTOR, "descriptor_signature": b""}
    yield {"flags": HAS_DESCRIPTOR, "method": STORED}
    yield {"flags": HAS_DESCRIPTOR, "zip64": True}
    yield {"data": b"", "method": STORED}
    yield {"data": b"", "local": {"crc": 1}, "central": {"crc": 1}}
    yield {"data": b"", "method": STORED, "local": {"method": 8}, "central": {"method": 8}}
    yield from ({"mode": mode} for mode in (0, 0o120777, 0o40755, 0o100000))
    yield from ({"comment": text} for text in (b"A comment", b"\x01\x02"))
    yield from ({"gap": gap} for gap in (b"\0", bytes(40)))
    yield {"is_in_directory": False, "is_recorded": False}
    stamp = extra_field(0x5455, bytes(5))
    for extra in (stamp, stamp * 2, bytes(2), bytes(4), stamp[:-1], extra_field(1, b"")):
        yield {"extra": extra}
    yield {"extra": extra_field(1, bytes(16))}
    yield {"extra": extra_field(1, bytes(16)), "zip64": True}
    yield from ({"extra": unicode_path(b"demo/notes.txt") * count} for count in (1, 2))


def of_structure() -> Iterator[Named]:
    for fields in of_one_member():
        yield f"one member with {fields}", partial(set_member, ending="notes.txt", **fields)
    edits: dict[str, Edit] = {
        "cut": lambda data: data[:-2],
        "followed by more": lambda data: data + bytes(3),
        "garbled": partial(with_bit_flipped, 99),
    }
    for name, edit in edits.items():
        yield f"packed data {name}", partial(set_member, ending="notes.txt", edit_packed=edit)
    for fields in ({}, {"data": b"Other words"}, {"mode": 0o100755}):
        yield f"a member twice, with {fields}", partial(repeat, ending="notes.txt", **fields)
    yield "METADATA twice", partial(repeat, ending="METADATA")
    yield "a directory with data", partial(add, name="demo/more/", data=b"x")
    yield "a stored directory", partial(add, name="demo/more/", method=STORED)
    yield "a directory twice", lambda wheel: [wheel.add("demo/") for _ in range(2)]
    for fields in ({"method": STORED}, {"flags": HAS_DESCRIPTOR}, {"zip64": True}):
        yield f"all members with {fields}", partial(set_all, **fields)
    whole: list[dict[str, Any]] = [{"zip64": True}, {"zip64": True, "zip64_extension": bytes(8)}]
    whole += [{"comment": b"A comment"}, {"comment": b"\x03"}, {"prefix": b"#!/bin/sh\n"}]
    for fields in [*whole, {"reverses_directory": True}]:
        yield f"a zip with {fields}", partial(set_wheel, **fields)
    edits = {
        "after a script": lambda data: b"#!/bin/sh\n" + data,
        "followed by text": lambda data: data + b"more",
        "followed by zeros": lambda data: data + bytes(9),
        "followed by a page of zeros": lambda data: data + bytes(4096),
        "followed by more zeros": lambda data: data + bytes(4097),
        "followed by many zeros": lambda data: data + bytes(9000),
        "twice": lambda data: data * 2,
        "cut": lambda data: data[:-9],
    }
    for name, edit in edits.items():
        yield f"a zip {name}", partial(set_wheel, edit_file=edit)


LISTED = [*of_texts(), *of_layout(), *of_structure()]


def by_chance(chance: random.Random) -> list[Named]:
    """One flipped bit anywhere in the file, or two of the listed changes together."""
    if chance.random() < 0.5:
        return chance.sample(LISTED, 2)
    position = chance.randrange(1 << 16)
    edit = partial(with_bit_flipped, position)
    return [(f"bit {position} flipped", partial(set_wheel, edit_file=edit))]
