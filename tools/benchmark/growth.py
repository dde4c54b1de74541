"""Inputs that fail in bulk, each in two sizes, to show how processor time grows."""

import resource
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.benchmark.measure import Command, run_once
from tools.benchmark.objects import shared_object
from tools.oracle.pack import write_wheel

Arguments = list[str | Path]


@dataclass(frozen=True)
class Shape:
    what: str
    make: Callable[[Path, int], Arguments]
    size: int
    exit_code: int = 1


def names(prefix: str) -> list[str]:
    return [f"{prefix}_{number}" for number in range(20)]


def extension(name: str, imports: Sequence[str], needed: Sequence[str] = ()) -> bytes:
    return shared_object([f"PyInit_{name}"], imports, [*needed, "libc.so.6"])


def check(directory: Path, files: dict[str, bytes]) -> Arguments:
    wheel = directory / "p-1.0-cp311-abi3-manylinux_2_17_x86_64.whl"
    write_wheel(wheel, {f"p/{name}": data for name, data in files.items()})
    return ["check", wheel]


def undefined_symbols(directory: Path, size: int) -> Arguments:
    files = {f"e{n}.abi3.so": extension(f"e{n}", names(f"own{n}")) for n in range(size)}
    return check(directory, files)


def missing_libraries(directory: Path, size: int) -> Arguments:
    files = {
        f"e{n}.abi3.so": extension(f"e{n}", names(f"own{n}"), [f"libgone{n}x.so"])
        for n in range(size)
    }
    return check(directory, files)


def outdated_libraries(directory: Path, size: int) -> Arguments:
    """They are named as a repair tool names them, so each is a suspect for each symbol."""
    files = {f"lib{n}-0123abcd.so": shared_object(names(f"lib{n}_old")) for n in range(size)}
    wanted = [name for n in range(size) for name in names(f"lib{n}_new")]
    return check(directory, files | {"e.abi3.so": extension("e", wanted, list(files))})


def unseen_libraries(directory: Path, size: int) -> Arguments:
    """Any of the missing ones could define the function of a later glibc that all of them call."""
    files = {
        f"lib{n}.so": shared_object([], ["getrandom", *names(f"own{n}")], [f"libgone{n}x.so"])
        for n in range(size)
    }
    return check(directory, files | {"e.abi3.so": extension("e", [], list(files))})


def failing_packages(directory: Path, size: int) -> Arguments:
    site = directory / "lib/python3.11/site-packages"
    for n in range(size):
        requires = "".join(f"Requires-Dist: p{k}\n" for k in range(n + 1, min(size, n + 4)))
        files = {
            f"p{n}/e.abi3.so": extension("e", ["malloc", f"own{n}"], [f"libgone{n}x.so"]),
            f"p{n}-1.0.dist-info/METADATA": f"Name: p{n}\nVersion: 1.0\n{requires}".encode(),
            f"p{n}-1.0.dist-info/RECORD": f"p{n}/e.abi3.so,,\n".encode(),
        }
        for name, data in files.items():
            (site / name).parent.mkdir(parents=True, exist_ok=True)
            (site / name).write_bytes(data)
    (directory / "pyvenv.cfg").write_text("version = 3.11.7\n")
    return ["venv", directory]


def locked(name: str, version: int, requires: dict[str, str]) -> str:
    dependencies = "".join(f'{other} = "{wanted}"\n' for other, wanted in requires.items())
    return (
        f'[[package]]\nname = "{name}"\nversion = "{version}"\npython-versions = "*"\n'
        f'files = [{{file = "{name}-{version}-py3-none-any.whl", hash = "sha256:0"}}]\n'
        f"[package.dependencies]\n{dependencies}"
    )


def coverage(directory: Path, packages: Sequence[str]) -> Arguments:
    lock = directory / "poetry.lock"
    metadata = '[metadata]\nlock-version = "2.0"\npython-versions = ">=3.10"\n'
    lock.write_text("".join(packages) + metadata)
    return ["coverage", lock]


def chain_in_a_lock(directory: Path, size: int) -> Arguments:
    def requires(n: int) -> dict[str, str]:
        return {f"p{k}": ">=1" for k in range(n + 1, min(size, n + 4))}

    return coverage(directory, [locked(f"p{n}", 1, requires(n)) for n in range(size)])


def versions_in_a_lock(directory: Path, size: int) -> Arguments:
    """The project takes any version of each package, and each old one needs the next one old."""
    packages = [locked("top", 1, {f"p{n}": ">=1" if n else "<2" for n in range(size)})]
    for n in range(size):
        packages.append(locked(f"p{n}", 1, {f"p{n + 1}": "<2"} if n + 1 < size else {}))
        packages.append(locked(f"p{n}", 2, {}))
    return coverage(directory, packages)


# One process may hold 2,048 objects, which bounds the shapes that load their libraries together.
SHAPES = [
    Shape("extensions with undefined symbols", undefined_symbols, 200),
    Shape("extensions that each lack a library", missing_libraries, 200),
    Shape("outdated libraries of one extension", outdated_libraries, 200),
    Shape("libraries of one extension that each lack another", unseen_libraries, 200),
    Shape("failing packages in an environment", failing_packages, 300),
    Shape("locked packages in a chain", chain_in_a_lock, 500, exit_code=0),
    Shape("locked packages with two versions", versions_in_a_lock, 500, exit_code=0),
]


def processor_seconds(command: Command) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run_once(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(binary: Path, scratch: Path, runs: int) -> Iterator[tuple[Shape, float, float]]:
    """Each shape, with the median processor time at its size and at ten times that."""
    for shape in SHAPES:
        times = []
        for size in (shape.size, 10 * shape.size):
            directory = scratch / f"{shape.make.__name__}-{size}"
            directory.mkdir()
            command = Command([binary, *shape.make(directory, size)], (shape.exit_code,))
            times.append(statistics.median(processor_seconds(command) for _ in range(runs)))
        yield shape, times[0], times[1]
