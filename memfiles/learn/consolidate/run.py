"""Running the steps of consolidation, and writing the plan out. The two that retire notes are short, and are here."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial

from memfiles.checks.code_history import CodeFiles, CodeHistory
from memfiles.checks.staleness import all_gone, find_stale, references_of
from memfiles.errors import MemfilesError
from memfiles.learn.consolidate.duplicates import merge_duplicates
from memfiles.learn.consolidate.plan import Opinions, Plan, Write, confidence
from memfiles.learn.consolidate.related import promote_corrections, revise_neighbours
from memfiles.learn.consolidate.sessions import gather_facts, gather_procedures, reflect
from memfiles.notes import markers
from memfiles.notes.compose import slug
from memfiles.notes.note import KINDS, Content, Note
from memfiles.notes.tokens import estimate
from memfiles.push.block_files import BlockFiles
from memfiles.repo import files, git
from memfiles.repo.text import decode, first_few
from memfiles.store import drafts, feedback, writer
from memfiles.store.changes import Change
from memfiles.store.drafts import Draft
from memfiles.store.store import Store

DRAFT = "a private draft: "
_MOST_WARNINGS = 10
# A note is retired once this many votes in a row say that it misled.
_MISLED_IN_A_ROW = 3
_MOST_PATHS_NAMED = 3

Warn = Callable[[str], None]
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True, kw_only=True)
class PlannedStep(Change):
    """A change that consolidation makes, and why."""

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

    changes: tuple[PlannedStep, ...]
    contradictions: tuple[Contradiction, ...]
    tokens_in: int
    tokens_out: int
    warnings: tuple[str, ...]


def consolidate(store: Store, apply: bool, warn: Warn, progress: Progress) -> Consolidation:
    """Return what consolidation would change and, with `apply`, change it."""
    snapshot = store.worktree(with_packs=False)
    warnings: list[str] = []

    def warn_once(message: str) -> None:
        if message not in warnings:
            warnings.append(message)
            warn(message)

    for message in snapshot.warnings:
        warn_once(message)
    plan = Plan(store, snapshot, Opinions(store, snapshot, warn_once, progress))
    _run_steps(plan, progress)
    for message in plan.warnings[:_MOST_WARNINGS]:
        warn_once(message)
    if len(plan.warnings) > _MOST_WARNINGS:
        warn_once(f"and {len(plan.warnings) - _MOST_WARNINGS:,} more; deal with those above, and run this again")

    proposed = _new_drafts(plan)
    written = _apply(plan, proposed, warn_once) if apply else []
    draft_ids = {note.source: note.id for note in written}
    changes = [_written_step(plan, write) for write in plan.writes.values()]
    changes += [_drafted_step(plan, draft, draft_ids.get(draft.key)) for draft in proposed]
    contradictions = [
        Contradiction(ids=(old, new), titles=(plan.notes[old].title, plan.notes[new].title), reason=reason)
        for (old, new), reason in plan.contradictions.items()
    ]
    tokens_in, tokens_out = _compression(plan, proposed)
    return Consolidation(
        changes=tuple(changes),
        contradictions=tuple(contradictions),
        tokens_in=tokens_in,
        tokens_out=tokens_out,
        warnings=tuple(warnings),
    )


# The steps


def fold_feedback(plan: Plan) -> None:
    """Plan to move `confidence` by the votes that it doesn't reflect, and to retire what keeps misleading."""
    if not plan.votes:
        return
    for note in plan.live(*KINDS):
        votes = plan.votes.get(note.id, [])
        old = confidence(note)
        pending = feedback.pending(votes, old)
        if not pending:
            continue
        new = feedback.folded(votes, old)
        if new != round(old, 2):
            helped = sum(vote.helped for vote in pending)
            reason = f"feedback ({helped} helped, {len(pending) - helped} misled) moves it from {old:g} to {new:g}"
            plan.edit("fold the feedback on", note, {"confidence": new}, reason)
        # A guard fires whether its note is right or not.
        latest = [vote for vote in votes if not vote.by][-_MISLED_IN_A_ROW:]
        misled = [vote for vote in latest if not vote.helped]
        if len(misled) == _MISLED_IN_A_ROW and latest[-1] in pending:
            _retire(plan, note, f"it misled the last {_MISLED_IN_A_ROW} times")


def retire_orphans(plan: Plan) -> None:
    """Plan to retire the notes whose files are all gone."""
    for name in plan.once("orphans", partial(_orphans, plan)):
        note = plan.notes[name]
        if note.status == "active":
            _retire(plan, note, f"its files are gone: {first_few(note.paths, _MOST_PATHS_NAMED)}")


def _orphans(plan: Plan) -> list[str]:
    """Return the notes whose files are gone from HEAD and from the disk. An unstaged rename looks like a deletion."""
    repo = plan.store.repo
    snapshot = plan.snapshot
    commit = git.head(repo)
    if not commit:
        return []
    gone = {entry for entry in snapshot.knowledge if entry.paths and entry.kind != "reflection"}
    for code in (CodeFiles(repo, commit, "head"), CodeFiles(repo, commit, "worktree")):
        references = [found for entry in gone for found in references_of(entry, ())]
        if not references:
            return []
        gone = all_gone(find_stale(CodeHistory(code, snapshot.cache), references))
    return sorted({snapshot.id(entry) for entry in gone} & plan.notes.keys())


