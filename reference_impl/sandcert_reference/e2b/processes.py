"""The process service: its messages and calls."""

from collections.abc import AsyncIterator
from shlex import join, quote
from typing import Literal

from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.requests import Request

from sandcert_reference.e2b.hosting import HOME, MAX_LIFETIME, Hosted
from sandcert_reference.e2b.running import Command, Process, Shell
from sandcert_reference.e2b.shell import absolute
from sandcert_reference.e2b.wire import Json, Message, enveloped, message

MAX_PROCESSES = 256
_FOR_EVER = 24 * MAX_LIFETIME


class Config(Message):
    cmd: str = Field(pattern="^[^=]+$")  # `env` would take it for a variable
    args: list[str] = Field(default_factory=list)
    envs: dict[str, str] = Field(default_factory=dict)
    cwd: str | None = None


class Size(Message):
    rows: int = Field(24, ge=1, lt=2**16)
    cols: int = Field(80, ge=1, lt=2**16)


class Pty(Message):
    size: Size


class Start(Message):
    process: Config
    pty: Pty | None = None
    stdin: bool = True
    tag: str | None = None


class Selector(Message):
    pid: int | None = None
    tag: str | None = None


class OnProcess(Message):
    process: Selector

    def find(self, hosted: Hosted) -> Process:
        for each in hosted.processes.values():
            if each.pid == self.process.pid or (self.process.tag and each.listing.get("tag") == self.process.tag):
                return each
        raise HTTPException(404, "there is no such process")


class Input(Message):
    stdin: bytes = b""
    pty: bytes = b""


class SendInput(OnProcess):
    input: Input


class SendSignal(OnProcess):
    signal: Literal["SIGNAL_SIGKILL", "SIGNAL_SIGTERM"]


class Update(OnProcess):
    pty: Pty


async def start(hosted: Hosted, request: Request) -> AsyncIterator[Json]:
    asked = await enveloped(request, Start)
    config = asked.process
    variables = [f"{name}={value}" for name, value in {"HOME": HOME, **hosted.variables, **config.envs}.items()]
    program = join(["env", "--", *variables, config.cmd, *config.args])
    if "\0" in program:
        raise HTTPException(400, "a command or variable cannot hold a NUL")
    if len(hosted.processes) >= MAX_PROCESSES:
        raise HTTPException(429, f"the sandbox runs {MAX_PROCESSES} commands already")
    enter = f"cd {quote(absolute(config.cwd or HOME))} || exit; "
    listing = {"config": config.model_dump(exclude_none=True), **({"tag": asked.tag} if asked.tag else {})}
    timeout = int(request.headers.get("connect-timeout-ms", 0)) / 1000 or _FOR_EVER
    process: Process = (
        Shell(hosted, listing, asked.pty.size.rows, asked.pty.size.cols)
        if asked.pty
        else Command(hosted, listing, asked.stdin)
    )
    events = process.watch()
    process.start(enter, program, timeout)
    return events


async def connect(hosted: Hosted, request: Request) -> AsyncIterator[Json]:
    return (await enveloped(request, OnProcess)).find(hosted).watch()


async def list_processes(hosted: Hosted, request: Request) -> Json:
    return {"processes": [{"pid": each.pid, **each.listing} for each in hosted.processes.values()]}


async def send_input(hosted: Hosted, request: Request) -> Json:
    asked = await message(request, SendInput)
    await asked.find(hosted).send(asked.input.stdin or asked.input.pty)
    return {}


async def close_stdin(hosted: Hosted, request: Request) -> Json:
    await (await message(request, OnProcess)).find(hosted).close_input()
    return {}


async def send_signal(hosted: Hosted, request: Request) -> Json:
    asked = await message(request, SendSignal)
    await asked.find(hosted).signal(asked.signal.removeprefix("SIGNAL_SIG"))
    return {}


async def update(hosted: Hosted, request: Request) -> Json:
    asked = await message(request, Update)
    await asked.find(hosted).resize(asked.pty.size.rows, asked.pty.size.cols)
    return {}


STREAMS = {"Start": start, "Connect": connect}
CALLS = {
    "List": list_processes,
    "SendInput": send_input,
    "CloseStdin": close_stdin,
    "SendSignal": send_signal,
    "Update": update,
}
