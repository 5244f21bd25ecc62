"""What a change to `packs` in the config does to the notes that agents get."""

from collections.abc import Iterator
from typing import NamedTuple

from memfiles.notes.config import CONFIG_FILE, Config, Pin
from memfiles.review import reach
from memfiles.review.reach import Reach
from memfiles.review.text import code, gated, name, spelled
from memfiles.store.changes import Difference, Version, compare
from memfiles.store.snapshot import describe
from memfiles.store.store import Store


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
