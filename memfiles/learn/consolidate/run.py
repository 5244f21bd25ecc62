"""Running every step until none has more to do, which is why a second run changes nothing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields

from memfiles.errors import MemfilesError
from memfiles.learn.consolidate.duplicates import merge_twins
from memfiles.learn.consolidate.neighbours import evolve_neighbours
from memfiles.learn.consolidate.opinions import Opinions
from memfiles.learn.consolidate.plan import Plan, Write
from memfiles.learn.consolidate.retiring import fold_feedback, retire_orphans
from memfiles.learn.consolidate.sessions import gather_facts, gather_procedures, reflect
from memfiles.learn.consolidate.skills import promote_corrections
from memfiles.notes.compose import slug
from memfiles.notes.note import Content, Note
from memfiles.push import markers
from memfiles.push.committed import write_block
from memfiles.push.tokens import estimate
from memfiles.repo import files
from memfiles.repo.text import decode
from memfiles.store import drafts, writer
from memfiles.store.changes import Change
from memfiles.store.drafts import Draft, unseen, waiting
from memfiles.store.store import Store

# Writing a plan out, in an order that is safe to stop at any point.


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


# A step runs only when those before it are done.
STEPS = (
    fold_feedback,
    retire_orphans,
    gather_facts,
    gather_procedures,
    reflect,
    merge_twins,
    promote_corrections,
    evolve_neighbours,
)

DRAFT = "a private draft: "
_MOST_WARNINGS = 10


@dataclass(frozen=True, kw_only=True)
class Step(Change):
    reason: str


@dataclass(frozen=True, kw_only=True)
class Contradiction:
    """Two notes in force, the older first, between which a person must choose."""

    ids: tuple[str, str]
    titles: tuple[str, str]
    reason: str


@dataclass(frozen=True, kw_only=True)
class Consolidation:
    """`tokens_in` is the text that was merged, condensed or retired, and `tokens_out` what stands for it now."""

    changes: tuple[Step, ...]
    contradictions: tuple[Contradiction, ...]
    tokens_in: int
    tokens_out: int
    warnings: tuple[str, ...]


def consolidate(
    store: Store, apply: bool, warn: Callable[[str], None], progress: Callable[[str, int, int], None]
) -> Consolidation:
    snapshot = store.worktree(with_packs=False)
    warnings: list[str] = []

    def note_warning(message: str) -> None:
        if message not in warnings:
            warnings.append(message)
            warn(message)

    for message in snapshot.warnings:
        note_warning(message)
    plan = Plan(store, snapshot, Opinions(store, snapshot, note_warning, progress))
    done = 0
    while done < len(STEPS):
        if not done:
            plan.warnings.clear()
            plan.contradictions.clear()
        progress("Consolidating, step", done, len(STEPS))
        commits = plan.commits
        STEPS[done](plan)
        done = done + 1 if plan.commits == commits else 0
    progress("Consolidating, step", done, len(STEPS))
    for message in plan.warnings[:_MOST_WARNINGS]:
        note_warning(message)
    if left := plan.warnings[_MOST_WARNINGS:]:
        note_warning(f"and {len(left):,} more; deal with those above, and run this again")
    # A run that was stopped may have left a draft without the record of its key.
    offered = {note.source for note in waiting(store)} if plan.drafts else set()
    drafts = unseen(store, [draft for draft, _ in plan.drafts.values() if draft.key not in offered])
    ids = {note.source: note.id for note in apply_plan(plan, drafts, note_warning)} if apply else {}
    changes = [_step(plan, write) for write in plan.writes.values()]
    changes += [_drafted(plan, draft, ids.get(draft.key)) for draft in drafts]
    contradictions = [
        Contradiction(ids=(old, new), titles=(plan.notes[old].title, plan.notes[new].title), reason=reason)
        for (old, new), reason in plan.contradictions.items()
    ]
    tokens_in, tokens_out = _compression(plan, drafts)
    return Consolidation(
        changes=tuple(changes),
        contradictions=tuple(contradictions),
        tokens_in=tokens_in,
        tokens_out=tokens_out,
        warnings=tuple(warnings),
    )


def _step(plan: Plan, write: Write) -> Step:
    new, old = write.note, plan.before.get(write.note.id)
    changed = tuple(key.name for key in fields(Content) if old and getattr(old, key.name) != getattr(new, key.name))
    change = "added" if not old else "edited" if new.status == old.status else new.status
    return Step(change=change, id=new.id, kind=new.kind, title=new.title, fields=changed, reason=write.reason)


def _drafted(plan: Plan, draft: Draft, name: str | None) -> Step:
    """Until a draft is written, only the start of its id is known."""
    title, reason = draft.content.title, DRAFT + plan.drafts[draft.key][1]
    return Step(change="added", id=name or slug(title), kind=draft.content.kind, title=title, fields=(), reason=reason)


def _compression(plan: Plan, drafts: list[Draft]) -> tuple[int, int]:
    ended = {name for name, write in plan.writes.items() if write.note.status != "active"}
    grown = {name for name in plan.writes.keys() & plan.before if plan.notes[name].body != plan.before[name].body}
    drafted = {name for draft in drafts for name in draft.content.links["derived_from"]}
    taken = (plan.consumed | ended | grown | drafted) & plan.before.keys()
    successors = {plan.notes[name].superseded_by or name for name in ended} & plan.notes.keys()
    given = ((plan.writes.keys() - plan.before) | grown | successors) - ended
    made = [*(plan.notes[name] for name in given), *(draft.content for draft in drafts)]
    return _tokens(plan.before[name] for name in taken), _tokens(made)


def _tokens(notes: Iterable[Content]) -> int:
    return sum(estimate(f"{note.title}\n{note.body}") for note in notes)
