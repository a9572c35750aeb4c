"""The governance tables."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "sandbox_decision_events",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        *_texts("organisation", "sandbox_id", "event_id"),
        sa.Column("occurred_at", sa.BigInteger, nullable=False),
        *_texts("source", "verdict", "actor", "path", "access", "session", "reason", "matched_command"),
        sa.Index("decisions_once", "sandbox_id", "event_id", unique=True),
        sa.Index("decisions_by_organisation", "organisation", "source", "verdict", "occurred_at", "id"),
        sa.Index("decisions_by_sandbox", "sandbox_id", "source", "verdict", "occurred_at", "id"),
    )
    op.create_table("agent_links", sa.Column("name", sa.Text, primary_key=True), *_texts("replica", "key"))


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]
