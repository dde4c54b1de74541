"""Check `--online` against nginx and pypiserver on loopback, which hold the corpus wheels.

    python3 -m tools.online BINARY [--only CASE]... [--large]

--large adds the wheels of over 500 MB, and holds torch to a quarter of its bytes.
Needs nginx, openssl, pip and uv.
"""

import argparse
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.corpus import __main__ as corpus
from tools.online import installers, servers
from tools.packages import BuildError, run

TORCH = "torch-2.7.1-cp311-cp311-manylinux_2_28_x86_64.whl"
OSTRINGSTREAM = "_ZTVNSt7__cxx1119basic_ostringstreamIcSt11char_traitsIcESaIcEEE"


class Wrong(Exception):
    """wheelabi did not answer as it should."""


def require(holds: object, complaint: object) -> None:
    if not holds:
        raise Wrong(str(complaint)[:2000])


@dataclass(frozen=True)
class Site:
    binary: Path
    scratch: Path
    cases: list[corpus.Case]
    nginx: servers.Nginx

    def wheel(self, start: str) -> Path:
        return next(corpus.fetch(case) for case in self.cases if case["file"].startswith(start))

    def run(self, *words: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.binary, *words, "--no-config"],
            env=servers.environment(self.scratch) | variables,
            cwd=self.scratch,
            capture_output=True,
            text=True,
            timeout=900,
        )

    def json(self, code: int, *words: str | Path, **variables: str) -> Any:
        done = self.run(*words, "--format=json", **variables)
        require(done.returncode == code, f"exit {done.returncode}: {done.stderr}{done.stdout}")
        return json.loads(done.stdout)

    def cover(self, code: int, pin: str, index: str, *words: str, **variables: str) -> Any:
        (self.scratch / "requirements.txt").write_text(f"{pin}\n")
        online = ["--online", f"--index-url={index}"]
        return self.json(code, "coverage", "requirements.txt", *online, *words, **variables)

    def empty_cache(self) -> None:
        shutil.rmtree(self.scratch / "cache", ignore_errors=True)


def grpcio(site: Site) -> None:
    where = ["--target=centos:7/aarch64", "--python=3.8"]
    report = site.cover(1, "grpcio==1.51.1", site.nginx.url, *where)
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    require(OSTRINGSTREAM in json.dumps(errors), errors)
    site.cover(0, "grpcio==1.51.1", site.nginx.url, "--target=rhel:8/aarch64", "--python=3.8")


def livekit_on(site: Site, index: str, **variables: str) -> None:
    target = "--target=debian:12/aarch64"
    report = site.cover(1, "livekit==1.0.16", index, target, **variables)
    pins = [remedy["fix"]["requirement"] for remedy in report["remedies"] if remedy["fix"]]
    require(pins == ["livekit==1.0.13"], report["remedies"])
    require(servers.PASSWORD not in json.dumps(report), "the password is in the report")
    site.cover(0, pins[0], index, target, **variables)


def livekit(site: Site) -> None:
    livekit_on(site, site.nginx.url)


def without_ranges(site: Site) -> None:
    livekit_on(site, site.nginx.without_ranges)


def tls(site: Site) -> None:
    index = site.nginx.with_tls_and_password
    untrusted = site.run("check", "--online", f"--index-url={index}", "livekit==1.0.13")
    require(untrusted.returncode == 2 and "no secure connection" in untrusted.stderr, untrusted)
    require(servers.PASSWORD not in untrusted.stderr, "the password is in the error")
    livekit_on(site, index, SSL_CERT_FILE=str(site.nginx.authority))


def pypiserver(site: Site) -> None:
    wheels = [site.wheel("livekit-1.0.16"), site.wheel("livekit-1.0.13")]
    with servers.pypiserver(site.scratch / "pypiserver", wheels) as index:
        livekit_on(site, index)


