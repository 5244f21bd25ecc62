"""Changes to the config and the templates, which bear on every note."""

from collections.abc import Iterator
from typing import NamedTuple

from memfiles.checks.diff import reach
from memfiles.checks.diff.reach import Reach
from memfiles.checks.diff.text import code, few, gated, name, spelled
from memfiles.errors import InvalidFileError
from memfiles.notes.config import CONFIG_FILE, Config, Pin
from memfiles.repo.text import decode
from memfiles.store.changes import Difference, Version, compare
from memfiles.store.entry import TEMPLATES
from memfiles.store.snapshot import Snapshot, describe
from memfiles.store.store import Store


def of_config(before: Snapshot, after: Snapshot) -> list[Reach]:
    return [Reach(kind, None, CONFIG_FILE, message) for kind, message in _config(before, after)]


def of_templates(before: Snapshot, after: Snapshot) -> list[Reach]:
    found = []
    for template in changed_templates(before, after):
        verb = "Changed" if template in before.templates else "New"
        verb = verb if template in after.templates else "Removed"
        found.append(Reach("template", None, name(f"{TEMPLATES}/{template}"), f"{verb} template for what agents read"))
    return found


def changed_templates(before: Snapshot, after: Snapshot) -> list[str]:
    old, new = ({key: data.replace(b"\r\n", b"\n") for key, data in side.templates.items()} for side in (before, after))
    return sorted(template for template in old | new if old.get(template) != new.get(template))


def template_text(snapshot: Snapshot, template: str) -> str:
    try:
        return gated(decode(snapshot.templates.get(template, b""), template), snapshot.config.allow).strip()
    except InvalidFileError as error:
        return f"(unreadable: {error.problem})"


def _config(before: Snapshot, after: Snapshot) -> Iterator[tuple[str, str]]:
    old, new = before.config, after.config
    for entry in new.allow:
        if entry not in old.allow:
            yield "allow", f"New `allow` entry {_value(entry)}{_excused(after, entry)}"
    for file in new.files:
        if file not in old.files:
            yield "files", f"The prewarm block is now written to {_value(file)}"
    for file in old.files:
        if file not in new.files:
            yield "files", f"The prewarm block is no longer written to {_value(file)}"
    if new.budget != old.budget:
        yield "budget", f"The prewarm budget goes from {old.budget:,} to {new.budget:,} tokens"


def _excused(snapshot: Snapshot, fingerprint: str) -> str:
    matches = {
        entry.file: trouble.message
        for entry in snapshot.all
        if entry.trouble_json and entry.origin == "repo"
        for trouble in entry.troubles
        if trouble.fingerprint == fingerprint
    }
    if not matches:
        return ", which no note needs"
    return f" lets through {next(iter(matches.values()))}, in {few([_value(file) for file in matches])}"


def _value(text: str) -> str:
    return gated(code(spelled(text)))


# What a change to `packs` in the config does to the notes that agents get.


class PackChanges(NamedTuple):
    differences: list[Difference]
    successors: dict[str, Version]
    reaches: list[Reach]
    warnings: list[str]


def of_packs(store: Store, old: Config, new: Config) -> Iterator[PackChanges]:
    before, after = ({pin.name: pin for pin in config.packs} for config in (old, new))
    for pack in before | after:
        if before.get(pack) != after.get(pack):
            yield pack_changes(store, before.get(pack), after.get(pack))


def pack_changes(store: Store, old: Pin | None, new: Pin | None) -> PackChanges:
    """Nothing is fetched. Where this machine lacks a side, a warning stands for the notes."""
    before, after = store.pack(old), store.pack(new)
    reaches = [Reach("pack", None, CONFIG_FILE, message) for message in _entry_changes(old, new)]
    if missing := [*before.missing, *after.missing]:
        commits = " and ".join(dict.fromkeys(pin.commit[:12] for pin in missing))
        fix = "; `memfiles pack update --locked` fetches what the server still has"
        warning = f"the notes of pack {missing[0].name} are not compared, since this machine lacks {commits}{fix}"
        return PackChanges([], {}, reaches, [warning])
    differences = compare(before, after, origin=next(pin.name for pin in (new, old) if pin))
    successors = reach.successors(after, differences)
    reaches += reach.of_notes(before, after, differences, successors, None)
    if old and new and new.guards and not old.guards:
        changed = {item.new.entry for item in differences if item.new}
        kept = [entry for entry in after.active if entry.guarded and entry not in changed]
        reaches += [found for entry in kept for found in reach.of_guards(after, entry)]
    warnings = [
        f"{name(entry.file)}:{troubles[0].line}: {describe(troubles[0])}"
        for entry, troubles in after.troubles.items()
        if entry not in before.troubles
    ]
    return PackChanges(differences, successors, reaches, warnings)


def _entry_changes(old: Pin | None, new: Pin | None) -> Iterator[str]:
    if new and (not old or old.url != new.url):
        yield f"{'The' if old else 'New'} pack {code(new.name)} {'now ' * bool(old)}comes from {_url(new)}"
    if old and not new:
        yield f"The pack {code(old.name)} is removed"
    if old and new and old.commit != new.commit:
        yield f"The pack {code(new.name)} moves from {code(old.commit[:12])} to {code(new.commit[:12])}"
    if new and new.guards != bool(old and old.guards):
        yield f"The guards of pack {code(new.name)} are {'now' if new.guards else 'no longer'} enforced"


def _url(pin: Pin) -> str:
    return gated(code(spelled(pin.url)))
