"""Folding feedback into `confidence`, and retiring what keeps misleading."""

from memfiles.consolidation.plan import Plan
from memfiles.notes.note import KINDS
from memfiles.repo import feedback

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
