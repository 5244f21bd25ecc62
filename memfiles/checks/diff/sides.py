"""The two ends of a range, and the files that differ between them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from memfiles.checks.code_history import Code
from memfiles.checks.diff.text import name
from memfiles.errors import InvalidFileError, UsageError
from memfiles.notes.config import CONFIG_FILE
from memfiles.repo import git, patterns
from memfiles.repo.location import STORE, Repo
from memfiles.repo.patterns import Listing
from memfiles.store import trees
from memfiles.store.entry import Entry
from memfiles.store.revisions import commit_of, merge_base
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store


class Range(NamedTuple):
    """`old` is None before the first commit, and `new` is None for the work tree."""

    old: str | None
    new: str | None


def read_range(repo: Repo, text: str | None) -> Range:
    if not text:
        return Range(git.head(repo), None)
    first, dots, second = text.partition("..." if "..." in text else "..")
    if ".." in first or ".." in second or second.startswith("."):
        raise UsageError(f"{text} is not a range; write A, A..B or A...B")
    if not dots:
        return Range(_start(repo, first), None)
    first, second = first or "HEAD", second or "HEAD"
    return Range(merge_base(repo, first, second) if dots == "..." else _start(repo, first), commit_of(repo, second))


def snapshots(store: Store, ends: Range) -> tuple[Snapshot, Snapshot]:
    """Both are judged at the present, so that the passing of time is no change."""
    before = store.at(ends.old)
    if ends.new:
        return before, store.at(ends.new)
    deleted = before.all and not store.repo.has_store
    return before, store.at(None) if deleted else store.worktree(with_packs=False)


def config_problem(store: Store, commit: str) -> InvalidFileError | None:
    """A commit opens even if its config is broken, but its reviewer should hear of that."""
    blob = trees.committed_tree(store.repo, commit).get(CONFIG_FILE)
    try:
        store.of_tree({CONFIG_FILE: blob} if blob else {})
    except InvalidFileError as error:
        return error
    return None


def changed_code(repo: Repo, ends: Range) -> list[str]:
    """The files outside the store that differ. A renamed one is there under both names."""
    old = ends.old or git.empty_tree(repo)
    if ends.new:
        files = [change.file for change in git.changes_between(repo, old, ends.new)]
    else:
        files = git.files_changed_on_disk(repo, old) + git.untracked_files(repo)
    return sorted({file for file in files if not file.startswith(f"{STORE}/")})


def _start(repo: Repo, revision: str) -> str | None:
    """As for git, the empty tree stands for the time before the first commit."""
    if revision == "HEAD":
        return git.head(repo)
    return None if len(revision) >= 40 and revision == git.empty_tree(repo) else commit_of(repo, revision)


# What a range renames and deletes in the code. Git is asked only when an answer is needed.


class Renames:
    def __init__(self, repo: Repo, ends: Range) -> None:
        self._repo = repo
        self._ends = ends
        self._old = Code(repo, ends.old or "", "head")
        self._new = Code(repo, ends.new, "head") if ends.new else Code(repo, ends.old or "", "worktree")

    @cached_property
    def departed(self) -> dict[str, str]:
        """Each file that left, with its new name, which is empty if it was deleted."""
        found: dict[str, str] = {}
        for changes in self._steps():
            step = {change.old: change.new for change in changes if change.old and change.old != change.new}
            arrived = set(found.values())
            found = {old: step.get(new, new) for old, new in found.items()}
            found |= {old: new for old, new in step.items() if old not in arrived}
        return {old: new for old, new in found.items() if old not in self._new.blobs}

    def came_from(self, pattern: str, old_paths: Sequence[str]) -> bool:
        """Whether a pattern names only the new place of files that `old_paths` covered."""
        return bool(self._forth) and _follows(pattern, self._back, self._old.listing, old_paths)

    def went_to(self, pattern: str, new_paths: Sequence[str]) -> bool:
        """Whether a pattern's files have all left, and `new_paths` cover those that were renamed."""
        return bool(self._forth) and _follows(pattern, self._forth, self._new.listing, new_paths)

    @cached_property
    def _forth(self) -> dict[str, str]:
        """Git pairs any two empty files, so they tell nothing."""
        renamed = {old: new for old, new in self.departed.items() if new}
        return {
            old: new for old, new in renamed.items() if not self._old.blobs.get(old, "").startswith(git.EMPTY_BLOBS)
        }

    @cached_property
    def _back(self) -> dict[str, str]:
        return {new: old for old, new in self._forth.items()}

    def _steps(self) -> list[list[git.FileChange]]:
        old, new = self._ends
        if not old:
            return []
        return [git.changes_between(self._repo, old, new, renames=True)] if new else self._new.pending


def _follows(pattern: str, names: Mapping[str, str], other_side: Listing, others: Sequence[str]) -> bool:
    if other_side.has(pattern):
        return False
    there = [other for file, other in names.items() if patterns.covers(pattern, file)]
    return bool(there) and all(any(patterns.covers(path, file) for path in others) for file in there)


# The notes that a range leaves as they are, while it changes the code that they are about.


@dataclass(frozen=True)
class Affected:
    """`files` are the changed ones that the note's `paths` cover."""

    id: str
    kind: str
    title: str
    files: tuple[str, ...]


def affected(snapshot: Snapshot, entries: Sequence[Entry], files: Sequence[str]) -> list[Affected]:
    """Most specific first."""
    below = defaultdict(list)
    for file in files:
        parts = file.split("/")
        for depth in range(len(parts) + 1):
            below["/".join(parts[:depth])].append(file)

    @cache
    def covered(pattern: str) -> list[str]:
        start = pattern if patterns.is_literal(pattern) else patterns.fixed_start(pattern)
        return [file for file in below.get(start, ()) if patterns.covers(pattern, file)]

    hits = {entry: paths for entry in entries if (paths := [path for path in entry.paths if covered(path)])}
    ordered = sorted(
        hits, key=lambda entry: (max(map(patterns.specificity, hits[entry])), entry.kind == "correction"), reverse=True
    )
    shown = cache(name)
    return [
        Affected(
            note.id,
            note.kind,
            note.title,
            tuple(sorted({shown(file) for path in hits[entry] for file in covered(path)})),
        )
        for entry, note in zip(ordered, snapshot.notes(ordered), strict=True)
    ]
