"""Merging the notes that say the same, and reporting those that say the opposite."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from memfiles.checks import claims
from memfiles.checks.clashes import may_meet
from memfiles.checks.conflicts import at_odds
from memfiles.consolidation.merging import holds, merge
from memfiles.consolidation.plan import SOURCE, Plan, Write, age
from memfiles.notes.note import Note
from memfiles.push.committed import belongs, committed_block

KNOWLEDGE = ("convention", "correction", "decision", "memory", "skill")

# Below this cosine, notes whose titles differ are neither twins nor opposites.
_CLOSE = 0.5
# The model is asked about this many of the newest pairs that may be twins.
_MOST_ASKED = 25
_LARGEST_GROUP = 8

Merge = tuple[list[Note], list[Write]]


def merge_twins(plan: Plan) -> None:
    groups: dict[str, list[Note]] = {}
    for first, second in _twins(plan):
        one, other = groups.get(first.id, [first]), groups.get(second.id, [second])
        # That A is like B, and B like C, doesn't make A like C.
        fits = one is not other and len(one + other) <= _LARGEST_GROUP
        if fits and all(_may_merge(plan, a, b) for a in one for b in other):
            groups |= dict.fromkeys((note.id for note in one + other), one + other)
    found = [group for name, group in groups.items() if group[0].id == name]
    merges = [(group, plan.prepared(f"merge {_names(group)}", partial(merge, plan, group))) for group in found]
    shown = _shown(plan) if found else set()
    # One merge must not make room for another, or a second run would judge them otherwise.
    for group, writes in merges:
        if writes and any(note.id in shown for note in group):
            _commit(plan, [(group, writes)])
    _commit(plan, [(group, writes) for group, writes in merges if writes and not any(n.id in shown for n in group)])


def are_twins(plan: Plan, first: Note, second: Note) -> bool:
    return _may_merge(plan, first, second) and plan.once(
        ("agree", first.id, second.id), lambda: claims.agree(first, second)
    )


def _twins(plan: Plan) -> Iterator[tuple[Note, Note]]:
    notes = plan.live(*KNOWLEDGE)
    for note in notes:
        # A run that was stopped has written a successor, and not yet ended all that it replaces.
        if note.source == f"{SOURCE}:merge":
            yield from ((note, old) for old in plan.linked(note, "derived_from") if old.status == "active")
        for other in plan.linked(note, "contradicts"):
            if other.status == "active" and other.id != note.id:
                _report(plan, note, other, "they are linked as contradicting")
    asked = 0
    for first, second in _candidates(plan, notes):
        if claims.contradict(first.title, second.title):
            if may_meet(first, second):
                _report(plan, first, second, "one forbids what the other asks for")
        elif _may_merge(plan, first, second):
            verdict = plan.opinions.on_pair(first, second).get("verdict") if (asked := asked + 1) <= _MOST_ASKED else ""
            if verdict == "contradicts":
                _report(plan, first, second, "the model finds them at odds")
            elif verdict == "same" or (not verdict and are_twins(plan, first, second)):
                yield first, second
    for first, second in plan.once(
        ("odds", *(note.id for note in notes)), lambda: list(at_odds(notes, plan.snapshot.cache))
    ):
        _report(plan, first, second, "they seem to ask for opposite things")


def _candidates(plan: Plan, notes: Sequence[Note]) -> list[tuple[Note, Note]]:
    """Newest first. Equal titles count whatever the bodies say."""
    pairs = {(old, new) for old, new, cosine in plan.near(*KNOWLEDGE).pairs if cosine >= _CLOSE}
    titled: dict[object, list[str]] = {}
    for note in notes:
        if gist := claims.gist(note.title):
            titled.setdefault((note.origin, gist), []).append(note.id)
    pairs |= {pair for names in titled.values() for pair in pairwise(names)}
    place = {note.id: at for at, note in enumerate(notes)}
    newest = sorted(pairs, key=lambda pair: (-place[pair[1]], -place[pair[0]]))
    return [(plan.notes[old], plan.notes[new]) for old, new in newest]


def _may_merge(plan: Plan, first: Note, second: Note) -> bool:
    if any(getattr(first, key) != getattr(second, key) for key in ("kind", "origin", "valid_until")):
        return False
    for one, other in ((first, second), (second, first)):
        if one.source == f"{SOURCE}:skill" or other in plan.linked(one, "contradicts", "refines", "caused_by"):
            return False
        if one.source == f"{SOURCE}:merge" and other.id in one.links.get("derived_from", ()) and holds(one, other):
            return True
    return not plan.once(("differ", *sorted((first.id, second.id))), lambda: claims.differ(first, second))


def _report(plan: Plan, first: Note, second: Note, reason: str) -> None:
    old, new = sorted((first, second), key=age)
    plan.contradictions.setdefault((old.id, new.id), reason)


def _commit(plan: Plan, merges: list[Merge]) -> None:
    """All that leave every rule in the committed block. They are tried together, and halved until they do."""
    if not _displaces(plan, [write for _, writes in merges for write in writes]):
        for group, writes in merges:
            plan.commit(writes, group)
    elif len(merges) > 1:
        _commit(plan, merges[: len(merges) // 2])
        _commit(plan, merges[len(merges) // 2 :])
    else:
        cause = "a rule would lose its place in the committed block; raise `budget` in .memory/config.yaml"
        plan.warnings.append(f"did not merge {_names(merges[0][0])}: {cause}")


def _displaces(plan: Plan, writes: list[Write]) -> bool:
    known = (plan.entries.get(write.note.id, write.entry) for write in writes)
    if not any(belongs(entry) for entry in (*known, *(write.entry for write in writes))):
        return False
    successors = {write.note.id: write.note.superseded_by for write in writes}
    shown = {successors.get(name) or name for name in _shown(plan)}
    return not shown <= set(committed_block(plan.foreseen(writes)).ids)


def _shown(plan: Plan) -> set[str]:
    return plan.once(("block", plan.commits), lambda: set(committed_block(plan.foreseen()).ids))


def _names(group: Sequence[Note]) -> str:
    return " and ".join(note.id for note in group)
