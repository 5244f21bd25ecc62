"""What happened to notes between two versions of the store, by meaning and not by line."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

from memfiles.notes.note import Content
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot, random_ending

_FIELDS = [field.name for field in fields(Content)]
# Comparing words is quadratic, and a change that deletes and adds more than this is no renaming by hand.
_MOST_PAIRS = 10_000


@dataclass(frozen=True, kw_only=True)
class Change:
    """What happened to a note.

    `change` is added, edited, retired, superseded, moved or deleted. `fields` names what differs.
    """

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
    """A change, with the note before and after it."""

    change: Change
    old: Version | None
    new: Version | None


def compare(before: Snapshot, after: Snapshot, origin: str = "repo") -> list[Difference]:
    """Return what happened to the notes of one origin, in the order of their files."""
    found = differences(_only_in(before, after, origin), _only_in(after, before, origin))
    return [item for item in found if not _means_the_same(item)]


def versions(snapshot: Snapshot, entries: Sequence[Entry]) -> dict[str, Version]:
    """Return the version that each entry stands for, by its key."""
    readable = [entry for entry in entries if entry not in snapshot.troubles]
    notes: Mapping[Entry, Content] = dict(zip(readable, snapshot.notes(readable), strict=True))
    return {entry.key: Version(entry, snapshot.id(entry), notes.get(entry)) for entry in entries}


def differences(gone: list[Version], come: list[Version]) -> list[Difference]:
    """Pair the versions that went with those that came. A note is itself under another name too."""
    pairs: list[tuple[Version, Version]] = []
    for identity in (_file, _name, _text, _ending):
        pairs += _paired_by(identity, gone, come)
        gone = _without(gone, [old for old, _ in pairs])
        come = _without(come, [new for _, new in pairs])
    if len(gone) * len(come) <= _MOST_PAIRS:
        pairs += _paired_by_words(gone, come)
    found = [Difference(_change(old, new), old, new) for old, new in pairs]
    found += [Difference(_change(old, None), old, None) for old in _without(gone, [old for old, _ in pairs])]
    found += [Difference(_change(None, new), None, new) for new in _without(come, [new for _, new in pairs])]
    return sorted(found, key=lambda item: _latest(item.old, item.new).entry.file)


def _only_in(snapshot: Snapshot, other: Snapshot, origin: str) -> list[Version]:
    others = {entry.key for entry in other.all if entry.origin == origin}
    entries = [entry for entry in snapshot.all if entry.origin == origin and entry.key not in others]
    return list(versions(snapshot, entries).values())


def _means_the_same(item: Difference) -> bool:
    """Whether only a note's bytes changed, as they all do in a checkout with other line ends."""
    is_readable = bool(item.old and item.old.content and item.new and item.new.content)
    return is_readable and item.change.change == "edited" and not item.change.fields


def _file(version: Version) -> Hashable:
    return version.entry.file


def _name(version: Version) -> Hashable:
    return version.entry.name


def _text(version: Version) -> Hashable:
    content = version.content
    return (content.title, content.body, content.created) if content else None


def _ending(version: Version) -> Hashable:
    ending = random_ending(version.entry.name)
    return (ending, version.entry.created) if ending else None


def _paired_by(
    identity: Callable[[Version], Hashable], gone: list[Version], come: list[Version]
) -> Iterator[tuple[Version, Version]]:
    waiting = {identity(old): old for old in gone}
    for new in come:
        key = identity(new)
        if key and key in waiting:
            yield waiting.pop(key), new


def _paired_by_words(gone: list[Version], come: list[Version]) -> Iterator[tuple[Version, Version]]:
    for old in gone:
        renamed = next((new for new in come if _is_edit_of(old.content, new.content)), None)
        if renamed:
            yield old, renamed
            come = _without(come, [renamed])


def _is_edit_of(old: Content | None, new: Content | None) -> bool:
    """Whether a note has the date and most of the words of another. An edit may well change what it says."""
    if not old or not new or old.created != new.created:
        return False
    # Few changes get this far, and the others can do without Whoosh's stemmer.
    from memfiles.notes.compare import share_most_words

    return share_most_words(old, new)


def _without(found: list[Version], used: list[Version]) -> list[Version]:
    keys = {version.entry.key for version in used}
    return [version for version in found if version.entry.key not in keys]


def _latest(old: Version | None, new: Version | None) -> Version:
    latest = new or old
    assert latest
    return latest


def _change(old: Version | None, new: Version | None) -> Change:
    changed: tuple[str, ...] = ()
    if old and new:
        changed = _changed_fields(old, new)
        word = _kind_of_edit(old.entry, new.entry, changed)
    else:
        word = "added" if new else "deleted"
    shown = _latest(old, new)
    return Change(change=word, id=shown.id, kind=shown.entry.kind, title=_title(shown), fields=changed)


def _changed_fields(old: Version, new: Version) -> tuple[str, ...]:
    changed = []
    if old.content and new.content:
        changed = [name for name in _FIELDS if getattr(old.content, name) != getattr(new.content, name)]
    if old.entry.file != new.entry.file:
        changed.append("file")
    return tuple(changed)


def _kind_of_edit(old: Entry, new: Entry, changed: Sequence[str]) -> str:
    if "superseded_by" in changed and new.superseded_by and not old.superseded_by:
        return "superseded"
    if "valid_until" in changed and not old.valid_until and not new.superseded_by:
        return "retired"
    return "moved" if "file" in changed else "edited"


def _title(version: Version) -> str:
    if version.content:
        return version.content.title
    is_unreadable = any(trouble.code == "invalid" for trouble in version.entry.troubles)
    return "(unreadable)" if is_unreadable else "(withheld)"
