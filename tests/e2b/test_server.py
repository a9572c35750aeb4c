"""What the conformance run does not reach: the server's guards, and the rest of the SDK."""

import errno
import gzip

import e2b
import httpx
import pytest

from sandcert_reference.e2b import files


@pytest.fixture
def client(gateway):
    with httpx.Client(base_url=gateway.url, headers={"X-API-Key": gateway.key}, trust_env=False) as client:
        yield client


@pytest.fixture
def sandbox(gateway):
    return e2b.Sandbox.create(envs={"GREETING": "hello"})


@pytest.fixture
def envd(gateway, sandbox):
    with httpx.Client(
        base_url=gateway.url, headers=sandbox.connection_config.sandbox_headers, trust_env=False
    ) as client:
        yield client


@pytest.mark.parametrize("root", ["/sandboxes", "/v2/sandboxes"])
def test_older_and_newer_sdks_both_find_their_routes(client, root):
    made = client.post(root, json={"templateID": "base", "secure": True})
    connected = client.post(f"{root}/{made.json()['sandboxID']}/connect", json={"timeout": 5})

    assert (made.status_code, connected.status_code) == (201, 200)
    assert connected.json()["endAt"] == made.json()["endAt"]  # connecting never shortens
    assert [each["sandboxID"] for each in client.get(root).json()] == [made.json()["sandboxID"]]


def test_the_control_plane_needs_the_key_of_the_sandboxs_team(gateway, client, sandbox):
    path = f"/sandboxes/{sandbox.sandbox_id}"
    for key, status in (("", 401), ("e2b_wrong", 401), (gateway.other_key, 404)):
        for method, route in (("GET", ""), ("DELETE", ""), ("POST", "/pause"), ("POST", "/connect")):
            assert client.request(method, path + route, headers={"X-API-Key": key}).status_code == status
    assert client.post("/v2/sandboxes", json={"templateID": "base"}, headers={"X-API-Key": ""}).status_code == 401
    assert [each["state"] for each in client.get("/v2/sandboxes").json()] == ["running"]


def test_envd_needs_the_sandboxs_own_token(gateway, envd, sandbox):
    sandbox.files.write("kept", "as it was")
    neighbours = e2b.Sandbox.create().connection_config.sandbox_headers["X-Access-Token"]
    for token in ("", neighbours, gateway.key):
        headers = {"X-Access-Token": token}
        assert envd.get("/files?path=kept", headers=headers).status_code == 401
        assert envd.post("/files?path=kept", content=b"changed", headers=headers).status_code == 401
        assert envd.post("/filesystem.Filesystem/Remove", json={"path": "kept"}, headers=headers).status_code == 401
        assert envd.post("/process.Process/Start", headers=headers).status_code == 401
    assert envd.get("/files?path=kept").text == "as it was"


def test_a_signed_link_opens_one_file_until_it_expires(client, sandbox):
    sandbox.files.write("shared", "for the link")
    link = sandbox.download_url("shared", use_signature_expiration=60)

    assert client.get(link).text == "for the link"
    assert client.get(link.replace("path=shared", "path=other")).status_code == 401
    assert client.post(link, content=b"changed").status_code == 401
    assert client.get(sandbox.download_url("shared", use_signature_expiration=-60)).status_code == 401


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "Invalid JSON"),
        (b"[" * 100_000, 400, "Invalid JSON"),
        (b'{"templateID": "base", "timeout": 3601}', 400, "timeout"),
        (b'{"templateID": "base", "network": {"denyOut": ["10.0.0.0/8"]}}', 400, "network"),
        (b'{"templateID": "base", "autoResume": {"enabled": true}}', 400, "autoResume"),
        (b" " * (2**20 + 1), 413, "larger than"),
    ],
    ids=["cut off", "nested", "too long a life", "a deny list", "auto-resume", "too large"],
)
def test_a_create_that_cannot_be_honoured_is_refused_with_the_cause(client, body, status, cause):
    reply = client.post("/v2/sandboxes", content=iter([body]))
    assert (reply.status_code, reply.json()["code"]) == (status, status)
    assert cause in reply.json()["message"]
    assert client.get("/v2/sandboxes").json() == []


