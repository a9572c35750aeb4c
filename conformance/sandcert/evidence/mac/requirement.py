"""The designated requirement: the signer's own statement of what the code must be, in Apple's compiled form.

An answer is True, False, or None where it rests on something that only a Mac knows.
"""

import functools
import io
import operator
import plistlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from asn1crypto import core, x509

from sandcert.evidence.mac import blobs, limits, trust
from sandcert.evidence.mac.verdict import Cause, parsing, require

_DESIGNATED = 3
_EXPRESSION_HEADER = b"\xfa\xde\x0c\x00"
_EXISTS, _ABSENT = 0, 14
_COMPARISONS: dict[int, Callable[[str, str], bool]] = {
    1: operator.eq,
    2: operator.contains,
    3: str.startswith,
    4: str.endswith,
}
_SUBJECT_FIELDS = {
    "subject.C": "country_name",
    "subject.CN": "common_name",
    "subject.L": "locality_name",
    "subject.O": "organization_name",
    "subject.OU": "organizational_unit_name",
    "subject.UID": "user_id",
}


@dataclass(frozen=True)
class Subject:
    """What a requirement can ask about."""

    identifier: str
    cdhashes: Sequence[str]
    chain: trust.Chain  # empty when signed ad hoc
    info_plist: bytes | None
    entitlements: Mapping[str, object]

    @functools.cached_property
    def info(self) -> Mapping[str, object]:
        return plistlib.loads(self.info_plist.lstrip()) if self.info_plist else {}


def designated_holds(requirement_set: bytes, subject: Subject) -> bool | None:
    require(len(requirement_set) <= limits.CMS, Cause.TOO_LARGE, "the requirement set is too large")
    requirement = blobs.members(requirement_set, 0xFADE0C01).get(_DESIGNATED)
    if requirement is None:
        return True  # macOS then derives one from the signature, which holds by construction
    with parsing("the designated requirement"):
        if not requirement.startswith(_EXPRESSION_HEADER):
            raise ValueError("its header is damaged")
        try:
            return _Evaluation(requirement[12:], subject).expression(0) if requirement[11] == 1 else None
        except _UnknownOperation:
            return None


class _UnknownOperation(Exception):
    """Its operands have an unknown length, so nothing after it can be read."""


class _Evaluation:
    def __init__(self, program: bytes, subject: Subject) -> None:
        self.program = io.BytesIO(program)
        self.subject = subject

    def expression(self, depth: int) -> bool | None:
        require(depth < limits.EXPRESSION_DEPTH, Cause.TOO_LARGE, "the requirement is nested too deeply")
        operation = self.number() & 0xFFFFFF  # the top byte holds flags
        if operation in (6, 7):  # and, or
            decisive = operation == 7
            sides = (self.expression(depth + 1), self.expression(depth + 1))
            return decisive if decisive in sides else None if None in sides else not decisive
        if operation == 9:  # not
            inner = self.expression(depth + 1)
            return None if inner is None else not inner
        return self.term(operation)

    def term(self, operation: int) -> bool | None:
        subject = self.subject
        terms: dict[int, Callable[[], bool | None]] = {
            0: lambda: False,
            1: lambda: True,
            2: lambda: self.text() == subject.identifier,
            3: lambda: None if subject.chain and not trust.kind(subject.chain) else False,  # Apple's own code
            4: self.certificate_hash,
            8: lambda: self.data().hex() in subject.cdhashes,
            10: lambda: self.match(subject.info.get(self.text())),
            11: self.certificate_field,
            13: lambda: None,  # trusted by the Mac's own settings
            14: self.certificate_extension,
            15: lambda: bool(subject.chain),  # anchor apple generic: the chain has already met a trusted root
            16: lambda: self.match(subject.entitlements.get(self.text())),
            21: lambda: None,  # notarized
            23: lambda: None,  # on Apple's list of Developer ID code from before notarization
        }
        if operation not in terms:
            raise _UnknownOperation
        return terms[operation]()

    def certificate_hash(self) -> bool:
        certificate, expected = self.certificate(), self.data()
        return certificate is not None and certificate.sha1 == expected

    def certificate_field(self) -> bool | None:
        certificate, field = self.certificate(), _SUBJECT_FIELDS.get(self.text())
        matched = self.match(None if certificate is None else certificate.subject.native.get(field))
        return certificate is not None and (matched if field else None)

    def certificate_extension(self) -> bool | None:
        certificate, oid = self.certificate(), core.ObjectIdentifier(contents=self.data()).dotted
        present = certificate is not None and trust.has_extension(certificate, oid)
        matched = self.match(True if present else None)
        return certificate is not None and matched

    def match(self, value: object) -> bool | None:
        operation = self.number()
        if operation in (_EXISTS, _ABSENT):
            return value is None if operation == _ABSENT else value is not None and value is not False
        if operation not in _COMPARISONS:
            raise _UnknownOperation
        expected = self.text()
        values = value if isinstance(value, list) else [value]
        require(len(values) <= limits.COMPARED_VALUES, Cause.TOO_LARGE, "the requirement searches too long a list")
        return any(isinstance(each, str) and _COMPARISONS[operation](each, expected) for each in values)

    def certificate(self) -> x509.Certificate | None:
        """Positions count up from the leaf, or down from -1 for the root."""
        position, chain = int.from_bytes(self.take(4), signed=True), self.subject.chain
        return chain[position] if -len(chain) <= position < len(chain) else None

    def text(self) -> str:
        return self.data().decode(errors="replace")

    def data(self) -> bytes:
        length = self.number()
        return self.take(length + -length % 4)[:length]

    def number(self) -> int:
        return int.from_bytes(self.take(4))

    def take(self, size: int) -> bytes:
        data = self.program.read(size)
        if len(data) < size:
            raise ValueError("it is cut short")
        return data