def _retire(plan: Plan, note: Note, reason: str) -> None:
    plan.edit("retire", note, {"valid_until": plan.snapshot.now, "reason": reason}, reason)


# A step runs only when those before it are done.
STEPS = (
    fold_feedback,
    retire_orphans,
    gather_facts,
    gather_procedures,
    reflect,
    merge_duplicates,
    promote_corrections,
    revise_neighbours,
)


def _run_steps(plan: Plan, progress: Progress) -> None:
    """Start again after each step that changed the plan, which is why a second run changes nothing."""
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


# Writing the plan out


def _new_drafts(plan: Plan) -> list[Draft]:
    if not plan.drafts:
        return []
    # A run that was stopped may have left a draft without the record of its key.
    offered = {note.source for note in drafts.waiting(plan.store)}
    return drafts.unseen(plan.store, [planned.draft for key, planned in plan.drafts.items() if key not in offered])


def _apply(plan: Plan, proposed: Sequence[Draft], warn: Warn) -> list[Note]:
    """Write the plan out in an order that is safe to stop at any point, and return the drafts.

    A file is written once, whole, so the run after a stopped one need not touch it again.
    """
    store = plan.store
    plan.opinions.record_unanswered()
    drafted = drafts.propose(store, proposed)
    # A note is there before anything names it, and a successor before the notes that it ends.
    writes = list(plan.writes.values())
    writes.sort(key=lambda write: (write.note.status != "active", write.note.id in plan.before))
    with writer.lock(store):
        _require_unchanged(plan, writes)
        for write in writes:
            if write.note.id in plan.before:
                writer.replace(store, write.entry, write.data)
            else:
                writer.put(store, write.entry.place, write.data, private=write.entry.origin == "private")
        try:
            _refresh_block(store)
        except MemfilesError as error:
            warn(f"the committed block was left as it is: {error}")
    return drafted


def _require_unchanged(plan: Plan, writes: Sequence[Write]) -> None:
    """Refuse to write over a file that changed while planning, which takes no lock since a model may take minutes."""
    now = {entry.file: entry.key for entry in plan.store.worktree(with_packs=False).all}
    then = {entry.file: entry.key for entry in plan.snapshot.all}
    for write in writes:
        file = write.entry.file
        if now.get(file) != then.get(file):
            raise MemfilesError(f"no note was written: {file} changed meanwhile; run this again", code="changed")


def _refresh_block(store: Store) -> None:
    """Regenerate the committed block if there is one, since it must not go on showing a note that has ended."""
    snapshot = store.worktree(with_packs=False)
    for file in snapshot.config.files:
        data = files.read(files.confined(store.repo, file)) or b""
        if markers.extract(decode(data, file), file) is not None:
            BlockFiles(store.repo, snapshot).write()
            return


# The result


def _written_step(plan: Plan, write: Write) -> PlannedStep:
    new = write.note
    old = plan.before.get(new.id)
    change = "added"
    changed: tuple[str, ...] = ()
    if old:
        change = "edited" if new.status == old.status else new.status
        changed = tuple(key.name for key in fields(Content) if getattr(old, key.name) != getattr(new, key.name))
    return PlannedStep(change=change, id=new.id, kind=new.kind, title=new.title, fields=changed, reason=write.reason)


def _drafted_step(plan: Plan, draft: Draft, name: str | None) -> PlannedStep:
    content = draft.content
    # Until a draft is written, only the start of its id is known.
    name = name or slug(content.title)
    reason = DRAFT + plan.drafts[draft.key].reason
    return PlannedStep(change="added", id=name, kind=content.kind, title=content.title, fields=(), reason=reason)


def _compression(plan: Plan, proposed: list[Draft]) -> tuple[int, int]:
    """Return the tokens of the notes that were merged, condensed or retired, and of those that stand for them."""
    added = plan.writes.keys() - plan.before
    ended = {name for name in plan.writes if plan.notes[name].status != "active"}
    grown = {name for name in plan.writes.keys() - added if plan.notes[name].body != plan.before[name].body}
    drafted = {name for draft in proposed for name in draft.content.links["derived_from"]}
    taken = (plan.consumed | ended | grown | drafted) & plan.before.keys()
    successors = {plan.notes[name].superseded_by or name for name in ended} & plan.notes.keys()
    given = (added | grown | successors) - ended
    tokens_in = _tokens(plan.before[name] for name in taken)
    tokens_out = _tokens(plan.notes[name] for name in given) + _tokens(draft.content for draft in proposed)
    return tokens_in, tokens_out


def _tokens(notes: Iterable[Content]) -> int:
    return sum(estimate(f"{note.title}\n{note.body}") for note in notes)
