"""Printing: colour and progress on a terminal, plain lines in a pipe."""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TextIO

import click

from memfiles.notes.note import Note
from memfiles.repo.text import escape_controls

if TYPE_CHECKING:
    from memfiles.results import Shown

_KIND_COLOURS = {"correction": "red", "convention": "green", "decision": "blue", "skill": "magenta"}
# Work that ends sooner than this needs no progress line.
_QUIET_SECONDS = 0.5
# The styles that we use. None of them moves the cursor or hides text.
_STYLE = r"(\x1b\[(?:[0127]|27|3[1-6])m)"


def colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(text: str = "") -> None:
    _show(text, err=False)


def remark(text: str) -> None:
    """For a person, beside the result."""
    _show(dim(text), err=True)


def warn(message: str) -> None:
    _show(f"{click.style('warning:', fg='yellow')} {message}", err=True)


def error(message: str) -> None:
    _show(f"{click.style('error:', fg='red', bold=True)} {message}", err=True)


def print_json(value: object) -> None:
    """Dataclasses print as their fields."""
    text = json.dumps(value, default=vars, ensure_ascii=False, indent=2 if sys.stdout.isatty() else None)
    click.echo(escape_controls(text))


def _show(text: str, *, err: bool) -> None:
    """Names of files, authors and settings come from the repo too, and have not passed the gate."""
    pieces = re.split(_STYLE, text)
    pieces[::2] = map(escape_controls, pieces[::2])
    click.echo("".join(pieces), err=err, color=colour(sys.stderr if err else sys.stdout))


def dim(text: str) -> str:
    return click.style(text, dim=True)


def bold(text: str) -> str:
    return click.style(text, bold=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def highlighted(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + click.style(text[start:end], fg="yellow", bold=True) + text[end:]
    return text


def fitted(text: str, used: int) -> str:
    """Cut to the rest of the terminal's line. A pipe gets all of it."""
    room = max(shutil.get_terminal_size().columns - used, 20)
    return text[: room - 1] + "…" if sys.stdout.isatty() and len(text) > room else text


def kind(note: Note, width: int = 0) -> str:
    return click.style(note.kind.ljust(width), fg=_KIND_COLOURS.get(note.kind, "cyan"))


def marks(note: Note) -> str:
    """What sets a note apart, after its title."""
    found = [note.status] * (note.status != "active") + [note.origin] * (note.origin != "repo")
    found += ["pinned"] * note.pinned
    return f" ({', '.join(found)})" if found else ""


class Progress:
    """A line on a terminal that counts up, and goes when the work is done."""

    def __init__(self) -> None:
        self._next = time.monotonic() + _QUIET_SECONDS
        self._shown = False

    def __call__(self, task: str, done: int, total: int) -> None:
        if done >= total and self._shown:
            click.echo("\r\x1b[K", nl=False, err=True)
            self._shown = False
        elif done < total and time.monotonic() >= self._next and sys.stderr.isatty():
            click.echo(f"\r{task} {done:,} of {total:,}", nl=False, err=True)
            self._next, self._shown = time.monotonic() + 0.1, True


# Notes as a person, or an agent at a shell, reads them.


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
    from memfiles.search.snippets import highlights, passages, query_terms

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
