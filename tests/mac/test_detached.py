"""Bundles whose main file is not Mach-O. Their signature lies beside the seal, as files."""

import hashlib
import plistlib
import shutil
from dataclasses import replace

import pytest

from sandcert.evidence.mac import Cause, Kind, Policy, blobs, verify
from sandcert.fixtures import mac
from sandcert.fixtures.mac import binaries, bundles
from support.mac_samples import sample

VENDOR = Policy("32A636YFGZ", Kind.APP_STORE)
LAUNCHER = b"#!/bin/sh\nexec java -jar demo.jar\n"


def detached(signing, script=None):
    """A Mac bundle of one resource, with or without a script for its executable."""
    info = plistlib.dumps({"CFBundleExecutable": "Demo", "CFBundleIdentifier": signing.identifier})
    entries = {"Resources/words": {"hash2": hashlib.sha256(b"words").digest()}}
    seal = plistlib.dumps({"files2": entries, "rules2": dict(bundles.RULES)})
    signature = binaries._signature(replace(signing, bundle_files={1: info, 3: seal}), script or info, {})
    parts = blobs.embedded(signature)
    meta = {"CodeResources": seal, "CodeDirectory": parts[0], "CodeSignature": parts[blobs.CMS][8:]}
    files = {"Info.plist": info, "Resources/words": b"words", **mac.under("_CodeSignature", meta)}
    return bundles.Bundle(mac.under("Contents", files | ({"MacOS/Demo": script} if script else {})), signature)


def judged(files, policy):
    kept = {path: content for path, content in files.items() if content is not None}
    return verify(mac.zipped(mac.under("Demo.app", kept)), policy)


def test_an_app_may_be_launched_by_a_script_that_cannot_be_swapped(signing, policy):
    files = detached(signing, LAUNCHER).files
    assert judged(files, policy).ok
    for other in (LAUNCHER.replace(b"demo", b"evil"), LAUNCHER + b"more\n", None, mac.thin(signing), mac.Link("/x")):
        assert judged(files | {"Contents/MacOS/Demo": other}, policy).cause == Cause.MODIFIED


def test_a_plug_in_of_resources_alone_is_nested_code_like_any_other(signing, policy):
    files = mac.app(signing, nested={"PlugIns/Words.bundle": detached(signing)}).files
    inner = "Contents/PlugIns/Words.bundle"
    assert judged(files, policy).ok
    for change in (
        {f"{inner}/Contents/Resources/words": b"other"},
        {f"{inner}/Contents/MacOS/Demo": LAUNCHER},
        {f"{inner}/Contents/MacOS/Demo": files[f"{inner}/Contents/Info.plist"]},
        mac.under(inner, detached(replace(signing, identifier="other")).files),
    ):
        assert judged(files | change, policy).cause == Cause.MODIFIED


def test_a_detached_signature_never_stands_in_for_that_of_code_that_can_be_loaded(signing, policy):
    assert judged(detached(signing, mac.unsigned()).files, policy).cause == Cause.UNSIGNED


@pytest.mark.parametrize(
    "name",
    [
        "Info.plist",
        "ios-arm64/TSBackgroundFetch.framework/TSBackgroundFetch",
        *(f"_CodeSignature/Code{name}" for name in ("Directory", "Requirements", "Requirements-1", "Resources")),
    ],
)
def test_no_file_of_a_real_one_can_be_changed_or_removed(name, tmp_path):
    copy = shutil.copytree(sample("TSBackgroundFetch.xcframework"), tmp_path / "Kit.xcframework")
    assert verify(copy, VENDOR).ok
    data = (copy / name).read_bytes()
    (copy / name).write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    assert not verify(copy, VENDOR).intact
    (copy / name).unlink()
    assert not verify(copy, VENDOR).intact


def test_a_real_development_certificate_is_known_by_its_markers():
    framework = sample("TSBackgroundFetch.xcframework") / "ios-arm64/TSBackgroundFetch.framework"
    verdict = verify(framework, Policy(VENDOR.team_id, Kind.DEVELOPMENT))
    assert (verdict.intact, [each.cause for each in verdict.policy]) == (True, [Cause.EXPIRED])
