"""The platform's secret key, and the keys that are derived from it."""

import base64
import contextlib
import functools
import hashlib
import hmac
import os
import secrets
import tempfile

from cryptography.fernet import Fernet

from sandcert.contract.errors import Refused
from sandcert_reference.site import Service


class Keys(Service):
    @functools.cached_property
    def _secret(self) -> bytes:
        if given := os.environ.get("SANDCERT_SECRET_KEY"):
            return given.encode()
        path = self.site.folder / "secret.key"
        if not path.exists():
            # Linked into place whole, so that of two replicas that start together both get the same key.
            with tempfile.NamedTemporaryFile(dir=self.site.folder) as draft, contextlib.suppress(FileExistsError):
                draft.write(secrets.token_hex(32).encode())
                draft.flush()
                os.fsync(draft.fileno())
                os.link(draft.name, path)
        return path.read_bytes()

    def signing_key(self, purpose: str) -> bytes:
        """What is signed for one purpose verifies for no other."""
        return hmac.digest(self._secret, purpose.encode(), "sha256")

    def cipher(self) -> Fernet:
        given = os.environ.get("SANDBOX_TOKEN_ENC_KEY", "").strip()
        try:
            return Fernet(given or base64.urlsafe_b64encode(hashlib.sha256(self._secret).digest()))
        except ValueError:
            raise Refused("wrong_key", "SANDBOX_TOKEN_ENC_KEY must be 32 bytes in URL-safe base64") from None
