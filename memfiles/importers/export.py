"""What `memfiles list --all --json` prints. Every note keeps its id and its fields."""

import re
from collections.abc import Iterator

from memfiles.importers import entry
from memfiles.importers.entry import Entry, Found, Record, Source
from memfiles.notes import parse
from memfiles.notes.gate import scan
from memfiles.notes.note import KINDS, Content
from memfiles.repo.location import STORE
from memfiles.store.entry import is_note_file, kind_of

_NOT_IN_A_NAME = re.compile(r'[\x00-\x1f\\:*?"<>|]|^\.|[. ]$|^$|^(?:con|prn|aux|nul|com\d|lpt\d|git~1)$', re.I)
_MAX_NAME_BYTES = 240
_MAX_DEPTH = 8


def read(source: Source) -> Iterator[Found]:
    for line, item in entry.arrays(source).get("notes", []):
        yield from entry.convert(item, line, _entry)


def _entry(record: Record, line: int) -> Entry:
    origin = entry.text(record, "origin") or "repo"
    if origin not in ("repo", "private"):
        raise ValueError("this note belongs to a pack; add that pack instead")
    if entry.text(record, "status") == "draft":
        raise ValueError("this note is a draft; accept it where it was made, and export again")
    kind = entry.text(record, "kind").lower()
    if kind not in KINDS:
        raise ValueError(f"kind should be one of {', '.join(KINDS)}; correct the record")
    readers = {**parse.READERS, "pinned": lambda value: parse.flag(str(value))}
    values = {name: entry.checked(record, name, read) for name, read in readers.items()}
    if not values["title"]:
        raise ValueError("this note has no title; give it one")
    body = record.get("body")
    content = Content(
        kind=kind,
        body=body if isinstance(body, str) else entry.text(record, "body"),
        **{name: value for name, value in values.items() if value is not None},
    )
    return Entry(
        content=content,
        line=line,
        id=_id(record),
        seed=f"{content.title}\n{content.body}",
        place=_place(record, kind),
        exact=True,
        private=origin == "private",
    )


def _id(record: Record) -> str | None:
    """The id becomes a path, and the file may come from anyone."""
    written = entry.text(record, "id")
    if written and not _is_safe(written):
        raise ValueError("this id can't be a file's name; use letters, digits and dashes, or remove the id")
    return written or None


def _place(record: Record, kind: str) -> str | None:
    """Where the note was in its store, so that subfolders survive."""
    file = entry.text(record, "file")
    place = file.removeprefix(f"{STORE}/")
    return place if is_note_file(file) and _is_safe(place) and kind_of(place) == kind else None


def _is_safe(path: str) -> bool:
    if not path.isprintable() or scan.defuse(path) != path or scan.scan(path):
        return False
    parts = path.split("/")
    short = len(parts) <= _MAX_DEPTH and all(len(part.encode()) <= _MAX_NAME_BYTES for part in parts)
    return short and not any(map(_NOT_IN_A_NAME.search, parts))
