"""What a run will do, worked out from its settings before anything is touched."""

import shlex
from dataclasses import dataclass

from sandcert.contract.errors import UsageError
from sandcert.engine.catalogue import catalogue, pick
from sandcert.engine.requirement import LAUNCH, PROFILES, Requirement
from sandcert.settings import Settings


@dataclass(frozen=True)
class Plan:
    settings: Settings
    profiles: list[str]
    requirements: list[Requirement]
    """All of the chosen profiles. Each is in the report, selected or not."""
    selected: list[Requirement]
    shards: dict[str, int]

    @property
    def sandboxes(self) -> int:
        """About how many the user's sandbox target will be asked for. Shrinking a failure takes more."""
        using = [each for each in self.selected if each.kind != "evidence"]
        borrowers = sum(len(each.cases) for each in using if each.kind == "sandbox" and not each.sandboxes)
        own = sum({each.shares or each.id: each.sandboxes * len(each.cases) for each in using}.values())
        return 1 + own + min(borrowers, self.settings.max_sandboxes)

    @property
    def most_workers(self) -> int:
        """Workers share the cap, and each must be able to hold the sandboxes of the largest case."""
        cap = self.settings.max_sandboxes
        return cap // max([1, *(each.sandboxes for each in self.selected if each.sandboxes <= cap)])

    def check_workers(self, count: int) -> None:
        if count > self.most_workers:
            raise UsageError(
                f"{count} workers cannot share {self.settings.max_sandboxes} sandboxes:"
                f" use at most {self.most_workers}, or raise max_sandboxes"
            )

    def repeat(self, requirement: Requirement) -> str:
        """A command that tries one requirement again."""
        settings = self.settings
        words = ["sandcert", "run", *(["--reference"] if settings.reference else [])]
        for option in ("config", "sandbox", "platform", "evidence", "canary", "seed"):
            if value := getattr(settings, option):
                words += [f"--{option}", str(value)]
        profile = requirement.profile if requirement.profile in self.profiles else LAUNCH
        words += ["--real-time"] if settings.real_time else []
        return shlex.join([*words, "--profile", profile, "--only", requirement.id])


def make_plan(settings: Settings) -> Plan:
    if not settings.reference and not settings.has_target:
        raise UsageError(
            "nothing to test: give --sandbox, --platform or --evidence, or --reference for a demonstration"
        )
    profiles = _profiles(settings)
    requirements = catalogue(profiles)
    selected = pick(requirements, settings.only) if settings.only else requirements
    shards: dict[str, int] = {}
    if settings.shard:
        part, parts = map(int, settings.shard.split("/"))
        if not part <= parts <= len(selected):
            raise UsageError(
                f"--shard {settings.shard}: need PART <= PARTS <= {len(selected)}, the requirements chosen"
            )
        shards = {each.id: index % parts + 1 for index, each in enumerate(selected)}
        selected = [each for each in selected if shards[each.id] == part]
    return Plan(settings, profiles, requirements, selected, shards)


def _profiles(settings: Settings) -> list[str]:
    applying = [name for name, kind in PROFILES.items() if settings.reference or getattr(settings, kind)]
    asked = [part.strip().lower() for name in settings.profile for part in name.split(",")]
    for name in asked:
        # `tasks` on a sandbox alone runs the reference platform's drills on it.
        if name in PROFILES and name not in applying and not (name == "tasks" and settings.sandbox):
            raise UsageError(f"the profile {name} needs --{PROFILES[name]}")
    return list(dict.fromkeys(asked)) or applying
