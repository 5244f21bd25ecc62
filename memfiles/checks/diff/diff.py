"""What a range changes in memory, as data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memfiles.checks.diff import reach, settings, sides
from memfiles.checks.diff.reach import Reach
from memfiles.checks.diff.settings import of_packs
from memfiles.checks.diff.sides import Affected, Renames, affected
from memfiles.checks.diff.text import name
from memfiles.errors import InvalidFileError
from memfiles.push.committed import belongs, committed_block
from memfiles.push.lines import Lines
from memfiles.push.templates import Templates
from memfiles.store.changes import Change, Difference, Version, compare
from memfiles.store.snapshot import Snapshot, describe
from memfiles.store.store import Store

# What enters and leaves the prewarm block, going by the notes on each side and not by the committed copy.


class Move(NamedTuple):
    """A note's line on each side. `crowded` says that it belongs in the new block, and has no room there."""

    id: str
    old: str
    new: str
    crowded: bool = False


def block_lines(snapshot: Snapshot) -> dict[str, str]:
    """By id. Raises InvalidFileError if one of the repo's templates fails."""
    lines = Lines(snapshot, Templates(snapshot))
    entries = {id: snapshot.named(id) for id in committed_block(snapshot).ids}
    return {id: lines.text(entry) for id, entry in entries.items() if entry}


def block_moves(
    old: dict[str, str], new: dict[str, str], after: Snapshot, differences: Sequence[Difference]
) -> list[Move]:
    renamed = {item.old.id: item.new.id for item in differences if item.old and item.new}
    old = {renamed.get(id, id): line for id, line in old.items()}
    found = [Move(id, old.get(id, ""), line) for id, line in new.items() if line != old.get(id)]
    for id, line in old.items():
        if id not in new:
            entry = after.named(id)
            found.append(Move(id, line, "", bool(entry and entry not in after.troubles and belongs(entry))))
    return found


def unplaced_notes(new: dict[str, str], differences: Sequence[Difference]) -> int:
    """How many of the added notes would be in the block if it had room."""
    added = (item.new for item in differences if item.new and item.new.content and not item.old)
    return sum(belongs(note.entry) and note.id not in new for note in added)


@dataclass(frozen=True)
class Prewarm:
    """The ids of the notes that enter and leave the committed block."""

    entered: tuple[str, ...]
    left: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Diff:
    """`warnings` names what the range leaves unreadable or withheld."""

    changes: tuple[Change, ...]
    reach: tuple[Reach, ...]
    prewarm: Prewarm
    affected: tuple[Affected, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Review:
    """A Diff, and the texts behind it that a report quotes."""

    diff: Diff
    ends: sides.Range
    renames: Renames
    before: Snapshot
    after: Snapshot
    differences: list[Difference]
    successors: dict[str, Version]
    moves: list[Move]
    unplaced: int


def diff(store: Store, range: str | None = None) -> Diff:
    return review(store, range).diff


def review(store: Store, range: str | None = None) -> Review:
    ends = sides.read_range(store.repo, range)
    before, after = sides.snapshots(store, ends)
    differences = compare(before, after)
    successors = reach.successors(after, differences)
    warnings = _troubles(before, after)
    renames = Renames(store.repo, ends)
    reaches = reach.of_notes(before, after, differences, successors, renames)
    packs = []
    if broken := sides.config_problem(store, ends.new) if ends.new else None:
        warnings.append(_problem(broken))
    else:
        reaches += settings.of_config(before, after)
        packs = list(of_packs(store, before.config, after.config))
    for pack in packs:
        differences, successors = differences + pack.differences, successors | pack.successors
        reaches, warnings = reaches + pack.reaches, warnings + pack.warnings
    reaches += settings.of_templates(before, after)

    moves, unplaced, side = [], 0, "new"
    try:
        lines, side = block_lines(after), "old"
        moves = block_moves(block_lines(before), lines, after, differences)
        unplaced = unplaced_notes(lines, differences)
    except InvalidFileError as error:
        warnings.append(f"{_problem(error)} (on the {side} side, so the prewarm blocks are not compared)")

    changed = {item.new.entry for item in differences if item.new}
    kept = [entry for entry in after.active if entry.path_lines and entry.origin == "repo" and entry not in changed]
    found = Diff(
        changes=tuple(_gated(item) for item in differences),
        reach=tuple(reaches),
        prewarm=Prewarm(
            entered=tuple(move.id for move in moves if not move.old),
            left=tuple(move.id for move in moves if not move.new),
        ),
        affected=tuple(affected(after, kept, sides.changed_code(store.repo, ends)) if kept else ()),
        warnings=tuple(warnings),
    )
    return Review(
        diff=found,
        ends=ends,
        renames=renames,
        before=before,
        after=after,
        differences=differences,
        successors=successors,
        moves=moves,
        unplaced=unplaced,
    )


def _troubles(before: Snapshot, after: Snapshot) -> list[str]:
    """A note that was broken before, and is untouched, is no part of this range."""
    return [
        f"{name(entry.file)}:{troubles[0].line}: {describe(troubles[0])}"
        for entry, troubles in after.troubles.items()
        if entry.origin == "repo" and entry not in before.troubles
    ]


def _problem(error: InvalidFileError) -> str:
    return f"{name(error.file)}:{error.line}: {name(error.problem)}"


def _gated(item: Difference) -> Change:
    """The name of a note that the gate refused may be the very thing that it refused."""
    version = item.new or item.old
    return item.change if version and version.content else replace(item.change, id=name(item.change.id))
