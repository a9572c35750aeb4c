"""Times the platform calls whose input can grow, through a driver, on a small input and on one ten times as large.

python benchmarks/platform_calls.py [--no-heading] [TARGET...]     # default: the reference platform, in process

It prints a Markdown table of medians in milliseconds, for the topics that the target has. The last column is the CPU
time of this process alone: where the platform runs in another, that is the driver's share.
"""

import argparse
import contextlib
import hashlib
import secrets
import tempfile
import time
from pathlib import Path

from sandbox_calls import medians, whole

from sandcert.contract.manifests import HandoffOwner
from sandcert.contract.platform import implemented
from sandcert.contract.platform.artifacts import Delivery
from sandcert.contract.platform.governance import DecisionFilter
from sandcert.contract.platform.machines import MachineSetup
from sandcert.contract.platform.tasks import Expected, TaskSpec
from sandcert.drivers import open_platform, open_sandbox

OWNER = HandoffOwner(role="operator", name="benchmark")
PAGE = 100


def new_session(platform, stack):
    session = platform.sessions.open(f"task-{secrets.token_hex(4)}", OWNER, 600).session_id
    stack.callback(platform.sessions.destroy_environment, session)
    return session


def new_admin(platform, stack):
    organisation = platform.organisations.create(f"benchmark-{secrets.token_hex(4)}")
    stack.callback(platform.organisations.remove, organisation)
    return platform.organisations.add_user(organisation, "admin", "admin")


def new_machine(platform, stack, files):
    owner = new_admin(platform, stack).id
    machine = platform.machine_lab.attach(owner, MachineSetup(files=files, mode="strict")).sandbox_id
    stack.callback(platform.machine_lab.remove, machine)
    return owner, machine


def long_session(platform, stack, turns):
    session = new_session(platform, stack)
    for _ in range(turns):
        platform.sessions.run(session, "echo turn")
    return {
        "`sessions.events`": lambda: platform.sessions.events(session),
        "`sessions.run`, each further turn": lambda: platform.sessions.run(session, "echo turn"),
    }


def long_output(platform, stack, size):
    session = new_session(platform, stack)
    return {"`sessions.run`": lambda: whole(platform.sessions.run(session, f"yes text | head -c {size}").output, size)}


def large_artifact(platform, stack, size):
    data, expected = secrets.token_hex(size // 2).encode(), (Expected(path="log", kind="log"),)
    task, workspace = f"task-{secrets.token_hex(4)}", platform.workspaces.create()
    spec = TaskSpec(task_id=task, workspace_id=workspace, handoff_owner=OWNER, expected=expected)
    version, sha256 = platform.tasks.create(spec).input_version, hashlib.sha256(data).hexdigest()
    delivery = Delivery(path="log", data=data, task_id=task, input_version=version, sha256=sha256, size=size)
    return {
        "`artifacts.deliver`": lambda: platform.artifacts.deliver(task, delivery),
        "`artifacts.fetch`": lambda: whole(platform.artifacts.fetch(task, "log").files["log"], size),
    }


def large_file(platform, stack, size):
    data, (owner, machine) = secrets.token_bytes(size), new_machine(platform, stack, {})
    return {
        "`machines.write`": lambda: platform.machines.write(owner, machine, "file", data),
        "`machines.read`": lambda: whole(platform.machines.read(owner, machine, "file"), size),
    }


def large_folder(platform, stack, count):
    owner, machine = new_machine(platform, stack, {f"work/folder/{number}": b"" for number in range(count)})
    return {"`machines.list_files`": lambda: whole(platform.machines.list_files(owner, machine, "folder"), count)}


def many_sandboxes(platform, stack, count):
    admin = new_admin(platform, stack)
    for number in range(count):
        platform.enrollment.invite(platform.organisations.add_user(admin.organisation, f"user {number}", "member").id)
    return {"`machines.visible`": lambda: whole(platform.machines.visible(admin.id), count)}


def many_decisions(platform, stack, count):
    owner, machine = new_machine(platform, stack, {"work/file": b""})
    for _ in range(count):
        platform.machines.read(owner, machine, "file")
    platform.machine_lab.flush(machine)

    def every_page():
        found, cursor = [], None
        while cursor or not found:
            page = platform.decisions.search(owner, DecisionFilter(sandbox_id=machine), PAGE, cursor)
            assert page.decisions, "a page is empty"
            found += page.decisions
            cursor = page.next
        whole(found, count)

    return {"`decisions.search`, every page": every_page}


# What sets up an input and names the calls on it; the topics that it needs; the small size, and its unit.
INPUTS = [
    (long_session, {"sessions"}, 20, "turns"),
    (long_output, {"sessions"}, 10**4, "bytes of output"),
    (large_artifact, {"workspaces", "tasks", "artifacts"}, 10**6, "bytes"),
    (large_file, {"organisations", "machine_lab", "machines"}, 10**6, "bytes"),
    (large_folder, {"organisations", "machine_lab", "machines"}, 500, "files"),
    (many_sandboxes, {"organisations", "enrollment", "machines"}, 100, "sandboxes"),
    (many_decisions, {"organisations", "machine_lab", "machines", "decisions"}, 200, "decisions"),
]


def rows(platform):
    for set_up, topics, small, unit in INPUTS:
        if topics <= implemented(platform):
            with contextlib.ExitStack() as stack:
                sizes = [set_up(platform, stack, size) for size in (small, 10 * small)]
                for name in sizes[0]:
                    calls = [each[name] for each in sizes]
                    times = [
                        medians(lambda call: call(), calls, clock) for clock in (time.perf_counter, time.process_time)
                    ]
                    yield name, f"{small:,}; {10 * small:,} {unit}", *(f"{a:.1f}; {b:.1f}" for a, b in times)


def print_rows(target):
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:

        def provider():
            return stack.enter_context(contextlib.closing(open_sandbox(None)))

        platform = open_platform(target, Path(folder), provider)
        stack.callback(getattr(platform, "close", lambda: None))
        for row in rows(platform):
            print(f"| `{(target or 'reference').partition(':')[0]}` |", " | ".join(row), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=[None], metavar="TARGET")
    parser.add_argument("--no-heading", action="store_true", help="to add rows to a table")
    options = parser.parse_args()
    if not options.no_heading:
        print("| target | call | input | time | CPU time here |\n|---|---|---|--:|--:|")
    for target in options.targets:
        print_rows(target)


if __name__ == "__main__":
    main()
