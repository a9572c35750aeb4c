"""The fleet's tables. Uniqueness is held here, by indexes, so that it holds across replicas."""

import sqlalchemy as sa

from sandcert_reference.store.database import UtcTime, metadata

NOT_REVOKED = sa.text("revoked_at IS NULL")

organisations = sa.Table(
    "organisations",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("tier", sa.Text, nullable=False),
    sa.Column("removed_at", UtcTime),
)

config = sa.Table(
    "corp_sandrpod_config",
    metadata,
    sa.Column("organisation", sa.Text, sa.ForeignKey("organisations.id"), primary_key=True),
    sa.Column("enabled", sa.Boolean, nullable=False),
    sa.Column("api_url", sa.Text, nullable=False, server_default=""),
    sa.Column("agent_facing_url", sa.Text, nullable=False, server_default=""),
    sa.Column("public_base_url", sa.Text, nullable=False, server_default=""),
    sa.Column("default_image", sa.Text, nullable=False, server_default=""),
    sa.Column("api_token", sa.LargeBinary),  # a Fernet token
)

users = sa.Table(
    "users",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("organisation", sa.Text, sa.ForeignKey("organisations.id"), nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("email", sa.Text),
    sa.Column("provider", sa.Text, nullable=False),
)

external_ids = sa.Table(
    "external_ids",
    metadata,
    sa.Column("organisation", sa.Text, primary_key=True),
    sa.Column("channel", sa.Text, primary_key=True),
    sa.Column("sender", sa.Text, primary_key=True),
    sa.Column("user_id", sa.Text, sa.ForeignKey("users.id"), nullable=False),
    sa.Index("one_id_per_channel", "user_id", "channel", unique=True),
)

# No index holds `status` or `last_heartbeat`, and pages have room to spare: PostgreSQL then writes a heartbeat
# or a sweep in place, without touching any index.
sandboxes = sa.Table(
    "sandboxes",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("organisation", sa.Text, sa.ForeignKey("organisations.id"), nullable=False),
    sa.Column("user_id", sa.Text, sa.ForeignKey("users.id")),  # the owner; none for a dedicated machine
    sa.Column("mode", sa.Text, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("image", sa.Text),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("computer", sa.JSON(none_as_null=True)),
    sa.Column("credential_hash", sa.Text),
    sa.Column("last_heartbeat", UtcTime),
    sa.Column("revoked_at", UtcTime),
    sa.Index("sandbox_names", "name", unique=True),
    sa.Index("sandbox_credentials", "credential_hash", unique=True),
    sa.Index("one_sandbox_per_user", "user_id", unique=True, sqlite_where=NOT_REVOKED, postgresql_where=NOT_REVOKED),
    sa.Index("sandboxes_listed", "organisation", "name", sqlite_where=NOT_REVOKED, postgresql_where=NOT_REVOKED),
    sa.Index(
        "sandboxes_by_mode", "organisation", "mode", "name", sqlite_where=NOT_REVOKED, postgresql_where=NOT_REVOKED
    ),
    postgresql_with={"fillfactor": 45},
)

# The ticket itself is not stored: it is signed again from its row when a link is reused.
enrollments = sa.Table(
    "sandbox_enrollments",
    metadata,
    sa.Column("jti", sa.Text, primary_key=True),
    sa.Column("sandbox_id", sa.Text, sa.ForeignKey("sandboxes.id"), nullable=False),
    sa.Column("issued_to", sa.Text, nullable=False),
    sa.Column("expires_at", UtcTime, nullable=False),
    sa.Column("used_at", UtcTime),
    sa.Index("enrollments_by_sandbox", "sandbox_id", "expires_at"),
)

audit_log = sa.Table(
    "sandbox_audit_log",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("organisation", sa.Text, nullable=False),
    sa.Column("at", UtcTime, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("actor", sa.Text),
    sa.Column("sandbox_id", sa.Text),
    sa.Column("detail", sa.Text, nullable=False),
    sa.Index("audit_by_organisation", "organisation", "id", "at", "outcome"),  # these two filters then read no row
    sa.Index("audit_by_action", "organisation", "action", "id"),
    sa.Index("audit_by_actor", "organisation", "actor", "id"),
    sa.Index("audit_by_sandbox", "organisation", "sandbox_id", "id"),
)
