"""Apps, frameworks and .ipa files. Each case runs on a folder and on a zip, which must agree."""

import unicodedata
from dataclasses import replace

import pytest

from sandcert.evidence.mac import Cause, verify
from sandcert.fixtures import mac
from sandcert.fixtures.mac import Link
from sandcert.fixtures.mac.bundles import RULES

APPLE_DOUBLE = b"\x00\x05\x16\x07" + bytes(78)
KIT = "Contents/Frameworks/Kit.framework"
DATA = {
    "Resources/a.txt": b"a",
    "Resources/b.txt": b"b",
    "Resources/caf\u00e9.txt": b"c",
    "Resources/fr.lproj/words": b"d",
    "bin/demo": Link("../MacOS/Demo"),
}


@pytest.fixture(params=["folder", "zip"])
def judge(request, tmp_path_factory, policy):
    def judge(files, name="Demo.app"):
        files = mac.under(name, {path: content for path, content in files.items() if content is not None})
        on_disk = request.param == "folder"
        return verify(mac.write(tmp_path_factory.mktemp("mac"), files) if on_disk else mac.zipped(files), policy)

    return judge


@pytest.fixture(scope="module")
def nested(signing):
    return {
        "Frameworks/Kit.framework": mac.framework(signing, {"Resources/kit.txt": b"kit"}),
        "Helpers/helper": mac.thin(signing),
    }


@pytest.fixture(scope="module")
def app(signing, nested):
    return mac.app(signing, DATA, nested)


def test_an_untouched_app_is_good_and_each_piece_of_code_is_reported(judge, app):
    verdict = judge(app.files)

    assert (verdict.problems, verdict.warnings, verdict.items) == ([], (), ("Demo.app",))
    assert [code.path.rpartition("/")[2] for code in verdict.code] == ["Demo", "Kit", "helper"]
    assert any("notarized" in line for line in verdict.unknown)


def test_a_bundle_given_directly_is_known_by_its_shape(tmp_path, app, signing, policy):
    assert verify(mac.write(tmp_path / "renamed", app.files), policy).ok
    assert verify(mac.write(tmp_path / "Kit.framework", mac.framework(signing).files), policy).ok


@pytest.mark.parametrize(
    "edits",
    [
        pytest.param({"Contents/Resources/a.txt": b"A"}, id="changed"),
        pytest.param({"Contents/Resources/a.txt": None}, id="removed"),
        pytest.param({"Contents/Resources/new.txt": b""}, id="added"),
        pytest.param({"Contents/Resources/a.txt": b"b", "Contents/Resources/b.txt": b"a"}, id="swapped"),
        pytest.param({"Contents/Resources/a.txt": Link("b.txt")}, id="a file made a link"),
        pytest.param({"Contents/bin/demo": b"../MacOS/Demo"}, id="a link made a file"),
        pytest.param({"Contents/bin/demo": Link("../Helpers/helper")}, id="a link turned"),
        pytest.param({"Contents/Resources/fr.lproj/words": b"D"}, id="an optional file changed"),
        pytest.param({"Contents/Helpers/helper": None}, id="nested code removed"),
        pytest.param({"Contents/Helpers/helper": Link("../MacOS/Demo")}, id="nested code made a link"),
        pytest.param({"Contents/Resources/.DS_Store": mac.ad_hoc()}, id="code under an omitted name"),
        pytest.param({"Contents/PkgInfo": b"#!/bin/sh"}, id="a script under an omitted name"),
        pytest.param({"Contents/Resources/._a.txt": b"not attributes"}, id="a false sidecar"),
        pytest.param({"Contents/_CodeSignature/extra": b""}, id="beside the seal"),
        pytest.param({"extra": b""}, id="beside Contents"),
        pytest.param({f"{KIT}/extra": b""}, id="in a framework's root"),
        pytest.param({f"{KIT}/Versions/extra": b""}, id="among a framework's versions"),
        pytest.param({f"{KIT}/Kit": Link("/tmp/other")}, id="a framework's link turned"),
        pytest.param({f"{KIT}/Versions/A/Resources/kit.txt": b"KIT"}, id="within a framework"),
    ],
)
def test_an_edit_is_caught_and_named(judge, app, edits):
    verdict = judge(app.files | edits)
    assert {(problem.path, problem.cause) for problem in verdict.integrity} == {
        (f"Demo.app/{path}", Cause.MODIFIED) for path in edits
    }


