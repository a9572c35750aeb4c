"""HTTP clients for a driver whose calls come from many threads."""

import contextlib
from collections.abc import Iterator
from typing import Any

import httpx


class Clients:
    """A client for each call under way: in a pool that threads share, httpx can close a connection that is in use."""

    def __init__(self, *, connect_timeout: float, **options: Any) -> None:
        """`options` are those of `httpx.Client`."""
        self._options: dict[str, Any] = {
            "verify": httpx.create_ssl_context(),  # slow to make, so made once
            "timeout": httpx.Timeout(None, connect=connect_timeout),  # the suite's own deadline covers the answer
            **options,
        }
        self._idle: list[httpx.Client] = []

    @contextlib.contextmanager
    def borrow(self) -> Iterator[httpx.Client]:
        try:
            client = self._idle.pop()
        except IndexError:
            client = httpx.Client(**self._options)
        try:
            yield client
        finally:
            self._idle.append(client)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
