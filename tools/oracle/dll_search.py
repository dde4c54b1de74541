"""Invent a package whose Python code helps or hinders the search for its DLLs, from a seed alone.

Every name holds the seed, so that one process can import many packages and none affects another.
"""

from random import Random

from tools.fixtures.recipe import Member

START = """import ctypes, os
here = os.path.dirname(__file__)
libs = os.path.join(here, "libs")
"""
# What may stand around the statement that loads.
SURROUNDINGS = [
    "{load}",
    "os.add_dll_directory(libs)\n{load}",
    "os.add_dll_directory(here)\nos.add_dll_directory(libs)\n{load}",
    "{load}\nos.add_dll_directory(libs)",
    "with os.add_dll_directory(libs):\n    {load}",
    "with os.add_dll_directory(libs):\n    pass\n{load}",
    "handle = os.add_dll_directory(libs)\n{load}\nhandle.close()",
    "handle = os.add_dll_directory(libs)\nhandle.close()\n{load}",
    "os.add_dll_directory(libs)\nos.add_dll_directory(libs).close()\n{load}",
    "os.environ['PATH'] += os.pathsep + here + os.pathsep + libs\n{load}",
]
IMPORTS = ["import {package}.ext", "from . import core", "pass"]
CLASSES = ["CDLL", "WinDLL", "OleDLL", "PyDLL"]
WINMODES = ["None", "0", "ctypes.RTLD_GLOBAL", "0x400", "0x800", "0x1000"]
# Windows refuses these unless it is given a full path.
WINMODES_FOR_PATHS = ["0x8", "0x100", "0x900", "0x1100"]


class Search:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.package = f"search{seed}"

    def members(self) -> list[Member]:
        package, choose = self.package, self.random.choice
        directories = {"here": package, "libs": f"{package}/libs"}
        needed, opened = f"{package}needed.dll", f"{package}opened.dll"
        extension = Member(f"{package}/ext.pyd", "x86_64", "pe", hook="PyInit_ext")
        path = f"{directories[choose(['here', 'libs', 'libs'])]}/{needed}"
        members = [extension, Member(path, "x86_64", "pe", defines="function")]
        if self.random.random() < 0.3:
            extension.needs = [needed]
            load = choose(IMPORTS).format(package=package)
        else:
            place = choose(list(directories))
            path = f"{directories[place]}/{opened}"
            members.append(Member(path, "x86_64", "pe", defines="function", needs=[needed]))
            load = self.opening(place, opened)
        code = START + choose(SURROUNDINGS).format(load=load) + "\n"
        return [
            Member(f"{package}/__init__.py", "", text=code),
            Member(f"{package}/core.py", "", text=f"import {package}.ext\n"),
            Member(f"{package}/libs/README", "", text=""),
            *members,
        ]

    def opening(self, place: str, name: str) -> str:
        choose = self.random.choice
        by_path = choose([True, False])
        argument = f"os.path.join({place}, {name!r})" if by_path else repr(name)
        winmodes = WINMODES + WINMODES_FOR_PATHS if by_path else WINMODES
        return choose(
            [
                f"ctypes.{choose(CLASSES).lower()}.LoadLibrary({argument})",
                f"ctypes.{choose(CLASSES)}({argument})",
                *[f"ctypes.{choose(CLASSES)}({argument}, winmode={choose(winmodes)})"] * 3,
            ]
        )
