"""Reading git's log, through GitPython. That takes a tenth of a second to load, so no hook comes here.

Commits are read from `log` in one call, and not as GitPython's objects, which fail in a SHA-256 repository.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from memfiles.repo.git import RAW_DIFF, FileChange, GitError, environment, parse_changes
from memfiles.repo.location import Repo

# Each name goes on the command line, which Windows limits to 32,000 characters.
_NAMES_AT_ONCE = 400
# Spelled out, so that no setting of the user's changes the output.
_PLAIN_LOG = ("-z", "--no-show-signature", "--no-color", "--no-follow", "--encoding=UTF-8")
_HEADER = "--format=%H%n%aN%n%at%n%ct%n%s%n"
_WITH_CHANGES = (*RAW_DIFF, "--no-renames")


class Commit(NamedTuple):
    """Times are seconds since 1970. `body` and `changes` are empty unless the query says that it gives them."""

    name: str
    author: str
    author_time: int
    commit_time: int
    subject: str
    body: str
    changes: list[FileChange]


def messages_of(repo: Repo, names: Sequence[str]) -> list[Commit]:
    """Return those of these commits that the clone has, with their bodies. A name may be abbreviated."""
    return _named(repo, names, f"{_HEADER}%b", "--ignore-missing")


def changes_of(repo: Repo, names: Sequence[str]) -> list[Commit]:
    """Return these commits, with how each differs from its first parent. One without a parent has no changes."""
    return _named(repo, names, _HEADER, *_WITH_CHANGES, "--diff-merges=first-parent")


def changes_below(repo: Repo, names: Sequence[str], folder: str) -> list[Commit]:
    """Return these commits, with their changes in one folder. A merge has only what differs from all its parents."""
    return _named(repo, names, _HEADER, *_WITH_CHANGES, "--root", "-c", "--full-history", "--sparse", path=folder)


def main_line(repo: Repo, tip: str, folder: str) -> list[Commit]:
    """Return those of a commit's first parents that change a folder, oldest first, with those changes."""
    walk = ("--first-parent", "--diff-merges=first-parent", "--reverse", "--root")
    return _log(repo, _HEADER, *_WITH_CHANGES, *walk, tip, path=folder)


def recent(repo: Repo, tip: str, *, since: int, after: str | None, mentioning: str | None = None) -> list[Commit]:
    """Return the commits up to `tip` that are newer than the time `since` and the commit `after`, newest first.

    With `mentioning`, return only those whose message has that word, and with their bodies.
    """
    walk = [f"--max-age={since}", "--date-order", "--ignore-missing", tip]
    if after:
        walk.append(f"^{after}")
    if mentioning:
        return _log(repo, f"{_HEADER}%b", "--regexp-ignore-case", f"--grep={mentioning}", *walk)
    return _log(repo, _HEADER, *walk)


def ever_held(repo: Repo, file: str) -> bool:
    """Whether any commit that a branch, a tag or the stash reaches has had this file."""
    return bool(_log(repo, _HEADER, "--all", "--full-history", "--max-count=1", path=file))


def _named(repo: Repo, names: Sequence[str], *options: str, path: str | None = None) -> list[Commit]:
    found = []
    for start in range(0, len(names), _NAMES_AT_ONCE):
        found += _log(repo, *options, "--no-walk=unsorted", *names[start : start + _NAMES_AT_ONCE], path=path)
    return found


def _log(repo: Repo, *options: str, path: str | None = None) -> list[Commit]:
    """Run `git log`, with GitPython's errors turned into ours."""
    try:
        import git as gitpython
    except ImportError:  # It looks for git as it loads.
        raise GitError("git is not on the PATH; install it and try again") from None
    paths = [path] if path else []
    try:
        with gitpython.Repo(repo.root, expand_vars=False) as opened:
            opened.git.update_environment(**environment(repo), GIT_DIR=repo.git_dir, GIT_LITERAL_PATHSPECS="1")
            no_root = opened.git(c="log.showRoot=false")
            output = no_root.log(*_PLAIN_LOG, *options, "--", *paths, stdout_as_string=False)
    except gitpython.GitError as error:
        cause = " ".join(str(getattr(error, "stderr", error)).split())
        raise GitError(f"git can't read the history: {cause}") from None
    return [_commit(header, changes) for header, changes in parse_changes(output).items() if header]


def _commit(header: str, changes: list[FileChange]) -> Commit:
    text = os.fsencode(header).decode(errors="replace")
    name, author, author_time, commit_time, subject, body = text.split("\n", 5)
    return Commit(name, author, int(author_time or 0), int(commit_time or 0), subject, body.replace("\r", ""), changes)
