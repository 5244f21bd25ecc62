"""Promoting related corrections to a skill, and extending it as more arrive."""

import re
from collections.abc import Sequence
from functools import partial

from memfiles.learn.consolidate.duplicates import MERGED
from memfiles.learn.consolidate.nearness import Nearness
from memfiles.learn.consolidate.plan import SOURCE, Plan, Write, age, bullets, listed, phrase, scope, union
from memfiles.notes import markdown
from memfiles.notes.compose import sectioned
from memfiles.notes.note import Content, Note
from memfiles.notes.prose import closed, one_line, statements
from memfiles.repo.text import Saved

_FEWEST = 3
# More steps than this are a manual, which the corrections themselves serve better.
_MOST = 12
# The cosine of related corrections, and of those that are about the same files or linked.
_RELATED = 0.25
_RELATED_IN_PLACE = 0.12
# Short notes have low cosines, so this many uncommon words of their titles will do too, or one and a path.
_SUBJECT_WORDS = 2
_LINE_CHARACTERS = 400


def promote_corrections(plan: Plan) -> None:
    near = plan.near("correction")
    skills = sorted((note for note in plan.notes.values() if note.source == f"{SOURCE}:skill"), key=age)
    # A skill that a person has retired keeps its corrections, so it isn't proposed again.
    sources = {skill.id: _sources(plan, skill) for skill in skills}
    owners = {note.id: name for name, notes in sources.items() for note in notes}
    groups = {name: [note for note in notes if note.id in near.vectors] for name, notes in sources.items()}
    linked = [(old, note) for note in plan.live("correction") for old in plan.linked(note, "related", "refines")]
    pairs = [(near.cosine(a.id, b.id), a.id, b.id) for a, b in linked if a.id in near.vectors and a.id != b.id]
    pairs += [(cosine, old, new) for old, new, cosine in near.pairs if cosine >= _RELATED_IN_PLACE]
    pairs += [(cosine, old, new) for old, new, cosine in near.pairs if near.subject(old, new)]
    for _, first, second in sorted(set(pairs), reverse=True):
        # A skill takes in corrections, and never another skill.
        one, other = sorted((owners.get(name, name) for name in (first, second)), key=lambda name: name not in sources)
        if one != other and other not in sources:
            ours, theirs = (groups.get(name) or [plan.notes[name]] for name in (one, other))
            if len(ours + theirs) <= _MOST and _cohere(plan, near, ours, theirs):
                groups[one], groups[other] = ours + theirs, []
                owners |= {note.id: one for note in ours + theirs}
    for name, group in groups.items():
        notes = sorted((note for note in group if note not in sources.get(name, ())), key=age)
        if name not in sources and len(notes) >= _FEWEST:
            plan.commit(plan.prepared(f"make a skill of {name}", partial(_new, plan, near, notes)), notes)
        elif name in sources and plan.notes[name].status == "active":
            if notes:
                plan.commit(plan.prepared(f"extend {name}", partial(_extended, plan, plan.notes[name], notes)), notes)
            for note in sources[name]:
                if note.status != "active" and _lines([note])["Steps"][0] in plan.notes[name].body:
                    plan.warnings.append(f"{name} has a step from {note.id}, which has ended; edit the skill")


def _sources(plan: Plan, skill: Note) -> list[Note]:
    """A twin that was merged stands for the note that it went into."""
    found = {}
    for note in plan.linked(skill, "derived_from"):
        for _ in range(_MOST):
            note = (note.reason == MERGED and plan.named(note.superseded_by or "")) or note
        found[note.id] = note
    return [note for note in found.values() if note.kind == "correction"]


def _cohere(plan: Plan, near: Nearness, ours: list[Note], theirs: list[Note]) -> bool:
    """Whether most pairs across two groups are related, none at odds, and all have a subject in common."""
    pairs = [(one, other) for one in ours for other in theirs]
    if any(
        a.origin != b.origin or (a.id, b.id) in plan.contradictions or (b.id, a.id) in plan.contradictions
        for a, b in pairs
    ):
        return False
    related = 0
    for one, other in pairs:
        placed = set(one.paths) & set(other.paths) or one in plan.linked(other) or other in plan.linked(one)
        by_title = len(near.subject(one.id, other.id)) >= (1 if set(one.paths) & set(other.paths) else _SUBJECT_WORDS)
        related += by_title or near.cosine(one.id, other.id) >= (_RELATED_IN_PLACE if placed else _RELATED)
    return 2 * related >= len(pairs) and bool(near.topic(ours + theirs))


