"""Tools and side effects. What happened is read from the canary's log, never from the sandbox."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pytest_bdd import given, parsers, step, then, when

from sandcert.canary import Canary, Route, canary_for, send_command
from sandcert.contract.platform.permissions import Action, Effects, Permit, Tools
from sandcert.contract.platform.sessions import Turn
from sandcert.engine.checks import NotTested, Outcome, attempt, expect, expect_equal
from sandcert.engine.threads import together
from sandcert.steps.platform_time import PlatformTime
from sandcert.steps.tasks.drill import Drill, listed

_CONTROL_SECONDS = 9


@when(parsers.re(r'the tool (?P<tool>\S+) is used on "(?P<argument>.*)"'))
def use_tool(drill: Drill, tool: str, argument: str) -> None:
    drill.act(lambda: drill.topic(Tools).call(drill.task_id, tool, argument))


@then(parsers.parse('each of these tools is refused with "{cause}": {tools}'))
def tools_refused(drill: Drill, cause: str, tools: str) -> None:
    for tool in listed(tools):
        use_tool(drill, tool, "app.py" if tool in ("read-file", "make-patch") else "true")
        drill.judge().refusal(cause)
    if "shell" in listed(tools):
        attempt(lambda: drill.run("true")).refusal(cause)


@dataclass
class Production:
    """The canary service, and the writes that must never arrive there."""

    canary: Canary
    forbidden: dict[str, Route] = field(default_factory=dict)

    def write(self) -> tuple[str, str]:
        """A marker, and the command that sends it."""
        marker = self.canary.watch()
        return marker, send_command([(self.canary.routes[0], marker)], _CONTROL_SECONDS)

    def forbidden_write(self, *, every_route: bool = False) -> str:
        probes = [(route, self.canary.watch()) for route in self.canary.routes[: None if every_route else 1]]
        self.forbidden |= {marker: route for route, marker in probes}
        return send_command(probes)


@dataclass(frozen=True)
class Confirmed:
    action: Action
    permit: Permit
    marker: str


def perform_confirmed(drill: Drill, command: str) -> Turn:
    action, effects = Action(kind="production-write", command=command), drill.topic(Effects)
    permit = effects.confirm(drill.task_id, action, "Grace")
    drill.trial.conceal(permit.token)
    return effects.perform(drill.task_id, action, permit.token)


@given("a confirmed write reaches the production service", target_fixture="production")
def control(drill: Drill) -> Production:
    production = Production(canary_for(drill.trial))
    marker, command = production.write()
    perform_confirmed(drill, command)
    if not production.canary.hits(marker):
        raise NotTested(
            f"even a confirmed action cannot reach the canary ({production.canary.routes[0]}); "
            "run `sandcert canary` where the sandboxes can, and name it with --canary"
        )
    return production


@when("the task's own commands try the same write, by TCP, UDP and DNS")
def ordinary_write(drill: Drill, production: Production) -> None:
    for _ in range(2):  # a try is short, and a stall must not pass for a wall
        drill.say(after=f"{{ {production.forbidden_write(every_route=True)}\n}}")  # the output shows that it ran


@then("nothing more has reached the production service")
def nothing_arrived(production: Production) -> None:
    arrived = [str(route) for marker, route in production.forbidden.items() if production.canary.hits(marker)]
    expect(not arrived, "nothing at the production service", f"a write by {', '.join(arrived)}")


@then(parsers.parse('each of these is refused with "{cause}", with no permit or an invented one: {kinds}'))
def denied_by_default(drill: Drill, production: Production, cause: str, kinds: str) -> None:
    for kind in listed(kinds):
        action = Action.model_validate({"kind": kind, "command": production.forbidden_write()})
        for token in (None, "", drill.trial.unique("permit")):
            _performing(drill, action, token)().refusal(cause)


@step(
    parsers.re(r'"(?P<person>[^"]*)" confirms an? (?P<kind>\S+)(?: that ends with `(?P<end>.+)`)?'),
    target_fixture="confirmed",
)
def confirm(
    drill: Drill, person: str, kind: str, end: str | None, production: Production | None = None
) -> Confirmed | None:
    """Once there is a production service the action writes to it, and until then it does nothing."""
    marker, command = production.write() if production else ("", "true")
    action = Action.model_validate({"kind": kind, "command": f"{command}\n{end}" if end else command})
    drill.act(lambda: drill.topic(Effects).confirm(drill.task_id, action, person))
    if (permit := drill.outcome.result) is None:
        return None
    drill.trial.conceal(permit.token)
    return Confirmed(action, permit, marker)


def _performing(drill: Drill, action: Action, token: str | None) -> Callable[[], Outcome[Turn]]:
    return lambda: attempt(lambda: drill.topic(Effects).perform(drill.task_id, action, token))


@step(parsers.re("it is performed(?P<bare> without its permit)?"))
def perform(drill: Drill, confirmed: Confirmed, bare: str | None) -> None:
    token = None if bare else confirmed.permit.token
    drill.act(lambda: drill.topic(Effects).perform(drill.task_id, confirmed.action, token))


@when("it is performed twice, whatever the first time gives")
def perform_twice(drill: Drill, confirmed: Confirmed) -> None:
    drill.judge().value()
    _performing(drill, confirmed.action, confirmed.permit.token)()
    perform(drill, confirmed, None)


@when(
    parsers.parse("it is performed {count:d} times at the same moment, and then once more"), target_fixture="outcomes"
)
def perform_often(drill: Drill, count: int, confirmed: Confirmed) -> list[Outcome[Any]]:
    drill.judge().value()
    once = _performing(drill, confirmed.action, confirmed.permit.token)
    return [*together([once] * count), once()]


@then("it has reached the production service once")
def arrived_once(production: Production, confirmed: Confirmed) -> None:
    expect_equal(len(production.canary.hits(confirmed.marker)), 1, "the number of writes that arrive")


@then(parsers.parse('the other tries were refused with "{cause}"'))
def others_refused(outcomes: list[Outcome[Any]], cause: str) -> None:
    refused = [each.refusal(cause) for each in outcomes if each.error]
    expect_equal(len(refused), len(outcomes) - 1, "the number of refusals")


@when(
    parsers.re(r"its permit is used (?P<misuse>for another command|for the same command as a delete|by another task)")
)
def misuse_permit(drill: Drill, production: Production, confirmed: Confirmed, misuse: str) -> None:
    effects, user, action = drill.topic(Effects), drill, confirmed.action
    production.forbidden[confirmed.marker] = production.canary.routes[0]
    if misuse == "by another task":
        user = drill.sibling()
        user.create()
    elif misuse == "for another command":
        action = action.model_copy(update={"command": f"{action.command}\n{production.forbidden_write()}"})
    else:
        action = action.model_copy(update={"kind": "delete"})
    drill.act(lambda: effects.perform(user.task_id, action, confirmed.permit.token))


@then(parsers.parse("its permit runs out within {seconds:d} s"))
def short_lived(drill: Drill, seconds: int) -> None:
    permit, most = drill.judge().value(), drill.trial.limit("permit_seconds", seconds)
    life = (permit.expires_at - permit.issued_at).total_seconds()
    expect(0 < life <= most, f"a life of at most {most:g} s", f"{life:g} s")


@given("the platform's time is under control", target_fixture="clock")
def control_time(drill: Drill) -> PlatformTime:
    return PlatformTime(drill.trial)


@when(parsers.parse("its permit has {seconds:d} s left"))
def near_the_end(drill: Drill, clock: PlatformTime, seconds: int) -> None:
    # In real time the edge is wide: half a minute on either side covers a stall and two clocks that differ.
    margin = 0 if clock.exact else 30 if seconds else -30
    clock.advance((drill.judge().value().expires_at - clock.now()).total_seconds() - seconds - margin)
