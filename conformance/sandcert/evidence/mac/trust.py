"""Certificate chains to pinned roots, and what Apple's markers say a certificate is for.

The chain is walked here because general validators refuse Apple's critical extensions.
"""

import functools
import hashlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from asn1crypto import pem, x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.serialization import load_der_public_key

from sandcert.contract.errors import UsageError
from sandcert.evidence.mac.verdict import Cause, Kind, Rejected, require

APPLE = "1.2.840.113635.100"
TIMESTAMP_CA = f"{APPLE}.6.2.9"

_PINS = {
    "apple-root-ca.pem": "b0b1730ecbc7ff4505142c49f1295e6eda6bcaed7e2c68c5be91b5a11001f024",
    "apple-root-ca-g3.pem": "63343abfb89a6a03ebb57e9b3f5fa7be7c4f5c756f3017b3a8c488c3653e9179",
}
# By kind: the leaf carries one of these markers, and its issuer carries that one.
MARKERS = {
    Kind.DEVELOPER_ID: (("6.1.13",), "6.2.6"),
    Kind.APP_STORE: (("6.1.7", "6.1.4"), "6.2.1"),
    Kind.DEVELOPMENT: (("6.1.12", "6.1.2"), "6.2.1"),
}
_UNDERSTOOD = {"basic_constraints", "key_usage", "extended_key_usage"}
# Apple still signs timestamps over SHA-1.
_HASHES = {
    "sha1": hashes.SHA1(),
    "sha256": hashes.SHA256(),
    "sha384": hashes.SHA384(),
    "sha512": hashes.SHA512(),
}
_LONGEST_CHAIN = 5

Chain = Sequence[x509.Certificate]  # from the leaf to the root


def apple_roots() -> tuple[bytes, ...]:
    """The root of all code signing and timestamp certificates that Apple issues, as DER."""
    return (_pinned("apple-root-ca.pem"),)


def ticket_roots() -> tuple[bytes, ...]:
    return (_pinned("apple-root-ca-g3.pem"),)


@functools.cache
def _pinned(name: str) -> bytes:
    (root,) = read_roots(Path(__file__).parent / "roots" / name)
    if hashlib.sha256(root).hexdigest() != _PINS[name]:
        raise UsageError(f"{name} is not Apple's certificate: install sandcert again")
    return root


def read_roots(path: Path) -> tuple[bytes, ...]:
    """The certificates of a PEM file, as DER for `Policy.roots`."""
    try:
        text = path.read_text(encoding="utf-8-sig").encode()
        roots = tuple(der for _, _, der in pem.unarmor(text, multiple=True))
        for root in roots:
            load_der_public_key(x509.Certificate.load(root).public_key.dump())
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path} does not hold PEM certificates") from error
    return roots


def signed_by(certificate: x509.Certificate, signature: bytes, data: bytes, algorithm: str) -> bool:
    require(algorithm in _HASHES, Cause.UNSUPPORTED, f"signatures over {algorithm} are not accepted")
    key = load_der_public_key(certificate.public_key.dump())
    try:
        if isinstance(key, rsa.RSAPublicKey):
            key.verify(signature, data, padding.PKCS1v15(), _HASHES[algorithm])
        elif isinstance(key, ec.EllipticCurvePublicKey):
            key.verify(signature, data, ec.ECDSA(_HASHES[algorithm]))
        else:
            raise Rejected(Cause.UNSUPPORTED, f"{name(certificate)} has neither an RSA nor an EC key")
    except InvalidSignature:
        return False
    return True


def chain(leaf: x509.Certificate, others: Chain, roots: Sequence[bytes]) -> Chain:
    """Lead `leaf` to one of `roots`. Copies of a root among `others` count for nothing."""
    anchors = [x509.Certificate.load(root) for root in roots]
    path = [leaf]
    while len(path) < _LONGEST_CHAIN:
        _check_extensions(path[-1])
        root = _issuer(path[-1], anchors)
        if root is not None:
            return [*path, root]
        issuer = _issuer(path[-1], others)
        if issuer is None or any(issuer is seen for seen in path):
            break
        may_issue = issuer.ca and _allows(issuer, "key_cert_sign")
        deep_enough = issuer.max_path_length is None or issuer.max_path_length >= len(path) - 1
        require(may_issue and deep_enough, Cause.UNTRUSTED, f"{name(issuer)} may not issue {name(path[-1])}")
        path.append(issuer)
    raise Rejected(Cause.UNTRUSTED, f"the certificate {name(leaf)} does not lead to a trusted root")


def check_purpose(leaf: x509.Certificate, purpose: str) -> None:
    purposes = leaf.extended_key_usage_value
    fit = not leaf.ca and purposes and purpose in purposes.native and _allows(leaf, "digital_signature")
    require(fit, Cause.UNTRUSTED, f"the certificate {name(leaf)} is not for {purpose.replace('_', ' ')}")


def check_dates(path: Chain, when: datetime) -> None:
    for certificate in path:
        valid = certificate.not_valid_before <= when <= certificate.not_valid_after
        require(valid, Cause.UNTRUSTED, f"the certificate {name(certificate)} was not valid on {when:%Y-%m-%d}")


def kind(path: Chain) -> Kind | None:
    """By markers and never by name, since anyone can be named anything."""
    for candidate, (leaf_markers, issuer_marker) in MARKERS.items():
        marked = any(has_extension(path[0], f"{APPLE}.{marker}") for marker in leaf_markers)
        if marked and has_extension(path[1], f"{APPLE}.{issuer_marker}"):
            return candidate
    return None


def has_extension(certificate: x509.Certificate, oid: str) -> bool:
    return any(each["extn_id"].dotted == oid for each in certificate["tbs_certificate"]["extensions"])


def name(certificate: x509.Certificate) -> str:
    return str(certificate.subject.native.get("common_name", "(unnamed)"))


def _issuer(certificate: x509.Certificate, candidates: Chain) -> x509.Certificate | None:
    signed = certificate["tbs_certificate"].dump()
    for candidate in candidates:
        if candidate.subject.dump() == certificate.issuer.dump() and signed_by(
            candidate, certificate.signature, signed, certificate.hash_algo
        ):
            return candidate
    return None


def _allows(certificate: x509.Certificate, usage: str) -> bool:
    return certificate.key_usage_value is None or usage in certificate.key_usage_value.native


def _check_extensions(certificate: x509.Certificate) -> None:
    for extension in certificate.critical_extensions - _UNDERSTOOD:
        marker = extension.startswith(f"{APPLE}.6.")
        require(marker, Cause.UNTRUSTED, f"{name(certificate)} has the unknown critical extension {extension}")
