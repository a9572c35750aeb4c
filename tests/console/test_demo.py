"""`sandcert serve --demo`."""

import contextlib
import os
import re
import signal
import site
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest

from sandcert_reference.agent import confinement
from sandcert_reference.console.demo import demo
from sandcert_reference.site import Site
from support.console import HOME, stranger, token_of
from support.processes import with_argument
from support.waiting import soon

DEMO = [sys.executable, "-m", "sandcert", "serve", "--demo", "--port", "0"]


@contextlib.contextmanager
def running(folder):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    command = ["env", "--default-signal=HUP,INT", *DEMO]  # the tests may run under nohup
    with subprocess.Popen(command, cwd=folder, env=os.environ | {"TMPDIR": str(folder)}, **options) as process:
        try:
            said = ""
            while "admin:" not in said:
                line = process.stdout.readline()
                assert line, process.stderr.read()
                said += line
            url, employee, admin = re.findall(r"http://\S+", said)
            yield SimpleNamespace(url=url, employee=employee, admin=admin, process=process)
        finally:
            process.terminate()


@pytest.mark.parametrize(
    "stop",
    [lambda pid: os.kill(pid, signal.SIGHUP), lambda pid: os.killpg(pid, signal.SIGINT)],
    ids=["hang-up", "ctrl-c"],
)
def test_the_demo_has_a_confined_agent_and_leaves_nothing(tmp_path, stop):
    own_file = tmp_path / "own.txt"
    own_file.write_text("the user's own")
    with running(tmp_path) as server, stranger(server) as web:
        web.post("/sign-in", data={"token": token_of(server.admin)})
        assert "build-server" in web.get(f"{HOME}/all").text
        web.post("/sign-in", data={"token": token_of(server.employee)})
        machine = re.search(f"{HOME}/sbx-\\w+", web.get(HOME).text)[0]
        assert soon(lambda: "README.txt" in web.post(f"{machine}/folder").text, 60)

        assert web.post(f"{machine}/file", data={"path": str(own_file)}).status_code == 403
        output = web.post(f"{machine}/run", data={"command": f"cat README.txt {own_file}"}).text
        assert ("work folder" in output, "s own" in output) == (True, False)
        devices = web.post(f"{machine}/run", data={"command": "cut -d: -f1 -s /proc/net/dev; echo pid $$"}).text
        assert ("lo\n" in devices, "eth" in devices, "pid 2\n" in devices) == (True, False, True)

        children = psutil.Process(server.process.pid).children(recursive=True)
        agent = with_argument("sandcert_reference.agent", children)[0]
        assert agent.environ()["PYTHONUSERBASE"] == site.getuserbase()  # not the home in which callers can write
        stop(server.process.pid)
        assert server.process.wait(60) == 0
        assert not re.search("Traceback|Aborted", server.process.stderr.read())
    assert children
    assert psutil.wait_procs(children, 20)[1] == []
    assert list(tmp_path.iterdir()) == [own_file]


def test_without_isolation_the_demo_says_so_and_starts_no_agent(tmp_path, monkeypatch):
    def missing():
        raise OSError("this is not Linux")

    monkeypatch.setattr(confinement, "namespaces", missing)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a process was started"))
    sample = Site(tmp_path, provider=None)
    with demo(sample, "http://127.0.0.1:1") as lines:
        assert lines[0] == "No agent was started, because it could not be confined: this is not Linux"
        assert sum("/sign-in?token=" in line for line in lines) == 2
    sample.forget()


def test_the_demo_keeps_out_of_real_data(tmp_path):
    done = subprocess.run([*DEMO, "--data", tmp_path / "real"], capture_output=True, text=True, timeout=60)
    assert (done.returncode, "--data" in done.stderr, list(tmp_path.iterdir())) == (2, True, [])
