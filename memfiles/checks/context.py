"""What is being checked: the work tree, or what is staged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memfiles.checks.code_history import Code, Past, Place
from memfiles.checks.mentions import Mention, mentions
from memfiles.errors import InvalidFileError
from memfiles.notes.note import Note
from memfiles.repo import files, git
from memfiles.repo.location import Repo
from memfiles.repo.text import decode
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot


@dataclass(frozen=True)
class CheckContext:
    """`base` is the revision, as it was typed, since which lines count as added.

    A pack's notes are not checked. They are in `with_packs`, for their guards and for links to them.
    """

    repo: Repo
    snapshot: Snapshot
    staged: bool = False
    base: str | None = None
    with_packs: Snapshot | None = None

    def read(self, file: str) -> bytes | None:
        """A file of the repo, from the same place as the notes. Links are followed, inside the repo."""
        path = files.confined(self.repo, file)
        if self.staged:
            return git.read_staged(self.repo, [self.repo.relative(path)])[0]
        return files.read(path)

    @cached_property
    def notes(self) -> dict[Entry, Note]:
        return dict(zip(self.snapshot.entries, self.snapshot.notes(self.snapshot.entries), strict=True))

    @cached_property
    def past(self) -> Past | None:
        """None before the first commit."""
        commit = git.head(self.repo)
        place: Place = "index" if self.staged else "worktree"
        return Past(Code(self.repo, commit, place), self.snapshot.cache) if commit else None

    def texts(self, entries: Sequence[Entry]) -> dict[Entry, str]:
        """Each note's whole file. One that has changed for the worse since it was parsed is empty."""
        staged = git.read_staged(self.repo, [entry.file for entry in entries]) if self.staged else None
        found = dict.fromkeys(entries, "")
        for entry, data in zip(entries, staged or map(self.snapshot.read, entries), strict=True):
            try:
                found[entry] = decode(data, entry.file) if isinstance(data, bytes) else ""
            except InvalidFileError:
                continue
        return found

    def mentions(self, entries: Sequence[Entry]) -> dict[Entry, list[Mention]]:
        """Return the paths and symbols in each note's text."""

        def read(missing: list[Entry]) -> dict[Entry, list[Mention]]:
            return {entry: mentions(text) for entry, text in self.texts(missing).items()}

        found = self.snapshot.cache.memo("mentions", {entry: entry.key for entry in entries}, read)
        return {entry: list(map(Mention._make, items)) for entry, items in found.items()}
