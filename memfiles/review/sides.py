"""The two ends of a range, and the files that differ between them."""

from typing import NamedTuple

from memfiles.errors import InvalidFileError, UsageError
from memfiles.notes.config import CONFIG_FILE
from memfiles.repo import git
from memfiles.repo.location import STORE, Repo
from memfiles.store import trees
from memfiles.store.revisions import commit_of, head, merge_base
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store


class Range(NamedTuple):
    """`old` is None before the first commit, and `new` is None for the work tree."""

    old: str | None
    new: str | None


def read_range(repo: Repo, text: str | None) -> Range:
    if not text:
        return Range(head(repo), None)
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
    blob = trees.committed(store.repo, commit).get(CONFIG_FILE)
    try:
        store.of_tree({CONFIG_FILE: blob} if blob else {})
    except InvalidFileError as error:
        return error
    return None


def changed_code(repo: Repo, ends: Range) -> list[str]:
    """The files outside the store that differ. A renamed one is there under both names."""
    old = ends.old or _empty_tree(repo)
    if ends.new:
        files = git.fields(repo, "diff-tree", "-r", "-z", "--name-only", "--no-renames", old, ends.new, "--")
    else:
        # With --numstat git compares contents, so a file that was only touched doesn't count.
        rows = git.fields(repo, "diff-index", "-z", "--numstat", "--no-renames", old, "--")
        files = [row.split("\t", 2)[2] for row in rows]
        files += git.fields(repo, "ls-files", "-z", "--others", "--exclude-standard")
    return sorted({file for file in files if not file.startswith(f"{STORE}/")})


def _start(repo: Repo, revision: str) -> str | None:
    """As for git, the empty tree stands for the time before the first commit."""
    if revision == "HEAD":
        return head(repo)
    return None if len(revision) >= 40 and revision == _empty_tree(repo) else commit_of(repo, revision)


def _empty_tree(repo: Repo) -> str:
    return git.run(repo, "hash-object", "-t", "tree", "--stdin").decode().strip()
