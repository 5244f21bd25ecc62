"""From what a person typed to a commit. In a shallow clone, missing history is an error and never a guess."""

import os
from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from memfiles.errors import MemfilesError, NotFoundError, UsageError
from memfiles.notes.dates import read_period, stamp
from memfiles.repo import files, git
from memfiles.repo.location import STORE, Repo
from memfiles.store.store import Store


class Moment(NamedTuple):
    """A point in record time. `commit` is None before the first one."""

    commit: str | None
    time: str


def shallow_boundary(repo: Repo) -> set[str]:
    """The commits whose parents this clone lacks."""
    return set((files.read(os.path.join(repo.common_dir, "shallow")) or b"").decode().split())


def missing_history(what: str) -> MemfilesError:
    return MemfilesError(
        f"this shallow clone is missing the history for {what}; run `git fetch --unshallow`", code="shallow"
    )


def head(repo: Repo) -> str | None:
    """None in a repo with no commits."""
    return _find(repo, "HEAD")


def commit_of(repo: Repo, revision: str) -> str:
    if commit := _find(repo, revision):
        return commit
    raise _unknown(repo, revision)


def merge_base(repo: Repo, first: str, second: str) -> str:
    if commit := git.line(repo, "merge-base", commit_of(repo, first), commit_of(repo, second)):
        return commit
    if shallow_boundary(repo):
        raise missing_history(f"where {second} left {first}")
    raise NotFoundError(f"{first} and {second} have no commit in common; name another revision")


def moment_of(repo: Repo, text: str, now: datetime) -> Moment:
    """A revision, at the time it was committed; or a date, with the last commit that HEAD's own line had then."""
    commit = _find(repo, text)
    try:
        time = min(read_period(text, now).last, stamp(now))
    except UsageError as error:
        if commit:
            return Moment(commit, commit_time(repo, commit))
        raise (_unknown(repo, text, " or date") if "is not a date" in str(error) else error) from None
    if commit:
        raise UsageError(f"{text} could mean the revision or the date; write {text}^0 or {time}")
    seconds = int(datetime.fromisoformat(time).timestamp())
    line = ("rev-list", "--first-parent", "HEAD")
    commit = git.line(repo, *line, "--max-count=1", f"--min-age={seconds}", "--") if seconds > 0 else None
    if not commit and git.line(repo, *line, "--max-parents=0", "--") in shallow_boundary(repo):
        raise missing_history(text)
    return Moment(commit, time)


def commit_time(repo: Repo, commit: str) -> str:
    seconds = git.run(repo, "rev-list", "--timestamp", "--max-count=1", commit, "--").split()[0]
    return stamp(datetime.fromtimestamp(int(seconds), UTC))


def _find(repo: Repo, revision: str) -> str | None:
    if not revision or revision[0] in "-^" or "\0" in revision:
        return None
    found = git.line(repo, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    return found if found and found.isalnum() else None


def _unknown(repo: Repo, revision: str, alternative: str = "") -> MemfilesError:
    if shallow_boundary(repo):
        return missing_history(f"{revision}, or there is no such revision{alternative}")
    return NotFoundError(f"{revision} is not a known revision{alternative}; check the spelling, or fetch it")


# What this branch has changed, compared with the default branch.


class Branch(NamedTuple):
    """`changed` has the code files, uncommitted ones first. `unreviewed` has the files of the store."""

    name: str | None = None
    changed: tuple[str, ...] = ()
    unreviewed: frozenset[str] = frozenset()


def read_branch(store: Store, *, code: bool = True) -> Branch:
    """Without `code`, only the store is looked at, which in a large repo is far quicker."""
    return ask_branch(store, code=code)()


def ask_branch(store: Store, *, code: bool = True) -> Callable[[], Branch]:
    """Start git, so that it works while we do. A shallow clone, or one that git refuses, only means less to go on."""
    repo = store.repo
    status = git.start(repo, "status", "-z", "--porcelain", "--no-renames", "-uall", "--", *([] if code else [STORE]))
    head = git.start(repo, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")
    defaults = git.start(repo, *_DEFAULTS)

    def answer() -> Branch:
        uncommitted = [row[3:] for row in os.fsdecode(status()).split("\0") if row]
        commit, name = [*os.fsdecode(head()).split(), "", ""][:2]
        default = _default(defaults())[1]
        committed, differing = _committed(store, default, commit) if default and commit else ([], [])
        return Branch(
            (name.removeprefix("refs/heads/") if name != "HEAD" else None) if commit else git.branch(repo),
            tuple(file for file in dict.fromkeys(uncommitted + committed) if not file.startswith(f"{STORE}/")),
            frozenset([*uncommitted, *differing] if default else ()),
        )

    return answer


def default_branch(repo: Repo) -> str | None:
    """The ref that work is reviewed into. The local branch that is checked out can't stand for it."""
    return _default(git.start(repo, *_DEFAULTS)())[0] or None


_DEFAULTS = ("for-each-ref", "--format=%(refname)%(HEAD)\t%(objectname)", *git.DEFAULT_BRANCHES)


def _default(listing: bytes) -> tuple[str, str]:
    """Its name and its commit."""
    commits = {name.strip(): commit for name, commit in (row.split("\t") for row in os.fsdecode(listing).splitlines())}
    return next(((ref, commits[ref]) for ref in git.DEFAULT_BRANCHES if ref in commits), ("", ""))


def _committed(store: Store, default: str, head: str) -> tuple[list[str], list[str]]:
    """The files that the branch changed, and those of the store that differ from the default branch's."""
    if default == head:
        return [], []
    changed, differing = store.cache.result(
        f"branch {default} {head}",
        lambda: (_names(store.repo, f"{default}...{head}", "--"), _names(store.repo, default, head, "--", STORE)),
    )
    return changed, differing


def _names(repo: Repo, *span: str) -> list[str]:
    listing = git.start(repo, "diff", "-z", "--name-only", "--no-renames", *span)()
    return [name for name in os.fsdecode(listing).split("\0") if name]
