"""Cross-build wheelabi's wheel with conda-forge's Rust and zig's linker.

conda-forge has no built standard library for most of these targets, so it is compiled from source.
The builds are unoptimised, which halves their time.
"""

import os
import zipfile
from pathlib import Path

from tools.oracle.sysroots import CACHE
from tools.packages import conda_create, run

ROOT = Path(__file__).parents[2]
RUST = "1.95.0"


def toolchain() -> Path:
    prefix = CACHE / "downloads" / f"rust-{RUST}"
    if not (prefix / "lib/rustlib/src").exists():
        names = ["rust", "rust-src", "rust-std-x86_64-unknown-linux-gnu"]
        conda_create(prefix, "--no-deps", *(f"{name}={RUST}" for name in names))
    return prefix / "bin"


def wheel(target: str, tag: str | None, out: Path) -> Path:
    """`tag` is the Linux policy to build for."""
    builds = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "hosts"
    # Most of each dependency is never called, and the hint spares compiling that.
    flags = ["-Zhint-mostly-unused", "-Cdebug-assertions=off"]
    if target.endswith("musl"):
        flags.append("-Clink-self-contained=no")  # The start-up files then come from zig.
    environment = os.environ | {
        "PATH": f"{toolchain()}{os.pathsep}{os.environ['PATH']}",
        "CARGO_TARGET_DIR": str(builds),
        "CARGO_INCREMENTAL": "0",
        # Compiling the standard library is not yet a stable feature of cargo.
        "RUSTC_BOOTSTRAP": "1",
        "RUSTFLAGS": " ".join(flags),
    }
    before = set(out.glob("*.whl"))
    options = ["--zig", "-Zbuild-std", f"--target={target}", f"--out={out}"]
    options += [f"--compatibility={tag}"] if tag else []
    run("maturin", "build", *options, cwd=ROOT, env=environment)
    (built,) = set(out.glob("*.whl")) - before
    return built


def program(built: Path, folder: Path) -> Path:
    """The command in a wheel, ready to start."""
    with zipfile.ZipFile(built) as archive:
        (name,) = (name for name in archive.namelist() if ".data/scripts/" in name)
        path = Path(archive.extract(name, folder / built.stem))
    path.chmod(0o755)
    return path
