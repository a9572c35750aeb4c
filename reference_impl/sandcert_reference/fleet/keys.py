"""The platform's secret key, and the keys that are derived from it."""

import base64
import functools
import hashlib
import hmac
import os
import secrets

from cryptography.fernet import Fernet

from sandcert.contract.errors import Refused
from sandcert_reference.secret import kept_secret
from sandcert_reference.site import Service


class Keys(Service):
    @functools.cached_property
    def _secret(self) -> bytes:
        if given := os.environ.get("SANDCERT_SECRET_KEY"):
            return given.encode()
        return kept_secret(self.site.folder / "secret.key", lambda: secrets.token_hex(32).encode())

    def signing_key(self, purpose: str) -> bytes:
        """What is signed for one purpose verifies for no other."""
        return hmac.digest(self._secret, purpose.encode(), "sha256")

    def cipher(self) -> Fernet:
        given = os.environ.get("SANDBOX_TOKEN_ENC_KEY", "").strip()
        try:
            return Fernet(given or base64.urlsafe_b64encode(hashlib.sha256(self._secret).digest()))
        except ValueError:
            raise Refused("wrong_key", "SANDBOX_TOKEN_ENC_KEY must be 32 bytes in URL-safe base64") from None
