"""Who signed the CodeDirectories, and when: the CMS signature and its RFC 3161 timestamp."""

import hashlib
import plistlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from asn1crypto import algos, cms, tsp, x509

from sandcert.evidence.mac import limits, trust
from sandcert.evidence.mac.blobs import Directory
from sandcert.evidence.mac.verdict import Cause, Rejected, Signer, parsing, require

_CONTENT_TYPE, _MESSAGE_DIGEST = "1.2.840.113549.1.9.3", "1.2.840.113549.1.9.4"
_TIMESTAMP_TOKEN = "1.2.840.113549.1.9.16.2.14"
_SHORT_HASHES, _FULL_HASHES = f"{trust.APPLE}.9.1", f"{trust.APPLE}.9.2"


def verify(der: bytes, directories: Sequence[Directory], roots: Sequence[bytes]) -> tuple[Signer, trust.Chain]:
    require(len(der) <= limits.CMS, Cause.TOO_LARGE, f"the CMS signature is over {limits.CMS} bytes")
    with parsing("the CMS signature"):
        message = _signed_data(cms.ContentInfo.load(der), "data")
        signer, leaf, others = _check_signer(message, directories[0].raw, "the CodeDirectory")
        _check_alternates(signer, directories)
        chain = trust.chain(leaf, others, roots)
        trust.check_purpose(leaf, "code_signing")
        timestamp = _timestamp(signer, roots)
        if timestamp:
            trust.check_dates(chain, timestamp)
        kind = trust.kind(chain)
        team_id = str(leaf.subject.native.get("organizational_unit_name")) if kind else None
        claimed = directories[0].team_id
        honest = not kind or claimed in (None, team_id)
        require(honest, Cause.OTHER_TEAM, f"claims team {claimed}, but the certificate is of team {team_id}")
        valid_from = max(certificate.not_valid_before for certificate in chain)
        valid_until = min(certificate.not_valid_after for certificate in chain)
        return Signer(trust.name(leaf), team_id, kind, timestamp, valid_from, valid_until), chain


def _signed_data(info: cms.ContentInfo, content_type: str) -> cms.SignedData:
    require(info["content_type"].native == "signed_data", Cause.MALFORMED, "the CMS is not a signature")
    found = info["content"]["encap_content_info"]["content_type"].native
    require(found == content_type, Cause.MALFORMED, f"the CMS signs {found}, not {content_type}")
    return info["content"]


def _check_signer(
    message: cms.SignedData, content: bytes, what: str
) -> tuple[cms.SignerInfo, x509.Certificate, trust.Chain]:
    """Check that the one signer signed `content`. Gives the signer, its certificate and all certificates."""
    require(len(message["signer_infos"]) == 1, Cause.MALFORMED, f"{what} must have exactly one signer")
    require(len(message["certificates"]) <= limits.CERTIFICATES, Cause.TOO_LARGE, "too many certificates")
    signer = message["signer_infos"][0]
    # What was signed is the attributes as a SET, not under the tag that they have in the message.
    signed = b"\x31" + signer["signed_attrs"].dump()[1:]
    certificates = [choice.chosen for choice in message["certificates"] if choice.name == "certificate"]
    leaf = _certificate_of(signer["sid"], certificates)
    algorithm = signer["digest_algorithm"]["algorithm"].native
    genuine = trust.signed_by(leaf, signer["signature"].native, signed, algorithm)
    require(genuine, Cause.MODIFIED, f"the signature over {what} does not verify")
    types = [value.native for value in _values(signer["signed_attrs"], _CONTENT_TYPE)]
    same_type = types == [message["encap_content_info"]["content_type"].native]
    require(same_type, Cause.MODIFIED, f"the signature over {what} is for another type of content")
    digests = [value.native for value in _values(signer["signed_attrs"], _MESSAGE_DIGEST)]
    require(digests == [hashlib.new(algorithm, content).digest()], Cause.MODIFIED, f"{what} changed after signing")
    return signer, leaf, certificates


def _certificate_of(sid: cms.SignerIdentifier, certificates: trust.Chain) -> x509.Certificate:
    for certificate in certificates:
        if sid.name == "subject_key_identifier":
            if certificate.key_identifier == sid.native:
                return certificate
        elif (
            certificate.serial_number == sid.chosen["serial_number"].native
            and certificate.issuer == sid.chosen["issuer"]
        ):
            return certificate
    raise Rejected(Cause.UNTRUSTED, "the signer's certificate is missing")


def _values(attributes: cms.CMSAttributes, oid: str) -> list[Any]:
    return [value for each in attributes if each["type"].dotted == oid for value in each["values"]]


def _check_alternates(signer: cms.SignerInfo, directories: Sequence[Directory]) -> None:
    """The message digest covers only the primary CodeDirectory. Two attributes of Apple's list them all."""
    digests = sorted(directory.digest for directory in directories)
    short = _values(signer["signed_attrs"], _SHORT_HASHES)
    full = _values(signer["signed_attrs"], _FULL_HASHES)
    detail = "the CodeDirectories are not those that were signed"
    require(short or full or len(directories) == 1, Cause.MODIFIED, detail)
    for value in short:
        listed = sorted(plistlib.loads(value.native)["cdhashes"])
        require(listed == [digest[:20] for digest in digests], Cause.MODIFIED, detail)
    if full:
        listed = sorted(value.parsed[1].native for value in full)
        require(listed == digests, Cause.MODIFIED, detail)


def _timestamp(signer: cms.SignerInfo, roots: Sequence[bytes]) -> datetime | None:
    tokens = _values(signer["unsigned_attrs"], _TIMESTAMP_TOKEN)
    if not tokens:
        return None
    require(len(tokens) == 1, Cause.MALFORMED, "there is more than one timestamp")
    token = _signed_data(tokens[0], "tst_info")
    content = bytes(token["encap_content_info"]["content"])
    _, leaf, others = _check_signer(token, content, "the timestamp")
    info = tsp.TSTInfo.load(content)
    algorithm: algos.DigestAlgorithm = info["message_imprint"]["hash_algorithm"]
    imprint = hashlib.new(algorithm["algorithm"].native, signer["signature"].native).digest()
    ours = info["message_imprint"]["hashed_message"].native == imprint
    require(ours, Cause.MODIFIED, "the timestamp is for another signature")
    chain = trust.chain(leaf, others, roots)
    trust.check_purpose(leaf, "time_stamping")
    marked = trust.has_extension(chain[1], trust.TIMESTAMP_CA)
    require(marked, Cause.UNTRUSTED, f"{trust.name(chain[1])} is not a timestamp authority")
    when: datetime = info["gen_time"].native
    trust.check_dates(chain, when)
    return when
