"""`guard`: added lines that repeat a recorded mistake."""

from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding
from memfiles.enforce import added, code
from memfiles.enforce.from_notes import guards_of
from memfiles.store.revisions import merge_base


def check_guards(context: CheckContext) -> Iterator[Finding]:
    """Yield an error for each added line that breaks a code guard, and a warning for a guard that is too slow."""
    snapshot = context.with_packs or context.snapshot
    base = merge_base(context.repo, context.base, "HEAD") if context.base else None
    guards = [guard for guard in guards_of(snapshot) if guard.code and guard.in_force(snapshot.now)]
    broken, slow = added.violations(context.repo, guards, staged=context.staged, base=base)
    for guard, (file, number, _) in broken:
        yield Finding("guard", "error", file, number, guard.id, code.explain(guard))
    for guard in slow:
        yield Finding("guard", "warning", guard.file, 1, guard.id, guard.too_slow())
