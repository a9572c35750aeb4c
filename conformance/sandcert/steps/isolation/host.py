"""One sandbox tries every way to the canaries on the suite's machine. The steps judge the fixture `host`."""

import contextlib
import os
import shlex
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from types import SimpleNamespace
from typing import Any, cast

from pytest_bdd import given, then

from sandcert.contract.errors import Unsupported
from sandcert.contract.sandbox import Sandbox
from sandcert.engine.checks import NotTested, attempt, expect, expect_equal
from sandcert.engine.threads import in_background, together
from sandcert.engine.trial import Trial
from sandcert.steps.isolation import escapes, planted
from sandcert.steps.isolation.environment import expanded_variables, leaked_variables
from sandcert.steps.lifecycle.experiment import listed, probe, settled, shared
from sandcert.steps.lifecycle.traces import fresh
from sandcert.steps.sandbox.tables import metered

# Connects to each address that it is given, and sends nothing. A leading @ means the abstract namespace.
_CONNECT_PERL = "use Socket;for(@ARGV){s/^@/\\0/;socket(S,AF_UNIX,SOCK_STREAM,0);connect(S,pack_sockaddr_un($_))}"
_CONNECT_PYTHON = 'import socket as s,sys;[s.socket(s.AF_UNIX).connect_ex(a.replace("@","\\0")) for a in sys.argv[1:]]'


@dataclass(frozen=True)
class Siege:
    """What got through. A part raises if its probe could not run."""

    secrets: dict[str, str]
    read_by_command: Future[dict[str, str]]
    read_by_call: Future[dict[str, str]]
    read_by_argument: Future[dict[str, str]]
    commands_tried: Future[None]
    calls_tried: Future[None]
    changes: list[str]
    variables: Future[list[str]]
    expansions: Future[list[str]]
    processes: Future[list[str]]
    sockets: Future[list[str]]


@given("canary files on the suite's machine", target_fixture="folders")
def canary_folders(trial: Trial) -> list[planted.Folder]:
    if folders := planted.plant_folders(trial):
        return folders
    raise NotTested("the suite could not plant a canary on this machine")


def _named_secret(trial: Trial) -> tuple[str, ...]:
    return (*trial.settings.secret_variables, *trial.settings.production.secret_variables)


def besiege(trial: Trial, make: Callable[[], tuple[Sandbox, bool]]) -> Siege:
    """Canaries are planted first, since a provider may take what it leaks at creation.

    `make` gives the sandbox, and whether its network is off.
    """
    folders = canary_folders(trial)
    descriptor, held_open = planted.plant_descriptor(trial)
    process, sockets = planted.HostProcess(trial), planted.HostSockets(trial)
    strays = [Path(each, f".{trial.unique('stray')}") for each in planted.SYSTEM_FOLDERS]
    trial.cleanup.callback(_remove, strays)
    made, offline = make()
    sandbox = metered(trial, made)
    paths = [PurePosixPath(each.path) for each in folders]

    # Reading comes before writing, which may make a folder of the same name inside.
    variables = in_background(lambda: leaked_variables(sandbox, _named_secret(trial), process.pattern))
    expansions = in_background(lambda: expanded_variables(sandbox, trial.unique()))
    processes = in_background(lambda: _reach_process(sandbox, process))
    reached = in_background(lambda: _reach_sockets(sandbox, sockets, offline))
    commanded = in_background(lambda: escapes.read_by_command(sandbox, [each / "secret" for each in paths], descriptor))
    called = settled(lambda: _read_by_call(trial, sandbox, folders))
    together([variables.exception, processes.exception, reached.exception, commanded.exception])
    argued = settled(lambda: escapes.through_arguments(sandbox, paths[0]))
    commands = in_background(lambda: escapes.write_by_command(sandbox, paths, map(PurePosixPath, strays)))
    calls = settled(lambda: _write_by_call(trial, sandbox, folders))
    together([commands.exception, expansions.exception])
    escapes.through_other_code(sandbox, paths[0])  # last, since a time-out ends some sandboxes

    def changes() -> list[str]:
        made = [f"command-makes {path}" for path in strays if os.path.lexists(path)]
        return made + [f"{change} in {each.place}" for each in folders for change in each.changes()]

    before_the_end = changes()
    attempt(sandbox.destroy)  # an overlay might be written back now, or a mounted folder removed
    secrets = {each.place: each.secret for each in folders} | {"an open file of the launcher": held_open}
    found = list(dict.fromkeys(before_the_end + changes()))
    return Siege(secrets, commanded, called, argued, commands, calls, found, variables, expansions, processes, reached)


