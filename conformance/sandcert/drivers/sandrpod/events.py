"""A command whose output comes as events. They look like server-sent events, but their data is not escaped."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping

from sandcert.contract.sandbox import Result
from sandcert.drivers.sandrpod.api import SANDBOXES, Api, ApiError, execution

_END = b"\n\n"
_BORDERS = [_END + b"event: %s\ndata: " % kind for kind in (b"stdout", b"stderr", b"policy_warn", b"exit", b"error")]
_BORDER = re.compile(b"|".join(_BORDERS))
_LONGEST = max(map(len, _BORDERS))
_TIME_OUT_EXIT = 124


def pieces(chunks: Iterable[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each event's kind and data as it arrives, holding back only what may turn out to be a border."""
    kind, held = "", _END
    for chunk in chunks:
        held += chunk
        while border := _BORDER.search(held):
            yield kind, held[: border.start()]
            kind, held = border[0].split()[1].decode(), held[border.end() :]
        sure = next(
            at
            for at in range(max(len(held) - _LONGEST, 0), len(held) + 1)
            if any(each.startswith(held[at:]) for each in _BORDERS)
        )
        yield kind, held[:sure]
        held = held[sure:]
    yield kind, held.removesuffix(_END)


def stream(api: Api, name: str, command: str, timeout: float, tell: Mapping[str, Callable[[bytes], None]]) -> Result:
    got = {kind: bytearray() for kind in ("stdout", "stderr", "exit", "error")}
    started = time.monotonic()
    with api.streaming("POST", f"{SANDBOXES}/stream", **execution(name, command, timeout)) as response:
        for kind, data in pieces(response.iter_bytes()):
            if data and kind in got:
                got[kind] += data
                if kind in tell:
                    tell[kind](data)
    if got["error"]:
        raise api.error(500, got["error"].decode(errors="replace"))
    if not got["exit"]:
        raise ApiError(502, "the stream ended without an exit code")
    exit_code = int(got["exit"])
    timed_out = exit_code == _TIME_OUT_EXIT and time.monotonic() - started >= timeout  # there is no other sign
    return Result(None if timed_out else exit_code, bytes(got["stdout"]), bytes(got["stderr"]), timed_out)
