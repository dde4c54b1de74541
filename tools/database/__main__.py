"""Regenerate the embedded database from real binaries.

Needs a Debian host with readelf, micromamba, cargo and pip. Nothing that is fetched is installed.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from tools.database import (
    cpython,
    desktop,
    distributions,
    frameworks,
    macos,
    policies,
    pypy,
    text,
    validate,
    windows,
)
from tools.database.exports import dotted
from tools.database.sources import ARCHES, Sources
from tools.database.systems import RUNTIME, Port, System
from tools.packages import BuildError

DATA = Path(__file__).resolve().parents[2] / "src/system/database/data"

MEASURED = "Read from the packages in sources.tsv."


def write_systems(folder: Path, ports: list[Port], systems: dict[str, list[System]]) -> None:
    """Write each package's editions, and the table that says which system has which."""
    editions = {
        (package, arch): text.label_editions(s.parts[package] for s in own if package in s.parts)
        for package in ("glibc", *RUNTIME, "musl")
        for arch, own in systems.items()
    }
    for package in ("glibc", *RUNTIME, "musl"):
        builds = {
            arch: {label: part.build for label, part in editions[package, arch].items()}
            for arch in systems
            if editions[package, arch]
        }
        text.write(folder / f"exports/{package}.txt", MEASURED, text.package_lines(builds))

    lines = ["# architecture\tname\ttitle\tkind\tlibc\trelease\tinterpreter\tpolicy\teditions"]
    for port in ports:
        for system in systems[port.arch]:
            chosen = [
                f"{package}={label}"
                for package, part in system.parts.items()
                for label, edition in editions[package, port.arch].items()
                if edition == part
            ]
            if system.libc == "glibc":
                chosen.append("desktop=any")
            identity = [port.arch, system.name, system.title, system.kind]
            libc = [system.libc, dotted(system.release), port.interpreter(system.libc)]
            lines.append("\t".join([*identity, *libc, system.policy, " ".join(chosen)]))
    credit = "Library versions are from auditwheel's policies and the pep600_compliance project."
    text.write(folder / "systems.tsv", credit, lines)


def policy_lines(known: list[policies.Policy]) -> Iterator[str]:
    for policy in known:
        yield f"\npolicy {policy.name}"
        yield f"allow {' '.join(policy.libraries)}"
        for soname, symbols in sorted(policy.forbidden.items()):
            yield f"forbid {soname} {' '.join(sorted(symbols))}"


def generate(sources: Sources, ports: list[Port], folder: Path) -> None:
    known = policies.load(sources)
    systems = {port.arch: list(port.systems(known, distributions.load())) for port in ports}
    shared = {"desktop": {"any": desktop.measure(sources)}, "python": cpython.editions(sources)}
    stable_abi = cpython.stable_abi(sources)

    (folder / "exports").mkdir(parents=True, exist_ok=True)
    write_systems(folder, ports, systems)
    for package, builds in shared.items():
        text.write(folder / f"exports/{package}.txt", MEASURED, text.package_lines({"any": builds}))
    credit = f"The facts are those of auditwheel {policies.AUDITWHEEL} (MIT licence)."
    text.write(folder / "policies.txt", credit, policy_lines(known))
    credit = f"The facts are those of CPython's manifest, by way of abi3info {cpython.ABI3INFO}."
    text.write(folder / "stable-abi.tsv", credit, map("\t".join, stable_abi))
    pypy.write(sources, folder)
    macos.write(sources, folder)
    frameworks.write(sources, folder)
    windows.write(sources, folder)
    used = map("\t".join, sorted(sources.used))
    text.write(folder / "sources.tsv", "Every package that was read.", used)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.database", description=__doc__)
    cache = Path.home() / ".cache/wheelabi-database"
    parser.add_argument("--cache", type=Path, default=cache, help="default: %(default)s")
    parser.add_argument("--output", type=Path, default=DATA, help="default: the database's data")
    parser.add_argument("--debian-mirror", metavar="URI", help="default: the one apt uses")
    parser.add_argument(
        "--validate", action="store_true", help="compare derived sets with real ones instead"
    )
    args = parser.parse_args()
    sources = Sources(args.cache.resolve(), args.debian_mirror)
    try:
        ports: list[Port] = []
        for arch in ARCHES:
            print(f"reading {arch}", file=sys.stderr)
            ports.append(Port(sources, arch, ports[0] if ports else None))
        if args.validate:
            print(*validate.report(ports), sep="\n")
        else:
            generate(sources, ports, args.output)
    except BuildError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
