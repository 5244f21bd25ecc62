"""`invalid`, `secret` and `injection`: the notes that no agent is given."""

from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding
from memfiles.store.snapshot import describe


def check_notes(subject: CheckContext) -> Iterator[Finding]:
    for problem in subject.snapshot.config.problems:
        severity = "error" if problem.is_error else "warning"
        yield Finding("invalid", severity, problem.file, problem.line, None, problem.message)
    for entry, troubles in subject.snapshot.troubles.items():
        for trouble in troubles:
            yield Finding(
                trouble.code, "error", entry.file, trouble.line, subject.snapshot.id(entry), describe(trouble)
            )
