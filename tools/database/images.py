"""Write the tables of Python's official images, and Debian's columns of the system packages.

    python3.11 -m tools.database.images CLONE

CLONE is a git clone of github.com/docker-library/python. Needs apt-get and Debian's archive.
"""

import argparse
import json
import re
import subprocess
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

from tools.packages import BuildError, configured_mirror, private_apt, run

SYSTEM = Path(__file__).parents[2] / "src/system"
SUITES = {"bullseye": 11, "bookworm": 12, "trixie": 13}
RELEASES = SUITES | {"stretch": 9, "buster": 10}
# Rows below this line are kept as they are.
NOT_GENERATED = "# The rows from here on are model-written."

# The slim Dockerfile keeps whatever the standard library's modules link, except for tkinter.
SLIM = "apt ca-certificates netbase tzdata"
LINKED = "libbz2-1.0 liblzma5 libncursesw6 libsqlite3-0 libuuid1 zlib1g libcrypt1"
BY_SUITE = {
    "bullseye": "libdb5.3 libffi7 libgdbm6 libreadline8 libssl1.1",
    # Without the last, apt would pick usrmerge and with it all of Perl, which the image lacks.
    "bookworm": "libdb5.3 libffi8 libgdbm6 libreadline8 libssl3 usr-is-merged",
    "trixie": "libdb5.3t64 libffi8 libgdbm6t64 libreadline8t64 libssl3t64",
}
# The three Dockerfiles of docker-library/buildpack-deps at 8330ca1d, and then Python's own.
FULL = """ca-certificates curl gnupg netbase wget git mercurial openssh-client subversion procps
    autoconf automake bzip2 default-libmysqlclient-dev dpkg-dev file g++ gcc imagemagick libbz2-dev
    libc6-dev libcurl4-openssl-dev libdb-dev libevent-dev libffi-dev libgdbm-dev libglib2.0-dev
    libgmp-dev libjpeg-dev libkrb5-dev liblzma-dev libmagickcore-dev libmagickwand-dev
    libmaxminddb-dev libncurses-dev libpng-dev libpq-dev libreadline-dev libsqlite3-dev libssl-dev
    libtool libwebp-dev libxml2-dev libxslt1-dev libyaml-dev make patch unzip xz-utils zlib1g-dev
    libbluetooth-dev tk-dev uuid-dev"""

# OpenBLAS has a directory of its own, from which update-alternatives links it.
LIBRARY = re.compile(
    r"(?:\./)?(?:usr/)?lib/(?:x86_64-linux-gnu/(?:openblas-pthread/)?)?([^/ ]+\.so[.\w]*)"
)


class Archive:
    """One Debian release on amd64."""

    def __init__(self, scratch: Path, suite: str) -> None:
        self.apt = private_apt(scratch, suite, "amd64", configured_mirror())
        self.state = scratch / "apt" / f"{suite}-amd64"
        self.owners: dict[str, set[str]] = defaultdict(set)
        self.unread: set[str] = set()
        try:
            self.read_contents()
        except BuildError as error:
            print(f"{suite}: reading packages, as its Contents cannot be had: {error}")
            self.apt = private_apt(scratch, suite, "amd64", configured_mirror())
            self.unread = set(run("apt-cache", *self.apt[1:], "pkgnames").split())

    def read_contents(self) -> None:
        keys = {"MetaKey": "$(COMPONENT)/Contents-$(ARCHITECTURE)", "KeepCompressed": "true"}
        keys |= {"ShortDescription": "Contents", "Description": "Contents"}
        target = "Acquire::IndexTargets::deb::Contents-deb"
        run(*self.apt, *(f"-o{target}::{key}={value}" for key, value in keys.items()), "update")
        text = run(
            "/usr/lib/apt/apt-helper", "cat-file", *self.state.glob("lists/*Contents-amd64*")
        )
        for line in text.splitlines():
            if ".so" in line and (found := LIBRARY.fullmatch(line.split()[0])):
                owners = line.split()[-1].split(",")
                self.owners[found[1]] |= {owner.rpartition("/")[2] for owner in owners}

    def read_packages(self, wanted: set[str]) -> None:
        """Those that exist, and that no Contents has told of."""
        names = sorted(wanted & self.unread)
        self.unread -= wanted
        if names:
            run(*self.apt, "download", *names, cwd=self.state / "cache")
        for name in names:
            listing = run("dpkg-deb", "--contents", *self.state.glob(f"cache/{name}_*.deb"))
            for line in listing.splitlines():
                if found := LIBRARY.fullmatch(line.split()[5]):
                    self.owners[found[1]].add(name)

    def libraries(self, packages: list[str]) -> set[str]:
        """Those of a minimal system with these packages, less the names of minor releases."""
        wanted = ["?priority(required)", "?essential", *SLIM.split(), *packages]
        plan = run(*self.apt, "install", "--simulate", "--no-install-recommends", *wanted)
        installed = set(re.findall(r"^Inst (\S+)", plan, re.MULTILINE))
        self.read_packages({name for name in installed if "lib" in name or name.endswith("-dev")})
        names = {name for name, owners in self.owners.items() if owners & installed}
        return {name for name in names if not re.search(r"\.so\.\d+\.\d+\.\d+$", name)}


