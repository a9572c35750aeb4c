"""Forks a warden for each sandbox, and the warden forks the agent. A fork costs far less than starting Python."""

import contextlib
import gc
import os
import select
import signal
import socket
from collections.abc import Callable
from typing import NoReturn

from . import gateway, linux, walls, wire
from .agent import Agent


def main() -> None:
    """Each message on standard input brings the creator's connection and the sandbox's lifeline."""
    orders = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets only those signals from inside that it handles
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    gc.freeze()  # so that a collection in a child does not copy every page
    while descriptors := socket.recv_fds(orders, 1, 2)[1]:
        creator, lifeline = descriptors
        if not os.fork():
            orders.close()
            _as_child(_warden, socket.socket(fileno=creator), lifeline)
        os.close(creator)
        os.close(lifeline)


def _as_child(work: Callable[..., None], creator: socket.socket, *arguments: object) -> NoReturn:
    try:
        work(creator, *arguments)
    except OSError as error:
        wire.send(creator, "failed", str(error))
    finally:
        os._exit(0)


def _warden(creator: socket.socket, lifeline: int) -> None:
    name, address, key, lifetime, network, auto_pause, on_file = wire.receive(creator)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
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
