"""Choosing notes by what they are and what they are about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from memfiles.repo import patterns
from memfiles.store.entry import LOCAL, Entry
from memfiles.store.snapshot import Snapshot


@dataclass(frozen=True)
class Filters:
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
    scoped = [entry for entry in entries if entry.path_lines]
    fitting = {
        pattern: patterns.specificity(pattern)
        for pattern in {pattern for entry in scoped for pattern in entry.paths}
        if any(patterns.covers(pattern, path) or patterns.reaches_into(pattern, path) for path in paths)
    }
    found = newest_first(entry for entry in scoped if not fitting.keys().isdisjoint(entry.paths))
    return sorted(
        found,
        key=lambda entry: (
            max(fitting[pattern] for pattern in entry.paths if pattern in fitting),
            entry.kind == "correction",
            entry.origin in LOCAL,
            -len(entry.paths),
        ),
        reverse=True,
    )


def newest_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.created or "", reverse=True)
