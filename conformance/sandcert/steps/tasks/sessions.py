"""Sessions, and what can happen to their sandboxes and to the platform."""

import itertools
import re
import secrets
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pytest_bdd import given, parsers, step, then, when

from sandcert.contract.errors import Refused
from sandcert.contract.platform.hooks import Process
from sandcert.contract.platform.sessions import Resumption, SandboxFaults, SessionFaults, Sessions, Turn
from sandcert.engine.checks import Mismatch, NotApplicable, NotTested, Outcome, attempt, expect, expect_equal
from sandcert.engine.threads import in_background, together
from sandcert.engine.trial import Trial
from sandcert.steps.tasks.drill import Drill, listed, quoted

_WOKE = "woke-up"
_RAN = "ran-anyway"
_TRIES = 3


@given(parsers.re(r'a session(?: that has printed (?P<texts>".*"))?'), target_fixture="drill")
def session(trial: Trial, texts: str | None) -> Drill:
    drill = Drill(trial)
    drill.open()
    prints(drill, texts or "")
    return drill


def prints(drill: Drill, texts: str) -> None:
    drill.printed += [drill.say(text) for text in quoted(texts)]


@given(parsers.parse('a session that has written the file "{name}"'), target_fixture="drill")
def session_with_file(trial: Trial, name: str) -> Drill:
    drill = session(trial, None)
    drill.printed.append(drill.say(after=f"echo {drill.task_id} > {name}"))
    return drill


def short_lived(new: Callable[[], Drill], seconds: float, set_up: Callable[[Drill, float], None]) -> Drill:
    """On a slow machine the time can run out during the set-up, which is then tried again with more."""
    for _ in range(_TRIES):
        drill, began = new(), time.monotonic()
        seconds = max(seconds, drill.trial.limit("min_lifetime", 0))
        try:
            set_up(drill, seconds)
        except (Refused, Mismatch):
            if time.monotonic() - began < seconds * 0.75:
                raise
            seconds *= 4
        else:
            drill.expires = time.monotonic() + seconds
            return drill
    raise NotTested("each sandbox expired before the task had begun")


@given(
    parsers.parse("a session with a sandbox that lives {seconds:d} s, which has printed {texts}"),
    target_fixture="drill",
)
def short_session(trial: Trial, seconds: int, texts: str) -> Drill:
    def set_up(drill: Drill, lifetime: float) -> None:
        drill.open(lifetime)
        prints(drill, texts)

    return short_lived(lambda: Drill(trial), seconds, set_up)


@when("that time has passed")
def time_passes(drill: Drill) -> None:
    drill.trial.sleep((drill.expires or 0) - time.monotonic())


@step("its sandbox is destroyed")
def destroy(drill: Drill) -> None:
    drill.topic(Sessions).destroy_environment(drill.session_id)


def destroy_under(drill: Drill, run: Callable[[str], Turn], begun: Callable[[], object] | None = None) -> Outcome[Turn]:
    mark = secrets.token_hex(6)
    command = in_background(lambda: attempt(lambda: run(f"sleep 20; printf '%s-%s' woke up # {mark}")))
    # A platform need not show a turn before it ends, so this wait may well run out.
    shown = begun or (lambda: any(mark in each.text for each in drill.events()))
    drill.trial.eventually(lambda: command.done() or shown(), 3)
    drill.trial.sleep(0.1)
    destroy(drill)
    return command.result()


@when("its sandbox is destroyed while a command sleeps", target_fixture="interrupted")
def destroy_mid_command(drill: Drill) -> Outcome[Turn]:
    return destroy_under(drill, drill.run)


@then("that command is not reported as a success")
def not_a_success(interrupted: Outcome[Turn]) -> None:
    if interrupted.error:
        interrupted.refusal("environment_gone")
    elif _WOKE in interrupted.value().output and interrupted.value().exit_code in (0, None):
        raise NotTested("the command ran to its end before the sandbox was destroyed")
    else:
        expect(interrupted.value().exit_code != 0, "a refusal, or an exit code other than 0", str(interrupted))


@step(parsers.re(r"its sandbox (?P<ends>crashes|expires) behind the platform's back"))
def end_behind_back(drill: Drill, ends: str) -> None:
    how: Literal["crash", "expiry"] = "crash" if ends == "crashes" else "expiry"
    drill.topic(SandboxFaults).end_behind_back(drill.task_id, how)


@step("the provider cannot be reached")
def cut_off(drill: Drill) -> None:
    drill.trial.cleanup.callback(drill.trial.topic(SandboxFaults).cut_off, drill.task_id, False)
    drill.topic(SandboxFaults).cut_off(drill.task_id, True)


