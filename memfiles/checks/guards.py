"""`guard`: the changes that break a guard, in the work tree, in the index, or since a revision."""

from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.enforced import enforced_guards
from memfiles.checks.finding import Finding, name_in_finding
from memfiles.enforce import added, code
from memfiles.enforce.from_notes import guards_of
from memfiles.store.revisions import merge_base
from memfiles.store.store import Store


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


def check_removed_guards(context: CheckContext) -> Iterator[Finding]:
    """Yield each added line that breaks a code guard which the base has, and which this branch took away or changed."""
    if not context.base:
        return
    repo = context.repo
    snapshot = context.snapshot
    base = merge_base(repo, context.base, "HEAD")
    current = [guard for guard in guards_of(snapshot) if guard.in_force(snapshot.now)]
    kept = {(guard.code, *guard.paths) for guard in current}
    earlier = [guard for guard in guards_of(Store(repo).at(base)) if guard.code and guard.in_force(snapshot.now)]
    removed = [guard for guard in earlier if (guard.code, *guard.paths) not in kept]
    if not removed:
        return
    reported = {line for _, line in added.violations(repo, current, staged=False, base=base)[0]}
    for guard, line in added.violations(repo, removed, staged=False, base=base)[0]:
        entry = snapshot.named(guard.id)
        # To retire or supersede a note is the open way to end its rule.
        has_ended = entry is not None and snapshot.status(entry) != "active"
        severity = "notice" if has_ended or snapshot.config.edition < 2 else "error"
        advice = "" if has_ended else " If its rule no longer holds, restore the note and `memfiles retire` it."
        message = f"this breaks a guard that the branch takes away or changes. {guard.reason}{advice}"
        if line not in reported:
            yield Finding("guard", severity, line[0], line[1], guard.id, message)
