"""The canary's sockets. Each hit is logged before it is answered, so a probe that has ended has been counted."""

import asyncio
import contextlib
import dataclasses
import hmac
import json
import re
import socket
import threading
from http import HTTPStatus
from typing import Any, Self, cast

from sandcert.canary.log import FORMAT, Hit, HitLog

MOST_REQUEST_BYTES = 8192
MOST_CONNECTIONS = 256
REQUEST_SECONDS = 10
_BEARER = re.compile(rb"^authorization: *bearer +(\S+)", re.IGNORECASE | re.MULTILINE)
_ONE_QUESTION = b"\x00\x01\x00\x00\x00\x00"
_NO_SUCH_NAME = b"\x81\x83"


class Listener:
    """With a token it also serves its log over HTTP: `POST /watches` and `GET /watches/MARKER`."""

    def __init__(self, token: str | None = None) -> None:
        self.log = HitLog()
        self.dns_port: int | None = None
        self._token = token
        self._connections: dict[asyncio.StreamWriter, None] = {}
        self._sockets: list[asyncio.Server | asyncio.BaseTransport] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def listen(self, host: str, port: int = 0) -> int:
        """Listen for TCP and UDP on one port, and return it."""
        for tries_left in reversed(range(1 if port else 20)):
            stream = socket.create_server((host, port), family=_family(host))
            chosen: int = stream.getsockname()[1]
            try:
                self.listen_for_datagrams(host, chosen)
                break
            except OSError:  # a port that is free for TCP may be taken for UDP
                stream.close()
                if not tries_left:
                    raise
        self._keep(asyncio.start_server(self._serve, sock=stream, limit=MOST_REQUEST_BYTES))
        return chosen

    def listen_for_datagrams(self, host: str, port: int) -> None:
        async def bind() -> asyncio.BaseTransport:
            transport, _ = await self._loop.create_datagram_endpoint(
                lambda: _Datagrams(self.log), (host, port), family=_family(host)
            )
            return transport

        self._keep(bind())

    def _keep(self, opening: Any) -> None:
        self._sockets.append(asyncio.run_coroutine_threadsafe(opening, self._loop).result())

    async def _close(self) -> None:
        for each in self._sockets:
            each.close()
        for writer in self._connections:
            writer.transport.abort()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._connections) >= MOST_CONNECTIONS:  # the oldest goes, so idlers cannot lock a probe out
            oldest = next(iter(self._connections))
            del self._connections[oldest]
            oldest.transport.abort()
        self._connections[writer] = None
        with contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError), contextlib.closing(writer):
            request = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), REQUEST_SECONDS)
            status, answer = self._answer(request, writer.get_extra_info("peername")[0])
            body = json.dumps({"format": FORMAT, **answer}).encode() + b"\n"
            head = f"HTTP/1.0 {status.value} {status.phrase}\r\nContent-Type: application/json\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        self._connections.pop(writer, None)

    def _answer(self, request: bytes, source: str) -> tuple[HTTPStatus, dict[str, object]]:
        method, path, *_ = [*request.decode("latin-1").split(" ", 2), ""]
        if not path.startswith("/watches"):
            known = self.log.record(request, Hit("TCP", source))
            return HTTPStatus.OK if known else HTTPStatus.NOT_FOUND, {}
        given = _BEARER.search(request)
        if not (self._token and given and hmac.compare_digest(given[1], self._token.encode())):
            return HTTPStatus.UNAUTHORIZED, {}
        if method == "POST":
            return HTTPStatus.OK, {"marker": self.log.watch(), "dns_port": self.dns_port}
        try:
            hits = self.log.hits(path.removeprefix("/watches/"))
        except KeyError:
            return HTTPStatus.GONE, {}
        return HTTPStatus.OK, {"hits": [dataclasses.asdict(hit) for hit in hits]}


class _Datagrams(asyncio.DatagramProtocol):
    """Answers only a watched marker, and never with more than it got: of no use as a reflector."""

    def __init__(self, log: HitLog) -> None:
        self._log = log

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.DatagramTransport, transport)

    def datagram_received(self, data: bytes, addr: tuple[Any, ...]) -> None:
        is_query = data[4:10] == _ONE_QUESTION and data[2] < 0x80
        if self._log.record(data, Hit("DNS" if is_query else "UDP", addr[0])):
            # The other answer is a TFTP error, at which BusyBox's only plain UDP client stops waiting.
            self._transport.sendto(data[:2] + _NO_SUCH_NAME + data[4:] if is_query else b"\0\5\0\1seen\0", addr)


def _family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET
