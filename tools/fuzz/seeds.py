"""Writes the seeds of the `zip` and `skip` fuzz targets, from our other test data."""

import io
import struct
import zipfile
import zlib
from pathlib import Path

TESTDATA = Path(__file__).parents[2] / "testdata"


def archive(members: dict[str, bytes], method: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as writer:
        for name, data in members.items():
            writer.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def as_zip64(name: str, data: bytes) -> bytes:
    """One stored member, with every size and offset in ZIP64 form."""
    extra = struct.pack("<HHQQQ", 1, 24, len(data), len(data), 0)
    shared = struct.pack("<HHHIIiiH", 45, 0, 0, 0, zlib.crc32(data), -1, -1, len(name))
    local = b"PK\3\4" + shared + struct.pack("<H", len(extra)) + name.encode() + extra + data
    entry = b"PK\1\2\x2d\0" + shared + struct.pack("<H10xi", len(extra), -1) + name.encode() + extra
    record = b"PK\6\6" + struct.pack("<QHH8x4Q", 44, 45, 45, 1, 1, len(entry), len(local))
    locator = b"PK\6\7" + struct.pack("<IQI", 0, len(local) + len(entry), 1)
    return local + entry + record + locator + b"PK\5\6" + struct.pack("<4x3i2x", -1, -1, -1)


def short_blocks(text: bytes, flush: int) -> bytes:
    """A deflate stream of short dynamic blocks whose output spans several windows."""
    packer = zlib.compressobj(wbits=-15)
    stream = b""
    for start in range(0, 24 * 40, 40):
        stream += packer.compress(text[start : start + 40] * 300)
        stream += packer.flush(flush if start % 160 else zlib.Z_FULL_FLUSH)
    return stream + packer.flush()


def main() -> None:
    library = (TESTDATA / "machine/plain.elf").read_bytes()
    text = (TESTDATA / "machine/parts.c").read_bytes()
    files = {"a/": b"", "a/lib.so": library, "a\\link.so": b"lib.so", "./b": b""}
    wheel = archive(files, zipfile.ZIP_DEFLATED)
    seeds = {
        "stored.zip": archive(files, zipfile.ZIP_STORED),
        "prefixed.zip": b"#!/bin/sh\n" + wheel,
        "artifact.zip": archive({"dist/a.whl": wheel}, zipfile.ZIP_DEFLATED),
        "zip64.zip": as_zip64("a.whl", wheel),
        "blocks.deflate": short_blocks(text, zlib.Z_BLOCK),
        "synced.deflate": short_blocks(text, zlib.Z_SYNC_FLUSH),
    }
    for name, data in seeds.items():
        (TESTDATA / "seeds" / name).write_bytes(data)


if __name__ == "__main__":
    main()
