"""Installing what `--system-packages` prints makes the imports work in a real, minimal Debian.

Needs mmdebstrap, and either root or user namespaces.
"""

import sys
from pathlib import Path

from tools.environments.audit import Check, Wheelabi, expect
from tools.environments.build import uv_install
from tools.packages import configured_mirror, run

# One library each is opened by ctypes, opened by a submodule, and linked.
REQUIREMENTS = "python-magic==0.4.27 pyzbar==0.1.9 opencv-python==4.11.0.86 numpy==2.1.3"
MODULES = ("magic", "pyzbar.pyzbar", "cv2")

TRY_IMPORTS = f"""for module in {" ".join(MODULES)}; do
    chroot "$1" env PYTHONPATH=/packages python3 -c "import $module" && echo "$0: $module imports"
done; true"""


def system_packages(wheelabi: Wheelabi, directory: Path, target: str) -> list[str]:
    arguments = ["--no-config", "--target", target, "--system-packages"]
    return run(wheelabi.program, "venv", directory, *arguments).split()


def confirm(wheelabi: Wheelabi, scratch: Path, suite: str, python: str) -> None:
    directory, log = scratch / "packages", scratch / "imports.txt"
    platform = ["--python-platform", "x86_64-manylinux_2_28", "--python-version", python]
    uv_install("--python", sys.executable, "--target", directory, *platform, *REQUIREMENTS.split())
    image = f"python:{python}-slim-{suite}"
    packages = system_packages(wheelabi, directory, image)
    on_debian = system_packages(wheelabi, directory, f"debian:{suite}")
    expect(packages == on_debian, f"{image} lacks {packages}, but Debian {on_debian}")
    failing = wheelabi("venv", directory, "--target", image).failing_imports()
    expect({"magic", "cv2"} <= {name.partition(".")[0] for name in failing}, f"only {failing} fail")

    def attempt(stage: str) -> str:
        return f'sh -c \'{TRY_IMPORTS}\' {stage} "$1" >>"$1/{log.name}"'

    hooks = [
        f"copy-in {directory} /",
        attempt("before"),
        f'chroot "$1" apt-get install -y --no-install-recommends {" ".join(packages)}',
        attempt("after"),
        f"copy-out /{log.name} {scratch}",
    ]
    options = ["--variant=apt", "--include=python3", "--format=null", "--dpkgopt=force-unsafe-io"]
    options += [f"--customize-hook={hook}" for hook in hooks]
    run("mmdebstrap", *options, suite, "-", configured_mirror())
    seen = log.read_text().splitlines()
    expect(seen == [f"after: {module} imports" for module in MODULES], f"with {packages}: {seen}")


def system_packages_on_debian_12(wheelabi: Wheelabi, scratch: Path) -> None:
    confirm(wheelabi, scratch, "bookworm", "3.11")


def system_packages_on_debian_13(wheelabi: Wheelabi, scratch: Path) -> None:
    confirm(wheelabi, scratch, "trixie", "3.13")


SMALL: list[Check] = [system_packages_on_debian_13]
LARGE: list[Check] = [system_packages_on_debian_12]
