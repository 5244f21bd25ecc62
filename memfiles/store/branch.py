"""What this branch has changed, compared with the default branch."""

import os
from collections.abc import Callable
from typing import NamedTuple

from memfiles.repo import git
from memfiles.repo.location import STORE, Repo
from memfiles.store.store import Store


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
