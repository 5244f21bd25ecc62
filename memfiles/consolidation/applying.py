"""Writing a plan out, in an order that is safe to stop at any point."""

from collections.abc import Callable, Sequence

from memfiles.consolidation.plan import Plan
from memfiles.errors import MemfilesError
from memfiles.learning import drafts
from memfiles.notes.note import Note
from memfiles.push import markers
from memfiles.push.committed import write_block
from memfiles.repo import files
from memfiles.repo.text import decode
from memfiles.store import writer
from memfiles.store.store import Store


def apply_plan(plan: Plan, proposed: Sequence[drafts.Draft], warn: Callable[[str], None]) -> list[Note]:
    """Returns the drafts. A file is written once, whole, so the run after a stopped one need not touch it again."""
    store = plan.store
    plan.opinions.settle()
    drafted = drafts.propose(store, proposed)
    # A note is there before anything names it, and a successor before the notes that it ends.
    writes = sorted(
        plan.writes.values(), key=lambda write: (write.note.status != "active", write.note.id in plan.before)
    )
    with writer.lock(store):
        # Planning takes no lock, since a model may take minutes.
        now, then = (
            {entry.file: entry.key for entry in side.all} for side in (store.worktree(with_packs=False), plan.snapshot)
        )
        if changed := next((w.entry.file for w in writes if now.get(w.entry.file) != then.get(w.entry.file)), None):
            raise MemfilesError(f"no note was written: {changed} changed meanwhile; run this again", code="changed")
        for note, entry, data, _ in writes:
            if note.id in plan.before:
                writer.replace(store, entry, data)
            else:
                writer.put(store, entry.place, data, private=entry.origin == "private")
        try:
            _refresh_block(store)
        except MemfilesError as error:
            warn(f"the committed block was left as it is: {error}")
    return drafted


def _refresh_block(store: Store) -> None:
    """Where there is one, since it must not go on showing a note that has ended."""
    snapshot = store.worktree(with_packs=False)
    texts = {file: decode(files.read(files.confined(store.repo, file)) or b"", file) for file in snapshot.config.files}
    if any(markers.extract(text, file) is not None for file, text in texts.items()):
        write_block(store.repo, snapshot)
