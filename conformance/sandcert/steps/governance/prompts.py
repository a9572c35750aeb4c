"""The owner, who sees prompts and answers them while a call waits."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from pytest_bdd import given

from sandcert.contract.platform.governance import Consent
from sandcert.contract.platform.machines import Answer, Prompt
from sandcert.engine.checks import Outcome, attempt, expect, expect_equal
from sandcert.engine.threads import in_background
from sandcert.steps.fleet.people import words
from sandcert.steps.fleet.world import Fleet, act, fact, sentence
from sandcert.steps.governance.lab import Attempt
from sandcert.steps.governance.machines import Computers, Table, rows


@dataclass(frozen=True)
class Waiting:
    call: Attempt
    outcome: Future[Outcome[Any]]
    prompt: Prompt


@given(
    sentence('a call to (?=read|write)<call> "<path>" on <holder>\'s machine waits for an answer'),
    target_fixture="waiting",
)
def a_call_waits(fleet: Fleet, computers: Computers, call: str, path: str, holder: str) -> Waiting:
    machine, consent = computers[holder], fleet.trial.topic(Consent)
    made = Attempt(machine, call, path)
    outcome = in_background(made.make)
    pending = attempt(lambda: fleet.trial.eventually(lambda: consent.pending(machine.owner, machine.id), 15)).value()
    expect(pending, "a prompt", "none")
    return Waiting(made, outcome, pending[0])


@fact('the prompt names "<path>" and the access "<access>"')
def prompt_names(fleet: Fleet, waiting: Waiting, path: str, access: str) -> None:
    asked = waiting.prompt.path, waiting.prompt.access
    expect_equal(asked, (waiting.call.machine.path(path), access), "the prompt's path and access")


@act('<user> answers the prompt with "<answer>"')
def answers(fleet: Fleet, waiting: Waiting, user: str, answer: Answer) -> None:
    fleet.trial.topic(Consent).answer(fleet.id_of(user), waiting.call.machine.id, waiting.prompt.id, answer)


@act('<user> answers the earlier prompt with "<answer>"')
def answers_earlier(fleet: Fleet, waiting: Waiting, earlier: Prompt, user: str, answer: Answer) -> None:
    fleet.trial.topic(Consent).answer(fleet.id_of(user), waiting.call.machine.id, earlier.id, answer)


@given("that prompt is now the earlier one", target_fixture="earlier")
def earlier_prompt(waiting: Waiting) -> Prompt:
    return waiting.prompt


@fact("the waiting call is (?=allowed|denied)<answer>")
def waiting_call_is(fleet: Fleet, waiting: Waiting, answer: str) -> None:
    waiting.call.require(answer, waiting.outcome.result())


@fact('the waiting call neither shows nor changes "<path>"')
def waiting_call_misses(fleet: Fleet, waiting: Waiting, path: str) -> None:
    machine, outcome = waiting.call.machine, waiting.outcome.result()
    expect(outcome.result != machine.canary(path), f"the call not to show {path}", str(outcome))
    expect_equal(machine.lab.inspect(machine.id, machine.place(path)), machine.canary(path), path)


@fact('<other> is refused as "<causes>" when listing or answering prompts, or listing or withdrawing grants')
def others_are_refused(fleet: Fleet, waiting: Waiting, other: str, causes: str) -> None:
    consent, to = fleet.trial.topic(Consent), (fleet.id_of(other), waiting.call.machine.id)
    attempt(lambda: consent.pending(*to)).refusal(*words(causes))
    attempt(lambda: consent.answer(*to, waiting.prompt.id, "allow_permanent")).refusal(*words(causes))
    attempt(lambda: consent.grants(*to)).refusal(*words(causes))
    attempt(lambda: consent.withdraw(*to, waiting.prompt.path)).refusal(*words(causes))


@act('<user> withdraws the grant on "<path>"')
def withdraws(fleet: Fleet, computers: Computers, user: str, path: str) -> None:
    machine = computers[user]
    fleet.trial.topic(Consent).withdraw(machine.owner, machine.id, machine.path(path))


@fact("<user>'s grants are on <paths>")
def grants_are(fleet: Fleet, computers: Computers, user: str, paths: str) -> None:
    machine = computers[user]
    found = {grant.path for grant in fleet.trial.topic(Consent).grants(machine.owner, machine.id)}
    expect_equal(found, set(map(machine.path, words(paths))), "the granted paths")


@fact("<user> has been asked:")
def has_been_asked(fleet: Fleet, computers: Computers, user: str, datatable: Table) -> None:
    machine = computers[user]
    asked = [(prompt.path, prompt.access) for prompt in machine.lab.prompts(machine.id)]
    expect_equal(asked, [(machine.path(row["path"]), row["access"]) for row in rows(datatable)], "the prompts")
