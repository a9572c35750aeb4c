"""Fills the templates. Everything put into one is escaped for that kind of file."""

import base64
import hashlib
import re
from typing import Any

import jinja2

from sandcert.report import wording

_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&#!$]|(?<=\w):(?=\S)|(?<=www)\.")


def markdown_text(value: object) -> str:
    """As one line of plain text: no markup, link, mention or emoji."""
    text = _MARKDOWN_SYNTAX.sub(lambda match: f"&#{ord(match[0])};", " ".join(str(value).split()))
    return text.replace("@", "@&#8203;")


def render(name: str, **values: Any) -> str:
    is_markdown = name.endswith(".md")
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("sandcert.report"),
        autoescape=not is_markdown,
        finalize=markdown_text if is_markdown else None,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # The page's policy lets this one script run, and no other.
    script = environment.get_template("page.js").render()
    script_hash = f"sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}"
    return environment.get_template(name).render(wording=wording, script=script, script_hash=script_hash, **values)
