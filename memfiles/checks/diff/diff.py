"""What a range, or a move of a pack's pin, changes in memory, as data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from memfiles.checks.code_history import Renames
from memfiles.checks.diff import reach, resembling
from memfiles.checks.diff.reach import Reach
from memfiles.checks.diff.resembling import Resembling
from memfiles.checks.finding import gated, name_in_diff
from memfiles.errors import InvalidFileError, UsageError
from memfiles.notes.config import CONFIG_FILE, Config, Pin
from memfiles.push.committed import block_lines, committed_block, wanted
from memfiles.repo import git, patterns
from memfiles.repo.location import STORE, Repo
from memfiles.store import trees
from memfiles.store.changes import Change, Difference, Version, compare, versions
from memfiles.store.entry import Entry
from memfiles.store.revisions import commit_of, merge_base
from memfiles.store.snapshot import Snapshot, describe
from memfiles.store.store import Store

_SHORTEST_OBJECT_NAME = 40


class Range(NamedTuple):
    """Two commits. `old` is None before the first commit, and `new` is None for the work tree."""

    old: str | None
    new: str | None


@dataclass(frozen=True)
class Prewarm:
    """The ids of the notes that enter and leave the committed block."""

    entered: tuple[str, ...]
    left: tuple[str, ...]


@dataclass(frozen=True)
class Affected:
    """An unchanged note about code that changed. `files` are the changed ones that its `paths` cover."""

    id: str
    kind: str
    title: str
    files: tuple[str, ...]


@dataclass(frozen=True)
class Outdated:
    """An imported note whose source, a `file`, now has other `text` at a `line`."""

    id: str
    title: str
    file: str
    line: int
    text: str


@dataclass(frozen=True, kw_only=True)
class Diff:
    """What a range changes in memory. `warnings` names what it leaves unreadable or withheld."""

    changes: tuple[Change, ...]
    reach: tuple[Reach, ...]
    prewarm: Prewarm
    affected: tuple[Affected, ...]
    warnings: tuple[str, ...]
    resembling: tuple[Resembling, ...] = ()
    outdated: tuple[Outdated, ...] = ()


@dataclass
class NoteChanges:
    """The changed notes of the repo, a pack, or both. `successors` has what replaces each superseded one, by id."""

    differences: list[Difference] = field(default_factory=list)
    successors: dict[str, Version] = field(default_factory=dict)
    reaches: list[Reach] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def extend(self, other: "NoteChanges") -> None:
        self.differences += other.differences
        self.successors |= other.successors
        self.reaches += other.reaches
        self.warnings += other.warnings


class LineChange(NamedTuple):
    """A note's line in the block on each side. `crowded_out` says that it belongs in the new one, and has no room."""

    id: str
    old: str
    new: str
    crowded_out: bool = False


class BlockChanges(NamedTuple):
    """The lines of the block that differ. `unplaced` counts the added notes that would be in it if it had room."""

    lines: list[LineChange]
    unplaced: int = 0
    warning: str = ""


@dataclass(frozen=True, kw_only=True)
class Review:
    """A Diff, and the texts behind it that a report quotes."""

    diff: Diff
    ends: Range
    renames: Renames
    before: Snapshot
    after: Snapshot
    notes: NoteChanges
    block: BlockChanges


def review(store: Store, range: str | None = None, to: str | None = None) -> Review:
    """Compare the two ends of a range, which is written as for `git diff`. With `to`, each is one revision."""
    ends = _read_range(store.repo, range) if to is None else _read_revisions(store.repo, range, to)
    before, after = _snapshots(store, ends)
    renames = Renames(store.repo, ends.old, ends.new)
    notes = _note_changes(before, after, "repo", renames)
    broken_config = _config_problem(store, ends.new) if ends.new else None
    if broken_config:
        notes.warnings.append(_problem(broken_config))
    else:
        notes.reaches += reach.of_config(before, after)
        for old, new in _changed_pins(before.config, after.config):
            notes.extend(pack_changes(store, old, new))
    notes.reaches += reach.of_templates(before, after)
    block = _block_changes(before, after, notes.differences)
    if block.warning:
        notes.warnings.append(block.warning)
    changed_code = _changed_code(store.repo, ends)
    diff = Diff(
        changes=tuple(map(_gated_change, notes.differences)),
        reach=tuple(notes.reaches),
        prewarm=Prewarm(
            entered=tuple(line.id for line in block.lines if not line.old),
            left=tuple(line.id for line in block.lines if not line.new),
        ),
        affected=tuple(_affected(changed_code, after, notes.differences)),
        resembling=tuple(resembling.added_lines(store.repo, after, changed_code, *ends)),
        outdated=tuple(_outdated(before, after)),
        warnings=tuple(notes.warnings),
    )
    return Review(diff=diff, ends=ends, renames=renames, before=before, after=after, notes=notes, block=block)


