"""A stapled notarization ticket: Apple's signed list of the code hashes that it has scanned.

Apple does not document the layout. This one was inferred from real tickets, and is little-endian:
`s8ch`, version, chain length, body length; the certificates; the body; an ECDSA signature over all of that.
The body is `g8tk`, type, hash width, count, flags, Unix time, and then a type byte and a cdhash for each entry.
"""

import struct
from collections.abc import Sequence
from datetime import UTC, datetime

from asn1crypto import core, parser, x509

from sandcert.evidence.mac import limits, trust
from sandcert.evidence.mac.verdict import GENERIC, Cause, Code, Rejected, parsing, require

_HEADER, _BODY = struct.Struct("<4s3I"), struct.Struct("<4s2H2IQ")
_LEAF_MARKER, _ISSUER_MARKER = f"{trust.APPLE}.6.1.30", f"{trust.APPLE}.6.2.17"


class _Certificates(core.SequenceOf):  # type: ignore[misc]
    _child_spec = x509.Certificate


def check(data: bytes, code: Sequence[Code], roots: Sequence[bytes]) -> datetime:
    """Gives the time of notarization, if the ticket is Apple's and lists `code`, main executable first."""
    try:
        with parsing("the ticket"):
            issued, listed = _read(data, (*roots, *trust.ticket_roots()))
    except Rejected as rejected:
        raise Rejected(Cause.BAD_TICKET, rejected.detail) from rejected
    for file in code:
        for each in file.slices:
            # Apple passes over some of what is not nested Mach-O code. The listed code seals every byte of that anyway.
            exempt = (file.sealed_as_data or each.arch == GENERIC) and file is not code[0]
            covered = exempt or not each.intact or each.cdhash in listed
            require(covered, Cause.BAD_TICKET, f"the ticket does not list {file.path} ({each.arch})")
    return issued


def _read(data: bytes, roots: Sequence[bytes]) -> tuple[datetime, set[str]]:
    magic, version, chain_length, body_length = _HEADER.unpack_from(data)
    require((magic, version) == (b"s8ch", 1), Cause.BAD_TICKET, "not a ticket of a known version")
    body, end = _HEADER.size + chain_length, _HEADER.size + chain_length + body_length
    require(chain_length <= limits.CMS, Cause.BAD_TICKET, "the ticket's certificates are too large")
    leaf, *others = _Certificates.load(data[_HEADER.size : body], strict=True)
    signature_end = end + parser.peek(data[end:])
    # An ECDSA signature takes up to 72 bytes, and a shorter one is padded to that with zeros.
    padded = len(data) <= max(signature_end, end + 72) and not any(data[signature_end:])
    genuine = padded and trust.signed_by(leaf, data[end:signature_end], data[:end], "sha256")
    require(genuine, Cause.BAD_TICKET, "the ticket's signature does not verify")
    chain = trust.chain(leaf, others[: limits.CERTIFICATES], roots)
    marked = trust.has_extension(leaf, _LEAF_MARKER) and trust.has_extension(chain[1], _ISSUER_MARKER)
    require(marked, Cause.BAD_TICKET, f"{trust.name(leaf)} may not issue tickets")
    magic, _, width, count, _, seconds = _BODY.unpack_from(data, body)
    known = magic == b"g8tk" and count * (1 + width) <= body_length - _BODY.size
    require(known, Cause.BAD_TICKET, "the ticket's body has an unknown layout")
    issued = datetime.fromtimestamp(seconds, UTC)
    trust.check_dates(chain, issued)
    starts = (body + _BODY.size + entry * (1 + width) + 1 for entry in range(count))
    return issued, {data[start : start + width][:20].hex() for start in starts}
