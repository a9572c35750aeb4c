"""A receipt is good for one product of one task, from one listed Mac."""

import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import ValidationError

from sandcert.contract.errors import Refused
from sandcert.evidence.mac import receipt
from sandcert.evidence.mac.receipt import Receipt
from sandcert.keys import load_public_key

KEY = Ed25519PrivateKey.generate()
TASK = {"task_id": "t-é", "input_version": "v1", "product_sha256": "a" * 64, "build_log_sha256": "b" * 64}
FIELDS = {**TASK, "node_id": "mac-1", "node_os": "macos", "time": "2027-01-02T09:00:00Z"}
FAILED = {"tool": "codesign", "exit_code": 1, "status": "fail"}


def check(signed):
    receipt.verify(signed, {"mac-1": load_public_key(receipt.public_pem(KEY))}, **TASK)


def test_a_receipt_survives_being_saved_in_another_style():
    saved = json.loads(receipt.sign(Receipt(**FIELDS), KEY).model_dump_json())
    saved |= {"time": "2027-01-02T10:00:00+01:00", "product_sha256": "A" * 64}
    restyled = Receipt.model_validate_json(json.dumps(saved, indent=4, sort_keys=True))

    check(restyled)
    assert restyled.product_sha256 == "a" * 64


def test_a_stored_receipt_of_format_1_still_verifies():
    key = Ed25519PublicKey.from_public_bytes(
        bytes.fromhex("881bbfb85cc4d621aa150f4b7a2a2bad5c95124deb1cfb374fe11613f30ba15d")
    )
    signature = "FEVnzGTEZfDQNv/8GbZ6jXpXK3FBad8/s0Rje0JSTid5mLj37PoLubkLt3t9PozOEL0xRrETlmx0c5VWBYCTBQ=="
    receipt.verify(Receipt(**FIELDS, signature=signature), {"mac-1": key}, **TASK)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"node_id": "mac-2"}, "unknown_node"),
        ({"node_os": "linux"}, "not_a_mac"),
        ({"task_id": "other"}, "other_task"),
        ({"input_version": "v2"}, "other_input"),
        ({"product_sha256": "c" * 64}, "other_product"),
        ({"build_log_sha256": "c" * 64}, "other_build_log"),
        ({"tools": [FAILED]}, "tool_failed"),
    ],
)
def test_a_genuine_receipt_for_something_else_is_refused_and_cannot_be_edited_to_fit(change, code):
    genuine = receipt.sign(Receipt(**FIELDS | change), KEY)

    with pytest.raises(Refused, match=f"^{code}:"):
        check(genuine)
    with pytest.raises(Refused, match=r"^bad_receipt:"):
        check(Receipt(**FIELDS, signature=genuine.signature))


@pytest.mark.parametrize(
    "signature",
    ["", "é", receipt.sign(Receipt(**FIELDS), Ed25519PrivateKey.generate()).signature],
    ids=["none", "not base64", "another key's"],
)
def test_only_the_nodes_own_signature_counts(signature):
    with pytest.raises(Refused, match=r"^bad_receipt:"):
        check(Receipt(**FIELDS, signature=signature))


@pytest.mark.parametrize("change", [{"format": 2}, {"unsigned_extra": 1}, {"time": "2027-01-02T09:00:00"}])
def test_a_receipt_that_could_be_misread_is_not_read(change):
    with pytest.raises(ValidationError):
        Receipt(**FIELDS | change)
