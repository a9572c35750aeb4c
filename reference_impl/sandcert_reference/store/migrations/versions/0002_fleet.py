"""The fleet tables."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _people()
    _sandboxes()
    _audit()


def _people() -> None:
    op.create_table(
        "organisations",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("tier", sa.Text, nullable=False),
        sa.Column("removed_at", sa.DateTime),
    )
    texts = ("api_url", "agent_facing_url", "public_base_url", "default_image")
    op.create_table(
        "corp_sandrpod_config",
        sa.Column("organisation", sa.Text, sa.ForeignKey("organisations.id"), primary_key=True),
        sa.Column("enabled", sa.Boolean, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False, server_default="") for name in texts),
        sa.Column("api_token", sa.LargeBinary),
    )
    op.create_table(
        "users",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("organisation", sa.Text, sa.ForeignKey("organisations.id"), nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("role", "name", "provider")),
        sa.Column("email", sa.Text),
    )
    op.create_table(
        "external_ids",
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("organisation", "channel", "sender")),
        sa.Column("user_id", sa.Text, sa.ForeignKey("users.id"), nullable=False),
    )
    op.create_index("one_id_per_channel", "external_ids", ["user_id", "channel"], unique=True)


def _sandboxes() -> None:
    op.create_table(
        "sandboxes",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("organisation", sa.Text, sa.ForeignKey("organisations.id"), nullable=False),
        sa.Column("user_id", sa.Text, sa.ForeignKey("users.id")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("name", "mode", "kind", "status")),
        sa.Column("image", sa.Text),
        sa.Column("computer", sa.JSON),
        sa.Column("credential_hash", sa.Text),
        sa.Column("last_heartbeat", sa.DateTime),
        sa.Column("revoked_at", sa.DateTime),
        postgresql_with={"fillfactor": 45},
    )
    op.create_index("sandbox_names", "sandboxes", ["name"], unique=True)
    op.create_index("sandbox_credentials", "sandboxes", ["credential_hash"], unique=True)
    live = sa.text("revoked_at IS NULL")
    for name, columns, unique in (
        ("one_sandbox_per_user", ["user_id"], True),
        ("sandboxes_listed", ["organisation", "name"], False),
        ("sandboxes_by_mode", ["organisation", "mode", "name"], False),
    ):
        op.create_index(name, "sandboxes", columns, unique=unique, sqlite_where=live, postgresql_where=live)
    op.create_table(
        "sandbox_enrollments",
        sa.Column("jti", sa.Text, primary_key=True),
        sa.Column("sandbox_id", sa.Text, sa.ForeignKey("sandboxes.id"), nullable=False),
        sa.Column("issued_to", sa.Text, nullable=False),
        sa.Column("expires_at", sa.DateTime, nullable=False),
        sa.Column("used_at", sa.DateTime),
    )
    op.create_index("enrollments_by_sandbox", "sandbox_enrollments", ["sandbox_id", "expires_at"])


def _audit() -> None:
    op.create_table(
        "sandbox_audit_log",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("organisation", "action", "outcome", "detail")),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("actor", sa.Text),
        sa.Column("sandbox_id", sa.Text),
    )
    op.create_index("audit_by_organisation", "sandbox_audit_log", ["organisation", "id", "at", "outcome"])
    for name, column in (("action", "action"), ("actor", "actor"), ("sandbox", "sandbox_id")):
        op.create_index(f"audit_by_{name}", "sandbox_audit_log", ["organisation", column, "id"])
