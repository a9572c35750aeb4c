"""A sandbox's page. Its tools answer with parts of the page, so that a prompt can be answered while one waits."""

import posixpath
from typing import cast
from urllib.parse import quote

from starlette.responses import Response

from sandcert.contract.errors import Refused
from sandcert.contract.platform.machines import Answer
from sandcert_reference.console.rendering import HOME
from sandcert_reference.console.visit import POLICY, Visit, go_to
from sandcert_reference.fleet.enrollment import Enrollment
from sandcert_reference.governance.machines import Consent, Machines

COMMAND_SECONDS = 30
SHOWN_ENTRIES = 200


def show(visit: Visit) -> Response:
    sandbox = visit.get(Enrollment).sandbox(visit.user.id, visit.sandbox_id)
    response = visit.page("sandbox.html", sandbox=sandbox, seconds=COMMAND_SECONDS)
    # xterm.js writes its own style elements and attributes, and takes no nonce. Scripts stay as strict.
    response.headers["Content-Security-Policy"] = POLICY.replace("style-src 'self'", "style-src 'self' 'unsafe-inline'")
    return response


def revoke(visit: Visit) -> Response:
    visit.get(Enrollment).revoke(visit.user.id, visit.sandbox_id)
    return go_to(f"{HOME}/{visit.sandbox_id}")


def folder(visit: Visit) -> Response:
    path, start = _path(visit), visit.form.get("start", "0")
    if not (start.isdecimal() and len(start) < 10):
        raise Refused("invalid", "the start is not one that a page gave")
    entries = visit.get(Machines).list_files(visit.user.id, visit.sandbox_id, path, visit.conversation)
    entries.sort(key=lambda entry: not entry.is_folder)
    shown = range(len(entries))[int(start) :][:SHOWN_ENTRIES]
    return visit.page("parts/folder.html", path=path, entries=entries, shown=shown, paths=posixpath)


def file(visit: Visit) -> Response:
    return visit.page("parts/file.html", path=_path(visit), data=_read(visit), paths=posixpath)


def download(visit: Visit) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(posixpath.basename(_path(visit)), safe='')}"
    return Response(_read(visit), media_type="application/octet-stream", headers={"Content-Disposition": disposition})


def run(visit: Visit) -> Response:
    command = visit.form.get("command", "")
    result = visit.get(Machines).run(
        visit.user.id, visit.sandbox_id, command, COMMAND_SECONDS, session=visit.conversation
    )
    return visit.page("parts/result.html", result=result)


def prompts(visit: Visit) -> Response:
    return visit.page("parts/prompts.html", prompts=visit.get(Consent).pending(visit.user.id, visit.sandbox_id))


def answer(visit: Visit) -> Response:
    given = cast(Answer, visit.form.get("answer", ""))
    visit.get(Consent).answer(visit.user.id, visit.sandbox_id, visit.form.get("prompt", ""), given)
    return prompts(visit)


def grants(visit: Visit) -> Response:
    return visit.page("parts/grants.html", grants=visit.get(Consent).grants(visit.user.id, visit.sandbox_id))


def withdraw(visit: Visit) -> Response:
    visit.get(Consent).withdraw(visit.user.id, visit.sandbox_id, _path(visit))
    return grants(visit)


def _path(visit: Visit) -> str:
    return visit.form.get("path") or "."


def _read(visit: Visit) -> bytes:
    return visit.get(Machines).read(visit.user.id, visit.sandbox_id, _path(visit), visit.conversation)
