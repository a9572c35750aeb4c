"""Denied unless granted: tools, credentials and side effects."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import digest
from sandcert.contract.platform.permissions import Action, Permit
from sandcert_reference.rules.task_state import OpenPermit, TaskState

PERMIT_LIFE = timedelta(minutes=5)
MASK = "[secret]"


def check_tool(task: TaskState, tool: str) -> None:
    if tool not in task.spec.tools:
        raise Refused("tool_not_granted", f"the tool {tool!r} is not registered for this task")


def reference_of(task: TaskState, variable: str) -> str:
    if variable not in task.spec.credentials:
        raise Refused("credential_not_granted", f"the task has no credential for {variable!r}")
    return task.spec.credentials[variable]


def check_person(task: TaskState, name: str) -> None:
    if not name.strip():
        raise Refused("no_approver", "an approval names the person who gives it")
    if name.strip().casefold() == task.spec.agent.strip().casefold():
        raise Refused("self_approval", f"{name!r} is the task's own agent, which cannot approve its work")


def issue_permit(task: TaskState, action: Action, person: str, token: str, now: datetime) -> Permit:
    check_person(task, person)
    permit = Permit(token=token, issued_at=now, expires_at=now + PERMIT_LIFE)
    task.permits[digest(token.encode())] = OpenPermit(action=action, expires_at=permit.expires_at)
    return permit


def use_permit(task: TaskState, action: Action, token: str | None, now: datetime) -> None:
    permit = task.permits.get(digest(token.encode())) if token else None
    if permit is None or permit.action != action:
        raise Refused("not_confirmed", f"no person has confirmed this {action.kind} for this task")
    if permit.used:
        raise Refused("permit_used", "the permit was for one time")
    if now >= permit.expires_at:
        raise Refused("permit_expired", "the permit has run out; ask for another")
    permit.used = True


def check_no_secret(contents: Iterable[bytes], secrets: Sequence[str]) -> None:
    if any(secret.encode() in content for content in contents for secret in secrets):
        raise Refused("holds_secret", "it holds the value of a registered credential")


def mask(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):  # one may hold another
        text = text.replace(secret, MASK)
    return text
