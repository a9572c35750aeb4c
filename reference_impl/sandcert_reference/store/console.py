"""The console's sign-in links and sessions. Only hashes are stored, so a backup signs nobody in."""

import sqlalchemy as sa

from sandcert_reference.store.database import UtcTime, metadata

tokens = sa.Table(
    "console_tokens",
    metadata,
    sa.Column("hash", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),  # link or session
    sa.Column("user_id", sa.Text, nullable=False),
    sa.Column("expires_at", UtcTime, nullable=False),
    sa.Index("console_tokens_by_expiry", "expires_at"),
)
