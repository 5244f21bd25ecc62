"""Changes to a note that give it more hold on agents, or take a guard away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memfiles.checks.diff.sides import Renames
from memfiles.checks.diff.text import few, literal, name
from memfiles.repo import patterns
from memfiles.store.changes import Difference, Version, versions
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot


@dataclass(frozen=True)
class Reach:
    """`code` is pin, guard, unguarded, paths or revived for a note; else template, allow, files, budget or pack."""

    code: str
    id: str | None
    file: str
    message: str


def of_notes(
    before: Snapshot,
    after: Snapshot,
    differences: Sequence[Difference],
    successors: dict[str, Version],
    renames: Renames | None,
) -> list[Reach]:
    """`successors` has the note that replaces each superseded one, by the old one's id."""
    found = []
    for change, old, new in differences:
        was, now = _in_force(before, old), _in_force(after, new)
        successor = successors.get(change.id)
        heir = _in_force(after, successor)
        said = [(now, *gain) for gain in _gains(was, now, renames)] if now else []
        if now and old and old.content:
            said += [(now, "revived", message) for message in _lifetime(before, after, old, now)]
        if was and heir:
            said += [(heir, "paths", message) for message in _wider(was, heir, renames)]
        if was:
            # A start that is put off ends a guard as surely as retiring it does.
            if now and (before.status(was.entry), after.status(now.entry)) == ("active", "scheduled"):
                now = None
            said += [(new or was, "unguarded", message) for message in _lost_guards(was, now or heir, renames)]
        found += [Reach(code, name(note.id), name(note.entry.file), message) for note, code, message in said]
    return list(dict.fromkeys(found))


def of_guards(snapshot: Snapshot, entry: Entry) -> list[Reach]:
    version = versions(snapshot, [entry])[entry.key]
    return [Reach(code, name(version.id), name(entry.file), said) for code, said in _gains(None, version, None)]


def successors(after: Snapshot, differences: list[Difference]) -> dict[str, Version]:
    """The note of the same origin that replaces each superseded one, by the old one's id."""
    named = {
        change.id: entry
        for change, _, new in differences
        if new and change.change == "superseded"
        if (entry := after.named(new.entry.superseded_by or "")) and entry.origin == new.entry.origin
    }
    found = versions(after, list(named.values()))
    return {id: found[entry.key] for id, entry in named.items()}


def _in_force(snapshot: Snapshot, version: Version | None) -> Version | None:
    """Now, or when its time comes."""
    return (
        version if version and version.content and snapshot.status(version.entry) in ("active", "scheduled") else None
    )


def _gains(old: Version | None, new: Version, renames: Renames | None) -> Iterator[tuple[str, str]]:
    if new.entry.pinned and not (old and old.entry.pinned):
        yield "pin", "Pinned, so it comes first in every session"
    for target in new.content.supersedes if new.content else ():
        if not (old and old.content and target in old.content.supersedes):
            yield "pack", f"Replaces {literal(target)}, and any guard that it has"
    earlier = _guards(old)
    for kind, pattern in _guards(new).items():
        if kind not in earlier:
            yield "guard", f"New {kind} guard {literal(pattern)}"
        elif pattern != earlier[kind]:
            yield "guard", f"The {kind} guard changes from {literal(earlier[kind])} to {literal(pattern)}"
    if old:
        yield from (("paths", message) for message in _wider(old, new, renames))


def _lifetime(before: Snapshot, after: Snapshot, old: Version, new: Version) -> Iterator[str]:
    status, end, new_end = before.status(old.entry), old.entry.valid_until, new.entry.valid_until
    if status in ("retired", "superseded"):
        yield f"Revived: it was {status}"
    elif status == "scheduled" and after.status(new.entry) == "active":
        yield f"In force now, and not from {(old.entry.valid_from or '')[:10]}"
    elif end and (not new_end or new_end > end):
        yield f"No longer ends on {end[:10]}"


def _wider(old: Version, new: Version, renames: Renames | None) -> Iterator[str]:
    gained = _beyond(new.entry.paths, old.entry.paths)
    if gained := [path for path in gained if not (renames and renames.came_from(path, old.entry.paths))]:
        reach = few([literal(path) for path in gained]) if new.entry.paths else "the whole repo"
        yield f"Reaches {reach}; it was about {few([literal(path) for path in old.entry.paths])}"


def _lost_guards(old: Version, new: Version | None, renames: Renames | None) -> Iterator[str]:
    for kind, pattern in _guards(old).items():
        if not new or kind not in _guards(new):
            yield f"The {kind} guard {literal(pattern)} no longer holds"
        elif kind == "code" and (lost := _left_out(old.entry.paths, new.entry.paths, renames)):
            place = few([literal(path) for path in lost]) if old.entry.paths else "the repo"
            yield f"The code guard no longer covers all of {place}"


def _left_out(old: Sequence[str], new: Sequence[str], renames: Renames | None) -> list[str]:
    return [path for path in _beyond(old, new) if not (renames and renames.went_to(path, new))]


def _guards(version: Version | None) -> dict[str, str]:
    return version.content.guard if version and version.content else {}


def _beyond(paths: Sequence[str], others: Sequence[str]) -> list[str]:
    """The patterns that cover a file which the others don't. No patterns at all stand for the whole repo."""
    if not others:
        return []
    known = set(others)
    return [
        path
        for path in paths or ["**"]
        if path not in known
        and not all(any(patterns.covers(other, file) for other in others) for file in _examples(path))
    ]


def _examples(pattern: str) -> Iterator[str]:
    """Files that stand for all that a pattern covers: only a wildcard matches a name that holds `*`."""
    for option in patterns.alternatives(pattern):
        option = f"**/{option}" if "*" in option and "/" not in option else option.lstrip("/")
        yield option.replace("**/", "").replace("**", "*")
        yield option.replace("**", "*/*/*")