def library_rows(suite: str, archive: Archive) -> list[str]:
    kept = [*LINKED.split(), *BY_SUITE[suite].split()]
    slim = archive.libraries(kept)
    sets = {"slim": slim, "full": archive.libraries([*kept, *FULL.split()]) - slim}
    # From trixie on, libc6-dev no longer brings the headers that the nis module needs.
    if SUITES[suite] < 13:
        sets["nis"] = archive.libraries([*kept, "libnsl2"]) - slim
    return [
        f"{variant}\tdebian:{SUITES[suite]}\t{line}"
        for variant, names in sets.items()
        for line in textwrap.wrap(" ".join(sorted(names)), 96, break_on_hyphens=False)
    ]


def tag_rows(clone: Path) -> list[str]:
    """A tag stays as it was last built, so the last commit that names a release decides."""
    last: dict[tuple[int, ...], str] = {}
    log = ["log", "--first-parent", "--reverse", "--format=%H"]
    for commit in run("git", "-C", clone, *log, "--", "versions.json", "3.*").split():
        show = ["git", "-C", str(clone), "show"]
        text = subprocess.run([*show, f"{commit}:versions.json"], capture_output=True, check=False)
        for directory, entry in json.loads(text.stdout or "{}").items():
            version = re.match(r"(\d+)\.(\d+)\.(\d+)", entry["version"])
            variants = entry.get("variants", [])
            suite = next((name for name in variants if name in RELEASES), None)
            if not version or not suite:
                continue
            alpine = next(name for name in variants if name.startswith("alpine"))[len("alpine") :]
            recipe = run(*show, f"{commit}:{directory}/slim-{suite}/Dockerfile")
            expat = "expat" if "--with-system-expat" in recipe else "-"
            row = f"debian:{RELEASES[suite]}\talpine:{alpine}\t{expat}"
            last[tuple(map(int, version.groups()))] = row
    rows, before = [], None
    for release, row in sorted(last.items()):
        if before != (release[:2], row):
            rows.append(f"{'.'.join(map(str, release))}\t{row}")
        before = (release[:2], row)
    return rows


def rewrite(path: Path, rows: list[str]) -> None:
    """Replaces the rows between the opening comment and the model-written ones."""
    made, mark, kept = path.read_text().partition(NOT_GENERATED)
    comment = [line for line in made.splitlines() if line.startswith("#")]
    path.write_text("\n".join([*comment, *rows, mark + kept]))


def candidates(lines: list[str]) -> set[str]:
    """The packages in Debian's columns, also as Debian 13 renamed many for 64-bit time."""
    names = {name for line in lines for name in line.split("\t")[1 : 1 + len(SUITES)]}
    return names | {re.sub(r"(b|v5)?$", "t64", name, count=1) for name in names}


def package_row(line: str, archives: list[Archive]) -> str:
    """Where several packages have the file, the one in the table stays, or else the shortest."""
    soname, *columns = line.split("\t")
    if ".so" not in soname:
        return line
    names: list[str] = []
    for archive, before in zip(archives, columns, strict=False):
        owners = archive.owners[soname]
        shortest = min(sorted(owners), key=len, default="-")
        names.append(before if before in owners else shortest)
    return "\t".join([soname, *names, *columns[len(archives) :]])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clone", type=Path)
    parser.add_argument("--downloads", type=Path, help="keep Debian's lists in this directory")
    args = parser.parse_args()
    rewrite(SYSTEM / "target/python_images.tsv", tag_rows(args.clone))
    table = SYSTEM / "ecosystem/system_packages.tsv"
    lines = table.read_text().splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        archives = {suite: Archive(args.downloads or Path(scratch), suite) for suite in SUITES}
        rows = [row for suite, archive in archives.items() for row in library_rows(suite, archive)]
        for archive in archives.values():
            archive.read_packages(candidates(lines))
    rewrite(SYSTEM / "target/image_libraries.tsv", rows)
    lines = [
        line if line.startswith("#") else package_row(line, list(archives.values()))
        for line in lines
    ]
    table.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
