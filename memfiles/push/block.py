"""Fitting lines into a number of tokens."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from memfiles.push.budget import MOST_MISSES
from memfiles.push.lines import Line, Lines
from memfiles.push.tokens import estimate
from memfiles.store.entry import Entry


@dataclass(frozen=True)
class Block:
    """What an agent is told. `omitted` counts the notes that were left out."""

    text: str
    tokens: int
    ids: tuple[str, ...]
    omitted: int


class Section(NamedTuple):
    """Notes in their order of priority. The first `reserved` of them are placed before any sharing out."""

    name: str
    entries: Sequence[Entry]
    share: int
    reserved: int = 0


Chosen = dict[str, list[Line]]
Frame = Callable[[dict[str, list[str]], int], str]


def fill(
    sections: Sequence[Section], lines: Lines, frame: Frame, *, budget: int, among: Sequence[Entry], by_id: bool = False
) -> Block:
    """`sections` come most important first. `frame` gets their lines, and how many of `among` are out."""
    empty = {section.name: [""] if section.entries else [] for section in sections}
    chosen = _choose(sections, lines, budget - estimate(frame(empty, len(among))))
    while True:
        order = (lambda line: lines.snapshot.id(line.entry)) if by_id else (lambda _: "")
        shown = {section.name: sorted(chosen[section.name], key=order) for section in sections}
        ids = tuple(lines.snapshot.id(line.entry) for section in shown.values() for line in section)
        placed = {line.entry.key for section in shown.values() for line in section}
        omitted = len(among) - len(placed.intersection(map(attrgetter("key"), among)))
        text = frame({name: [line.text for line in section] for name, section in shown.items()}, omitted)
        if (tokens := estimate(text)) <= budget:
            return Block(text, tokens, ids, omitted)
        if not ids:
            return Block("", 0, (), len(among))
        # A repo's own frame may spend tokens on each line.
        next(chosen[section.name] for section in reversed(sections) if chosen[section.name]).pop()


def _choose(sections: Sequence[Section], lines: Lines, room: int) -> Chosen:
    chosen: Chosen = {}
    for section in sections:
        chosen[section.name] = list(_take(section.entries[: section.reserved], lines, room))
        room -= _cost(chosen[section.name])
    rest = {section.name: section.entries[section.reserved :] for section in sections}
    wants = {name: _want(entries, lines, room) for name, entries in rest.items()}
    # The modest go first and leave their change to the others. Each section is filled once, in its own
    # order, so a note at the end of it can't take the place of one before.
    order = {section.name: at for at, section in enumerate(sections)}
    pending = sorted(sections, key=lambda section: (wants[section.name] / section.share, -order[section.name]))
    for at, section in enumerate(pending):
        allowance = room * section.share // sum(other.share for other in pending[at:])
        taken = list(_take(rest[section.name], lines, allowance))
        chosen[section.name] += taken
        room -= _cost(taken)
    return chosen


def _take(entries: Sequence[Entry], lines: Lines, room: int) -> Iterator[Line]:
    misses = 0
    for entry in entries:
        if room <= 0 or misses >= MOST_MISSES:
            return
        line = lines.of(entry)
        if line and line.tokens <= room:
            room -= line.tokens
            misses = 0
            yield line
        else:
            misses += 1


def _want(entries: Sequence[Entry], lines: Lines, room: int) -> int:
    """The tokens that all of these would take, counted no further than `room`."""
    want = 0
    for entry in entries:
        if want >= room:
            break
        line = lines.of(entry)
        want += line.tokens if line and line.tokens <= room else 0
    return min(want, room)


def _cost(chosen: Sequence[Line]) -> int:
    return sum(line.tokens for line in chosen)
