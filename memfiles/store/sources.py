"""A snapshot's notes beside the repo's instruction files: which ones a file says too, and which it has changed.

The answers are cached by the files' text, so a file is split into its rules only when it has changed.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from memfiles.errors import InvalidFileError
from memfiles.notes import markers
from memfiles.repo.text import decode
from memfiles.store.entry import Entry, blob_of

if TYPE_CHECKING:
    from memfiles.importers.includes import ReadFiles
    from memfiles.store.snapshot import Snapshot


class SourceChange(NamedTuple):
    """A note whose source now says otherwise, at `line`. One that a person has edited stays in force."""

    line: int
    new_text: str
    is_edited: bool


class Sources:
    """`read` gives the files that go with the snapshot."""

    def __init__(self, snapshot: Snapshot, read: ReadFiles) -> None:
        self._snapshot = snapshot
        self._read = read
        self._files: dict[str, bytes | None] = {}

    @cached_property
    def notes_by_file(self) -> dict[str, list[Entry]]:
        """The shared notes that follow each source, ended ones too."""
        found: dict[str, list[Entry]] = {}
        for entry in filter(attrgetter("source_file"), self._snapshot.entries):
            found.setdefault(entry.source_file, []).append(entry)
        return found

    @cached_property
    def changes(self) -> dict[Entry, SourceChange]:
        """The notes in force whose text has been reworded or reversed in their source."""
        texts = self.read(list(self.notes_by_file))
        keys = {file: self._key_of_comparison(file, data) for file, data in texts.items()}

        def compare(missing: list[str]) -> dict[str, dict[str, SourceChange]]:
            return {file: self._compare(file, texts[file]) for file in missing}

        found: dict[Entry, SourceChange] = {}
        for changes in self._snapshot.cache.memo("source_changes", keys, compare, batch=1).values():
            found |= {self._snapshot.by_key[key]: SourceChange(*change) for key, change in changes.items()}
        return found

    @cached_property
    def outdated(self) -> set[str]:
        """The keys of the notes that no agent is given, since their source has changed."""
        return {entry.key for entry, change in self.changes.items() if not change.is_edited}

    @cached_property
    def comparable(self) -> list[Entry]:
        """The notes that an instruction file may say too: the imported ones, and short conventions."""
        return list(filter(attrgetter("fragment_checksums"), self._snapshot.entries))

    def read(self, names: Sequence[str]) -> dict[str, bytes]:
        """Return the content of those of these files that are there."""
        unread = [name for name in names if name not in self._files]
        if unread:
            self._files |= dict.fromkeys(unread) | self._read(unread)
        found = {name: self._files[name] for name in names}
        return {name: data for name, data in found.items() if data is not None}

    def said_in(self, texts: Mapping[str, bytes], among: Iterable[Entry]) -> set[str]:
        """Return the keys of the notes of which these files, outside their blocks, have every word."""
        own_texts = {file: own_text(file, data) for file, data in texts.items()}
        keys = {file: f"{file} {blob_of(text.encode())}" for file, text in own_texts.items() if text.strip()}

        def split(missing: list[str]) -> dict[str, str]:
            return {file: _checksums_of(file, own_texts[file]) for file in missing}

        said = set(" ".join(self._snapshot.cache.memo("source_fragments", keys, split, batch=1).values()).split())
        comparable = filter(attrgetter("fragment_checksums"), among) if said else ()
        return {entry.key for entry in comparable if said.issuperset(entry.fragment_checksums.split())}

    def from_other_sources(self, file: str) -> set[str]:
        """Return the checksums of the fragments of the notes in force that came from any file but this."""
        others = [entry for entry in self._snapshot.active if entry.source_file not in ("", file)]
        return {checksum for entry in others for checksum in entry.fragment_checksums.split()}

    def was_edited(self, entry: Entry) -> bool:
        """Whether a person has changed a note since it was imported."""
        from memfiles.importers import following
        from memfiles.store.parsing import examine

        as_written, _ = examine(self._snapshot.read_version(entry), entry.file, entry.kind)
        return following.was_edited(entry.name, as_written)

    def _key_of_comparison(self, file: str, data: bytes) -> str:
        return f"{file} {blob_of(data)} {self._checksum_of_notes}"

    @cached_property
    def _checksum_of_notes(self) -> int:
        entries = chain.from_iterable(self.notes_by_file.values())
        return zlib.crc32("".join(entry.key + self._snapshot.status(entry) for entry in entries).encode())

    def _compare(self, file: str, data: bytes) -> dict[str, SourceChange]:
        """Return a source's changes by key, without the cache."""
        # These load the Markdown parser and the tokenizer.
        from memfiles.importers import following, formats
        from memfiles.notes.gate import scan
        from memfiles.notes.prose import one_line

        try:
            text = decode(data, file)
            present = formats.followed_notes(file, text)
        except InvalidFileError:
            return {}
        entries = {self._snapshot.id(entry): entry for entry in self.notes_by_file[file]}
        comparison = following.compare(
            self._snapshot.notes(list(entries.values())), present, text, self.from_other_sources(file)
        )
        found = {}
        for name in comparison.withdrawn:
            found[entries[name].key] = SourceChange(
                1, "(struck through or commented out)", self.was_edited(entries[name])
            )
        for name, index in comparison.changed.items():
            entry = entries[name]
            new = present[index].content
            new_text = one_line(new.body if new.kind == "memory" and new.body else f"{new.title} {new.body}")
            found[entry.key] = SourceChange(present[index].line, scan.redact(new_text), self.was_edited(entry))
        return found


def own_text(file: str, data: bytes) -> str:
    """Return a file's text without the block. One that can't be read says nothing."""
    try:
        return markers.remove(decode(data, file), file)
    except InvalidFileError:
        return ""


def _checksums_of(file: str, text: str) -> str:
    """Return the checksums of the fragments that an agent takes from a file, which leaves out its comments."""
    from memfiles.importers import formats
    from memfiles.importers.following import Passage, all_fragments
    from memfiles.notes import fragments

    try:
        passages = [Passage(note.content) for note in formats.followed_notes(file, text) if not note.is_on_request]
    except InvalidFileError:
        return ""
    return fragments.checksums(sorted(all_fragments(passages)))
