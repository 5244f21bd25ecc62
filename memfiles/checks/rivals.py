"""`conflict`, with `--base`: one note that a branch and its base each replaced with a note of their own."""

from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.edition import Edition
from memfiles.checks.finding import Finding
from memfiles.repo import git
from memfiles.store import successors
from memfiles.store.store import Store

_MOST_MERGES = 10


def check_successors(context: CheckContext) -> Iterator[Finding]:
    """Yield an error where a merge or a rebase has kept both successors in force, as the git hook would."""
    snapshot = context.snapshot
    base = git.resolve(context.repo, context.base) if context.base else None
    if not base or not any(entry.superseded_by for entry in snapshot.entries):
        return
    commits = dict.fromkeys([base, *git.parents_of_merges(context.repo, base, _MOST_MERGES)])
    edition = Edition(context)
    for entry, problem in successors.rivals(snapshot, [snapshot, *map(Store(context.repo).at, commits)]):
        severity = "notice" if edition.protects(entry) else "error"
        yield Finding("conflict", severity, entry.file, 1, snapshot.id(entry), problem)
