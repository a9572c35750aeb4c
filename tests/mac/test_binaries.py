"""Mach-O files from the test authority: each differs from a good one in one way."""

import plistlib
import struct
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from freezegun import freeze_time

from sandcert.contract.errors import UsageError
from sandcert.evidence.mac import Cause, Kind, Policy, verify
from sandcert.fixtures import mac
from sandcert.fixtures.mac.authority import CA, CODE_SIGNING, TIME_STAMPING, Identity, issue, marker
from sandcert.fixtures.mac.binaries import LIBRARY, blob, super_blob
from support.mac_regions import blobs, cut, flipped, signed_regions

DEBUG = {"com.apple.security.get-task-allow": True}
LAST_YEAR = datetime.now(UTC).replace(microsecond=0) - timedelta(days=365)


@pytest.mark.parametrize("kind", Kind)
@pytest.mark.parametrize("name", mac.PRODUCTS)
def test_each_named_product_gets_its_cause(authority, name, kind):
    product = mac.product(authority, name, kind=kind, payload=b"task 7")
    assert verify(product, authority.policy(mac.TEAM, kind)).cause == mac.PRODUCTS[name]


def test_the_test_authority_is_not_trusted_by_default(signing):
    assert verify(mac.thin(signing), Policy(mac.TEAM)).cause == Cause.UNTRUSTED


def test_a_bad_slice_is_named_and_the_good_one_still_reported(authority, policy):
    verdict = verify(mac.product(authority, "last-slice-modified"), policy)

    assert [problem.arch for problem in verdict.problems] == ["arm64"]
    assert {each.arch: each.intact for each in verdict.code[0].slices} == {"x86_64": True, "arm64": False}


@pytest.mark.parametrize("pages", [62, 63, 64, 130])
def test_code_that_spans_several_reads_is_hashed_to_its_last_byte(signing, policy, pages):
    product = mac.thin(signing, payload=bytes(range(256)) * 16 * pages)

    assert verify(product, policy).ok
    assert verify(flipped(product, blobs(product)["code"][-1]), policy).cause == Cause.MODIFIED


@pytest.mark.parametrize(
    ("change", "kind", "cause"),
    [
        ({"timestamp": None}, "developer-id", Cause.NO_TIMESTAMP),
        ({"timestamp": None, "hardened_runtime": False}, "app-store", None),
        ({"hardened_runtime": False}, "developer-id", Cause.NO_HARDENED_RUNTIME),
        ({"entitlements": DEBUG}, "developer-id", Cause.DEBUGGABLE),
        ({"entitlements": {}, "der_entitlements": DEBUG}, "developer-id", Cause.DEBUGGABLE),
        ({"entitlements": DEBUG, "der_entitlements": dict.fromkeys(DEBUG, False)}, "developer-id", Cause.DEBUGGABLE),
        ({"entitlements": {"get-task-allow": True}}, "app-store", Cause.DEBUGGABLE),
        ({"entitlements": {"get-task-allow": False}}, "app-store", None),
        ({"entitlements": DEBUG}, "development", None),
        ({"algorithms": ["sha1"]}, "developer-id", Cause.WEAK_SEAL),
        ({"algorithms": ["sha1", "sha256", "sha384"]}, "developer-id", None),
    ],
    ids=str,
)
def test_policy_is_judged_apart_from_integrity(authority, change, kind, cause):
    verdict = verify(
        mac.thin(mac.Signing(authority.identity(mac.TEAM, kind), **change)), authority.policy(mac.TEAM, kind)
    )
    assert (verdict.intact, verdict.cause) == (True, cause)


def test_a_library_needs_no_hardened_runtime(signing, policy):
    assert verify(mac.thin(replace(signing, hardened_runtime=False), file_type=LIBRARY), policy).ok


def test_a_tool_may_hold_its_info_plist_in_a_section(signing, policy):
    info = plistlib.dumps({"CFBundleVersion": "7"})
    signing = replace(signing, bundle_files={1: info}, requirement=mac.expression(10, "CFBundleVersion", 1, "7"))

    assert verify(mac.thin(signing, payload=info, section=b"__info_plist"), policy).ok
    assert verify(mac.thin(signing, payload=info + b" ", section=b"__info_plist"), policy).cause == Cause.MODIFIED
    assert verify(mac.thin(signing, payload=info), policy).cause == Cause.NEEDS_BUNDLE


