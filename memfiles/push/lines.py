"""A note as one line, rendered and gated once for each version of it."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from memfiles.notes.markdown import sections
from memfiles.notes.note import Note
from memfiles.notes.prose import closed, introduces, sentences, statements
from memfiles.push.templates import Templates
from memfiles.push.tokens import estimate
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

_MOST_PATHS = 2
_RULES = ("convention", "correction", "skill")


class Line(NamedTuple):
    entry: Entry
    text: str
    tokens: int


class Lines:
    """`labels` gives the words that warn an agent about a note, such as "unreviewed", and `room` its tokens."""

    def __init__(
        self,
        snapshot: Snapshot,
        templates: Templates,
        labels: Callable[[Entry], Sequence[str]] = lambda _: (),
        *,
        template: str = "line.md.j2",
        room: Callable[[Entry], int | None] = lambda _: None,
    ) -> None:
        self._template = template
        self._room = room
        self.snapshot = snapshot
        self.templates = templates
        self._labels = labels
        self._known: dict[str, Line | None] = {}

    def of(self, entry: Entry) -> Line | None:
        """None if the line is empty, or if its sentences are a threat once they stand together."""
        if entry.key not in self._known:
            text, tokens = self.snapshot.cache.result(self.source(entry), lambda: self.render(entry))
            self._known[entry.key] = Line(entry, text, tokens) if text else None
        return self._known[entry.key]

    def source(self, entry: Entry) -> str:
        """All that the note's line depends on."""
        version, short_id = self.templates.version(self._template), self.snapshot.short_id(entry)
        return f"line {version} {entry.key} {short_id} {list(self._labels(entry))} {self._room(entry)}"

    def render(self, entry: Entry) -> tuple[str, int]:
        """The text and its tokens, without the cache."""
        from memfiles.notes.gate import scan
        from memfiles.notes.prose import one_line
        from memfiles.push.tokens import estimate

        note = self.snapshot.note(entry)
        paths = [f"`{path}`" for path in entry.paths]
        if note.kind not in _RULES:
            # Paths limit where a rule applies. For anything else they are only where to look.
            paths = []
        elif len(paths) > _MOST_PATHS:
            paths[_MOST_PATHS - 1 :] = ["…"]
        variables = {"id": self.snapshot.short_id(entry), "kind": note.kind, "paths": paths, "tags": note.tags}
        variables |= {
            "labels": list(self._labels(entry)),
            "date": (note.created or "")[:10],
            "outcome": note.outcome or "",
        }
        text = scan.defuse(
            one_line(self.templates.render(self._template, summarize(note, self._room(entry)) | variables))
        )
        if any(threat.fingerprint not in self.snapshot.config.allow for threat in scan.scan(text)):
            return "", 0
        return text, estimate(text + "\n")


# Which sentences of a note make its line.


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
_COMMENT = re.compile(r"&lt;!--[^<>]{0,2000}?-->")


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
