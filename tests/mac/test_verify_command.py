"""`sandcert verify-mac`, as a user calls it."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from sandcert.cli import main
from sandcert.fixtures import mac


@pytest.fixture
def verify_mac(tmp_path, authority):
    def verify_mac(product, *options, trusted=True):
        (tmp_path / "product").write_bytes(product)
        (tmp_path / "root.pem").write_text(authority.root_pem, encoding="utf-8-sig", newline="\r\n")
        trust = ["--trust-root", str(tmp_path / "root.pem")] if trusted else []
        arguments = ["verify-mac", str(tmp_path / "product"), "--team", mac.TEAM, *trust, *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return verify_mac


def test_a_good_product_exits_0_and_says_what_is_not_known(verify_mac, authority):
    result = verify_mac(mac.product(authority, "app", kind="app-store"), "--policy", "App-Store")

    assert result.exit_code == 0
    for words in ("PASS", "not Apple's", "Demo.app/Contents/Helpers/helper (arm64)", "revoked"):
        assert words in result.output


def test_a_bad_product_exits_1_with_the_cause_on_the_first_line(verify_mac, authority, signing):
    for result, cause in [
        (verify_mac(mac.thin(signing), trusted=False), "untrusted"),
        (verify_mac(mac.product(authority, "other-team")), "other_team"),
        (verify_mac(mac.thin(signing)[:100]), "malformed"),
    ]:
        assert result.exit_code == 1
        assert result.output.splitlines()[0].endswith(f": {cause}")


def test_json_holds_the_whole_verdict(verify_mac, signing):
    first = mac.thin(replace(signing, entitlements={"data": b"\xff", "odd": float("nan")}), "x86_64")
    result = verify_mac(mac.universal(first, mac.unsigned()), "--json")
    document = json.loads(result.stdout, parse_constant=pytest.fail)

    assert (result.exit_code, document["ok"], document["cause"]) == (1, False, "unsigned")
    assert document["integrity"] == [{"cause": "unsigned", "detail": "not signed", "path": "", "arch": "arm64"}]
    assert document["code"][0]["slices"][0]["signer"]["team_id"] == mac.TEAM


def test_a_name_in_the_product_cannot_drive_the_terminal_or_forge_a_line(verify_mac):
    output = verify_mac(mac.zipped({"\x1b]0;x\x07\nPASS forged": mac.unsigned()})).output
    assert r"\x1b]0;x\x07\nPASS forged" in output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing", "--team", mac.TEAM], "does not exist"),
        ([__file__, "--team", "Acme"], "ten letters and digits"),
        ([__file__, "--team", mac.TEAM, "--trust-root", __file__], "does not hold PEM certificates"),
    ],
)
def test_wrong_use_exits_2(arguments, words):
    result = CliRunner().invoke(main, ["verify-mac", *arguments])

    assert result.exit_code == 2
    assert words in result.stderr


def test_it_starts_without_the_heavy_libraries():
    code = "import sys, sandcert.cli.verify_mac; print(sorted({'pydantic', 'pytest', 'rich'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
