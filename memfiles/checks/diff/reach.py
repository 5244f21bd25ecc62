"""The changes that give memory more hold on agents, or take a guard away: in notes, config, packs and templates.

    pin            a note is newly pinned
    guard          a guard is new, or its pattern changed
    unguarded      a guard is gone, its note has ended, or it lost some of its files
    paths          a note, or its successor, covers files that it didn't
    revived        an ended note is back, a scheduled one starts now, or an end is put off
    template       a template is new, changed or removed
    allow          there is a new exemption from the gate
    pack           a pack is added, moved or removed, its guards are switched, or a note replaces one of its notes
    files, budget  that setting of the block changed

Paths that only follow a rename in the range raise neither `paths` nor `unguarded`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memfiles.checks.code_history import Renames
from memfiles.checks.finding import name_in_diff, pattern_in_diff, setting_in_diff
from memfiles.notes.config import CONFIG_FILE, Pin
from memfiles.notes.markdown import code_span
from memfiles.notes.note import guards_by_kind
from memfiles.repo import git, patterns
from memfiles.repo.text import first_few
from memfiles.store.changes import Difference, Version, versions
from memfiles.store.entry import TEMPLATES, Entry
from memfiles.store.snapshot import Snapshot


@dataclass(frozen=True)
class Reach:
    """A change that a reviewer must not miss.

    `code` is pin, guard, unguarded, paths or revived for a note, and else template, allow, files, budget or pack.
    """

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
    """Return the reach of changes to notes. `successors` has the note that replaces each superseded one, by id."""
    found: list[Reach] = []
    for difference in differences:
        successor = _if_in_force(after, successors.get(difference.change.id))
        found += _of_note(before, after, difference, successor, renames)
    return list(dict.fromkeys(found))


def of_guards(snapshot: Snapshot, entry: Entry) -> list[Reach]:
    """Return the reach of an unchanged note whose guards start to be enforced."""
    return list(_gains(None, versions(snapshot, [entry])[entry.key], None))


def of_config(before: Snapshot, after: Snapshot) -> Iterator[Reach]:
    """Yield the reach of changes to `allow` and to the block's settings."""
    old = before.config
    new = after.config
    for fingerprint in new.allow:
        if fingerprint not in old.allow:
            effect = _effect_of_allowing(after, fingerprint)
            yield _in_config("allow", f"New `allow` entry {setting_in_diff(fingerprint)}{effect}")
    for file in new.files:
        if file not in old.files:
            yield _in_config("files", f"The prewarm block is now written to {setting_in_diff(file)}")
    for file in old.files:
        if file not in new.files:
            yield _in_config("files", f"The prewarm block is no longer written to {setting_in_diff(file)}")
    if new.budget != old.budget:
        yield _in_config("budget", f"The prewarm budget goes from {old.budget:,} to {new.budget:,} tokens")


def of_pin(old: Pin | None, new: Pin | None) -> Iterator[Reach]:
    """Yield the reach of a change to a pack's entry in the config."""
    if not new:
        if old:
            yield _in_config("pack", f"The pack {code_span(old.name)} is removed")
        return
    name = code_span(new.name)
    if not old:
        yield _in_config("pack", f"New pack {name} comes from {setting_in_diff(new.url)}")
    if old and old.url != new.url:
        yield _in_config("pack", f"The pack {name} now comes from {setting_in_diff(new.url)}")
    if old and old.commit != new.commit:
        move = f"from {code_span(git.abbreviated(old.commit))} to {code_span(git.abbreviated(new.commit))}"
        yield _in_config("pack", f"The pack {name} moves {move}")
    if new.guards != bool(old and old.guards):
        state = "now" if new.guards else "no longer"
        yield _in_config("pack", f"The guards of pack {name} are {state} enforced")


def of_templates(before: Snapshot, after: Snapshot) -> Iterator[Reach]:
    """Yield a reach for each template that differs."""
    for template in changed_templates(before, after):
        if template not in after.templates:
            verb = "Removed"
        elif template in before.templates:
            verb = "Changed"
        else:
            verb = "New"
        yield Reach("template", None, name_in_diff(f"{TEMPLATES}/{template}"), f"{verb} template for what agents read")


def changed_templates(before: Snapshot, after: Snapshot) -> list[str]:
    """Return the names of the templates that differ in more than their line ends."""
    old = _templates_with_lf(before)
    new = _templates_with_lf(after)
    return sorted(template for template in old | new if old.get(template) != new.get(template))


def _of_note(
    before: Snapshot, after: Snapshot, difference: Difference, successor: Version | None, renames: Renames | None
) -> Iterator[Reach]:
    old = _if_in_force(before, difference.old)
    new = _if_in_force(after, difference.new)
    if new:
        yield from _gains(old, new, renames)
    if new and difference.old and difference.old.content:
        yield from _longer_life(before, after, difference.old, new)
    if not old:
        return
    if successor:
        yield from _wider_paths(old, successor, renames)
    # A start that is put off ends a guard as surely as retiring it does.
    if new and before.status(old.entry) == "active" and after.status(new.entry) == "scheduled":
        new = None
    for message in _lost_guards(old, new or successor, renames):
        yield _in_note(difference.new or old, "unguarded", message)


