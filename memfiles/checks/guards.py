"""`guard`: the changes that break a guard, in the work tree, in the index, or since a revision."""

from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.enforced import enforced_guards
from memfiles.checks.finding import Finding, name_in_finding
from memfiles.enforce import added, code
from memfiles.enforce.from_notes import guards_of
from memfiles.store.revisions import merge_base


def check_guards(context: CheckContext) -> Iterator[Finding]:
    """Yield an error for each added line that breaks a code guard, and what the other guards make of the files."""
    repo = context.repo
    snapshot = context.with_packs or context.snapshot
    base = merge_base(repo, context.base, "HEAD") if context.base else None
    in_force = [guard for guard in guards_of(snapshot) if guard.in_force(snapshot.now)]
    guards = enforced_guards(repo, snapshot, in_force, staged=context.staged)
    broken, slow = added.violations(repo, [guard for guard in guards if guard.code], staged=context.staged, base=base)
    for guard, (file, number, _) in broken:
        yield Finding("guard", "error", file, number, guard.id, code.explain(guard))
    for guard in slow:
        yield Finding("guard", "warning", guard.file, 1, guard.id, guard.too_slow())
    protected, alone = added.file_violations(repo, guards, staged=context.staged, base=base)
    for guard, file in protected:
        yield Finding("guard", "warning", file, 1, guard.id, added.explain_protected(guard))
    for guard, file in alone:
        # The other half may be in another commit, but not outside the branch.
        message = added.explain_companion(guard, name_in_finding(guard.changes_with or ""))
        yield Finding("guard", "error" if base else "warning", file, 1, guard.id, message)
