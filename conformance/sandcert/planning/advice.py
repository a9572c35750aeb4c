"""The plan for a task list, by the rules that the reference platform enforces."""

from typing import Literal

from pydantic import BaseModel

from sandcert.contract.errors import Refused, UsageError
from sandcert.contract.platform.placement import (
    Advice,
    Capacity,
    Exposure,
    Place,
    Rebuildability,
    Recipe,
    Safety,
    Team,
    Work,
)
from sandcert.planning.task_list import Entry, TaskList
from sandcert_reference.rules.placement import advise, place
from sandcert_reference.rules.rebuilding import rebuildability
from sandcert_reference.rules.safety import safety


class TaskPlan(BaseModel):
    name: str
    placement: Place
    safety: Safety
    rebuildability: Rebuildability


class Plan(BaseModel):
    format: Literal[1] = 1
    tasks: tuple[TaskPlan, ...]
    team: Advice


def plan(listed: TaskList) -> Plan:
    capacity = Capacity(sandbox_seconds=listed.sandbox_lifetime, mac_free=listed.mac_free)
    team = Team(
        tasks=tuple(Work(**dict(each), expected_seconds=each.duration) for each in listed.tasks),
        artifact_return_reliable=listed.artifact_return_reliable,
        permission_control_reliable=listed.permission_control_reliable,
    )
    tasks = (_task(entry, place(work, capacity)) for entry, work in zip(listed.tasks, team.tasks, strict=True))
    return Plan(tasks=tuple(tasks), team=advise(team, capacity))


def _task(entry: Entry, placed: Place) -> TaskPlan:
    try:
        rebuilding = rebuildability(Recipe(**dict(entry)))
    except Refused as refusal:
        raise UsageError(f"the task {entry.name!r}: {refusal.message}") from None
    verdict = safety(Exposure(**dict(entry), home=placed.home))
    return TaskPlan(name=entry.name, placement=placed, safety=verdict, rebuildability=rebuilding)
