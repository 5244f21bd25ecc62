"""Folding feedback into `confidence`, and retiring what keeps misleading."""

from memfiles.checks.code_history import CodeFiles, CodeHistory
from memfiles.checks.staleness import all_gone, find_stale, references_of
from memfiles.learn.consolidate.plan import Plan
from memfiles.notes.note import KINDS
from memfiles.repo import git
from memfiles.store import feedback

# A note is retired once this many votes in a row say that it misled.
_STRIKES = 3


def fold_feedback(plan: Plan) -> None:
    votes = plan.once("votes", lambda: feedback.votes(plan.store.repo))
    for note in plan.live(*KINDS) if votes else ():
        old = 1.0 if note.confidence is None else note.confidence
        if not (pending := feedback.pending(cast := votes.get(note.id, []), old)):
            continue
        new, helped = feedback.folded(cast, old), sum(vote.helped for vote in pending)
        if new != round(old, 2):
            reason = f"feedback ({helped} helped, {len(pending) - helped} misled) moves it from {old:g} to {new:g}"
            plan.edit("fold the feedback on", note, {"confidence": new}, reason)
        # A guard fires whether its note is right or not.
        latest = [vote for vote in cast if not vote.by][-_STRIKES:]
        if len(latest) == _STRIKES and not any(vote.helped for vote in latest) and latest[-1] in pending:
            reason = f"it misled the last {_STRIKES} times"
            plan.edit("retire", note, {"valid_until": plan.snapshot.now, "reason": reason}, reason)


# Retiring the notes whose files are all gone.


def retire_orphans(plan: Plan) -> None:
    for note in (plan.notes[name] for name in plan.once("orphans", lambda: _orphans(plan))):
        if note.status == "active":
            reason = f"its files are gone: {', '.join(note.paths[:3])}{', …' * (len(note.paths) > 3)}"
            plan.edit("retire", note, {"valid_until": plan.snapshot.now, "reason": reason}, reason)


def _orphans(plan: Plan) -> list[str]:
    """Gone from HEAD and from the disk: a rename that isn't staged yet looks like a deletion."""
    repo, snapshot = plan.store.repo, plan.snapshot
    gone = {entry for entry in snapshot.knowledge if entry.paths and entry.kind != "reflection"}
    if not (commit := git.head(repo)):
        return []
    for code in (CodeFiles(repo, commit, "head"), CodeFiles(repo, commit, "worktree")):
        claims = [claim for entry in gone for claim in references_of(entry, ())]
        gone = all_gone(find_stale(CodeHistory(code, snapshot.cache), claims)) if claims else set()
    return sorted({snapshot.id(entry) for entry in gone} & plan.notes.keys())