def test_der_entitlements_are_reported(signing, policy):
    rights = {"groups": ["a", "é"], "nested": {"count": -3, "on": True}}
    assert verify(mac.thin(replace(signing, der_entitlements=rights)), policy).code[0].slices[0].entitlements == rights


def test_an_expired_certificate_is_good_only_for_what_was_stamped_before(authority, policy):
    expired = authority.identity(mac.TEAM, until=LAST_YEAR)

    assert verify(mac.thin(mac.Signing(expired, timestamp=LAST_YEAR - timedelta(days=1))), policy).ok
    assert verify(mac.thin(mac.Signing(expired)), policy).cause == Cause.UNTRUSTED


def test_without_a_timestamp_the_certificate_must_be_valid_today(authority):
    product = mac.thin(mac.Signing(authority.identity(mac.TEAM, "development", until=LAST_YEAR), timestamp=None))
    policy = authority.policy(mac.TEAM, "development")

    with freeze_time(LAST_YEAR - timedelta(days=1)):
        assert verify(product, policy).ok
    assert verify(product, policy).cause == Cause.EXPIRED


LEAF, ISSUER = [CODE_SIGNING, marker("6.1.13")], [CA, marker("6.2.6")]
UNKNOWN = (x509.UnrecognizedExtension(x509.ObjectIdentifier("1.2.3.4"), b"\x05\x00"), True)
NO_FURTHER_CA = (x509.BasicConstraints(ca=True, path_length=0), True)


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        pytest.param([ISSUER, LEAF], None, id="as Apple issues it"),
        pytest.param([[marker("6.2.6")], LEAF], Cause.UNTRUSTED, id="issued by one who is no CA"),
        pytest.param([[NO_FURTHER_CA], ISSUER, LEAF], Cause.UNTRUSTED, id="past the path length"),
        pytest.param([ISSUER, [marker("6.1.13")]], Cause.UNTRUSTED, id="not for code signing"),
        pytest.param([ISSUER, [*LEAF, UNKNOWN]], Cause.UNTRUSTED, id="an unknown critical extension"),
        pytest.param([[CA], LEAF], Cause.WRONG_KIND, id="no marker on the intermediate"),
        pytest.param([ISSUER, [CODE_SIGNING]], Cause.WRONG_KIND, id="Developer ID only by name"),
    ],
)
def test_the_chain_decides_trust_and_kind(authority, policy, chain, cause):
    identity = authority.root
    for depth, extensions in enumerate(chain):
        identity = issue(identity, f"Developer ID Application {depth}", extensions, team_id=mac.TEAM)
    assert verify(mac.signed(identity), policy).cause == cause


class StampsSomethingElse(Identity):
    def timestamp(self, signature, when):
        return super().timestamp(b"another signature", when)


def test_a_timestamp_must_come_from_a_trusted_authority_and_be_for_this_signature(authority, signing, policy):
    def cause_with(timestamper):
        return verify(mac.signed(replace(signing.identity, timestamper=timestamper)), policy).cause

    genuine, unmarked = authority.root.timestamper, issue(authority.root, "CA", [CA])
    marked = issue(authority.root, "CA", [CA, marker("6.2.9")])
    assert cause_with(issue(marked, "Stamps", [TIME_STAMPING])) is None
    assert cause_with(issue(marked, "Stamps", [TIME_STAMPING], until=LAST_YEAR)) == Cause.UNTRUSTED
    assert cause_with(issue(marked, "Stamps", [CODE_SIGNING])) == Cause.UNTRUSTED
    assert cause_with(issue(unmarked, "Stamps", [TIME_STAMPING])) == Cause.UNTRUSTED
    assert cause_with(mac.Authority().root.timestamper) == Cause.UNTRUSTED
    assert cause_with(StampsSomethingElse(genuine.key, genuine.chain)) == Cause.MODIFIED


