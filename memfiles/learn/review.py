"""Deciding on drafts. Accepting one moves it into the work tree."""

import re
from collections.abc import Callable, Sequence

from memfiles.errors import InvalidFileError, NotFoundError, UsageError
from memfiles.notes.compose import slug
from memfiles.notes.edit import edit_note
from memfiles.notes.note import Note
from memfiles.repo import files
from memfiles.repo.text import Saved
from memfiles.store import drafts, writer
from memfiles.store.entry import Entry, place_for
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store


def review(store: Store, accept: Sequence[str], reject: Sequence[str], warn: Callable[[str], None]) -> list[Note]:
    """The drafts that wait or, if any are named, the accepted notes. A refusal of one decides none."""
    if not accept and not reject:
        return drafts.waiting(store, warn)
    with writer.lock(store):
        waiting = drafts.snapshot_of(store, drafts.paths(store.repo))
        accepted, earlier = _find(store, waiting, accept, "accepted")
        rejected, _ = _find(store, waiting, reject, "rejected")
        if both := next((entry for entry in accepted if entry in rejected), None):
            raise UsageError(f"{both.name} is named by both --accept and --reject; choose one")
        snapshot = store.worktree()
        ready = {entry: _for_sharing(waiting, entry, snapshot) for entry in accepted}
        written = []
        for entry, (place, data) in ready.items():
            # A review that was stopped between these two steps can be repeated.
            again = any(old.place == place and snapshot.read(old) == data for old in snapshot.all)
            written.append(writer.put(store, place, data, again=again))
            drafts.decide(store.repo, store.repo.path(entry.file), "accepted")
        for entry in rejected:
            drafts.decide(store.repo, store.repo.path(entry.file), "rejected")
        drafts.clear_decided(store.repo)
    snapshot = store.worktree()
    written += [entry.file for entry in snapshot.entries if entry.name[-6:] in {name[-6:] for name in earlier}]
    return [snapshot.note(snapshot.find(file)) for file in written]


def rewrite(store: Store, draft: Note, data: bytes) -> Note:
    """Save a person's edit of a draft, which goes on waiting."""
    from memfiles.repo import state

    with writer.lock(store):
        writer.vet(data, "the draft", draft.kind, store.config())
        folder = state.private_dir_for_writing(store.repo)
        path = "/".join([folder, drafts.DRAFTS, *draft.file.split("/")[-2:]])
        files.write(path, data)
    return drafts.notes(drafts.snapshot_of(store, [path]))[0]


def _find(store: Store, waiting: Snapshot, references: Sequence[str], verdict: str) -> tuple[list[Entry], list[str]]:
    """The drafts that wait for this verdict, and the ids of those that a stopped review has given it already."""
    found, earlier = [], []
    for reference in references:
        try:
            found.append(waiting.find(reference))
        except NotFoundError:
            if not (name := drafts.decided_as(store.repo, reference, verdict)):
                message = f"no draft {reference!r} is waiting; `memfiles review` lists those that are"
                raise NotFoundError(message) from None
            earlier.append(name)
    return list(dict.fromkeys(found)), earlier


def _for_sharing(waiting: Snapshot, entry: Entry, snapshot: Snapshot) -> tuple[str, bytes]:
    """A draft's place and bytes as a shared note, without the links that a teammate couldn't follow."""

    def shared(name: str) -> bool:
        target = snapshot.named(name)
        return target is not None and target.origin != "private"

    note = waiting.note(entry)
    data = waiting.read(entry)
    if isinstance(data, str):
        raise InvalidFileError(entry.file, 1, data)
    saved = Saved(data, entry.file)
    text = saved.text
    for name in (name for name in note.links.get("related", ()) if not shared(name)):
        text = re.sub(rf"\[\[({re.escape(name)})(?:\.md)?(?:[|#][^\[\]\n]*)?\]\]", r"\1", text)
    data = saved.encode(text)
    links = writer.vet(data, entry.file, entry.kind, snapshot.config).links
    if kept := {kind: tuple(filter(shared, ids)) for kind, ids in links.items() if not all(map(shared, ids))}:
        data = edit_note(data, entry.file, {"links": kept})
    # The title may have been edited. The short id stays.
    return place_for(entry.kind, f"{slug(note.title)}-{entry.name[-5:]}", note.created), data
