"""Retiring the notes whose files are all gone."""

from memfiles.checks.code import Code
from memfiles.checks.drift import all_gone, claims_of, drifts
from memfiles.checks.past import Past
from memfiles.checks.plumbing import Plumbing
from memfiles.consolidation.plan import Plan
from memfiles.store.revisions import head


def retire_orphans(plan: Plan) -> None:
    for note in (plan.notes[name] for name in plan.once("orphans", lambda: _orphans(plan))):
        if note.status == "active":
            reason = f"its files are gone: {', '.join(note.paths[:3])}{', …' * (len(note.paths) > 3)}"
            plan.edit("retire", note, {"valid_until": plan.snapshot.now, "reason": reason}, reason)


def _orphans(plan: Plan) -> list[str]:
    """Gone from HEAD and from the disk: a rename that isn't staged yet looks like a deletion."""
    repo, snapshot = plan.store.repo, plan.snapshot
    gone = {entry for entry in snapshot.knowledge if entry.paths and entry.kind != "reflection"}
    if not (commit := head(repo)):
        return []
    for code in (Code(Plumbing(repo), commit, "head"), Code(Plumbing(repo), commit, "worktree")):
        claims = [claim for entry in gone for claim in claims_of(entry, ())]
        gone = all_gone(drifts(Past(code, snapshot.cache), claims)) if claims else set()
    return sorted({snapshot.id(entry) for entry in gone} & plan.notes.keys())
