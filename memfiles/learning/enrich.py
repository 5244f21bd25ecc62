"""`add`: the note is written with links to its clear neighbours, and only then is a language model asked for more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from memfiles.authoring import adding
from memfiles.authoring.adding import Addition
from memfiles.authoring.options import AddOptions
from memfiles.checks.clashes import clash
from memfiles.errors import MemfilesError
from memfiles.learning.asking import advisor
from memfiles.learning.nearest import Near, nearest
from memfiles.notes.likeness import opposed
from memfiles.notes.note import Content
from memfiles.repo import files
from memfiles.store import worktree, writer
from memfiles.store.entry import Entry
from memfiles.store.layout import name_of
from memfiles.store.snapshot import Snapshot, random_ending
from memfiles.store.store import Store

Warn = Callable[[str], None]

# Search passes a share of a note's score over its links, and more of them would spread it thin.
_MOST_LINKS = 3
_MOST_CLASHES = 3


def add(store: Store, kind: str, title: str, body: str, options: AddOptions, warn: Warn) -> tuple[str, bool, Snapshot]:
    """The note's file, whether it is new, and the notes as they are afterwards."""
    with writer.lock(store):
        snapshot = store.worktree()
        new = adding.prepare(store, snapshot, kind, title, body, options)
        found = nearest(store.repo, snapshot, new.content, but=new.supersedes)
        ended = [new.supersedes.file] if new.supersedes else []
        if same := adding.existing(store, new, found.copies):
            return adding.write(store, snapshot, new, same), False, store.amended(snapshot, ended)
        enrich = options.get("enrich", True)
        near = found.near if enrich else []
        candidates = _linkable(snapshot, new, near)
        if links := {item.entry: "related" for item in candidates if item.clear}:
            new = new._replace(data=writer.prepare(_linked(snapshot, new.given, links), snapshot.config))
        file = adding.write(store, snapshot, new, None)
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
    from memfiles.learning.enrich_advice import advise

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
            if worktree.read(store.repo, file) == new.data:
                files.write(store.repo.path(file), data)
    except (MemfilesError, OSError) as error:
        warn(f"{file} is written, without the language model's additions: {error}")
        return {}
    return links
