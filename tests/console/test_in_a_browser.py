"""The console in Chromium, with real agent processes."""

import contextlib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from sandcert.contract.platform.enrollment import Computer
from sandcert.contract.platform.routing import Orchestrator
from sandcert.contract.platform.settings import SettingsChange
from support.browser import chromium
from support.console import HOME, sign_in_link
from support.waiting import soon

PATIENCE = 60
MARKUP = "<img src=x id=planted>"


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE * 1000)
    with chromium() as launched:
        yield launched


@pytest.fixture
def window(browser, server):
    """Each is a browser profile of its own. None may hit a script error, break the policy or ask another host."""
    complaints = []
    with contextlib.ExitStack() as stack:

        def open_window(user=None):
            page = stack.enter_context(browser.new_context(base_url=server.url)).new_page()
            page.set_default_timeout(PATIENCE * 1000)
            page.on("dialog", lambda dialog: dialog.accept())
            page.on("pageerror", complaints.append)
            page.on("console", lambda said: "Security Policy" in said.text and complaints.append(said.text))
            page.on("request", lambda sent: sent.url.startswith(server.url) or complaints.append(sent.url))
            if user:
                page.goto(sign_in_link(server, user.id))
                press(page, re.compile("Continue as"))
                page.wait_for_url(f"**{HOME}")
            return page

        yield open_window
    assert complaints == []


def press(page, name, role="button"):
    """With Tab and Enter alone, so whatever a test does here can be done without a mouse."""
    control = page.get_by_role(role, name=name, exact=True).first
    expect(control).to_be_visible()
    address = control.get_attribute("href")
    for _ in range(80):
        if control.evaluate("control => control === document.activeElement"):
            page.keyboard.press("Enter")
            return page.wait_for_url(f"**{address}") if address else None
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")


def agent_command(words, folder):
    program = str(Path(sys.executable).with_name(words[0]))
    return {"args": [program, *words[1:]], "env": os.environ | {"HOME": str(folder / "home")}}


@contextlib.contextmanager
def installed(page, folder):
    """Run the command that the page shows, on a computer that is only this folder."""
    words = [*shlex.split(page.locator("#command").inner_text()), "--confine", str(folder)]
    with subprocess.Popen(**agent_command(words, folder)) as agent:
        try:
            expect(page.get_by_role("heading", level=1)).to_have_text("Installed online")
            yield agent
        finally:
            agent.terminate()


def show_file(page, path):
    page.get_by_label("Path").fill(path)
    press(page, "Show file")


