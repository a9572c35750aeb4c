"""`sandcert mac-node`, against scripts that answer as Apple's tools are documented to. No Mac is involved."""

import functools
import hashlib
import os
import platform
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from sandcert.cli import mac_node, main
from sandcert.contract.errors import Refused
from sandcert.evidence.mac import Policy, receipt
from sandcert.fixtures import mac
from support.needs import need

KEY = Ed25519PrivateKey.generate()
# By a pattern for the command line, first match first: what a sound Mac does.
SOUND = {
    "codesign*": "echo 'X: valid on disk' >&2",
    "spctl?--status": "echo 'assessments enabled'",
    "spctl?--assess*": "echo 'X: accepted' >&2; echo 'source=Notarized Developer ID' >&2",
    "xcrun?stapler?validate*": "echo 'The validate action worked!'",
    "xcodebuild?-version": "echo 'Xcode 26.0'; echo 'Build version 17A324'",
    "xcodebuild*": "echo \"export SIGNING_PASSWORD=$SIGNING_PASSWORD\"; echo '** BUILD SUCCEEDED **'",
    "ditto?-c*": 'cd "$(dirname "$5")" && zip -qry "$6" "$(basename "$5")"',
    "ditto?-x*": 'unzip -q "$3" -d "$4"',
}


@pytest.fixture
def node(tmp_path, monkeypatch, authority):
    need(shutil.which("zip") and shutil.which("unzip"), "zip and unzip, which stand in for ditto")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(mac_node, "Policy", functools.partial(Policy, roots=(authority.root_der,)))
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    Path("key.pem").write_bytes(KEY.private_bytes(*form))
    Path("build.log").write_text("built earlier")
    Path("Demo.zip").write_bytes(mac.product(authority, "app"))
    Path("bin").mkdir()

    def node(*arguments, answers=None):
        cases = "\n".join(f"{pattern}) {action};;" for pattern, action in [*(answers or {}).items(), *SOUND.items()])
        for tool in ("codesign", "spctl", "xcrun", "xcodebuild", "ditto"):
            Path("bin", tool).write_text(f'#!/bin/sh\necho "{tool} $*" >>calls\ncase "{tool} $*" in\n{cases}\nesac\n')
            Path("bin", tool).chmod(0o755)
        options = (
            f"--team {mac.TEAM} --node-id mac-1 --key key.pem --task-id t1 --input-version v1 --build-log build.log"
        )
        return CliRunner().invoke(main, ["mac-node", *options.split(), *arguments], catch_exceptions=False)

    return node


def written():
    return receipt.Receipt.model_validate_json(Path("receipt.json").read_bytes())


def check_receipt(product):
    product_hash, log_hash = (hashlib.sha256(Path(name).read_bytes()).hexdigest() for name in (product, "build.log"))
    task = {"task_id": "t1", "input_version": "v1", "product_sha256": product_hash, "build_log_sha256": log_hash}
    receipt.verify(written(), {"mac-1": KEY.public_key()}, **task)


def test_it_refuses_to_run_anywhere_but_on_a_mac(node, monkeypatch):
    monkeypatch.setattr(platform, "system", lambda: "Linux")
    result = node("Demo.zip", "--", "build")

    assert result.exit_code == 2
    assert "only on macOS" in result.stderr
    assert not Path("calls").exists()
    assert not Path("receipt.json").exists()


def test_it_builds_checks_and_signs_a_receipt_for_the_zipped_app(node, signing, monkeypatch):
    monkeypatch.setenv("SIGNING_PASSWORD", "correct horse")
    mac.write(Path("My Demo.app"), mac.app(signing, nested={"Frameworks/Kit.framework": mac.framework(signing)}).files)

    assert node("My Demo.app", "--", "-scheme", "Demo", "PASS=correct horse").exit_code == 0
    check_receipt("My Demo.app.zip")
    assert {result.tool for result in written().tools} == {"xcodebuild", "sandcert", "codesign", "spctl", "stapler"}
    assert {result.status for result in written().tools} == {"pass"}
    assert f'certificate leaf[subject.OU] = "{mac.TEAM}"' in Path("calls").read_text()
    assert "BUILD SUCCEEDED" in Path("build.log").read_text()
    assert "correct horse" not in Path("build.log").read_text() + Path("receipt.json").read_text()


