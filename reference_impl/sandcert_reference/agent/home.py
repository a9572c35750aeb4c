"""The agent's own folder. The gate locks it, so nothing that the platform sends can read or change it."""

import re
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from sandcert.contract.errors import UsageError
from sandcert.contract.platform.machines import GateMode, Grant
from sandcert.reading import describe, read_text
from sandcert_reference.disk import write_whole

_LARGEST_FILE = 8 << 20


class Stored(BaseModel):
    # A misspelt key must not pass for "no locks".
    model_config = ConfigDict(extra="forbid")
    format: Literal[1] = 1


class Identity(Stored):
    url: str
    sandbox_id: str
    credential: str
    work_dir: str
    confine: str | None = None


class Permissions(Stored):
    mode: GateMode = "prompt"
    locks: list[str] = []
    grants: list[Grant] = []

    @field_validator("locks")
    @classmethod
    def _plain(cls, locks: list[str]) -> list[str]:
        for lock in locks:
            if not re.fullmatch(r"\*\*/[^*?/\x00]+|(~|~?/[^*?\x00]*)", lock):
                raise ValueError(f"{lock!r} is neither a path from / or ~ without wildcards, nor **/NAME")
        return locks

    @field_validator("grants")
    @classmethod
    def _absolute(cls, grants: list[Grant]) -> list[Grant]:
        for grant in grants:
            if not grant.path.startswith(("/", "~/")):
                raise ValueError(f"{grant.path!r} is not a path from / or ~")
        return grants


M = TypeVar("M", bound=BaseModel)


class Home:
    def __init__(self, user_home: Path) -> None:
        self.user = user_home.resolve()
        self.folder = self.user / ".sandcert-agent"
        self.identity = self.folder / "identity.json"
        self.permissions = self.folder / "permissions.json"
        self.mcp = self.folder / "mcp.json"
        self.spool = self.folder / "decisions.sqlite3"

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def expand(self, path: str) -> str:
        return str(self.user / path[2:]) if path.startswith("~") else path


def load(model: type[M], path: Path) -> M:
    try:
        return model.model_validate_json(read_text(path, _LARGEST_FILE))
    except ValidationError as error:
        raise UsageError(f"{path}: {describe(error)}") from None


def save(value: Stored, path: Path) -> None:
    write_whole(path, f"{value.model_dump_json(indent=2)}\n".encode())
