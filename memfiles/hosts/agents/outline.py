"""Just enough about the store to tell, on each tool call, that there is nothing to say.

Each prompt makes it anew. In between it holds while no folder of notes changes, so only an edit in place can go
unseen, and only until the next prompt.
"""

from __future__ import annotations

import marshal
import os
import time
import zlib

from memfiles.errors import MemfilesError
from memfiles.guards.guard import Guard
from memfiles.repo import files, patterns, state
from memfiles.repo.clock import utc_now
from memfiles.repo.location import STORE, Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memfiles.store.snapshot import Snapshot

_TICK_NS = 50_000_000


class Outline:
    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self.recording: bool = data["recording"]
        self.has_corrections: bool = data["corrections"]

    def guards(self) -> list[Guard]:
        now = utc_now()
        return [guard for fields in self._data["guards"] if (guard := Guard(**fields)).in_force(now)]

    def has_more(self, file: str, told: set[str]) -> bool:
        """Whether any note about a file is not among these ids."""
        literal, wild = marshal.loads(self._data["paths"])
        parts = file.split("/")
        found = [literal.get("/".join(parts[:count]), b"") for count in range(1, len(parts) + 1)]
        found += [ids for start, pattern, ids in wild if file.startswith(start) and patterns.covers(pattern, file)]
        packed, known = b"".join(found), {_packed(name) for name in told}
        return any(packed[at : at + 4] not in known for at in range(0, len(packed), 4))


def load(repo: Repo) -> Outline | None:
    """None if there is none that can be trusted."""
    try:
        saved = files.read(_path(repo)) or b""
        if zlib.crc32(saved[4:]).to_bytes(4) != saved[:4]:
            return None
        data = marshal.loads(saved[4:])
        return Outline(data) if _stamps(list(data["stamps"])) == data["stamps"] else None
    except (OSError, ValueError, EOFError):
        return None


def make(repo: Repo, snapshot: Snapshot, taken_ns: int) -> Outline:
    """`taken_ns` is a time before the snapshot was taken."""
    from memfiles.push.guards import guards_of
    from memfiles.repo import git

    by_pattern: dict[str, list[bytes]] = {}
    for entry in snapshot.knowledge:
        for pattern in entry.paths:
            by_pattern.setdefault(pattern, []).append(_packed(snapshot.id(entry)))
    folders = {entry.file.rpartition("/")[0] for entry in snapshot.all if entry.kind != "session" and not entry.in_pack}
    private = state.private_notes_dir(repo)
    watched = [repo.path(STORE), private, os.path.join(repo.common_dir, "config"), *map(repo.path, folders)]
    watched += [state.packs_dir(), state.personal_config()]
    # An empty folder has no note to give it away.
    watched += [entry.path for top in watched[:2] if os.path.isdir(top) for entry in os.scandir(top) if entry.is_dir()]
    stamps = _stamps(sorted(set(watched)))
    packed = {pattern: b"".join(ids) for pattern, ids in by_pattern.items()}
    literal = {pattern: ids for pattern, ids in packed.items() if patterns.is_literal(pattern)}
    wild = [(patterns.fixed_start(pattern), pattern, ids) for pattern, ids in packed.items() if pattern not in literal]
    data = {
        "stamps": stamps,
        "recording": git.recording(repo),
        "corrections": any(entry.kind == "correction" for entry in snapshot.active),
        "guards": [vars(guard) for guard in guards_of(snapshot)],
        "paths": marshal.dumps((literal, wild)),
    }
    try:
        saved = marshal.dumps(data)
        # A folder that changed while we looked, or may change again within the clock's tick, proves nothing.
        if all(not taken_ns - _TICK_NS < stamp <= time.time_ns() for stamp in stamps.values()):
            files.write(_path(repo), zlib.crc32(saved).to_bytes(4) + saved)
    except MemfilesError:  # A read-only cache only makes each call slower.
        pass
    return Outline(data)


def _packed(name: str) -> bytes:
    """Whole ids would be most of the file."""
    return zlib.crc32(name.encode(errors="replace")).to_bytes(4)


def _path(repo: Repo) -> str:
    return os.path.join(state.cache_dir(repo), f"outline-{zlib.crc32(os.fsencode(repo.root)):08x}")


def _stamps(paths: list[str]) -> dict[str, int]:
    return {path: os.stat(path).st_mtime_ns if os.path.exists(path) else 0 for path in paths}
