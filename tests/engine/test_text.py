"""Secrets stay out of text, however they are spelled or cut."""

import pytest

from sandcert import text
from sandcert.engine.checks import show


@pytest.mark.parametrize(
    ("target", "secrets"),
    [
        ("wrap:env API_KEY=sk-123456 cmd", ["sk-123456"]),
        ("wrap:env db_password='two words' MAX_TOKENS=100 cmd", ["two words"]),
        ("wrap:cmd --api-key sk-123456 --token=tk-123456 --image python:3", ["sk-123456", "tk-123456"]),
        ("https://me:hunter2@vendor.invalid:8443/?Access_Token=abcdefg&x=1", ["hunter2", "abcdefg"]),
        ("docker:keycloak/keycloak:latest", []),
        ("py:secrets_driver:make_token_provider", []),
    ],
)
def test_a_targets_own_secrets_are_found(target, secrets):
    assert text.secrets_in(target) == secrets


@pytest.mark.parametrize("secret", ["first-line\nsecond-line", "back\\slash-line", "pässword-line"])
def test_a_secret_is_removed_when_escaped_or_cut_in_half(monkeypatch, secret):
    monkeypatch.setattr(text, "_concealed", set())
    text.conceal([secret])
    for value in (secret, secret.encode(), "." * (101 - len(secret)) + secret + "." * 400):
        assert "-lin" not in text.safe(show(value))
