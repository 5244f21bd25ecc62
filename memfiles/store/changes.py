"""What happened to notes between two versions of the store, by meaning and not by line."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

from memfiles.notes.compare import TWIN_OVERLAP, overlap, wording
from memfiles.notes.note import Content
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot, random_ending

_FIELDS = [field.name for field in fields(Content)]
# Comparing words is quadratic, and a change that deletes and adds more than this is no renaming by hand.
_MOST_PAIRS = 10_000


@dataclass(frozen=True, kw_only=True)
class Change:
    """`change` is added, edited, retired, superseded, moved or deleted. `fields` names what differs."""

    change: str
    id: str
    kind: str
    title: str
    fields: tuple[str, ...]


class Version(NamedTuple):
    """A note on one side of a change. It has no content if it can't be read or the gate withholds it."""

    entry: Entry
    id: str
    content: Content | None


class Difference(NamedTuple):
    change: Change
    old: Version | None
    new: Version | None


def compare(before: Snapshot, after: Snapshot, origin: str = "repo") -> list[Difference]:
    """The notes of one origin, in the order of their files."""
    old, new = ({entry.key: entry for entry in side.all if entry.origin == origin} for side in (before, after))
    found = differences(
        list(versions(before, [entry for key, entry in old.items() if key not in new]).values()),
        list(versions(after, [entry for key, entry in new.items() if key not in old]).values()),
    )
    # A checkout with other line ends differs in every file, and in no meaning.
    return [item for item in found if item.change.change != "edited" or item.change.fields or not _readable(item)]


def versions(snapshot: Snapshot, entries: Sequence[Entry]) -> dict[str, Version]:
    """By entry key."""
    readable = [entry for entry in entries if entry not in snapshot.troubles]
    notes: Mapping[Entry, Content] = dict(zip(readable, snapshot.notes(readable), strict=True))
    return {entry.key: Version(entry, snapshot.id(entry), notes.get(entry)) for entry in entries}


def differences(gone: list[Version], come: list[Version]) -> list[Difference]:
    """Pair the versions that went with those that came. A note is itself under another name too."""
    pairs: list[tuple[Version | None, Version | None]] = []
    for identity in _IDENTITIES:
        waiting = {identity(old): old for old in gone}
        matched = [(waiting.pop(key), new) for new in come if (key := identity(new)) and key in waiting]
        pairs += matched
        gone, come = _without(gone, [old for old, _ in matched]), _without(come, [new for _, new in matched])
    for old in list(gone) if len(gone) * len(come) <= _MOST_PAIRS else []:
        if renamed := next((new for new in come if _reworded(old, new)), None):
            pairs.append((old, renamed))
            gone, come = _without(gone, [old]), _without(come, [renamed])
    pairs += [*((old, None) for old in gone), *((None, new) for new in come)]
    found = [Difference(_change(old, new), old, new) for old, new in pairs]
    return sorted(found, key=lambda item: next(side for side in (item.new, item.old) if side).entry.file)


_IDENTITIES: list[Callable[[Version], Hashable]] = [
    lambda version: version.entry.file,
    lambda version: version.entry.name,
    lambda version: version.content and (version.content.title, version.content.body, version.content.created),
    lambda version: (ending := random_ending(version.entry.name)) and (ending, version.entry.created),
]


def _without(found: list[Version], used: list[Version]) -> list[Version]:
    keys = {version.entry.key for version in used}
    return [version for version in found if version.entry.key not in keys]


def _reworded(old: Version, new: Version) -> bool:
    if not old.content or not new.content or old.content.created != new.content.created:
        return False
    return overlap(wording(old.content), wording(new.content)) >= TWIN_OVERLAP


def _change(old: Version | None, new: Version | None) -> Change:
    shown = new or old
    assert shown
    changed: list[str] = []
    word = "added" if new else "deleted"
    if old and new:
        if old.content and new.content:
            changed = [name for name in _FIELDS if getattr(old.content, name) != getattr(new.content, name)]
        changed += ["file"] * (old.entry.file != new.entry.file)
        if "superseded_by" in changed and new.entry.superseded_by and not old.entry.superseded_by:
            word = "superseded"
        elif "valid_until" in changed and not old.entry.valid_until and not new.entry.superseded_by:
            word = "retired"
        else:
            word = "moved" if "file" in changed else "edited"
    unreadable = any(trouble.code == "invalid" for trouble in shown.entry.troubles)
    title = shown.content.title if shown.content else "(unreadable)" if unreadable else "(withheld)"
    return Change(change=word, id=shown.id, kind=shown.entry.kind, title=title, fields=tuple(changed))


def _readable(item: Difference) -> bool:
    return bool(item.old and item.old.content and item.new and item.new.content)
