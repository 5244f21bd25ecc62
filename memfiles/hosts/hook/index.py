"""Just enough about the store to tell, on each tool call, that there is nothing to say.

Each prompt checks it against the notes. In between it holds while no folder of notes changes and no command finds a
changed note, so only an edit in place can go unseen, and only until the next prompt.
"""

from __future__ import annotations

import json
import marshal
import os
import time
import zlib

from memfiles.enforce.guard import Guard
from memfiles.push import budget
from memfiles.push.tokens import estimate
from memfiles.repo import cache, files, patterns, state
from memfiles.repo.database import Database
from memfiles.repo.git import DEFAULT_BRANCHES
from memfiles.repo.location import STORE, Repo
from memfiles.repo.state import utc_now
from memfiles.store import feedback

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memfiles.store.snapshot import Snapshot

_TICK_NS = 50_000_000


class HookIndex:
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

    def mark(self, file: str) -> str:
        """Says that a file has had its push. It holds until the file's notes change."""
        return f"file:{file}:{zlib.crc32(b''.join(self.covering(file).values())):x}"

    def has_more(self, file: str, told: frozenset[str]) -> bool:
        """Whether any note about a file is not among these ids. What didn't fit its push is ever less to the point."""
        packed, known = b"".join(self.covering(file).values()), {_packed(name) for name in told}
        return any(packed[at : at + 4] not in known for at in range(0, len(packed), 4)) and self.mark(file) not in told


def load(repo: Repo) -> HookIndex | None:
    """None if there is none that can be trusted."""
    data = cache.load_marshal_file(state.outline_path(repo))
    return HookIndex(data) if data and utc_now() < data["expires"] and _unchanged(data) else None


def make(repo: Repo, snapshot: Snapshot, taken_ns: int, *, keep: bool = True) -> HookIndex:
    """`taken_ns` is a time before the snapshot was taken."""
    from memfiles.repo import git

    old, version = cache.load_marshal_file(state.outline_path(repo)) or {}, _version(snapshot)
    data: dict[str, Any] = old if old.get("version") == version else _described(snapshot) | {"version": version}
    stamps = old["stamps"] if old and _unchanged(old) else _stamps(_watched(repo))
    data = data | {"stamps": stamps, "recording": git.recording(repo)}
    # A folder that changed while we looked, or may change again within the clock's tick, proves nothing.
    settled = all(not taken_ns - _TICK_NS < stamp <= time.time_ns() for stamp in stamps.values())
    if keep and data != old:
        cache.save_marshal_file(state.outline_path(repo), data if settled else data | {"stamps": {repo.root: -1}})
    return HookIndex(data)


def _watched(repo: Repo) -> list[str]:
    """Every folder that could hold a note, but for those of sessions, and the files that are changed in place."""
    watched = [os.path.join(repo.common_dir, "config"), feedback.path(repo), state.packs_dir(), state.personal_config()]
    watched.append(repo.path(f"{STORE}/config.yaml"))
    for top in (repo.path(STORE), state.private_notes_dir(repo)):
        watched.append(top)
        for folder, below, names in os.walk(top):
            below[:] = [name for name in below if name != "sessions" and not name.startswith(".")]
            watched += [
                os.path.join(folder, name) for name in (*below, *(names if folder.endswith("templates") else ()))
            ]
    return watched


def _unchanged(data: dict[str, Any]) -> bool:
    return bool(_stamps(list(data["stamps"])) == data["stamps"])


def _version(snapshot: Snapshot) -> str:
    """Changes with whatever the outline or the deck is made from. A session's note is no part of either."""
    keys = [entry.key for entry in snapshot.knowledge] + [
        entry.key for entry in snapshot.entries if entry.guarded or entry.valid_from
    ]
    sunk = sorted(key for key, favour in snapshot.favour.items() if favour < 1)
    made_of = f"{''.join(keys)} {sunk} {snapshot.config} {snapshot.pins} {snapshot.templates}".encode(errors="replace")
    return f"{zlib.crc32(made_of):08x}{zlib.adler32(made_of):08x}"


