"""What several sessions have each found out."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memfiles.checks import claims
from memfiles.consolidation.episodes import condense, episodes
from memfiles.consolidation.nearness import Nearness
from memfiles.consolidation.phrases import bullets, digest, phrase
from memfiles.consolidation.plan import Plan, union
from memfiles.notes.likeness import TWIN_OVERLAP, overlap
from memfiles.notes.markdown import sections
from memfiles.notes.note import Content, Note
from memfiles.notes.prose import statements

_LATEST_SESSIONS = 500
_FEWEST_WORDS = 4
# The share of their words that two tellings of one fact have in common.
_SAME_FACT = 0.6
# What was done, or is left to do, is no fact about the project.
_PROGRESS = re.compile(r"(?i)(?:\w{2,}ed|ran|made|wrote|built|still failing|next|todo|done)\b|\(withheld\)")


def gather_facts(plan: Plan) -> None:
    for group in plan.once("facts", lambda: _recurring(plan)):
        sessions = [plan.notes[name] for name in union([told.file] for told in group)]
        title, *others = union([told.title.removesuffix(".")] for told in group)
        body = f"{phrase('fact', count=len(sessions))}\n{bullets(others[:3])}"
        key, reason = f"fact-{digest(claims.words(title))}", f"{len(sessions)} sessions found it"
        condense(plan, key, Content(kind="memory", title=title, body=body), sessions, reason, private=False)


def _recurring(plan: Plan) -> list[list[Note]]:
    """Each telling is a note of one sentence, whose `file` is its session's id."""
    told = [
        replace(note, id=f"{note.id} {at}", file=note.id, title=sentence, body="", origin="")
        for note, _ in episodes(plan)[-_LATEST_SESSIONS:]
        for at, sentence in enumerate(_findings(note))
    ]
    by_id = {note.id: note for note in told}
    firsts: dict[str, str] = {}
    for old, new, _ in reversed(Nearness(told).pairs):
        first, note = by_id[firsts.get(old, old)], by_id[new]
        if overlap(claims.gist(first.title), claims.gist(note.title)) >= _SAME_FACT and not claims.differ(first, note):
            firsts.setdefault(new, first.id)
    groups: dict[str, list[Note]] = {}
    for name, start in firsts.items():
        groups.setdefault(start, [by_id[start]]).append(by_id[name])
    found = [group for group in groups.values() if len({note.file for note in group}) > 1]
    # A note that has ended counts too: a person has judged that fact already.
    known = [claims.gist(note.title) for note in plan.before.values() if found and note.kind != "session"]
    return [group for group in found if all(overlap(claims.gist(group[0].title), k) < TWIN_OVERLAP for k in known)]


def _findings(session: Note) -> Iterator[str]:
    parts = sections(session.body)
    for sentence in statements(parts.get("observations", "")) + statements(parts[""]):
        if len(claims.words(sentence)) >= _FEWEST_WORDS and not _PROGRESS.match(sentence):
            yield sentence
