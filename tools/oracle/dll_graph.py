"""Invent a package with one extension and a few DLLs, from a seed alone.

Every name holds the seed, so that one process can import many graphs and none affects another.
"""

from random import Random

from tools.fixtures.recipe import Member

EXPORTS = 3
ADDS_DIRECTORY = """import os
os.add_dll_directory(os.path.join(os.path.dirname(__file__), os.pardir, "{package}.libs"))
"""
OF_THE_SYSTEM = [
    "KERNEL32.dll: GetLastError",
    "ws2_32.dll: #115",
    "api-ms-win-core-synch-l1-2-0.dll: Sleep",
    "api-ms-win-crt-heap-l1-1-0.dll: malloc",
    "VCRUNTIME140.dll: memcpy",
    "python311.dll: PyLong_FromLong",
    "python3.dll: PyErr_Clear",
]
NOT_OF_THE_SYSTEM = [
    "api-ms-win-core-invented-l1-1-0.dll: Sleep",
    "api-ms-win-crt-heap-l1-1-0.dll: invented",
    "VCRUNTIME140.dll: invented",
    "python311.dll: PyLong_AsInt",
    "python310.dll: PyLong_FromLong",
    "ucrtbased.dll: malloc",
]


class Graph:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.package = f"graph{seed}"
        self.stems = [f"g{seed}lib{number}" for number in range(self.random.randint(1, 5))]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def members(self) -> list[Member]:
        package = self.package
        code = ADDS_DIRECTORY.format(package=package) if self.chance(0.8) else ""
        extension = self.file(f"{package}/ext.pyd", self.stems[:1])
        extension.hook = "PyInit_ext"
        members = [Member(f"{package}/__init__.py", "", text=code), extension]
        for number, stem in enumerate(self.stems):
            directories = [package, f"{package}.libs"]
            self.random.shuffle(directories)
            directories.insert(0 if self.chance(0.06) else 2, f"{package}/elsewhere")
            copies = self.random.choices([0, 1, 2], [1, 15, 5])[0]
            for directory in directories[:copies]:
                members.append(self.library(f"{directory}/{self.spelled(stem)}.dll", number))
        return members

    def library(self, path: str, number: int) -> Member:
        if self.chance(0.05):
            return Member(path, "i686", "pe", defines="f1 f2 f3")
        later = self.stems[number + 1 :]
        library = self.file(path, later[:1] if self.chance(0.7) else [])
        exports = []
        for ordinal in range(1, EXPORTS + 1):
            entry = f"f{ordinal}"
            # Wine follows a cycle of forwarders without end.
            if later and self.chance(0.2):
                entry += f"={self.spelled(self.random.choice(later))}.{self.reference()}"
            if self.chance(0.96):
                exports.append(f"{entry},@{ordinal}" + (",NONAME" if self.chance(0.04) else ""))
        library.defines = " ".join([*exports, "other,@9"])
        return library

    def file(self, path: str, needed: list[str]) -> Member:
        """It may need any DLL of the graph, so there are cycles."""
        member = Member(path, "x86_64", "pe")
        for stem in self.stems:
            if stem in needed or self.chance(0.2):
                name = self.spelled(stem) + ("" if self.chance(0.1) else ".dll")
                member.needs.append(f"{name}: {self.reference()}")
                # lld cannot delay two imports of one name.
                if not member.ld and self.chance(0.12):
                    member.ld = f"/delayload:{name}"
                else:
                    member.needs[-1] += f" {self.reference()}"
        member.needs += self.random.sample(OF_THE_SYSTEM, self.random.randint(0, 2))
        if self.chance(0.04):
            member.needs.append(self.random.choice(NOT_OF_THE_SYSTEM))
        return member

    def spelled(self, stem: str) -> str:
        return stem.upper() if self.chance(0.2) else stem

    def reference(self) -> str:
        return ("#" if self.chance(0.3) else "f") + str(self.random.randint(1, EXPORTS))
