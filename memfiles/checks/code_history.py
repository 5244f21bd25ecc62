"""What became of every file since the store began."""

import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import Literal, NamedTuple

from memfiles.repo import files, git, patterns
from memfiles.repo.cache import Cache
from memfiles.repo.git import FileChange
from memfiles.repo.location import STORE, Repo
from memfiles.repo.patterns import Listing, anchor
from memfiles.store.entry import blob_of, is_note_file, name_of
from memfiles.store.snapshot import random_ending

# The files as they are now: in the work tree, in the index, or at HEAD.


Place = Literal["worktree", "index", "head"]

# More untracked files than this are a build or a download, and aren't searched for a file that was moved.
_MOST_UNTRACKED = 2000


class Code:
    def __init__(self, repo: Repo, head: str, place: Place) -> None:
        self.repo = repo
        self.head = head
        self.place = place

    @cached_property
    def blobs(self) -> dict[str, str]:
        """Each file's blob, which is empty where only the disk has its content."""
        if self.place == "head":
            return {listed.file: listed.blob for listed in git.list_commit(self.repo, self.head)}
        deleted = {change.old for change in self._unstaged if not change.new}
        changed = dict.fromkeys([*(change.new for change in self._unstaged if change.new), *self._untracked], "")
        return {
            listed.file: listed.blob for listed in git.list_index(self.repo) if listed.file not in deleted
        } | changed

    @cached_property
    def listing(self) -> Listing:
        return Listing(self.blobs)

    def has(self, pattern: str) -> bool:
        if self.listing.has(pattern):
            return True
        # What lies behind a link or in a submodule isn't listed, and neither is an ignored file.
        parts = pattern.split("/")
        if any("/".join(parts[:count]) in self.blobs for count in range(1, len(parts))):
            return True
        return self.place == "worktree" and patterns.is_literal(pattern) and os.path.isfile(self.repo.path(pattern))

    @cached_property
    def pending(self) -> list[list[FileChange]]:
        """The steps from HEAD to here: what is staged, and then what isn't."""
        if self.place == "head":
            return []
        staged = git.staged_changes(self.repo, self.head, renames=True)
        return [staged, self._with_moves(self._unstaged)]

    def contents(self, wanted: Iterable[str]) -> Iterator[bytes]:
        blobs = {file: self.blobs[file] for file in wanted}
        yield from (self._read(file) for file, blob in blobs.items() if not blob)
        yield from (
            data
            for _, data in git.read_small_blobs(self.repo, [blob for blob in dict.fromkeys(blobs.values()) if blob])
        )

    @cached_property
    def _unstaged(self) -> list[FileChange]:
        if self.place != "worktree":
            return []
        return git.unstaged_changes(self.repo)

    @cached_property
    def _untracked(self) -> list[str]:
        if self.place != "worktree":
            return []
        return [file.rstrip("/") for file in git.untracked_files(self.repo)]

    def _with_moves(self, changes: list[FileChange]) -> list[FileChange]:
        """Git sees a plain `mv` as a deletion. The new file is known by its content, or by its name and most lines."""
        new = [*self._untracked, *(change.new for change in changes if not change.old)]
        deleted = [change for change in changes if not change.new]
        if not deleted or not new or len(new) > _MOST_UNTRACKED:
            return changes
        same: dict[str, list[str]] = {}
        for file in new:
            same.setdefault(blob_of(self._read(file)), []).append(file)
        named, moved = Listing(new), {}
        before = dict(git.read_small_blobs(self.repo, [change.old_blob for change in deleted]))
        for change in deleted:
            old, namesakes = before.get(change.old_blob, b""), named.ending(change.old.rpartition("/")[2])
            found = same.get(change.old_blob, []) if old else []
            found = found or [file for file in namesakes if _alike(old, self._read(file))]
            found = [file for file in found if len(found) == 1 or file in namesakes]
            if len(found) == 1:
                moved[change] = change._replace(new=found[0], new_blob=blob_of(self._read(found[0])))
        return [moved.get(change, change) for change in changes]

    def _read(self, file: str) -> bytes:
        self.repo.time_left()
        path = self.repo.path(file)
        try:
            return (
                (files.read(path, git.MAX_BLOB_BYTES) or b"")
                if os.path.isfile(path) and not os.path.islink(path)
                else b""
            )
        except OSError:
            return b""


def _alike(old: bytes, new: bytes) -> bool:
    first, second = Counter(old.splitlines()), Counter(new.splitlines())
    return 2 * (first & second).total() >= max(first.total(), second.total())


# Few enough that a run which is cut short leaves something cached for the next.
_COMMITS_AT_ONCE = 100


class Step(NamedTuple):
    """A commit or, without a name, changes that aren't committed."""

    commit: str
    changes: list[FileChange]


class Version(NamedTuple):
    commit: str
    blob: str