def test_an_employee_installs_and_works_until_an_admin_finds_a_denial_and_revokes(window, acme, tmp_path):
    files = {"sandcert-work/plans/q3.txt": "ship it", "home/.ssh/id_rsa": "the secret", "home/diary.txt": "dear diary"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    employee, admin = window(acme.employee), window(acme.admin)
    expect(employee.get_by_role("navigation").get_by_role("link")).to_have_text(["My sandbox", "My MCP", "Dedicated"])

    press(employee, "Add my computer")
    timer = employee.get_by_role("timer")
    expect(timer).to_have_text(re.compile(r"^[89]:\d\d$"))
    expect(timer).not_to_have_text(timer.inner_text())
    with installed(employee, tmp_path) as agent:
        press(employee, "Open the sandbox", "link")
        press(employee, "plans/")
        press(employee, "q3.txt")
        expect(employee.locator("#files pre")).to_have_text("ship it")

        show_file(employee, "../home/diary.txt")
        press(employee, "Always allow")
        expect(employee.locator("#files pre")).to_have_text("dear diary")
        press(employee, f"Withdraw {tmp_path}/home/diary.txt")
        expect(employee.locator("#grants")).to_be_empty()

        show_file(employee, "../home/.ssh/id_rsa")
        expect(employee.get_by_role("alert")).to_contain_text("the path is locked")

        employee.get_by_label("Shell command").fill("cat plans/q3.txt; exit 3")
        press(employee, "Run")
        expect(employee.locator("#result")).to_contain_text(re.compile("exit code 3.*ship it", re.DOTALL))

        press(employee, "Open terminal")
        press(employee, "Allow once")
        expect(employee.locator("#terminal-state")).to_contain_text("Connected")
        employee.keyboard.type("cat ~/.ssh/id_rsa; echo $((6*7))-é | tee typed\n")
        expect(employee.locator("#terminal")).to_contain_text("42-é")
        assert "the secret" not in employee.content()
        assert soon(lambda: (tmp_path / "sandcert-work/typed").read_text() == "42-é\n")
        employee.keyboard.press("Shift+Tab")
        expect(employee.get_by_role("button", name="Close terminal")).to_be_focused()

        press(admin, "AI decisions", "link")
        admin.get_by_label("Verdict").select_option("deny")
        press(admin, "Filter")
        admin.wait_for_url(re.compile("verdict=deny"))
        assert soon(lambda: admin.reload() and admin.locator("tbody tr").count(), PATIENCE)
        expect(admin.locator("tbody tr")).to_have_text([re.compile(r"The employee.*\.ssh/id_rsa.*locked", re.DOTALL)])
        press(admin, "Platform audit", "link")
        expect(admin.locator("tbody")).to_contain_text("open_terminal")
        expect(admin.locator("tbody")).not_to_contain_text("id_rsa")

        press(admin, "All", "link")
        expect(employee.locator("#terminal-state")).to_contain_text("Connected")
        press(admin, re.compile("^Revoke"))
        expect(employee.locator("#terminal-state")).to_have_text("Closed: the sandbox was revoked.")
        expect(employee.get_by_role("heading", level=1)).to_contain_text("revoked")
        assert agent.wait(PATIENCE) == 1
    press(employee, "My sandbox", "link")
    expect(employee.get_by_role("button", name="Add my computer")).to_be_visible()


def test_an_admin_creates_a_dedicated_machine_binds_it_later_and_uninstalls_it(window, acme, tmp_path):
    admin = window(acme.admin)
    press(admin, "Dedicated", "link")
    admin.get_by_label("Name").fill(f"build-{acme.id}")
    press(admin, "Create")
    press(admin, "Install")
    with installed(admin, tmp_path):
        press(admin, "Dedicated", "link")
        expect(admin.locator("tbody .status")).to_have_text("online")

    subprocess.run(**agent_command(["sandcert-agent", "uninstall"], tmp_path), check=True, timeout=PATIENCE)
    expect(admin.get_by_role("heading", name="No dedicated machines")).to_be_visible()  # with no reload


def test_the_link_in_a_routing_error_guides_someone_who_is_not_signed_in(window, acme, platform):
    platform.settings.update(acme.admin.id, SettingsChange(public_base_url="https://agents.example.com"))
    reply = platform.messages.deliver(acme.id, "feishu", MARKUP, "en", Orchestrator())
    page = window()

    page.goto(reply.link.removeprefix("https://agents.example.com"))
    expect(page.locator("main")).to_contain_text(MARKUP)
    platform.enrollment.redeem(page.locator("#command").inner_text().split()[-1], Computer(hostname="laptop"))

    expect(page.locator("main")).to_contain_text("send it again")
    expect(page.locator("#command, nav")).to_have_count(0)


def test_markup_in_file_names_contents_and_output_stays_text(window, acme):
    machine = acme.employee.attach(files={f"work/{MARKUP}": MARKUP.encode()}, patient=True)
    page = window(acme.employee)
    page.goto(f"{HOME}/{machine}")

    press(page, MARKUP)
    expect(page.locator("#files pre")).to_have_text(MARKUP)
    page.get_by_label("Shell command").fill("ls; ls >&2")
    press(page, "Run")
    expect(page.locator("#result pre")).to_have_text([MARKUP, MARKUP])
    show_file(page, f"../{MARKUP}")
    expect(page.locator("#prompts")).to_contain_text(MARKUP)
    press(page, "Deny")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)

    expect(page.locator("#planted")).to_have_count(0)