def pack_changes(store: Store, old: Pin | None, new: Pin | None) -> NoteChanges:
    """Compare two pins of a pack. Nothing is fetched: where this machine lacks a side, there is only a warning."""
    before = store.pack(old)
    after = store.pack(new)
    changes = NoteChanges(reaches=list(reach.of_pin(old, new)))
    name = next(pin.name for pin in (new, old) if pin)
    missing = [*before.missing, *after.missing]
    if missing:
        commits = " and ".join(dict.fromkeys(git.abbreviated(pin.commit) for pin in missing))
        cause = f"the notes of pack {name} are not compared, since this machine lacks {commits}"
        changes.warnings.append(f"{cause}; `memfiles pack update --locked` fetches what the server still has")
        return changes
    changes.extend(_note_changes(before, after, name, None))
    if old and new and new.guards and not old.guards:
        for entry in _unchanged(after, changes.differences):
            if entry.guarded:
                changes.reaches += reach.of_guards(after, entry)
    return changes


def _read_range(repo: Repo, text: str | None) -> Range:
    """Return the commits that `A`, `A..B` or `A...B` means. With no text, they are HEAD and the work tree."""
    if not text:
        return Range(git.head(repo), None)
    first, dots, second = text.partition("..." if "..." in text else "..")
    if ".." in first or ".." in second or second.startswith("."):
        raise UsageError(f"{text} is not a range; write A, A..B or A...B")
    if not dots:
        return Range(_start(repo, first), None)
    first = first or "HEAD"
    second = second or "HEAD"
    old = merge_base(repo, first, second) if dots == "..." else _start(repo, first)
    return Range(old, commit_of(repo, second))


def _read_revisions(repo: Repo, first: str | None, second: str) -> Range:
    """Return the commits that `A B` means. With no `A`, that is HEAD."""
    if first == "" or not second:
        raise UsageError("a revision is empty; name one, such as HEAD")
    first = first or "HEAD"
    if ".." in first or ".." in second:
        raise UsageError(f"{first} {second} is not a range; write two revisions, or one range such as A..B")
    return Range(_start(repo, first), commit_of(repo, second))


def _snapshots(store: Store, ends: Range) -> tuple[Snapshot, Snapshot]:
    """Return the notes before and after. Both are read at the present, so that the passing of time is no change."""
    before = store.at(ends.old)
    if ends.new:
        return before, store.at(ends.new)
    if before.all and not store.repo.has_store:  # The whole store has been deleted.
        return before, store.at(None)
    return before, store.worktree(with_packs=False)


def _config_problem(store: Store, commit: str) -> InvalidFileError | None:
    """Return what is wrong with a commit's config. The commit opens all the same, but its reviewer should hear."""
    blob = trees.committed_tree(store.repo, commit).get(CONFIG_FILE)
    try:
        store.of_tree({CONFIG_FILE: blob} if blob else {})
    except InvalidFileError as error:
        return error
    return None


def _changed_code(repo: Repo, ends: Range) -> list[str]:
    """Return the files outside the store that differ. A renamed one is there under both names."""
    old = ends.old or git.empty_tree(repo)
    if ends.new:
        files = [change.file for change in git.changes_between(repo, old, ends.new)]
    else:
        files = git.files_changed_on_disk(repo, old) + git.untracked_files(repo)
    return sorted({file for file in files if not file.startswith(f"{STORE}/")})


def _start(repo: Repo, revision: str) -> str | None:
    """Return the commit that a range starts at. As for git, the empty tree is the time before the first one."""
    if revision == "HEAD":
        return git.head(repo)
    if len(revision) >= _SHORTEST_OBJECT_NAME and revision == git.empty_tree(repo):
        return None
    return commit_of(repo, revision)


def _note_changes(before: Snapshot, after: Snapshot, origin: str, renames: Renames | None) -> NoteChanges:
    differences = compare(before, after, origin)
    successors = _successors(after, differences)
    changes = NoteChanges(differences, successors, reach.of_notes(before, after, differences, successors, renames))
    for entry, troubles in after.troubles.items():
        # A note that was broken before, and is untouched, is no part of this change.
        if entry.origin == origin and entry not in before.troubles:
            changes.warnings.append(f"{name_in_diff(entry.file)}:{troubles[0].line}: {describe(troubles[0])}")
    return changes


