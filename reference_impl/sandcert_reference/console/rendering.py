"""The templates, and how values are written into them."""

import functools
from datetime import UTC, datetime
from typing import Any

import jinja2
from markupsafe import Markup

from sandcert.contract.platform.enrollment import FleetSandbox
from sandcert.text import printable
from sandcert_reference.agent.wire import PROMPT_SECONDS
from sandcert_reference.rules import gate, roles

HOME = "/agent-system/sandboxes"
STATIC = "/agent-system/static"
SHOWN_BYTES = 256 << 10


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def label(sandbox: FleetSandbox) -> str:
    """A personal sandbox's name is random; people know it by its host name."""
    return sandbox.computer.hostname if sandbox.computer and sandbox.owner_type == "user" else sandbox.name


def _text(data: bytes) -> str:
    return data[:SHOWN_BYTES].decode(errors="replace").replace("\r\n", "\n")


def _utc(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def _sentence(message: str) -> str:
    return f"{message[:1].upper()}{message[1:]}."


def _shown(value: object) -> object:
    """Escaping stops markup; this stops a direction override. A form's value goes through `|e` to stay exact."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(label=label, text=_text, utc=_utc, sentence=_sentence)
    environment.globals.update(
        HOME=HOME, STATIC=STATIC, SHOWN_BYTES=SHOWN_BYTES, PROMPT_SECONDS=int(PROMPT_SECONDS), roles=roles, gate=gate
    )
    return environment
