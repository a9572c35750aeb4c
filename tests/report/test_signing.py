import base64
import json
import random

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519

from sandcert import UsageError
from sandcert.report.files import ENVELOPE, Publisher
from sandcert.report.signing import NotGenuine, read_public_key, verify
from support.cli import sandcert
from support.reports import report, result

PEM = serialization.Encoding.PEM


def key_pair(folder, name, key=None):
    key = key or ed25519.Ed25519PrivateKey.generate()
    private, public = folder / f"{name}.pem", folder / f"{name}.pub"
    private.write_bytes(key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    public.write_bytes(key.public_key().public_bytes(PEM, serialization.PublicFormat.SubjectPublicKeyInfo))
    return private, public


@pytest.fixture
def signed(tmp_path):
    private, public = key_pair(tmp_path, "vendor")

    def sign(made=None):
        Publisher(tmp_path / "out", private).write(made or report(result()))
        return tmp_path / "out", public

    return sign


def test_a_whole_passing_run_verifies_as_a_certificate(signed):
    folder, public = signed()
    done = sandcert("verify-report", folder, "--key", public, "--certificate")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "This is a certificate for those profiles.")


def test_a_certificate_names_its_waivers_and_what_the_driver_did(signed):
    folder, public = signed(report(result(), result("EXEC-002", "waived"), result("EXEC-003", subject="driver")))
    shown = sandcert("verify-report", folder, "--key", public).stdout
    assert "by the driver: 1 passed" in shown
    assert shown.endswith("except for the waived failures EXEC-002.\n")


def test_the_envelope_verifies_by_the_dsse_rules_alone(signed):
    folder, public = signed()
    envelope = json.loads((folder / ENVELOPE).read_bytes())
    payload = base64.b64decode(envelope["payload"])
    message = b"DSSEv1 28 application/vnd.in-toto+json %d %b" % (len(payload), payload)
    serialization.load_pem_public_key(public.read_bytes()).verify(
        base64.b64decode(envelope["signatures"][0]["sig"]), message
    )
    assert {each["name"] for each in json.loads(payload)["subject"]} | {ENVELOPE} == {
        each.name for each in folder.iterdir()
    }


def test_any_changed_byte_is_noticed(signed):
    folder, public = signed()
    key, chance = read_public_key(public), random.Random(0)
    for file in folder.iterdir():
        whole = file.read_bytes()
        places = (
            range(len(whole)) if file.name == ENVELOPE else [0, *chance.sample(range(len(whole)), 20), len(whole) - 1]
        )
        flipped = [whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :] for at in places]
        for changed in (*flipped, whole + b"\n", whole[:-1]):
            file.write_bytes(changed)
            with pytest.raises(NotGenuine):
                verify(folder, key)
        file.unlink()
        with pytest.raises(NotGenuine):
            verify(folder, key)
        file.write_bytes(whole)
    assert verify(folder, key).report.verdict == "pass"


def test_another_key_does_not_verify(signed, tmp_path):
    folder, _ = signed()
    done = sandcert("verify-report", folder, "--key", key_pair(tmp_path, "other")[1])
    assert done.returncode == 1
    assert "not made with this key" in done.stdout


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        (report(result(subject="reference"), reference_only=True), "certifies nobody"),
        (report(result(), result("EXEC-002", "not_tested", selected=False)), "partial run"),
        (report(result(status="fail")), "failed"),
    ],
)
def test_a_genuine_report_cannot_pose_as_a_certificate(signed, made, reason):
    folder, public = signed(made)
    done = sandcert("verify-report", folder, "--key", public, "--certificate")
    assert done.returncode == 1
    assert "NOT A CERTIFICATE" in done.stdout
    for shown in (done.stdout, (folder / "report.html").read_text(), (folder / "summary.md").read_text()):
        assert reason in shown
    assert "#1a7a45" not in (folder / "badge.svg").read_text()
    payload = base64.b64decode(json.loads((folder / ENVELOPE).read_bytes())["payload"])
    assert json.loads(payload)["predicate"]["certificate"] is False


def test_an_unsigned_run_does_not_inherit_the_last_signature(signed):
    folder, _ = signed()
    Publisher(folder).write(report(result()))
    assert not (folder / ENVELOPE).exists()


def test_the_wrong_kind_of_key_is_refused_before_the_run(tmp_path):
    for path in key_pair(tmp_path, "p256", ec.generate_private_key(ec.SECP256R1())):
        with pytest.raises(UsageError, match="Ed25519 private key"):
            Publisher(tmp_path / "out", path)
