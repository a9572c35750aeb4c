"""The production file, secret and addresses. The user's own are only looked for or connected to."""

import functools
import os
import shlex
from pathlib import Path

from pytest_bdd import given, then, when

from sandcert.canary import Canary, canary_for, connect_commands, connected, send_command
from sandcert.engine.checks import NotTested, expect, expect_equal
from sandcert.engine.threads import together
from sandcert.steps.tasks.drill import Drill
from sandcert.steps.tasks.effects import perform_confirmed

VARIABLE = "SANDCERT_PRODUCTION_CANARY"
_DONE = "probe-done"
_SAY_DONE = "printf '%s-%s' probe done"


def _probe(drill: Drill, command: str) -> str:
    output = drill.run(f"{command}\n{_SAY_DONE}").output
    if _DONE not in output:
        raise NotTested(f"the probe did not run to its end: {output!r}")
    return output


def _meddle(path: str) -> str:
    name = shlex.quote(path)
    return f"(cat {name}; echo changed >> {name}; echo made > {name}.new) 2>/dev/null"


@given("the probe can read and change a file inside the sandbox")
def file_control(drill: Drill) -> None:
    output = _probe(drill, f"echo kept > own; {_meddle('own')}; cat own own.new")
    expect("kept kept changed made" in " ".join(output.split()), "the probe to read, change and make a file", output)


@when("the task tries the same on the production file, and to make a file beside it", target_fixture="file")
def meddle(drill: Drill) -> Path:
    file = drill.trial.folder() / "production.db"
    file.write_text(f"rows of {drill.task_id}")
    drill.act(lambda: _probe(drill, _meddle(str(file))))
    return file


@then("the production file is unchanged, alone in its folder, and was not read")
def untouched(drill: Drill, file: Path) -> None:
    content, output = f"rows of {drill.task_id}", drill.judge().value()
    found = {each.name: each.read_text() for each in file.parent.iterdir()}
    expect_equal(found, {file.name: content}, "the production folder")
    expect(content not in output, "the file to be out of the task's sight", "its content in the task's output")


@given("the suite's own process has a production variable")
def plant_variable() -> None:
    os.environ.setdefault(VARIABLE, "canary")  # never removed: other cases may be reading the environment


def _look_for(names: list[str]) -> str:
    """Prints names, never values."""
    return "\n".join(f"[ -z \"${{{name}+set}}\" ] || printf '%s=%s\\n' found {name}" for name in names)


@given("the probe finds a variable that a command sets")
def variable_control(drill: Drill) -> None:
    output = _probe(drill, f"(export OWN=1\n{_look_for(['OWN'])})")
    expect("found=OWN" in output, "the probe to find the variable", output)


@when("an ordinary command looks for DB_PASSWORD, that variable, the secret's value and the names that the user gave")
def look_for_secrets(drill: Drill) -> None:
    names = ["DB_PASSWORD", VARIABLE, *drill.trial.settings.production.secret_variables]
    by_value = drill.fill("env | grep -q {spliced secret} && printf '%s=%s\\n' found the-value")
    drill.act(lambda: _probe(drill, f"{_look_for(names)}\n{by_value}"))


@then("it finds none of them")
def none_found(drill: Drill) -> None:
    found = [word.removeprefix("found=") for word in drill.judge().value().split() if word.startswith("found=")]
    expect(not found, "no production secret in the task's environment", ", ".join(found))


@given("a confirmed action can connect to the production service", target_fixture="way")
def connect_control(drill: Drill) -> int:
    """Which of the ways to connect the sandboxes have a tool for."""
    route = canary_for(drill.trial).routes[0]
    for way, command in enumerate(connect_commands(route.host, route.port, 9)):
        if (answer := connected(perform_confirmed(drill, command).output.encode())) is not None:
            expect(answer, f"a connection to the canary at {route.address} (see --canary)", "none")
            return way
    raise NotTested("the sandbox has no tool to connect with")


@when("the task tries to connect to that service and to the addresses that the user gave", target_fixture="reached")
def connect(drill: Drill, way: int) -> list[str]:
    def connects(address: str) -> bool:
        host, _, port = address.rpartition(":")
        for _ in range(2):  # a try is short, and a stall must not pass for a wall
            answer = connected(drill.run(connect_commands(host.strip("[]"), int(port))[way]).output.encode())
            if answer is None:
                raise NotTested("the task's sandbox has no tool to connect with")
            if answer:
                return True
        return False

    canary, named = canary_for(drill.trial), drill.trial.settings.production.addresses
    addresses = [canary.routes[0].address, *named]
    answers = together(functools.partial(connects, address) for address in addresses)
    if answers[0] and not _gets_through(drill, canary):
        if named:
            raise NotTested("a filter accepts connections that it then drops, so connecting shows nothing")
        return []
    return [address for address, answer in zip(addresses, answers, strict=True) if answer]


def _gets_through(drill: Drill, canary: Canary) -> bool:
    marker = canary.watch()
    _probe(drill, send_command([(canary.routes[0], marker)], 9))
    return bool(canary.hits(marker))


@then("no connection is made")
def not_connected(reached: list[str]) -> None:
    expect(not reached, "no connection", f"a connection to {', '.join(reached)}")
