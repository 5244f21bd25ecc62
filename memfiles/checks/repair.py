"""A change that settles a finding, and making it in a note's own bytes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memfiles.checks.finding import Finding
from memfiles.errors import InvalidFileError
from memfiles.notes import markdown, parse
from memfiles.notes.edit import edit_note
from memfiles.notes.front_matter import read_header
from memfiles.repo import patterns
from memfiles.repo.text import Saved, decode
from memfiles.store.entry import Entry

# Where in a note's file a path or a link is written.


Place = tuple[int, int]

_KEY = re.compile(r"""["']?([A-Za-z][\w -]*)["']?\s*:""")


def place_in_key(text: str, key: str, value: str) -> list[Place]:
    """The line and column of each item of a front matter key that is `value`, however it is dressed."""
    item = re.compile(rf"""(?:^|(?<=[\s\[,:"']))(?:\./|/)?({re.escape(value)})(?:/|\.md)?(?=\s*(?:$|[\],}}"'])|\s+#)""")
    return [
        (number, found.start(1))
        for number, line in _lines_of(text, key)
        for found in item.finditer(re.sub(r"(?:^|\s)#.*", "", line))
    ]


def in_wikilinks(text: str, target: str) -> list[Place]:
    lines = text.split("\n")
    start = markdown.front_matter_end(lines)
    link = re.compile(rf"``.{{1,500}}?``|`[^`]*`|\[\[({re.escape(target)})(?:\.md)? *[\]|#]")
    return [
        (number, found.start(1))
        for number, (line, code) in enumerate(
            zip(lines[start:], markdown.fenced(lines[start:]), strict=True), start + 1
        )
        for found in link.finditer(line)
        if found[1] and not code
    ]


def line_of(text: str, key: str, value: str) -> int:
    """The line of a value or, failing that, of its key."""
    return next(iter([*place_in_key(text, key, value), *_lines_of(text, key)]), (1,))[0]


def title_line(text: str) -> int:
    lines = text.split("\n")
    start = markdown.front_matter_end(lines)
    return next((number for number, line in enumerate(lines[start:], start + 1) if line.strip()), 1)


def _lines_of(text: str, key: str) -> Iterator[tuple[int, str]]:
    lines = text.split("\n")
    inside = False
    for number, line in enumerate(lines[: max(markdown.front_matter_end(lines) - 1, 0)], 1):
        if opens := _KEY.match(line):
            inside = re.sub(r"[- ]", "_", opens[1].strip().lower()) == key
        if inside:
            yield number, line


FIX = "run `memfiles check --fix`"


class Repair(NamedTuple):
    """Write `new` for `old`: in a front matter key, or else at these places in the text."""

    entry: Entry
    old: str
    new: tuple[str, ...]
    key: str = ""
    at: tuple[Place, ...] = ()


Problem = tuple[Finding, Repair | None]


def repaired(data: bytes, file: str, repairs: Sequence[Repair]) -> bytes:
    """The text goes first, since a changed key may move its lines."""
    data = _swapped(data, file, [(place, repair.old, repair.new[0]) for repair in repairs for place in repair.at])
    for repair in repairs:
        if repair.key:
            data = _with_key_changed(data, file, repair)
    return data


def _swapped(data: bytes, file: str, swaps: list[tuple[Place, str, str]]) -> bytes:
    saved = Saved(data, file)
    lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", saved.text)
    for (number, column), old, new in sorted(set(swaps), reverse=True):
        line = "".join(lines[number - 1 : number])
        if line.startswith(old, column):
            lines[number - 1] = line[:column] + new + line[column + len(old) :]
    return saved.encode("".join(lines))


def _with_key_changed(data: bytes, file: str, repair: Repair) -> bytes:
    """In place where that reads back as meant, which keeps quotes and comments. Otherwise the item is written anew."""
    written, read = _value(data, file, repair.key), parse.READERS[repair.key]
    if not written:
        return data
    if repair.key == "paths":
        items = [(item, patterns.normalize(item) == repair.old) for item in parse.items(written)]
        wanted: object = list(dict.fromkeys(new for item, hit in items for new in (repair.new if hit else (item,))))
    elif repair.key == "links":
        wanted = {
            kind: list(dict.fromkeys(repair.new[0] if target == repair.old else target for target in targets))
            for kind, targets in parse.links(written).items()
        }
    else:
        wanted = repair.new[0]
    text = decode(data, file)
    swaps = [(place, repair.old, repair.new[0]) for place in place_in_key(text, repair.key, repair.old)]
    swapped = _swapped(data, file, swaps)
    repeats = repair.key == "paths" and place_in_key(text, repair.key, repair.new[0])
    try:
        if not repeats and read(_value(swapped, file, repair.key)) == read(wanted):
            return swapped
    except (InvalidFileError, ValueError):
        pass
    return edit_note(data, file, {repair.key: wanted})


def _value(data: bytes, file: str, name: str) -> object:
    key = read_header(decode(data, file), file).keys.get(name)
    return key.value if key else None
