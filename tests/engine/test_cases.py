"""How a case's steps and a target's behaviour become a verdict."""

import threading
import time

import pytest
from hypothesis import strategies as st
from pytest_bdd import given, parsers, then, when
from pytest_bdd.steps import step_function_context_registry

from sandcert import Declaration, RateLimited, Result, Unavailable, Unsupported, drivers
from sandcert.engine import bench, scenario
from sandcert.engine.catalogue import read_feature
from sandcert.engine.checks import expect, expect_equal
from sandcert.engine.search import Machine, for_all, move, play
from sandcert.settings import Settings


class Box:
    def __init__(self, provider):
        self.provider, self.id = provider, f"box-{id(self)}"

    def run(self, command, *, timeout, **options):
        return Result(0, b"" if command == "true" else self.provider.answer(command), b"")

    def alive(self):
        return self.provider.sign_of_life()

    def destroy(self):
        self.provider.living.discard(self)

    read = write = None


class Boxes:
    def __init__(self, answer=str.encode, declaration=None):
        self.answer, self.declaration = answer, declaration
        self.living, self.made, self.peak = set(), 0, 0

    def sign_of_life(self):
        return True

    def create(self, *, lifetime, network):
        self.living.add(box := Box(self))
        self.made, self.peak = self.made + 1, max(self.peak, len(self.living))
        return box


@given("a borrowed box", target_fixture="box")
def borrowed(trial):
    return trial.borrow_sandbox()


@given("two boxes", target_fixture="box")
def two(trial):
    trial.new_sandbox()
    return trial.new_sandbox()


@given(parsers.parse("it echoes {word}"))
@then(parsers.parse("it echoes {word}"))
def echoes(box, word):
    expect_equal(box.run(word, timeout=0).stdout, word.encode(), "stdout")


@when("the suite has a bug")
def bug():
    raise KeyError("oops")


@then("a step returns False")
def returns_false():
    return False


@then("it echoes any number")
def any_number(trial, box):
    for_all(trial, st.integers(0, 10**6), lambda number: echoes(box, str(number)), examples=30)


class Counter(Machine):
    total = 0

    @move(amount=st.integers(1, 3))
    def add(self, amount):
        self.total += amount
        self.tell(f"add {amount}")

    def check(self):
        expect(self.total < 4, "a total under 4", self.total)


@then("the total stays small")
def stays_small(trial):
    play(trial, lambda: Counter(trial), examples=20, moves=10)


@pytest.fixture
def judge(tmp_path, monkeypatch):
    ours = [each for each in step_function_context_registry.values() if each.step_func.__module__ == __name__]
    for module in (scenario, bench):
        monkeypatch.setattr(module, "definitions", lambda profile: ours)

    def verdict(provider, steps="Given a borrowed box; Then it echoes hello", tags="", pinned=(), **settings):
        monkeypatch.setattr(drivers, "open_sandbox", lambda name: provider)
        path = tmp_path / "exec" / "test.feature"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"Feature: F\n@TEST-001 @MUST {tags}\nScenario: S\n" + steps.replace(";", "\n"))
        (requirement,) = read_feature(path)
        with bench.Bench(Settings(sandbox="py:x:y", **settings), pinned={"TEST-001": pinned}) as opened:
            result = opened.result(requirement)
        assert not provider.living
        return result

    return verdict


def raising(error):
    def answer(command):
        raise error

    return answer


def test_a_wrong_answer_fails_with_what_was_expected_and_observed(judge):
    result = judge(Boxes(lambda command: b"bye"))
    assert (result.status, result.failure.expected, result.failure.observed) == (
        "fail",
        "stdout to be b'hello'",
        "b'bye'",
    )
    assert result.failure.sandbox_ids[0] in result.cases[0].steps[1].observations[0]


def test_a_failed_control_is_not_tested(judge):
    result = judge(Boxes(lambda command: b"bye"), "Given a borrowed box; And it echoes a; Then it echoes b")
    assert result.status == "not_tested"
    assert result.reason.startswith("the control failed")


@pytest.mark.parametrize(
    ("error", "status"), [(Unsupported("no"), "not_tested"), (Unavailable("quota"), "error"), (KeyError("x"), "fail")]
)
def test_the_type_of_a_targets_exception_says_whose_fault_it_is(judge, error, status):
    assert judge(Boxes(raising(error))).status == status


def test_the_suites_own_bug_is_never_the_targets_failure(judge):
    assert judge(Boxes(), "When the suite has a bug").status == "error"


def test_a_step_that_returns_its_judgement_does_not_pass(judge):
    result = judge(Boxes(), "Then a step returns False")
    assert (result.status, "must call `expect`" in result.reason) == ("error", True)


def test_a_bug_in_a_driver_is_shown_with_its_line(judge):
    assert "at test_cases.py:" in judge(Boxes(lambda command: command.absent)).failure.observed


