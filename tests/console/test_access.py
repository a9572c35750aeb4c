"""Who gets what, by direct request."""

import json
import re
from datetime import timedelta

import psutil
import pytest
from starlette.applications import Starlette
from starlette.routing import Route
from starlette.testclient import TestClient
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from sandcert.contract.platform.settings import SettingsChange
from sandcert.engine.threads import together
from sandcert_reference.console.routes import ROUTES
from sandcert_reference.site import Site
from support.console import HOME, sign_in_link, stranger, token_of
from support.processes import those
from support.waiting import soon

ADDRESSES = [(min(each.methods), each.path) for each in ROUTES if isinstance(each, Route)]
OF_A_SANDBOX = [(method, path) for method, path in ADDRESSES if "{sandbox_id}" in path]
ADMIN_TABS = [f"{HOME}/{tab}" for tab in ("all", "audit", "decisions", "settings")]
FORM = {"path": "plan.txt", "command": "true", "answer": "deny", "name": "rogue", "kind": "docker"}


def statuses(web, addresses, sandbox_id, **options):
    return {
        (method, path): web.request(method, path.format(sandbox_id=sandbox_id), data=FORM, **options).status_code
        for method, path in addresses
    }


def terminal(server, person, sandbox_id, origin=None):
    cookies = {"Cookie": f"sandcert_session={person.web.cookies.get('sandcert_session')}"}
    address = f"{server.url.replace('http', 'ws')}{HOME}/{sandbox_id}/terminal"
    return connect(address, origin=origin or server.url, additional_headers=cookies, proxy=None, open_timeout=60)


def news(socket):
    while not isinstance(message := socket.recv(60), str):
        pass
    return json.loads(message)


def test_nothing_answers_a_stranger(server, acme):
    machine = acme.employee.attach()
    with stranger(server) as web:
        assert statuses(web, ADDRESSES, machine) == dict.fromkeys(ADDRESSES, 401)
        assert web.post(f"/sign-in-links/{acme.admin.id}").status_code == 401
    assert acme.admin.web.post(f"/sign-in-links/{acme.employee.id}").status_code == 401
    acme.employee.web.cookies.clear()
    with pytest.raises(InvalidStatus, match="403"):
        terminal(server, acme.employee, machine)


def test_an_employee_is_refused_every_admin_page_and_action(server, acme, platform):
    shared = platform.dedicated.create(acme.admin.id, f"shared-{acme.id}", "agent_direct").id
    acme.admin.attach(platform.dedicated.invite(acme.admin.id, shared).ticket)
    pages = [("GET", tab) for tab in ADMIN_TABS]
    assert set(statuses(acme.admin.web, [*pages, ("GET", f"{HOME}/{shared}/grants")], "").values()) == {200}
    assert acme.employee.web.get(f"{HOME}/{shared}").status_code == 200
    actions = [("POST", f"{HOME}/settings"), ("POST", f"{HOME}/dedicated")]
    actions += [each for each in OF_A_SANDBOX if not each[1].endswith("}")]

    assert statuses(acme.employee.web, pages + actions, shared) == dict.fromkeys(pages + actions, 403)
    with terminal(server, acme.employee, shared) as socket:
        assert news(socket) == {"closed": "this needs an admin"}

    assert platform.settings.read(acme.admin.id).enabled
    listed = platform.inventory.sandboxes(acme.admin.id, "all").sandboxes
    assert [(each.id, each.status) for each in listed] == [(shared, "online")]
    assert not re.search("Create|Revoke|Settings", acme.employee.web.get(f"{HOME}/dedicated").text)


def test_a_colleague_and_another_organisation_get_nothing_of_a_computer(server, new_company, platform):
    acme, rival = new_company(admin="Acme's own"), new_company()
    machine = acme.admin.attach(files={"work/plan.txt": b"the plan"})
    assert "the plan" in acme.admin.web.post(f"{HOME}/{machine}/file", data=FORM).text
    platform.machine_lab.flush(machine)
    assert "plan.txt" in acme.admin.web.get(f"{HOME}/decisions", params={"sandbox_id": machine}).text

    for outsider in (acme.employee, rival.employee, rival.admin):
        assert statuses(outsider.web, OF_A_SANDBOX, machine) == dict.fromkeys(OF_A_SANDBOX, 404)
        with terminal(server, outsider, machine) as socket:
            assert news(socket) == {"closed": "there is no such sandbox"}

    sandbox = platform.enrollment.sandbox(acme.admin.id, machine)
    assert sandbox.status == "online"
    # The rival's own stream now holds the id that it tried, which must not be turned into a name.
    for tab in (HOME, f"{HOME}/dedicated", *ADMIN_TABS):
        for query in ({}, {"sandbox_id": machine}):
            page = rival.admin.web.get(tab, params=query).raise_for_status().text
            assert not re.search(f"Acme|plan\\.txt|>{re.escape(sandbox.computer.hostname)}<", page)


def test_only_the_owner_answers_a_computers_prompts(acme):
    machine = acme.employee.attach()
    consent = [each for each in OF_A_SANDBOX if each[1].endswith(("prompts", "grants"))]
    assert acme.employee.web.get(f"{HOME}/{machine}/prompts").status_code == 200
    assert statuses(acme.admin.web, consent, machine) == dict.fromkeys(consent, 403)


