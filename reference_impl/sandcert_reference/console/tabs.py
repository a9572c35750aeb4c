"""The tabs that list sandboxes or hold settings, and their forms."""

from typing import cast

from starlette.responses import Response

from sandcert.contract.errors import Refused
from sandcert.contract.platform.enrollment import MachineKind, SandboxPage, Scope
from sandcert.contract.platform.settings import SettingsChange
from sandcert_reference.console.rendering import HOME
from sandcert_reference.console.visit import Visit, go_to
from sandcert_reference.fleet.dedicated import Dedicated
from sandcert_reference.fleet.enrollment import Enrollment
from sandcert_reference.fleet.inventory import Inventory
from sandcert_reference.fleet.settings import Settings
from sandcert_reference.governance.machines import PersonalMcp
from sandcert_reference.rules import install_links

PAGE = 50


def mine(visit: Visit) -> Response:
    return visit.page("mine.html", sandbox=next(iter(_listed(visit, "mine").sandboxes), None))


def add_my_computer(visit: Visit) -> Response:
    return go_to(install_links.link("", visit.get(Enrollment).invite(visit.user.id, reuse=True).ticket))


def mcp(visit: Visit) -> Response:
    return visit.page("mcp.html", mcp=visit.get(PersonalMcp).status(visit.user.id))


def dedicated(visit: Visit, refusal: Refused | None = None) -> Response:
    return visit.page("dedicated.html", refusal, page=_listed(visit, "dedicated"))


def create_dedicated(visit: Visit) -> Response:
    name, kind, image = (visit.form.get(field, "").strip() for field in ("name", "kind", "image"))
    try:
        made = visit.get(Dedicated).create(visit.user.id, name, cast(MachineKind, kind), image or None)
    except Refused as no:
        return dedicated(visit, no)
    return go_to(f"{HOME}/{made.id}")


def invite_dedicated(visit: Visit) -> Response:
    return go_to(install_links.link("", visit.get(Dedicated).invite(visit.user.id, visit.sandbox_id).ticket))


def everything(visit: Visit) -> Response:
    return visit.page("all.html", page=_listed(visit, "all"))


def settings(visit: Visit) -> Response:
    return visit.page("settings.html", settings=visit.get(Settings).read(visit.user.id))


def save_settings(visit: Visit) -> Response:
    stored, form = visit.get(Settings).read(visit.user.id), visit.form
    texts = {name: form[name] for name, value in stored if isinstance(value, str) and name in form}
    # Only what differs, so that the audit event names what was changed.
    changes = {name: new for name, new in (texts | {"enabled": "enabled" in form}).items() if new != dict(stored)[name]}
    token = form.get("api_token", "").strip() or ("" if "forget_token" in form else None)
    try:
        visit.get(Settings).update(visit.user.id, SettingsChange.model_validate(changes | {"api_token": token}))
    except Refused as no:
        return visit.page("settings.html", no, settings=stored.model_copy(update=changes))
    return go_to(f"{HOME}/settings?saved=1")


def _listed(visit: Visit, scope: Scope) -> SandboxPage:
    return visit.get(Inventory).sandboxes(visit.user.id, scope, visit.query.get("cursor"), PAGE)
