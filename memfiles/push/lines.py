"""A note as one line, rendered and gated once for each version of it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memfiles.push.templates import Templates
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
        from memfiles.notes.prose import one_line
        from memfiles.push.summary import summarize
        from memfiles.push.tokens import estimate
        from memfiles.safety import gate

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
        text = gate.defuse(
            one_line(self.templates.render(self._template, summarize(note, self._room(entry)) | variables))
        )
        if any(threat.fingerprint not in self.snapshot.config.allow for threat in gate.scan(text)):
            return "", 0
        return text, estimate(text + "\n")