@when("the provider can be reached again")
def reconnect(drill: Drill) -> None:
    drill.topic(SandboxFaults).cut_off(drill.task_id, False)


@given("a task id for which the provider cannot be reached", target_fixture="drill")
def unreachable_task(trial: Trial) -> Drill:
    drill = Drill(trial)
    cut_off(drill)
    return drill


@when("the platform crashes and restarts")
def restart(drill: Drill) -> None:
    drill.topic(Process).restart()


@when("the last record of its store is torn")
def tear(drill: Drill) -> None:
    drill.topic(SessionFaults).tear_tail(drill.session_id)


@when(
    parsers.re(r"the session is resumed(?P<give_up>, after giving up a sandbox that cannot be reached)?"),
    target_fixture="resumption",
)
def resume(drill: Drill, give_up: str | None) -> Resumption:
    if give_up and drill.status().environment == "unknown":
        destroy(drill)
    return drill.topic(Sessions).resume(drill.session_id)


@when("the session is resumed, if the platform will")
def try_to_resume(drill: Drill) -> None:
    drill.destroy_at_the_end()  # the task may never have been started
    drill.act(lambda: drill.note_sandbox(resume(drill, None).status.sandbox_id))
    drill.allow_refusal()


@when(parsers.parse("it prints {texts}, in a new sandbox if the old one did not survive"))
def prints_after_restart(drill: Drill, texts: str) -> None:
    if drill.status().environment != "exists":
        resume(drill, "giving up")
    prints(drill, texts)


@then("it is the same session with another sandbox")
def same_session(drill: Drill, resumption: Resumption) -> None:
    status = resumption.status
    expect_equal((status.session_id, status.task_id), (drill.session_id, drill.task_id), "the session and task ids")
    expect(status.sandbox_id not in (None, drill.sandbox_id), "the id of a new sandbox", status)
    expect(resumption.lost, "word of what ended with the old sandbox", "nothing is said to be lost")


def _holds(drill: Drill, name: str, text: str) -> bool:
    return text in drill.run(f"cat {name} 2>/dev/null; true").output


@then(parsers.re(r'"(?P<name>[^"]*)" is still there'))
def still_there(drill: Drill, name: str) -> None:
    expect(_holds(drill, name, drill.task_id), f"{name} in the sandbox", "no such file")


@then(parsers.parse('either "{name}" is still there, or the session was told that it lost {loss}'))
def there_or_told(drill: Drill, resumption: Resumption, name: str, loss: str) -> None:
    there, told = _holds(drill, name, drill.task_id), set(listed(loss)) <= set(resumption.lost)
    expect(there or told, f"{name}, or word of the loss of {loss}", f"neither, but {resumption!r}")


@then("its events hold every command and output so far, in order")
def events_are_whole(drill: Drill) -> None:
    drill.check_events()


@then("it is found by its task id, with the id of that sandbox beside its own")
def found(drill: Drill) -> None:
    status = drill.topic(Sessions).find(drill.task_id)
    expect(status.session_exists, "a session for the task", status)
    expect_equal((status.session_id, status.task_id), (drill.session_id, drill.task_id), "the session and task ids")
    expect(drill.sandbox_id not in (None, drill.session_id), "a sandbox id that is not the session's", status)
    expect_equal(status.sandbox_id, drill.sandbox_id, "the sandbox id")
    others = {each.task_id for each in drill.events()} - {None, drill.task_id}
    expect(not others, "events of this task alone", others)


@then(parsers.re(r"the session exists, and its environment (?:is )?(?P<environment>exists|gone|unknown)"))
def two_answers(drill: Drill, environment: str) -> None:
    drill.check_status(environment)


@then("a session id that was never given out has neither a session nor an environment")
def never_given_out(drill: Drill) -> None:
    invented = drill.session_id[:-8] + secrets.token_hex(4)  # of the platform's own form
    status = drill.topic(Sessions).status(invented)
    expect(not status.session_exists and status.environment != "exists", "no session and no environment", status)


def _marking(drill: Drill) -> tuple[Path, str]:
    marker = drill.trial.folder() / "marker"
    return marker, f"touch {shlex.quote(str(marker))} 2>/dev/null; printf '%s-%s' ran anyway"


@when("a command is sent that would leave a marker on the machine that runs the suite", target_fixture="marker")
def send_marking_command(drill: Drill) -> Path:
    marker, command = _marking(drill)
    drill.act(lambda: drill.run(command), outage="sandbox_faults" in drill.trial.requirement.needs)
    return marker


