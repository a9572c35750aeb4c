"""What users stored must keep opening. The files in `format-1/` are never written again."""

import json
import shutil
from datetime import date
from pathlib import Path

import pytest
from click.testing import CliRunner

from sandcert.cli import main
from sandcert.contract.errors import UsageError
from sandcert.report.baseline import read_baseline
from sandcert.report.files import Publisher, read_report
from sandcert.settings import load_settings

STORED = Path(__file__).parent / "format-1"


def holds(whole, part):
    if isinstance(part, dict):
        return all(holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return all(holds(*pair) for pair in zip(whole, part, strict=True))
    return whole == part


def test_a_report_of_format_1_opens_whole_and_renders(tmp_path):
    Publisher(tmp_path).write(read_report(STORED))
    assert holds(*(json.loads((folder / "report.json").read_text()) for folder in (tmp_path, STORED)))
    assert "runtime team" in (tmp_path / "report.html").read_text()


def test_a_baseline_of_format_1_opens_whole():
    (entry,) = read_baseline(STORED / "baseline.toml").known_failure
    assert entry.model_dump() == {
        "id": "EXEC-002",
        "reason": "The gateway maps exit codes to 0 or 1",
        "owner": "runtime team",
        "expires": date(2030, 3, 31),
        "examples": ("b'\\x00'",),
    }


def test_adding_to_a_baseline_never_spoils_it(tmp_path):
    def add():
        return CliRunner().invoke(main, ["baseline", str(STORED), "--owner=o", "--reason=r", f"--file={path}"])

    path = Path(shutil.copy(STORED / "baseline.toml", tmp_path))
    assert add().exit_code == 0
    assert len(read_baseline(path).known_failure) == 2

    path.write_text("known_failure = []\n")
    assert add().exit_code == 2
    assert path.read_text() == "known_failure = []\n"


def test_options_beside_a_tool_table_are_not_dropped_in_silence(tmp_path):
    (path := tmp_path / "sandcert.toml").write_text("[tool.sandcert]\nseed = 1\n[production]\naddresses = ['db:1']")
    with pytest.raises(UsageError, match="tool: unknown field"):
        load_settings({"config": path})
