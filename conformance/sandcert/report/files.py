"""A report as a folder of files."""

import os
from pathlib import Path

from pydantic import ValidationError

from sandcert.contract.errors import UsageError
from sandcert.reading import describe, read_text
from sandcert.report.model import Report

REPORT = "report.json"
ENVELOPE = "report.dsse.json"
MAX_BYTES = 128 << 20


class Publisher:
    """Made before the run, so that a bad key or folder costs no run."""

    def __init__(self, folder: Path | None, sign_key: Path | None = None) -> None:
        self._folder = folder
        self._signer = None
        if sign_key:
            from sandcert.report.signing import read_signer

            if not folder:
                raise UsageError("--sign-key needs --out, the folder to sign")
            self._signer = read_signer(sign_key)
        if folder:
            nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
            if not nearest.is_dir() or not os.access(nearest, os.W_OK):
                raise UsageError(f"--out {folder}: {nearest} is not a folder that can be written")

    def write(self, report: Report) -> None:
        if not self._folder:
            return
        from sandcert.report.junit import junit
        from sandcert.report.pages import render

        texts = {REPORT: report.model_dump_json(indent=1) + "\n", "junit.xml": junit(report)}
        texts |= {name: render(name, report=report) for name in ("report.html", "summary.md", "badge.svg")}
        files = {name: text.encode() for name, text in texts.items()}
        if self._signer:
            from sandcert.report.signing import sign

            files[ENVELOPE] = sign(report, files, self._signer)
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / ENVELOPE).unlink(missing_ok=True)  # an earlier run's
        for name, data in files.items():
            (self._folder / name).write_bytes(data)


def read_report(path: Path) -> Report:
    """`path` is a report's folder or its `report.json`."""
    file = path / REPORT if path.is_dir() else path
    return parse_report(read_text(file, MAX_BYTES), file)


def parse_report(text: str | bytes, file: Path) -> Report:
    try:
        # Someone else may have written it, so its text is made safe again.
        return Report.model_validate_json(text).cleaned([])
    except ValidationError as error:
        if any(problem["loc"] == ("format",) for problem in error.errors()):
            raise UsageError(f"{file}: written in a format that this sandcert does not know; upgrade it") from None
        raise UsageError(f"{file}: not a sandcert report: {describe(error)}") from None
