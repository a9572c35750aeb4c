"""The gate's decisions, and which replica holds each agent's connection."""

import sqlalchemy as sa

from sandcert_reference.store.database import metadata

decisions = sa.Table(
    "sandbox_decision_events",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("organisation", sa.Text, nullable=False),
    sa.Column("sandbox_id", sa.Text, nullable=False),
    sa.Column("event_id", sa.Text, nullable=False),
    sa.Column("occurred_at", sa.BigInteger, nullable=False),  # microseconds since 1970, UTC
    *(
        sa.Column(name, sa.Text, nullable=False)
        for name in ("source", "verdict", "actor", "path", "access", "session", "reason", "matched_command")
    ),
    # For each machine, so that none can suppress another's decisions by sending their ids first.
    sa.Index("decisions_once", "sandbox_id", "event_id", unique=True),
    # A search merges one short range for each source and verdict, so two indexes serve every filter.
    sa.Index("decisions_by_organisation", "organisation", "source", "verdict", "occurred_at", "id"),
    sa.Index("decisions_by_sandbox", "sandbox_id", "source", "verdict", "occurred_at", "id"),
)

links = sa.Table(
    "agent_links",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("replica", sa.Text, nullable=False),
    sa.Column("key", sa.Text, nullable=False),
)
