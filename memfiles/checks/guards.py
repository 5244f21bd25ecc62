"""`guard`: added lines that repeat a recorded mistake."""

from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding
from memfiles.enforce import code
from memfiles.enforce.code import added_lines, in_block
from memfiles.enforce.from_notes import guards_of
from memfiles.store.revisions import merge_base


def check_guards(subject: CheckContext) -> Iterator[Finding]:
    repo, snapshot = subject.repo, subject.with_packs or subject.snapshot
    base = merge_base(repo, subject.base, "HEAD") if subject.base else None
    guards = [guard for guard in guards_of(snapshot) if guard.code and guard.in_force(snapshot.now)]
    found, slow = code.violations(guards, added_lines(repo, staged=subject.staged, base=base) if guards else [])
    for guard, line in found:
        if not in_block(repo, line, staged=subject.staged):
            yield Finding("guard", "error", line[0], line[1], guard.id, code.explain(guard))
    for guard in slow:
        yield Finding("guard", "warning", guard.file, 1, guard.id, code.too_slow(guard))
