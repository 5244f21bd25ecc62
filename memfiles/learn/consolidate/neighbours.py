"""Revising a note's links, tags and context in the light of a newer one. Only front matter changes."""

from typing import Any

from memfiles.learn.consolidate.duplicates import KNOWLEDGE, are_twins
from memfiles.learn.consolidate.plan import Plan, age, listed, phrase, union
from memfiles.notes.note import Note
from memfiles.notes.words import terms

# The cosine at which notes are clearly related, and the one at which a model is asked.
_RELATED = 0.45
_WORTH_ASKING = 0.35
# Only the newest pairs are looked at, linked already or not. So a diff stays short, and a second run finds no more.
_MOST_PAIRS = 40


def evolve_neighbours(plan: Plan) -> None:
    near = plan.near(*KNOWLEDGE)
    nearest: dict[str, tuple[str, float]] = {}
    for old, new, cosine in near.pairs:
        if cosine >= (_WORTH_ASKING if plan.opinions else _RELATED):
            nearest.setdefault(new, (old, cosine))
    skills = [set(skill.links.get("derived_from", ())) for skill in plan.live("skill")]
    for new, (old, cosine) in list(nearest.items())[:_MOST_PAIRS]:
        older, newer = plan.notes[old], plan.notes[new]
        if (old, new) in plan.contradictions or older in plan.linked(newer) or newer in plan.linked(older):
            continue
        if any({old, new} <= sources for sources in skills):
            continue
        opinion = plan.opinions.on_pair(older, newer)
        verdict = opinion.get("verdict") or (cosine >= _RELATED and not are_twins(plan, older, newer) and "related")
        if verdict == "contradicts":
            plan.contradictions[old, new] = "the model finds them at odds"
        elif verdict and verdict != "unrelated":
            written, topic = plan.written(older), listed(near.topic([older, newer], 2))
            changes = {"links": {"related": (*written.links["related"], new)}} | _labels(plan, older, newer)
            if opinion.get("context") and not written.context:
                changes["context"] = opinion["context"]
            plan.edit("link", older, changes, f"linked to the newer {new}" + f", also about {topic}" * bool(topic))
    notes = plan.live(*KNOWLEDGE)
    refined = [(old, note) for note in notes for old in plan.linked(note, "refines") if old.origin == note.origin]
    for older, newer in refined[-_MOST_PAIRS:]:
        if older.status == "active" and not plan.notes[older.id].context and age(older) < age(newer):
            changes = {"context": phrase("refined", title=newer.title)} | _labels(plan, older, newer)
            plan.edit("revise", older, changes, f"the newer {newer.id} refines it")


def _labels(plan: Plan, older: Note, newer: Note) -> dict[str, Any]:
    """The newer note's tags that the older one's title bears out."""
    own, said = plan.written(older).tags, set(terms(older.title))
    held = {tag.casefold() for tag in own}
    new = [tag for tag in newer.tags if tag.casefold() not in held and (found := set(terms(tag))) and found <= said]
    return {"tags": union((own, new))} if new else {}
