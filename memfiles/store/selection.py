"""Choosing notes by what they are and what they are about."""

from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

from memfiles.repo import patterns
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot


class Filters(NamedTuple):
    """A note must have one of the kinds, all of the tags, and be about one of the paths."""

    kinds: Sequence[str] = ()
    tags: Sequence[str] = ()
    paths: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    ended: bool = False


def select(snapshot: Snapshot, filters: Filters) -> list[Entry]:
    entries = snapshot.entries if filters.ended else snapshot.active
    if filters.kinds:
        entries = [entry for entry in entries if entry.kind in filters.kinds]
    if wanted := {tag.casefold() for tag in filters.tags}:
        entries = [entry for entry in entries if wanted.issubset(entry.tags)]
    if filters.since:
        entries = [entry for entry in entries if entry.created and entry.created >= filters.since]
    if filters.until:
        entries = [entry for entry in entries if entry.created and entry.created <= filters.until]
    return about(entries, filters.paths) if filters.paths else entries


def about(entries: Iterable[Entry], paths: Sequence[str]) -> list[Entry]:
    """The notes whose `paths` cover one of these, or lie in one that is a folder. Most specific first."""
    entries = list(entries)
    # Many notes have the same paths, and most patterns can be ruled out by a look at their start.
    listed = set(map(attrgetter("path_lines"), entries)) - {""}
    above = {"/".join(path.split("/")[:count]) for path in paths for count in range(1, path.count("/") + 2)}
    below = tuple("" if path == "." else f"{path}/" for path in paths)
    fitting = {
        pattern: patterns.specificity(pattern)
        for pattern in (set("\n".join(listed).split("\n")) if listed else ())
        if pattern in above
        or pattern.startswith(below)
        or (("*" in pattern or "{" in pattern) and _fits(pattern, paths))
    }
    closest = {
        lines: max(fitting[pattern] for pattern in lines.split("\n") if pattern in fitting)
        for lines in (listed if fitting else ())
        if not fitting.keys().isdisjoint(lines.split("\n"))
    }
    found = by_closeness([entry for entry in entries if entry.path_lines in closest]) if closest else []
    return sorted(found, key=lambda entry: closest[entry.path_lines], reverse=True)


def by_closeness(entries: Iterable[Entry]) -> list[Entry]:
    """The order of notes whose patterns are as specific as each other."""
    return sorted(
        newest_first(entries),
        key=lambda entry: (entry.kind != "correction", entry.in_pack, entry.path_lines.count("\n")),
    )


def newest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=attrgetter("created"), reverse=True)


def _fits(pattern: str, paths: Sequence[str]) -> bool:
    return any(patterns.covers(pattern, path) or patterns.reaches_into(pattern, path) for path in paths)
