"""From what a person typed to a commit, and what this branch has changed.

In a shallow clone, missing history is an error and never a guess.
"""

from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from memfiles.errors import MemfilesError, NotFoundError, UsageError
from memfiles.notes.dates import NotAPeriodError, read_period, stamp, stamp_of_seconds
from memfiles.repo import git
from memfiles.repo.location import STORE, Repo
from memfiles.store.store import Store


class Moment(NamedTuple):
    """A point in record time. `commit` is None before the first one."""

    commit: str | None
    time: str


class Branch(NamedTuple):
    """`changed` has the code files, uncommitted ones first. `unreviewed` has the files of the store."""

    name: str | None = None
    changed: tuple[str, ...] = ()
    unreviewed: frozenset[str] = frozenset()


def missing_history(what: str) -> MemfilesError:
    """Return the error for a question that a shallow clone can't answer."""
    message = f"this shallow clone is missing the history for {what}; run `git fetch --unshallow`"
    return MemfilesError(message, code="shallow")


def commit_of(repo: Repo, revision: str) -> str:
    """Return the commit that a typed revision names, or refuse it."""
    commit = git.resolve(repo, revision)
    if not commit:
        raise _unknown(repo, revision, "revision")
    return commit


def merge_base(repo: Repo, first: str, second: str) -> str:
    """Return the last commit that two typed revisions have in common, or refuse them."""
    commit = git.merge_base(repo, commit_of(repo, first), commit_of(repo, second))
    if commit:
        return commit
    if git.shallow_boundary(repo):
        raise missing_history(f"where {second} left {first}")
    raise NotFoundError(f"{first} and {second} have no commit in common; name another revision")


def moment_of(repo: Repo, text: str, now: datetime) -> Moment:
    """Return a revision with the time when it was committed, or a date with the last commit that HEAD had then."""
    commit = git.resolve(repo, text)
    try:
        time = min(read_period(text, now).last, stamp(now))
    except UsageError as error:
        if commit:
            return Moment(commit, stamp_of_seconds(git.commit_time(repo, commit)))
        if isinstance(error, NotAPeriodError):
            raise _unknown(repo, text, "revision or date") from None
        raise
    if commit:
        raise UsageError(f"{text} could mean the revision or the date; write {text}^0 or {time}")
    seconds = int(datetime.fromisoformat(time).timestamp())
    if seconds > 0:
        commit = git.last_commit_by(repo, seconds)
    if not commit and git.root_commit(repo, "HEAD") in git.shallow_boundary(repo):
        raise missing_history(text)
    return Moment(commit, time)


def _unknown(repo: Repo, text: str, expected: str) -> MemfilesError:
    if git.shallow_boundary(repo):
        return missing_history(f"{text}, or there is no such {expected}")
    return NotFoundError(f"{text} is not a known {expected}; check the spelling, or fetch it")


def start_reading_branch(store: Store, *, code: bool = True) -> Callable[[], Branch]:
    """Start git, so that it works while we do, and return a function that waits for what the branch has changed.

    Without `code`, only the store is looked at, which in a large repo is far quicker. A repo that git refuses only
    means less to go on.
    """
    repo = store.repo
    scope = [] if code else [STORE]
    try:
        wait_for_uncommitted = git.start_uncommitted_files(repo, *scope)
        wait_for_head = git.start_head_and_branch(repo)
        wait_for_default = git.start_default_branch(repo)
    except git.GitError:
        return Branch

    def answer() -> Branch:
        head, name = wait_for_head()
        try:
            default = wait_for_default()
        except git.GitError:
            default = None
        try:
            uncommitted = wait_for_uncommitted()
        except git.GitError:
            uncommitted = []
        committed, differing = _committed_changes(store, default, head)
        changed = [file for file in dict.fromkeys(uncommitted + committed) if not file.startswith(f"{STORE}/")]
        unreviewed = uncommitted + differing if default else []
        return Branch(name, tuple(changed), frozenset(unreviewed))

    return answer


def _committed_changes(store: Store, default: str | None, head: str | None) -> tuple[list[str], list[str]]:
    """Return the files that the branch changed, and those of the store that differ from the default branch's."""
    if not default or not head or default == head:
        return [], []
    repo = store.repo

    def ask_git() -> tuple[list[str], list[str]]:
        base = git.merge_base(repo, default, head)
        changed = git.changes_between(repo, base, head) if base else []
        differing = git.changes_between(repo, default, head, STORE)
        return [change.file for change in changed], [change.file for change in differing]

    try:
        changed, differing = store.cache.memo_one("branch_files", f"{default} {head}", ask_git)
    except git.GitError:
        return [], []
    return changed, differing
