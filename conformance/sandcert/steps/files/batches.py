"""Tables of files.

A row has a `path`, a `content` or both. Without a path it gets a plain one; without content, one that no other row
has. `lands at` is where commands find the file, if not under the same words. `{here}` is the working directory.
"""

from collections.abc import Mapping, Sequence
from typing import cast

from pytest_bdd import given, parsers, then, when

from sandcert.contract.capabilities import ReadsText
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotApplicable, Outcome, expect, expect_equal
from sandcert.engine.trial import Trial
from sandcert.steps.files.disk import File, expect_content, expect_on_disk, make
from sandcert.steps.sandbox.shell import data_of, refused
from sandcert.steps.sandbox.tables import attempt_each, naming, records, width

Writes = list[tuple[File, Outcome[None]]]


def files_of(trial: Trial, rows: Sequence[Mapping[str, str]], here: str = "") -> list[File]:
    def one(number: int, row: Mapping[str, str]) -> File:
        path = data_of(trial, row.get("path", f'"@file{number}"')).decode().replace("{here}", here.rstrip("/"))
        content = data_of(trial, row["content"]) if "content" in row else trial.unique(str(number)).encode()
        place = data_of(trial, row["lands at"]).decode() if "lands at" in row else path
        return File(path, content, " holding ".join(row[name] for name in ("path", "content") if name in row), place)

    return [one(number, row) for number, row in enumerate(rows)]


def write_all(trial: Trial, sandbox: Sandbox, files: Sequence[File]) -> Writes:
    return attempt_each(lambda file: sandbox.write(file.path, file.content), files, width(trial))


def read_all(trial: Trial, sandbox: Sandbox, files: Sequence[File]) -> list[tuple[File, Outcome[bytes]]]:
    return attempt_each(lambda file: sandbox.read(file.path), files, width(trial))


def within_limit(trial: Trial, files: list[File]) -> list[File]:
    largest = trial.limit("max_file_bytes", float("inf"))
    if not (allowed := [each for each in files if len(each.content) <= largest]):
        raise NotApplicable(f"the target declares files of at most {largest:,.0f} bytes")
    return allowed


@when("each of these is written:", target_fixture="writes")
def writes_each(trial: Trial, sandbox: Sandbox, datatable: list[list[str]], here: str = "") -> Writes:
    return write_all(trial, sandbox, within_limit(trial, files_of(trial, records(datatable), here)))


@when(parsers.re(r"files of noise are written with these sizes in bytes: (?P<sizes>.+)"), target_fixture="writes")
def writes_sizes(trial: Trial, sandbox: Sandbox, sizes: str) -> Writes:
    return writes_each(trial, sandbox, [["content"], *([f"{size} bytes of noise"] for size in sizes.split(", "))])


@when(parsers.parse("{count:d} small files are written, several at a time"), target_fixture="writes")
def writes_many(trial: Trial, sandbox: Sandbox, count: int) -> Writes:
    return writes_each(trial, sandbox, [["path"], *([f'"@many{number}"'] for number in range(count))])


@then("commands find exactly that in each file")
def commands_find(sandbox: Sandbox, writes: Writes) -> None:
    for file, outcome in writes:
        with naming(f"the write of {file.label}"):
            outcome.value()
    expect_on_disk(sandbox, [file for file, _ in writes])


@then("reading each gives exactly what was written")
def reads_back(trial: Trial, sandbox: Sandbox, writes: Writes) -> None:
    reads_give(trial, sandbox, [file for file, outcome in writes if outcome.error is None])


@then("each write raised an error, or commands find exactly that in its file")
def refused_or_found(sandbox: Sandbox, writes: Writes) -> None:
    commands_find(sandbox, [(file, outcome) for file, outcome in writes if not refused(outcome)])


@then("all the writes raised an error, or none did")
def all_or_none(writes: Writes) -> None:
    failed = [f"{file.label}: {outcome}" for file, outcome in writes if outcome.error]
    expect(len(failed) in (0, len(writes)), "the writes to be treated alike", f"only some failed, as {failed[:1]}")


@then("each write raised an error")
def each_refused(writes: Writes) -> None:
    for file, outcome in writes:
        expect(refused(outcome), f"the write of {file.label} to raise an error", str(outcome))


@given("commands have made these files:", target_fixture="made")
def made_by_commands(trial: Trial, sandbox: Sandbox, datatable: list[list[str]], here: str = "") -> list[File]:
    files = files_of(trial, records(datatable), here)
    make(sandbox, files)
    expect_on_disk(sandbox, files)
    return files


@then("reading each gives exactly what it holds")
def reads_give(trial: Trial, sandbox: Sandbox, made: Sequence[File]) -> None:
    for file, outcome in read_all(trial, sandbox, made):
        with naming(file.label):
            expect_content(outcome.value(), file)


@then("each of these reads gives its content:")
def reads_table(trial: Trial, sandbox: Sandbox, datatable: list[list[str]]) -> None:
    reads_give(trial, sandbox, within_limit(trial, files_of(trial, records(datatable))))


@then(parsers.re("each of these reads gives its content, or an error(?P<found> other than FileNotFoundError)?:"))
def reads_or_refusals(
    trial: Trial, sandbox: Sandbox, found: str | None, datatable: list[list[str]], here: str = ""
) -> None:
    for file, outcome in read_all(trial, sandbox, files_of(trial, records(datatable), here)):
        if not refused(outcome) or (found and isinstance(outcome.error, FileNotFoundError)):
            with naming(file.label):
                expect_content(outcome.value(), file)


@then(parsers.re(r"reading each of these raises (?P<error>FileNotFoundError|an error):"))
def reads_raise(trial: Trial, sandbox: Sandbox, error: str, datatable: list[list[str]]) -> None:
    for file, outcome in read_all(trial, sandbox, files_of(trial, records(datatable))):
        right = refused(outcome) if error == "an error" else isinstance(outcome.error, FileNotFoundError)
        expect(right, f"reading {file.label} to raise {error}", str(outcome))


@then("reading each as text gives the same characters")
def reads_text(trial: Trial, sandbox: Sandbox, writes: Writes) -> None:
    reader = cast(ReadsText, sandbox)
    for file, outcome in attempt_each(lambda file: reader.read_text(file.path), [f for f, _ in writes], width(trial)):
        with naming(file.label):
            expect_equal(outcome.value(), file.content.decode(), "the text")
