"""A note as the labelled parts that a reviewer compares."""

from memfiles.notes.markdown import fenced, heading
from memfiles.notes.note import Content
from memfiles.review.text import literal

Parts = dict[str, str]

TITLE = "title"
# True of the note's record and not of its rule, so worth a look only when an edit changes them.
BOOKKEEPING = ("created", "source", "keywords", "links")


def parts(note: Content) -> Parts:
    facts = {
        "kind": note.kind,
        "paths": ", ".join(map(literal, note.paths)),
        "pinned": "yes" * note.pinned,
        **{f"{kind} guard": literal(pattern) for kind, pattern in note.guard.items()},
        "valid from": _time(note.valid_from),
        "valid until": _time(note.valid_until),
        "superseded by": note.superseded_by,
        "supersedes": ", ".join(note.supersedes),
        "reason": note.reason,
        "context": note.context,
        "tags": ", ".join(note.tags),
        "keywords": ", ".join(note.keywords),
        "links": "; ".join(f"{kind.replace('_', ' ')} {', '.join(ids)}" for kind, ids in note.links.items()),
        "confidence": None if note.confidence is None else f"{note.confidence:g}",
        "outcome": note.outcome,
        "source": note.source,
        "created": _time(note.created),
    }
    return {TITLE: note.title} | _sections(note.body) | {label: text for label, text in facts.items() if text}


def _sections(body: str) -> Parts:
    """Only the usual headings become labels. Any other is the note's own wording, and stays in its text."""
    found: dict[str, list[str]] = {"text": []}
    label = "text"
    lines = body.split("\n")
    for line, is_code in zip(lines, fenced(lines), strict=True):
        name = line.lstrip("# ").strip().lower() if not is_code and heading(line) else ""
        if name in ("tried", "wrong because", "fix", "trigger", "why", "when", "avoid", "steps") and name not in found:
            label = name
            found[label] = []
        else:
            found[label].append(line)
    return {label: text for label, lines in found.items() if (text := "\n".join(lines).strip())}


def _time(stamp: str | None) -> str:
    return (stamp or "").removesuffix("T00:00:00Z")
