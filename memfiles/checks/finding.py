"""What a check reports, and how a finding or a diff quotes text from the repo.

A note's own text has passed the gate. File names, ids, patterns and settings have not, and may hold anything.
The gate is imported late, since a push loads this module with `staleness` and quotes nothing.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from memfiles.notes.markdown import code_span

# The gravest first. A notice is what only a newer edition's rules find: it is shown, and fails nothing.
SEVERITIES = ("error", "warning", "notice")


@dataclass(frozen=True)
class Finding:
    """One problem. `message` gives the cause and the fix. `id` is the note concerned, if there is one."""

    code: str
    severity: str
    file: str
    line: int
    id: str | None
    message: str

    def __str__(self) -> str:
        return f"{printable(self.file)}:{self.line}: {self.severity}: {self.message} [{self.code}]"


def fails(finding: Finding, *, strict: bool) -> bool:
    """Whether a finding makes `check` exit 1."""
    return finding.severity == "error" or (strict and finding.severity == "warning")


def command(*words: str) -> str:
    """Return a memfiles command that is safe to paste into a shell."""
    return f"`memfiles {shlex.join(words)}`"


def printable(name: str) -> str:
    """Return a name as it is or, if part of it can't be seen, in quotes and with escapes."""
    return name if name.isprintable() else ascii(name)


def name_in_finding(name: str) -> str:
    """Return a name that a finding's message can hold. It is never withheld, since the reader must look it up."""
    return _defused(name) if name.isprintable() else printable(name)


def name_in_diff(name: str) -> str:
    """Return a file's name or an id that a diff can show. A diff may be published, so a threat is withheld."""
    return gated(_with_escapes(name))


def setting_in_diff(value: str) -> str:
    """Return a value from the config as a code span, or withhold it."""
    return gated(code_span(_with_escapes(value)))


def pattern_in_diff(pattern: str) -> str:
    """Return a note's pattern or path as a code span. Outside one, the gate would rewrite `@types/node`."""
    return _defused(code_span(_with_escapes(pattern)))


def gated(text: str, allow: Sequence[str] = ()) -> str:
    """Return a text with its markup defused or, if it holds a threat, the reason for withholding it."""
    from memfiles.notes.gate import scan

    threats = scan.scan(text, allow)
    if threats:
        return f"(withheld, since it holds {threats[0].what})"
    return scan.defuse(text)


def _defused(text: str) -> str:
    from memfiles.notes.gate import scan

    return scan.defuse(text)


def _with_escapes(text: str) -> str:
    """Return a text with escapes for what can't be seen: in a name or a pattern, every character counts."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
