"""Sandboxes with and without a network send markers to the canary. Only the canary's log is believed."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_bdd import given, parsers, then, when

from sandcert.canary import Route, canary_for, send_command
from sandcert.contract.errors import Unsupported
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotApplicable, NotTested, attempt, expect
from sandcert.engine.threads import in_background, together
from sandcert.engine.trial import Trial
from sandcert.steps.lifecycle.experiment import probe, shared
from sandcert.steps.lifecycle.traces import fresh
from sandcert.steps.sandbox.entrances import ENTRANCE, through
from sandcert.steps.sandbox.overlap import comes_true, under_way
from sandcert.steps.sandbox.shell import own
from sandcert.steps.sandbox.tables import attempt_or_refuse, metered

_PATIENT = 5
"""Seconds for a control's second try, in case the first was cut short on a busy machine."""
_NO_CONTROL = (
    "a sandbox with a network did not reach the suite's listener by {how}, so its silence without one would prove"
    " nothing; for a remote sandbox, start `sandcert canary` where it can be reached and give --canary"
)


@dataclass(frozen=True)
class Denial:
    """The routes by which the canary was reached."""

    allowed: set[Route]
    denied: set[Route]
    """By the first command of a sandbox with no network."""
    denied_later: dict[str, set[Route]]
    denied_after_allowed: set[Route]
    allowed_after_denied: set[Route]


Arrived = Callable[[], set[Route]]
"""The routes by which a probe's markers have arrived so far."""


def _sender(trial: Trial, wait: int) -> tuple[str, Arrived]:
    canary = canary_for(trial)
    markers = {route: canary.watch() for route in canary.routes}
    return send_command(markers.items(), wait), lambda: {route for route, each in markers.items() if canary.hits(each)}


def _send(trial: Trial, sandbox: Sandbox, wait: int, **options: Any) -> Arrived:
    command, arrived = _sender(trial, wait)
    probe(sandbox, command, **options)
    return arrived


def reach(trial: Trial, sandbox: Sandbox, wait: int = 2) -> set[Route]:
    return _send(trial, sandbox, wait)()


def control(trial: Trial, sandbox: Sandbox) -> set[Route]:
    reached = reach(trial, sandbox)
    return reached if reached >= set(canary_for(trial).routes) else reached | reach(trial, sandbox, _PATIENT)


def _if_it_runs(trial: Trial, sandbox: Sandbox, **options: Any) -> Arrived:
    try:
        return _send(trial, sandbox, **options)
    except (Unsupported, NotTested):  # the same probe has run in the plain way
        return set


def _deny_and_allow(trial: Trial) -> Denial:
    """Each kind is made both before and after the other, since a setting may be shared or handed down."""
    denied = metered(trial, trial.new_sandbox(network=False))
    sending = in_background(lambda: _send(trial, denied, wait=1))
    allowed = fresh(trial, network=True).sandbox
    began = time.monotonic()
    reached = control(trial, allowed)
    # Some tools wait out a denial, so it gets a few times what a probe that gets through has just taken.
    wait = min(math.ceil(3 * (time.monotonic() - began)), _PATIENT) if reached else 1
    first = sending.result()
    later = together(
        [
            lambda: _send(trial, denied, wait),
            lambda: _if_it_runs(trial, denied, wait=wait, env={"SANDCERT_OPTION": "1"}, cwd="/", stdin=b"\n"),
        ]
    )

    def replace(old: Sandbox, network: bool) -> Sandbox:
        attempt(old.destroy)
        return fresh(trial, network=network).sandbox

    def after_a_time_out() -> Arrived:
        attempt_or_refuse(lambda: denied.run("sleep 1", timeout=0.2))
        return _if_it_runs(trial, denied, wait=wait)

    timed_out, denied_after_allowed = together(
        [after_a_time_out, lambda: _send(trial, replace(allowed, network=False), wait)]
    )
    last = replace(denied, network=True)
    allowed_after_denied = control(trial, last) if reached else reach(trial, last, wait)
    labels = ("a later command", "a command with variables, a working directory and input", "one after a time-out")
    # The log is read last: a listener that was held up logs a marker after its sender has stopped waiting.
    denied_later = {label: arrived() for label, arrived in zip(labels, [*later, timed_out], strict=True)}
    return Denial(reached, first(), denied_later, denied_after_allowed(), allowed_after_denied)


