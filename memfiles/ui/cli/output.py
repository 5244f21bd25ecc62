"""Printing lines and notes: with colour and progress on a terminal, and plain in a pipe."""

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
from memfiles.notes.prose import cut
from memfiles.repo import git
from memfiles.repo.text import escape_controls, first_few
from memfiles.store.snapshot import random_ending

if TYPE_CHECKING:
    from memfiles.store.history import Shown

_KIND_COLOURS = {"correction": "red", "convention": "green", "decision": "blue", "skill": "magenta"}
_KIND_WIDTH = len("convention")
_MOST_ID_WIDTH = 24
_LABEL_WIDTH = 14
_MOST_PATHS = 3
# Work that ends sooner than this needs no progress line.
_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
# The styles that we use. None of them moves the cursor or hides text.
_STYLE = r"(\x1b\[(?:[0127]|27|3[1-6])m)"


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(text: str = "") -> None:
    """Print a part of the result, on stdout."""
    _print(text, err=False)


def remark(text: str) -> None:
    """Print what is for a person and no part of the result, on stderr."""
    _print(dim(text), err=True)


def warn(message: str) -> None:
    _print(f"{click.style('warning:', fg='yellow')} {message}", err=True)


def error(message: str) -> None:
    _print(f"{click.style('error:', fg='red', bold=True)} {message}", err=True)


def print_json(value: object) -> None:
    """Print a value as JSON, with a dataclass as its fields."""
    indent = 2 if sys.stdout.isatty() else None
    text = json.dumps(value, default=vars, ensure_ascii=False, indent=indent)
    click.echo(escape_controls(text))


def _print(text: str, *, err: bool) -> None:
    """Print a line with every control character escaped, but for our styles.

    Names of files, authors and settings come from the repo too, and have not passed the gate.
    """
    pieces = re.split(_STYLE, text)
    # Every second piece is a style.
    pieces[::2] = map(escape_controls, pieces[::2])
    stream = sys.stderr if err else sys.stdout
    click.echo("".join(pieces), err=err, color=has_colour(stream))


def dim(text: str) -> str:
    return click.style(text, dim=True)


def bold(text: str) -> str:
    return click.style(text, bold=True)


def count(number: int, noun: str) -> str:
    """Return a number with its noun, as "1 note" or "1,200 notes"."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def kind(note: Note, width: int = 0) -> str:
    """Return a note's kind, in its colour."""
    return click.style(note.kind.ljust(width), fg=_KIND_COLOURS.get(note.kind, "cyan"))


def body_lines(note: Note) -> list[str]:
    """Return the lines of a note's body, with its headings in bold."""
    return [bold(line) if line.startswith("## ") else line for line in note.body.split("\n")]


class ProgressLine:
    """A line on a terminal that counts up, and goes when the work is done. A total of 0 is not known yet."""

    def __init__(self) -> None:
        self._next_time = time.monotonic() + _QUIET_SECONDS
        self._is_shown = False

    def __call__(self, task: str, done: int, total: int) -> None:
        is_over = done == total or 0 < total < done
        if is_over and self._is_shown:
            click.echo("\r\x1b[K", nl=False, err=True)
            self._is_shown = False
        elif not is_over and time.monotonic() >= self._next_time and sys.stderr.isatty():
            click.echo(f"\r{task} {done:,}" + (f" of {total:,}" if total else ""), nl=False, err=True)
            self._next_time = time.monotonic() + _REDRAW_SECONDS
            self._is_shown = True


def print_table(notes: Sequence[Note]) -> None:
    """Print a line for each note. A pipe gets whole ids and tabs, and a terminal gets short ids and columns."""
    if not sys.stdout.isatty():
        for note in notes:
            say(f"{note.id}\t{note.kind}\t{note.title}{_marks(note)}")
        return
    ids = [short_id(note.id) for note in notes]
    width = min(max(map(len, ids), default=0), _MOST_ID_WIDTH)
    for name, note in zip(ids, notes, strict=True):
        day = (note.created or "")[:10]
        start = f"{name:<{width}}  {day:<10}"
        marks = _marks(note)
        gaps = 4
        title = _fit_line(note.title, used=len(start) + _KIND_WIDTH + len(marks) + gaps)
        say(f"{dim(start)}  {kind(note, _KIND_WIDTH)}  {title}{dim(marks)}")


