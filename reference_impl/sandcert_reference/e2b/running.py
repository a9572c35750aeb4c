"""Processes that are under way. Each first prints a line with its id, which is taken out of its output."""

import abc
import asyncio
import base64
import contextlib
import re
import secrets
import time
from collections.abc import AsyncIterator
from shlex import quote

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from starlette.exceptions import HTTPException

from sandcert.contract.capabilities import Terminal
from sandcert.contract.errors import SandboxGone
from sandcert.contract.sandbox import Result
from sandcert_reference.e2b.hosting import Hosted
from sandcert_reference.e2b.shell import MISSING, sh
from sandcert_reference.e2b.wire import Json, in_thread

Event = Json | Exception
_BACKLOG = 256  # events that a client may fall behind before the process has to wait for it


class Process(abc.ABC):
    def __init__(self, hosted: Hosted, listing: Json) -> None:
        self.pid = 0
        self.listing = listing
        self._hosted = hosted
        self._mark = f"envd-{secrets.token_hex(8)}"
        self._scratch = f"/tmp/.{self._mark}"
        self._loop = asyncio.get_running_loop()
        self._watchers: list[MemoryObjectSendStream[Event]] = []
        self._opening = b""
        self._early: list[Json] = []
        self._helper = 0

    def start(self, enter: str, program: str, timeout: float) -> None:
        """`enter` is shell code that may refuse to go on; `program` is the command line to become."""
        self._task = asyncio.create_task(self._live(enter, program, timeout))

    def watch(self) -> AsyncIterator[Json]:
        """The events from now on. The process runs on when nobody watches."""
        send, receive = anyio.create_memory_object_stream[Event](_BACKLOG)
        if self.pid:
            send.send_nowait({"start": {"pid": self.pid}})
        self._watchers.append(send)
        return _relayed(receive)

    async def signal(self, name: str) -> None:
        await sh(self._hosted, f"kill -{name} -{self.pid} || kill -{name} {self.pid} || exit {MISSING}", "the process")

    async def send(self, data: bytes) -> None:
        raise HTTPException(400, "the process takes no input")

    async def close_input(self) -> None:
        raise HTTPException(400, "the process has no standard input to close")

    async def resize(self, rows: int, columns: int) -> None:
        raise HTTPException(400, "the process has no terminal")

    @abc.abstractmethod
    def _run(self, enter: str, program: str, timeout: float) -> Result:
        """On a thread of its own."""

    async def _clean_up(self) -> None:
        await sh(self._hosted, f"rm -f {self._scratch}")

    async def _live(self, enter: str, program: str, timeout: float) -> None:
        last: Event
        try:
            last = self._ending(await in_thread(lambda: self._run(enter, program, timeout)))
        except SandboxGone:
            last = HTTPException(502, "the sandbox ended")
        except Exception as error:
            last = error
        self._hosted.processes.pop(self.pid, None)
        with contextlib.suppress(Exception):  # whatever became of the sandbox, the watchers must hear of the end
            await self._clean_up()
        await self._publish(last)
        for watcher in self._watchers:
            watcher.close()

    def _ending(self, result: Result) -> Event:
        if result.timed_out:
            return HTTPException(504, "the process ran out of time")
        if result.truncated:  # the protocol has no mark for it, and an exit code would vouch for the output
            return HTTPException(500, f"the process ended with {result.exit_code}, but its output was too long to keep")
        if not self.pid:
            return HTTPException(400, f"the process did not start: {result.stderr.decode(errors='replace').strip()}")
        exited = result.exit_code is not None and result.exit_code >= 0
        code = result.exit_code if exited else -1
        return {"end": {"exitCode": code, "exited": exited, "status": f"exit status {code}"}}

    def _emit(self, stream: str, data: bytes) -> None:
        asyncio.run_coroutine_threadsafe(self._take(stream, data), self._loop).result()

    async def _take(self, stream: str, data: bytes) -> None:
        if not self.pid and stream != "stderr":
            self._opening += data
            if not (line := re.search(rf"{self._mark} (\d+) (\d+)\r?\n".encode(), self._opening)):
                return
            self.pid, self._helper, data = int(line[1]), int(line[2]), self._opening[line.end() :]
            self._hosted.processes[self.pid] = self
            self._early.insert(0, {"start": {"pid": self.pid}})
        if data:
            self._early.append({"data": {stream: base64.b64encode(data).decode()}})
        while self.pid and self._early:  # stderr can overtake the first line, but the start event must come first
            await self._publish(self._early.pop(0))

    async def _publish(self, event: Event) -> None:
        for watcher in list(self._watchers):
            with contextlib.suppress(anyio.BrokenResourceError):
                await watcher.send(event)