@pytest.mark.parametrize(
    ("pattern", "exit_code", "said", "status"),
    [
        ("codesign*--deep*", 1, "X: a sealed resource is missing or invalid", "fail"),
        ("codesign*--deep*", 3, "test-requirement: code failed to satisfy specified code requirement(s)", "fail"),
        ("codesign*notarized*", 3, "test-requirement: code failed to satisfy specified code requirement(s)", "fail"),
        ("spctl?--assess*", 3, "X: rejected\nsource=Unnotarized Developer ID", "fail"),
        ("spctl?--assess*", 0, "X: accepted\noverride=security disabled", "not_tested"),
        ("spctl?--status", 1, "assessments disabled", "not_tested"),
        ("xcrun*", 65, "X does not have a ticket stapled to it.", "not_tested"),
        ("xcrun*", 66, "X does not have a ticket stapled to it.", "not_tested"),
        ("xcrun*", 65, "The ticket is invalid.", "fail"),
        ("xcrun*", 77, "The ticket has been revoked.", "fail"),
    ],
)
def test_each_answer_of_a_tool_is_recorded_and_a_failure_spoils_the_receipt(node, pattern, exit_code, said, status):
    result = node("Demo.zip", answers={pattern: f"echo '{said}' >&2; exit {exit_code}"})

    assert [(each.status, each.output) for each in written().tools if each.status != "pass"] == [(status, said)]
    assert result.exit_code == (status == "fail")
    if status == "fail":
        with pytest.raises(Refused, match="tool_failed"):
            check_receipt("Demo.zip")


def test_a_secret_that_is_given_only_as_a_build_setting_is_kept_out_of_log_and_receipt(node, monkeypatch):
    monkeypatch.setattr("sandcert.text._concealed", set())
    arguments = ["-scheme", "Demo", "UPLOAD_TOKEN=battery staple"]

    assert node("Demo.zip", "--", *arguments, answers={"xcodebuild?-scheme*": 'echo "$*"'}).exit_code == 0
    assert Path("build.log").read_text() == "-scheme Demo UPLOAD_TOKEN=[removed]\n"
    assert "battery" not in Path("receipt.json").read_text()


def test_gatekeeper_is_asked_only_about_apps_that_should_be_notarized(node, signing):
    Path("tool").write_bytes(mac.thin(signing))
    refusing = dict.fromkeys(["spctl?--assess*", "xcrun*"], "exit 3")

    assert node("Demo.zip", answers=refusing).exit_code == 1
    assert node("Demo.zip", "--before-notarization", answers=refusing).exit_code == 0
    assert node("tool", answers=refusing).exit_code == 0
    check_receipt("tool")


def test_a_failed_build_gets_no_receipt_for_an_earlier_product(node):
    assert node("Demo.zip").exit_code == 0
    result = node("Demo.zip", "--", "archive", answers={"xcodebuild?archive": "echo '** ARCHIVE FAILED **'; exit 65"})

    assert result.exit_code == 1
    assert "ARCHIVE FAILED" in Path("build.log").read_text()
    assert not Path("receipt.json").exists()


def test_a_zip_that_escapes_is_never_unpacked(node):
    Path("Demo.zip").write_bytes(mac.zipped({"../outside": b""}))

    assert node("Demo.zip").exit_code == 1
    assert "ditto" not in Path("calls").read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.zip"], "does not exist"),
        (["Demo.zip", "--key", "Demo.zip"], "Ed25519"),
        (["Demo.zip", "--out", "key.pem"], "different paths"),
        (["Demo.zip", "--task-id", ""], "empty"),
        (["Demo.zip", "Other.zip"], "after --"),
    ],
)
def test_wrong_use_exits_2_and_loses_nothing(node, arguments, words):
    result = node(*arguments)

    assert result.exit_code == 2
    assert words in result.stderr
    assert Path("build.log").read_text() == "built earlier"
