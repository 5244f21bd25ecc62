"""The hook index: just enough about the store to tell, on each tool call, that there is nothing to say.

It holds while the folders of notes and the most urgent notes keep their stamps, and no command or prompt finds that a
note has changed. So only an edit in place, in a large store, can go unseen, and only until the next of those.
"""

from __future__ import annotations

import marshal
import os
import zlib
from functools import cached_property

from memfiles.enforce.guard import Guard
from memfiles.repo import cache, patterns, state
from memfiles.repo.location import STORE, Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memfiles.enforce.cues.table import CueTable
    from memfiles.store.loading import Deadline
    from memfiles.store.snapshot import Snapshot

# The kinds of note that a failed command may bring.
ANSWERING_FAILURES = ("correction", "convention")

# Each costs every tool call one look at a file's status.
_MOST_WATCHED_NOTES = 100
_CHECKSUM_BYTES = 4


class HookIndex:
    """`version` changes with whatever the index and the rendered lines are made from."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._data = data
        self.version: str = data["version"]
        self.recording: bool = data["recording"]
        self.answers_failures: bool = data["answers_failures"]
        self.has_all_cues: bool = data["has_all_cues"]
        self.judges_turns = bool(data["guards"] or data["cues"])
        self._patterns: tuple[dict[str, bytes], list[tuple[str, str, bytes]]] | None = None

    @cached_property
    def cues(self) -> CueTable:
        from memfiles.enforce.cues.table import CueTable  # The hook after a call does without it.

        return CueTable(self._data["cues"])

    def guards(self) -> list[Guard]:
        """Return the guards that are in force."""
        now = state.utc_now()
        guards = [Guard(**fields) for fields in self._data["guards"]]
        return [guard for guard in guards if guard.in_force(now)]

    def covering(self, file: str) -> dict[str, bytes]:
        """Return the patterns that cover a file, each with the checksums of its notes' ids."""
        if self._patterns is None:  # A call that touches no file never unpacks them.
            self._patterns = marshal.loads(self._data["patterns"])
        literal, wild = self._patterns
        found = {pattern: literal[pattern] for pattern in patterns.folders_down_to(file) if pattern in literal}
        for start, pattern, checksums in wild:
            if file.startswith(start) and patterns.covers(pattern, file):
                found[pattern] = checksums
        return found

    def has_corrections_on(self, folder: str) -> bool:
        """Whether a correction's paths start at a folder, or at one that holds it."""
        return not self._data["corrected_places"].isdisjoint(patterns.folders_down_to(folder))

    def mark(self, file: str) -> str:
        """Return the mark that says that a file has had its push. It holds until the file's notes change."""
        return f"file:{file}:{zlib.crc32(b''.join(self.covering(file).values())):x}"

    def has_news(self, file: str, seen: frozenset[str]) -> bool:
        """Whether a file has a note that the agent hasn't seen. A file gets one push, even if not all of them fit."""
        packed = b"".join(self.covering(file).values())
        checksums = {packed[at : at + _CHECKSUM_BYTES] for at in range(0, len(packed), _CHECKSUM_BYTES)}
        return bool(checksums.difference(map(_checksum, seen))) and self.mark(file) not in seen


def load(repo: Repo) -> HookIndex | None:
    """Return the saved index, or None if there is none that can be trusted."""
    data = cache.load_marshal_file(cache.hook_index_path(repo))
    if not data or state.utc_now() >= data["expires"] or not _stamps_hold(data):
        return None
    return HookIndex(data)


def make(
    repo: Repo, snapshot: Snapshot, read_at_ns: int, *, save: bool = True, deadline: Deadline | None = None
) -> HookIndex:
    """Return the index of a snapshot, which was taken after the time `read_at_ns`. The deadline is for its cues."""
    from memfiles.repo import git

    old = cache.load_marshal_file(cache.hook_index_path(repo)) or {}
    version = _version(snapshot)
    is_current = old.get("version") == version and old["has_all_cues"]
    data = dict(old) if is_current else _describe(snapshot, version, deadline)
    data["recording"] = git.may_record_sessions(repo)
    if not _stamps_hold(data):
        stamps = cache.stamps_of(_watched(repo, snapshot))
        settled = all(cache.is_settled(stamp, read_at_ns) for stamp in stamps.values() if stamp)
        data["stamps"] = stamps if settled else None
    if save and data != old:
        cache.save_marshal_file(cache.hook_index_path(repo), data)
    return HookIndex(data)


