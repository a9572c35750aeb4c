"""From a sender's id on some channel to one user."""

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert.contract.platform.organisations import User
from sandcert_reference.fleet.audit import AuditLog
from sandcert_reference.fleet.organisations import Organisations, new_id
from sandcert_reference.fleet.refusals import plain, refusal
from sandcert_reference.site import Service
from sandcert_reference.store.fleet import external_ids, users

Key = dict[str, str]
_KNOWN = (
    sa.select(users)
    .join(external_ids)
    .where(*(external_ids.c[name] == sa.bindparam(name) for name in ("organisation", "channel", "sender")))
)


class Identity(Service):
    def resolve(self, organisation: str, channel: str, sender: str) -> User:
        self.site.get(Organisations).terms(organisation)
        key = self.key(organisation, channel, sender)
        return self.known(key) or self.provision(key)

    def link(self, user: str, member: str, channel: str, sender: str) -> None:
        people = self.site.get(Organisations)
        organisation = people.admin(user).organisation
        if people.user(member).organisation != organisation:
            raise Refused("not_found", "there is no such user")
        key = self.key(organisation, channel, sender)
        upsert = self.site.database.insert(external_ids).on_conflict_do_update(
            index_elements=["user_id", "channel"], set_={"sender": key["sender"]}
        )
        try:
            with self.site.database.write() as connection:
                connection.execute(upsert.values(key | {"user_id": member}))
                self.site.get(AuditLog).record(
                    organisation, "link_identity", actor=user, detail=f"{member} on {channel}", connection=connection
                )
        except sa.exc.IntegrityError:
            raise refusal("identity_taken") from None

    def key(self, organisation: str, channel: str, sender: str) -> Key:
        """Ids are opaque: two that differ only by letter case are two people."""
        return {
            "organisation": organisation,
            "channel": plain(channel, "the channel"),
            "sender": plain(sender, "the sender"),
        }

    def known(self, key: Key) -> User | None:
        with self.site.database.read() as connection:
            row = connection.execute(_KNOWN, key).mappings().first()
        return User(**row) if row else None

    def placeholder(self, key: Key) -> User:
        made = new_id("user")
        return User(
            id=made,
            organisation=key["organisation"],
            name=key["sender"],
            email=f"{made}@auto-provisioned.invalid",
            provider="auto_provisioned",
        )

    def provision(self, key: Key) -> User:
        user = self.placeholder(key)
        try:
            with self.site.database.write() as connection:
                connection.execute(users.insert(), user.model_dump())
                connection.execute(external_ids.insert(), key | {"user_id": user.id})
        except sa.exc.IntegrityError:  # another first message won, and this placeholder was rolled back
            if winner := self.known(key):
                return winner
            raise
        return user