def print_hits(notes: Sequence[Note], query: str) -> None:
    """Print each note with the passages that match a query."""
    from memfiles.search.snippets import highlights, passages, query_terms  # It loads Whoosh's stemmer.

    wanted = query_terms(query)
    for at, note in enumerate(notes):
        title = _highlighted(note.title, highlights(note.title, wanted))
        lines = [_highlighted(text, highlights(text, wanted)) for text in passages(note, wanted)]
        _print_entry(note, title, lines, first=at == 0)


def print_summaries(notes: Sequence[Note]) -> None:
    """Print each note with the parts that a push would give."""
    from memfiles.push.summary import summarize  # Most commands can do without it.

    for at, note in enumerate(notes):
        why = "Wrong because: " if note.kind == "correction" else "Why: "
        labels = {"text": "", "fix": "Fix: ", "tried": "Tried: ", "why": why, "when": "When: "}
        parts = summarize(note)
        lines = [getattr(note, "stops", "")]
        for name, label in labels.items():
            if parts[name] not in ("", f"{note.title}."):
                lines.append(label + parts[name])
        _print_entry(note, bold(note.title), lines, first=at == 0)


def print_note(note: "Shown", file: str) -> None:
    """Print one note whole: its title, its fields and its body."""
    say(bold(f"# {note.title}"))
    say()
    for name, value in _fields(note, file).items():
        label = dim(name.replace("_", " ").ljust(_LABEL_WIDTH))
        for text in _value_lines(value):
            say(f"{label}{text}")
    if note.body:
        say()
        say("\n".join(body_lines(note)))


def _fields(note: "Shown", file: str) -> dict[str, object]:
    fields: dict[str, object] = {"id": note.id, "kind": kind(note) + _marks(note), "file": file}
    shown_elsewhere = ("title", "body", "status", "origin", "pinned", *fields)
    for name, value in vars(note).items():
        if name not in shown_elsewhere:
            fields[name] = value
    if note.remind is False:
        fields["remind"] = "false"
    fields["counts"] = ", ".join(f"{name.replace('_', ' ')} {times:,}" for name, times in note.counts.items() if times)
    added = note.added
    if added:
        fields["added"] = f"by {added['author']} on {added['time'][:10]}, in {git.abbreviated(added['commit'])}"
    return fields


def _value_lines(value: object) -> list[str]:
    """Return a field's value as lines: one for each item of a mapping, and none if it is empty."""
    if isinstance(value, dict):
        lines = []
        for name, item in value.items():
            lines += [f"{name}: {text}" for text in _value_lines(item)]
        return lines
    if value in (None, (), "") or value is False:
        return []
    if isinstance(value, tuple):
        return [", ".join(value)]
    return [str(value)]


def _print_entry(note: Note, title: str, lines: Sequence[str], *, first: bool) -> None:
    if not first:
        say()
    say(title)
    for line in filter(None, lines):
        say(f"  {line}")
    facts = note.id + _marks(note)
    if note.paths:
        facts += f", about {first_few(note.paths, _MOST_PATHS)}"
    say(f"  {kind(note)} {dim(facts)}")


def _marks(note: Note) -> str:
    """Return what sets a note apart, to follow its title."""
    marks = []
    if note.status != "active":
        marks.append(note.status)
    if note.origin != "repo":
        marks.append(note.origin)
    if note.pinned:
        marks.append("pinned")
    return f" ({', '.join(marks)})" if marks else ""


def short_id(name: str) -> str:
    """Return the end of an id where that is enough, which it isn't for a pack's note."""
    if ":" in name:
        return name
    return random_ending(name) or name


def _highlighted(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        word = click.style(text[start:end], fg="yellow", bold=True)
        text = text[:start] + word + text[end:]
    return text


def _fit_line(text: str, used: int) -> str:
    """Return a text cut to the rest of the terminal's line."""
    room = max(shutil.get_terminal_size().columns - used, 20)
    if len(text) <= room:
        return text
    return cut(text, room - 1, "…")
