"""What every check is given: the notes and the code of the work tree, or of what is staged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memfiles.checks.code_history import CodeFiles, CodeHistory
from memfiles.checks.mentions import Mention, find_mentions
from memfiles.errors import InvalidFileError
from memfiles.notes.note import Note
from memfiles.repo import files, git
from memfiles.repo.location import Repo
from memfiles.repo.text import decode
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot


@dataclass(frozen=True)
class CheckContext:
    """What is being checked. `base` is the revision, as it was typed, since which lines count as added.

    A pack's notes are not checked. They are in `with_packs`, for their guards and for links to them.
    """

    repo: Repo
    snapshot: Snapshot
    staged: bool = False
    base: str | None = None
    with_packs: Snapshot | None = None

    @cached_property
    def notes(self) -> dict[Entry, Note]:
        entries = self.snapshot.entries
        return dict(zip(entries, self.snapshot.notes(entries), strict=True))

    @cached_property
    def history(self) -> CodeHistory | None:
        """The history of the code, or None before the first commit."""
        head = git.head(self.repo)
        if not head:
            return None
        code = CodeFiles(self.repo, head, "index" if self.staged else "worktree")
        return CodeHistory(code, self.snapshot.cache)

    def read(self, file: str) -> bytes | None:
        """Return a file of the repo, from the same place as the notes. Links are followed, inside the repo."""
        path = files.confined(self.repo, file)
        if self.staged:
            return git.read_staged(self.repo, [self.repo.relative(path)])[0]
        return files.read(path)

    def texts(self, entries: Sequence[Entry]) -> dict[Entry, str]:
        """Return each note's whole file. One that has become unreadable since it was parsed is empty."""
        if self.staged:
            staged = git.read_staged(self.repo, [entry.file for entry in entries])
            return {entry: _text(entry, data) for entry, data in zip(entries, staged, strict=True)}
        return {entry: _text(entry, self.snapshot.read(entry)) for entry in entries}

    def mentions(self, entries: Sequence[Entry]) -> dict[Entry, list[Mention]]:
        """Return the paths and symbols in each note's text."""

        def read(missing: list[Entry]) -> dict[Entry, list[Mention]]:
            return {entry: find_mentions(text) for entry, text in self.texts(missing).items()}

        keys = {entry: entry.key for entry in entries}
        cached = self.snapshot.cache.memo("mentions", keys, read)
        return {entry: list(map(Mention._make, rows)) for entry, rows in cached.items()}


def _text(entry: Entry, data: bytes | str | None) -> str:
    if not isinstance(data, bytes):
        return ""
    try:
        return decode(data, entry.file)
    except InvalidFileError:
        return ""
