"""A wheel whose every zip field can be set, and a writer that checks none of them."""

import base64
import hashlib
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field

STORED, DEFLATED = 0, 8
HAS_DESCRIPTOR, IS_UTF8 = 0x8, 0x800
SEE_ZIP64 = 0xFFFF_FFFF
Edit = Callable[[bytes], bytes]


def unchanged(data: bytes) -> bytes:
    return data


def extra_field(kind: int, data: bytes) -> bytes:
    return struct.pack("<HH", kind, len(data)) + data


@dataclass
class Member:
    name: bytes
    data: bytes = b""
    method: int = DEFLATED
    flags: int = 0
    mode: int = 0o100644
    zip64: bool = False
    extra: bytes = b""
    comment: bytes = b""
    is_recorded: bool = True
    is_in_directory: bool = True
    descriptor_signature: bytes = b"PK\x07\x08"
    # What follows the member and belongs to none.
    gap: bytes = b""
    edit_packed: Edit = unchanged
    # False values for `name`, `flags`, `method`, `version`, `crc`, `size` and `packed_size`.
    local: dict[str, int | bytes] = field(default_factory=dict)
    central: dict[str, int | bytes] = field(default_factory=dict)
    descriptor: dict[str, int | bytes] = field(default_factory=dict)

    def written(self, offset: int) -> tuple[bytes, bytes]:
        """Its bytes among the members, and its entry in the zip directory."""
        packed = zlib.compress(self.data, wbits=-15) if self.method == DEFLATED else self.data
        packed = self.edit_packed(packed)
        truth: dict[str, int | bytes] = {
            "name": self.name,
            "version": 45 if self.zip64 else 20,
            "flags": self.flags,
            "method": self.method,
            "crc": zlib.crc32(self.data),
            "packed_size": len(packed),
            "size": len(self.data),
        }
        later = {"crc": 0, "packed_size": 0, "size": 0} if self.flags & HAS_DESCRIPTOR else {}
        fields, tail = self.header(truth | later | self.local)
        body = b"PK\x03\x04" + fields + tail + packed
        if later:
            sums = truth | self.descriptor
            layout = "<IQQ" if self.zip64 else "<III"
            body += self.descriptor_signature
            body += struct.pack(layout, sums["crc"], sums["packed_size"], sums["size"])
        fields, tail = self.header(truth | self.central)
        place = struct.pack("<HHHII", len(self.comment), 0, 0, self.mode << 16, offset)
        return body + self.gap, b"PK\x01\x02\x14\x03" + fields + place + tail + self.comment

    def header(self, values: dict[str, int | bytes]) -> tuple[bytes, bytes]:
        """The fields that both headers have, and the name with the extra fields."""
        name, extra = values["name"], self.extra
        assert isinstance(name, bytes)
        sizes = [values["packed_size"], values["size"]]
        if self.zip64:
            extra += extra_field(1, struct.pack("<QQ", *reversed(sizes)))
            sizes = [SEE_ZIP64, SEE_ZIP64]
        start = struct.pack("<HHHHH", values["version"], values["flags"], values["method"], 0, 33)
        rest = struct.pack("<IIIHH", values["crc"], *sizes, len(name), len(extra))
        return start + rest, name + extra


@dataclass
class Wheel:
    """A sound wheel of the project `demo-pkg`, until it is changed."""

    file_name: str = "demo_pkg-1.0-py3-none-any.whl"
    # It stands for `{info}` in the names of members.
    info: str = "demo_pkg-1.0.dist-info"
    members: list[Member] = field(default_factory=list)
    edit_record: Edit = unchanged
    zip64: bool = False
    zip64_extension: bytes = b""
    reverses_directory: bool = False
    comment: bytes = b""
    # The zip's offsets count this, and do not count what `edit_file` puts first.
    prefix: bytes = b""
    edit_file: Edit = unchanged

    def __post_init__(self) -> None:
        self.add("demo/__init__.py", b"from demo.core import main\n")
        self.add("demo/core.py", b"def main():\n    print('hello, hello, hello')\n")
        self.add("demo/notes.txt", b"Some words, and some more words.\n" * 9)
        self.add("{info}/METADATA", b"Metadata-Version: 2.1\nName: demo-pkg\nVersion: 1.0\n")
        self.add("{info}/WHEEL", b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        self.add("{info}/RECORD")

    def add(self, name: str | bytes, data: bytes = b"") -> Member:
        flags = IS_UTF8 if isinstance(name, str) and not name.isascii() else 0
        member = Member(name.encode() if isinstance(name, str) else name, data, flags=flags)
        self.members.append(member)
        return member

    def member(self, ending: str) -> Member:
        """A throwaway if an earlier change took it out."""
        found = (it for it in self.members if it.name.endswith(ending.encode()))
        return next(found, Member(b""))

    def record(self) -> bytes:
        lines = []
        for member in self.members:
            digest = base64.urlsafe_b64encode(hashlib.sha256(member.data).digest()).rstrip(b"=")
            sums = b"sha256=%s,%d" % (digest, len(member.data))
            name = b'"%s"' % member.name if b"," in member.name else member.name
            if member.is_recorded and not member.name.endswith(b"/"):
                lines.append(b"%s,%s\n" % (name, b"," if name.endswith(b"RECORD") else sums))
        return self.edit_record(b"".join(lines))

    def written(self) -> bytes:
        for member in self.members:
            member.name = member.name.replace(b"{info}", self.info.encode())
        self.member("RECORD").data = self.record()
        body, entries = self.prefix, []
        for member in self.members:
            data, entry = member.written(len(body))
            body += data
            entries += [entry] * member.is_in_directory
        directory = b"".join(entries[::-1] if self.reverses_directory else entries)
        count, size, start = len(entries), len(directory), len(body)
        body += directory
        if self.zip64:
            rest = struct.pack("<HHIIQQQQ", 45, 45, 0, 0, count, count, size, start)
            rest += self.zip64_extension
            locator = b"PK\x06\x07" + struct.pack("<IQI", 0, len(body), 1)
            body += b"PK\x06\x06" + struct.pack("<Q", len(rest)) + rest + locator
            count, size, start = 0xFFFF, SEE_ZIP64, SEE_ZIP64
        end = struct.pack("<HHHHIIH", 0, 0, count, count, size, start, len(self.comment))
        return self.edit_file(body + b"PK\x05\x06" + end + self.comment)
