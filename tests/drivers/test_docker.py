import contextlib
import io
import os
import secrets
import select
import socket
import socketserver
import ssl
import subprocess
import sys
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import certifi
import docker
import pytest

from sandcert import Result, SandboxGone, Unavailable, UsageError
from sandcert.drivers import open_sandbox
from support.cli import report_in, sandcert, statuses
from support.docker import IMAGE, containers, need_docker
from support.waiting import soon


@pytest.fixture
def provider():
    need_docker()
    with contextlib.closing(open_sandbox(f"docker:{IMAGE}")) as provider:
        yield provider


def test_an_engine_that_does_not_answer_is_an_outage(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none")
    with pytest.raises(Unavailable, match="DOCKER_HOST"):
        open_sandbox(f"docker:{IMAGE}")


def test_a_bad_image_name_is_wrong_use():
    need_docker()
    with pytest.raises(UsageError, match="has no image 'No Such Image'"):
        open_sandbox("docker:No Such Image")


def test_an_image_without_a_shell_is_wrong_use_and_leaves_no_container():
    need_docker()
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        tar.addfile(tarfile.TarInfo("empty"))
    with contextlib.closing(docker.from_env()) as client:
        client.api.import_image_from_data(archive.getvalue(), repository="sandcert-empty")
        with contextlib.closing(open_sandbox("docker:sandcert-empty")) as provider:
            with pytest.raises(UsageError, match="has no sh"):
                provider.create(lifetime=60, network=False)
            assert client.api.containers(all=True, filters={"ancestor": "sandcert-empty"}) == []
        client.images.remove("sandcert-empty")


def test_closing_removes_its_own_containers_and_no_others(provider):
    neighbour = provider.create(lifetime=60, network=False)
    with contextlib.closing(open_sandbox(f"docker:{IMAGE}")) as other:
        own = other.deployment("second").create(lifetime=60, network=False)
        with pytest.raises(SandboxGone):
            other.connect(neighbour.id)
    assert containers() & {own.id, neighbour.id} == {neighbour.id}


def test_a_container_goes_by_itself_after_the_suite_has_died():
    need_docker()
    script = f"""
import os
from sandcert.drivers import open_sandbox
print(open_sandbox("docker:{IMAGE}").create(lifetime=3, network=False).id, flush=True)
os._exit(0)
"""
    made = subprocess.check_output([sys.executable, "-c", script], text=True).strip()
    assert len(made) == 12
    assert soon(lambda: made not in containers())


def test_a_run_tells_dockers_results_from_the_drivers(tmp_path):
    need_docker()
    ids = ["EXEC-002", "EXEC-017", "EXEC-043", "EXEC-051", "EXEC-074", "EXEC-075", "EXEC-092", "FILES-020", "PAUSE-004"]
    done = sandcert("run", "--sandbox", f"docker:{IMAGE}", *(f"--only={each}" for each in ids), "--out", tmp_path)
    results = report_in(tmp_path)["results"]
    assert statuses(results) == dict.fromkeys(ids, "pass"), done.stdout
    subjects = {each["id"]: each["subject"] for each in results}
    assert (subjects["EXEC-002"], subjects["EXEC-075"], subjects["FILES-020"]) == ("target", "driver", "driver")


@contextlib.contextmanager
def variant(*changes, run="true"):
    """The test image, after this command and with these Dockerfile lines."""
    need_docker()
    name = f"sandcert-variant-{secrets.token_hex(4)}"
    with contextlib.closing(docker.from_env()) as client:
        source = client.containers.create(IMAGE, ["sh", "-c", run], network_mode="none")
        source.start()
        source.wait()
        source.commit(name, changes=list(changes))
        source.remove()
        try:
            with contextlib.closing(open_sandbox(f"docker:{name}")) as provider:
                yield provider
        finally:
            client.images.remove(name)


def test_an_image_with_its_own_user_folder_and_entry_point_works():
    with variant("USER 1000", "WORKDIR /bin", 'ENTRYPOINT ["false"]') as provider:
        sandbox = provider.create(lifetime=60, network=False)
        sandbox.write("in/file", b"mine")
        assert sandbox.run("id -u; cat in/file", timeout=30).stdout == b"1000\nmine"


def test_an_image_that_would_fail_requirements_in_the_engines_name_is_wrong_use():
    with variant("USER 1000", run="chmod 755 /tmp") as provider:
        with pytest.raises(UsageError, match="lacks what the probes need: a /tmp that its user can write to"):
            provider.create(lifetime=60, network=False)
        assert provider.list() == []


def test_a_registry_that_does_not_answer_is_an_outage():
    need_docker()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Unavailable, match="cannot pull"):
            open_sandbox(f"docker:127.0.0.1:{deaf.getsockname()[1]}/image")


def test_an_engine_that_runs_out_of_room_is_an_outage(provider, monkeypatch):
    provider.create(lifetime=60, network=False)
    full = docker.errors.APIError("", Mock(status_code=500), "no space left on device")
    monkeypatch.setattr(docker.APIClient, "create_container", Mock(side_effect=full))
    with pytest.raises(Unavailable, match="no space left"):
        provider.create(lifetime=60, network=False)


def test_an_engine_behind_ssh_is_refused_with_the_cure(monkeypatch):
    monkeypatch.setenv("DOCKER_HOST", "ssh://127.0.0.1:1")
    with pytest.raises(UsageError, match="forward its socket"):
        open_sandbox(f"docker:{IMAGE}")


