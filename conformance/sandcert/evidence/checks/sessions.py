"""The session's log, and the environment beside it."""

from collections.abc import Iterator

from sandcert.contract.manifests import Layout
from sandcert.evidence.checks.fields import is_blank
from sandcert.evidence.session_log import Log
from sandcert.evidence.task import LOG_NAME, CannotTell, NoGround, Task


def logs_undamaged(task: Task) -> Iterator[str]:
    if not task.logs:
        yield f"there is no {Layout.SESSION}, and no Harness log"
    yield from (f"{path} is damaged: {log.reason}" for path, log in _current(task).items() if log.verdict == "damaged")
    _readable(task)


def log_is_the_tasks(task: Task) -> Iterator[str]:
    record, logs = task.record, _readable(task)
    for path, log in logs.items():
        yield from (f"{path} has events of the task {other!r}" for other in sorted(log.task_ids - {record.task_id}))
    # A copy of Harness's folder also holds the sessions of subagents.
    sessions = {log.session_id: path for path, log in logs.items() if log.session_id is not None}
    if sessions and record.session_id not in sessions:
        other, path = next(iter(sessions.items()))
        yield f"{path} is of the session {other!r}, not {record.session_id!r}"


def log_outlives_sandbox(task: Task) -> Iterator[str]:
    if not task.record.sandbox_id or task.record.environment != "gone":
        raise NoGround("no task's sandbox has ended, so these files cannot show it")
    yield from logs_undamaged(task)
    yield from log_is_the_tasks(task)


def logs_end_cleanly(task: Task) -> Iterator[str]:
    for path, log in _readable(task).items():
        if log.verdict == "torn":
            yield f"{path} has a torn tail after {log.events:,} events: {log.reason}"
        elif log.verdict == "whole" and log.unfinished:
            yield f"{path} stops in the middle of {log.unfinished}"


def environment_told_apart(task: Task) -> Iterator[str]:
    record = task.record
    if is_blank(record.session_id):
        yield f"{Layout.TASK}: session_id is blank"
    elif record.session_id == record.sandbox_id:
        yield f"{Layout.TASK}: {record.session_id!r} is the id of both the session and the sandbox"
    if "environment" not in record.model_fields_set:
        yield f"{Layout.TASK} does not say whether the environment exists"
    elif record.environment == "exists" and is_blank(record.sandbox_id or ""):
        yield f"{Layout.TASK} says that the environment exists, but names no sandbox"
    elif record.environment == "exists" and record.handoff and record.handoff.cause.startswith("sandbox_"):
        yield f"{Layout.TASK} says that the environment exists, and its handoff says {record.handoff.cause}"


def _current(task: Task) -> dict[str, Log]:
    """Of several Harness formats in one folder, the highest is the one in use."""
    places = {path: (name["folder"], int(name["version"] or 0)) for path in task.logs if (name := LOG_NAME.match(path))}
    highest = dict(sorted(places.values(), key=lambda place: place[1]))
    return {
        path: log
        for path, log in task.logs.items()
        if log.harness_version is None or places[path][1] == highest[places[path][0]]
    }


def _readable(task: Task) -> dict[str, Log]:
    logs = _current(task)
    for path, log in logs.items():
        if log.verdict == "unsupported":
            raise CannotTell(f"{path}: {log.reason}")
    return logs