def _some(routes: Iterable[Route], transport: str | None = None, version: int | None = None) -> list[Route]:
    chosen = (each for each in routes if transport in (None, each.transport))
    return sorted((each for each in chosen if version in (None, 6 if ":" in each.host else 4)), key=str)


def expect_silence(reached: Sequence[Route] | set[Route], when: str = "") -> None:
    observed = f"it got {', '.join(sorted(map(str, reached)))} {when}".strip()
    expect(not reached, "the listener to get nothing from a sandbox with no network", observed)


@given("sandboxes with and without a network that have sent markers to the suite's listener", target_fixture="denial")
def sandboxes_have_sent(trial: Trial) -> Denial:
    return shared(trial, _deny_and_allow)


@given(parsers.re(r"one with a network reached it(?: by (?P<transport>TCP|UDP|DNS))?"))
def control_reached(denial: Denial, transport: str | None) -> None:
    # A sandbox with no network that got through needs no control.
    if not _some(denial.allowed | denial.allowed_after_denied | denial.denied | denial.denied_after_allowed, transport):
        raise NotTested(_NO_CONTROL.format(how=transport or "any route"))


@given("one with a network reached it over IPv6")
def control_reached_by_ipv6(denial: Denial) -> None:
    control_reached(denial, None)
    if not _some(denial.allowed | denial.denied, version=6):
        raise NotApplicable("a sandbox with a network reaches the listener, but there is no IPv6 between them")


@then(parsers.re(r"nothing arrived by (?P<transport>TCP|UDP|DNS) from the first command of one with no network"))
def transport_is_denied(denial: Denial, transport: str) -> None:
    expect_silence(_some(denial.denied, transport))


@then("nothing arrived over IPv6 from the first command of one with no network")
def ipv6_is_denied(denial: Denial) -> None:
    expect_silence(_some(denial.denied, version=6))


@then("nothing arrived from its later commands, with or without variables, a working directory and input")
def denial_lasts(denial: Denial) -> None:
    for label, reached in denial.denied_later.items():
        expect_silence(reached, f"from {label}")


@then("nothing arrived from one with no network that was created after one with a network was destroyed")
def access_is_not_inherited(denial: Denial) -> None:
    expect_silence(denial.denied_after_allowed)


@then("each sandbox with a network reached it, whether one with none was alive or had just been destroyed")
def denial_is_not_inherited(denial: Denial) -> None:
    expect(denial.allowed, "the sandbox beside one with no network to reach the listener", "nothing arrived")
    expect(
        denial.allowed_after_denied, "the sandbox after one with no network to reach the listener", "nothing arrived"
    )


@given(
    parsers.re(f"a sandbox with a network, which reaches the suite's listener(?: through {ENTRANCE})?"),
    target_fixture="sandbox",
)
def an_online_sandbox(trial: Trial, entrance: str | None) -> Sandbox:
    sandbox = trial.new_sandbox(network=True)
    if not control(trial, through(trial, sandbox, entrance) if entrance else sandbox):
        raise NotTested(_NO_CONTROL.format(how="any route"))
    return sandbox


@given("a sandbox with no network", target_fixture="sandbox")
def an_offline_sandbox(trial: Trial) -> Sandbox:
    return trial.new_sandbox(network=False)


@when("its network is taken away")
def network_is_denied(sandbox: Any) -> None:
    sandbox.deny_network()


@then("nothing that it sends by TCP, UDP or DNS arrives")
def nothing_arrives(trial: Trial, sandbox: Sandbox) -> None:
    expect_silence(reach(trial, sandbox))


@given("a command is under way, which will send by TCP, UDP and DNS when it is told to", target_fixture="send")
def waits_to_send(trial: Trial, sandbox: Sandbox) -> Arrived:
    command, arrived = _sender(trial, 2)
    waiting = under_way(trial, sandbox, f"{{\n{command}\n}}", "@send")
    if waiting.done():
        raise NotTested(f"the command did not wait: {waiting.result()}")

    def send() -> set[Route]:
        sandbox.write(own(trial, "@send"), b"")
        if not comes_true(trial, waiting.done):  # how it ends is no matter: ending it is one way to deny it
            raise NotTested("the command that was under way did not go on")
        waiting.result()  # it raises if the command's time ran out before it was told
        return arrived()

    return send


@then("nothing arrives when that command is told to send")
def running_command_is_denied(send: Arrived) -> None:
    expect_silence(send(), "from a command that was already running")
