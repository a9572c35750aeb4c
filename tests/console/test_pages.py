"""What the pages show."""

import html
import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from sandcert.contract.platform.enrollment import Computer
from sandcert.contract.platform.governance import Decision, McpServer
from sandcert.contract.platform.routing import Orchestrator
from sandcert_reference.console.rendering import render
from sandcert_reference.rules.mcp import summarise
from support.console import HOME

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)


def enrol(platform, person, **computer):
    return platform.enrollment.redeem(platform.enrollment.invite(person.id).ticket, Computer(**computer))


def decision(number, **fields):
    usual = {"occurred_at": NOON + timedelta(minutes=number), "source": "path", "verdict": "allow"}
    return Decision(event_id=str(number), **usual | fields)


def every_page(web, address):
    """Follows the page's own link to the next."""
    pages = [web.get(address).raise_for_status().text]
    while following := re.search(r'rel="next" href="([^"]+)"', pages[-1]):
        pages.append(web.get(html.unescape(following[1])).raise_for_status().text)
    return pages


def test_markup_and_direction_overrides_from_a_machine_stay_text_on_every_page(new_company, platform):
    markup = '"><planted>\u202e'
    acme = new_company(admin=markup, employee=markup)
    machine = enrol(platform, acme.admin, hostname=markup, os=markup, arch=markup, work_dir=markup)
    platform.dedicated.create(acme.admin.id, markup + acme.id, "docker", markup)
    platform.decision_uploads.upload(machine.credential, [decision(0, path=markup, reason=markup, actor=markup)])

    for tab in ("", "/dedicated", "/all", "/audit", "/decisions", f"/{machine.sandbox_id}"):
        page = acme.admin.web.get(HOME + tab).raise_for_status()
        content = page.text.partition("<main")[2]
        assert "&#34;&gt;&lt;planted&gt;\\u202e" in content
        assert not re.search("<planted|\u202e", page.text)
        assert "script-src 'self';" in page.headers["Content-Security-Policy"]
    assert "<planted" not in acme.admin.web.get(f"{HOME}/audit", params={"action": markup}).text


def test_decisions_are_filtered_and_paged_with_none_lost_or_repeated(acme, platform):
    machine = enrol(platform, acme.employee, hostname="laptop")
    batch = [decision(n, path=f"/file-{n}", verdict="deny" if n % 2 else "allow") for n in range(150)]
    platform.decision_uploads.upload(machine.credential, batch)

    pages = every_page(acme.admin.web, f"{HOME}/decisions?verdict=deny&source=&since=2026-03-01T12:10&until=")

    assert len(pages) == 2
    assert [int(n) for n in re.findall(r"/file-(\d+)", "".join(pages))] == list(range(149, 10, -2))


def test_the_platform_audit_is_filtered_and_paged(acme, platform):
    enrol(platform, acme.employee, hostname="laptop")
    for _ in range(52):
        platform.routing.route(acme.employee.id, Orchestrator())

    pages = every_page(acme.admin.web, f"{HOME}/audit?action=route&outcome=ok&actor=+{acme.employee.id}+")

    assert [re.findall(r'class="id">(\w+)', page) for page in pages] == [["route"] * 50, ["route"] * 2]
    assert "None matches" in acme.admin.web.get(f"{HOME}/audit?outcome=refused").text


def test_lists_of_sandboxes_are_paged(acme, platform):
    names = [f"{acme.id}-{n:02}" for n in range(51)]
    for name in names:
        platform.dedicated.create(acme.admin.id, name, "agent_direct")
    for person, tab in ((acme.admin, "all"), (acme.employee, "dedicated")):
        assert re.findall(f">({acme.id}-..)</a>", "".join(every_page(person.web, f"{HOME}/{tab}"))) == names


def test_bad_input_is_refused_with_its_cause(acme):
    web, machine = acme.admin.web, acme.admin.attach()
    for address, cause in {
        "audit?since=yesterday": "since",
        "audit?until=0001-01-01T00:00": "end of the calendar",
        "audit?cursor=x": "cursor",
        "decisions?verdict=maybe": "verdict",
        "decisions?sandbox_id=%00": "control character",
        "all?cursor=%00": "control character",
    }.items():
        reply = web.get(f"{HOME}/{address}")
        assert reply.status_code == 400
        assert cause in reply.text.partition('id="refusal"')[2]
    assert web.post(f"{HOME}/{machine}/folder", data={"start": "-1"}).status_code == 400
    assert web.post(f"{HOME}/{machine}/file", data={"path": "\0"}).status_code == 400
    assert web.post(f"{HOME}/{machine}/run", data={"command": "x" * 600_000}).status_code == 413
    refused = web.post(f"{HOME}/dedicated", data={"name": "kept", "kind": "agent_direct", "image": "debian"})
    assert (refused.status_code, 'value="kept"' in refused.text) == (400, True)


def test_a_file_is_downloaded_whole_and_never_as_a_page(acme):
    data = b"<h1>\0" + bytes(range(256)) * 2000
    machine, form = acme.employee.attach(files={'work/a "b".html': data}), {"path": 'a "b".html'}

    assert "not a text file" in acme.employee.web.post(f"{HOME}/{machine}/file", data=form).text
    reply = acme.employee.web.post(f"{HOME}/{machine}/download", data=form)

    assert (reply.content, reply.headers["Content-Type"]) == (data, "application/octet-stream")
    assert reply.headers["Content-Disposition"] == "attachment; filename*=UTF-8''a%20%22b%22.html"


def test_a_large_folder_comes_in_parts(acme):
    machine = acme.employee.attach(files={f"work/f{n:03}": b"" for n in range(201)})
    parts = [acme.employee.web.post(f"{HOME}/{machine}/folder", data={"start": n}).text for n in (0, 200)]
    assert [(len(re.findall(r">f\d+<", part)), "More" in part) for part in parts] == [(200, True), (1, False)]


def test_the_mcp_tab_follows_the_users_own_computer(acme, platform):
    def tab():
        return acme.employee.web.get(f"{HOME}/mcp").raise_for_status().text

    assert ">unconfigured<" in tab()
    machine = acme.employee.attach(mcp_json=json.dumps({"mcpServers": {"<notes>": {}}}))
    assert re.search("&lt;notes&gt;.*needs either a command or a url", tab(), re.DOTALL)
    platform.machine_lab.silence(machine)
    assert "no list of servers" in tab()


def test_each_mcp_server_has_a_card_with_its_tool_count():
    mcp = summarise([McpServer(name="notes", ready=True, tools=7), McpServer(name="mail", ready=False)])
    assert re.search(">partial<.*notes.*7 tools.*mail.*starting", render("mcp.html", user=None, mcp=mcp), re.DOTALL)


@pytest.mark.parametrize(("method", "tab"), [("GET", "/decisions"), ("POST", "")])
def test_a_feature_outside_the_licence_says_so(acme, platform, method, tab):
    platform.licences.set_tier(acme.id, "STANDARD")
    reply = acme.admin.web.request(method, HOME + tab)
    assert (reply.status_code, "licence does not include" in reply.text) == (403, True)
