"""Reading the files that users write, with errors that name the cause."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from sandcert.contract.errors import UsageError

M = TypeVar("M", bound=BaseModel)
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
MAX_TOML_BYTES = 1 << 20
_MOST_PROBLEMS = 5


def field_name(key: str) -> str:
    return key.lower().replace("-", "_")


class Table(BaseModel):
    """Keys may be in any letter case, with - or _. An unknown key is an error, since it may be a typo."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    @staticmethod
    def spelled(key: str) -> str:
        return field_name(key)

    @model_validator(mode="before")
    @classmethod
    def _spell_keys(cls, table: object) -> object:
        if not isinstance(table, Mapping):
            return table
        spelled = {cls.spelled(key): value for key, value in table.items()}
        if len(spelled) < len(table):
            raise ValueError("a key is given twice, in two spellings")
        return spelled


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1) if path.stat().st_size <= max_bytes else None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if data is None or len(data) > max_bytes:  # a pipe or device has no size to go by
        raise UsageError(f"{path}: larger than the limit of {max_bytes:,} bytes")
    return data


def read_text(path: Path, max_bytes: int) -> str:
    try:
        return read_bytes(path, max_bytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MAX_TOML_BYTES))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None


def validate(model: type[M], data: object, where: str = "") -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise UsageError(where + describe(error)) from None


def describe(error: ValidationError) -> str:
    """Each problem with its place. Values are left out, since one may be a secret."""
    problems = []
    for problem in error.errors()[:_MOST_PROBLEMS]:
        message = "unknown field" if problem["type"] == "extra_forbidden" else problem["msg"]
        place = ".".join(map(str, problem["loc"]))
        problems.append(": ".join(filter(None, (place, message.removeprefix("Value error, ")))))
    return "; ".join(problems)
