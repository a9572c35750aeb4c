"""One task from start to merge on the reference platform, also in a process that kills itself on the way."""

import itertools
import os
import signal

import sqlalchemy as sa

from sandcert.contract.manifests import HandoffOwner, InputFile, digest
from sandcert.contract.platform.artifacts import Delivery
from sandcert.contract.platform.tasks import Expected, Files, TaskSpec
from sandcert_reference.platform import ReferencePlatform
from support.task_providers import NoSandboxes

TASK = "task-1"
OWNER = HandoffOwner(role="developer", name="Ada")
BEFORE = {"app.py": b"v1"}
RETURNED = {"app.py": b"v2", "logs/build.log": b"\xff log", "report.xml": b"<ok/>"}


def new_workspace(platform):
    workspace = platform.workspaces.create()
    platform.workspaces.write(workspace, Files(files=BEFORE))
    return workspace


def create(platform, workspace, expected=None, **fields):
    inputs = [InputFile(path="app.py", version="r1", sha256=digest(b"v1"), source="git")]
    expected = expected or [Expected(path=path, kind="report") for path in RETURNED]
    spec = TaskSpec(
        task_id=TASK, workspace_id=workspace, handoff_owner=OWNER, inputs=inputs, expected=expected, **fields
    )
    return platform.tasks.create(spec)


def deliver(platform, path, data):
    version = platform.tasks.get(TASK).input_version
    delivery = Delivery(path=path, data=data, task_id=TASK, input_version=version, sha256=digest(data), size=len(data))
    return platform.artifacts.deliver(TASK, delivery)


def return_and_merge(platform, acknowledge=lambda step: None):
    for path, data in RETURNED.items():
        deliver(platform, path, data)
        acknowledge(f"delivered {path}")
        platform.artifacts.verify(TASK, path)
        platform.artifacts.approve(TASK, path, digest(data), "Grace")
        acknowledge(f"approved {path}")
    platform.artifacts.merge(TASK, tuple(RETURNED))
    acknowledge("merged")


def run_until_killed(folder, store, fatal_point, pipe):
    """A point is the moment before any SQL statement, commit or flush to disk. Tells the parent how far it got."""
    os.environ["SANDCERT_SESSION_STORE"] = store
    platform = ReferencePlatform(folder, NoSandboxes())
    workspace = new_workspace(platform)
    pipe.send(workspace)
    points, fsync = itertools.count(), os.fsync

    def point(*arguments):
        if next(points) == fatal_point:
            os.kill(os.getpid(), signal.SIGKILL)

    def tell(connection, cursor, statement, *arguments):
        pipe.send("writing the workspace" if statement.startswith("INSERT INTO workspace_files") else "point")
        point()

    def flush(descriptor=None):
        pipe.send("point")
        point()

    sa.event.listen(platform.site.database.engine, "before_cursor_execute", tell)
    sa.event.listen(platform.site.database.engine, "commit", flush)
    os.fsync = lambda descriptor: (flush(), fsync(descriptor))
    create(platform, workspace)
    pipe.send("created")
    return_and_merge(platform, pipe.send)
