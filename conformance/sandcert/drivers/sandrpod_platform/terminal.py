"""SandrPod's terminal: a WebSocket of raw bytes."""

import contextlib

from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from sandcert.contract.errors import Unavailable
from sandcert.drivers.sandrpod.api import Api, path_of


class Terminal:
    def __init__(self, api: Api, name: str) -> None:
        url = "ws" + api.url.removeprefix("http") + path_of(name, "/pty")
        self._open = contextlib.ExitStack()
        try:
            self._socket = self._open.enter_context(
                connect(url, additional_headers=api.headers, max_size=None, close_timeout=1)
            )
        except InvalidStatus as refusal:
            raise api.error(refusal.response.status_code, refusal.response.body.decode().strip()) from None
        except OSError as error:
            raise Unavailable(f"no answer from {api.url}: {error!r}") from error

    def send(self, data: bytes) -> None:
        try:
            self._socket.send(data)
        except ConnectionClosed:
            raise EOFError("the terminal has ended") from None

    def receive(self, *, timeout: float) -> bytes:
        try:
            return bytes(self._socket.recv(timeout, decode=False))
        except TimeoutError:
            return b""
        except ConnectionClosed:
            raise EOFError("the terminal has ended") from None

    def close(self) -> None:
        self._open.close()