def _new(plan: Plan, near: Nearness, notes: list[Note]) -> list[Write]:
    opinion, lines, topic = (
        plan.opinions.on_skill(notes),
        _lines(notes),
        near.phrase(notes) or listed(near.topic(notes)),
    )
    when = closed(opinion.get("when") or phrase("skill_when", topic=topic))
    steps = "\n".join(f"{number}. {step}" for number, step in enumerate(lines["Steps"], 1))
    content = Content(
        kind="skill",
        title=opinion.get("title") or phrase("skill_title", topic=topic),
        body=sectioned({"When": f"{when}\n{bullets(lines['When'])}", "Avoid": bullets(lines["Avoid"]), "Steps": steps}),
        created=plan.snapshot.now,
        paths=scope(notes),
        tags=tuple(tag for tag in notes[0].tags if all(tag in note.tags for note in notes)),
        links={"derived_from": tuple(note.id for note in notes)},
        source=f"{SOURCE}:skill",
    )
    seed = " ".join(note.id for note in notes)
    return [plan.added(content, notes[0].origin, f"skill {seed}", f"{len(notes)} corrections are about {topic}")]


def _extended(plan: Plan, skill: Note, notes: list[Note]) -> list[Write]:
    """Lines are only added, so whatever a person has changed stays."""
    saved, written = Saved(plan.data(skill), skill.file), plan.written(skill)
    lines = saved.text.removesuffix(saved.newline).split(saved.newline)
    for name, new in _lines(notes).items():
        _append(lines, name, [line for line in new if line not in skill.body])
    changes: dict[str, object] = {"links": {"derived_from": (*written.links["derived_from"], *(n.id for n in notes))}}
    if written.paths:
        changes["paths"] = union(note.paths for note in (written, *notes))
    reason = f"it gains the steps of {listed([note.id for note in notes])}"
    return [plan.edited(skill, changes, reason, saved.encode(saved.newline.join([*lines, ""])))]


def _append(lines: list[str], section: str, new: list[str]) -> None:
    found = [None if code else markdown.heading(line) for line, code in zip(lines, markdown.fenced(lines), strict=True)]
    start = next((at for at, title in enumerate(found) if title and title[1].lower() == section.lower()), None)
    if start is None:
        # A section that a person took out stays out, but the steps need a place.
        lines += ["", f"## {section}", *bullets(new).split("\n")] if new and section == "Steps" else []
        return
    end = next((at for at in range(start + 1, len(lines)) if found[at]), len(lines))
    while not lines[end - 1].strip():
        end -= 1
    numbers = [int(number[1]) for line in lines[start:end] if (number := re.match(r"(\d{1,4})\. ", line))]
    lines[end:end] = [f"{numbers[-1] + at}. {line}" if numbers else f"- {line}" for at, line in enumerate(new, 1)]


def _lines(notes: Sequence[Note]) -> dict[str, tuple[str, ...]]:
    """What some corrections put in each section."""
    found: dict[str, list[list[str]]] = {"When": [], "Avoid": [], "Steps": []}
    for note in notes:
        parts = markdown.sections(note.body)
        mistake = " ".join(filter(None, (_opening(parts.get(name, ""), 1) for name in ("tried", "wrong because"))))
        found["When"].append([_opening(parts.get("trigger", ""), 1)])
        found["Avoid"].append([mistake])
        found["Steps"].append([_opening(parts.get("fix") or f"{closed(note.title)} {parts['']}", 4)])
    return {name: tuple(filter(None, union(lines))) for name, lines in found.items()}


def _opening(text: str, most: int) -> str:
    """Whole sentences, and the first whatever its length."""
    kept = [closed(sentence) for sentence in statements(text)[:most] or [one_line(text)]]
    while len(kept) > 1 and sum(map(len, kept)) > _LINE_CHARACTERS:
        kept.pop()
    return " ".join(kept)
