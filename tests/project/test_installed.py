"""What users install holds all that a run needs, outside any checkout."""

import os
import re
import subprocess
import sys
import sysconfig
import zipfile
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from support.cli import ROOT, report_in, statuses
from support.needs import need_sandbox


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    # `build` makes the wheel from the source archive, so this covers both.
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "-o", folder, ROOT], check=True, capture_output=True
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_installs_two_packages_and_nothing_else(wheel):
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {name for name in tops if not name.endswith(".dist-info")} == {"sandcert", "sandcert_reference"}


def test_the_launch_checklist_passes_from_the_wheel(wheel, tmp_path):
    need_sandbox()
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    # With -S the libraries are found, but not the checkout, which only a .pth file names.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    command = [sys.executable, "-S", "-m", "sandcert", "run", "--reference", "--profile", "launch", "--out", "out"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert set(statuses(report_in(tmp_path / "out")["checklist"]).values()) == {"pass"}


def test_the_reference_needs_no_extra():
    """The tests run with every extra installed, which would hide a library that `run --reference` lacks."""
    needed, names = set(), {"sandcert"}
    while names:
        needed |= names
        wanted = [Requirement(line) for name in names for line in metadata.requires(name) or ()]
        names = {
            canonicalize_name(each.name) for each in wanted if not each.marker or each.marker.evaluate({"extra": ""})
        }
        names -= needed
    providers = metadata.packages_distributions()
    source = "".join(file.read_text() for file in (ROOT / "reference_impl").rglob("*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) (\w+)", source, re.MULTILINE)) & providers.keys()
    assert {name for name in imported if needed.isdisjoint(map(canonicalize_name, providers[name]))} == set()
