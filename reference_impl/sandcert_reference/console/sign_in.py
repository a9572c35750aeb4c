"""One-time sign-in links, and the sessions that they start. There are no passwords."""

import secrets
from datetime import timedelta
from typing import Literal

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert.contract.platform.organisations import User
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.organisations import Organisations
from sandcert_reference.fleet.registry import credential_hash
from sandcert_reference.site import Service
from sandcert_reference.store.console import tokens

Kind = Literal["link", "session"]
LIFE: dict[Kind, timedelta] = {"link": timedelta(minutes=15), "session": timedelta(hours=12)}
PATH = "/sign-in"
_NOT_GOOD: dict[Kind, str] = {
    "link": "this sign-in link has been used or has expired; ask the operator for a new one",
    "session": "you are not signed in; ask the operator for a sign-in link",
}


class SignIn(Service):
    def link(self, user: str, base_url: str) -> str:
        """Refusals: `not_found`."""
        self.site.get(Organisations).user(user)
        with self.site.database.write() as connection:
            connection.execute(tokens.delete().where(tokens.c.expires_at <= self.site.clock.now()))
            return f"{base_url.removesuffix('/')}{PATH}?token={self._add(connection, 'link', user)}"

    def holder(self, kind: Kind, token: str) -> User:
        """Refusals: `signed_out`."""
        with self.site.database.read() as connection:
            user = connection.scalar(sa.select(tokens.c.user_id).where(self._good(kind, token)))
        try:
            return self.site.get(Organisations).user(user or "")
        except Refused:  # nobody, or their organisation was removed
            raise Refused("signed_out", _NOT_GOOD[kind]) from None

    def start(self, link: str) -> str:
        """Trade a link's token for a session's. Only one caller can delete the row, on whichever replica."""
        user = self.holder("link", link)
        with self.site.database.write() as connection:
            if not connection.execute(tokens.delete().where(self._good("link", link))).rowcount:
                raise Refused("signed_out", _NOT_GOOD["link"])
            self.site.get(AuditLog).record(user.organisation, "sign_in", actor=user.id, connection=connection)
            return self._add(connection, "session", user.id)

    def end(self, session: str) -> None:
        with self.site.database.write() as connection:
            connection.execute(tokens.delete().where(self._good("session", session)))

    def _add(self, connection: sa.Connection, kind: Kind, user: str) -> str:
        token, expiry = secrets.token_urlsafe(32), self.site.clock.now() + LIFE[kind]
        row = {"hash": credential_hash(token), "kind": kind, "user_id": user, "expires_at": expiry}
        connection.execute(tokens.insert(), row)
        return token

    def _good(self, kind: Kind, token: str) -> sa.ColumnElement[bool]:
        unexpired = tokens.c.expires_at > self.site.clock.now()
        return (tokens.c.hash == credential_hash(token)) & (tokens.c.kind == kind) & unexpired
