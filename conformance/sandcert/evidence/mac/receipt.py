"""A Mac node's signed word that it built and checked a product for a task.

The signature is Ed25519 over a fixed prefix and the receipt's other fields as compact JSON with sorted keys,
so a receipt survives being indented or saved again.
"""

import base64
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, StringConstraints

from sandcert.contract.errors import Refused
from sandcert.contract.manifests import Sha256

MACOS = "macos"
_PREFIX = b"sandcert mac receipt\n"  # so that nothing else that the key signs can pass for a receipt


def _in_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC)
    except OverflowError as error:
        raise ValueError("the time is out of range") from error


Name = Annotated[str, StringConstraints(min_length=1)]


class ToolResult(BaseModel):
    """One call of one of Apple's tools."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    tool: Name
    arguments: tuple[str, ...] = ()
    exit_code: int
    status: Literal["pass", "fail", "not_tested"] = Field(description="A receipt with any `fail` is refused.")
    output: str = ""


class Receipt(BaseModel):
    """Ties a product's hash to a Mac node, a task and an input version."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal[1] = 1
    node_id: Name
    node_os: Name = Field(description="`macos` on a Mac. A receipt from any other system is refused.")
    node_os_version: str = ""
    task_id: Name
    input_version: Name
    product_sha256: Sha256
    build_log_sha256: Sha256
    tools: tuple[ToolResult, ...] = ()
    time: Annotated[AwareDatetime, AfterValidator(_in_utc)]
    signature: str = Field(default="", description="Ed25519, in base64.")


def sign(receipt: Receipt, key: Ed25519PrivateKey) -> Receipt:
    return receipt.model_copy(update={"signature": base64.b64encode(key.sign(_signed_bytes(receipt))).decode()})


def verify(
    receipt: Receipt,
    node_keys: Mapping[str, Ed25519PublicKey],
    *,
    task_id: str,
    input_version: str,
    product_sha256: str,
    build_log_sha256: str | None = None,
) -> None:
    """Return if a known Mac vouches for this product of this task. The product's own signature is apart.

    Otherwise raise Refused with the code `unknown_node`, `bad_receipt`, `not_a_mac`, `other_task`,
    `other_input`, `other_product`, `other_build_log` or `tool_failed`.
    """
    if receipt.node_id not in node_keys:
        raise Refused("unknown_node", f"no key is listed for the node {receipt.node_id}")
    try:
        signature = base64.b64decode(receipt.signature, validate=True)
        node_keys[receipt.node_id].verify(signature, _signed_bytes(receipt))
    except (InvalidSignature, ValueError):
        raise Refused("bad_receipt", f"the node {receipt.node_id} did not sign this receipt") from None
    log = build_log_sha256 or receipt.build_log_sha256
    for code, what, found, expected in [
        ("not_a_mac", "system", receipt.node_os.lower(), MACOS),
        ("other_task", "task", receipt.task_id, task_id),
        ("other_input", "input version", receipt.input_version, input_version),
        ("other_product", "product hash", receipt.product_sha256, product_sha256.lower()),
        ("other_build_log", "build log hash", receipt.build_log_sha256, log.lower()),
    ]:
        if found != expected:
            raise Refused(code, f"the receipt's {what} is {found}, expected {expected}")
    for result in receipt.tools:
        if result.status == "fail":
            raise Refused("tool_failed", f"{result.tool} failed on the node (exit status {result.exit_code})")


def public_pem(key: Ed25519PrivateKey) -> str:
    encoding, form = serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    return key.public_key().public_bytes(encoding, form).decode()


def _signed_bytes(receipt: Receipt) -> bytes:
    fields = receipt.model_dump(mode="json", exclude={"signature"})
    return _PREFIX + json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()
