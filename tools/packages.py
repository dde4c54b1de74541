"""Fetch conda-forge and Debian packages into a cache folder, without installing them.

Needs micromamba and apt-get. The system's own apt state is never changed.
"""

import hashlib
import os
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Any

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class BuildError(Exception):
    """A tool failed, or a package does not hold what it should."""


def run(*command: str | Path, **options: Any) -> str:
    """Run a command and return its output. `options` go to `subprocess.run`."""
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    except FileNotFoundError:
        raise BuildError(f"{command[0]} is not installed") from None
    if done.returncode:
        raise BuildError(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-4000:]}")
    return str(done.stdout)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def conda_create(prefix: Path, *arguments: str, **options: Any) -> None:
    """Make an environment from conda-forge alone. `options` go to `subprocess.run`."""
    channel = ["--override-channels", "--channel", "conda-forge"]
    run("micromamba", "create", "--yes", *channel, "--prefix", prefix, *arguments, **options)


def conda_package(downloads: Path, spec: str, subdir: str) -> tuple[Path, str]:
    """Install one package alone; return its prefix and its exact name."""
    prefix = downloads / "conda" / f"{subdir}-{spec.replace('=', '-').replace('*', '')}"
    record = f"conda-meta/{spec.partition('=')[0]}-[0-9]*.json"  # python brings pip along
    if not any(prefix.glob(record)):
        shutil.rmtree(prefix, ignore_errors=True)
        # Nothing here runs against the host's glibc, so its version must not matter.
        env = os.environ | {
            "CONDA_OVERRIDE_GLIBC": "2.99",
            "CONDA_OVERRIDE_OSX": "99",
            "MAMBA_ROOT_PREFIX": str(downloads / "mamba"),
        }
        conda_create(prefix, "--no-deps", "--platform", subdir, spec, env=env)
    return prefix, next(prefix.glob(record)).stem


def configured_mirror() -> str:
    """The archive that this system's apt uses for its own Debian release."""
    release = platform.freedesktop_os_release()
    if release.get("ID") == "debian":
        query = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
        uris = run(*query, f"Release: {release.get('VERSION_CODENAME')}", "Component: main").split()
        if uris:
            return uris[0]
    raise BuildError("no Debian archive is configured here; pass --debian-mirror")


def private_apt(downloads: Path, suite: str, arch: str, mirror: str) -> list[str | Path]:
    """An apt-get command line with fresh lists of its own for one suite and architecture."""
    state = downloads / "apt" / f"{suite}-{arch}"
    for folder in ("lists/partial", "cache/archives/partial", "none"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    (state / "sources.list").write_text(
        f"deb [arch={arch} signed-by={KEYRING}] {mirror} {suite} main\n"
    )
    (state / "apt.conf").write_text(f"""
        Dir::Etc::SourceList "{state}/sources.list";
        Dir::Etc::SourceParts "{state}/none";
        Dir::State::Lists "{state}/lists";
        Dir::State::status "{state}/status";
        Dir::Cache "{state}/cache";
        APT::Architecture "{arch}";
        #clear APT::Architectures;
        #clear APT::Update;
        APT::Update::Error-Mode "any";
        Acquire::Languages "none";
        Acquire::IndexTargets::deb::DEP-11::DefaultEnabled "false";
    """)
    command: list[str | Path] = ["apt-get", "--config-file", state / "apt.conf"]
    run(*command, "update")
    return command
