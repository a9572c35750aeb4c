"""Decisions on disk, from before the act that they allow until the platform acknowledges them."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from sandcert.contract.errors import UsageError
from sandcert.contract.platform.governance import Decision
from sandcert_reference.agent.wire import LARGEST_BATCH, MIB

_FORMAT = 1
# AUTOINCREMENT: a number is never used twice, so a late acknowledgement cannot cover a newer decision.
_SCHEMA = f"""
PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA user_version={_FORMAT};
CREATE TABLE IF NOT EXISTS decisions (number INTEGER PRIMARY KEY AUTOINCREMENT, json TEXT NOT NULL);
"""


class Spool:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        with self._turn():
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            if self._db.execute("PRAGMA user_version").fetchone()[0] > _FORMAT:
                raise UsageError(f"{path} was written by a newer agent")
            self._db.executescript(_SCHEMA)

    def add(self, decision: Decision) -> None:
        with self._turn():
            self._db.execute(
                "INSERT INTO decisions (json) VALUES (?)", [decision.model_dump_json(exclude_defaults=True)]
            )

    def oldest(self) -> tuple[list[Decision], int]:
        """The next batch, and the number with which to acknowledge it."""
        batch, last, size = [], 0, 0
        with self._turn():
            rows = self._db.execute("SELECT * FROM decisions ORDER BY number LIMIT ?", [LARGEST_BATCH]).fetchall()
        for last, text in rows:  # noqa: B007
            batch.append(Decision.model_validate_json(text))
            if (size := size + len(text)) > 2 * MIB:
                break
        return batch, last

    def acknowledge(self, last: int) -> None:
        with self._turn():
            self._db.execute("DELETE FROM decisions WHERE number <= ?", [last])

    def close(self) -> None:
        with self._turn():
            self._db.close()

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise OSError(f"cannot use {self._path}: {error}") from None