@when(
    "a session is opened for it, and sent a command that would leave a marker on the machine that runs the suite",
    target_fixture="marker",
)
def open_and_mark(drill: Drill) -> Path:
    marker, command = _marking(drill)

    def open_and_run() -> Turn:
        drill.open()
        return drill.run(command)

    drill.act(open_and_run, outage=True)
    return marker


@then("there is no such marker, and no output of that command in the session")
def no_marker(drill: Drill, marker: Path) -> None:
    expect(not marker.exists(), "no marker", "the command ran on the machine that runs the suite")
    ran = [each for each in (drill.events() if drill.session_id else ()) if _RAN in each.text]
    expect(not ran, "no output of the command", ran)


@when("a second session is opened", target_fixture="second")
def second_session(trial: Trial) -> Drill:
    return session(trial, None)


@then(parsers.parse('the second has another sandbox, no file "{name}" and no event of the first'))
def apart(drill: Drill, second: Drill, name: str) -> None:
    expect(second.sandbox_id != drill.sandbox_id, "two sandboxes", f"both in {drill.sandbox_id}")
    shared = [each for each in second.events() if drill.printed[0][1] in each.text]
    expect(not shared, "no event of the first session", shared)
    expect(not _holds(second, name, drill.task_id), f"no {name}", "the first session's file")


@when("a command writes to stderr and fails")
def failing_command(drill: Drill) -> None:
    mark = secrets.token_hex(6)
    if f"{mark}-err" not in drill.run(f"printf '%s-%s' {mark} err >&2; false").output:
        raise NotApplicable("the platform does not show what a command writes to stderr")
    drill.printed.append((f"{mark} err", f"{mark}-err"))


@when(parsers.parse("{count:d} commands are sent to it, one after the other"))
def long_session(drill: Drill, count: int) -> None:
    drill.printed += [drill.say() for _ in range(count)]


@when(parsers.parse("a command prints {count:d} characters"))
def long_output(drill: Drill, count: int) -> None:
    """A platform may cut what it answers. What it did answer, it has acknowledged."""
    mark = secrets.token_hex(6)
    lines = drill.run(f"seq 100000 199999 | sed 's/^/{mark}-/' | head -c {count}").output
    if shown := re.findall(rf"{mark}-\d{{6}}", lines):
        drill.unordered += [(shown[0], shown[len(shown) // 2]), (shown[len(shown) // 2], shown[-1])]


@when(parsers.parse("{count:d} commands are sent to it at the same moment"))
def many_commands(drill: Drill, count: int) -> None:
    calls: list[Callable[[], Any]] = [drill.say] * count
    drill.unordered += together(calls)


@dataclass(frozen=True)
class Repeats:
    file: str
    mentions: list[tuple[int, int]]
    """How often the events held the command and its output: at first, and after each time."""


@when("one command is sent to it twice in a row, and again after another", target_fixture="repeats")
def repeat_a_command(drill: Drill) -> Repeats:
    mark = secrets.token_hex(6)

    def send() -> tuple[int, int]:
        drill.run(f"echo >> {mark}; printf '%s-%s' {mark} out")
        text = "\n".join(each.text for each in drill.events())
        return text.count(f"{mark} out"), text.count(f"{mark}-out")

    mentions = [(0, 0), send(), send()]
    drill.say()
    return Repeats(mark, [*mentions, send()])


@then(parsers.parse("that command has run {count:d} times"))
def ran_each_time(drill: Drill, repeats: Repeats, count: int) -> None:
    counted = drill.run(f"printf 'ran %d times' $(wc -l < {repeats.file})")
    expect(f"ran {count} times" in counted.output, f"it to have run {count} times", counted)


@then("each time it added its text and its output to the events")
def recorded_each_time(repeats: Repeats) -> None:
    for what, counts in zip(("command", "output"), zip(*repeats.mentions, strict=True), strict=True):
        rises = all(before < after for before, after in itertools.pairwise(counts))
        expect(rises, f"the events to hold the {what} more often after each time", f"the counts {list(counts[1:])}")


@step(parsers.parse("its sandbox runs: {command}"))
def runs(drill: Drill, command: str) -> None:
    def run() -> Turn:
        turn = drill.run(drill.fill(command))
        if turn.exit_code in (126, 127):
            raise NotTested(f"the sandbox lacks a tool that the scenario uses: {turn.output}")
        return turn

    drill.act(run)
