"""Where a task belongs, and what a team should run. Each answer carries its reason."""

from collections.abc import Sequence
from typing import get_args

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import TaskClass
from sandcert.contract.platform.placement import Advice, AppleStep, Capacity, Home, Place, Team, Track, Work

_ENOUGH_YES = 3
_APPLE_STEPS = get_args(AppleStep)


def place(work: Work, capacity: Capacity) -> Place:
    apple = [step for step in work.steps if step in _APPLE_STEPS]
    task_class, home, reason = _home(work, apple, capacity)
    return Place(
        task_class=task_class,
        home=home,
        steps={step: "mac" if step in apple else "sandbox" for step in work.steps},
        waits_for_mac=bool(apple) and not capacity.mac_free,
        reason=reason,
    )


def _home(work: Work, apple: Sequence[str], capacity: Capacity) -> tuple[TaskClass, Home, str]:
    """The first rule that applies wins."""
    lasting = f"it needs what a sandbox loses: {', '.join(work.needs)}"
    mac = f"only a Mac can do: {', '.join(apple)}"
    if work.needs and apple:
        return "persistent", "persistent-mac", f"{lasting}; {mac}"
    if work.needs:
        return "persistent", "persistent", lasting
    if apple:
        return "macos-required", "mac", mac
    if work.expected_seconds > capacity.sandbox_seconds:
        outlasts = f"it takes {work.expected_seconds:g} s, and a sandbox lives {capacity.sandbox_seconds:g} s at most"
        return "persistent", "persistent", outlasts
    yes = sum([work.inputs_reproducible, work.dependencies_restorable, work.only_deliverables, work.unattended])
    answers = f"yes to {yes} of the four questions, and a sandbox takes {_ENOUGH_YES}"
    if yes < _ENOUGH_YES:
        return "persistent", "persistent", answers
    return "discardable", "sandbox", answers


def advise(team: Team, capacity: Capacity) -> Advice:
    if not team.tasks:
        raise Refused("no_tasks", "there is no task to advise on")
    first_of_class: dict[TaskClass, str] = {}
    needs_mac = False
    for work in team.tasks:
        placed = place(work, capacity)
        first_of_class.setdefault(placed.task_class, work.name)
        needs_mac |= "mac" in placed.steps.values()
    advice, reason = _track(team, set(first_of_class), needs_mac)
    return Advice(advice=advice, needs_mac=needs_mac, first_trial=tuple(first_of_class.values()), reason=reason)


def _track(team: Team, classes: set[TaskClass], needs_mac: bool) -> tuple[Track, str]:
    if classes == {"discardable"}:
        return "sandbox", "every task is discardable"
    if "discardable" not in classes:
        if needs_mac:
            return "mac", "no task is discardable, and some need a Mac"
        return "persistent", "no task is discardable"
    mixed = "discardable tasks stand beside lasting or Apple ones" + ("; a Mac is needed" if needs_mac else "")
    if team.artifact_return_reliable and team.permission_control_reliable:
        return "dual-track", mixed
    return "not-ready", f"{mixed}; artifact return or permission control is not yet reliable: pass the checklist first"
