"""An organisation's settings, with its API token encrypted."""

import os
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy as sa
from cryptography.fernet import Fernet, InvalidToken
from pydantic import AnyHttpUrl

from sandcert.contract.errors import Refused
from sandcert.contract.platform.settings import OrganisationSettings, SettingsChange
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.keys import Keys
from sandcert_reference.fleet.organisations import Organisations
from sandcert_reference.fleet.refusals import LONGEST_PATH, plain
from sandcert_reference.site import Service
from sandcert_reference.store.fleet import config

_ROW = sa.select(config).where(config.c.organisation == sa.bindparam("id"))


class Settings(Service):
    def read(self, user: str) -> OrganisationSettings:
        return self.of(self.site.get(Organisations).admin(user).organisation)

    def update(self, user: str, change: SettingsChange) -> OrganisationSettings:
        admin = self.site.get(Organisations).admin(user)
        columns = {name: self._column(name, value) for name, value in change.model_dump(exclude_none=True).items()}
        if columns:
            with self.site.database.write() as connection:
                connection.execute(config.update().where(config.c.organisation == admin.organisation), columns)
                self.site.get(AuditLog).record(
                    admin.organisation, "change_settings", actor=user, detail=", ".join(columns), connection=connection
                )
        return self.of(admin.organisation)

    def of(self, organisation: str) -> OrganisationSettings:
        row = self.row(organisation)
        return OrganisationSettings(**row._asdict(), has_api_token=row.api_token is not None)

    def agent_facing_url(self, organisation: str) -> str:
        """Agents talk to this server, so without a setting its own address will do on one machine."""
        chosen = self.of(organisation).agent_facing_url or os.environ.get("SANDCERT_AGENT_FACING_URL", "").strip()
        return chosen or self.site.url or ""

    def public_base_url(self, organisation: str) -> str:
        """Empty if there is none that a link could be built from."""
        chosen = self.of(organisation).public_base_url or os.environ.get("SANDCERT_PUBLIC_BASE_URL", "").strip()
        return chosen if _is_base_url(chosen) else ""

    def api_token(self, organisation: str, cipher: Fernet | None = None) -> str:
        sealed = self.row(organisation).api_token
        return self.unseal(sealed, cipher or self.site.get(Keys).cipher()) if sealed else ""

    def seal(self, token: str) -> bytes:
        return self.site.get(Keys).cipher().encrypt(token.encode())

    def unseal(self, sealed: bytes, cipher: Fernet) -> str:
        try:
            return cipher.decrypt(sealed).decode()
        except InvalidToken:
            raise Refused(
                "wrong_key", "the API token was stored under another key; restore that key or enter the token again"
            ) from None

    def row(self, organisation: str) -> sa.Row[Any]:
        with self.site.database.read() as connection:
            row = connection.execute(_ROW, {"id": plain(organisation, "the organisation")}).first()
        if row is None:
            raise Refused("not_found", "there is no such organisation")
        return row

    def _column(self, name: str, value: str | bool) -> object:
        if isinstance(value, bool):
            return value
        text = plain(value.strip(), name, longest=LONGEST_PATH, optional=True)
        if name == "api_token":
            return self.seal(text) if text else None
        if text and name.endswith("_url") and not _is_base_url(text):
            raise Refused("invalid", f"{name} must be an http or https URL without a user, query or fragment")
        return text


def _is_base_url(text: str) -> bool:
    try:
        AnyHttpUrl(text)
        host = urlsplit(text).netloc
    except ValueError:
        return False
    return bool(host) and "@" not in host and not any(char in text for char in " \\?#")


class TokenStoreHook(Service):
    def stored(self, organisation: str) -> bytes:
        return self.site.get(Settings).row(organisation).api_token or b""

    def opened(self, organisation: str, wrong_key: bool = False) -> str:
        return self.site.get(Settings).api_token(organisation, Fernet(Fernet.generate_key()) if wrong_key else None)