def venv(site: Site) -> None:
    """Follows the advice with the real uv, after which the environment passes."""
    where = ["--target=packages", "--python-version=3.11", f"--python={sys.executable}"]
    where += ["--python-platform=aarch64-manylinux_2_28", "--no-deps", "--no-cache"]
    variables = servers.environment(site.scratch) | {"UV_DEFAULT_INDEX": site.nginx.url}
    run("uv", "pip", "install", "livekit==1.0.16", *where, env=variables, cwd=site.scratch)
    audit = ["venv", "packages", "--online", "--target=debian:12/aarch64", "--python=3.11"]
    # The index has none of its requirements.
    audit.append("--ignore=unmet-requirement")
    [result] = site.json(1, *audit, UV_DEFAULT_INDEX=site.nginx.url)["results"]
    [remedy] = result["remedies"]
    run(*shlex.split(remedy["fix"]["uv"]), *where, env=variables, cwd=site.scratch)
    site.json(0, *audit, UV_DEFAULT_INDEX=site.nginx.url)


def lock(site: Site) -> None:
    """A lock that uv wrote needs no index named, and the second time only the wheel's end."""
    (site.scratch / "lock.in").write_text("livekit==1.0.13\n")
    words = ["lock.in", "--no-deps", "--no-cache", "--output-file=pylock.toml"]
    words += ["--python-platform=aarch64-manylinux_2_28", f"--default-index={site.nginx.url}"]
    run("uv", "pip", "compile", *words, env=servers.environment(site.scratch), cwd=site.scratch)
    coverage = ["coverage", "pylock.toml", "--online", "--target=debian:12/aarch64"]
    first = site.json(0, *coverage)
    require(first["wheels_checked"] == 1, first)
    site.nginx.sent()
    require(site.json(0, *coverage) == first, "the second report differs")
    requests, sent = site.nginx.sent()
    require(requests <= 1 and sent <= 4096, "the second run fetched more")


def same_choice(site: Site) -> None:
    (site.scratch / "installers").mkdir()
    different = list(installers.differences(site.binary, site.scratch / "installers"))
    require(not different, "\n".join(different))


def same_findings(site: Site) -> None:
    """On the whole corpus, with no index named, so that no supplier is fetched."""
    files = site.nginx.url.removesuffix("simple/") + "files/"
    different, size = [], 0
    for case in site.cases:
        wheel, words = corpus.fetch(case), ["--format=json", *case.get("args", [])]
        for companion in case.get("with", []):
            words.append(f"--with={corpus.fetch(companion)}")
        url = f"{files}{wheel.name}#sha256={case['sha256']}"
        site.empty_cache()
        runs = [site.run("check", wheel, *words), site.run("check", "--online", url, *words)]
        require(all(done.returncode < 2 for done in runs), [done.stderr for done in runs])
        # Only a wheel on disk is read whole.
        alike = {"input": "", "partly_read": 0}
        on_disk, online = (json.loads(done.stdout)["results"][0] | alike for done in runs)
        if on_disk != online:
            different.append(wheel.name)
        size += wheel.stat().st_size
    require(not different, f"the findings differ for {different}")
    print(f"  {len(site.cases)} wheels alike, on {site.nginx.sent()[1]:,} of {size:,} bytes")


def torch(site: Site) -> None:
    words = ["torch==2.7.1", "--online", f"--index-url={site.nginx.url}"]
    site.json(0, "check", *words, "--target=manylinux_2_28_x86_64")
    (requests, sent), size = site.nginx.sent(), site.wheel(TORCH).stat().st_size
    print(f"  {sent:,} of {size:,} bytes in {requests} requests")
    require(0 < sent < size / 4, "that is not under a quarter")


CASES: dict[str, Callable[[Site], None]] = {
    case.__name__: case
    for case in (
        grpcio,
        livekit,
        without_ranges,
        tls,
        pypiserver,
        venv,
        lock,
        same_choice,
        same_findings,
        torch,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", action="append", choices=CASES)
    parser.add_argument("--large", action="store_true")
    args = parser.parse_args()
    names = args.only or [name for name in CASES if args.large or name != "torch"]
    cases = json.loads(Path(corpus.__file__).with_name("wheels.json").read_text())
    cases = [case for case in cases if args.large or "torch" in names or case["group"] != "large"]
    wheels = {corpus.fetch(case): case["sha256"] for case in cases}
    failures = 0
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        with servers.nginx(scratch / "nginx", wheels.items()) as nginx:
            site = Site(args.binary.resolve(), scratch, cases, nginx)
            for name in names:
                site.empty_cache()
                nginx.sent()
                try:
                    CASES[name](site)
                    print(f"{name}: right", flush=True)
                except (Wrong, BuildError) as error:
                    print(f"{name}: {error}", flush=True)
                    failures += 1
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
