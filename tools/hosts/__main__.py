"""Build wheelabi for other hosts, run it there, and compare its answers with this host's.

    python3 -m tools.hosts [BINARY] [--host HOST]...

musl runs in a chroot, aarch64 under qemu-user and Windows under Wine. The build for macOS cannot
run here. BINARY then checks all the wheels, as one release.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.hosts import build
from tools.oracle import wine
from tools.oracle.loader import Sysroot
from tools.packages import BuildError

TESTDATA = build.ROOT / "testdata"
# Unoptimised code is slow under qemu.
EVERY_NTH_FIXTURE = 8

Arguments = list[str | Path]
# Runs wheelabi, and gives its exit status and output.
Runner = Callable[[Arguments], tuple[int, str]]


def in_sysroot(name: str) -> Callable[[Path], AbstractContextManager[Runner]]:
    @contextmanager
    def start(program: Path) -> Iterator[Runner]:
        sysroot = Sysroot(name)

        def spell(word: str | Path) -> str:
            return sysroot.inside(word) if isinstance(word, Path) else word

        yield lambda arguments: sysroot.run([spell(word) for word in [program, *arguments]], {})

    return start


@contextmanager
def under_wine(program: Path) -> Iterator[Runner]:
    with wine.started() as windows:

        def spell(word: str | Path) -> str:
            return wine.windows_path(word) if isinstance(word, Path) else word

        def run(arguments: Arguments) -> tuple[int, str]:
            done = windows.run(program, *map(spell, arguments))
            return done.returncode, (done.stdout + done.stderr).decode()

        yield run


@dataclass(frozen=True)
class Host:
    target: str
    tag: str | None
    start: Callable[[Path], AbstractContextManager[Runner]] | None


HOSTS = {
    "musl": Host("x86_64-unknown-linux-musl", "musllinux_1_2", in_sysroot("musl1.2.5-x86_64")),
    "aarch64": Host("aarch64-unknown-linux-gnu", "manylinux_2_17", in_sysroot("glibc2.17-aarch64")),
    "windows": Host("x86_64-pc-windows-gnu", None, under_wine),
    "macos": Host("aarch64-apple-darwin", None, None),
}


def jobs(scratch: Path) -> dict[str, Arguments]:
    """The three uses: one wheel, a directory of them, and an environment."""
    demo = next(TESTDATA.glob("demo-*.whl"))
    with zipfile.ZipFile(demo) as archive:
        archive.extractall(scratch / "site-packages")
    (scratch / "dist").mkdir()
    for path in sorted(TESTDATA.glob("fixtures/broken/*.whl"))[::EVERY_NTH_FIXTURE]:
        (scratch / "dist" / path.name).write_bytes(path.read_bytes())
    return {
        "a wheel": ["check", "--verify", demo],
        "a directory": ["check", scratch / "dist"],
        "an environment": ["venv", scratch / "site-packages", "--target=centos:7/aarch64"],
    }


def answer(run: Runner, arguments: Arguments) -> tuple[int, list[object]]:
    """The exit status, and each result without its path, which every host spells its own way."""
    status, output = run([*arguments, "--no-config", "--format=json"])
    try:
        results = json.loads(output)["results"]
    except ValueError:
        raise BuildError(f"exit {status}, and no report:\n{output[-1500:]}") from None
    return status, [result | {"input": None} for result in results]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path, nargs="?", help="without it, they are only built")
    parser.add_argument("--host", action="append", choices=HOSTS, help="default: all")
    args = parser.parse_args()
    if not args.binary:
        with tempfile.TemporaryDirectory() as folder:
            for name in args.host or HOSTS:
                build.wheel(HOSTS[name].target, HOSTS[name].tag, Path(folder))
        return 0

    def here(arguments: Arguments) -> tuple[int, str]:
        done = subprocess.run([args.binary, *arguments], capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    with tempfile.TemporaryDirectory() as folder:
        scratch, wrong = Path(folder), 0
        work = jobs(scratch)
        expected = {name: answer(here, arguments) for name, arguments in work.items()}
        for name in args.host or HOSTS:
            host = HOSTS[name]
            built = build.wheel(host.target, host.tag, scratch / "wheels")
            print(f"{name}: built {built.name}", flush=True)
            if not host.start:
                continue
            with host.start(build.program(built, scratch)) as there:
                for job, arguments in work.items():
                    status, results = answer(there, arguments)
                    agrees = status == 1 and (status, results) == expected[job]
                    wrong += not agrees
                    print(f"  {job}: {len(results)} results, {'equal' if agrees else 'DIFFERENT'}")
        status, report = here(["check", "--no-config", "--upload", "--strict", scratch / "wheels"])
        print(report)
    return int(bool(wrong or status))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BuildError as error:
        sys.exit(f"error: {error}")
