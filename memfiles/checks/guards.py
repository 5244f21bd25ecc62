"""`guard`: added lines that repeat a recorded mistake."""

from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding
from memfiles.enforce import added, code
from memfiles.enforce.from_notes import guards_of
from memfiles.store.revisions import merge_base


def check_guards(subject: CheckContext) -> Iterator[Finding]:
    repo, snapshot = subject.repo, subject.with_packs or subject.snapshot
    base = merge_base(repo, subject.base, "HEAD") if subject.base else None
    guards = [guard for guard in guards_of(snapshot) if guard.code and guard.in_force(snapshot.now)]
    found, slow = added.violations(repo, guards, staged=subject.staged, base=base)
    for guard, (file, number, _) in found:
        yield Finding("guard", "error", file, number, guard.id, code.explain(guard))
    for guard in slow:
        yield Finding("guard", "warning", guard.file, 1, guard.id, guard.too_slow())
