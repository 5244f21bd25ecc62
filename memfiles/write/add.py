"""`add`: the note is written with links to its clear neighbours, and only then is a language model asked for more."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from memfiles.errors import MemfilesError, UsageError
from memfiles.notes.compare import clash, opposed
from memfiles.notes.note import KINDS, Content
from memfiles.notes.parse import parse
from memfiles.repo import files
from memfiles.search.nearest import Near, nearest
from memfiles.store import worktree, writer
from memfiles.store.entry import Entry, name_of, place_for
from memfiles.store.snapshot import Snapshot, random_ending
from memfiles.store.store import Store
from memfiles.write.advisor import advise, advisor
from memfiles.write.options import AddOptions, check_validity, front_matter

# Adding a note, unless it is there already, and ending the one that it replaces. The caller holds the write lock.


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


Warn = Callable[[str], None]

# Search passes a share of a note's score over its links, and more of them would spread it thin.
_MOST_LINKS = 3
_MOST_CLASHES = 3


def add(store: Store, kind: str, title: str, body: str, options: AddOptions, warn: Warn) -> tuple[str, bool, Snapshot]:
    """The note's file, whether it is new, and the notes as they are afterwards."""
    with writer.lock(store):
        snapshot = store.worktree()
        new = prepare(store, snapshot, kind, title, body, options)
        found = nearest(store.repo, snapshot, new.content, but=new.supersedes)
        ended = [new.supersedes.file] if new.supersedes else []
        if same := existing(store, new, found.copies):
            return write(store, snapshot, new, same), False, store.amended(snapshot, ended)
        enrich = options.get("enrich", True)
        near = found.near if enrich else []
        candidates = _linkable(snapshot, new, near)
        if links := {item.entry: "related" for item in candidates if item.clear}:
            new = new._replace(data=writer.prepare(_linked(snapshot, new.given, links), snapshot.config))
        file = write(store, snapshot, new, None)
    clashes = _clashes(snapshot, new.content, near)
    twins = (entry for entry in found.twins if entry not in clashes and not opposed(snapshot.note(entry), new.content))
    if twin := next(twins, None):
        retire = f"memfiles retire {_typed(snapshot, twin)}"
        warn(f"this is much like {snapshot.id(twin)}; if it replaces that, run `{retire}`")
    for entry in clashes:
        warn(_contradiction(snapshot, new, file, entry))
    for entry, verdict in _advised(store, snapshot, new, file, candidates, warn).items() if enrich else ():
        if verdict == "contradicts" and entry not in clashes:
            warn(_contradiction(snapshot, new, file, entry))
    return file, True, store.amended(snapshot, [file, *ended])


def _linkable(snapshot: Snapshot, new: Addition, near: Sequence[Near]) -> list[Near]:
    """A shared note links only to what every clone has, and a link that its author made is left as it is."""
    given = {snapshot.named(target) for targets in new.content.links.values() for target in targets}
    return [item for item in near if (new.private or item.entry.origin == "repo") and item.entry not in given]


def _linked(snapshot: Snapshot, given: Content, links: Mapping[Entry, str]) -> Content:
    merged = dict(given.links)
    for entry, kind in sorted(links.items(), key=lambda link: link[1] != "contradicts")[:_MOST_LINKS]:
        merged[kind] = (*merged.get(kind, ()), snapshot.id(entry))
    return replace(given, links=merged)


def _clashes(snapshot: Snapshot, content: Content, near: Sequence[Near]) -> list[Entry]:
    """Not those that the author knows of, nor those that are never in force together with the new note."""
    known = {snapshot.named(target) for kind in ("contradicts", "refines") for target in content.links.get(kind, ())}
    known.update(map(snapshot.named, content.supersedes))
    entries = [item.entry for item in near if item.entry not in known and content.kind != "session"]
    return [
        entry
        for entry, note in zip(entries, snapshot.notes(entries), strict=True)
        if clash(content, note) and not _ends_before(note, content) and not _ends_before(content, note)
    ][:_MOST_CLASHES]


def _ends_before(first: Content, second: Content) -> bool:
    return bool(first.valid_until and first.valid_until <= (second.valid_from or second.created or ""))


def _contradiction(snapshot: Snapshot, new: Addition, file: str, old: Entry) -> str:
    said = f"this seems to contradict {snapshot.id(old)}"
    if (new.private and old.origin == "repo") or (old.in_pack and snapshot.is_private(old) and not new.private):
        return f"{said}, which stays in force; agents will get both"
    name = name_of(file)
    command = f"memfiles edit {random_ending(name) or name} --supersedes {_typed(snapshot, old)}"
    return f"{said}; if it replaces that, run `{command}`"


def _typed(snapshot: Snapshot, entry: Entry) -> str:
    import shlex

    return shlex.quote(snapshot.short_id(entry))


def _advised(
    store: Store, snapshot: Snapshot, new: Addition, file: str, candidates: Sequence[Near], warn: Warn
) -> dict[Entry, str]:
    """Put the model's labels and links into the written note, and return the links. No lock is held while it thinks."""
    model = advisor(store, snapshot, warn)
    if not model or not model.may_read("private" if new.private else "repo"):
        return {}
    try:
        advice = advise(model, snapshot, new, candidates)
    except KeyboardInterrupt:
        warn(f"{file} is written, without the language model's additions")
        raise
    if not advice:
        return {}
    labelled, links = advice
    try:
        data = writer.prepare(_linked(snapshot, labelled, links), snapshot.config)
        with writer.lock(store):
            # Whoever changed or deleted the note meanwhile knows better.
            if worktree.read_note_file(store.repo, file) == new.data:
                files.write(store.repo.path(file), data)
    except (MemfilesError, OSError) as error:
        warn(f"{file} is written, without the language model's additions: {error}")
        return {}
    return links
