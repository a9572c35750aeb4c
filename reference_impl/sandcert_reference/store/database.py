"""Connections and transactions, the same on SQLite and PostgreSQL."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy.dialects import postgresql, sqlite

from sandcert.contract.errors import Unavailable, UsageError

metadata = sa.MetaData()
_MIGRATION_LOCK = 0x5A17DCE7
_alembic = threading.Lock()  # Alembic keeps its context in module globals


class UtcTime(sa.TypeDecorator[datetime]):
    """An instant. SQLite would otherwise hand it back without its zone."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Database:
    """Opening migrates it to the newest schema. SQLite that is not `durable` survives a crash, but not a power cut."""

    def __init__(self, url: str, durable: bool = True) -> None:
        try:
            self.engine = _engine(sa.make_url(url), durable)
        except ImportError:
            raise UsageError("PostgreSQL needs its driver: install sandcert with the extra [postgres]") from None
        except sa.exc.ArgumentError as error:
            raise UsageError(f"the database URL is not valid: {error}") from None
        self.is_sqlite = self.engine.name == "sqlite"
        # Only a queue: SQLite makes waiting writers sleep and poll. Constraints are what keep the data right.
        self._writer = threading.Lock() if self.is_sqlite else contextlib.nullcontext()
        try:
            self._migrate()
        except sa.exc.DatabaseError as error:
            raise Unavailable(f"cannot open the database: {error.orig}") from None
        except CommandError as error:
            raise UsageError(f"the database was written by a newer sandcert: {error}") from None

    @property
    def version(self) -> str:
        return f"{self.engine.name} {'.'.join(map(str, self.engine.dialect.server_version_info or ()))}"

    def read(self) -> sa.Connection:
        return self.engine.connect()

    @contextlib.contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """One transaction. Keep it short, and never open a second inside it: pass the connection on."""
        with self._writer, self.engine.begin() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def insert(self, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
        with _alembic, self.write() as connection:
            if not self.is_sqlite:  # replicas may start together
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _engine(url: sa.URL, durable: bool) -> sa.Engine:
    if url.get_backend_name() in ("postgres", "postgresql"):
        return sa.create_engine(
            url.set(drivername="postgresql+psycopg"), pool_size=10, max_overflow=20, pool_timeout=60
        )
    if url.get_backend_name() != "sqlite":
        raise UsageError(f"the database must be SQLite or PostgreSQL, not {url.get_backend_name()}")
    engine = sa.create_engine(url, max_overflow=-1, connect_args={"timeout": 60})

    @sa.event.listens_for(engine, "connect")
    def prepare(connection: sqlite3.Connection, record: Any) -> None:
        connection.isolation_level = None  # `write` begins its own transactions, DDL included
        synchronous = "FULL" if durable else "NORMAL"
        connection.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous={synchronous}; PRAGMA foreign_keys=ON;")

    return engine