@pytest.mark.parametrize("path", ["Info.plist", "_CodeSignature/CodeResources"])
def test_the_files_that_the_executable_signs_cannot_change_or_go(judge, app, path):
    path = f"Contents/{path}"
    assert judge(app.files | {path: app.files[path] + b"\n"}).cause == Cause.MODIFIED
    assert judge(app.files | {path: None}).cause == Cause.MODIFIED


def test_what_macos_itself_adds_or_drops_is_no_edit(judge, app):
    edits = {
        ".DS_Store": b"view",
        "Contents/Resources/.DS_Store": b"view",
        "Contents/PkgInfo": b"APPL????",
        "Contents/_MASReceipt/receipt": b"bought",
        "Contents/Resources/fr.lproj/words": None,
        "Contents/Resources/caf\u00e9.txt": None,
        unicodedata.normalize("NFD", "Contents/Resources/caf\u00e9.txt"): b"c",
    }
    assert judge(app.files | edits).problems == []


def test_extended_attributes_in_a_zip_are_no_edit(app, policy):
    sidecars = ["__MACOSX/._Demo.app", "__MACOSX/Demo.app/._Contents", "Demo.app/Contents/Resources/._a.txt"]
    verdict = verify(mac.zipped(mac.under("Demo.app", app.files) | dict.fromkeys(sidecars, APPLE_DOUBLE)), policy)
    assert (verdict.problems, verdict.warnings) == ([], ())


def test_nested_code_cannot_be_swapped_for_other_code_of_the_same_team(judge, app, signing, nested):
    helper, path = nested["Helpers/helper"], "Contents/Helpers/helper"
    other_slice = mac.thin(replace(signing, identifier="other"), "x86_64")

    assert judge(app.files | {path: mac.thin(signing, payload=b"older")}).cause == Cause.MODIFIED
    assert judge(app.files | {path: mac.universal(helper, other_slice)}).cause == Cause.MODIFIED


def test_every_version_of_a_framework_is_checked(judge, app):
    copy = {path.replace("/A/", "/B/"): content for path, content in app.files.items() if "/Versions/A/" in path}

    assert judge(app.files | copy).ok
    assert judge(app.files | copy | {f"{KIT}/Versions/B/Kit": mac.unsigned()}).cause == Cause.UNSIGNED


def test_unsigned_code_among_the_resources_is_intact_but_against_policy(judge, signing):
    verdict = judge(mac.app(signing, {"Resources/tool": mac.unsigned()}).files)
    assert (verdict.intact, verdict.cause) == (True, Cause.UNSIGNED)


def test_what_only_looks_like_code_needs_no_signature(judge, signing):
    lookalikes = {
        "Resources/Main.class": b"\xca\xfe\xba\xbe\0\0\0\x41" + bytes(64),
        "Resources/part.o": mac.thin(None, file_type=1),
        "Resources/static.a": mac.universal(b"!<arch>\n" + bytes(64)),
        "Resources/Template.app/Contents/Info.plist": b"to be filled in",
    }
    assert judge(mac.app(signing, lookalikes).files).ok


def test_a_signed_tool_does_not_make_a_signed_bundle(judge, app, signing):
    unsealed = {"Contents/Info.plist": app.files["Contents/Info.plist"], "Contents/MacOS/Demo": mac.thin(signing)}
    assert judge(unsealed).cause == Cause.UNSIGNED


@pytest.mark.parametrize(
    "rules", [{**RULES, "^(a+)+$": {"omit": True}}, {"^Resources/": True}], ids=["an omission", "no catch-all"]
)
def test_a_seal_may_not_leave_out_more_than_apple_allows(judge, signing, rules):
    assert judge(mac.app(signing, rules=rules).files).cause == Cause.WEAK_SEAL


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("/System/Library/Fonts", None),
        ("up/Contents/MacOS", None),
        ("/System/../tmp/x", Cause.WEAK_SEAL),
        ("../../outside", Cause.WEAK_SEAL),
        ("up/../outside", Cause.WEAK_SEAL),
        ("link", Cause.WEAK_SEAL),
    ],
)
def test_a_sealed_link_must_stay_in_the_bundle_or_the_system(judge, signing, target, cause):
    assert judge(mac.app(signing, {"link": Link(target), "up": Link("..")}).files).cause == cause


