"""Where a value stands in a note's file, and changing it there to settle a finding.

A push loads this module with `staleness`, so the modules that load YAML are imported where they are used.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from memfiles.checks.finding import Finding
from memfiles.errors import InvalidFileError
from memfiles.notes import markdown
from memfiles.repo import patterns
from memfiles.repo.text import Saved, decode, lines_with_ends
from memfiles.store.entry import Entry

if TYPE_CHECKING:
    from memfiles.notes.front_matter import Key

RUN_FIX = "run `memfiles check --fix`"

# An item of a YAML value, with or without quotes, a leading `./`, and a trailing slash or `.md`.
_ITEM = r"""(?:^|(?<=[\s\[,:"']))(?:\./|/)?({value})(?:/|\.md)?(?=\s*(?:$|[\],}}"'])|\s+#)"""
_YAML_COMMENT = r"(?:^|\s)#.*"
# Code spans come first, so that a link inside one is passed over.
_WIKILINK = r"``.{{1,500}}?``|`[^`]*`|\[\[({target})(?:\.md)? *[\]|#]"


class Place(NamedTuple):
    """A place in a note's file. Lines count from 1, and columns from 0."""

    line: int
    column: int


class Repair(NamedTuple):
    """Write `new` for `old` in a front matter `key`, at `places` in the text, or both."""

    entry: Entry
    old: str
    new: tuple[str, ...]
    key: str = ""
    places: tuple[Place, ...] = ()


class Fixable(NamedTuple):
    """A finding that `--fix` can settle. Once it has, `fixed` is shown, which gives the cause and no advice.

    The block needs no `repair`, since it is written anew.
    """

    finding: Finding
    fixed: Finding
    repair: Repair | None


def fixable(cause: Finding, advice: str, repair: Repair | None = None) -> Fixable:
    """Return the Fixable for a finding whose message so far gives only the cause."""
    return Fixable(replace(cause, message=f"{cause.message}; {advice}"), cause, repair)


def places_in_key(text: str, key: str, value: str) -> list[Place]:
    """Return the place of each item of a front matter key that is `value`, however it is written."""
    found = _key(text, key)
    if not found:
        return []
    item = re.compile(_ITEM.format(value=re.escape(value)))
    lines = text.split("\n")[found.start : found.end]
    places = []
    for number, line in enumerate(lines, found.start + 1):
        for match in item.finditer(re.sub(_YAML_COMMENT, "", line)):
            places.append(Place(number, match.start(1)))
    return places


def places_in_wikilinks(text: str, target: str) -> list[Place]:
    """Return the place of each `[[target]]` in a note's body, outside code."""
    link = re.compile(_WIKILINK.format(target=re.escape(target)))
    lines = text.split("\n")
    start = markdown.front_matter_end(lines)
    in_code = markdown.fenced(lines[start:])
    places = []
    for at, line in enumerate(lines[start:]):
        if in_code[at]:
            continue
        for match in link.finditer(line):
            if match[1]:
                places.append(Place(start + at + 1, match.start(1)))
    return places


def line_of(text: str, key: str, value: str) -> int:
    """Return the line of a value in the front matter or, failing that, of its key, or else 1."""
    places = places_in_key(text, key, value)
    if places:
        return places[0].line
    found = _key(text, key)
    return found.start + 1 if found else 1


def title_line(text: str) -> int:
    """Return the first line of a note's body that isn't blank."""
    lines = text.split("\n")
    start = markdown.front_matter_end(lines)
    for number, line in enumerate(lines[start:], start + 1):
        if line.strip():
            return number
    return 1


def repaired(data: bytes, file: str, repairs: Sequence[Repair]) -> bytes:
    """Return a note's bytes with the repairs made. The text goes first, since a changed key may move its lines."""
    data = _replaced_in_place(data, file, repairs)
    for repair in repairs:
        if repair.key:
            data = _with_key_changed(data, file, repair)
    return data


def _key(text: str, name: str) -> Key | None:
    from memfiles.notes.front_matter import read_header  # Loads YAML.

    try:
        return read_header(text, "").keys.get(name)
    except InvalidFileError:  # The file has been broken since it was parsed.
        return None


def _value(data: bytes, file: str, name: str) -> object:
    from memfiles.notes.front_matter import split  # Loads YAML.

    values, _ = split(decode(data, file), file)
    return values.get(name)


def _replaced_in_place(data: bytes, file: str, repairs: Sequence[Repair]) -> bytes:
    """Return the bytes with each repair's first new value at its places, where the old one still stands."""
    changes: set[tuple[Place, str, str]] = set()
    for repair in repairs:
        changes.update((place, repair.old, repair.new[0]) for place in repair.places)
    saved = Saved(data, file)
    lines = dict(enumerate(lines_with_ends(saved.text), 1))
    # From the end, so that no change moves the place of another.
    for (number, column), old, new in sorted(changes, reverse=True):
        line = lines.get(number, "")
        if line.startswith(old, column):
            lines[number] = line[:column] + new + line[column + len(old) :]
    return saved.encode("".join(lines.values()))


def _with_key_changed(data: bytes, file: str, repair: Repair) -> bytes:
    """Change a key in place if that reads back as meant, which keeps quotes and comments, or else write it anew."""
    from memfiles.notes import parse  # Loads YAML.
    from memfiles.notes.edit import edit_note

    written = _value(data, file, repair.key)
    if not written:
        return data
    wanted = _wanted_value(written, repair)
    text = decode(data, file)
    places = places_in_key(text, repair.key, repair.old)
    changed = _replaced_in_place(data, file, [repair._replace(places=tuple(places))])
    would_repeat = repair.key == "paths" and places_in_key(text, repair.key, repair.new[0])
    read = parse.READERS[repair.key]
    try:
        if not would_repeat and read(_value(changed, file, repair.key)) == read(wanted):
            return changed
    except (InvalidFileError, ValueError):
        pass
    return edit_note(data, file, {repair.key: wanted})


def _wanted_value(written: object, repair: Repair) -> object:
    """Return what a key should hold after a repair, with no item twice."""
    from memfiles.notes import parse  # Loads YAML.

    if repair.key == "paths":
        paths: list[str] = []
        for path in parse.items(written):
            paths += repair.new if patterns.normalize(path) == repair.old else [path]
        return list(dict.fromkeys(paths))
    if repair.key == "links":
        links = {}
        for kind, old_targets in parse.links(written).items():
            targets = [repair.new[0] if target == repair.old else target for target in old_targets]
            links[kind] = list(dict.fromkeys(targets))
        return links
    return repair.new[0]