class Past:
    def __init__(self, code: Code, cache: Cache) -> None:
        self.code = code
        self.repo = code.repo
        self.cache = cache

    @cached_property
    def steps(self) -> list[Step]:
        """Parents before their children."""
        steps = [*self._commits(), *(Step("", changes) for changes in self.code.pending)]
        return [Step(commit, [part for change in changes for part in _credible(change)]) for commit, changes in steps]

    @cached_property
    def departed(self) -> Listing:
        """The files that were deleted or renamed, and aren't back."""
        return Listing(file for file in self._departures if file not in self.code.blobs)

    def follow(self, file: str) -> str | None:
        """Where a departed file is now, through any number of renames."""
        when, _, new = self._departures[file][-1]
        if not new:
            return None
        while later := next((item for item in self._departures.get(new, ()) if item[0] > when), None):
            when, new = later[0], later[2] or new
        return new if new in self.code.blobs else None

    def renamed_in(self, file: str) -> str | None:
        """The commit that took a departed file away, if it did so by renaming it."""
        _, commit, new = self._departures[file][-1]
        return commit if new else None

    def versions(self, note: str) -> list[Version]:
        """A note's committed versions, under any name that it had, newest first."""
        found, before = [], len(self.steps)
        while earlier := [item for item in self._arrivals.get(note, ()) if item[0] < before]:
            for before, commit, change in reversed(earlier):  # noqa: B007 - the search goes on from the last `before`
                found += [Version(commit, change.new_blob)] if commit else []
                if change.old not in (note, ""):
                    note = change.old
                    break
        return found

    def commit_at(self, time: str) -> str | None:
        """The last commit that HEAD's own line had by then, if the store had begun."""
        commits, ages = self._line
        at = bisect_left(ages, -datetime.fromisoformat(time).timestamp())
        return commits[at] if at < len(commits) else None

    @cached_property
    def _line(self) -> tuple[list[str], list[int]]:
        """Newest first, with negated times that ascend even where a committer's clock was wrong."""
        times = git.times_between(self.repo, self._store_start, self.code.head) if self._store_start else {}
        return list(times), list(accumulate((-seconds for seconds in times.values()), max))

    @cached_property
    def _departures(self) -> dict[str, list[tuple[int, str, str]]]:
        found: dict[str, list[tuple[int, str, str]]] = {}
        for when, (commit, changes) in enumerate(self.steps):
            for change in changes:
                if change.old and change.old != change.new:
                    found.setdefault(change.old, []).append((when, commit, change.new))
        return found

    @cached_property
    def _arrivals(self) -> dict[str, list[tuple[int, str, FileChange]]]:
        found: dict[str, list[tuple[int, str, FileChange]]] = {}
        for when, (commit, changes) in enumerate(self.steps):
            for change in changes:
                if change.new.startswith(f"{STORE}/"):
                    found.setdefault(change.new, []).append((when, commit, change))
        return found

    def _commits(self) -> list[Step]:
        if not self._store_start:
            return []

        def read(commits: list[str]) -> dict[str, list[FileChange]]:
            found = git.changes_in(self.repo, commits)
            return {
                commit: [change for change in found.get(commit, ()) if change.old or is_note_file(change.new)]
                for commit in commits
            }

        # With its parents, since a commit at the edge of a shallow clone gets some when the clone is deepened.
        parents = git.parents_between(self.repo, self._store_start, self.code.head)
        keys = {commit: f"{commit} {parents[commit]}" for commit in parents}
        found = self.cache.memo("file_changes", keys, read, batch=_COMMITS_AT_ONCE)
        return [Step(commit, list(map(FileChange._make, changes))) for commit, changes in found.items()]

    @cached_property
    def _store_start(self) -> str | None:
        """The commit that began the store."""
        head = self.code.head
        key = f"{head} {sorted(git.shallow_boundary(self.repo))}"
        return self.cache.memo_one("store_start", key, lambda: git.first_commit_touching(self.repo, head, STORE))


def _credible(change: FileChange) -> Iterator[FileChange]:
    """Git pairs any two empty files, and any two short notes whose front matter is alike."""
    old, new = change.old.rpartition("/")[2], change.new.rpartition("/")[2]
    unrelated = False
    if old and new and old != new:
        endings = {random_ending(name_of(old)), random_ending(name_of(new))}
        two_notes = is_note_file(change.old) and len(endings - {None}) == 2 and change.old_blob != change.new_blob
        unrelated = two_notes or change.old_blob.startswith(git.EMPTY_BLOBS)
    if unrelated:
        yield change._replace(new="", new_blob="")
        yield change._replace(old="", old_blob="")
    else:
        yield change


# What a path or pattern should become, given where its files went.


# A folder whose files went separate ways is replaced by their names, if they are this few.
_MOST_NAMED = 3


def successors(pattern: str, went: Mapping[str, str], folder: str | None) -> tuple[str, ...]:
    """`went` has the files that the pattern covered and that still exist. Empty where there is no one answer.

    `folder` is where they went, if it is new: one that was there before holds files that the note was never about.
    """
    if pattern in went:
        return (went[pattern],)
    if folder:
        moved = folder + pattern[len(anchor(pattern)) :]
        if 2 * sum(patterns.covers(moved, file) for file in went.values()) > len(went):
            return (moved,)
    return tuple(sorted(set(went.values()))) if len(went) <= _MOST_NAMED else ()


def new_folder(pattern: str, went: Mapping[str, str]) -> str | None:
    """The folder in which most files have the place that they had in the pattern's."""
    start = anchor(pattern)
    tails = {new: old[len(start) :] for old, new in went.items() if start and old != start}
    votes = Counter(new.removesuffix(tail) for new, tail in tails.items() if new.endswith(tail))
    return votes.most_common(1)[0][0] if votes else None
