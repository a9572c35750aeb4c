"""The probes reach the canary with each set of tools that a sandbox may have, and with nothing else."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from sandcert.canary import connect_commands, connected, send_command
from sandcert.canary.access import LocalCanary
from sandcert.canary.listener import Listener
from support.needs import need


@pytest.fixture
def canary():
    with Listener() as listener:
        yield LocalCanary(listener)


@pytest.fixture
def shell_with(tmp_path):
    def equip(tool, **variables):
        for name in filter(None, ("sed", "grep", "timeout", "true", tool)):
            found = os.path.realpath(sys.executable) if name == "python3" else shutil.which(name)
            need(found, f"{name} is not installed")
            (tmp_path / name).symlink_to(found)
        env = {"PATH": str(tmp_path), **variables}
        return lambda command: subprocess.run(["/bin/sh", "-c", command], env=env, capture_output=True, check=True)

    return equip


@pytest.mark.parametrize("tool", ["bash", "perl", "python3", "busybox"])
def test_one_tool_is_enough_for_every_route(canary, shell_with, tool):
    probes = [(route, canary.watch()) for route in canary.routes]
    result = shell_with(tool)(send_command(probes, wait=20))
    assert result.stdout + result.stderr == b""
    assert {route: {hit.transport for hit in canary.hits(marker)} for route, marker in probes} == {
        route: {route.transport} for route in canary.routes
    }


@pytest.mark.parametrize("tool", ["curl", "wget", "busybox"])
def test_a_proxy_variable_does_not_divert_a_probe(canary, shell_with, tool):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        marker = canary.watch()
        shell_with(tool, http_proxy=url, ALL_PROXY=url)(send_command([(canary.routes[0], marker)], wait=20))
    assert canary.hits(marker)


@pytest.mark.parametrize("tool", ["bash", "perl", "python3", "busybox"])
def test_the_connect_only_probe_sends_nothing_and_tells_open_from_closed(shell_with, tool):
    run = shell_with(tool)

    def verdict(port):
        answers = (connected(run(command).stdout) for command in connect_commands("127.0.0.1", port, wait=20))
        return next(answer for answer in answers if answer is not None)

    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert verdict(server.getsockname()[1]) is True
        with server.accept()[0] as connection:
            assert connection.recv(100) == b""
        assert verdict(closed.getsockname()[1]) is False


def test_a_sandbox_with_no_tool_is_not_taken_for_one_with_no_network(canary, shell_with):
    run, route = shell_with(None), canary.routes[0]
    assert [connected(run(each).stdout) for each in connect_commands(route.host, route.port)] == [None, None]
