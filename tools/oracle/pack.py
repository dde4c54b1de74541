"""Write a valid wheel whose bytes depend on nothing but its members."""

import base64
import hashlib
import zipfile
from collections.abc import Sequence
from pathlib import Path


def write_wheel(
    path: Path,
    members: dict[str, bytes],
    requires: Sequence[str] = (),
    declared_tag: str | None = None,
    purelib: bool = False,
    without_run_bit: Sequence[str] = (),
    description: str = "",
) -> None:
    """The name, version and tag come from `path`, unless `declared_tag` overrides the last."""
    name, version, tag = path.stem.split("-", 2)
    info = f"{name}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    if description:
        metadata += ["Description-Content-Type: text/x-rst", "", description]
    wheel = ["Wheel-Version: 1.0", "Generator: wheelabi-tools"]
    wheel += [f"Root-Is-Purelib: {str(purelib).lower()}"]
    wheel += [f"Tag: {one}" for one in expand(declared_tag or tag)]
    members = members | {f"{info}/METADATA": text(metadata), f"{info}/WHEEL": text(wheel)}
    record = [f"{member},{digest(data)},{len(data)}" for member, data in members.items()]
    members[f"{info}/RECORD"] = text([*record, f"{info}/RECORD,,"])

    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in members.items():
            entry = zipfile.ZipInfo(member, date_time=(1980, 1, 1, 0, 0, 0))
            runs = data.startswith(b"\x7fELF") and member not in without_run_bit
            entry.external_attr = (0o100755 if runs else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


def expand(tag: str) -> list[str]:
    pythons, abis, platforms = (part.split(".") for part in tag.split("-"))
    return [f"{python}-{abi}-{plat}" for python in pythons for abi in abis for plat in platforms]


def text(lines: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def digest(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
