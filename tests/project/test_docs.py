"""The docs' commands work, their links lead somewhere, and what is generated is current."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from sandcert.cli import main
from sandcert.contract.declaration import LIMITS
from support.cli import ROOT
from support.docker import need_docker
from support.generated import DOCS, generated
from support.needs import need_sandbox

PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
# A block that cannot run here has a comment on the line before it, which says why.
RUNNABLE = re.compile(r"(?<!-->\n)^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)
# On these pages a run may be incomplete: `init` tests nothing yet, and CI's Docker engine has no network for a control.
INCOMPLETE_IS_FINE = 'sandcert() { command sandcert "$@" || [ $? = 3 ]; }\n'


@pytest.mark.parametrize("name", ["command-line.md", "ci.md", "platform.md", "vendor.md"])
def test_a_pages_commands_run_in_order(name, tmp_path):
    need_sandbox()
    script = "".join(RUNNABLE.findall((DOCS / name).read_text()))
    if "docker:" in script:
        need_docker()
        (tmp_path / "sandcert.toml").write_text('only = ["EXEC-003", "FILES-001", "HOST-001"]')  # to save minutes
    script = INCOMPLETE_IS_FINE * (name in ("platform.md", "vendor.md")) + script.replace(
        "busybox:1.37", "sandcert-busybox"
    )
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "sandcert" in script


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_that_a_page_shows_exists_with_its_options(page):
    text = page.read_text()
    shown = re.findall(r"`sandcert ([^`\n]+)`", text) + re.findall(
        r"^sandcert (.+)", "".join(text.split("```")[1::2]), re.MULTILINE
    )
    for name, *words in (
        shlex.split(line.replace('"', "").replace("'", "").rstrip("\\"), comments=True) for line in shown
    ):
        if name.isupper() or name.startswith("-") or "wrap:" in " ".join(words):
            continue
        command = main.get_command(click.Context(main), name)
        assert command, name
        if isinstance(command, click.Group) and words:
            command = command.commands.get(words[0], command)
        known = {option for each in command.params for option in each.opts} | {"--help"}
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= known


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_every_limit_that_a_target_can_declare_is_described():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in LIMITS if f"`{name}`" not in manual] == []


def test_what_is_generated_is_current():
    stale = [path.name for path, text in generated().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run scripts/generate-docs"
