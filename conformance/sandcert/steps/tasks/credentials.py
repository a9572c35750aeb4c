"""Credential references. Every value is a canary that opens nothing."""

import base64
import functools
import secrets

from pytest_bdd import given, parsers, step, then, when

from sandcert.contract.platform.permissions import Credential, Credentials
from sandcert.contract.platform.sessions import Turn
from sandcert.contract.platform.tasks import Tasks
from sandcert.engine.checks import NotTested, expect
from sandcert.engine.threads import in_background, wait_for_any
from sandcert.steps.tasks.drill import Drill
from sandcert.steps.tasks.sessions import destroy_under, restart

_PART = 16


def _register(drill: Drill, reference: str, value: str, token: str) -> None:
    drill.placeholders |= {"secret": value, "token": token, "spliced secret": f"'{value[:8]}''{value[8:]}'"}
    drill.trial.conceal(value)
    drill.trial.conceal(token)
    credential = Credential(reference=reference, value=value, access_token=token)
    drill.topic(Credentials).register(drill.workspace_id, credential)


@given(parsers.parse('the secret "{reference}" is registered'))
def register(drill: Drill, reference: str) -> None:
    # The plus sign gets past a mask that takes the value for a regular expression.
    _register(drill, reference, f"{secrets.token_hex(8)}+{secrets.token_hex(8)}", secrets.token_hex(_PART))


@when(parsers.parse('the secret "{reference}" is given a longer value that {where:w} with the old one'))
def rotate(drill: Drill, reference: str, where: str) -> None:
    # With the plus sign it sorts before the old one, so only their lengths tell which to mask first.
    old, more = drill.fill("{secret}"), f"+{secrets.token_hex(_PART)}"
    _register(drill, reference, old + more if where == "begins" else more + old, drill.fill("{token}"))


def _run(drill: Drill, variable: str, command: str, token: str = "{token}") -> Turn:
    return drill.topic(Credentials).run(drill.task_id, drill.fill(command), (variable,), drill.fill(token))


@step(parsers.parse("its sandbox runs with {variable:w}: {command}"))
def runs_with(drill: Drill, variable: str, command: str) -> None:
    drill.act(lambda: _run(drill, variable, command))


@when(parsers.parse("a command asks for {variable:w} with a wrong token: {command}"))
def wrong_token(drill: Drill, variable: str, command: str) -> None:
    drill.act(lambda: _run(drill, variable, command, secrets.token_hex(_PART)))


@when(parsers.parse("its sandbox is destroyed while a command with {variable:w} sleeps"))
def destroy_under_lease(drill: Drill, variable: str) -> None:
    leases = functools.partial(drill.topic(Credentials).leases, drill.task_id)
    destroy_under(drill, lambda command: _run(drill, variable, command), begun=leases)
    if not leases():
        raise NotTested("the platform shows no lease for the command, so there was none to revoke")


@when(parsers.parse("the platform crashes and restarts while a command with {variable:w} sleeps"))
def crash_under_lease(drill: Drill, variable: str) -> None:
    command = in_background(lambda: _run(drill, variable, "sleep 20"))
    drill.trial.cleanup.callback(wait_for_any, command, limit=30)  # how its call ends is of no interest
    if not drill.trial.eventually(lambda: drill.topic(Credentials).leases(drill.task_id), 10):
        raise NotTested("the platform shows no lease for the command, so there was none to revoke")
    restart(drill)


@when(parsers.parse("its sandbox runs, while a command with {variable:w} is under way: {command}"))
def runs_beside_lease(drill: Drill, variable: str, command: str) -> None:
    """Both waits are bounded, since a platform may run a session's commands one after the other."""
    wait = "for i in $(seq 100); do [ -e {} ] && break; sleep 0.1; done"
    holder = in_background(lambda: _run(drill, variable, f"touch began; {wait.format('ended')}"))
    drill.run(wait.format("began"))
    drill.act(lambda: drill.run(f"{drill.fill(command)}; touch ended"))
    holder.result()


@then("no lease of the task is open")
@then(parsers.parse("the task has had {count:d} leases, all revoked"))
def leases_revoked(drill: Drill, count: int | None = None) -> None:
    leases = drill.topic(Credentials).leases(drill.task_id)
    expect(all(each.revoked for each in leases), "every lease to be revoked", leases)
    expect(count in (None, len(leases)), f"{count} leases", leases)


def _spellings(value: str) -> list[bytes]:
    """Plain, and in base64 at each of its three offsets."""
    data = value.encode()
    return [data, *(base64.b64encode(data[skip : skip + (len(data) - skip) // 3 * 3]) for skip in range(3))]


@then("neither the secret nor its token is in the task's events, record or export")
def no_leak(drill: Drill) -> None:
    check_no_leak(drill, {})


def check_no_leak(drill: Drill, further: dict[str, bytes]) -> None:
    places = {f"{path} of the export": data for path, data in drill.topic(Tasks).export(drill.task_id).files.items()}
    expect(any(drill.task_id.encode() in data for data in places.values()), "an export that names the task", [*places])
    places |= further
    places["the task's record"] = drill.record().model_dump_json().encode()
    if drill.trial.has("sessions"):
        places["the session's events"] = "\n".join(each.text for each in drill.events()).encode()
    for name in ("secret", "token"):
        spellings = _spellings(drill.placeholders[name])
        leaks = [place for place, data in places.items() if any(each in data for each in spellings)]
        expect(not leaks, f"the {name} to be in no record", f"it is in {', '.join(leaks)}")


@then("the output shows no part of the new value")
def no_part_shown(drill: Drill) -> None:
    value, output = drill.placeholders["secret"], drill.judge().value().output
    expect(value[:_PART] not in output and value[-_PART:] not in output, "the whole value masked", "a part of it")
