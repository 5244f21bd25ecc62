"""Just enough about the store to tell, on each tool call, that there is nothing to say.

Each prompt checks it against the notes. In between it holds while no folder of notes changes, so only an edit in
place can go unseen, and only until the next prompt.
"""

from __future__ import annotations

import marshal
import os
import time
import zlib

from memfiles.guards.guard import Guard
from memfiles.repo import feedback, patterns, shelf, state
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
        self.version: str = data["version"]
        self.recording: bool = data["recording"]
        self.has_corrections: bool = data["corrections"]

    def guards(self) -> list[Guard]:
        now = utc_now()
        return [guard for fields in self._data["guards"] if (guard := Guard(**fields)).in_force(now)]

    def covering(self, file: str) -> dict[str, bytes]:
        """The patterns that cover a file, each with the checksums of its notes' ids."""
        literal, wild = marshal.loads(self._data["paths"])
        parts = file.split("/")
        above = ("/".join(parts[:count]) for count in range(1, len(parts) + 1))
        found = {pattern: literal[pattern] for pattern in above if pattern in literal}
        return found | {
            pattern: ids for start, pattern, ids in wild if file.startswith(start) and patterns.covers(pattern, file)
        }

    def has_more(self, file: str, told: frozenset[str]) -> bool:
        """Whether any note about a file is not among these ids."""
        packed, known = b"".join(self.covering(file).values()), {_packed(name) for name in told}
        return any(packed[at : at + 4] not in known for at in range(0, len(packed), 4))


def load(repo: Repo) -> Outline | None:
    """None if there is none that can be trusted."""
    data = shelf.load(path(repo))
    return Outline(data) if data and _stamps(list(data["stamps"])) == data["stamps"] else None


def make(repo: Repo, snapshot: Snapshot, taken_ns: int, *, keep: bool = True) -> Outline:
    """`taken_ns` is a time before the snapshot was taken."""
    from memfiles.repo import git

    old, version = shelf.load(path(repo)) or {}, _version(snapshot)
    data: dict[str, Any] = old if old.get("version") == version else _described(repo, snapshot) | {"version": version}
    tops = [repo.path(STORE), state.private_notes_dir(repo)]
    watched = [*tops, *data["folders"], os.path.join(repo.common_dir, "config"), feedback.path(repo)]
    watched += [state.packs_dir(), state.personal_config()]
    # An empty folder has no note to give it away.
    watched += [entry.path for top in tops if os.path.isdir(top) for entry in os.scandir(top) if entry.is_dir()]
    data = data | {"stamps": _stamps(sorted(set(watched))), "recording": git.recording(repo)}
    # A folder that changed while we looked, or may change again within the clock's tick, proves nothing.
    settled = all(not taken_ns - _TICK_NS < stamp <= time.time_ns() for stamp in data["stamps"].values())
    if keep and data != old:
        shelf.save(path(repo), data if settled else data | {"stamps": {repo.root: -1}})
    return Outline(data)


def path(repo: Repo) -> str:
    return os.path.join(state.cache_dir(repo), f"outline-{zlib.crc32(os.fsencode(repo.root)):08x}")


def _version(snapshot: Snapshot) -> str:
    """Changes with whatever the outline or the deck is made from. A session's note is no part of either."""
    keys = [entry.key for entry in snapshot.knowledge] + [entry.key for entry in snapshot.entries if entry.guarded]
    sunk = sorted(key for key, favour in snapshot.favour.items() if favour < 1)
    made_of = f"{''.join(keys)} {sunk} {snapshot.config} {snapshot.pins} {snapshot.templates}".encode(errors="replace")
    return f"{zlib.crc32(made_of):08x}{zlib.adler32(made_of):08x}"


def _described(repo: Repo, snapshot: Snapshot) -> dict[str, Any]:
    from memfiles.push.guards import guards_of

    by_pattern: dict[str, list[bytes]] = {}
    for entry in snapshot.knowledge:
        for pattern in entry.paths:
            by_pattern.setdefault(pattern, []).append(_packed(snapshot.id(entry)))
    packed = {pattern: b"".join(ids) for pattern, ids in by_pattern.items()}
    literal = {pattern: ids for pattern, ids in packed.items() if patterns.is_literal(pattern)}
    wild = [(patterns.fixed_start(pattern), pattern, ids) for pattern, ids in packed.items() if pattern not in literal]
    folders = {entry.file.rpartition("/")[0] for entry in snapshot.all if entry.kind != "session" and not entry.in_pack}
    return {
        "folders": list(map(repo.path, folders)),
        "corrections": any(entry.kind == "correction" for entry in snapshot.active),
        "guards": [vars(guard) for guard in guards_of(snapshot)],
        "paths": marshal.dumps((literal, wild)),
    }


def _packed(name: str) -> bytes:
    """Whole ids would be most of the file."""
    return zlib.crc32(name.encode(errors="replace")).to_bytes(4)


def _stamps(paths: list[str]) -> dict[str, int]:
    return {name: os.stat(name).st_mtime_ns if os.path.exists(name) else 0 for name in paths}
