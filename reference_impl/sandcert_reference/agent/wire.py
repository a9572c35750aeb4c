"""What the platform and an agent say to each other, and the limits that both hold."""

from collections.abc import Callable

from pydantic import Field

from sandcert.contract.errors import Refused
from sandcert.contract.platform import Record
from sandcert.contract.platform.enrollment import Computer
from sandcert.contract.platform.governance import Decision, McpStatus
from sandcert.contract.platform.machines import CommandResult, FolderEntry, Grant, Prompt

PREFIX = "/agent/v1"
MIB = 1024 * 1024
LARGEST_FILE = 10 * MIB
LARGEST_OUTPUT = 4 * MIB
LARGEST_MESSAGE = 15 * MIB
LARGEST_BATCH = 5000
LONGEST_TEXT = 4096
PROMPT_SECONDS = 30.0
REVOKED = 4403
"""The code with which the platform closes the link of a revoked sandbox."""


class Call(Record):
    """Each operation reads the fields that it needs."""

    operation: str
    id: str = ""
    actor: str = ""
    session: str = ""
    path: str = ""
    text: str = ""
    """A command, or an answer."""
    data: bytes = b""
    subject: str = ""
    """The id of a terminal or of a prompt."""
    timeout: float = 0
    rows: int = 24
    columns: int = 80


class Reply(Record):
    id: str = ""
    refusal: str = ""
    text: str = ""
    data: bytes = b""
    closed: bool = False
    result: CommandResult | None = None
    entries: list[FolderEntry] = Field(default_factory=list)
    prompts: list[Prompt] = Field(default_factory=list)
    grants: list[Grant] = Field(default_factory=list)
    mcp: McpStatus | None = None


def reply_to(call: Call, serve: Callable[[Call], Reply]) -> Reply:
    try:
        return serve(call).model_copy(update={"id": call.id})
    except Refused as refusal:
        return Reply(id=call.id, refusal=refusal.code, text=printable(refusal.message))


def printable(text: str) -> str:
    """A file name need not be UTF-8, but JSON must, and PostgreSQL stores no NUL."""
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")[:LONGEST_TEXT]


class Arrival(Record):
    ticket: str
    computer: Computer


class Batch(Record):
    decisions: list[Decision]
