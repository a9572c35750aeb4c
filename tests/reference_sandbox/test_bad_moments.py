"""Callers that stall, machines that are short of something, and ends that race with a look."""

import errno
import socket
from pathlib import Path

import pytest

from sandcert import Unavailable, Unsupported
from sandcert_reference.sandbox.runtime import limits, processes, wire
from support.waiting import soon


def test_a_caller_that_stops_reading_does_not_prolong_the_lifetime(provider, sandbox):
    sandbox.write("large", bytes(8 * limits.MIB))
    sandbox.extend(2)
    with sandbox._link.request("read", b"large"):
        assert soon(lambda: provider.list() == [])


def test_a_default_socket_time_out_in_this_process_does_no_harm(provider):
    provider.restart()
    socket.setdefaulttimeout(30)
    try:
        for _ in range(3):
            assert provider.create(lifetime=60, network=False).run("echo hi", timeout=30).stdout == b"hi\n"
    finally:
        socket.setdefaulttimeout(None)


def test_a_sandbox_that_was_ended_behind_its_back_is_no_longer_listed(provider):
    for _ in range(10):
        provider.end_behind_back(provider.create(lifetime=60, network=False).id)
        assert provider.list() == []


def test_a_sandbox_that_the_kernels_list_skips_once_is_still_found(provider, sandbox, monkeypatch):
    tables, read_text = [""], Path.read_text
    monkeypatch.setattr(Path, "read_text", lambda *given: tables.pop() if tables else read_text(*given))
    assert provider.list() == [sandbox.id]


def test_a_kill_looks_again_for_a_child_that_was_born_during_its_look(monkeypatch):
    looks, signalled = iter([[], [(7, 5)], [], []]), set()
    monkeypatch.setattr(processes, "_running", lambda: next(looks))
    monkeypatch.setattr(processes.os, "kill", lambda process, number: signalled.add(process))
    processes.kill(mark=1, session=5)
    assert signalled == {7}


@pytest.mark.parametrize(("number", "told"), [(errno.EAGAIN, Unavailable), (errno.EACCES, Unsupported)])
def test_a_shortage_is_an_outage_and_a_refusal_is_not(provider, monkeypatch, number, told):
    with monkeypatch.context() as patch:
        patch.setattr(wire, "receive", lambda _: ("failed", "the cause", number))
        patch.setattr(wire, "send", lambda *_: None)
        with pytest.raises(told, match="the cause"):
            provider.create(lifetime=60, network=False)
