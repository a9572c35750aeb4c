"""Forks the processes of each sandbox and each hidden command. A fork costs far less than starting Python."""

import contextlib
import gc
import os
import select
import signal
import socket
from collections.abc import Callable
from typing import NoReturn

from . import gateway, hiding, linux, processes, walls, wire
from .agent import Agent


def main() -> None:
    """Each message on standard input brings the caller's connection, and a lifeline or three streams."""
    orders = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets only those signals from inside that it handles
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    gc.freeze()  # so that a collection in a child does not copy every page
    while (order := socket.recv_fds(orders, 1, 4))[0]:
        kind, descriptors = order[:2]
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        if not os.fork():
            orders.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            _as_child(
                _keeper if kind == wire.HIDDEN else _warden, socket.socket(fileno=descriptors[0]), *descriptors[1:]
            )
        for descriptor in descriptors:
            os.close(descriptor)


def _as_child(work: Callable[..., None], creator: socket.socket, *arguments: object) -> NoReturn:
    try:
        work(creator, *arguments)
    except OSError as error:
        wire.send(creator, "failed", str(error), error.errno)
    finally:
        os._exit(0)


def _keeper(caller: socket.socket, *streams: int) -> None:
    """Until the program ends or the caller hangs up."""
    order = wire.receive(caller)
    walls.enter_namespaces_as(os.geteuid(), os.getegid())
    if not (first := os.fork()):
        linux.prctl(linux.SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        _as_child(hiding.run, caller, streams, *order)
    for stream in streams:
        os.close(stream)
    select.select([caller.fileno(), linux.open_process(first)], [], [])
    os.kill(first, signal.SIGKILL)
    wire.send(caller, "ended", processes.exit_code(os.waitpid(first, 0)[1]))


def _warden(creator: socket.socket, lifeline: int) -> None:
    name, address, key, lifetime, network, auto_pause, on_file = wire.receive(creator)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen(1024)
    to_agent, to_warden = socket.socketpair()
    walls.become_sandbox_user()
    if not (agent := os.fork()):
        os.close(lifeline)
        to_agent.close()
        _as_child(_agent, creator, name, network, to_warden, Agent(listener, to_warden, key, lifetime, auto_pause))
    for theirs in (creator, listener, to_warden):
        theirs.close()
    try:
        with contextlib.suppress(EOFError):
            _watch(agent, to_agent, lifeline, on_file)
    finally:
        os.kill(agent, signal.SIGKILL)
        os.waitpid(agent, 0)


def _agent(creator: socket.socket, name: str, network: bool, warden: socket.socket, agent: Agent) -> None:
    linux.prctl(linux.SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    walls.build(name)
    calls = [gateway.hold_calls()] if network else []
    wire.send(warden, "built", descriptors=calls)
    for descriptor in calls:
        os.close(descriptor)
    wire.send(creator, "ok")
    creator.close()
    agent.serve()


def _watch(agent: int, to_agent: socket.socket, lifeline: int, on_file: bool) -> None:
    """Until the agent has gone or the lifeline is cut: that is a process which exits, or a file which is removed."""
    calls = wire.descriptor(to_agent)
    wire.receive(to_agent)
    way_out = gateway.Gateway(calls, agent)
    watched = [each for each in (to_agent.fileno(), calls, -1 if on_file else lifeline) if each >= 0]
    while not on_file or os.fstat(lifeline).st_nlink:
        ready = select.select(watched, [], [], 0.25 if on_file else None)[0]
        if lifeline in ready:
            return
        if to_agent.fileno() in ready:
            wire.receive(to_agent)
            way_out.close()
            wire.send(to_agent, "ok")
        elif calls in ready:
            way_out.answer()