def test_an_ios_app_is_checked_with_the_frameworks_that_it_seals_as_data(judge, signing, authority):
    def ipa(framework_signing):
        framework = mac.app(framework_signing, {"image": b"png"}, flat=True)
        files = mac.app(signing, mac.under("Frameworks/Demo.framework", framework.files), flat=True).files
        return mac.under("Demo.app", files)

    good = ipa(signing)
    assert judge(good, "Payload").ok
    assert judge(good | {"Demo.app/Frameworks/Demo.framework/image": b"gif"}, "Payload").cause == Cause.MODIFIED
    assert judge(ipa(mac.Signing(authority.identity(mac.OTHER_TEAM))), "Payload").cause == Cause.OTHER_TEAM


def test_everything_that_can_run_in_an_archive_is_checked_and_the_rest_is_named(judge, app, signing):
    release = mac.under("Demo.app", app.files) | {"tool": mac.thin(signing), "README": b"hello"}

    assert judge(release, "release").ok
    assert judge(release, "release").warnings == ("no signature that was checked covers release/README",)
    assert judge(release | {"extra": mac.unsigned()}, "release").cause == Cause.UNSIGNED
    assert judge({"README": b"hello"}, "release").cause == Cause.UNSIGNED


@pytest.mark.parametrize("name", ["Tool", "kit/Contents/Resources/a.txt", "Latest/file"])
def test_nothing_may_land_on_signed_code_or_a_link_where_letter_case_is_ignored(judge, app, signing, name):
    release = mac.under("Kit", app.files) | {"tool": mac.thin(signing), "latest": Link("Kit")}

    assert judge(release | {"README": b"a", "readme": b"b"}, "release").ok
    [problem] = judge(release | {name: b"#!/bin/sh"}, "release").integrity
    assert (problem.path, problem.cause) == (f"release/{name}", Cause.MALFORMED)


def test_a_stapled_ticket_must_be_genuine_and_list_all_the_code(judge, authority, app, nested):
    def stapled(ticket):
        return judge(app.files | {"Contents/CodeResources": ticket})

    code = [app.executable, nested["Helpers/helper"], nested["Frameworks/Kit.framework"].executable]
    good = stapled(mac.ticket(authority, code))
    assert good.ok
    assert good.notarized_at
    assert not any("notarized" in line for line in good.unknown)
    for bad in (
        mac.ticket(authority, code[1:]),
        mac.ticket(authority, code[:2]),
        mac.ticket(authority, code) + b"x",
        mac.ticket(authority, code, leaf_marker="6.1.13"),
        mac.ticket(mac.Authority(), code),
        b"",
    ):
        assert (stapled(bad).cause, stapled(bad).notarized_at) == (Cause.BAD_TICKET, None)


def test_a_plain_folder_is_no_bundle_for_its_name_alone(judge, signing):
    assert judge({"8.0.1/libclr.dylib": mac.thin(signing)}, name="shared/Microsoft.NETCore.App").ok
    assert judge({"8.0.1/libclr.dylib": mac.unsigned()}, name="shared/Microsoft.NETCore.App").cause == Cause.UNSIGNED


@pytest.mark.parametrize("inside", ["", "contents/", "1/"])
def test_a_signed_framework_does_not_vouch_for_a_gutted_app(judge, signing, inside):
    kit = mac.under(f"{inside}Frameworks/Kit.framework", mac.framework(signing).files)
    assert judge(kit).cause == Cause.UNSIGNED


def test_a_framework_that_was_never_signed_is_not_called_modified_for_its_lost_links(judge):
    assert judge({"Versions/A/Kit": mac.unsigned()}, name="Kit.framework").cause == Cause.UNSIGNED
