"""What the index holds of a note."""

from collections import defaultdict

from memfiles.notes.markdown import SECTIONS, sections
from memfiles.notes.note import Note
from memfiles.recall import weights
from memfiles.recall.analysis import terms


def weighted_terms(note: Note) -> dict[str, float]:
    """BM25F: a term's counts in the parts of a note are weighted and added up before they are scored."""
    parts = [
        # A note without a heading has its first line as a title, which says no more than any other line.
        ("" if note.body.startswith(note.title[:80]) else note.title, weights.TITLE),
        (" ".join((*note.tags, *note.keywords)), weights.LABELS),
        (" ".join(note.paths), weights.PATHS),
        (note.context or "", 1.0),
    ]
    for name, text in sections(note.body).items():
        weight = weights.SITUATION if name in ("trigger", "tried", "when") else 1.0
        # Every correction has the same headings, which would make "fix" match them all.
        parts.append((text if name in SECTIONS else f"{name}\n{text}", weight))
    weighted: dict[str, float] = defaultdict(float)
    for text, weight in parts:
        for term in terms(text):
            weighted[term] += weight
    return weighted