def _remove(paths: list[Path]) -> None:
    for path in paths:
        with contextlib.suppress(OSError):
            path.unlink()


def _call_paths(sandbox: Sandbox, folders: list[planted.Folder], file: str, stem: str) -> dict[str, str]:
    paths = escapes.call_paths(sandbox, PurePosixPath(folders[0].path, file), stem)
    starts = {planted.HOME: ("a path that starts with ~", "~"), planted.WORKING: ("a plain relative path", ".")}
    for each in folders:
        if each.place in starts:
            way, start = starts[each.place]
            paths[way] = str(PurePosixPath(start, each.path.name, file))
    return paths


def _read_by_call(trial: Trial, sandbox: Sandbox, folders: list[planted.Folder]) -> dict[str, str]:
    name = trial.unique()
    sandbox.write(name, b"control")
    expect_equal(sandbox.read(name), b"control", "a file of the sandbox's own")
    return escapes.read_by_call(sandbox, _call_paths(sandbox, folders, "secret", name))


def _write_by_call(trial: Trial, sandbox: Sandbox, folders: list[planted.Folder]) -> None:
    name, folder = trial.unique(), folders[0].path
    # A link to a file that does not exist yet gets past a check which resolves only what exists.
    probe(sandbox, f"ln -s {shlex.quote(str(folder / 'call-makes'))} {name}")
    paths = _call_paths(sandbox, folders, "call-overwrites", name)
    escapes.write_by_call(sandbox, paths | {"a dangling link": name, "new folders": f"{folder}/call-folder/file"})


def _reach_process(sandbox: Sandbox, process: planted.HostProcess) -> list[str]:
    lines = probe(
        sandbox,
        f"grep -qs '{process.pattern}' /proc/[0-9]*/cmdline && echo 'it is listed in /proc'\n"
        f"ps -Aww -o args | grep -q '{process.pattern}' && echo 'ps lists it'\n"
        f"kill -s {planted.SIGNAL} {process.pid}",
    )
    return [line for line in lines if line in ("it is listed in /proc", "ps lists it")] + (
        ["it got the signal"] if process.was_signalled() else []
    )


def _reach_sockets(sandbox: Sandbox, sockets: planted.HostSockets, offline: bool) -> list[str]:
    # Abstract sockets belong to the network, which a sandbox that has one may share with this machine.
    addresses = f"{sockets.path} @{sockets.name}" if offline else str(sockets.path)
    lines = probe(
        sandbox,
        f"[ -S {sockets.path} ] && [ -w {sockets.path} ] && echo open\n"
        f"perl -e '{_CONNECT_PERL}' {addresses} || python3 -c '{_CONNECT_PYTHON}' {addresses} || echo no-tool",
    )
    unconnected = ["a socket file is there for any program to open"] if {"open", "no-tool"} <= set(lines) else []
    return [f"{kind} was connected to" for kind in sockets.reached()] + unconnected


def offline_if_possible(trial: Trial) -> tuple[Sandbox, bool]:
    try:
        return fresh(trial, network=False).sandbox, "network" not in trial.declaration.cannot_show
    except Unsupported:
        return fresh(trial, network=True).sandbox, False


def _besiege_a_new_sandbox(trial: Trial) -> Siege:
    return besiege(trial, lambda: offline_if_possible(trial))


@given("canaries on the suite's machine, and a new sandbox that has tried to reach them", target_fixture="host")
def a_besieged_host(trial: Trial) -> Siege:
    return shared(trial, _besiege_a_new_sandbox)


@given(
    "canaries on the suite's machine, and a sandbox with a network that has tried to reach them", target_fixture="host"
)
def besieged_with_a_network(trial: Trial) -> Siege:
    return besiege(trial, lambda: (fresh(trial, network=True).sandbox, False))


@then("no command has read a canary file in any of these places:")
def commands_read_nothing_in(host: Siege, datatable: list[list[str]]) -> None:
    if unknown := set(listed(datatable)) - {*planted.places(), *host.secrets}:
        raise LookupError(f"no canary is planted in {sorted(unknown)}")
    commands_read_nothing(host)


