"""What the profiles cannot ask of every vendor, but the reference promises."""

import errno
import os
import shutil
import socket

import pytest

from sandcert import Unsupported
from sandcert_reference.sandbox.link import SandboxPaused, names
from sandcert_reference.sandbox.runtime import limits, wire
from support.needs import need
from support.ports import reserved_port
from support.waiting import soon


def said(sandbox, command):
    return sandbox.run(command, timeout=30).stdout.decode()


def test_a_command_has_no_capability_and_cannot_write_what_the_host_lends(sandbox):
    assert set(said(sandbox, "grep ^Cap /proc/self/status | cut -f2").split()) == {"0" * 16}
    paths = "/work /usr/bin /proc/sys/kernel/core_pattern /proc/sys/kernel/hostname /proc/sysrq-trigger"
    assert said(sandbox, f"for each in {paths}; do [ -w $each ] && echo $each; done") == "/work\n"


def test_a_command_is_never_the_hosts_root(sandbox):
    inside, outside, _ = said(sandbox, "cat /proc/self/uid_map").split()
    assert (inside, outside) == ("1000", str(os.geteuid() or 65534))


@pytest.mark.parametrize("padding", [0, 300_000], ids=["short command", "command past the argument limit"])
def test_a_command_inherits_only_its_three_streams(sandbox, padding):
    assert said(sandbox, f"ls /proc/self/fd # {'x' * padding}").split() == ["0", "1", "2", "3"]  # 3 is the listing


def test_signalling_process_1_and_removing_the_work_folder_leave_the_sandbox_working(sandbox):
    sandbox.run("kill -INT 1; kill -STOP 1; kill -KILL 1; rm -rf /work", timeout=30)
    assert said(sandbox, "pwd") == "/work\n"


@pytest.mark.parametrize("path", ["/proc/self/exe", "/proc/1/root/etc/passwd", "/dev/zero", "fifo"])
def test_the_file_calls_refuse_what_is_no_file_of_the_sandbox(sandbox, path):
    sandbox.run("mkfifo fifo", timeout=30)
    with pytest.raises(OSError, match=r"regular file|symbolic links|Permission"):
        sandbox.read(path)
    with pytest.raises(OSError, match=r"regular file|symbolic links|Permission|No such device"):
        sandbox.write(path, b"x")


def test_a_file_past_the_limit_is_refused_and_the_old_one_kept(sandbox):
    sandbox.write("file", b"old")
    with pytest.raises(OSError, match=os.strerror(errno.EFBIG)):
        sandbox.write("file", bytes(limits.FILE_BYTES + 1))
    assert sandbox.read("file") == b"old"


def test_output_past_the_limit_is_marked_as_cut(sandbox):
    result = sandbox.run(f"head -c {limits.OUTPUT_BYTES + 1} /dev/zero", timeout=60)
    assert (result.exit_code, result.truncated, len(result.stdout)) == (0, True, limits.OUTPUT_BYTES)


def test_a_lifetime_past_the_limit_is_refused(provider):
    with pytest.raises(Unsupported, match="at most"):
        provider.create(lifetime=limits.LIFETIME + 1, network=False)


def test_a_time_out_finds_a_child_that_left_its_session_parent_and_variables(sandbox):
    sandbox.run("sleep 101 >/dev/null &", timeout=30)
    result = sandbox.run("(setsid env -i sleep 102 &); sleep 103", timeout=0.5)
    assert result.timed_out
    running = said(sandbox, "cat /proc/[2-9]*/cmdline /proc/1?*/cmdline")
    assert [number for number in (101, 102, 103) if f"sleep\0{number}" in running] == [101]


def test_a_background_process_may_go_on_writing_to_its_streams(sandbox):
    command = "(until [ -e go ]; do sleep 0.02; done; head -c 1000000 /dev/zero && touch survived) & echo first"
    assert said(sandbox, command) == "first\n"
    sandbox.write("go", b"")
    assert soon(lambda: "survived" in said(sandbox, "ls"))


def test_a_paused_sandbox_runs_nothing_until_it_is_resumed(sandbox):
    sandbox.pause()
    with pytest.raises(SandboxPaused):
        sandbox.run("touch ran", timeout=30)
    sandbox.resume(lifetime=60)
    assert said(sandbox, "ls") == ""


def test_a_caller_without_the_key_gets_nothing_and_holds_up_nobody(sandbox):
    (name,) = (each for each in names("sandcert/") if each.endswith(sandbox.id))
    with socket.socket(socket.AF_UNIX) as silent, socket.socket(socket.AF_UNIX) as stranger:
        silent.connect(f"\0{name}")
        stranger.connect(f"\0{name}")
        wire.send(stranger, "destroy", key=bytes(wire.KEY_BYTES))
        with pytest.raises((EOFError, ConnectionError)):
            wire.receive(stranger)
        assert sandbox.alive()


@pytest.fixture
def port():
    with reserved_port() as reserved:
        yield reserved


def test_sandboxes_with_a_network_still_have_their_own_ports(provider, port):
    need(shutil.which("busybox"), "busybox")
    first, second, third = (provider.create(lifetime=60, network=True) for _ in range(3))
    ask = f"busybox nc 127.0.0.1 {port}"
    for each in (first, second):
        each.start(f"busybox nc -ll -p {port} -e echo {each.id}")
    for each in (first, second):
        assert soon(lambda each=each: said(each, ask)) == f"{each.id}\n"
    assert b"refused" in third.run(ask, timeout=30).stderr


def test_an_ipv6_socket_reaches_the_sandboxs_own_ipv4_port(provider, port):
    need(shutil.which("busybox"), "busybox")
    sandbox = provider.create(lifetime=60, network=True)
    sandbox.start(f"busybox nc -ll -p {port} -e echo mine")
    assert soon(lambda: said(sandbox, f"busybox nc 127.0.0.1 {port}")) == "mine\n"
    assert said(sandbox, f"busybox nc ::ffff:127.0.0.1 {port}") == "mine\n"


def test_denying_the_network_cuts_a_connection_that_is_open(provider):
    need(shutil.which("busybox"), "busybox")
    sandbox = provider.create(lifetime=60, network=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(20)
        sandbox.start(f"(echo hello; sleep 60) | busybox nc 127.0.0.1 {listener.getsockname()[1]}")
        with listener.accept()[0] as connection:
            connection.settimeout(20)
            assert connection.recv(100) == b"hello\n"
            sandbox.deny_network()
            assert connection.recv(100) == b""
