"""The OpenAPI document of the HTTP form."""

import inspect
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from sandcert.contract.platform import topics
from sandcert.contract.platform.wire import ERRORS, PREFIX, REFUSED, Index, Operation, Problem, operations

_ABOUT = (
    "What `sandcert run --platform URL` calls. Implement `GET /v1` and the operations of any topics that it lists. "
    "Bytes travel as URL-safe base64, and times as RFC 3339 with an offset. Hooks are for test deployments only. "
    "An operation that names its acting `user` enforces that user's role: it refuses with `not_found` or `forbidden`, "
    "and the suite takes either."
)


def _body(model: type[BaseModel], description: str) -> dict[str, Any]:
    schema = {"$ref": f"#/components/schemas/{model.__name__}"}
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _post(operation: Operation) -> dict[str, Any]:
    return {
        "tags": [operation.topic],
        "operationId": f"{operation.topic}_{operation.name}",
        "description": inspect.getdoc(operation.method) or "",
        "requestBody": {"required": True, **_body(operation.request, "The arguments.")},
        "responses": {"200": _body(operation.reply, "Done."), "default": {"$ref": "#/components/responses/Problem"}},
    }


def document() -> dict[str, Any]:
    every = [operation for name in topics() for operation in operations(name).values()]
    models: list[type[BaseModel]] = [Index, Problem]
    models += [model for each in every for model in (each.request, each.reply)]
    _, schemas = models_json_schema(
        [(model, "validation") for model in models], ref_template="#/components/schemas/{model}"
    )
    others = "; ".join(f"{status} with the code `{code}`" for status, code in ERRORS.values())
    index = {"operationId": "index", "responses": {"200": _body(Index, "The topics and hooks that are implemented.")}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "The sandcert platform contract", "version": PREFIX[2:], "description": _ABOUT},
        "security": [{"operator": []}],
        "tags": [
            {"name": name, "description": ("Hook. " if each.is_hook else "") + each.about}
            for name, each in topics().items()
        ],
        "paths": {PREFIX: {"get": index}} | {each.path: {"post": _post(each)} for each in every},
        "components": {
            "securitySchemes": {"operator": {"type": "http", "scheme": "bearer"}},
            "responses": {"Problem": _body(Problem, f"{REFUSED} with a code that the operation names; {others}.")},
            "schemas": schemas["$defs"],
        },
    }
