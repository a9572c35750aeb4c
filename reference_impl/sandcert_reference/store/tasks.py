"""The tables of tasks, sessions, workspaces and credentials."""

import sqlalchemy as sa

from sandcert_reference.store.database import metadata

# `state` is a TaskState as JSON, which carries its own format number. It changes only under the row's lock.
tasks = sa.Table(
    "tasks",
    metadata,
    sa.Column("task_id", sa.Text, primary_key=True),
    sa.Column("session_id", sa.Text, nullable=False, unique=True),
    sa.Column("state", sa.Text, nullable=False),
)

session_events = sa.Table(
    "session_events",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("session_id", sa.Text, nullable=False, index=True),
    sa.Column("record", sa.Text, nullable=False),
)

workspaces = sa.Table(
    "workspaces",
    metadata,
    sa.Column("workspace_id", sa.Text, primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),
)

# Every version of every file. The content lies in the platform's folder, under its hash.
workspace_files = sa.Table(
    "workspace_files",
    metadata,
    sa.Column("workspace_id", sa.Text, sa.ForeignKey("workspaces.workspace_id"), primary_key=True),
    sa.Column("revision", sa.Integer, primary_key=True),
    sa.Column("path", sa.Text, primary_key=True),
    sa.Column("sha256", sa.Text, nullable=False),
    sa.Column("merged_by", sa.Text),
)

# Replaced values stay, since they must still be masked.
task_credentials = sa.Table(
    "task_credentials",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("workspace_id", sa.Text, sa.ForeignKey("workspaces.workspace_id"), nullable=False, index=True),
    sa.Column("sealed", sa.LargeBinary, nullable=False),
)
