"""The two ends of a range: the notes on each side, and the files of the code that differ between them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from memfiles.checks.code_history import CodeFiles
from memfiles.errors import InvalidFileError, UsageError
from memfiles.notes.config import CONFIG_FILE
from memfiles.repo import git, patterns
from memfiles.repo.location import STORE, Repo
from memfiles.repo.patterns import Listing
from memfiles.store import trees
from memfiles.store.revisions import commit_of, merge_base
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

_SHORTEST_OBJECT_NAME = 40


class Range(NamedTuple):
    """Two commits. `old` is None before the first commit, and `new` is None for the work tree."""

    old: str | None
    new: str | None


class Renames:
    """What a range renames and deletes in the code. Git is asked only when an answer is needed."""

    def __init__(self, repo: Repo, ends: Range) -> None:
        self._repo = repo
        self._ends = ends
        self._old = CodeFiles(repo, ends.old or "", "head")
        if ends.new:
            self._new = CodeFiles(repo, ends.new, "head")
        else:
            self._new = CodeFiles(repo, ends.old or "", "worktree")

    @cached_property
    def removed(self) -> dict[str, str]:
        """Each file that left, with its new name, which is empty if it was deleted."""
        found: dict[str, str] = {}
        for changes in self._change_sets():
            names = {change.old: change.new for change in changes if change.old and change.old != change.new}
            renamed_before = set(found.values())
            found = {old: names.get(new, new) for old, new in found.items()}
            found |= {old: new for old, new in names.items() if old not in renamed_before}
        return {old: new for old, new in found.items() if old not in self._new.blobs}

    def came_from(self, pattern: str, old_paths: Sequence[str]) -> bool:
        """Whether a pattern names only the new place of files that `old_paths` covered."""
        if not self._new_names:
            return False
        return _follows_renames(pattern, self._old_names, self._old.listing, old_paths)

    def went_to(self, pattern: str, new_paths: Sequence[str]) -> bool:
        """Whether a pattern's files have all left, and `new_paths` cover those that were renamed."""
        if not self._new_names:
            return False
        return _follows_renames(pattern, self._new_names, self._new.listing, new_paths)

    @cached_property
    def _new_names(self) -> dict[str, str]:
        found = {}
        for old, new in self.removed.items():
            # Git pairs any two empty files, so they tell nothing.
            if new and not self._old.blobs.get(old, "").startswith(git.EMPTY_BLOBS):
                found[old] = new
        return found

    @cached_property
    def _old_names(self) -> dict[str, str]:
        return {new: old for old, new in self._new_names.items()}

    def _change_sets(self) -> list[list[git.FileChange]]:
        old, new = self._ends
        if not old:
            return []
        if not new:
            return self._new.uncommitted
        return [git.changes_between(self._repo, old, new, renames=True)]


def read_range(repo: Repo, text: str | None) -> Range:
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


def snapshots(store: Store, ends: Range) -> tuple[Snapshot, Snapshot]:
    """Return the notes before and after. Both are read at the present, so that the passing of time is no change."""
    before = store.at(ends.old)
    if ends.new:
        return before, store.at(ends.new)
    if before.all and not store.repo.has_store:  # The whole store has been deleted.
        return before, store.at(None)
    return before, store.worktree(with_packs=False)


def config_problem(store: Store, commit: str) -> InvalidFileError | None:
    """Return what is wrong with a commit's config. The commit opens all the same, but its reviewer should hear."""
    blob = trees.committed_tree(store.repo, commit).get(CONFIG_FILE)
    try:
        store.of_tree({CONFIG_FILE: blob} if blob else {})
    except InvalidFileError as error:
        return error
    return None


def changed_code(repo: Repo, ends: Range) -> list[str]:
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


def _follows_renames(pattern: str, names: Mapping[str, str], other_side: Listing, other_paths: Sequence[str]) -> bool:
    """Whether the other side has a pattern's files only under other `names`, all of which `other_paths` cover."""
    if other_side.has(pattern):
        return False
    renamed = [other for file, other in names.items() if patterns.covers(pattern, file)]
    for file in renamed:
        if not any(patterns.covers(path, file) for path in other_paths):
            return False
    return bool(renamed)
