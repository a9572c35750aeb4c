"""Organisations, their users and their licences."""

import secrets

import sqlalchemy as sa

from sandcert.contract.errors import Refused
from sandcert.contract.platform.organisations import Feature, Role, Tier, User
from sandcert_reference.fleet.refusals import one_of, plain, refusal
from sandcert_reference.rules import licences, roles
from sandcert_reference.site import Service
from sandcert_reference.store.fleet import config, organisations, sandboxes, users

_EXISTS = organisations.c.removed_at.is_(None)
_USER = sa.select(users).join(organisations).where(users.c.id == sa.bindparam("id"), _EXISTS)
_TERMS = (
    sa.select(organisations.c.tier, config.c.enabled)
    .join_from(organisations, config)
    .where(organisations.c.id == sa.bindparam("id"), _EXISTS)
)


def new_id(kind: str) -> str:
    return f"{kind}-{secrets.token_hex(10)}"


class Organisations(Service):
    def create(self, name: str) -> str:
        made = new_id("org")
        with self.site.database.write() as connection:
            connection.execute(
                organisations.insert(), {"id": made, "name": plain(name, "the name"), "tier": "ENTERPRISE"}
            )
            connection.execute(config.insert(), {"organisation": made, "enabled": True})
        return made

    def add_user(self, organisation: str, name: str, role: Role) -> User:
        one_of(role, Role, "the role")
        self.terms(organisation)
        user = User(id=new_id("user"), organisation=organisation, name=plain(name, "the name"), role=role)
        with self.site.database.write() as connection:
            connection.execute(users.insert(), user.model_dump())
        return user

    def remove(self, organisation: str) -> None:
        """Its rows stay, for the audit streams that refer to them. Nobody can reach them any more."""
        now = self.site.clock.now()
        plain(organisation, "the organisation")
        with self.site.database.write() as connection:
            connection.execute(organisations.update().where(organisations.c.id == organisation), {"removed_at": now})
            connection.execute(
                sandboxes.update().where(sandboxes.c.organisation == organisation, sandboxes.c.revoked_at.is_(None)),
                {"status": "revoked", "revoked_at": now},
            )

    def user(self, user: str) -> User:
        with self.site.database.read() as connection:
            row = connection.execute(_USER, {"id": plain(user, "the user")}).mappings().first()
        if row is None:
            raise Refused("not_found", "there is no such user")
        return User(**row)

    def admin(self, user: str) -> User:
        found = self.user(user)
        if not roles.is_admin(found):
            raise refusal("forbidden")
        return found

    def terms(self, organisation: str) -> tuple[Tier, bool]:
        """Its licence tier, and whether its sandboxes are switched on."""
        with self.site.database.read() as connection:
            row = connection.execute(_TERMS, {"id": plain(organisation, "the organisation")}).first()
        if row is None:
            raise Refused("not_found", "there is no such organisation")
        return row.tier, row.enabled


class Licences(Service):
    def set_tier(self, organisation: str, tier: Tier) -> None:
        one_of(tier, Tier, "the tier")
        self.site.get(Organisations).terms(organisation)
        with self.site.database.write() as connection:
            connection.execute(organisations.update().where(organisations.c.id == organisation), {"tier": tier})

    def features(self, organisation: str) -> list[Feature]:
        tier, _ = self.site.get(Organisations).terms(organisation)
        return licences.features(tier)

    def require(self, organisation: str, feature: Feature) -> None:
        if feature not in self.features(organisation):
            raise Refused("unlicensed", f"the organisation's licence does not include {feature}")
