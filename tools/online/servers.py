"""Real index servers on loopback, for as long as a `with` block lasts."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from packaging.utils import canonicalize_name

from tools.corpus.__main__ import CACHE
from tools.packages import BuildError, run

PYPISERVER = "pypiserver==2.4.0"
USER, PASSWORD = "reader", "open-sesame"
START_SECONDS = 30

NGINX = """
daemon off;
master_process off;
pid {home}/nginx.pid;
events {{}}
http {{
    log_format sizes $body_bytes_sent;
    access_log {home}/sizes.log sizes;
    types {{ text/html html; }}
    default_type application/octet-stream;
    sendfile on;
    root {home}/site;
    {temporary}
    server {{ listen 127.0.0.1:{plain}; }}
    server {{ listen 127.0.0.1:{whole}; max_ranges 0; }}
    server {{
        listen 127.0.0.1:{secure} ssl;
        ssl_certificate {home}/server.pem;
        ssl_certificate_key {home}/server.key;
        auth_basic index;
        auth_basic_user_file {home}/users;
    }}
}}
"""


@dataclass(frozen=True)
class Nginx:
    url: str
    without_ranges: str
    with_tls_and_password: str
    authority: Path
    log: Path

    def sent(self) -> tuple[int, int]:
        """The requests and the bytes of their bodies since this was last asked."""
        sizes = [int(line) for line in self.log.read_text().split()]
        self.log.write_text("")
        return len(sizes), sum(sizes)


def environment(scratch: Path) -> dict[str, str]:
    """This process's, without anything that names another index, a proxy or a cache."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PIP_", "UV_")) and not name.lower().endswith("_proxy")
    }
    return kept | {
        "PIP_CONFIG_FILE": os.devnull,
        "UV_NO_CONFIG": "1",
        "NETRC": str(scratch / "no-netrc"),
        "WHEELABI_CACHE_DIR": str(scratch / "cache"),
    }


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [int(one.getsockname()[1]) for one in sockets]
    for one in sockets:
        one.close()
    return ports


@contextmanager
def serving(command: Sequence[str | Path], port: int, log: Path) -> Iterator[None]:
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_listening(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise BuildError(f"{command[0]} did not start:\n{log.read_text()}")
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def lay_out(site: Path, wheels: Iterable[tuple[Path, str]]) -> None:
    """A static index as PEP 503 describes it. Each wheel comes with its hash."""
    (site / "files").mkdir(parents=True)
    links = defaultdict(list)
    for wheel, digest in wheels:
        (site / "files" / wheel.name).symlink_to(wheel)
        link = f'<a href="../../files/{quote(wheel.name)}#sha256={digest}">{wheel.name}</a>'
        links[canonicalize_name(wheel.name.split("-")[0])].append(link)
    for project, anchors in links.items():
        page = site / "simple" / project / "index.html"
        page.parent.mkdir(parents=True)
        page.write_text("<!DOCTYPE html>\n" + "\n".join(anchors))


def certify(home: Path) -> Path:
    """Makes the server's certificate, and gives that of the authority which signed it."""
    request = ["openssl", "req", "-x509", "-noenc", "-days", "2", "-newkey", "ec"]
    request += ["-pkeyopt", "ec_paramgen_curve:P-256"]
    run(*request, "-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.pem", cwd=home)
    request += ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
    request += ["-addext", "basicConstraints=CA:FALSE"]
    run(*request, "-subj", "/CN=index", "-keyout", "server.key", "-out", "server.pem", cwd=home)
    return home / "ca.pem"


@contextmanager
def nginx(home: Path, wheels: Iterable[tuple[Path, str]]) -> Iterator[Nginx]:
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        raise BuildError("nginx is not installed")
    lay_out(home / "site", wheels)
    authority = certify(home)
    (home / "users").write_text(f"{USER}:{{PLAIN}}{PASSWORD}\n")
    plain, whole, secure = free_ports(3)
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    temporary = " ".join(f"{kind}_temp_path {home}/{kind};" for kind in kinds)
    settings = home / "nginx.conf"
    settings.write_text(
        NGINX.format(home=home, plain=plain, whole=whole, secure=secure, temporary=temporary)
    )
    with serving([program, "-e", "stderr", "-c", settings], secure, home / "errors.log"):
        yield Nginx(
            url=f"http://127.0.0.1:{plain}/simple/",
            without_ranges=f"http://127.0.0.1:{whole}/simple/",
            with_tls_and_password=f"https://{USER}:{PASSWORD}@127.0.0.1:{secure}/simple/",
            authority=authority,
            log=home / "sizes.log",
        )


@contextmanager
def pypiserver(home: Path, wheels: Iterable[Path]) -> Iterator[str]:
    prefix = CACHE.with_name(f"wheelabi-{PYPISERVER.replace('==', '-')}")
    if not (prefix / "bin/pypi-server").exists():
        run("uv", "venv", "--clear", "--python", sys.executable, prefix)
        run("uv", "pip", "install", "--python", prefix, PYPISERVER)
    (home / "wheels").mkdir(parents=True)
    for wheel in wheels:
        shutil.copy(wheel, home / "wheels")
    [port] = free_ports(1)
    command: list[str | Path] = [prefix / "bin/pypi-server", "run", home / "wheels"]
    command += ["--disable-fallback", "--interface=127.0.0.1", f"--port={port}"]
    with serving(command, port, home / "errors.log"):
        yield f"http://127.0.0.1:{port}/simple/"
