"""Gets a call to an agent, whichever replica holds its connection."""

import functools
import logging
import secrets
import threading
from typing import TYPE_CHECKING, Protocol

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert_reference.agent.wire import PREFIX, PROMPT_SECONDS, Call, Reply
from sandcert_reference.fleet.refusals import refusal
from sandcert_reference.secret import same_secret
from sandcert_reference.site import Service, Site
from sandcert_reference.store.fleet import sandboxes
from sandcert_reference.store.governance import links

if TYPE_CHECKING:
    import httpx

WATCH_SECONDS = 0.5
_WHERE = sa.select(links).where(links.c.name == sa.bindparam("name"))
_REVOKED = (
    sa.select(links.c.name, links.c.key)
    .join(sandboxes, sandboxes.c.id == links.c.name)
    .where(links.c.replica == sa.bindparam("replica"), sandboxes.c.status == "revoked")
)


class Link(Protocol):
    def ask(self, call: Call) -> Reply:
        """Refusals: `offline`."""

    def hang_up(self, *, revoked: bool) -> None: ...


def patience(call: Call) -> float:
    """A call may wait for its turn to prompt, then for the owner, then for its command."""
    return call.timeout + 2 * PROMPT_SECONDS + 15


class Switchboard(Service):
    """Each connection has a random key, which the database shares and which a relayed call must show."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._held: dict[str, tuple[str, Link]] = {}
        self._closed = threading.Event()
        self._watching = threading.Lock()

    def connect(self, name: str, link: Link) -> str:
        """Returns the key. The newest connection under a name wins."""
        row = {"replica": self.site.url or "", "key": secrets.token_urlsafe(32)}
        self._held[name] = row["key"], link
        with self.site.database.write() as connection:
            insert = self.site.database.insert(links).values(name=name, **row)
            connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=row))
        if self._watching.acquire(blocking=False):
            threading.Thread(target=self._watch, daemon=True).start()
        return row["key"]

    def disconnect(self, name: str, key: str) -> None:
        if self.holding(name, key):
            self._held.pop(name, None)
        with self.site.database.write() as connection:
            connection.execute(links.delete().where(links.c.name == name, links.c.key == key))

    def holding(self, name: str, key: str) -> Link | None:
        held = self._held.get(name)
        return held[1] if held and same_secret(key, held[0]) else None

    def ask(self, name: str, call: Call) -> Reply:
        """A call is sent once and never again, since it may have been carried out."""
        with self.site.database.read() as connection:
            row = connection.execute(_WHERE, {"name": name}).first()
        if row and (link := self.holding(name, row.key)):
            reply = link.ask(call)
        elif row and row.replica not in ("", self.site.url):
            reply = self._relay(row.replica, name, row.key, call)
        else:
            raise refusal("offline")
        if reply.refusal:
            raise Refused(reply.refusal, reply.text)
        return reply

    def dismiss_revoked(self) -> None:
        with self.site.database.read() as connection:
            rows = connection.execute(_REVOKED, {"replica": self.site.url or ""}).all()
        for name, key in rows:
            if link := self.holding(name, key):
                link.hang_up(revoked=True)
            self.disconnect(name, key)

    def close(self) -> None:
        self._closed.set()
        for _, link in list(self._held.values()):
            link.hang_up(revoked=False)
        if "_http" in vars(self):
            self._http.close()

    def _watch(self) -> None:
        """Any replica may revoke, so the one that holds the connection has to look."""
        while not self._closed.wait(WATCH_SECONDS):
            try:
                if self._held:
                    self.dismiss_revoked()
            except sa.exc.SQLAlchemyError:
                logging.getLogger(__name__).exception("cannot look for revoked agents, and will try again")

    @functools.cached_property
    def _http(self) -> "httpx.Client":
        import httpx

        # A server closes idle connections after 5 s, and a call must not race with that.
        return httpx.Client(trust_env=False, limits=httpx.Limits(max_connections=None, keepalive_expiry=2))

    def _relay(self, replica: str, name: str, key: str, call: Call) -> Reply:
        import httpx

        try:
            response = self._http.post(
                f"{replica}{PREFIX}/relay/{name}",
                content=call.model_dump_json(exclude_defaults=True),
                headers={"Authorization": f"Bearer {key}"},
                timeout=httpx.Timeout(patience(call) + 5, connect=10),
            )
            return Reply.model_validate_json(response.raise_for_status().content)
        except httpx.HTTPError:
            raise refusal("offline") from None
