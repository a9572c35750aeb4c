"""What a requirement is. Everything here is read from the features' tags."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["sandbox", "platform", "evidence"]
Level = Literal["MUST", "SHOULD"]
Phase = Literal["given", "when", "then"]

# The major number rises when a target that passed can now fail, the minor one for any other change.
REQUIREMENT_SET = "1.0"

PROFILES: dict[str, Kind] = {
    "exec": "sandbox",
    "files": "sandbox",
    "lifecycle": "sandbox",
    "isolation": "sandbox",
    "tasks": "platform",
    "fleet": "platform",
    "governance": "platform",
    "evidence": "evidence",
}
LAUNCH = "launch"
LAUNCH_ITEMS = {
    "L1": "The session can still be queried after its sandbox is destroyed",
    "L2": "A file that was not returned is never taken for persisted",
    "L3": "Every artifact is bound to its task id and input version",
    "L4": "A sandboxed task has no permission to write to production",
    "L5": "The long-lived workspace has received no unverified sandbox file",
    "L6": "Xcode and signing work was verified on a real Mac",
    "L7": "Every failure has a named person who takes over",
    "L8": '"The session exists" and "the environment exists" are told apart',
}


@dataclass(frozen=True)
class Step:
    phase: Phase
    keyword: str
    text: str
    table: tuple[tuple[str, ...], ...] | None = None
    docstring: str | None = None


@dataclass(frozen=True)
class Case:
    """A scenario, or one row of an outline."""

    example: str
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Requirement:
    id: str
    title: str
    why: str
    profile: str
    topic: str
    level: Level
    gherkin: str
    cases: tuple[Case, ...]
    topic_description: str = ""
    """What the feature says before its scenarios, such as how to read their notation."""
    launch_items: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    about: tuple[str, ...] = ()
    witnesses: tuple[str, ...] = ()
    sandboxes: int = 0
    """How many sandboxes of its own a case holds at once. One that holds none may borrow one."""
    exclusive: bool = False
    slow: bool = False
    shares: str = ""
    """Names an experiment that several requirements judge. The first case conducts it, and the rest follow."""

    @property
    def kind(self) -> Kind:
        return PROFILES[self.profile]
