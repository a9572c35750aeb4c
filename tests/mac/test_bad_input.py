"""Damaged and oversized products get a verdict with a cause, and never an exception."""

import io
import os
import plistlib
import random
import struct
import warnings
import zipfile
from dataclasses import replace

import pytest

from sandcert.contract.errors import UsageError
from sandcert.evidence.mac import Cause, limits, verify
from sandcert.fixtures import mac
from support import mac_fuzz


def zip_of(*entries, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in entries:
            archive.writestr(name, content)
    return buffer.getvalue()


def claiming(archive, size):
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def with_directory(archive, copies):
    """The one entry of `archive`, listed many times."""
    start, end = archive.rindex(b"PK\x01\x02"), archive.rindex(b"PK\x05\x06")
    directory = archive[start:end] * copies
    return archive[:start] + directory + struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 1, 1, len(directory), start, 0)


def sealed_with(seal):
    info = plistlib.dumps({"CFBundleExecutable": "Demo"})
    executable = mac.thin(mac.Signing(None, bundle_files={1: info, 3: seal}))
    return mac.zipped({"Info.plist": info, "_CodeSignature/CodeResources": seal, "Demo": executable})


ONE = zip_of(("a", "text"))
REFUSED = {
    "empty": (lambda: b"", Cause.MALFORMED, "empty"),
    "a script": (lambda: b"#!/bin/sh\n", Cause.MALFORMED, "not a Mach-O"),
    "an installer": (lambda: b"xar!" + bytes(99), Cause.UNSUPPORTED, ".pkg"),
    "a disk image": (lambda: bytes(99) + b"koly" + bytes(508), Cause.UNSUPPORTED, ".dmg"),
    "climbing out": (lambda: zip_of(("a/../../b", "")), Cause.MALFORMED, "escapes"),
    "an absolute path": (lambda: zip_of(("/b", "")), Cause.MALFORMED, "escapes"),
    "a repeat": (lambda: zip_of(("a", "1"), ("./a", "2")), Cause.MALFORMED, "twice"),
    "a repeat in another form": (lambda: zip_of(("\u00e9", ""), ("e\u0301", "")), Cause.MALFORMED, "twice"),
    "through a link": (lambda: mac.zipped({"a": mac.Link("/tmp"), "a/b": b""}), Cause.MALFORMED, "under a file"),
    "two names for an entry": (lambda: ONE[:30] + b"b" + ONE[31:], Cause.MALFORMED, "two ways"),
    "an unlisted entry": (lambda: ONE[: ONE.index(b"PK\x01\x02")] + ONE, Cause.MALFORMED, "does not list"),
    "data after the zip": (lambda: ONE + b"more", Cause.MODIFIED, "follows the end"),
    "bzip2": (lambda: zip_of(("a", ""), method=zipfile.ZIP_BZIP2), Cause.UNSUPPORTED, "deflate"),
    "a bomb": (lambda: claiming(ONE, 2**32 - 2), Cause.TOO_LARGE, "would unpack"),
    "a bomb that claims to be small": (lambda: claiming(zip_of(("a", bytes(10**7))), 9), Cause.MALFORMED, "CRC"),
    "a bomb of overlapping entries": (lambda: with_directory(ONE, 9), Cause.MALFORMED, "overlap"),
    "too many entries": (lambda: with_directory(ONE, limits.ENTRIES + 1), Cause.TOO_LARGE, "files and folders"),
    "deep folders": (lambda: zip_of(("a/" * 99 + "b", "")), Cause.TOO_LARGE, "nested"),
    "a deep seal": (lambda: sealed_with(b"<array>" * 10**6), Cause.TOO_LARGE, "too many entries"),
    "a seal of entities": (lambda: sealed_with(b'<!DOCTYPE a [<!ENTITY a "aa">]><a/>'), Cause.MALFORMED, "entity"),
    "a long link": (lambda: mac.zipped({"a": mac.Link("x" * 9999)}), Cause.TOO_LARGE, "link"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_refusal_names_its_cause(policy, name):
    make, cause, words = REFUSED[name]
    verdict = verify(make(), policy)

    assert verdict.cause == cause
    assert words in verdict.reason


@pytest.mark.parametrize("name", ["signed", "universal", "app"])
def test_a_product_cut_short_anywhere_is_refused(authority, policy, name):
    product = mac.product(authority, name)
    for length in [*range(64), *range(64, len(product), 509), len(product) - 1]:
        assert not verify(product[:length], policy).intact, length


def test_deep_nesting_is_refused(signing, policy, tmp_path):
    rights, bundle = {}, mac.app(mac.Signing(None))
    for _ in range(99):
        rights = {"a": rights}
    for _ in range(limits.BUNDLE_DEPTH):
        bundle = mac.app(mac.Signing(None), nested={"Helpers/Inner.app": bundle})

    for product in (
        mac.thin(replace(signing, entitlements=rights)),
        mac.thin(replace(signing, der_entitlements=rights)),
        mac.thin(replace(signing, requirement=mac.expression(*[9] * 5000, 1))),
        mac.zipped(bundle.files),
        mac.write(tmp_path, {"a/" * 99 + "b": b""}),
    ):
        assert verify(product, policy).cause == Cause.TOO_LARGE


def test_a_pipe_is_never_opened(policy, tmp_path):
    os.mkfifo(tmp_path / "pipe")

    assert "neither a file" in verify(tmp_path, policy).reason
    with pytest.raises(UsageError, match="neither a file nor a folder"):
        verify(tmp_path / "pipe", policy)


def test_mutated_products_get_a_verdict(authority, policy):
    rng = random.Random(1)
    for name, make in mac_fuzz.targets(authority).items():
        verdicts = [verify(make(rng), policy) for _ in range(60)]

        assert any(not verdict.intact for verdict in verdicts), name
        assert all(verdict.reason for verdict in verdicts if not verdict.ok), name
