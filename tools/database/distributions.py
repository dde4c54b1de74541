"""The distributions in distributions.tsv, and which symbol versions each provides."""

import csv
from dataclasses import dataclass
from pathlib import Path

from tools.database.exports import Number, number, split_family

# Those whose glibc is among the real builds, backported versions included.
MEASURED_GLIBC = ("rhel:", "centos:", "almalinux:", "rockylinux:", "debian:")

# What RHEL added to libc after the build that is read, by glibc release. The first came with 9.7.
GLIBC_BACKPORTS: dict[Number, dict[str, str]] = {(2, 34): {"_dl_find_object": "GLIBC_2.35"}}

MUSL_BACKPORTS = {"alpine:3.15": ("qsort_r",)}

# Versions outside their family's numbering, and the numbered one they came with.
CAME_WITH = {"CXXABI_TM_1": (1, 3, 6), "CXXABI_FLOAT128": (1, 3, 9)}

# The first GLIBCXX_3.4.N of each GCC release that added to libgcc_s or libatomic.
GCC_BY_GLIBCXX = {11: (4, 4), 14: (4, 5), 17: (4, 7), 18: (4, 8), 20: (4, 9), 22: (6,), 23: (7,)}
GCC_BY_GLIBCXX |= {26: (9,), 29: (11,), 30: (12,), 31: (13,), 33: (14,), 34: (15,), 35: (16,)}

LIBATOMIC_GCC = {"LIBATOMIC_1.0": (4, 8), "LIBATOMIC_1.1": (4, 9), "LIBATOMIC_1.2": (6,)}


@dataclass(frozen=True)
class Distribution:
    name: str
    title: str
    libc: str
    release: Number
    caps: dict[str, Number]
    markers: frozenset[str]
    architectures: tuple[str, ...]

    def gcc(self) -> Number:
        step = self.caps["GLIBCXX"][2]
        return max(gcc for first, gcc in GCC_BY_GLIBCXX.items() if first <= step)

    def has_runtime_version(self, arch: str, version: str) -> bool:
        """Whether its libstdc++, libgcc_s, libatomic or zlib defines a version."""
        family, gcc = split_family(version)[0], self.gcc()
        if family == "LIBATOMIC":
            return LIBATOMIC_GCC[version] <= gcc
        if family == "GCC" and arch != "x86_64":
            return number(version)[: len(gcc)] <= gcc
        age = CAME_WITH.get(version) or number(version)
        return family not in self.caps or age <= self.caps[family]

    def has_glibc_version(self, version: str) -> bool:
        if version.startswith("GLIBC_ABI_"):
            return version.removeprefix("GLIBC_") in self.markers
        return not version.startswith("GLIBC_") or number(version)[:2] <= self.release


def load() -> list[Distribution]:
    """Every distribution, by libc and then oldest first."""
    lines = Path(__file__).with_suffix(".tsv").read_text().splitlines()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    distributions = [
        Distribution(
            name=row["name"],
            title=row["title"],
            libc=row["libc"],
            release=number(row["release"]),
            caps={family: number(row[family]) for family in ("GLIBCXX", "CXXABI", "GCC", "ZLIB")},
            markers=frozenset(row["markers"].split(",")),
            architectures=tuple(row["architectures"].split(",")),
        )
        for row in rows
    ]
    return sorted(distributions, key=lambda item: (item.libc, item.release))
