"""`invalid`, `secret` and `injection`: the notes that no agent is given."""

from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding
from memfiles.store.snapshot import describe


def check_notes(subject: CheckContext) -> Iterator[Finding]:
    for warning in subject.snapshot.config.warnings:
        file, line, problem = warning.split(":", 2)
        yield Finding(
            "invalid", "warning" if "has no effect" in problem else "error", file, int(line), None, problem[1:]
        )
    for entry, troubles in subject.snapshot.troubles.items():
        for trouble in troubles:
            yield Finding(
                trouble.code, "error", entry.file, trouble.line, subject.snapshot.id(entry), describe(trouble)
            )