def test_a_full_disk_is_the_sdks_own_exception(sandbox, monkeypatch):
    def full(call):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "in_thread", full)
    with pytest.raises(e2b.NotEnoughSpaceException):
        sandbox.files.write("file", "text")


def test_an_upload_that_is_too_large_or_cut_off_writes_nothing(envd, sandbox, monkeypatch):
    monkeypatch.setattr(files, "MAX_UPLOAD", 1000)
    packed = {"Content-Encoding": "gzip"}
    assert envd.post("/files?path=fits", content=gzip.compress(bytes(1000)), headers=packed).is_success

    assert envd.post("/files?path=a", content=bytes(1001)).status_code == 413
    assert envd.post("/files?path=b", files={"file": bytes(1001)}).status_code == 413
    assert envd.post("/files?path=c", content=gzip.compress(bytes(1001)), headers=packed).status_code == 400
    assert envd.post("/files?path=d", content=gzip.compress(b"text")[:-6], headers=packed).status_code == 400
    assert [(each.name, each.size) for each in sandbox.files.list(".")] == [("fits", 1000)]


def test_a_stream_request_that_is_not_framed_is_refused(envd):
    assert b"invalid_argument" in envd.post("/process.Process/Start", json={"process": {"cmd": "true"}}).content


def test_listings_are_filtered_and_paged(gateway):
    label = {"task id": "a/b c%"}
    older, newer = (e2b.Sandbox.create(metadata=label).sandbox_id for _ in range(2))
    e2b.Sandbox.create(metadata={"task id": "other"})

    pages = e2b.Sandbox.list(e2b.SandboxQuery(metadata=label), limit=1)

    assert [[each.sandbox_id for each in pages.next_items()] for _ in range(2)] == [[newer], [older]]
    assert not pages.has_next


def test_folders_can_be_made_listed_moved_and_removed(sandbox):
    assert (sandbox.files.make_dir("a/b"), sandbox.files.make_dir("a/b")) == (True, False)
    sandbox.files.write("a/it's\n-odd ", "12345")
    sandbox.commands.run("ln -s b link", cwd="a")
    sandbox.files.rename("a", "c")

    assert [(each.name, each.type.value, each.symlink_target) for each in sandbox.files.list("c")] == [
        ("b", "dir", None),
        ("it's\n-odd ", "file", None),
        ("link", "dir", "/home/user/c/b"),
    ]
    sandbox.files.remove("c")
    assert not sandbox.files.exists("c")


def test_a_process_can_be_found_fed_and_followed_by_another_client(sandbox):
    started = sandbox.commands.run('read -r name; echo "$GREETING $name"', background=True, stdin=True)
    started.disconnect()
    assert [each.pid for each in sandbox.commands.list()] == [started.pid]

    following = sandbox.commands.connect(started.pid)
    sandbox.commands.send_stdin(started.pid, "there\n")

    assert following.wait().stdout == "hello there\n"
    assert sandbox.commands.run("ls -A /tmp").stdout == ""


def test_a_terminal_gives_its_shells_exit_code(sandbox):
    terminal = sandbox.pty.create(e2b.PtySize(rows=24, cols=80))
    sandbox.pty.send_stdin(terminal.pid, b"exit 7\n")
    with pytest.raises(e2b.CommandExitException) as ended:
        terminal.wait()
    assert ended.value.exit_code == 7


def test_what_the_server_lacks_is_refused_and_not_ignored(sandbox):
    with pytest.raises(e2b.AuthenticationException, match="only the user"):
        sandbox.commands.run("id", user="root")
    with pytest.raises(e2b.SandboxException, match="does not implement"):
        sandbox.files.watch_dir(".")
    with pytest.raises(e2b.SandboxException, match="memory"):
        sandbox.pause(keep_memory=False)


def test_no_connection_is_left_open_for_the_sdk_to_find_closed(client):
    assert client.get("/v2/sandboxes").headers["Connection"] == "close"
