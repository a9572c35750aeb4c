import base64
import hashlib

import pytest
from cryptography.fernet import Fernet

from sandcert.contract.errors import Refused
from sandcert.contract.platform.settings import SettingsChange
from support.fleet import LAPTOP, open_platform

TOKEN = "the-sandbox-servers-token"


@pytest.fixture
def platform(tmp_path, monkeypatch):
    for variable in ("SANDBOX_TOKEN_ENC_KEY", "SANDCERT_SECRET_KEY"):
        monkeypatch.delenv(variable, raising=False)
    with open_platform(tmp_path) as opened:
        yield opened


def test_without_a_key_of_its_own_the_token_is_encrypted_under_the_hash_of_the_secret_key(
    platform, organisation, ada, monkeypatch
):
    monkeypatch.setenv("SANDCERT_SECRET_KEY", "application secret")
    platform.settings.update(ada, SettingsChange(api_token=TOKEN))
    derived = Fernet(base64.urlsafe_b64encode(hashlib.sha256(b"application secret").digest()))
    assert derived.decrypt(platform.token_store.stored(organisation)) == TOKEN.encode()


def test_a_changed_key_is_a_clear_error_and_loses_nothing(platform, organisation, ada, monkeypatch):
    key = Fernet.generate_key().decode()
    monkeypatch.setenv("SANDBOX_TOKEN_ENC_KEY", key)
    platform.settings.update(ada, SettingsChange(api_token=TOKEN))

    for wrong, words in ((Fernet.generate_key().decode(), "another key"), ("short", "32 bytes")):
        monkeypatch.setenv("SANDBOX_TOKEN_ENC_KEY", wrong)
        with pytest.raises(Refused, match=f"wrong_key.*{words}"):
            platform.token_store.opened(organisation)
        assert platform.settings.read(ada).has_api_token

    monkeypatch.setenv("SANDBOX_TOKEN_ENC_KEY", f"{key}\r\n")
    assert platform.token_store.opened(organisation) == TOKEN


def test_the_database_holds_no_ticket_credential_or_token(platform, ada, tmp_path):
    platform.settings.update(ada, SettingsChange(api_token=TOKEN))
    ticket = platform.enrollment.invite(ada).ticket
    credential = platform.enrollment.redeem(ticket, LAPTOP).credential

    stored = b"".join(path.read_bytes() for path in tmp_path.glob("platform.sqlite3*"))
    assert LAPTOP.hostname.encode() in stored
    assert not [secret for secret in (TOKEN, ticket[-40:], credential) if secret.encode() in stored]
    assert (tmp_path / "secret.key").stat().st_mode & 0o077 == 0
