"""Which sentences of a note make its line."""

import re
from collections.abc import Iterator

from memfiles.notes.markdown import sections
from memfiles.notes.note import Note
from memfiles.notes.prose import closed, introduces, sentences, statements
from memfiles.push.tokens import estimate
from memfiles.repo.regex import lazy

PARTS = ("title", "text", "fix", "tried", "why", "when")

# Room for a rule and its reason, or a fix and the mistake, while a block of 500 still holds a dozen notes.
_TOKENS = 60
_CORRECTION_TOKENS = 85
# A title of up to this many characters is never shortened: its second sentence is often the exception to its first.
_WHOLE_TITLE = 200

# The sections that each part is taken from, under the names that people give them. The first that a note has serves.
_HEADINGS = {
    "text": ("decision", "decision outcome", "rule", ""),
    "fix": ("fix", "solution", "resolution", "instead", "do instead"),
    "tried": ("tried", "mistake"),
    "why": ("wrong because", "why", "reason", "rationale", "problem", "cause"),
    "when": ("when",),
}
# Sections that tell an agent nothing to do.
_ASIDES = ("trigger", "record", "evidence", "source", "sources", "references", "links", "see also", "history", "status")
# The gate has disarmed its opening.
_COMMENT = lazy(r"&lt;!--[^<>]{0,2000}?-->")


def summarize(note: Note, room: int | None = None) -> dict[str, str]:
    """Each part has the first few of its sentences. The most needed are taken whatever their length."""
    available = _sentences(note)
    room = room or (_CORRECTION_TOKENS if note.kind == "correction" else _TOKENS)
    taken: dict[str, list[str]] = {part: [] for part in PARTS}
    full: set[str] = set()
    for part, needed in _by_importance(note.kind, available):
        if part in full or len(taken[part]) == len(available[part]):
            continue
        sentence = closed(available[part][len(taken[part])])
        if needed or estimate(sentence) <= room:
            taken[part].append(sentence)
            room -= estimate(sentence)
        else:
            # What follows a dropped sentence may depend on it.
            full.update((part, "text") if part == "title" else (part,))
    for part in full:
        # A first step without its second would only mislead.
        if len(taken[part]) > (part != "text") and re.match(r"First\b", taken[part][-1]):
            taken[part].pop()
    return {part: " ".join(chosen) for part, chosen in taken.items()}


def _by_importance(kind: str, available: dict[str, list[str]]) -> Iterator[tuple[str, bool]]:
    yield "title", True
    yield "fix", True
    if kind == "correction" and not available["fix"]:
        # It was written without sections, so its text is all the fix there is.
        yield "text", True
    # All of the fix comes before the mistake, and the first reason before the rest of the text.
    for part in ("title", "fix", "why", "tried", "text", "when", "why", "tried"):
        count = 1 if part in ("why", "tried") else min(len(available[part]), 20)
        yield from [(part, False)] * count


def _sentences(note: Note) -> dict[str, list[str]]:
    found = sections(_COMMENT.sub("", note.body))
    parts = {
        part: statements(next((found[name] for name in names if found.get(name)), ""))
        for part, names in _HEADINGS.items()
    }
    parts["title"] = sentences(note.title)
    if note.kind == "skill":
        return {**{part: [] for part in PARTS}, "title": parts["title"], "when": parts["when"][:1]}
    if note.kind in ("convention", "correction"):
        # A heading such as "Don't" is part of what stands below it, so the two are taken together or not at all.
        known = {*_ASIDES, *(name for names in _HEADINGS.values() for name in names)}
        others = ((name, text) for name, text in found.items() if name not in known and text)
        parts["text"] += [" ".join(statements(f"{name.capitalize()}:\n\n{text}")) for name, text in others]
    if introduces(note.title):
        parts["title"], parts["text"] = statements(f"{note.title}\n\n{found['']}") or parts["title"], []
    title = _plain(note.title)
    for part in ("text", "fix"):
        # The title of a note without a heading is its first line, which may be half a sentence.
        opening = _plain(" ".join(parts[part][: len(parts["title"]) + 1]))
        if title and opening.startswith(title) and not opening[len(title) :][:1].isalnum():
            # A fix keeps all of its sentences, and then needs no title.
            parts["title"] = [parts[part].pop(0)] if part == "text" else []
    said = {_plain(sentence) for sentence in parts["title"]}
    for part in ("why", "tried"):
        parts[part] = [sentence for sentence in parts[part] if _plain(sentence) not in said]
    if 0 < len(" ".join(parts["title"])) <= _WHOLE_TITLE:
        parts["title"] = [" ".join(parts["title"])]
    return parts


def _plain(sentence: str) -> str:
    return sentence.casefold().strip(" .。*_")