def _in_note(note: Version, code: str, message: str) -> Reach:
    return Reach(code, name_in_diff(note.id), name_in_diff(note.entry.file), message)


def _in_config(code: str, message: str) -> Reach:
    return Reach(code, None, CONFIG_FILE, message)


def _if_in_force(snapshot: Snapshot, version: Version | None) -> Version | None:
    """Return a version that agents get, now or when its time comes, and None for any other."""
    if version and version.content and snapshot.status(version.entry) in ("active", "scheduled"):
        return version
    return None


def _gains(old: Version | None, new: Version, renames: Renames | None) -> Iterator[Reach]:
    if new.entry.pinned and not (old and old.entry.pinned):
        yield _in_note(new, "pin", "Pinned, so it comes first in every session")
    for target in _supersedes(new):
        if target not in _supersedes(old):
            yield _in_note(new, "pack", f"Replaces {pattern_in_diff(target)}, and any guard that it has")
    old_guards = _guards(old)
    for kind, pattern in _guards(new).items():
        shown = pattern_in_diff(pattern)
        if kind not in old_guards:
            yield _in_note(new, "guard", f"New {kind} guard {shown}")
        elif pattern != old_guards[kind]:
            was = pattern_in_diff(old_guards[kind])
            yield _in_note(new, "guard", f"The {kind} guard changes from {was} to {shown}")
    if old:
        yield from _wider_paths(old, new, renames)


def _longer_life(before: Snapshot, after: Snapshot, old: Version, new: Version) -> Iterator[Reach]:
    status = before.status(old.entry)
    old_end = old.entry.valid_until
    new_end = new.entry.valid_until
    if status in ("retired", "superseded"):
        yield _in_note(new, "revived", f"Revived: it was {status}")
    elif status == "scheduled" and after.status(new.entry) == "active":
        start = old.entry.valid_from or ""
        yield _in_note(new, "revived", f"In force now, and not from {start[:10]}")
    elif old_end and (not new_end or new_end > old_end):
        yield _in_note(new, "revived", f"No longer ends on {old_end[:10]}")


def _wider_paths(old: Version, new: Version, renames: Renames | None) -> Iterator[Reach]:
    gained = _not_covered(new.entry.paths, old.entry.paths)
    if renames:
        gained = [path for path in gained if not renames.came_from(path, old.entry.paths)]
    if gained:
        place = _listed(gained) if new.entry.paths else "the whole repo"
        yield _in_note(new, "paths", f"Reaches {place}; it was about {_listed(old.entry.paths)}")


def _lost_guards(old: Version, new: Version | None, renames: Renames | None) -> Iterator[str]:
    for kind, pattern in _guards(old).items():
        if not new or kind not in _guards(new):
            yield f"The {kind} guard {pattern_in_diff(pattern)} no longer holds"
        elif kind != "command":
            lost = _not_covered(old.entry.paths, new.entry.paths)
            if renames:
                lost = [path for path in lost if not renames.went_to(path, new.entry.paths)]
            if lost:
                place = _listed(lost) if old.entry.paths else "the repo"
                yield f"The {kind} guard no longer covers all of {place}"


def _guards(version: Version | None) -> dict[str, str]:
    return guards_by_kind(version.content) if version and version.content else {}


def _supersedes(version: Version | None) -> Sequence[str]:
    return version.content.supersedes if version and version.content else ()


def _listed(paths: Sequence[str]) -> str:
    return first_few([pattern_in_diff(path) for path in paths])


def _not_covered(paths: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return the patterns that cover a file which the others don't. No patterns at all stand for the whole repo."""
    if not others:
        return []

    def is_covered(file: str) -> bool:
        return any(patterns.covers(other, file) for other in others)

    same = set(others)
    found = []
    for path in paths or ["**"]:
        if path not in same and not all(map(is_covered, _example_files(path))):
            found.append(path)
    return found


def _example_files(pattern: str) -> Iterator[str]:
    """Yield files that stand for all that a pattern covers: only a wildcard matches a name that holds `*`."""
    for option in patterns.alternatives(pattern):
        at_any_depth = "*" in option and "/" not in option
        from_root = f"**/{option}" if at_any_depth else option.lstrip("/")
        yield from_root.replace("**/", "").replace("**", "*")
        yield from_root.replace("**", "*/*/*")


def _templates_with_lf(snapshot: Snapshot) -> dict[str, bytes]:
    return {name: data.replace(b"\r\n", b"\n") for name, data in snapshot.templates.items()}


def _effect_of_allowing(snapshot: Snapshot, fingerprint: str) -> str:
    """Return the end of a sentence that says which notes an `allow` entry lets through."""
    by_file = {}
    for entry in snapshot.all:
        if not entry.trouble_json or entry.origin != "repo":
            continue
        for trouble in entry.troubles:
            if trouble.fingerprint == fingerprint:
                by_file[entry.file] = trouble.message
    if not by_file:
        return ", which no note needs"
    what = next(iter(by_file.values()))
    return f" lets through {what}, in {first_few([setting_in_diff(file) for file in by_file])}"
