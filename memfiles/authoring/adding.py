"""Adding a note, unless it is there already, and ending the one that it replaces. The caller holds the write lock."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from memfiles.authoring.options import AddOptions, check_validity, front_matter
from memfiles.errors import MemfilesError, UsageError
from memfiles.notes.note import KINDS, Content
from memfiles.notes.parse import parse
from memfiles.store import writer
from memfiles.store.entry import Entry
from memfiles.store.layout import place_for
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store


class Addition(NamedTuple):
    """A note that has passed the gate. `given` is what its author gave, and `content` is how its `data` reads back."""

    given: Content
    data: bytes
    content: Content
    private: bool
    supersedes: Entry | None


def prepare(store: Store, snapshot: Snapshot, kind: str, title: str, body: str, options: AddOptions) -> Addition:
    if kind not in KINDS:
        raise UsageError(f"{kind} is not a kind of note; use one of {', '.join(KINDS)}")
    if not title.strip():
        raise UsageError("the note has no title; say in one line what it is about")
    keys = front_matter(store, snapshot, options)
    keys["guard"] = {name: pattern for name, pattern in keys.get("guard", {}).items() if pattern}
    check_validity(keys.get("valid_from"), keys.get("valid_until"))
    old = snapshot.find(reference) if (reference := options.get("supersedes")) else None
    if old and old.in_pack:
        keys["supersedes"], old = (overridden(snapshot, old, options.get("private", False)),), None
    given = Content(kind=kind, title=title, body=body, created=snapshot.now, **keys)
    data = writer.prepare(given, snapshot.config)
    return Addition(given, data, parse(data.decode(), "the new note", kind), options.get("private", False), old)


def existing(store: Store, new: Addition, among: Iterable[Entry]) -> Entry | None:
    """The note to which the new one would add nothing."""
    return next((entry for entry in among if _is_same(store, entry, new.content, new.private)), None)


def write(store: Store, snapshot: Snapshot, new: Addition, same: Entry | None) -> str:
    """The note's file. Where the `same` note is there, only the superseded one is changed."""
    content, old = new.content, new.supersedes
    name = snapshot.id(same) if same else writer.unused_name(snapshot, content.title)
    start = (same.valid_from or same.created if same else content.valid_from) or snapshot.now
    data = ended(store, snapshot, old, name, start, new.private) if old else b""
    # The new note goes first: if we are stopped here, the same command finds it and ends the old one.
    place = place_for(content.kind, name, content.created)
    file = same.file if same else writer.put(store, place, new.data, private=new.private)
    if old:
        writer.replace(store, old, data)
    return file


def _is_same(store: Store, entry: Entry, content: Content, private: bool) -> bool:
    """Whether adding `content` would say nothing that this note doesn't."""
    if entry.origin == "private" and not private:
        return False
    other = writer.written(store, entry)
    adds_labels = set(content.tags) - set(other.tags) or any(
        set(ids) - set(other.links.get(kind, ())) for kind, ids in content.links.items()
    )
    aside = ("created", "source", "tags", "links")
    given = {name: value for name, value in vars(content).items() if value and name not in aside}
    return (
        not adds_labels
        and other.paths == content.paths
        and other.body == content.body
        and replace(other, **given) == other
    )


def overridden(snapshot: Snapshot, old: Entry, private: bool) -> str:
    """The id for a successor's `supersedes` key, since a pack's note can't say for itself that it has ended."""
    if snapshot.is_private(old) and not private:
        raise MemfilesError(f"a shared note can't name {old.name}, which only you have; add --private")
    return snapshot.id(old)


def ended(store: Store, snapshot: Snapshot, old: Entry, successor: str, start: str, private: bool) -> bytes:
    """The old note's bytes, ending at the instant when its successor starts."""
    note = snapshot.note(old)
    if private and old.origin != "private":
        raise MemfilesError(f"a private note can't end the shared note {note.id}; leave out --private")
    if note.superseded_by and note.superseded_by != successor:
        raise MemfilesError(f"{note.id} is superseded already; supersede {note.superseded_by} instead")
    changes = {"valid_until": start} if not note.valid_until or start < note.valid_until else {}
    return writer.edited(store, old, {**changes, "superseded_by": successor}, snapshot.config)
