"""A report's signature: an in-toto statement about all of its files, in a DSSE envelope."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import FormatError, VerificationError
from securesystemslib.signer import CryptoSigner, SSlibKey

from sandcert import keys
from sandcert.contract.errors import UsageError
from sandcert.contract.manifests import digest
from sandcert.reading import read_bytes
from sandcert.report import wording
from sandcert.report.files import ENVELOPE, MAX_BYTES, REPORT, parse_report
from sandcert.report.model import Report

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:sandcert:report:v1"


class NotGenuine(Exception):
    """The folder is not what the key's holder signed."""


@dataclass(frozen=True)
class Verified:
    report: Report
    files: list[str]


def read_signer(path: Path) -> CryptoSigner:
    return CryptoSigner(keys.read_private_key(path))


def read_public_key(path: Path) -> SSlibKey:
    return SSlibKey.from_crypto(keys.read_public_key(path))


def sign(report: Report, files: Mapping[str, bytes], signer: CryptoSigner) -> bytes:
    statement = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": name, "digest": {"sha256": digest(data)}} for name, data in files.items()],
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            "certificate": not wording.not_a_certificate(report),
            "verdict": report.verdict,
            "tested": wording.tested(report),
            "profiles": report.run.profiles,
            "requirementSet": report.run.requirement_set,
            "waived": [each.id for each in report.results if each.status == "waived"],
        },
    }
    envelope = Envelope(json.dumps(statement).encode(), PAYLOAD_TYPE, {})
    envelope.sign(signer)
    return _written(envelope)


def verify(folder: Path, key: SSlibKey) -> Verified:
    digests = _signed_digests(_read(folder, ENVELOPE), key)
    files = {name: _read(folder, name) for name in digests}
    if changed := [name for name, data in files.items() if digest(data) != digests[name]]:
        raise NotGenuine(f"changed since it was signed: {', '.join(changed)}")
    try:
        return Verified(parse_report(files[REPORT], folder / REPORT), list(files))
    except UsageError as error:
        raise NotGenuine(str(error)) from None


def _signed_digests(written: bytes, key: SSlibKey) -> dict[str, str]:
    try:
        envelope = Envelope.from_dict(json.loads(written))
        envelope.verify([key], 1)
        statement = json.loads(envelope.payload)
        kinds = (envelope.payload_type, statement["_type"], statement["predicateType"])
        digests = {each["name"]: each["digest"]["sha256"] for each in statement["subject"]}
        is_report = REPORT in digests and all(Path(name).name == name for name in digests)
    except VerificationError:
        raise NotGenuine("the signature was not made with this key, or what it signs has changed") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, FormatError):
        raise NotGenuine(f"{ENVELOPE} is damaged") from None
    # JSON and base64 have several spellings of one value, and no signature covers which.
    if _written(envelope) != written:
        raise NotGenuine(f"{ENVELOPE} has been edited")
    if kinds != (PAYLOAD_TYPE, STATEMENT_TYPE, PREDICATE_TYPE) or not is_report:
        raise NotGenuine("the signed statement is not about a sandcert report")
    return digests


def _read(folder: Path, name: str) -> bytes:
    try:
        return read_bytes(folder / name, MAX_BYTES)
    except UsageError as error:
        unsigned = name == ENVELOPE and not (folder / name).exists()
        raise NotGenuine(f"the report is not signed: it has no {ENVELOPE}" if unsigned else str(error)) from None


def _written(envelope: Envelope) -> bytes:
    return json.dumps(envelope.to_dict(), sort_keys=True).encode()
