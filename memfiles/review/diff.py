"""What a range changes in memory, as data."""

from dataclasses import dataclass, replace

from memfiles.errors import InvalidFileError
from memfiles.review import block, reach, settings, sides
from memfiles.review.affected import Affected, affected
from memfiles.review.packs import of_packs
from memfiles.review.reach import Reach
from memfiles.review.renames import Renames
from memfiles.review.text import name
from memfiles.store.changes import Change, Difference, Version, compare
from memfiles.store.snapshot import Snapshot, describe
from memfiles.store.store import Store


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
    moves: list[block.Move]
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
        lines, side = block.block_lines(after), "old"
        moves = block.moves(block.block_lines(before), lines, after, differences)
        unplaced = block.unplaced(lines, differences)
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
