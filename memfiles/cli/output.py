"""Printing: colour and progress on a terminal, plain lines in a pipe."""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterable
from typing import TextIO

import click

from memfiles.notes.note import Note
from memfiles.repo.text import harmless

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
    click.echo(harmless(text))


def _show(text: str, *, err: bool) -> None:
    """Names of files, authors and settings come from the repo too, and have not passed the gate."""
    pieces = re.split(_STYLE, text)
    pieces[::2] = map(harmless, pieces[::2])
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
