import base64
import bz2
import gzip
import json
import lzma
import random
import shutil
import string
import tarfile
import urllib.parse

import pytest
import zstandard

from sandcert.evidence import writing
from sandcert.evidence.credentials import Search
from sandcert.fixtures.evidence import GOOD
from sandcert.fixtures.faults.evidence.editing import TEST_LOG, replace_artifact, set_artifact
from support.cli import sandcert
from support.evidence import objections
from support.evidence_fuzz import zipped

VALUE = 'made up/"välue"+7f3a9c?>'
RANDOM = "".join(random.Random(1).choices(string.ascii_letters + string.digits, k=90))
HEX = random.Random(1).randbytes(20).hex()
TOKENS = [
    f"ghp_{RANDOM[:36]}",
    f"github_pat_{RANDOM[:82]}",
    f"glpat-{RANDOM[:20]}",
    "AKIA" + base64.b32encode(RANDOM[:10].encode()).decode(),
    f"sk-{HEX[:32]}",
    f"sk-ant-api03-{RANDOM}",
    f"e2b_{HEX}",
    f"npm_{RANDOM[:36]}",
    "-----BEGIN PRIVATE" + f" KEY-----\n+{RANDOM[:64]}",
    "-----BEGIN PGP PRIVATE" + f" KEY BLOCK-----\n\n{RANDOM[:64]}",
    "-----BEGIN PGP PRIVATE" + f" KEY BLOCK-----\nVersion: GnuPG v2\nComment: release key\n\n{RANDOM[:64]}",
    "-----BEGIN RSA PRIVATE" + f" KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{HEX[:32]}\n\n{RANDOM[:64]}",
]
SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\x04\0\0\0size"


def tarred(data):
    member = tarfile.TarInfo("inner")
    member.size = len(data)
    return member.tobuf() + data + bytes(-len(data) % 512 + 1024)


def found(*chunks):
    return set(Search({"TOKEN": VALUE}).found_in(each if isinstance(each, bytes) else each.encode() for each in chunks))


@pytest.mark.parametrize(
    "written",
    [
        json.dumps(VALUE),
        json.dumps(json.dumps(VALUE)),
        urllib.parse.quote_plus(VALUE),
        VALUE.encode().hex(),
        VALUE.encode("utf-16"),
        *(base64.b64encode(f"{before}{VALUE}!".encode()) for before in ("", "a", "ab")),
        base64.urlsafe_b64encode(VALUE.encode()),
    ],
)
def test_a_value_is_found_in_its_usual_encodings(written):
    assert found(written) == {"the value of TOKEN"}


@pytest.mark.parametrize("secret", [VALUE, TOKENS[0]])
def test_a_credential_is_found_wherever_a_chunk_ends(secret):
    data = f"{'.' * 600} {secret} {'.' * 600}".encode()
    assert all(found(data[:cut], data[cut:]) for cut in range(80, 1200, 1))
    assert found(*(data[at : at + 1] for at in range(len(data))))


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:6])
def test_a_token_is_known_by_its_shape_also_in_a_patch_and_in_json(token):
    for text in (token, f"KEY={token}\n", f"\n+{token}\n", json.dumps(f"line\n{token}"), f"https://host/{token} "):
        assert found(text), text


@pytest.mark.parametrize(
    "text",
    [
        VALUE[:-1],
        f"task-{HEX[:32]} disk-{HEX[:32]}",
        "AKIAIOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        f"{RANDOM}AIza{RANDOM}",
        f"{RANDOM}/AIza{RANDOM}",
        f"{RANDOM}+AIza{RANDOM[:35]}/{RANDOM}",
        'if line == "-----BEGIN PRIVATE KEY-----": pass',
        "sk-learn-is-a-library-for-machine-learning-in-python",
    ],
)
def test_what_only_looks_like_a_credential_is_left_alone(text):
    assert not found(text)


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        zstandard.compress,
        lambda data: SKIPPABLE_FRAME + zstandard.compress(data * 9),
        lambda data: gzip.compress(tarred(gzip.compress(data))),
        lambda data: zipped(gzip.compress(zipped(data))),
        lambda data: gzip.compress(data + RANDOM.encode())[:-12],
    ],
)
def test_a_value_is_found_inside_packed_files(task, monkeypatch, pack):
    monkeypatch.setenv("PACKAGE_INDEX_TOKEN", VALUE)
    replace_artifact(task, TEST_LOG, pack(VALUE.encode() * 3))
    assert "logs/tests.log holds the value of PACKAGE_INDEX_TOKEN" in objections(task)["EVIDENCE-004"]


def test_what_a_tar_gz_unpacks_to_is_counted_once(task, monkeypatch):
    monkeypatch.setattr("sandcert.evidence.limits.RATIO_FREE", 1_000_000)
    replace_artifact(task, TEST_LOG, gzip.compress(tarred(b"ok\n" * 300_000)))
    assert "unpacks to over" not in str(objections(task))
    replace_artifact(task, TEST_LOG, gzip.compress(tarred(b"ok\n" * 400_000)))
    assert "unpacks to over 1,000,000 bytes" in str(objections(task))


def test_a_configured_variable_that_is_unset_leaves_the_search_incomplete(task):
    assert objections(task, secret_variables=["SANDCERT_UNSET"])["EVIDENCE-004"].startswith("not_tested")


def test_no_output_holds_a_credential_even_where_findings_quote_the_evidence(task, tmp_path):
    (task / "artifacts" / f"{RANDOM[40:]}.txt").write_text(TOKENS[0])
    set_artifact(task, TEST_LOG, task_id=TOKENS[0], input_version=RANDOM[40:])
    (tmp_path / "sandcert.toml").write_text('secret_variables = ["PLAIN"]')
    done = sandcert("run", "--evidence", task, "--out", "out", cwd=tmp_path, environment={"PLAIN": RANDOM[40:]})
    printed = done.stdout + done.stderr + "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert done.returncode == 1
    assert "holds the value of PLAIN" in printed
    assert RANDOM[:12].lower() not in printed.lower()
    assert RANDOM[40:52].lower() not in printed.lower()


def test_a_test_key_that_the_workspace_already_had_may_also_be_an_input(tmp_path):
    task = shutil.copytree(GOOD / "nightly-scan", tmp_path / "task")
    key = f"-----BEGIN PRIVATE KEY-----\n{RANDOM[:64]}\n"
    (task / "inputs").mkdir()
    for folder in ("workspace", "inputs"):
        (task / folder / "key.pem").write_text(key)
    writing.record_baseline(task)
    assert "EVIDENCE-004" not in objections(task)
    (task / "inputs/key.pem").write_text(key + RANDOM[64:])
    assert "inputs/key.pem holds a private key" in objections(task)["EVIDENCE-004"]
