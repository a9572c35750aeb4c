"""The permission gate on a person's computer. Paths arrive absolute, with links and `..` resolved.

Wherever a spelling is in doubt the gate errs towards no: locks ignore letter case, permissions do not.
"""

import unicodedata
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import PurePosixPath

ANYWHERE = "**/"
"""A lock that starts with this holds for its name in every folder."""
TERMINAL = "x"


class Ruling(Enum):
    UNGATED = auto()
    LOCKED = auto()
    WORK_FOLDER = auto()
    GRANTED = auto()
    STRICT = auto()
    ASK = auto()


@dataclass
class Permit:
    path: str
    access: str
    session: str | None = None
    """None for a permanent one."""


@dataclass
class Policy:
    mode: str
    work_dir: str
    locks: list[str]
    permits: list[Permit]


def judge_path(policy: Policy, path: str, access: str, session: str) -> Ruling:
    """The first rule that matches wins."""
    if policy.mode == "off":
        return Ruling.UNGATED
    if any(binds(lock, path) for lock in policy.locks):
        return Ruling.LOCKED
    if holds(policy.work_dir, path):
        return Ruling.WORK_FOLDER
    if any(covers(permit, path, access, session) for permit in policy.permits):
        return Ruling.GRANTED
    return Ruling.STRICT if policy.mode == "strict" else Ruling.ASK


def holds(folder: str, path: str) -> bool:
    return PurePosixPath(path).is_relative_to(folder)


def binds(lock: str, path: str) -> bool:
    lock, path = fold(lock), fold(path)
    if lock.startswith(ANYWHERE):
        return lock.removeprefix(ANYWHERE) in PurePosixPath(path).parts
    return holds(lock, path)


def fold(path: str) -> str:
    """One form for all the spellings that a Mac's disk takes for the same name."""
    return unicodedata.normalize("NFD", path).casefold()


def covers(permit: Permit, path: str, access: str, session: str) -> bool:
    return holds(permit.path, path) and access in permit.access and permit.session in (None, session)


def allows(answer: str | None) -> bool:
    """Silence, and any answer that is not known, deny."""
    return answer in ("allow_once", "allow_session", "allow_permanent")


def permit_from(answer: str | None, path: str, access: str, session: str) -> Permit | None:
    """What an answer leaves behind for later calls."""
    if answer == "allow_permanent" and access != TERMINAL:
        return Permit(path, access)
    if answer == "allow_session" and session:
        return Permit(path, access, session)
    return None
