"""Serves sandboxes' files over HTTP on loopback, each sandbox under its own token."""

import hmac
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

from sandcert.contract.capabilities import Endpoint
from sandcert.contract.errors import SandboxGone
from sandcert_reference.sandbox.link import Link, SandboxPaused
from sandcert_reference.secret import same_secret

_SANDBOX, _TOKEN = "X-Sandbox-Id", "X-Sandbox-Token"


class Endpoints(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.links: dict[str, Link] = {}
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def offer(self, link: Link, path: str) -> Endpoint:
        self.links[link.id] = link
        url = f"http://127.0.0.1:{self.server_port}/files/{quote(path, safe='')}"
        return Endpoint(url, {_SANDBOX: link.id}, {_TOKEN: _token(link)})

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Endpoints

    def do_GET(self) -> None:
        status, body = self._answer()
        self.send_response(status)
        self.send_header("Content-Type", "application/octet-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keep quiet."""

    def _answer(self) -> tuple[HTTPStatus, bytes]:
        link = self.server.links.get(self.headers.get(_SANDBOX, ""))
        if link is None or not same_secret(self.headers.get(_TOKEN, ""), _token(link)):
            return HTTPStatus.UNAUTHORIZED, b""
        try:
            return HTTPStatus.OK, link.call("read", unquote(self.path.removeprefix("/files/")).encode())
        except (SandboxGone, OSError):
            return HTTPStatus.NOT_FOUND, b""
        except SandboxPaused:
            return HTTPStatus.CONFLICT, b""


def _token(link: Link) -> str:
    return hmac.new(link.key, b"endpoint", "sha256").hexdigest()