async def _relayed(events: MemoryObjectReceiveStream[Event]) -> AsyncIterator[Json]:
    with events:
        async for event in events:
            if isinstance(event, Exception):
                raise event
            yield event


class Command(Process):
    """Input comes through a named pipe, which a sleeping helper holds open between one piece and the next."""

    def __init__(self, hosted: Hosted, listing: Json, takes_input: bool) -> None:
        super().__init__(hosted, listing)
        self._takes_input = takes_input

    def _run(self, enter: str, program: str, timeout: float) -> Result:
        pipe, helper = self._scratch, "0"
        if self._takes_input:
            # Opening for both reading and writing first keeps the other two opens from waiting.
            enter += f"mkfifo -m 600 {pipe} || exit; exec 3<>{pipe} <{pipe} 4>{pipe} 3<&-; "
            helper = "$(sleep 86400 </dev/null >/dev/null 2>&1 & echo $!)"
        return self._hosted.sandbox.stream(
            f"{enter}echo {self._mark} $$ {helper}; exec {program} 4>&-",
            timeout=timeout,
            on_stdout=lambda data: self._emit("stdout", data),
            on_stderr=lambda data: self._emit("stderr", data),
        )

    async def send(self, data: bytes) -> None:
        if not self._helper:
            await super().send(data)
        pipe = self._scratch
        await sh(self._hosted, f"[ -p {pipe} ] || exit {MISSING}; exec 3<>{pipe} >{pipe} 3<&- cat", "its input", data)

    async def close_input(self) -> None:
        await (self._clean_up() if self._takes_input else super().close_input())

    async def _clean_up(self) -> None:
        if helper := self._helper:
            self._helper = 0
            await sh(self._hosted, f"kill {helper}; rm -f {self._scratch}")


class Shell(Process):
    """The contract's terminal starts as a shell and gives no exit code, so a script takes its place and notes one."""

    _terminal: Terminal

    def __init__(self, hosted: Hosted, listing: Json, rows: int, columns: int) -> None:
        super().__init__(hosted, listing)
        self._rows, self._columns = rows, columns

    def _run(self, enter: str, program: str, timeout: float) -> Result:
        sandbox, give_up = self._hosted.sandbox, time.monotonic() + timeout
        become = quote(f"{enter}echo {self._mark} $$ 0; exec {program}")
        sandbox.write(self._scratch, f"sh -c {become}; echo $? >{self._scratch}; exit\n".encode())
        self._terminal = sandbox.open_terminal(rows=self._rows, columns=self._columns)
        with contextlib.closing(self._terminal), contextlib.suppress(EOFError):
            self._terminal.send(f"exec sh {self._scratch}\n".encode())
            while (left := give_up - time.monotonic()) > 0:
                self._emit("pty", self._terminal.receive(timeout=min(left, 60)))
            return Result(None, b"", b"", timed_out=True)
        noted = sandbox.read(self._scratch).strip()
        return Result(int(noted) if noted.isdigit() else None, b"", self._opening)

    async def send(self, data: bytes) -> None:
        await in_thread(lambda: self._terminal.send(data))

    async def resize(self, rows: int, columns: int) -> None:
        await in_thread(lambda: self._terminal.resize(rows=rows, columns=columns))
