"""A SQLite file that holds only what can be worked out again, and so is never a reason to fail."""

from __future__ import annotations

import os
import sqlite3

from memfiles.repo import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    Statement = tuple[str, Sequence[Sequence[object]]]

_WAIT_SECONDS = 5
# These errors say nothing against the file, so it is kept.
_NOT_DAMAGE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL)


class Database:
    """A database that opens on first use. After an error it carries on in memory, and a damaged file is deleted."""

    def __init__(self, path: str, schema: str) -> None:
        self._path = path
        self._schema = schema
        self._db: sqlite3.Connection | None = None

    def __del__(self) -> None:
        self.close()

    def close(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def rows(self, query: str, *values: object) -> list[Any]:
        """Return the rows that a query selects."""
        try:
            return self._connection().execute(query, values).fetchall()
        except (sqlite3.DatabaseError, OSError) as error:
            return self._recover(error).execute(query, values).fetchall()

    def write(self, *statements: Statement) -> None:
        """Run each statement for each of its rows, all in one transaction."""
        try:
            _run(self._connection(), statements)
        except (sqlite3.DatabaseError, OSError) as error:
            _run(self._recover(error), statements)

    def _connection(self) -> sqlite3.Connection:
        if not self._db:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            self._db = _connect(self._path)
            self._db.execute("PRAGMA synchronous = OFF")
            (has_schema,) = self._db.execute("PRAGMA user_version").fetchone()
            if not has_schema:
                self._db.executescript(f"BEGIN IMMEDIATE; {self._schema}; PRAGMA user_version = 1; COMMIT")
        return self._db

    def _recover(self, error: Exception) -> sqlite3.Connection:
        """Switch to a database in memory, and return it. It has the file's rows if that is only read-only."""
        memory = _connect(":memory:")
        # The low byte is the primary code.
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        try:
            if code == sqlite3.SQLITE_READONLY and self._db:
                self._db.backup(memory)
            self.close()
            if code not in _NOT_DAMAGE:
                files.remove(self._path)
        except (sqlite3.DatabaseError, OSError):
            self.close()
        memory.executescript(self._schema)
        self._db = memory
        return memory


def _connect(path: str) -> sqlite3.Connection:
    return sqlite3.connect(path, timeout=_WAIT_SECONDS, isolation_level="IMMEDIATE", check_same_thread=False)


def _run(db: sqlite3.Connection, statements: Sequence[Statement]) -> None:
    with db:
        for statement, rows in statements:
            db.executemany(statement, rows)
