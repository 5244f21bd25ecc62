"""The part of a note that is needed to choose it, cheap enough to load for every note in a store."""

import json
from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

# Any other origin is the name of a pack.
LOCAL = ("repo", "private")


class Trouble(NamedTuple):
    """Why a note can't be read, or what the gate found in it. Only the gate's findings have a fingerprint."""

    code: str
    line: int
    message: str
    fingerprint: str = ""


class Entry(NamedTuple):
    """One version of one file, which `key` stands for. `place` is its path in its store."""

    key: str
    file: str
    place: str
    origin: str
    name: str
    kind: str
    created: str = ""
    valid_from: str | None = None
    valid_until: str | None = None
    superseded_by: str | None = None
    pinned: bool = False
    confidence: float = 1.0
    path_lines: str = ""
    tag_lines: str = ""
    link_lines: str = ""
    guarded: bool = False
    trouble_json: str = ""
    supersedes_lines: str = ""

    @property
    def in_pack(self) -> bool:
        return self.origin not in LOCAL

    @property
    def paths(self) -> list[str]:
        return self.path_lines.split("\n") if self.path_lines else []

    @property
    def tags(self) -> list[str]:
        return self.tag_lines.split("\n") if self.tag_lines else []

    @property
    def troubles(self) -> list[Trouble]:
        return [Trouble(*trouble) for trouble in json.loads(self.trouble_json or "[]")]


class Parsed(NamedTuple):
    """All that is cached of a file: its entry, its content as JSON, and its distinct words."""

    entry: Entry
    content: str = ""
    wording: str = ""


def as_entries(rows: Iterable[tuple[Any, ...]]) -> list[Entry]:
    """Several times quicker than calling Entry for each."""
    return list(map(tuple.__new__, repeat(Entry), rows))


def as_rows(entries: Iterable[Entry]) -> list[tuple[Any, ...]]:
    """Equal texts become one object, which is then saved and loaded once."""
    texts: dict[str, str] = {}
    return [
        tuple(texts.setdefault(field, field) if type(field) is str else field for field in entry) for entry in entries
    ]


def key_of(file: str, blob: str) -> str:
    import hashlib

    return hashlib.sha256(f"{blob} {file}".encode(errors="replace")).hexdigest()[:32]


def blob_of(data: bytes) -> str:
    """Git's name for these bytes, so that the work tree, the index and history share what is cached."""
    import hashlib

    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
