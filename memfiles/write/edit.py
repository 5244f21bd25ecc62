"""Editing, retiring and forgetting a note."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memfiles.errors import MemfilesError
from memfiles.notes.dates import read_period
from memfiles.notes.parse import wikilinks
from memfiles.notes.prose import one_line
from memfiles.repo import git, history
from memfiles.store import writer
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store
from memfiles.write.add import ended, overridden
from memfiles.write.options import NoteOptions, When, check_validity, front_matter, listed


@dataclass(frozen=True)
class Forgotten:
    id: str
    file: str
    in_history: bool


def edit(store: Store, reference: str, options: NoteOptions) -> str:
    """Lists are added to, and emptied first if one of the new items is empty. Returns the note's file."""
    with writer.lock(store):
        snapshot = store.worktree()
        entry = snapshot.find(reference)
        snapshot.note(entry)
        note = writer.written(store, entry)
        changes = front_matter(store, snapshot, options)
        for name, old, given in (
            ("paths", note.paths, options.get("paths")),
            ("tags", note.tags, options.get("tags")),
        ):
            if given and "" not in listed(given):
                changes[name] = _joined(old, changes[name])
        if "links" in changes:
            mentioned = wikilinks(note.body)
            changes["links"] = {
                kind: _joined(
                    [old for old in note.links.get(kind, ()) if kind != "related" or old not in mentioned],
                    ids,
                )
                for kind, ids in changes["links"].items()
            }
        if "valid_from" in changes or "valid_until" in changes:
            check_validity(changes.get("valid_from", note.valid_from), changes.get("valid_until", note.valid_until))
        start = changes.get("valid_from", note.valid_from)
        replaced = snapshot.find(other) if (other := options.get("supersedes")) else None
        if replaced and replaced.in_pack:
            name = overridden(snapshot, replaced, entry.origin == "private")
            changes["supersedes"], replaced = _joined(note.supersedes, [name]), None
        data = _superseded(store, snapshot, replaced, entry, start) if replaced else b""
        changes = {name: value for name, value in changes.items() if value != getattr(note, name)}
        writer.replace(store, entry, writer.edited(store, entry, changes, snapshot.config))
        if replaced:
            writer.replace(store, replaced, data)
    return entry.file


def rewrite(store: Store, reference: str, before: bytes, after: bytes) -> str:
    """Save what an editor made of a note, unless the note has changed meanwhile."""
    with writer.lock(store):
        snapshot = store.worktree()
        entry = snapshot.find(reference)
        if snapshot.read(entry) != before:
            raise MemfilesError(f"nothing was written: {entry.file} changed while you were editing it")
        writer.vet(after, entry.file, entry.kind, snapshot.config)
        writer.replace(store, entry, after)
    return entry.file


def retire(store: Store, reference: str, reason: str | None, valid_until: When | None) -> str:
    """A note that has ended keeps its date, unless another is given."""
    with writer.lock(store):
        snapshot = store.worktree()
        entry = snapshot.find(reference)
        changes = {}
        if valid_until:
            changes["valid_until"] = read_period(str(valid_until), store.clock()).first
            check_validity(entry.valid_from, changes["valid_until"])
        if snapshot.note(entry).status in ("active", "scheduled"):
            changes.setdefault("valid_until", snapshot.now)
        if reason and reason.strip():
            changes["reason"] = one_line(reason)
        writer.replace(store, entry, writer.edited(store, entry, changes, snapshot.config))
    return entry.file


def forget(store: Store, reference: str, warn: Callable[[str], None]) -> Forgotten:
    with writer.lock(store):
        snapshot = store.worktree()
        entry = snapshot.find(reference)
        if not snapshot.named(reference):
            raise MemfilesError(f"forget takes the whole id; did you mean {snapshot.id(entry)}?")
        in_history = entry.origin == "repo" and history.ever_held(store.repo, entry.file)
        for warning in writer.delete(store, entry):
            warn(warning)
        if entry.origin == "repo" and not in_history and git.tracked_files(store.repo, git.literal(entry.file)):
            warn(f"it is still staged, and would be committed; run `git rm --cached {entry.file}` at the repo's root")
    return Forgotten(snapshot.id(entry), entry.file, in_history)


def _superseded(store: Store, snapshot: Snapshot, old: Entry, new: Entry, start: str | None) -> bytes:
    """The old note ends when its successor starts or, if that was written first, now."""
    if old == new or snapshot.status(new) not in ("active", "scheduled"):
        problem = "can't supersede itself" if old == new else "has ended, and can't supersede another"
        raise MemfilesError(f"{snapshot.id(new)} {problem}; name the new note first, and the old one in --supersedes")
    if not start:
        start = new.created if new.created and new.created >= (old.valid_from or old.created or "") else snapshot.now
    return ended(store, snapshot, old, snapshot.id(new), start, new.origin == "private")


def _joined(old: Sequence[str], new: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*old, *new)))
