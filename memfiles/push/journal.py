"""One session's private record, and what its agents have been told. Every tool call's hook loads this.

A record is a line of JSON, appended in one write, so hooks that run side by side need no lock.
"""

from __future__ import annotations

import json
import os
import zlib

from memfiles.repo import files, state
from memfiles.repo.location import Repo
from memfiles.repo.state import utc_now

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from contextlib import ExitStack
    from typing import Any

    Record = dict[str, Any]

# `doctor` fires the hooks with such an id.
PROBE = "memfiles-doctor"
# Marks a note that the host read in the committed block, which is not quite a push.
LOADED = "loaded:"

MAX_BYTES = 256 * 1024
_TEXT_CHARACTERS = 1000
_FOLDER = "sessions"
_SUFFIX = ".jsonl"
# When a journal is full, the routine of its older half goes first.
_ESSENTIAL = ("start", "goal", "note", "end")


class Journal:
    """Keyed by worktree and session id, so that parallel agents never meet."""

    def __init__(self, repo: Repo, session: str) -> None:
        self.repo = repo
        self.session = session
        plain = "".join(char for char in session[:64] if char.isascii() and (char.isalnum() or char in "-_"))
        name = plain if plain == session else f"{plain}-{zlib.crc32(session.encode(errors='replace')):08x}"
        self.name = name
        self.base = os.path.join(folder(repo), name)
        self._waiting = f"{_place(repo)}/{name}{_SUFFIX}"

    def append(self, event: str, *, at: str | None = None, may_wait: bool = False, **details: object) -> None:
        """Texts are redacted and cut. With `may_wait`, a read-only git directory doesn't lose the record."""
        record = {"time": at or utc_now(), "event": event}
        line = json.dumps(record | {name: _recordable(value) for name, value in details.items()}) + "\n"
        try:
            size = files.append(self.base + _SUFFIX, line)
        except OSError:
            if not may_wait:
                return
            files.append(state.waiting_log(self.repo, self._waiting), line)
        else:
            if size > MAX_BYTES:
                self._shorten()

    def records(self) -> list[Record]:
        """In order of time."""
        found = _read(self.base + _SUFFIX)
        if f"{state.WAITING}/{self._waiting}" in state.waiting_files(self.repo, _place(self.repo)):
            found += _read(self.repo.path(f"{state.WAITING}/{self._waiting}"))
        return sorted(found, key=lambda record: record["time"])

    def told(self, agent: str = "") -> set[str]:
        """What the main agent, or a subagent, has had in its present context: ids, and marks of the caller's."""
        try:
            return set((files.read(self._told(agent)) or b"").decode(errors="replace").split("\n")) - {""}
        except OSError:
            return set()

    def known(self, agent: str = "") -> frozenset[str]:
        """The same, with the notes that the host read for itself."""
        return frozenset(mark.removeprefix(LOADED) for mark in self.told(agent))

    def turn(self) -> ExitStack:
        """Tools run side by side, and so do their hooks. They push in turn, so that none repeats another."""
        from contextlib import ExitStack, suppress

        from memfiles.repo.locks import BusyError, Lock

        stack = ExitStack()
        with suppress(OSError, BusyError):
            stack.enter_context(Lock(f"{self.base}.lock", wait=3))
        return stack

    def tell(self, marks: Iterable[str], agent: str = "") -> None:
        try:  # noqa: SIM105 - contextlib is too slow an import for a hook
            files.append(self._told(agent), "".join(f"{mark}\n" for mark in marks))
        except OSError:
            pass

    def forget_told(self, agent: str = "") -> None:
        if os.path.exists(self._told(agent)) and state.writable(folder(self.repo)):
            files.remove(self._told(agent))

    def was_seen(self) -> bool:
        return os.path.exists(self._told(""))

    def discard(self) -> None:
        for name in os.listdir(folder(self.repo)) if os.path.isdir(folder(self.repo)) else []:
            if name.startswith(f"{self.name}."):
                files.remove(os.path.join(folder(self.repo), name))

    def _told(self, agent: str) -> str:
        return f"{self.base}.{zlib.crc32(agent.encode(errors='replace')):x}.told"

    def _shorten(self) -> None:
        records = _read(self.base + _SUFFIX)
        goal = next((at for at, record in enumerate(records) if record["event"] == "prompt"), 0)
        kept, room = set(), MAX_BYTES // 2
        essential = [at for at, record in enumerate(records) if record["event"] in _ESSENTIAL]
        for at in dict.fromkeys([0, goal, *essential[:1], *reversed(essential), *reversed(range(len(records)))]):
            if (room := room - len(json.dumps(records[at]))) < 0:
                break
            kept.add(at)
        files.write(self.base + _SUFFIX, "".join(json.dumps(records[at]) + "\n" for at in sorted(kept)).encode())


def folder(repo: Repo) -> str:
    return os.path.join(state.private_dir(repo), _place(repo))


def journals(repo: Repo) -> list[tuple[float, Journal]]:
    """This worktree's sessions with the time of their last record, the one last active first."""
    paths = [
        os.path.join(folder(repo), name) for name in (os.listdir(folder(repo)) if os.path.isdir(folder(repo)) else [])
    ]
    paths += [repo.path(file) for file in state.waiting_files(repo, _place(repo))]
    active: dict[str, float] = {}
    for path in paths:
        if path.endswith(_SUFFIX):
            name = os.path.basename(path).removesuffix(_SUFFIX)
            try:
                active[name] = max(active.get(name, 0), os.stat(path).st_mtime)
            except FileNotFoundError:
                continue
    return [(active[name], Journal(repo, name)) for name in sorted(active, key=active.__getitem__, reverse=True)]


def recent_pushes(repo: Repo, count: int = 10) -> list[Record]:
    """Newest first. Each has `time`, `session`, `moment`, `ids` and `why`."""
    pushes = [
        record | {"session": journal.name}
        for _, journal in journals(repo)[:count]
        for record in journal.records()
        if record["event"] == "push"
    ]
    return sorted(pushes, key=lambda record: record["time"])[::-1][:count]


def _place(repo: Repo) -> str:
    """A worktree is known by its git directory's name, which stays when its folder is moved."""
    return f"{_FOLDER}/{'.main' if repo.git_dir == repo.common_dir else os.path.basename(repo.git_dir)}"


def _recordable(value: object) -> object:
    if isinstance(value, list):
        return [_recordable(item) for item in value[:100]]
    if not isinstance(value, str):
        return value
    from memfiles.notes.gate.secrets import redact_freely

    # Redacting first, and well past the cut, leaves no half of a secret at the edge.
    return redact_freely(value[: 8 * _TEXT_CHARACTERS])[:_TEXT_CHARACTERS].encode(errors="replace").decode()


def _read(path: str) -> list[Record]:
    """A line that a crash left unfinished is passed over."""
    found = []
    for line in (files.read(path) or b"").splitlines():
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if isinstance(record, dict) and isinstance(record.get("time"), str) and "event" in record:
            found.append(record)
    return found
