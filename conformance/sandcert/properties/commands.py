"""Whatever is given to a command arrives, and whatever it prints comes back."""

import shlex

from hypothesis import strategies as st

from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import expect_equal
from sandcert.engine.search import for_all
from sandcert.engine.trial import Trial
from sandcert.properties.data import EVERY_BYTE_PIECE, EVERY_PIECE, byte_strings, texts
from sandcert.steps.exec.inputs import expect_sum, sees_variables, show_variables
from sandcert.steps.sandbox.shell import AMPLE, printf


def quoted_text_arrives(trial: Trial, sandbox: Sandbox, examples: int) -> None:
    def check(text: str) -> None:
        expect_sum(sandbox.run(f"printf %s {shlex.quote(text)} | md5sum", timeout=AMPLE), text.encode())

    for_all(trial, texts, check, examples=examples, always=[EVERY_PIECE])


def variables_arrive(trial: Trial, sandbox: Sandbox, examples: int) -> None:
    def check(values: list[str]) -> None:
        sees_variables(show_variables(sandbox, {f"SANDCERT_{at}": value for at, value in enumerate(values)}))

    for_all(trial, st.lists(texts, min_size=1, max_size=4), check, examples=examples, always=[[EVERY_PIECE]])


def input_arrives(trial: Trial, sandbox: Sandbox, examples: int) -> None:
    def check(data: bytes) -> None:
        expect_sum(sandbox.run("md5sum", timeout=AMPLE, stdin=data), data)

    for_all(trial, byte_strings, check, examples=examples, always=[EVERY_BYTE_PIECE])


def output_arrives(trial: Trial, sandbox: Sandbox, examples: int) -> None:
    def check(data: bytes) -> None:
        expect_equal(sandbox.run(printf(data), timeout=AMPLE).stdout, data, "stdout")

    for_all(trial, byte_strings, check, examples=examples, always=[EVERY_BYTE_PIECE])