def _described(snapshot: Snapshot) -> dict[str, Any]:
    from memfiles.enforce.from_notes import guards_of

    by_pattern: dict[str, list[bytes]] = {}
    for entry in snapshot.knowledge:
        for pattern in entry.paths:
            by_pattern.setdefault(pattern, []).append(_packed(snapshot.id(entry)))
    packed = {pattern: b"".join(ids) for pattern, ids in by_pattern.items()}
    literal = {pattern: ids for pattern, ids in packed.items() if patterns.is_literal(pattern)}
    wild = [(patterns.fixed_start(pattern), pattern, ids) for pattern, ids in packed.items() if pattern not in literal]
    times = (when for entry in snapshot.entries for when in (entry.valid_from, entry.valid_until) if when)
    return {
        # The next moment at which a note starts or ends.
        "expires": min((when for when in times if when > snapshot.now), default="9999"),
        "corrections": any(entry.kind == "correction" for entry in snapshot.active),
        "guards": [vars(guard) for guard in guards_of(snapshot)],
        "paths": marshal.dumps((literal, wild)),
    }


def _packed(name: str) -> bytes:
    """Whole ids would be most of the file."""
    return zlib.crc32(name.encode(errors="replace")).to_bytes(4)


def _stamps(paths: list[str]) -> dict[str, int]:
    return {name: os.stat(name).st_mtime_ns if os.path.exists(name) else 0 for name in paths}


# The notes about files, as finished lines, so that a tool's hook can push them without opening the store.
#
# A deck holds for one version of the outline, while HEAD and the default branch stay where they are.


# In a frame, these stand for the lines, the count of the notes left out, and each file.
LINES, OMITTED, FILES = "\1", "\2", "\3\4\5"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS cards (rank INTEGER PRIMARY KEY, tier, id, full, full_tokens, brief, brief_tokens, source);
CREATE TABLE IF NOT EXISTS patterns (pattern, rank, PRIMARY KEY (pattern, rank)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS frames (stamp PRIMARY KEY, frames)
"""
# Frames, patterns and cards in one statement, so that they come from one dealing.
_HAND = """
SELECT frames, pattern, cards.* FROM frames, patterns JOIN cards USING (rank)
WHERE stamp = ? AND pattern IN (SELECT value FROM json_each(?))
"""


def opened(repo: Repo) -> Database:
    return Database(f"{state.outline_path(repo)}.deck", _SCHEMA)


def stamp(repo: Repo, known: HookIndex) -> str:
    head = (files.read(os.path.join(repo.git_dir, "HEAD")) or b"").decode(errors="replace").strip()
    refs = (head.removeprefix("ref: "), *DEFAULT_BRANCHES, "packed-refs", "reftable/tables.list")
    paths = [os.path.join(repo.common_dir, ref) for ref in refs]
    return f"{known.version} {head} {[os.stat(path).st_ctime_ns for path in paths if os.path.exists(path)]}"


def push(repo: Repo, known: HookIndex, named: list[str], told: frozenset[str]) -> tuple[str, list[str]] | None:
    """The text and its ids, as `push.moments.notes` would give them. None if there is no deck to go by."""
    # Any other name has to pass the gate.
    plain = all(name.isascii() and name.translate(dict.fromkeys(b"./_-", "a")).isalnum() for name in named)
    wanted = {pattern: patterns.specificity(pattern) for name in named for pattern in known.covering(name)}
    if not plain or not (rows := opened(repo).rows(_HAND, stamp(repo, known), json.dumps(list(wanted)))):
        return None
    rows.sort(key=lambda row: (-row[3], wanted[row[1]], -row[2]), reverse=True)
    cards = [card for card in dict.fromkeys(row[4:9] for row in rows) if card[0] not in told]
    names = named[: budget.MOST_FILES]

    def framed(lines: list[str], omitted: int) -> str:
        frame: str = json.loads(rows[0][0])[len(names) - 1][bool(omitted)]
        holes = {LINES: "\n".join(lines), OMITTED: str(omitted), **dict(zip(FILES, names, strict=False))}
        return frame.translate(str.maketrans(holes))

    room, misses, chosen = budget.BUDGET - estimate(framed([""], len(cards))), 0, {}
    for at, (name, *forms) in enumerate(cards):
        if room <= 0 or misses >= budget.MOST_MISSES:
            break
        text, tokens = forms[2:] if at and len(cards) > budget.FULL_LINES else forms[:2]
        if text and tokens <= room:
            chosen[name], room, misses = text, room - tokens, 0
        else:
            misses += 1
    return framed(list(chosen.values()), len(cards) - len(chosen)), list(chosen)
