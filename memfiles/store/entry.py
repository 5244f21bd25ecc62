"""The part of a note that is needed to choose it, cheap enough to load for every note in a store."""

import json
from collections.abc import Iterable
from itertools import repeat
from typing import Any, NamedTuple

from memfiles.notes.note import FOLDERS
from memfiles.repo.location import STORE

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


# Which files are notes, and what their places say about them.


TEMPLATES = f"{STORE}/templates"

MAX_BYTES = 1024 * 1024
TOO_LARGE = "the note is over 1 MB; split it, or keep the bulk in another file"
SYMLINK = "a note may not be a symbolic link; put the file itself here"

_KINDS = {folder: kind for kind, folder in FOLDERS.items()}
_NOT_NOTES = ("readme.md", "prewarm.md")
# Emacs's locks and macOS's resource forks.
_DEBRIS = (".#", "._")


def is_note(place: str) -> bool:
    """`place` is a path in the store, such as `conventions/tabs.md`."""
    *folders, name = place.split("/")
    if not name.lower().endswith(".md") or name.startswith(_DEBRIS):
        return False
    if not folders:
        return name.lower() not in _NOT_NOTES
    return folders[0] != "templates" and not any(folder.startswith(".") for folder in folders)


def is_note_file(file: str) -> bool:
    """`file` is a path from the repo root."""
    return file.startswith(f"{STORE}/") and is_note(file[len(STORE) + 1 :])


def kind_of(place: str) -> str:
    return _KINDS.get(place.partition("/")[0].lower(), "memory")


def name_of(place: str) -> str:
    return place.rpartition("/")[2][: -len(".md")]


def place_for(kind: str, name: str, created: str | None) -> str:
    month = f"{created[:7]}/" if kind == "session" and created else ""
    return f"{FOLDERS[kind]}/{month}{name}.md"
