"""Notes as a person, or an agent at a shell, reads them."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memfiles.cli.output import bold, dim, fitted, highlighted, kind, marks, say
from memfiles.notes.note import Note

if TYPE_CHECKING:
    from memfiles.results import Shown

_KIND_WIDTH = len("convention")
_MOST_PATHS = 3


def print_table(notes: Sequence[Note]) -> None:
    """A pipe gets whole ids and tabs. A terminal gets columns, and the end of an id where that is enough."""
    if not sys.stdout.isatty():
        for note in notes:
            say(f"{note.id}\t{note.kind}\t{note.title}{marks(note)}")
        return
    from memfiles.store.snapshot import random_ending

    names = [note.id if ":" in note.id else random_ending(note.id) or note.id for note in notes]
    width = min(max(map(len, names), default=0), 24)
    for name, note in zip(names, notes, strict=True):
        start = f"{name:<{width}}  {(note.created or '')[:10]:<10}"
        title = fitted(note.title, len(start) + _KIND_WIDTH + len(marks(note)) + 4)
        say(f"{dim(start)}  {kind(note, _KIND_WIDTH)}  {title}{dim(marks(note))}")


def print_hits(notes: Sequence[Note], query: str) -> None:
    from memfiles.recall.snippets import highlights, passages, query_terms

    wanted = query_terms(query)
    for at, note in enumerate(notes):
        title, *lines = (highlighted(text, highlights(text, wanted)) for text in (note.title, *passages(note, wanted)))
        _print_entry(note, title, lines, first=not at)


def print_summaries(notes: Sequence[Note]) -> None:
    from memfiles.push.summary import summarize

    for at, note in enumerate(notes):
        why = "Wrong because: " if note.kind == "correction" else "Why: "
        labels = {"text": "", "fix": "Fix: ", "tried": "Tried: ", "why": why, "when": "When: "}
        parts = summarize(note)
        lines = [label + parts[part] for part, label in labels.items() if parts[part] not in ("", f"{note.title}.")]
        _print_entry(note, bold(note.title), lines, first=not at)


def print_note(note: "Shown", file: str) -> None:
    say(bold(f"# {note.title}"))
    say()
    hidden = ("title", "body", "file", "id", "kind", "status", "origin")
    facts = {"id": note.id, "kind": kind(note) + marks(note), "file": file}
    facts |= {name: value for name, value in vars(note).items() if name not in (*hidden, "pinned")}
    if note.added:
        facts["added"] = f"by {note.added['author']} on {note.added['time'][:10]}, in {note.added['commit'][:12]}"
    for name, value in facts.items():
        for text in _values(value):
            say(f"{dim(name.replace('_', ' ').ljust(14))}{text}")
    if note.body:
        say()
        say("\n".join(bold(line) if line.startswith("## ") else line for line in note.body.split("\n")))


def _print_entry(note: Note, title: str, lines: Sequence[str], *, first: bool) -> None:
    if not first:
        say()
    say(title)
    for line in filter(None, lines):
        say(f"  {line}")
    paths = ", ".join(note.paths[:_MOST_PATHS]) + (", …" if len(note.paths) > _MOST_PATHS else "")
    say(f"  {kind(note)} {dim(note.id + marks(note) + (f', about {paths}' if paths else ''))}")


def _values(value: object) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}: {text}" for name, item in value.items() for text in _values(item)]
    if isinstance(value, tuple):
        return [", ".join(value)] if value else []
    return [] if value is None else [str(value)]
