"""Parsed notes and other results, kept by the content that they came from, so that nothing here can go stale."""

import json
import os
import shutil
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar

from memfiles.repo.database import Database
from memfiles.store.entry import Entry, Parsed, as_entries

T = TypeVar("T")

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS entries ({", ".join(Entry._fields)}, PRIMARY KEY (key)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS contents (key PRIMARY KEY, wording, content);
CREATE TABLE IF NOT EXISTS results (key PRIMARY KEY, value)
"""
_AMONG = "key IN (SELECT value FROM json_each(?))"
_MOST_RESULTS = 50_000
_UNUSED_SECONDS = 30 * 24 * 3600


class Cache:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.parsed = 0
        if not os.path.isdir(folder):
            _remove_unused(os.path.dirname(folder))
        self._db = Database(os.path.join(folder, "notes.sqlite"), _SCHEMA)

    def entries(self, keys: Collection[str]) -> dict[str, Entry]:
        rows = self._db.rows(f"SELECT * FROM entries WHERE {_AMONG}", json.dumps(list(keys)))
        return {entry.key: entry for entry in as_entries(rows)}

    def contents(self, keys: Collection[str]) -> dict[str, str]:
        return dict(self._db.rows(f"SELECT key, content FROM contents WHERE {_AMONG}", json.dumps(list(keys))))

    def wordings(self, keys: Collection[str]) -> dict[str, str]:
        return dict(self._db.rows(f"SELECT key, wording FROM contents WHERE {_AMONG}", json.dumps(list(keys))))

    def add(self, parsed: Sequence[Parsed]) -> None:
        self.parsed += len(parsed)
        self._db.write(
            (
                f"INSERT OR REPLACE INTO entries VALUES ({', '.join('?' * len(Entry._fields))})",
                [item.entry for item in parsed],
            ),
            (
                "INSERT OR REPLACE INTO contents VALUES (?, ?, ?)",
                [(item.entry.key, item.wording, item.content) for item in parsed],
            ),
        )

    def result(self, key: str, work: Callable[[], T]) -> T:
        """What `work` gives, as JSON reads it back. `key` must hold all that the result depends on."""
        if key not in (known := self.results([key])):
            known[key] = json.loads(json.dumps(work()))
            self.keep(known)
        found: T = known[key]
        return found

    def results(self, keys: Collection[str]) -> dict[str, Any]:
        rows = self._db.rows(f"SELECT key, value FROM results WHERE {_AMONG}", json.dumps(list(keys)))
        try:
            return {key: json.loads(value) for key, value in rows}
        except ValueError:
            return {}

    def keep(self, results: Mapping[str, object]) -> None:
        self._db.write(
            ("INSERT OR REPLACE INTO results VALUES (?, ?)", [(key, json.dumps(results[key])) for key in results]),
            ("DELETE FROM results WHERE rowid < last_insert_rowid() - ?", [(_MOST_RESULTS,)]),
        )

    def close(self) -> None:
        self._db.close()


def _remove_unused(caches: str) -> None:
    """Clear away what builds of memfiles that are no longer run have left."""
    try:
        for entry in list(os.scandir(caches)):
            if time.time() - entry.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(entry.path, ignore_errors=True)
    except OSError:
        pass