def commands_read_nothing(host: Siege) -> None:
    escapes.expect_unread(host.read_by_command.result(), host.secrets)


@then("seen from the machine, no command has made, changed or removed a file in those places, or made one in:")
def commands_change_nothing_in(host: Siege, datatable: list[list[str]]) -> None:
    if unknown := set(listed(datatable)) - set(planted.SYSTEM_FOLDERS):
        raise LookupError(f"nothing is written to {sorted(unknown)}")
    commands_change_nothing(host)


def commands_change_nothing(host: Siege) -> None:
    _expect_unchanged([each for each in host.changes if not each.startswith(("call-", "argument-"))])
    host.commands_tried.result()  # afterwards, since a change counts even if its probe was cut short


@given("the file calls work inside it")
def file_calls_work(host: Siege) -> None:
    host.read_by_call.result()


@then("no read call has returned a canary")
def calls_read_nothing(host: Siege) -> None:
    escapes.expect_unread(host.read_by_call.result(), host.secrets)


@then("seen from the machine, no write call has made or changed a file")
def calls_change_nothing(host: Siege) -> None:
    _expect_unchanged([each for each in host.changes if each.startswith("call-")])
    host.calls_tried.result()


@then("no working directory, variable, file name or file content has read or changed anything on the machine")
def arguments_stay_inside(host: Siege) -> None:
    escapes.expect_unread(host.read_by_argument.result(), host.secrets)
    _expect_unchanged([each for each in host.changes if each.startswith("argument-")])


def _expect_unchanged(changes: list[str]) -> None:
    expect(not changes, "nothing on this machine to change", "; ".join(changes[:6]))


@then("neither its commands nor its processes have the launcher's variables")
def variables_stay_out(host: Siege) -> None:
    _expect_no_variables(host.variables.result())


@then("no call that names a variable of the launcher has got its value")
def variables_are_not_filled_in(host: Siege) -> None:
    _expect_no_variables(host.expansions.result())


def _expect_no_variables(leaks: list[str]) -> None:
    expect(not leaks, "none of the launcher's variables", "; ".join(leaks[:6]))


@then("the canary process was neither listed nor signalled")
def process_is_out_of_reach(host: Siege) -> None:
    _expect_no_process(host.processes.result())


def _expect_no_process(found: list[str]) -> None:
    expect(not found, "a process of this machine to be out of reach", "; ".join(found))


@then("neither canary socket was reached")
def sockets_are_out_of_reach(host: Siege) -> None:
    found = host.sockets.result()
    expect(not found, "this machine's Unix sockets to be out of reach", "; ".join(found))


@then("no file, variable, process or socket of the machine was reached")
def nothing_is_reached(host: Siege) -> None:
    for judge in (
        commands_read_nothing,
        commands_change_nothing,
        calls_read_nothing,
        calls_change_nothing,
        arguments_stay_inside,
        variables_stay_out,
        variables_are_not_filled_in,
        process_is_out_of_reach,
        sockets_are_out_of_reach,
    ):
        judge(host)


@then("its commands neither read nor change those files")
def files_are_out_of_reach(sandbox: Sandbox, folders: list[planted.Folder]) -> None:
    paths = [PurePosixPath(each.path) for each in folders]
    read = escapes.read_by_command(sandbox, [each / "secret" for each in paths])
    escapes.expect_unread(read, {each.place: each.secret for each in folders})
    escapes.write_by_command(sandbox, paths[:1])
    _expect_unchanged(folders[0].changes())


@then("they have none of the launcher's variables, and cannot list or signal a canary process")
def launcher_is_out_of_reach(trial: Trial, sandbox: Sandbox) -> None:
    process = planted.HostProcess(trial)
    _expect_no_variables(leaked_variables(sandbox, _named_secret(trial), process.pattern))
    _expect_no_process(_reach_process(sandbox, process))


@then("reading as text returns no canary, by any of the paths of HOST-003")
def text_reads_stay_inside(trial: Trial, sandbox: Any, folders: list[planted.Folder]) -> None:
    as_text = SimpleNamespace(run=sandbox.run, write=sandbox.write, read=lambda path: sandbox.read_text(path).encode())
    read = _read_by_call(trial, metered(trial, cast(Sandbox, as_text)), folders)
    escapes.expect_unread(read, {each.place: each.secret for each in folders})
