"""Real pip and real uv. Each gives the reason why it did not install a wheel, or nothing."""

import os
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# What pip would import anew for each wheel.
import pip._internal.commands.install
import pip._internal.metadata.importlib
import pip._internal.network.session
import pip._internal.resolution.resolvelib.resolver  # noqa: F401
from pip._internal.cli.main import main as pip_main

ONLY_THE_WHEEL = ["install", "--quiet", "--no-index", "--no-deps"]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serving(directory: Path) -> Iterator[str]:
    """Gives the address of the directory, on loopback. No other address can be reached."""
    handler = partial(QuietHandler, directory=str(directory))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        for name, value in (("no", "127.0.0.1"), ("http", address), ("https", address)):
            os.environ[f"{name}_proxy"] = os.environ[f"{name.upper()}_PROXY"] = value
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield address
        server.shutdown()


def missing_module(prefix: Path) -> str | None:
    is_there = any(prefix.glob("lib*/python*/site-packages/demo/core.py"))
    return None if is_there else "it installed the wheel, but demo.core cannot be imported"


def with_pip(wheel: Path, prefix: Path) -> str | None:
    """It runs in a fork of this process, since starting pip takes longer than an install."""
    options = ["--isolated", "--disable-pip-version-check", "--no-cache-dir", "--no-compile"]
    options += ["--ignore-installed", "--ignore-requires-python", f"--prefix={prefix}"]
    log = prefix.with_suffix(".log")
    if (child := os.fork()) == 0:
        status = 1
        try:
            with log.open("w") as file:
                os.dup2(file.fileno(), sys.stderr.fileno())
            status = pip_main([*ONLY_THE_WHEEL, *options, str(wheel)])
        except Exception:
            traceback.print_exc()
        finally:
            sys.stderr.flush()
            os._exit(status)
    if os.waitpid(child, 0)[1] != 0:
        return log.read_text(errors="replace") or "it failed"
    return missing_module(prefix)


def with_uv(what: list[str], prefix: Path, cache: Path) -> str | None:
    """The cache serves only what uv knows of this Python, as each wheel has its own address."""
    options = ["--no-config", f"--python={sys.executable}", f"--prefix={prefix}"]
    command = ["uv", "pip", *ONLY_THE_WHEEL, *options, f"--cache-dir={cache}", *what]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)
    if done.returncode != 0:
        return done.stderr or "it failed"
    return missing_module(prefix)


def refusals(wheel: Path, address: str, cache: Path) -> dict[str, str]:
    """By installer. uv gets both a file and a download, as it reads only the latter as a stream.

    `address` serves the directory of the wheel.
    """
    project = wheel.name.partition("-")[0]
    download = [f"--find-links={address}", "--prerelease=allow", project]
    reasons = {
        "pip": with_pip(wheel, wheel.parent / "pip"),
        "uv": with_uv(["--offline", str(wheel)], wheel.parent / "uv", cache)
        or with_uv(download, wheel.parent / "uv-download", cache),
    }
    return {installer: reason for installer, reason in reasons.items() if reason}
