"""The names that macOS's frameworks export. Run alone, it rewrites only those.

The objc2 crates declare them, and PyObjC's source distributions add some and date them. Both are
generated from the headers of Apple's SDK. Needs cargo.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from tools.database import text
from tools.database.exports import UNVERSIONED, Build, Number, dotted, number
from tools.database.macos import library
from tools.database.sources import Sources
from tools.packages import BuildError

OBJC2, PYOBJC = "0.3.2", "12.2.2"
# Accelerate has BLAS and LAPACK under Fortran's names, which follow no pattern.
LINEAR_ALGEBRA = {"blas-sys": "0.7.1", "lapack-sys": "0.14.0"}

# The frameworks that wheels link: the end of objc2's crate and of PyObjC's distribution, where
# they have one. A name that several declare goes to the first.
FRAMEWORKS = {
    "CoreFoundation": ("core-foundation", "Cocoa"),
    "Foundation": ("foundation", "Cocoa"),
    "Security": ("security", "Security"),
    "SystemConfiguration": ("system-configuration", "SystemConfiguration"),
    "IOKit": ("io-kit", None),
    "DiskArbitration": ("disk-arbitration", "DiskArbitration"),
    "CFNetwork": ("cf-network", "CFNetwork"),
    "Network": (None, "Network"),
    "CoreServices": ("core-services", "CoreServices"),
    "CoreGraphics": ("core-graphics", "Quartz"),
    "CoreText": ("core-text", "CoreText"),
    "ImageIO": ("image-io", "Quartz"),
    "ApplicationServices": ("application-services", "ApplicationServices"),
    "IOSurface": ("io-surface", "IOSurface"),
    "CoreVideo": ("core-video", "Quartz"),
    "QuartzCore": ("quartz-core", "Quartz"),
    "AppKit": ("app-kit", "Cocoa"),
    "CoreAudio": ("core-audio", "CoreAudio"),
    "AudioToolbox": ("audio-toolbox", None),
    "CoreMIDI": ("core-midi", "CoreMIDI"),
    "CoreMedia": ("core-media", "CoreMedia"),
    "VideoToolbox": ("video-toolbox", None),
    "AVFoundation": ("av-foundation", "AVFoundation"),
    "Metal": ("metal", "Metal"),
    "MetalPerformanceShaders": ("metal-performance-shaders", "MetalPerformanceShaders"),
    "CoreML": ("core-ml", "CoreML"),
    "GameController": ("game-controller", "GameController"),
    "ScreenCaptureKit": ("screen-capture-kit", "ScreenCaptureKit"),
    "UniformTypeIdentifiers": ("uniform-type-identifiers", "UniformTypeIdentifiers"),
}

# PyObjC does not cover IOKit. Its IOKitLib.h states these dates.
IOKIT: dict[str, Number] = {"IOMainPort": (12, 0), "kIOMainPortDefault": (12, 0)}

# No CPython 3.8 runs on an older one.
OLDEST = (10, 9)
CLASS = "OBJC_CLASS_$_"

CREDIT = f"""Names and dates only, which their sources took from the headers of Apple's SDK.
# The objc2 crates {OBJC2} by Mads Marquart (Zlib, Apache-2.0 or MIT).
# PyObjC {PYOBJC} by Ronald Oussoren and others (MIT).
# Accelerate: the crates {" and ".join(LINEAR_ALGEBRA)} (Apache-2.0 or MIT)."""


def declared(crate: Path) -> Iterator[str]:
    """The functions, variables and classes that a crate's bindings link."""
    for path in (crate / "src").rglob("*.rs"):
        code = re.sub(r"^ *//.*\n", "", path.read_text(), flags=re.MULTILINE)
        for block in re.findall(r'extern "C(?:-unwind)?" \{(.*?)\}', code, re.DOTALL):
            yield from re.findall(r"\b(?:fn|static(?: mut)?) (\w+)", block)
        classes = re.findall(r"extern_class!\(.*?pub struct (\w+)", code, re.DOTALL)
        yield from (CLASS + name for name in classes)


def described(distribution: Path) -> Iterator[tuple[str, str, Number]]:
    """The framework, name and first release of each function and variable."""
    paths = list(distribution.glob("metadata/raw*/*.fwinfo"))
    if not paths:
        raise BuildError(f"{distribution} has no metadata/raw")
    for path in paths:
        scan = json.loads(re.sub(r"^//.*\n", "", path.read_text(), flags=re.MULTILINE))
        for kind in ("functions", "externs"):
            for name, about in scan["definitions"].get(kind, {}).items():
                if not about.get("inline") and not about.get("unavailable"):
                    yield scan["framework"], name, number(about.get("introduced") or "")


def date(first: Number) -> str:
    """A tag cannot name a patch release, and 10.16 is another name of macOS 11."""
    release = (*first, 0)[:2]
    return dotted((11, 0) if release == (10, 16) else release) if release > OLDEST else UNVERSIONED


def write(sources: Sources, folder: Path) -> None:
    crates = {f"objc2-{crate}": OBJC2 for crate, _ in FRAMEWORKS.values() if crate}
    unpacked = sources.crates(crates | LINEAR_ALGEBRA)
    names = {
        framework: set(declared(unpacked[f"objc2-{crate}"]) if crate else ())
        for framework, (crate, _) in FRAMEWORKS.items()
    }
    names["Accelerate"] = {name for crate in LINEAR_ALGEBRA for name in declared(unpacked[crate])}

    first = dict(IOKIT)
    for project in sorted({project for _, project in FRAMEWORKS.values() if project}):
        distribution = sources.sdist(f"pyobjc-framework-{project}", PYOBJC)
        for framework, name, release in described(distribution):
            # Where the scans disagree the earlier date counts, and no date is the earliest.
            first[name] = min(release, first.get(name, release))
            if framework in names:
                names[framework].add(name)
    if "CFRelease" not in names["CoreFoundation"] or not first["SecTrustEvaluateWithError"]:
        raise BuildError("the crates or PyObjC's metadata have changed their form")

    build: Build = {}
    taken: set[str] = set()
    for framework, own in names.items():
        # A framework's headers also declare some of the private names of others.
        public = (name for name in own - taken if not name.startswith("_"))
        dates = {name: date(first.get(name, ())) for name in public}
        build[framework] = library(dates, "derived")
        taken |= own
    lines = text.package_lines({"any": {"any": build}})
    text.write(folder / "exports/macos-frameworks.txt", CREDIT, lines)


if __name__ == "__main__":
    from tools.database.__main__ import DATA

    try:
        write(Sources(Path.home() / ".cache/wheelabi-database"), DATA)
    except BuildError as error:
        sys.exit(f"error: {error}")
