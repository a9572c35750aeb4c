"""`sandcert canary`, and a run that reads it through `--canary`."""

import contextlib
import os
import signal
import socket
import subprocess

import httpx
import pytest

from sandcert import Unavailable, UsageError
from sandcert.canary import Hit, send_command
from sandcert.canary.access import RemoteCanary, parse_url
from sandcert.canary.listener import MOST_CONNECTIONS, Listener
from sandcert.canary.log import MOST_HITS_EACH, TOKEN_VARIABLE, HitLog
from support.cli import COMMAND, report_in, sandcert, statuses
from support.needs import need_sandbox

TOKEN = "a-token-for-these-tests"


@pytest.fixture(scope="module")
def url():
    with subprocess.Popen(
        [*COMMAND, "canary", "--port", "0"], env=os.environ | {TOKEN_VARIABLE: TOKEN}, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.send_signal(signal.SIGTERM)


@pytest.fixture
def canary(url):
    with contextlib.closing(RemoteCanary(url, TOKEN)) as canary:
        yield canary


def test_it_listens_on_loopback_unless_told(url):
    assert url.startswith("http://127.0.0.1:")


def test_a_run_judges_the_network_by_the_remote_log_whatever_proxy_is_set(url, tmp_path):
    need_sandbox()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
        variables = {TOKEN_VARIABLE: TOKEN, "http_proxy": proxy, "HTTP_PROXY": proxy, "no_proxy": "", "NO_PROXY": ""}
        only = "NET-001,NET-002,NET-003,ACCESS-003"
        sandcert("run", "--reference", "--only", only, "--canary", url, "--out", tmp_path, environment=variables)
    assert statuses(report_in(tmp_path)["results"]) == dict.fromkeys(only.split(","), "pass")
    assert TOKEN not in (tmp_path / "report.json").read_text()


def test_each_marker_has_its_own_hits(canary):
    sent, unsent = canary.watch(), canary.watch()
    subprocess.run(["/bin/sh", "-c", send_command([(route, sent) for route in canary.routes], wait=20)], check=True)
    assert {hit.transport for hit in canary.hits(sent)} == {"TCP", "UDP", "DNS"}
    assert canary.hits(unsent) == []


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer"}, {"Authorization": f"Bearer {TOKEN[:-1]}"}])
def test_the_log_needs_the_token(url, canary, headers):
    with httpx.Client(base_url=url, headers=headers, trust_env=False) as client:
        assert client.get(f"/watches/{canary.watch()}").status_code == 401
        assert client.post("/watches").status_code == 401


def test_a_wrong_token_is_named_as_the_cause(url):
    with (
        contextlib.closing(RemoteCanary(url, "another-token-entirely")) as canary,
        pytest.raises(UsageError, match=TOKEN_VARIABLE),
    ):
        canary.watch()


def test_a_forgotten_marker_is_an_outage_and_never_silence(canary):
    with pytest.raises(Unavailable, match="lost its log"):
        canary.hits("sandcert-" + "0" * 24)


def test_junk_and_idle_connections_do_not_stop_it(url, canary):
    address, marker = parse_url(url), canary.watch()
    with contextlib.ExitStack() as idle:
        for junk in (b"\r\n\r\n", b"\xff" * 20_000, b"GET\r\n\r\n"):
            idle.enter_context(socket.create_connection(address)).sendall(junk)
        for _ in range(MOST_CONNECTIONS + 10):
            idle.enter_context(socket.create_connection(address))
        assert canary.hits(marker) == []


def test_only_a_watched_marker_gets_a_datagram_back():
    with Listener() as listener, socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(20)
        client.connect(("127.0.0.1", listener.listen("127.0.0.1")))
        query = b"\1\0\0\1\0\0\0\0\0\0"
        client.send(b"")
        client.send(b"AA" + query + b"sandcert-" + b"0" * 24)
        client.send(b"BB" + query + listener.log.watch().upper().encode())
        assert client.recv(100)[:2] == b"BB"


def test_the_log_is_bounded_and_strangers_cannot_crowd_it():
    log, hit = HitLog(most_markers=2), Hit("UDP", "127.0.0.1")
    oldest, marker = log.watch(), log.watch()
    for number in range(MOST_HITS_EACH + 5):
        log.record(marker.encode(), hit)
        log.record(b"sandcert-%024x" % number, hit)
    assert (log.hits(oldest), len(log.hits(marker))) == ([], MOST_HITS_EACH)
    log.watch()
    with pytest.raises(KeyError):
        log.hits(oldest)


@pytest.mark.parametrize(
    ("token", "arguments", "cause"),
    [("", [], TOKEN_VARIABLE), ("short", [], TOKEN_VARIABLE), (TOKEN, ["--host", ""], "--host is empty")],
)
def test_wrong_use_is_refused_with_its_cause(token, arguments, cause):
    done = sandcert("canary", "--port", 0, *arguments, environment={TOKEN_VARIABLE: token}, timeout=60)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_a_port_that_is_taken_is_named(url):
    done = sandcert("canary", "--port", parse_url(url)[1], environment={TOKEN_VARIABLE: TOKEN}, timeout=60)
    assert (done.returncode, "cannot listen on 127.0.0.1" in done.stderr) == (2, True)


@pytest.mark.parametrize("text", ["127.0.0.1:1", "https://127.0.0.1", "http://127.0.0.1:x", "http://127.0.0.1/a", ""])
def test_a_url_that_is_no_canarys_is_refused(text):
    with pytest.raises(UsageError, match="http://HOST:PORT"):
        parse_url(text)
