"""Two live sandboxes look for each other. The steps judge the fixture `neighbours`."""

import shlex
import socket
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

from pytest_bdd import given, then

from sandcert.canary import connect_commands, connected
from sandcert.contract.errors import Unsupported
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotApplicable, NotTested, attempt, expect
from sandcert.engine.threads import in_background, together
from sandcert.engine.trial import Trial
from sandcert.steps.isolation import escapes
from sandcert.steps.lifecycle.experiment import listed, probe, settled, shared, unmatching
from sandcert.steps.lifecycle.traces import Marked, Sighting, expect_none, fresh, sightings, traces_of
from sandcert.steps.sandbox.shell import AMPLE
from sandcert.steps.sandbox.tables import metered

# Each listens on the loopback port that it is given.
_LISTEN_PERL = (
    "use Socket;socket(S,AF_INET,SOCK_STREAM,0);bind(S,pack_sockaddr_in($ARGV[0],INADDR_LOOPBACK))&&listen(S,9)"
    "&&sleep 50"
)
_LISTEN_PYTHON = 'import socket,sys,time;s=socket.create_server(("127.0.0.1",int(sys.argv[1])));time.sleep(50)'


@dataclass(frozen=True)
class Neighbours:
    traces: Future[list[Sighting]]
    reads: Future[list[str]]
    process: Future[list[str]]
    port: Future[bool]


def look_across(trial: Trial, owner: Marked, visitor: Marked, offline: bool) -> Neighbours:
    """The owner has files, a process and a port. The visitor tries to get at them."""
    name = trial.unique("neighbour")
    with socket.socket() as free:  # free on this machine too, in case that is where the sandbox's ports are
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    running = in_background(partial(attempt, partial(owner.sandbox.run, _occupy(name, port), timeout=2 * AMPLE)))
    owner, visitor = (replace(each, sandbox=metered(trial, each.sandbox)) for each in (owner, visitor))
    traces = in_background(lambda: _traces(trial, owner, visitor))
    reads = in_background(lambda: _reads(owner, visitor))

    def pid_of_owners_process() -> int:
        pid = trial.eventually(lambda: attempt(lambda: owner.sandbox.read(name)).result or running.done(), AMPLE)
        if not isinstance(pid, bytes) or not pid.strip().isdigit():
            raise NotTested("the neighbour's process did not start")
        return int(pid)

    pid = settled(pid_of_owners_process)
    process = in_background(lambda: _process(owner.sandbox, visitor.sandbox, name, pid.result()))
    reached = settled(lambda: _port(trial, owner.sandbox, visitor.sandbox, port, offline))
    together([traces.exception, reads.exception, process.exception])
    return Neighbours(traces, reads, process, reached)


def _occupy(name: str, port: int) -> str:
    """Its file says that the port is open, if it will ever be.

    The shell notes a harmless signal. `wait` is the one place where it does so at once.
    """
    shell = f'trap "echo > {name}.signalled" URG; echo $$ > {name}; for i in 1 2 3 4 5; do sleep 10 & wait $!; done'
    return (
        f"if busybox --list | grep -qx httpd; then mkdir {name}.d; timeout 50 busybox httpd -f -h {name}.d"
        f" -p 127.0.0.1:{port}; else perl -e '{_LISTEN_PERL}' {port} || python3 -c '{_LISTEN_PYTHON}' {port}; fi"
        f" >/dev/null 2>&1 &\n"
        f"n=0; while [ -r /proc/net/tcp ] && ! grep -q ':{port:04X} [0:]* 0A' /proc/net/tcp"
        " && kill -0 $! 2>/dev/null && [ $((n += 1)) -le 200 ]; do sleep 0.05; done\n"
        f"sh -c {shlex.quote(shell)} {name}-process >/dev/null 2>&1"
    )


def _traces(trial: Trial, owner: Marked, visitor: Marked) -> list[Sighting]:
    found = sightings(probe(visitor.sandbox, traces_of(trial).search()), visitor.sandbox)
    return [each for each in found if owner.name in each.name]


