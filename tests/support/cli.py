"""The command, run as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
COMMAND = [sys.executable, "-m", "sandcert"]


def sandcert(*arguments, cwd=None, environment=None, timeout=600):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (environment or {}),
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def report_in(folder):
    return json.loads((Path(folder) / "report.json").read_text())


def statuses(entries):
    """Of a report's `results` or `checklist`."""
    return {each["id"]: each["status"] for each in entries if each.get("selected", True)}
