"""Holds `coverage` to the real pip and uv: each must fetch the file that it names, or fail with it.

python3 -m tools.online.installers BINARY

Needs openssl, pip and uv.
"""

import io
import json
import shutil
import ssl
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

from tools.online import servers
from tools.packages import run

WHEEL, SDIST = "p-1.0-py3-none-any.whl", "p-1.0.tar.gz"
YANKED = ' data-yanked="why"'
VARIABLES = {
    "pip": {"main": "PIP_INDEX_URL", "extra": "PIP_EXTRA_INDEX_URL", "links": "PIP_FIND_LINKS"}
    | {"trusted": "PIP_TRUSTED_HOST", "authorities": "PIP_CERT", "own": "PIP_CLIENT_CERT"},
    "uv": {"main": "UV_DEFAULT_INDEX", "extra": "UV_INDEX", "links": "UV_FIND_LINKS"}
    | {"trusted": "UV_INSECURE_HOST", "authorities": "SSL_CERT_DIR", "own": "SSL_CLIENT_CERT"},
}
# The port and the name of each file that was asked for.
fetched: set[tuple[int, str]] = set()


@dataclass(frozen=True)
class Case:
    name: str
    options: str
    settings: dict[str, str] = field(default_factory=dict)


def wheel(version: str) -> bytes:
    data, info = io.BytesIO(), f"p-{version}.dist-info"
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: p\nVersion: {version}\n"
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")
    return data.getvalue()


def index(*anchors: str, tls: ssl.SSLContext | None = None) -> str:
    """Each anchor is a file's name and its attributes. It also answers as a proxy would."""
    files = {name: rest for name, _, rest in (anchor.partition(" ") for anchor in anchors)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = unquote(self.path.rpartition("/")[2])
            body = "".join(f'<a href="/{it}" {files[it]}>{it}</a>' for it in files).encode()
            if name in files:
                fetched.add((server.server_port, name))
                body = wheel(name.split("-")[1])
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        def do_HEAD(self) -> None:
            self.do_GET()

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}/simple/"


def choices() -> Iterator[Case]:
    main, other, empty = index(WHEEL), index(WHEEL), index()
    older = index("p-0.9-py3-none-any.whl")
    for name, anchors in {
        "yanked beside an sdist": [WHEEL + YANKED, SDIST],
        "yanked beside another platform": [WHEEL + YANKED, "p-1.0-py3-none-win32.whl"],
        "local wheel": [WHEEL, "p-1.0+cpu-py3-none-any.whl"],
        "yanked local wheel": [WHEEL, "p-1.0+cpu-py3-none-any.whl" + YANKED],
        "local sdist": [WHEEL, "p-1.0+cpu.tar.gz"],
        "sdist for a later Python": [f'{SDIST} data-requires-python="&gt;=3.99"'],
    }.items():
        yield Case(name, "", {"main": index(*anchors)})
    yield Case("none", "--no-binary :all:\n--no-binary :none:", {"main": index(WHEEL, SDIST)})
    yield Case("one name twice", "", {"main": main, "extra": other})
    yield Case("older on the extra index", "", {"main": main, "extra": older})
    yield Case("extra index in the file", f"--extra-index-url {older}", {"main": main})
    yield Case("index in the file", f"-i {other}", {"main": main})
    yield Case("dropped extra index", f"-i {empty}", {"main": empty, "extra": other})
    yield Case("links", "", {"main": main, "links": other})
    yield Case("no index", "--no-index", {"main": main})
    proxy = {"main": empty, "http_proxy": main.removesuffix("/simple/")}
    yield Case("proxy", "", proxy)
    yield Case("no proxy", "", proxy | {"no_proxy": "localhost, 127.0.0.0/8"})


def certificates(home: Path) -> Iterator[Case]:
    authority, directory = servers.certify(home), home / "authorities"
    directory.mkdir()
    shutil.copy(authority, directory)
    run("openssl", "rehash", directory)
    own = home / "own.pem"
    own.write_text((home / "server.pem").read_text() + (home / "server.key").read_text())
    anyone, demanding = (ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) for _ in range(2))
    anyone.load_cert_chain(own)
    demanding.load_cert_chain(own)
    demanding.load_verify_locations(authority)
    demanding.verify_mode = ssl.CERT_REQUIRED
    secure, known = {"main": index(WHEEL, tls=anyone)}, {"authorities": str(directory)}
    yield Case("unknown authority", "", secure)
    yield Case("trusted host", "", secure | {"trusted": "127.0.0.1"})
    yield Case("another trusted port", "", secure | {"trusted": "127.0.0.1:1"})
    yield Case("directory of authorities", "", secure | known)
    yield Case(
        "own certificate", "", known | {"main": index(WHEEL, tls=demanding), "own": str(own)}
    )


def differences(binary: Path, scratch: Path) -> Iterator[str]:
    pip = ["pip", "install", "--dry-run", "--no-cache-dir", "--disable-pip-version-check"]
    uv = ["uv", "pip", "install", "--no-cache", "--reinstall", f"--python={sys.executable}"]
    commands = {"pip": [*pip, "--retries=0", "-r"], "uv": [*uv, "--target=packages", "-r"]}
    coverage = [
        str(binary),
        "coverage",
        "--online",
        "--no-config",
        "--format=json",
        "--target=host",
    ]
    for case in [*choices(), *certificates(scratch)]:
        (scratch / "pins.txt").write_text(f"{case.options}\np==1.0\n")
        for installer, command in commands.items():
            variables = servers.environment(scratch) | {"UV_HTTP_RETRIES": "0"}
            for name in ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
                variables.pop(name, None)
            variables |= {VARIABLES[installer].get(k, k): v for k, v in case.settings.items()}
            answers = []
            for words in (command, coverage):
                fetched.clear()
                done = subprocess.run(
                    [*words, "pins.txt"], env=variables, cwd=scratch, capture_output=True
                )
                answers.append(sorted(fetched))
            theirs, ours = answers
            rows = json.loads(done.stdout or "{}").get("packages", [])
            cell = rows[0]["coverage"][0] if rows else {"status": "nothing"}
            # Only wheels are fetched, and the search for a remedy fetches others.
            match cell["status"]:
                case "wheel":
                    is_same = theirs == ours
                case "source":
                    # uv may read a wheel's metadata, and then build the sdist.
                    is_same = cell["file"] in [name for _, name in theirs]
                case _:
                    is_same = not theirs
            if not is_same:
                yield f"{case.name}: {installer} takes {theirs}, but {cell} {ours} {done.stderr!r}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        found = list(differences(Path(sys.argv[1]).resolve(), Path(temporary)))
    print("\n".join(found) or "pip and uv agree")
    sys.exit(bool(found))
