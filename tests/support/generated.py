"""The documents that are derived from the source. Run as a script, this writes them."""

import json
import re
from pathlib import Path

from click.testing import CliRunner

from sandcert.cli import main
from sandcert.contract.platform.openapi import document
from sandcert.engine.catalogue import catalogue
from sandcert.evidence.schemas import published
from sandcert.report.model import Report

DOCS = Path(__file__).parent.parent.parent / "docs"
README = DOCS.parent / "README.md"


def generated():
    report = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Report.model_json_schema(
        mode="serialization"
    )
    schemas = published() | {"report.schema.json": report}
    documents = {DOCS / "openapi.json": document()} | {DOCS / "schemas" / name: each for name, each in schemas.items()}
    texts = {path: json.dumps(each, indent=1) + "\n" for path, each in documents.items()}
    texts[DOCS / "requirements.md"] = CliRunner().invoke(main, ["list", "--format", "markdown"]).output
    readme = README.read_text(encoding="utf-8")
    return texts | {README: re.sub(r"(?<=There are )\d+(?= requirements)", str(len(catalogue())), readme)}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
