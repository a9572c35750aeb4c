"""Each sentence of the features, with the check that judges it. The folder is read once for all of them."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from functools import partial

from pytest_bdd import given, then

from sandcert.engine.checks import Mismatch, NotApplicable, NotTested
from sandcert.engine.threads import in_background
from sandcert.engine.trial import Trial
from sandcert.evidence.checks import (
    Judgement,
    apple,
    artifacts,
    contents,
    fields,
    of_each_task,
    of_folder,
    sessions,
    workspace,
)
from sandcert.evidence.folder import Reading, Trust, read
from sandcert.evidence.task import Task

_NAMED, _OBSERVED, _LONGEST = 3, 10, 400

_OF_FOLDER: dict[str, Callable[[Reading], Iterable[str]]] = {
    "it holds at least one task": contents.tasks_present,
    "every file is a plain file that can be read, and unpacked, within the limits": contents.files_readable,
    "no file or empty folder lies outside the tasks' folders": contents.no_strays,
    "no file or file name holds a credential's value, or a token of a well-known shape": contents.no_credentials,
    "no two tasks share a task id or a session id": fields.ids_unique,
}
_OF_EACH_TASK: dict[str, Callable[[Task], Iterable[str]]] = {
    "each task has task.json and both manifests, and all its records are well formed": contents.manifests_readable,
    "each file of a task is a record, a log, a listed artifact or in the workspace": contents.nothing_unlisted,
    "each credential is a variable's name with a reference that holds no password": contents.credentials_by_reference,
    "no input's source holds a password": contents.sources_without_passwords,
    "each task has an id, which both its manifests and its approvals carry": fields.one_task_id,
    "each input has a version and a source": fields.inputs_traceable,
    "each task's input version is the digest of its input manifest": fields.input_version_right,
    "each copy in inputs/ is listed and has its hash, and none is absent": fields.input_copies_right,
    "each artifact carries its task's id and the digest of its input manifest": fields.artifacts_bound,
    "no listed path is absolute, has .. or .git in it, or is another's double on some disk": fields.paths_safe,
    "each task has a platform, developer or operator as owner, named and not its own agent": fields.owner_named,
    "each failure has a handoff with an owner, a reason, what is kept and what to redo": fields.failures_handed_over,
    "some task lists an artifact": artifacts.any_listed,
    "each artifact that is staged, verified or merged is a file in artifacts/": artifacts.persisted_present,
    "each persisted artifact has the size and the SHA-256 that its manifest gives": artifacts.hashes_right,
    "no artifact that is expected, failed, rejected or lost is in artifacts/": artifacts.unreturned_absent,
    "each task that is done has all its artifacts persisted": artifacts.done_means_returned,
    "nothing is expected of a sandbox that is gone, and each failed return has a cause": artifacts.loss_recorded,
    "each verified archive is a whole tar of plain files with safe paths": artifacts.archives_safe,
    "each merged artifact has an approval of its exact bytes": workspace.merges_approved,
    "each approval names a person, who is not the task's own agent": workspace.approvers_are_people,
    "each approval is of a verified or merged artifact as it is now": workspace.approvals_current,
    "the workspace is its baseline, changed only by approved merges": workspace.only_approved_bytes,
    "each file of a merged artifact is in the workspace, unless people changed it since": workspace.merges_whole,
    "no merge replaced a file that had changed since it was taken as an input": workspace.merges_overwrite_nothing,
    "each task has a session log with events, none of them missing, moved or damaged": sessions.logs_undamaged,
    "each log carries its own task's id or session id, and no other task's": sessions.log_is_the_tasks,
    "each task whose sandbox is gone still has its own undamaged session log": sessions.log_outlives_sandbox,
    "no log has a torn tail, or stops in the middle of a turn": sessions.logs_end_cleanly,
    "each task says whether its sandbox exists, under another id than its session's": sessions.environment_told_apart,
    "each finished Apple task has its product, its build log and its receipt": apple.results_kept,
}
_WITH_TRUST: dict[str, Callable[[Task, Trust], Iterable[str]]] = {
    "each product's signature verifies, and is of the expected kind and Team ID": apple.product_signed,
    "each receipt is signed by a listed Mac, for this task, input version, product and log": apple.receipt_binds,
    "no task is Apple work if the configuration says that there is none": apple.declaration_true,
}


def _with_trust(reading: Reading, check: Callable[[Task, Trust], Iterable[str]]) -> Judgement:
    return of_each_task(reading, lambda task: check(task, reading.evidence.trust))


JUDGES: dict[str, Callable[[Reading], Judgement]] = {
    **{sentence: partial(of_folder, check=check) for sentence, check in _OF_FOLDER.items()},
    **{sentence: partial(of_each_task, check=check) for sentence, check in _OF_EACH_TASK.items()},
    **{sentence: partial(_with_trust, check=check) for sentence, check in _WITH_TRUST.items()},
}


def _read(trial: Trial, stack: contextlib.ExitStack) -> Reading:
    stop = threading.Event()
    stack.callback(stop.set)
    reading = in_background(lambda: read(trial.evidence, stop))
    while not wait([reading], 0.1).done:
        trial.sleep(0)  # so that Ctrl-C ends a long reading
    return reading.result()


@given("the evidence folder", target_fixture="reading")
def the_folder(trial: Trial) -> Reading:
    reading = trial.once(_read)
    trial.observe(f"{len(reading.tasks):,} tasks, {sum(len(task.files) for task in reading.tasks):,} files")
    if unset := sorted(name for name in reading.variables if name.isidentifier() and not trial.evidence.value_of(name)):
        trial.observe(reading.search.mask(f"no value to search for: {', '.join(unset[:_OBSERVED])}")[:_LONGEST])
    return reading


def _define(sentence: str, judge: Callable[[Reading], Judgement]) -> None:
    @then(sentence, stacklevel=2)  # pytest-bdd keeps a step in the scope that defines it: the module
    def step(trial: Trial, reading: Reading) -> None:
        judgement = judge(reading)
        lines = judgement.findings or judgement.unknown
        # Masked before it is cut: half a credential could not be recognised.
        shown = [reading.search.mask(line)[:_LONGEST].replace("\n", "\\n") for line in lines[:_OBSERVED]]
        summary = "; ".join(shown[:_NAMED]) + (f"; and {len(lines) - _NAMED:,} more" if len(lines) > _NAMED else "")
        for line in shown[_NAMED:]:
            trial.observe(line)
        if judgement.findings:
            raise Mismatch(f"that {sentence}", summary)
        if judgement.unknown:
            raise NotTested(summary)
        if not judgement.judged:
            raise NotApplicable(judgement.no_ground)


for _sentence, _judge in JUDGES.items():
    _define(_sentence, _judge)
