"""A note that two branches each replaced with one of their own."""

from collections.abc import Iterable

from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot


def rivals(snapshot: Snapshot, sides: Iterable[Snapshot]) -> list[tuple[Entry, str]]:
    """Return the notes that some `sides` made successors of one note, where more than one of them is still in force.

    Each group is given as its last note, and a line that tells the problem.
    """
    by_old: dict[str, set[Entry]] = {}
    for side in sides:
        for entry in side.entries:
            successor = snapshot.named(entry.superseded_by) if entry.superseded_by else None
            if successor and not successor.valid_until and not successor.superseded_by:
                by_old.setdefault(entry.name, set()).add(successor)
    found = []
    for old, successors in by_old.items():
        if len(successors) > 1:
            names = " and ".join(sorted(map(snapshot.id, successors)))
            problem = f"{names} each replace {old}; `memfiles retire` the one that doesn't hold"
            found.append((max(successors, key=snapshot.id), problem))
    return found