def test_silence_is_a_failure_only_if_the_target_answers_otherwise(judge):
    never = threading.Event()
    stuck = Boxes(lambda command: never.wait())
    assert judge(stuck, call_timeout=1).status == "fail"
    stuck.sign_of_life = lambda: raising(Unavailable("down"))("")
    assert judge(stuck, call_timeout=1).status == "error"
    never.set()


def test_a_rate_limit_is_waited_out(judge):
    answers = iter([raising(RateLimited("slow down", 0)), str.encode])
    assert judge(Boxes(lambda command: next(answers)(command))).status == "pass"


def test_what_the_driver_supplies_is_neither_to_the_vendors_credit_nor_against_it(judge):
    supplies = Declaration(supplies=frozenset({"timeout"}))
    passed = judge(Boxes(declaration=supplies), tags="@about:timeout")
    failed = judge(Boxes(lambda command: b"", supplies), tags="@about:timeout")
    assert [(each.subject, each.status) for each in (passed, failed)] == [("driver", "pass"), ("driver", "error")]


@pytest.mark.parametrize("limits", [{"max_filebytes": 3}, {"kill_grace": "5"}, {"kill_grace": -1}])
def test_a_limit_that_would_not_take_effect_is_refused(limits):
    with pytest.raises(ValueError, match=next(iter(limits))):
        Declaration(limits=limits)


def test_a_missing_capability_is_optional_unless_a_launch_item_needs_it(judge):
    assert judge(Boxes(), tags="@needs:pause").status == "not_applicable"
    assert judge(Boxes(), tags="@needs:pause @L4").status == "not_tested"


def rows(count):
    return "; Then it echoes <n>; Examples:; | n |" + "".join(f"; | {number} |" for number in range(count))


def test_the_cap_holds_and_passed_cases_share_sandboxes(judge):
    def slowly(command):
        time.sleep(0.01)
        return command.encode()

    own, shared = Boxes(slowly), Boxes(slowly)
    assert judge(own, "Given two boxes" + rows(20), "@sandboxes:2", max_sandboxes=5).status == "pass"
    assert judge(shared, "Given a borrowed box" + rows(20), max_sandboxes=3).status == "pass"
    assert own.peak <= 5
    assert shared.made <= 1 + 3
    assert judge(own, "Given two boxes", "@sandboxes:2", max_sandboxes=1).status == "not_tested"


def test_a_property_shrinks_and_a_pinned_example_is_tried_first(judge):
    steps = "Given a borrowed box; Then it echoes any number"
    assert judge(Boxes(lambda text: text[:2].encode()), steps).failure.example == "100"

    rare = Boxes(lambda text: text.replace("736251", "").encode())
    assert judge(rare, steps).status == "pass"
    assert judge(rare, steps, pinned=("736251",)).status == "fail"


def test_a_state_machine_tells_a_short_story_that_replays(judge):
    failure = judge(Boxes(), "Then the total stays small", seed=5).failure
    assert "after:\n  1. add " in failure.observed
    assert failure.observed.count("\n") <= 4
    assert judge(Boxes(), "Then the total stays small", seed=5).failure.observed == failure.observed
    assert judge(Boxes(), "Then the total stays small", pinned=(failure.example,)).failure.observed == failure.observed


def all_results(provider, tmp_path, monkeypatch, tags, steps, **settings):
    monkeypatch.setattr(drivers, "open_sandbox", lambda name: provider)
    (path := tmp_path / "exec" / "many.feature").parent.mkdir(exist_ok=True)
    scenarios = (f"@TEST-00{number} @MUST\nScenario: S{number}\n{steps}\n" for number in range(8))
    path.write_text(f"{tags}\nFeature: F\n" + "".join(scenarios))
    with bench.Bench(Settings(sandbox="py:x:y", **settings)) as opened:
        opened.start(requirements := read_feature(path))
        return [opened.result(each) for each in requirements]


@pytest.mark.usefixtures("judge")
def test_a_target_that_has_stopped_answering_is_not_waited_for_again_and_again(tmp_path, monkeypatch):
    never = threading.Event()
    dead = Boxes(lambda command: never.wait())
    dead.sign_of_life = lambda: raising(Unavailable("down"))("")
    steps = "Given a borrowed box\nThen it echoes a"
    results = all_results(dead, tmp_path, monkeypatch, "", steps, call_timeout=1, max_sandboxes=1)
    never.set()
    assert {each.status for each in results} == {"error"}
    assert [each.reason == "the target has stopped answering" for each in results] == [False] * 3 + [True] * 5


@pytest.mark.usefixtures("judge")
def test_the_cap_holds_when_cases_that_share_an_experiment_make_sandboxes_after_all(tmp_path, monkeypatch):
    boxes = Boxes(lambda command: time.sleep(0.05) or command.encode())
    steps = "Given two boxes\nThen it echoes a"
    results = all_results(boxes, tmp_path, monkeypatch, "@shares:pair @sandboxes:2", steps, max_sandboxes=4)
    assert {each.status for each in results} == {"pass"}
    assert boxes.peak <= 4


def test_a_driver_that_calls_exit_is_an_error(judge):
    assert judge(Boxes(raising(SystemExit(0)))).status == "error"