def test_forms_and_the_terminal_refuse_other_origins(server, acme):
    machine = acme.admin.attach(mode="off")
    forms = [each for each in ADDRESSES if each[0] == "POST"]

    for origin in ("https://elsewhere.example", "http://127.0.0.1:1", "null"):
        assert statuses(acme.admin.web, forms, machine, headers={"Origin": origin}) == dict.fromkeys(forms, 403)
        with pytest.raises(InvalidStatus, match="403"):
            terminal(server, acme.admin, machine, origin)

    with terminal(server, acme.admin, machine) as socket:
        assert news(socket) == {"open": True}
    del acme.admin.web.headers["Origin"]
    assert acme.admin.web.post(f"{HOME}/{machine}/revoke").status_code == 403


def test_signing_out_ends_the_session_and_its_terminal(server, acme):
    machine, web = acme.employee.attach(mode="off"), acme.employee.web
    kept = {"Cookie": f"sandcert_session={web.cookies['sandcert_session']}"}
    with terminal(server, acme.employee, machine) as socket:
        assert news(socket) == {"open": True}
        web.post("/sign-out")
        assert "not signed in" in news(socket)["closed"]
    assert web.get(HOME, headers=kept).status_code == 401


def test_a_terminal_says_why_it_ended(server, acme):
    machine = acme.employee.attach(mode="off")
    for message, cause in {b"exit\n": "the shell has ended", "[0, 0]": "from 1 to 1000", "{": "a size must be"}.items():
        with terminal(server, acme.employee, machine) as socket:
            assert news(socket) == {"open": True}
            socket.send(message)
            assert cause in news(socket)["closed"]


def test_switching_sandboxes_off_leaves_no_shell_behind_a_closed_terminal(server, acme, platform):
    def shells():
        """Not the launcher, which stays for the machine's next command."""
        new = set(psutil.Process(server.process.pid).children(recursive=True)) - set(before)
        return those(new, lambda each: each.name().endswith("sh"))

    machine = acme.employee.attach(mode="off")
    before = psutil.Process(server.process.pid).children(recursive=True)
    with terminal(server, acme.employee, machine) as socket:
        assert news(socket) == {"open": True}
        assert soon(shells)  # until it has become the shell, it bears the launcher's name
        platform.settings.update(acme.admin.id, SettingsChange(enabled=False))
        assert "switched off" in news(socket)["closed"]
    assert shells() == []


@pytest.fixture
def replica(server, data_folder):
    """The console once more, in this process, sharing only the database with the server."""
    app = Starlette(routes=ROUTES)
    app.state.site = Site(data_folder, provider=None)
    yield TestClient(app, headers={"Origin": "http://testserver"}, follow_redirects=False)
    app.state.site.forget()


def test_a_link_signs_in_once_and_on_any_replica(server, replica, data_folder, acme):
    link = sign_in_link(server, acme.admin.id)
    with stranger(server) as one, replica as other:
        assert one.get(link).status_code == 200  # a chat program's preview does not use it up
        assert one.get(HOME, headers={"Cookie": f"sandcert_session={token_of(link)}"}).status_code == 401

        replies = together(
            [lambda web=web: web.post("/sign-in", data={"token": token_of(link)}) for web in [one, other] * 4]
        )

        assert sorted(reply.status_code for reply in replies) == [303] + [401] * 7
        cookie = {"Cookie": next(reply for reply in replies if reply.is_redirect).headers["Set-Cookie"].split(";")[0]}
        assert [web.get(HOME, headers=cookie).status_code for web in (one, other)] == [200, 200]
    stored = b"".join(file.read_bytes() for file in data_folder.glob("platform.sqlite3*"))
    assert acme.admin.id.encode() in stored
    assert cookie["Cookie"].split("=")[1].encode() not in stored


def test_the_cookie_is_closed_to_scripts_and_other_sites_and_secure_behind_tls(server, acme):
    form = {"token": token_of(sign_in_link(server, acme.admin.id))}
    reply = acme.admin.web.post("/sign-in", data=form, headers={"Origin": server.url.replace("http", "https")})
    assert {"HttpOnly", "SameSite=strict", "Secure"} <= set(reply.headers["Set-Cookie"].split("; "))


def test_links_tickets_and_sessions_expire(server, acme, platform):
    web, link = acme.employee.web, sign_in_link(server, acme.admin.id)
    install, now = web.post(HOME).headers["Location"], platform.clock.now()
    assert "sandcert-agent enroll" in web.get(install).text
    try:
        platform.clock.hold(now + timedelta(minutes=15))
        assert (web.get(link).status_code, web.get(HOME).status_code) == (401, 200)
        assert "Get a new command" in web.get(install).text
        assert "sandcert-agent enroll" not in web.get(install).text
        platform.clock.hold(now + timedelta(hours=12))
        assert web.get(HOME).status_code == 401
    finally:
        platform.clock.hold(now)
        platform.clock.release()


def test_the_api_token_is_never_shown_and_an_empty_field_keeps_it(acme, platform):
    web, secret = acme.admin.web, "a-very-secret-token"
    platform.settings.update(acme.admin.id, SettingsChange(api_token="the-old-one"))

    pages = [
        web.post(f"{HOME}/settings", data={"enabled": "on", "api_token": secret}, follow_redirects=True),
        web.post(f"{HOME}/settings", data={"enabled": "on", "api_token": secret, "api_url": "ftp://typo"}),
        web.post(f"{HOME}/settings", data={"enabled": "on", "api_token": ""}, follow_redirects=True),
        web.get(f"{HOME}/audit"),
    ]

    assert [(page.status_code, secret in page.text) for page in pages] == [(n, False) for n in (200, 400, 200, 200)]
    assert 'value="ftp://typo"' in pages[1].text
    assert platform.token_store.opened(acme.id) == secret
    web.post(f"{HOME}/settings", data={"forget_token": "on"})
    settings = platform.settings.read(acme.admin.id)
    assert (settings.has_api_token, settings.enabled) == (False, False)
