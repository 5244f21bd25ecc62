"""The options that `add` and `edit` share, and the front matter that they stand for."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any, TypedDict

from memfiles.errors import UsageError
from memfiles.notes.dates import read_period
from memfiles.repo import patterns
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

When = str | date


class NoteOptions(TypedDict, total=False):
    """`paths` start at the repo root. `links` maps a type of link to ids."""

    paths: Sequence[str]
    tags: Sequence[str]
    pin: bool | None
    valid_from: When | None
    valid_until: When | None
    links: Mapping[str, Sequence[str]]
    confidence: float | None
    guard_command: str | None
    guard_code: str | None
    supersedes: str | None


class AddOptions(NoteOptions, total=False):
    """`source` says who wrote the note, where that wasn't a person. `enrich=False` writes only what is given."""

    private: bool
    source: str | None
    enrich: bool


def listed(value: Sequence[str]) -> list[str]:
    """One string is one item, not a list of letters."""
    return [value] if isinstance(value, str) else list(value)


def front_matter(store: Store, snapshot: Snapshot, options: NoteOptions) -> dict[str, Any]:
    """The keys that the options name. An empty date or pattern gives None."""
    from memfiles.notes import parse

    if unknown := options.keys() - AddOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")

    def instant(when: When) -> str | None:
        return read_period(str(when), store.clock()).first if when else None

    def links(given: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
        typed = parse.links({kind: listed(targets) for kind, targets in given.items()}).items()
        return {kind: tuple(snapshot.id(snapshot.find(target)) for target in targets) for kind, targets in typed}

    readers: dict[str, tuple[str, Callable[[Any], object]]] = {
        "paths": ("paths", lambda given: parse.paths(listed(given))),
        "tags": ("tags", lambda given: parse.items([*patterns.split_list(",".join(listed(given)))])),
        "pin": ("pinned", bool),
        "valid_from": ("valid_from", instant),
        "valid_until": ("valid_until", instant),
        "links": ("links", links),
        "confidence": ("confidence", parse.confidence),
        "source": ("source", parse.text),
        "guard_command": ("guard", lambda given: parse.guard({"command": given}) or {"command": None}),
        "guard_code": ("guard", lambda given: parse.guard({"code": given}) or {"code": None}),
    }
    keys: dict[str, Any] = {}
    for option, (key, read) in readers.items():
        if (given := options.get(option)) not in (None, (), [], {}):
            try:
                keys[key] = keys[key] | read(given) if key in keys else read(given)
            except ValueError as error:
                raise UsageError(f"{option.replace('_', '-')}: {error}") from None
    return keys


def check_validity(valid_from: str | None, valid_until: str | None) -> None:
    if valid_from and valid_until and valid_until <= valid_from:
        raise UsageError(f"the note would end ({valid_until}) before it starts ({valid_from}); change a date")
