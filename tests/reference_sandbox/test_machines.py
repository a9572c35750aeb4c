"""Kernels and builds of Python unlike the one that the tests run on."""

import os
import signal
import types

import pytest

from sandcert import Unsupported
from sandcert_reference.sandbox import NamespaceProvider, launch
from sandcert_reference.sandbox.hidden import HiddenProcess

LACKING = ("pidfd_open", "memfd_create", "posix_spawn")


@pytest.fixture
def _python_built_for_an_old_glibc(monkeypatch):
    """As conda's is, whose `posix_spawn` cannot start a session."""
    for name in LACKING:
        monkeypatch.delattr(os, name, raising=False)
    monkeypatch.delattr(signal, "pidfd_send_signal", raising=False)
    monkeypatch.setattr(launch, "_START", f"import os; [vars(os).pop(n, None) for n in {LACKING}]; {launch._START}")
    launch.LAUNCHER._stop()
    yield
    launch.LAUNCHER._stop()


@pytest.mark.usefixtures("_python_built_for_an_old_glibc")
def test_a_python_that_lacks_the_newer_calls_has_sandboxes(provider, sandbox):
    leads_its_session = 'set -- $(cat /proc/$$/stat); [ "$1" = "$6" ] && echo leader'
    assert sandbox.run(f"{leads_its_session} # {'x' * 200_000}", timeout=30).stdout == b"leader\n"
    provider.end_behind_back(sandbox.id)
    assert not sandbox.alive()


@pytest.mark.usefixtures("_python_built_for_an_old_glibc")
def test_a_python_that_lacks_the_newer_calls_runs_an_agents_commands(request):
    request.addfinalizer(lambda: launch.LAUNCHER.release(request))
    assert HiddenProcess(request, [], ["/bin/sh", "-c", "exit 7"], "/", {}, []).wait(30) == 7


@pytest.mark.parametrize(
    ("command", "env"), [("touch ran\0 not", {}), ("touch ran", {"A": "b\0c"}), ("touch ran", {"A=b": "c"})]
)
def test_text_that_the_c_library_would_misread_is_refused(sandbox, command, env):
    with pytest.raises(ValueError, match=r"null byte|variable name"):
        sandbox.run(command, timeout=30, env=env)
    assert sandbox.run("ls", timeout=30).stdout == b""


def test_a_kernel_that_counts_processes_outside_the_sandbox_is_refused(monkeypatch):
    monkeypatch.setattr(os, "uname", lambda: types.SimpleNamespace(release="5.14.0-427.el9.x86_64"))
    NamespaceProvider().close()
    monkeypatch.setattr(os, "uname", lambda: types.SimpleNamespace(release="5.13.0-52-generic"))
    with pytest.raises(Unsupported, match=r"5\.14 or later"):
        NamespaceProvider()
