"""Real products, signed by Apple's own tools."""

import random
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from asn1crypto import cms, pem
from freezegun import freeze_time

from sandcert.evidence.mac import Cause, Policy, apple_roots, verify
from sandcert.fixtures import mac
from support.mac_regions import blobs, cut, flipped, signed_regions, thin_slices
from support.mac_samples import SAMPLES, relinked_cmake, sample
from support.needs import need

SIGNED = [
    name for name, entry in SAMPLES.items() if entry["intact"] and entry["team_id"] and entry["member"][-1] != "/"
]


def policy_of(name):
    return Policy(SAMPLES[name]["team_id"] or "ANYTEAM000", SAMPLES[name]["kind"] or "developer-id")


@pytest.mark.parametrize("year", [2027, 2030])
@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_gives_its_listed_result_whatever_the_date(name, year):
    entry, path = SAMPLES[name], sample(name)
    with freeze_time(datetime(year, 1, 15, tzinfo=UTC)):
        verdict = verify(path, policy_of(name))

    slices = verdict.code[0].slices
    assert (verdict.intact, verdict.cause) == (entry["intact"], entry["cause"])
    assert {each.arch: each.cdhash for each in slices} == entry["cdhashes"]
    signers = {(each.signer.team_id, each.signer.kind) if each.signer else (None, None) for each in slices}
    assert signers == {(entry["team_id"], entry["kind"])}
    assert all(each.requirement_decided for each in slices)


def test_a_good_signature_fails_the_policy_of_another_team_or_kind():
    assert verify(sample("uvx-arm64"), Policy("HX7739G8FX")).cause == Cause.OTHER_TEAM
    assert verify(sample("msal-arm64.node"), Policy("UBF8T346G9")).cause == Cause.WRONG_KIND


def test_a_test_authority_replaces_apple(authority):
    assert verify(sample("uvx-arm64"), authority.policy("2DC432GLL2")).cause == Cause.UNTRUSTED


def openssl_accepts(folder, data, root, when):
    """OpenSSL's word on the CMS signature, and on its timestamp."""
    need(shutil.which("openssl"), "openssl")
    parts = blobs(data)
    message = cut(data, parts["cms"])[8:]
    signer = cms.ContentInfo.load(message)["content"]["signer_infos"][0]
    files = {
        "cms": message,
        "directory": cut(data, parts["directory"]),
        "token": signer["unsigned_attrs"][0]["values"][0].dump(),
        "signature": signer["signature"].native,
        "root": pem.armor("CERTIFICATE", root),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    commands = [
        "cms -verify -binary -inform DER -in cms -content directory -no-CApath -no-CAstore -purpose any"
        " -ignore_critical",
        "ts -verify -token_in -in token -data signature",
    ]
    trust = ["-CAfile", "root", "-attime", str(int(when.timestamp()))]
    runs = [subprocess.run(["openssl", *each.split(), *trust], cwd=folder, capture_output=True) for each in commands]
    return tuple(run.returncode == 0 for run in runs)


@pytest.mark.parametrize("name", SIGNED)
def test_openssl_accepts_the_same_signatures_at_the_time_that_we_read(name, tmp_path):
    ours = verify(sample(name), policy_of(name)).code[0].slices
    for data, each in zip(thin_slices(sample(name).read_bytes()), ours, strict=True):
        assert openssl_accepts(tmp_path, data, *apple_roots(), each.signer.timestamp) == (True, True)


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        ("directory", (False, True)),
        ("signer's signature", (False, False)),
        ("signature on the signer's leaf", (False, True)),
        ("timestamper's signature", (True, False)),
        ("signature on the timestamper's intermediate", (True, False)),
    ],
)
def test_openssl_refuses_the_same_damage(region, expected, tmp_path):
    data = sample("uvx-arm64").read_bytes()
    when = verify(data, policy_of("uvx-arm64")).code[0].slices[0].signer.timestamp
    damaged = flipped(data, signed_regions(data)[region][-1])

    assert openssl_accepts(tmp_path, damaged, *apple_roots(), when) == expected
    assert not verify(damaged, policy_of("uvx-arm64")).intact


def test_openssl_accepts_what_the_test_authority_signs(authority, signing, tmp_path):
    assert openssl_accepts(tmp_path, mac.thin(signing), authority.root_der, signing.timestamp) == (True, True)


@pytest.mark.parametrize(("name", "flips"), [("uvx-arm64", 8), ("msal-arm64.node", 8), ("cmake-universal", 1)])
def test_a_changed_bit_in_any_signed_region_is_caught(name, flips):
    data, rng = thin_slices(sample(name).read_bytes())[-1], random.Random(1)
    assert verify(data, policy_of(name)).ok

    for region, offsets in signed_regions(data).items():
        for offset in rng.sample(offsets, flips):
            assert not verify(flipped(data, offset, rng.randrange(8)), policy_of(name)).intact, (region, offset)


@pytest.mark.parametrize("name", ["uvx-arm64", "cmake-universal"])
def test_an_appended_byte_is_caught(name):
    assert verify(sample(name).read_bytes() + b"\0", policy_of(name)).cause == Cause.MODIFIED


def test_a_timestamp_hidden_by_damage_to_its_label_is_missed_by_the_policy():
    data = sample("uvx-arm64").read_bytes()
    label = cms.CMSAttributeType("signature_time_stamp_token").dump()
    verdict = verify(flipped(data, data.rindex(label) + 4), policy_of("uvx-arm64"))

    assert verdict.intact
    assert Cause.NO_TIMESTAMP in [problem.cause for problem in verdict.policy]


def test_a_real_app_with_its_links_restored_is_good_and_notarized(tmp_path):
    app = relinked_cmake(tmp_path)
    with freeze_time("2030-06-01"):
        verdict = verify(app, policy_of("CMake.app"))

    assert verdict.problems == []
    assert f"{verdict.notarized_at:%Y-%m-%d}" == "2021-10-27"
    assert {"Contents/Frameworks/QtGui.framework/Versions/5/QtGui", "Contents/bin/ctest"} < {
        code.path for code in verdict.code
    }


def test_each_edit_to_a_real_app_is_named(tmp_path):
    contents = relinked_cmake(tmp_path) / "Contents"
    for changed, offset in (("Resources/qt.conf", 0), ("CodeResources", 1600)):
        data = (contents / changed).read_bytes()
        (contents / changed).unlink()
        (contents / changed).write_bytes(flipped(data, offset))
    (contents / "Resources/extra").write_text("added")
    (contents / "Resources/CMakeSetup.icns").unlink()
    gui, widgets = contents / "Frameworks/QtGui.framework", contents / "Frameworks/QtWidgets.framework"
    gui.rename(tmp_path / "aside")
    widgets.rename(gui)
    (tmp_path / "aside").rename(widgets)

    verdict = verify(contents.parent, policy_of("CMake.app"))

    assert {problem.path.removeprefix("Contents/"): problem.cause for problem in verdict.integrity} == {
        "Resources/qt.conf": Cause.MODIFIED,
        "Resources/extra": Cause.MODIFIED,
        "Resources/CMakeSetup.icns": Cause.MODIFIED,
        "Frameworks/QtGui.framework": Cause.MODIFIED,
        "Frameworks/QtWidgets.framework": Cause.MODIFIED,
        "CodeResources": Cause.BAD_TICKET,
    }
    assert verdict.notarized_at is None


def test_the_executable_of_a_real_app_is_not_judged_alone():
    assert verify(sample("CMake.app") / "Contents/MacOS/CMake", policy_of("CMake.app")).cause == Cause.NEEDS_BUNDLE