def test_a_changed_bit_in_any_signed_region_is_caught(signing, policy):
    rights = {"a": True}
    product = mac.thin(replace(signing, algorithms=["sha1", "sha256"], entitlements=rights, der_entitlements=rights))
    assert verify(product, policy).ok

    for region, offsets in signed_regions(product).items():
        for offset in (offsets[0], offsets[len(offsets) // 2], offsets[-1]):
            assert not verify(flipped(product, offset), policy).intact, (region, offset)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        pytest.param({}, "", id="untouched"),
        pytest.param({5: None}, "entitlements was removed", id="entitlements removed"),
        pytest.param({7: blob(0xFADE7172, b"")}, "not covered", id="entitlements added"),
        pytest.param({0x1000: None}, "not those that were signed", id="the stronger directory removed"),
        pytest.param({0x10000: None}, "signature was removed", id="the CMS removed"),
        pytest.param({0x2000: blob(1, b"stowaway")}, "unknown kind of data", id="an unknown blob added"),
    ],
)
def test_blobs_cannot_be_added_to_or_taken_from_a_signature(signing, policy, edit, words):
    product = mac.thin(replace(signing, algorithms=["sha1", "sha256"], entitlements={}))
    parts = {name: cut(product, region) for name, region in blobs(product).items()}
    slots = {0: "directory", 2: "requirements", 5: "entitlements", 0x1000: "alternate", 0x10000: "cms"}
    edited = {slot: parts[name] for slot, name in slots.items()} | edit
    signature = super_blob(0xFADE0CC0, {slot: content for slot, content in edited.items() if content})
    verdict = verify((parts["code"] + signature).ljust(len(product), b"\0"), policy)

    assert verdict.intact == (not edit)
    assert words in verdict.reason


def test_no_bit_of_a_universal_header_or_gap_can_change_what_runs(authority, policy):
    product = mac.product(authority, "universal")
    offset, size = struct.unpack_from(">2I", product, 16)
    capability_flags, alignments = {12, 32}, {27, 47}
    for at in [*set(range(50)) - capability_flags - alignments, offset - 1, offset + size]:
        assert not verify(flipped(product, at), policy).intact, at


def test_slices_must_agree_on_the_runtime_but_may_differ_in_name(signing, policy):
    def joined(**change):
        return verify(mac.universal(mac.thin(signing), mac.thin(replace(signing, **change), "x86_64")), policy)

    assert joined(hardened_runtime=False).cause == Cause.INCONSISTENT
    assert joined(identifier="other").ok
    assert "other and test.sandcert.tool" in joined(identifier="other").warnings[0]
    assert verify(mac.universal(mac.thin(signing), mac.thin(signing)), policy).cause == Cause.MALFORMED


AND, OR, NOT, IDENTIFIER, FIELD, EXTENSION, ENTITLEMENT, NOTARIZED = 6, 7, 9, 2, 11, 14, 16, 21
DEVELOPER_ID_CA = bytes.fromhex("2a864886f76364060206")


@pytest.mark.parametrize(
    ("words", "holds"),
    [
        ((IDENTIFIER, "other"), False),
        ((NOT, IDENTIFIER, "other"), True),
        ((FIELD, 0, "subject.OU", 1, mac.OTHER_TEAM), False),
        ((FIELD, -1, "subject.CN", 3, "sandcert Test Root"), True),
        ((FIELD, 9, "subject.CN", 0), False),
        ((EXTENSION, 1, DEVELOPER_ID_CA, 0), True),
        ((EXTENSION, 0, DEVELOPER_ID_CA, 0), False),
        ((ENTITLEMENT, "groups", 1, "b"), True),
        ((ENTITLEMENT, "missing", 0), False),
        ((4, -1, bytes(20)), False),
        ((8, bytes(20)), False),
        ((OR, NOTARIZED, 1), True),
        ((AND, NOTARIZED, 0), False),
        ((AND, NOTARIZED, 1), None),
        ((NOT, 99), None),
    ],
    ids=str,
)
def test_the_designated_requirement_holds_fails_or_is_undecided(signing, policy, words, holds):
    product = mac.thin(replace(signing, requirement=mac.expression(*words), entitlements={"groups": ["a", "b"]}))
    verdict = verify(product, policy)

    assert verdict.cause == (Cause.REQUIREMENT_UNMET if holds is False else None)
    assert any("designated requirement" in line for line in verdict.unknown) == (holds is None)


def test_a_team_id_is_taken_as_people_type_it():
    assert Policy(" 2dc432gll2\n").team_id == "2DC432GLL2"
    for wrong in ("", "Acme Inc.", '2DC432GLL2" or true'):
        with pytest.raises(UsageError, match="ten letters and digits"):
            Policy(wrong)
