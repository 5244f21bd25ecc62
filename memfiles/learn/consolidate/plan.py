"""The notes as they would be after consolidation. Steps change this, and nothing on disk."""

import hashlib
import tomllib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.learn.consolidate.nearness import Nearness
from memfiles.learn.consolidate.opinions import Opinions
from memfiles.notes.compose import new_id
from memfiles.notes.edit import edit_note
from memfiles.notes.note import Content, Note
from memfiles.notes.parse import reference, wikilinks
from memfiles.push.templates import shipped
from memfiles.repo import git, state
from memfiles.repo.location import STORE
from memfiles.store import writer
from memfiles.store.drafts import Draft
from memfiles.store.entry import Entry, blob_of, key_of, place_for
from memfiles.store.parsing import examine, read_note
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

T = TypeVar("T")

SOURCE = "consolidate"


class Write(NamedTuple):
    """A file's new bytes, and the note that they make."""

    note: Note
    entry: Entry
    data: bytes
    reason: str


class Plan:
    """`notes` has the shared and the private ones by id, and `before` has them as they are on disk."""

    def __init__(self, store: Store, snapshot: Snapshot, opinions: Opinions) -> None:
        self.store, self.snapshot, self.opinions = store, snapshot, opinions
        # A name such as `a.md.md` would not read back from a link.
        own = [entry for entry in snapshot.entries if reference(entry.name) == entry.name]
        self.before = {note.id: note for note in snapshot.notes(own)}
        self.notes = dict(self.before)
        self.entries = dict(zip(self.notes, own, strict=True))
        self.writes: dict[str, Write] = {}
        self.drafts: dict[str, tuple[Draft, str]] = {}
        # The notes that were condensed, merged or retired.
        self.consumed: set[str] = set()
        self.contradictions: dict[tuple[str, str], str] = {}
        self.warnings: list[str] = []
        self.commits = 0
        self._known: dict[Hashable, Any] = {}
        self._endings = {entry.name[-5:] for entry in snapshot.all}

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """Steps run many times over, and this keeps what doesn't change between them."""
        if key not in self._known:
            self._known[key] = work()
        found: T = self._known[key]
        return found

    def live(self, *kinds: str) -> list[Note]:
        """Oldest first."""
        return sorted((note for note in self.notes.values() if note.status == "active" and note.kind in kinds), key=age)

    def near(self, *kinds: str) -> Nearness:
        """What is alike among the live notes of some kinds. Our skills only repeat other notes."""
        notes = [note for note in self.live(*kinds) if note.kind != "skill" or note.source != f"{SOURCE}:skill"]
        return self.once(("near", *(note.id for note in notes)), lambda: Nearness(notes))

    def named(self, reference: str) -> Note | None:
        entry = None if reference in self.notes else self.snapshot.named(reference)
        return self.notes.get(self.snapshot.id(entry) if entry else reference)

    def linked(self, note: Note, *types: str) -> list[Note]:
        names = (name for kind in types or note.links for name in self.notes[note.id].links.get(kind, ()))
        return [found for name in names if (found := self.named(name))]

    def data(self, note: Note) -> bytes:
        data = self.writes[note.id].data if note.id in self.writes else self.snapshot.read(self.entries[note.id])
        if isinstance(data, str):
            raise InvalidFileError(note.file, 1, data)
        return data

    def written(self, note: Note) -> Content:
        """As its file has it, before the gate, and with only the links of its front matter."""
        content = examine(self.data(note), note.file, note.kind)[0]
        related = tuple(name for name in content.links.get("related", ()) if name not in wikilinks(content.body))
        return replace(content, links={**content.links, "related": related})

    def added(self, content: Content, origin: str, seed: str, reason: str) -> Write:
        """The same seed gives the same id, so a second run, or a teammate's, makes no second note."""
        while (name := new_id(content.title, seed=seed))[-5:] in self._endings:
            seed += "+"
        place = place_for(content.kind, name, content.created)
        folder = STORE if origin == "repo" else self.store.repo.relative(state.private_notes_dir(self.store.repo))
        entry = Entry("", f"{folder}/{place}", place, origin, name, content.kind)
        return self._write(name, entry, writer.prepare(content, self.snapshot.config), reason)

    def edited(self, note: Note, changes: Mapping[str, object], reason: str, data: bytes | None = None) -> Write:
        """With `data`, the changes are made to that in place of the note's own bytes."""
        if note.file in self._uncommitted:
            raise MemfilesError(f"{note.file} has uncommitted edits; commit it and run this again", code="uncommitted")
        data = edit_note(data or self.data(note), note.file, changes)
        writer.vet(data, note.file, note.kind, self.snapshot.config)
        return self._write(note.id, self.entries[note.id], data, reason)

    def prepared(self, what: str, make: Callable[[], list[Write]]) -> list[Write]:
        """All the writes of one step, or none and a warning."""
        try:
            return make()
        except MemfilesError as error:
            self.warnings.append(f"did not {what}: {str(error).removeprefix('nothing was written: ')}")
            return []

    def commit(self, writes: Iterable[Write], consumed: Iterable[Note] = ()) -> None:
        for write in (writes := list(writes)):
            name = write.note.id
            reasons = (self.writes[name].reason, write.reason) if name in self.writes else (write.reason,)
            self.writes[name] = write._replace(reason="; ".join(reasons))
            self.notes[name], self.entries[name] = write.note, write.entry
            self._endings.add(write.entry.name[-5:])
            self.commits += 1
        self.consumed.update(note.id for note in consumed if writes)

    def edit(self, what: str, note: Note, changes: Mapping[str, object], reason: str) -> None:
        writes = self.prepared(f"{what} {note.id}", lambda: [self.edited(note, changes, reason)])
        self.commit(write for write in writes if write.data != self.data(note))

    def foreseen(self, writes: Iterable[Write] = ()) -> Snapshot:
        """The store after the plan so far, and after these writes."""
        planned = {write.entry.file: (write.entry, write.data) for write in (*self.writes.values(), *writes)}
        kept = [entry for entry in self.snapshot.all if entry.file not in planned]
        return self._snapshot_of(kept, planned)

    def _write(self, name: str, old: Entry, data: bytes, reason: str) -> Write:
        entry = read_note(key_of(old.file, blob_of(data)), old.file, old.place, old.origin, data).entry
        note = self._snapshot_of([], {entry.file: (entry, data)}).note(entry)
        return Write(replace(note, id=name), entry, data, reason)

    def _snapshot_of(self, kept: list[Entry], planned: Mapping[str, tuple[Entry, bytes]]) -> Snapshot:
        return self.snapshot.with_entries(
            [*kept, *(entry for entry, _ in planned.values())],
            read=lambda entry: planned[entry.file][1] if entry.file in planned else self.snapshot.read(entry),
        )

    @cached_property
    def _uncommitted(self) -> set[str]:
        """A note that was never committed counts too: git could not bring it back."""
        return set(git.start_uncommitted_files(self.store.repo, STORE)())


def age(note: Note) -> tuple[str, str]:
    return note.created or "", note.id


def union(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def scope(notes: Iterable[Content]) -> tuple[str, ...]:
    """The paths that cover all of these notes. One without any covers everything."""
    paths = [note.paths for note in notes]
    return union(paths) if all(paths) else ()


# The words that consolidation puts in a note, from `templates/consolidate.toml`.


def phrase(name: str, **values: object) -> str:
    return str(tomllib.loads(shipped("consolidate.toml"))[name]).format(**values)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def digest(parts: Iterable[str]) -> str:
    """A short key that stays the same for the same lesson."""
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:10]