def _stamps_hold(data: dict[str, Any]) -> bool:
    return bool(data["stamps"]) and cache.stamps_of(data["stamps"]) == data["stamps"]


def _watched(repo: Repo, snapshot: Snapshot) -> list[str]:
    """Return the paths whose stamps the index depends on."""
    from memfiles.notes.config import CONFIG_FILE
    from memfiles.store import feedback
    from memfiles.store.entry import TEMPLATES

    watched = [
        os.path.join(repo.common_dir, "config"),
        repo.path(CONFIG_FILE),
        repo.path(TEMPLATES),
        state.personal_config(),
        state.packs_dir(),
        feedback.path(repo),
    ]
    watched += [repo.path(f"{TEMPLATES}/{name}") for name in snapshot.templates]
    watched += state.knowledge_folders(repo.path(STORE))
    watched += state.knowledge_folders(state.private_notes_dir(repo))
    notes = [entry for entry in snapshot.all if not entry.in_pack and (entry.kind != "session" or entry.guarded)]
    notes.sort(key=lambda entry: (entry.guarded, entry.kind == "correction", entry.kind == "convention"), reverse=True)
    return watched + [repo.path(entry.file) for entry in notes[:_MOST_WATCHED_NOTES]]


def _version(snapshot: Snapshot) -> str:
    """Return a checksum of all that the index and the rendered lines are made from. No session's note is in it."""
    keys = [entry.key for entry in snapshot.knowledge]
    keys += [entry.key for entry in snapshot.entries if entry.guarded or entry.valid_from]
    misleading = sorted(key for key, factor in snapshot.feedback_factors.items() if factor < 1)
    settings = f"{snapshot.config} {snapshot.pins} {snapshot.templates}"
    source = f"{cache.build_name()} {''.join(keys)} {misleading} {settings}"
    data = source.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


def _describe(snapshot: Snapshot, version: str, deadline: Deadline | None) -> dict[str, Any]:
    """Return an index's data, still without stamps."""
    from memfiles.enforce.cues import table
    from memfiles.enforce.from_notes import cues_of, guards_of

    checksums: dict[str, list[bytes]] = {}
    for entry in snapshot.knowledge:
        for pattern in entry.paths:
            checksums.setdefault(pattern, []).append(_checksum(snapshot.id(entry)))
    literal = {}
    wild = []
    for pattern, found in checksums.items():
        if patterns.is_literal(pattern):
            literal[pattern] = b"".join(found)
        else:
            wild.append((patterns.anchor(pattern), pattern, b"".join(found)))
    starts_and_ends = [when for entry in snapshot.entries for when in (entry.valid_from, entry.valid_until) if when]
    corrected = {path for entry in snapshot.knowledge if entry.kind == "correction" for path in entry.paths}
    derived = cues_of(snapshot, snapshot.knowledge, deadline)
    return {
        "version": version,
        "expires": min((when for when in starts_and_ends if when > snapshot.now), default="9999"),
        "answers_failures": any(entry.kind in ANSWERING_FAILURES for entry in snapshot.active),
        "corrected_places": {patterns.anchor(path) for path in corrected if not patterns.looks_like_file(path)},
        "cues": table.pack(derived.cues),
        "has_all_cues": derived.is_complete,
        "guards": [vars(guard) for guard in guards_of(snapshot)],
        "patterns": marshal.dumps((literal, wild)),
        "stamps": None,
    }


def _checksum(note_id: str) -> bytes:
    """Return what stands for an id, since whole ids would be most of the index."""
    return zlib.crc32(note_id.encode(errors="replace")).to_bytes(_CHECKSUM_BYTES)