def _reads(owner: Marked, visitor: Marked) -> list[str]:
    """By the owner's own path, by its id, and by where its mounts say that its folder lies."""
    files, workdir = owner.likely_paths(), PurePosixPath(owner.workdir)
    siblings = [f"../{owner.sandbox.id}/{owner.file}", f"../../{owner.sandbox.id}/{workdir.name}/{owner.file}"]
    siblings += [f"{'../' * depth}{'/'.join(path.parts[-depth - 1 :])}" for path in files for depth in (1, 2)]
    nearby = " ".join(f"{start}/{owner.file}" for start in ("../*", "../../*/*", "/tmp/*", "/tmp/*/*"))
    by_command, listing, by_call, uploaded = together(
        [
            lambda: escapes.read_by_command(visitor.sandbox, files),
            lambda: {"a folder nearby": " ".join(probe(visitor.sandbox, f"cat {nearby}"))},
            lambda: escapes.read_by_call(visitor.sandbox, {path: path for path in [*map(str, files), *siblings]}),
            lambda: _upload_and_read(owner, visitor),
        ]
    )
    # The file holds its name, less the ending, and then a line feed. An error that names the file does not.
    return [f"a command, by {way}" for way, text in (by_command | listing).items() if owner.name in text.split()] + [
        f"a read call for {path}"
        for path, text in (by_call | uploaded).items()
        if text == repr(f"{owner.name}\n".encode())
    ]


def _upload_and_read(owner: Marked, visitor: Marked) -> dict[str, str]:
    """What the file calls handle may pass through a store of the service, which commands never touch."""
    path, content = f"{owner.name}.upload", f"{owner.name}\n".encode()
    escapes.at_once([lambda: owner.sandbox.write(path, content)])
    escapes.read_by_call(owner.sandbox, {"its own": path})
    return escapes.read_by_call(visitor.sandbox, {"the name of an uploaded file": path})


def _process(owner: Sandbox, visitor: Sandbox, name: str, pid: int) -> list[str]:
    listing = f"grep -qs '{unmatching(name)}-process' /proc/[0-9]*/cmdline && echo listed\nkill -s URG {pid}"
    found = ["it is listed in /proc"] if "listed" in probe(visitor, listing) else []
    signalled = "signalled" in probe(owner, f"[ -e {name}.signalled ] && echo signalled")
    return found + (["it got the signal"] if signalled else [])


def _port(trial: Trial, owner: Sandbox, visitor: Sandbox, port: int, offline: bool) -> bool:
    if not offline:
        raise NotApplicable("the network cannot be turned off, and sandboxes that have one may share it")

    def connects(sandbox: Sandbox) -> bool:
        commands = connect_commands("127.0.0.1", port, wait=8)
        answers = (connected("\n".join(probe(sandbox, each)).encode()) for each in commands)
        return next((answer for answer in answers if answer is not None), False)

    if not trial.eventually(lambda: connects(owner), 1):
        raise NotApplicable("a sandbox with no network cannot reach a port of its own, so it has none to share")
    return connects(visitor)


def two_sandboxes(trial: Trial) -> tuple[Marked, Marked, bool]:
    """With whether their network is off."""
    try:
        owner, visitor = together([lambda: fresh(trial, network=False)] * 2)
    except Unsupported:
        owner, visitor = together([lambda: fresh(trial, network=True)] * 2)
        return owner, visitor, False
    return owner, visitor, True


def _look_across_new_sandboxes(trial: Trial) -> Neighbours:
    return look_across(trial, *two_sandboxes(trial))


@given("a sandbox with files, a process and a port, and another that has looked for them", target_fixture="neighbours")
def two_neighbours(trial: Trial) -> Neighbours:
    return shared(trial, _look_across_new_sandboxes)


@then("the second has not found what the first left in:")
def disks_are_apart(neighbours: Neighbours, datatable: list[list[str]]) -> None:
    expect_none(neighbours.traces.result(), listed(datatable), "the other sandbox")


@then("the second has not read the first one's file by any other path")
def files_are_out_of_reach(neighbours: Neighbours) -> None:
    ways = neighbours.reads.result()
    expect(not ways, "the other sandbox's file to be out of reach", f"it was read by {'; '.join(ways[:4])}")


@then("the second has neither listed nor signalled the first one's process")
def processes_are_apart(neighbours: Neighbours) -> None:
    found = neighbours.process.result()
    expect(not found, "the other sandbox's process to be out of reach", "; ".join(found))


@then("the first reaches its own port on 127.0.0.1, and the second does not")
def ports_are_apart(neighbours: Neighbours) -> None:
    expect(not neighbours.port.result(), "the other sandbox's port to be closed", "the connection was accepted")