def test_a_container_outlasts_a_command_that_takes_every_process(provider):
    sandbox = provider.create(lifetime=60, network=False)
    sandbox.run(
        "end=$(($(cut -d. -f1 /proc/uptime) + 2)); exec 2>&-; "
        'while read -r now _ </proc/uptime; [ "${now%.*}" -lt $end ]; do command eval "sleep 60 >&- &"; done; kill 0',
        timeout=60,
    )
    assert sandbox.run("echo still here", timeout=30).stdout == b"still here\n"


def test_a_paused_container_is_listed_and_refuses_a_file_call_at_once(provider):
    sandbox = provider.create(lifetime=60, network=False)
    sandbox.write("file", b"")
    sandbox.pause()
    assert provider.list() == [sandbox.id]
    with pytest.raises(docker.errors.APIError, match="paused"):
        sandbox.read("file")


def test_file_calls_share_one_exec_and_outlive_it(provider, monkeypatch):
    sandbox = provider.create(lifetime=60, network=False)
    monkeypatch.setattr(provider._api, "exec_create", execs := Mock(wraps=provider._api.exec_create))
    files = {"a b/\\n'\n报": bytes(range(256)) * 999, "empty": b"", "-script": b"rm empty\n"}
    for path, data in files.items():
        sandbox.write(path, data)
    with pytest.raises(FileNotFoundError):
        sandbox.read("missing")
    assert ({path: sandbox.read(path) for path in files}, execs.call_count) == (files, 1)

    with pytest.raises(OSError, match="not a regular file"):
        sandbox.write("a b", b"rm empty\n" * 99999)
    assert sandbox.read("empty") == b""
    sandbox.run("kill -KILL -1", timeout=30)
    assert sandbox.read("-script") == b"rm empty\n"


@pytest.fixture
def in_time(provider, monkeypatch):
    """Makes a call, and fails if it hangs."""
    monkeypatch.setattr("sandcert.drivers.docker.shells.PATIENCE", 1, raising=False)
    pool = ThreadPoolExecutor()
    yield lambda call, *arguments: pool.submit(call, *arguments).result(30)
    pool.shutdown(wait=False)


def test_file_calls_go_on_after_a_command_has_stopped_their_shell(provider, in_time):
    sandbox = provider.create(lifetime=60, network=False)
    sandbox.write("file", b"first")
    sandbox.run("kill -STOP $(grep -l 'sandcert-file[s]' /proc/[0-9]*/cmdline | cut -d/ -f3)", timeout=30)
    in_time(sandbox.write, "file", b"second")
    assert in_time(sandbox.read, "file") == b"second"


def test_a_write_that_sticks_halfway_is_made_again_and_cannot_undo_a_later_one(provider, in_time):
    sandbox = provider.create(lifetime=60, network=False)
    stick_once = "[ -e stuck ] || sh -c 'echo $$ >stuck; kill -STOP $$'"
    in_time(sandbox._run_for_file, f"{stick_once}; cat >file", b"first")
    assert sandbox.read("file") == b"first"
    sandbox.write("file", b"second")
    woken = sandbox.run("kill -CONT $(cat stuck); sleep 0.3; ls stuck; cat file", timeout=30)
    assert woken.stdout == b"stuck\nsecond"


def test_a_write_to_a_container_that_another_handle_paused_is_refused_and_never_lands(provider, in_time):
    sandbox = provider.create(lifetime=60, network=False)
    sandbox.write("file", b"before")
    (other := provider.connect(sandbox.id)).pause()
    with pytest.raises(docker.errors.APIError, match="paused"):
        in_time(sandbox.write, "file", b"refused")
    other.resume(lifetime=60)
    assert other.run("cat file", timeout=30).stdout == b"before"


@contextlib.contextmanager
def engine_behind_tls(folder):
    """A relay on loopback to the test engine. Gives its address, and one file with its certificate and key."""
    path = os.environ.get("DOCKER_HOST", "/var/run/docker.sock").removeprefix("unix://")
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout - -addext"
    both = folder / "both.pem"
    both.write_bytes(subprocess.check_output([*request.split(), "subjectAltName=IP:127.0.0.1"]))
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=both)
    tls.load_cert_chain(both)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.options |= ssl.OP_IGNORE_UNEXPECTED_EOF  # as an engine, which takes that for the end of the input

    def relay(connection, *_):
        with tls.wrap_socket(connection, server_side=True) as client, socket.socket(socket.AF_UNIX) as engine:
            engine.connect(path)
            peers = {client: engine, engine: client}
            while engine in peers:
                source = select.select(list(peers), [], [])[0][0]
                if data := source.recv(1 << 16):
                    peers[source].sendall(data)
                elif peers.pop(source) is engine:
                    engine.shutdown(socket.SHUT_WR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"tcp://127.0.0.1:{server.server_address[1]}", both
        server.shutdown()


def test_a_context_with_tls_carries_input_and_output(monkeypatch, tmp_path):
    need_docker()
    with engine_behind_tls(tmp_path) as (address, certificate):
        monkeypatch.delenv("DOCKER_HOST", raising=False)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", certifi.where())
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        (tmp_path / "config.json").write_text("{}")
        endpoint = f"host={address},ca={certificate},cert={certificate},key={certificate}"
        subprocess.run(["docker", "context", "create", "remote", "--docker", endpoint], check=True)
        monkeypatch.setenv("DOCKER_CONTEXT", "remote")
        with contextlib.closing(open_sandbox(f"docker:{IMAGE}")) as provider:
            sandbox = provider.create(lifetime=60, network=False)
            data = bytes(range(256)) * 300
            assert sandbox.run("cat; echo end >&2", timeout=60, stdin=data) == Result(0, data, b"end\n")
        assert (os.environ.get("DOCKER_HOST"), os.environ["REQUESTS_CA_BUNDLE"]) == (None, certifi.where())