def _successors(after: Snapshot, differences: Sequence[Difference]) -> dict[str, Version]:
    """Return the note of the same origin that replaces each superseded one, by the old one's id."""
    entries = {}
    for change, _, new in differences:
        if new and change.change == "superseded":
            successor = after.named(new.entry.superseded_by or "")
            if successor and successor.origin == new.entry.origin:
                entries[change.id] = successor
    by_key = versions(after, list(entries.values()))
    return {id: by_key[entry.key] for id, entry in entries.items()}


def _changed_pins(old: Config, new: Config) -> Iterator[tuple[Pin | None, Pin | None]]:
    before = {pin.name: pin for pin in old.packs}
    after = {pin.name: pin for pin in new.packs}
    for name in before | after:
        if before.get(name) != after.get(name):
            yield before.get(name), after.get(name)


def _block_changes(before: Snapshot, after: Snapshot, differences: Sequence[Difference]) -> BlockChanges:
    """Compare the blocks that the notes on each side make, whatever the committed copies say."""
    blocks = {}
    for side, snapshot in (("new", after), ("old", before)):
        try:
            blocks[side] = _block_lines(snapshot)
        except InvalidFileError as error:
            warning = f"{_problem(error)} (on the {side} side, so the prewarm blocks are not compared)"
            return BlockChanges([], warning=warning)
    new_ids = {item.old.id: item.new.id for item in differences if item.old and item.new}
    old = {new_ids.get(id, id): line for id, line in blocks["old"].items()}
    new = blocks["new"]
    lines = []
    for id, line in new.items():
        if line != old.get(id):
            lines.append(LineChange(id, old.get(id, ""), line))
    belonging = set(wanted(after))
    for id, line in old.items():
        if id not in new:
            lines.append(LineChange(id, line, "", crowded_out=after.named(id) in belonging))
    added = [item.new for item in differences if item.new and item.new.content and not item.old]
    unplaced = [note for note in added if note.entry in belonging and note.id not in new]
    return BlockChanges(lines, unplaced=len(unplaced))


def _block_lines(snapshot: Snapshot) -> dict[str, str]:
    """Return the block's lines by id. Raises InvalidFileError if one of the repo's templates fails."""
    lines = block_lines(snapshot)
    entries = {id: snapshot.named(id) for id in committed_block(snapshot).ids}
    return {id: lines.text(entry) for id, entry in entries.items() if entry}


def _outdated(before: Snapshot, after: Snapshot) -> Iterator[Outdated]:
    """Yield the notes whose text a range changes in their source."""
    for entry, change in after.sources.changes.items():
        earlier = before.sources.changes.get(entry)
        if not earlier or earlier.new_text != change.new_text:
            note = after.note(entry)
            text = gated(change.new_text, after.config.allow)
            yield Outdated(note.id, note.title, name_in_diff(entry.source_file), change.line, text)


def _unchanged(after: Snapshot, differences: Sequence[Difference]) -> list[Entry]:
    changed = {item.new.entry for item in differences if item.new}
    return [entry for entry in after.active if entry not in changed]


def _affected(changed_code: list[str], after: Snapshot, differences: Sequence[Difference]) -> Iterator[Affected]:
    """Yield the notes that a range leaves as they are while it changes their code, most specific first."""
    entries = [entry for entry in _unchanged(after, differences) if entry.path_lines and entry.origin == "repo"]
    if not entries:
        return
    changed = patterns.Listing(changed_code)

    @cache
    def covered(pattern: str) -> list[str]:
        return list(changed.covered(pattern))

    def specificity(entry: Entry) -> tuple[object, bool]:
        matching = filter(covered, entry.paths)
        closest = max(map(patterns.specificity, matching))
        return closest, entry.kind == "correction"

    affected = [entry for entry in entries if any(map(covered, entry.paths))]
    affected.sort(key=specificity, reverse=True)
    shown = cache(name_in_diff)
    for entry, note in zip(affected, after.notes(affected), strict=True):
        files: set[str] = set()
        for path in entry.paths:
            files.update(map(shown, covered(path)))
        yield Affected(note.id, note.kind, note.title, tuple(sorted(files)))


def _problem(error: InvalidFileError) -> str:
    return f"{name_in_diff(error.file)}:{error.line}: {name_in_diff(error.problem)}"


def _gated_change(difference: Difference) -> Change:
    """Return a change as it may be shown. The name of a note that the gate refused may be what it refused."""
    change, old, new = difference
    version = new or old
    if version and version.content:
        return change
    return replace(change, id=name_in_diff(change.id))
