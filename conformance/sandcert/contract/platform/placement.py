"""Where work belongs. These answers need no task and no sandbox."""

from typing import Literal, Protocol

from pydantic import Field

from sandcert.contract.manifests import TaskClass
from sandcert.contract.platform import Record, topic

Home = Literal["sandbox", "persistent", "mac", "persistent-mac"]
LastingNeed = Literal[
    "fixed-checkout", "uncommitted-work", "database", "cache", "long-running-process", "human-takeover"
]
AppleStep = Literal[
    "xcode-build",
    "ios-signing",
    "ipados-signing",
    "macos-signing",
    "safari-extension",
    "keychain",
    "macos-framework",
    "apple-device",
]
PortableStep = Literal["static-check", "dependency-scan", "preprocess-untrusted-source"]
RecipePart = Literal[
    "repository_version", "lock_file", "init_script", "test_inputs", "environment_names", "expected_artifacts"
]
SideEffect = Literal["production-database", "release-system", "account-action"]
Track = Literal["sandbox", "persistent", "mac", "dual-track", "not-ready"]
Layer = Literal["rebuildable", "deliverable", "continuous"]
StateKind = Literal[
    "committed-code",
    "locked-dependencies",
    "test-inputs",
    "patch",
    "log",
    "report",
    "model-output",
    "evidence",
    "uncommitted-code",
    "connection",
    "database",
    "service",
    "debugging-context",
]


class Work(Record):
    """A task as its team describes it. The four questions come first."""

    name: str
    inputs_reproducible: bool = Field(description="From Git, object storage or a script.")
    dependencies_restorable: bool = Field(description="From a lock file and an install script.")
    only_deliverables: bool = Field(description="A patch, a log or one archive is all that is wanted at the end.")
    unattended: bool = Field(description="Nobody needs to watch a background process.")
    needs: tuple[LastingNeed, ...] = ()
    steps: tuple[AppleStep | PortableStep, ...] = ()
    expected_seconds: float = Field(default=0, ge=0)


class Capacity(Record):
    sandbox_seconds: float = Field(default=3600, gt=0, description="The longest life of a sandbox.")
    mac_free: bool = True


class Place(Record):
    task_class: TaskClass
    home: Home
    steps: dict[str, Literal["sandbox", "mac"]] = Field(description="Where each step may run.")
    waits_for_mac: bool
    reason: str


class Recipe(Record):
    """What makes a task's environment again. None or blank is missing; an empty list says that none are needed."""

    repository_version: str | None = None
    lock_file: str | None = None
    init_script: str | None = None
    test_inputs: tuple[str, ...] | None = None
    environment_names: tuple[str, ...] | None = None
    expected_artifacts: tuple[str, ...] | None = None


class Rebuildability(Record):
    rebuildable: bool
    missing: tuple[RecipePart, ...]
    reason: str


class Exposure(Record):
    """What a task can touch. With none of these, it only reads untrusted input."""

    private_dependencies: bool = Field(default=False, description="Read-only, with a temporary token.")
    side_effects: tuple[SideEffect, ...] = ()
    long_lived_secrets: bool = Field(default=False, description="At the agent's own disposal.")
    home: Home = "sandbox"


class Safety(Record):
    verdict: Literal["sandbox", "trial", "approval", "refuse"]
    reason: str


class Team(Record):
    tasks: tuple[Work, ...]
    artifact_return_reliable: bool
    permission_control_reliable: bool


class Advice(Record):
    advice: Track
    needs_mac: bool
    first_trial: tuple[str, ...] = Field(description="The name of one task of each class.")
    reason: str


@topic("placement")
class Placement(Protocol):
    def place(self, work: Work, capacity: Capacity) -> Place:
        """The class and the home of a task, and where each of its steps may run."""

    def rebuildability(self, recipe: Recipe) -> Rebuildability:
        """Whether the environment can be made again. Refuses `holds_secret` for a variable given with its value."""

    def layer(self, state: StateKind) -> Layer:
        """Rebuildable state may enter a sandbox, deliverable state must be returned, continuous state stays out."""

    def safety(self, exposure: Exposure) -> Safety:
        """The strictest verdict that applies."""

    def advise(self, team: Team, capacity: Capacity) -> Advice:
        """What a team with these tasks should run. Refuses `no_tasks`."""
