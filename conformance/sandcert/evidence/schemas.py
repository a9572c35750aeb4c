"""The JSON Schemas of the files in an evidence folder."""

from typing import Any

from sandcert.contract.manifests import SessionEvent
from sandcert.evidence.documents import OWN_FIELD
from sandcert.evidence.mac.receipt import Receipt
from sandcert.evidence.task import DOCUMENTS

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def published() -> dict[str, dict[str, Any]]:
    """By file name. They give the spelling that sandcert writes; it reads others too."""
    schemas = {name.removesuffix(".json"): _closed(model.model_json_schema()) for model, name in DOCUMENTS.items()}
    schemas |= {"session_event": SessionEvent.model_json_schema(), "receipt": Receipt.model_json_schema()}
    return {f"{name}.schema.json": _DIALECT | schema for name, schema in schemas.items()}


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    for each in (schema, *schema.get("$defs", {}).values()):
        each |= {"patternProperties": {OWN_FIELD: {}}, "additionalProperties": False}
    return schema
