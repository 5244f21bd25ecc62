"""What a format is given, and what it gives back."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

from memfiles.errors import InvalidFileError
from memfiles.notes import dates, parse
from memfiles.notes.compose import new_id
from memfiles.notes.note import Content
from memfiles.notes.prose import one_line


@dataclass(frozen=True)
class Source:
    """A file's text. `file` starts at the repo root, or is a bare name if the file is `outside` the repo."""

    file: str
    text: str
    now: str
    outside: bool = False


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A note to be, from `line` of its source.

    `seed` is whatever makes it the same note on a later run, and `stem` has other words for its id.
    It is left out when a note with one of the `broader` seeds says the same for more of the repo.

    `content.links`, `content.superseded_by` and `supersedes` hold the source's own references, which are
    looked up among the `names` of other entries. An `exact` entry is taken as it is, and keeps its `id`
    and its `place` in the store.
    """

    content: Content
    line: int
    seed: str = ""
    stem: str | None = None
    broader: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    id: str | None = None
    place: str | None = None
    exact: bool = False
    private: bool = False


@dataclass(frozen=True)
class Include:
    """An `@file` line, by which an instruction file pulls in another. `file` starts at the repo root."""

    file: str
    line: int


@dataclass(frozen=True)
class Problem:
    """A warning about a line: the cause and the fix. `lost` says that a record was skipped for it."""

    line: int
    text: str
    lost: bool = True


Found = Entry | Include | Problem


# Ids that come out the same on every run, so that nothing is imported twice.


def identify(entries: list[Entry]) -> list[Entry]:
    """The entries with their ids. Two get the same one only if they are the same note."""
    seeds: dict[str, str] = {}
    named = []
    for entry in entries:
        name, salt = entry.id or _id(entry, entry.seed), ""
        # Some file systems ignore case.
        while seeds.setdefault(name.lower(), entry.seed) != entry.seed:
            salt += "+"
            name = _id(entry, entry.seed + salt)
        named.append(replace(entry, id=name))
    return named


def is_covered(entry: Entry, ids: Collection[str]) -> bool:
    """Whether one of `ids` says what `entry` does, for more of the repo."""
    return any(_id(entry, seed) in ids for seed in entry.broader)


def _id(entry: Entry, seed: str) -> str:
    stem = (entry.stem or entry.content.title)[:500]
    seed = seed.encode(errors="replace").decode()
    letters = [char for char in stem if char.isalpha()]
    if 2 * sum(char.isascii() for char in letters) <= len(letters):
        # A slug keeps only ASCII, and five characters alone would not tell a thousand notes apart.
        stem = f"{hashlib.sha256(seed.encode()).hexdigest()[-6:]} {stem}"
    return new_id(stem, seed=seed)


# JSON records, each with its line, and their fields checked as they are read.


Record = dict[str, Any]

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s,:]*")


def load(text: str, file: str, first_line: int = 1) -> object:
    if not text.strip():
        raise InvalidFileError(file, first_line, "the file is empty; export it again")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        problem = f"this is not valid JSON ({error.msg.removesuffix(' at').lower()}); repair it or export again"
        raise InvalidFileError(file, first_line + error.lineno - 1, problem) from None
    except (RecursionError, ValueError):
        raise InvalidFileError(file, first_line, "this JSON is nested too deeply or has a huge number") from None


def arrays(source: Source) -> dict[str, list[tuple[int, object]]]:
    """The items of each array in a JSON object, by lower-case key, with the line where each starts."""
    text = source.text
    found: dict[str, list[tuple[int, object]]] = {}
    if not isinstance(load(text, source.file), dict):
        return found
    at = _skip(text, text.index("{") + 1)
    line, counted = 1, 0
    while text[at] != "}":
        key, at = _DECODER.raw_decode(text, at)
        at = _skip(text, at)
        if text[at] != "[":
            at = _skip(text, _DECODER.raw_decode(text, at)[1])
            continue
        items = found.setdefault(key.lower(), [])
        at = _skip(text, at + 1)
        while text[at] != "]":
            line, counted = line + text.count("\n", counted, at), at
            item, at = _DECODER.raw_decode(text, at)
            items.append((line, item))
            at = _skip(text, at)
        at = _skip(text, at + 1)
    return found


def convert(item: object, line: int, read: Callable[[Record, int], Entry]) -> Iterator[Found]:
    """What `read` makes of a record, or the reason why it can't be used."""
    try:
        if not isinstance(item, dict):
            raise ValueError("this is not a JSON object; remove it")
        yield read(item, line)
    except ValueError as error:
        yield Problem(line, str(error))


def text(record: Record, name: str) -> str:
    value = record.get(name)
    if isinstance(value, list | dict):
        raise ValueError(f"{name} should be text; correct the record")
    return "" if value is None else str(value).strip()


def checked(record: Record, name: str, read: Callable[[object], Any], absent: Any = None) -> Any:
    """A field as one of a note's readers takes it."""
    if record.get(name) in (None, "", [], {}):
        return absent
    try:
        return read(record[name])
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def items(record: Record, name: str) -> tuple[str, ...]:
    return tuple(checked(record, name, parse.items, ()))


def date(record: Record, name: str) -> str | None:
    written = text(record, name)
    # Go writes a time that was never set as year 1.
    if not written or written.startswith("0001-"):
        return None
    return str(checked(record, name, lambda _: dates.read_stamp(written)))


def details(record: Record) -> str:
    """Fields that a note has no key for, as a closing section."""
    lines = [f"- {name}: {_flat(value)}" for name, value in record.items() if value not in (None, "", [], {})]
    return "\n".join(["## Record", *lines]) if lines else ""


def _flat(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {_flat(item)}" for name, item in value.items())
    if isinstance(value, list):
        return "; ".join(map(_flat, value))
    return one_line(value) if isinstance(value, str) else json.dumps(value)


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at
