"""Fetch the packages that are measured, and keep a record of which ones they were."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tools.packages import BuildError, conda_package, configured_mirror, private_apt, run


@dataclass(frozen=True)
class Architecture:
    debian: str
    loader: str
    musl: str


ARCHES = {
    "x86_64": Architecture("amd64", "/lib64/ld-linux-x86-64.so.2", "x86_64"),
    "i686": Architecture("i386", "/lib/ld-linux.so.2", "i386"),
    "aarch64": Architecture("arm64", "/lib/ld-linux-aarch64.so.1", "aarch64"),
    "armv7l": Architecture("armhf", "/lib/ld-linux-armhf.so.3", "armhf"),
    "ppc64le": Architecture("ppc64el", "/lib64/ld64.so.2", "powerpc64le"),
    "ppc64": Architecture("ppc64", "/lib64/ld64.so.1", "powerpc64"),
    "s390x": Architecture("s390x", "/lib/ld64.so.1", "s390x"),
    "riscv64": Architecture("riscv64", "/lib/ld-linux-riscv64-lp64d.so.1", "riscv64"),
    "loongarch64": Architecture("loong64", "/lib64/ld-linux-loongarch-lp64d.so.1", "loongarch64"),
}

SUITES = ("bullseye", "bookworm", "trixie", "sid")


def loader_soname(arch: str) -> str:
    return Path(ARCHES[arch].loader).name


def toolchain_suites(arch: str) -> tuple[str, ...]:
    """The Debian suites that have glibc and GCC's libraries for an architecture."""
    return SUITES[2:] if arch == "loongarch64" else SUITES


@dataclass
class Sources:
    """Unpacked packages in a cache folder. What is already there is not fetched again."""

    cache: Path
    mirror: str | None = None
    used: set[tuple[str, str, str]] = field(default_factory=set)
    _apt: dict[tuple[str, str], list[str | Path]] = field(default_factory=dict)

    def conda(self, spec: str, subdir: str = "linux-64") -> Path:
        prefix, package = conda_package(self.cache, spec, subdir)
        self.used.add((f"conda-forge {subdir}", *split_conda_name(package)))
        return prefix

    def debian(self, suite: str, arch: str, package: str) -> tuple[Path, str]:
        """A package built for `arch`, unpacked, and its version."""
        debian_arch = ARCHES[arch].debian
        folder = self.cache / "debian" / f"{suite}-{debian_arch}" / package
        if not (folder / "version").exists():
            self._unpack(suite, debian_arch, package, folder)
        version = (folder / "version").read_text()
        self.used.add((f"Debian {suite} {debian_arch}", package, version))
        return folder, version

    def toolchain(self, suite: str, arch: str, package: str) -> tuple[Path, str]:
        """A package of glibc or GCC. The cross builds cover ports that the archive lacks."""
        if arch != "x86_64":
            package = f"{package}-{ARCHES[arch].debian}-cross"
        return self.debian(suite, "x86_64", package)

    def pypi(self, name: str, version: str) -> Path:
        folder = self.cache / "pypi" / f"{name}-{version}"
        if not (folder / name).is_dir():
            install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target"]
            run(*install, folder, f"{name}=={version}")
        self.used.add(("PyPI", name, version))
        return folder

    def sdist(self, name: str, version: str) -> Path:
        """A source distribution, unpacked, even one that builds only on another system."""
        folder = self.cache / "sdist" / f"{name}-{version}"
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                # pip fails to prepare such a build, but by then it has unpacked the files.
                options = ["--no-deps", "--no-binary=:all:", "--no-build-isolation", "--no-clean"]
                pip = [sys.executable, "-m", "pip", "download", *options, f"{name}=={version}"]
                env = os.environ | {"TMPDIR": scratch}
                done = subprocess.run(pip, capture_output=True, text=True, cwd=scratch, env=env)
                unpacked = list(Path(scratch).glob("pip-download-*/*/PKG-INFO"))
                if not unpacked:
                    raise BuildError(f"pip did not unpack {name}:\n{done.stderr[-4000:]}")
                unpacked[0].parent.rename(folder)
        self.used.add(("PyPI", name, version))
        return folder

    def crates(self, versions: dict[str, str]) -> dict[str, Path]:
        """The source of each crate."""
        root = self.cache / "crates"
        folders = {name: root / f"vendor/{name}-{version}" for name, version in versions.items()}
        if not all(folder.is_dir() for folder in folders.values()):
            root.mkdir(parents=True, exist_ok=True)
            lines = ["[package]", 'name = "sources"', "[lib]", 'path = "lib.rs"', "[dependencies]"]
            for name, version in versions.items():
                lines.append(f'{name} = {{ version = "={version}", default-features = false }}')
            (root / "Cargo.toml").write_text("\n".join(lines))
            run("cargo", "vendor", "--versioned-dirs", cwd=root)
        self.used.update(("crates.io", name, version) for name, version in versions.items())
        return folders

    def _unpack(self, suite: str, arch: str, package: str, folder: Path) -> None:
        if (suite, arch) not in self._apt:
            mirror = self.mirror or configured_mirror()
            self._apt[suite, arch] = private_apt(self.cache, suite, arch, mirror)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        run(*self._apt[suite, arch], "download", package, cwd=folder)
        (deb,) = folder.glob("*.deb")
        run("dpkg-deb", "--extract", deb, folder)
        (folder / "version").write_text(run("dpkg-deb", "--field", deb, "Version").strip())
        deb.unlink()


def split_conda_name(package: str) -> tuple[str, str]:
    name, version, build = package.rsplit("-", 2)
    return name, f"{version}-{build}"
