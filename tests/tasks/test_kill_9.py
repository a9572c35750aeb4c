"""A real process is killed at seeded points, and a new one opens what it left."""

import contextlib
import multiprocessing
import random
import signal

import pytest

from sandcert_reference.platform import ReferencePlatform
from support import task_story as story
from support.task_providers import NoSandboxes

IN_MERGE = "writing the workspace"


def run_child(folder, store, fatal_point):
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["sandcert_reference.platform", "pytest"])
    ours, theirs = processes.Pipe(duplex=False)
    child = processes.Process(target=story.run_until_killed, args=(folder, store, fatal_point, theirs))
    child.start()
    theirs.close()
    heard = []
    with contextlib.suppress(EOFError):
        while True:
            heard.append(ours.recv())
    child.join()
    return child.exitcode, heard


def check_what_is_left(platform, workspace, heard):
    files = platform.workspaces.read(workspace).files
    if not platform.sessions.find(story.TASK).session_exists:
        assert "created" not in heard
        assert files == story.BEFORE
        story.create(platform, workspace)
    task = platform.tasks.get(story.TASK)
    merged = {each.status == "merged" for each in task.artifacts}
    assert (merged, files) in [({True}, story.RETURNED), ({False}, story.BEFORE)]
    assert "merged" not in heard or merged == {True}
    events = "\n".join(each.text for each in platform.sessions.events(task.session_id))
    for each in task.artifacts:
        assert each.persisted or f"delivered {each.path}" not in heard
        if each.persisted:
            assert platform.artifacts.fetch(story.TASK, each.path).files == {each.path: story.RETURNED[each.path]}
        if f"approved {each.path}" in heard:
            assert each.path in {approval.path for approval in task.approvals}
            assert f"Grace approved {each.path}" in events


@pytest.mark.parametrize("store", ["jsonl", "sqlite"])
def test_what_was_acknowledged_is_there_and_the_task_can_be_finished(tmp_path, store):
    status, heard = run_child(tmp_path / "whole", store, None)
    assert status == 0
    points = [each for each in heard if each in ("point", IN_MERGE)]
    first_write = points.index(IN_MERGE)
    assert points.count(IN_MERGE) == len(story.RETURNED)
    seeded = random.Random(store).sample(range(first_write), 8)

    for fatal_point in [*seeded, *range(first_write, len(points))]:  # and every point from the merge's first file on
        folder = tmp_path / str(fatal_point)
        status, heard = run_child(folder, store, fatal_point)
        assert status == -signal.SIGKILL
        with contextlib.closing(ReferencePlatform(folder, NoSandboxes())) as platform:
            check_what_is_left(platform, heard[0], heard)
            story.return_and_merge(platform)
            assert platform.workspaces.read(heard[0]).files == story.RETURNED
