"""What a check reports."""

import shlex
from dataclasses import dataclass

from memfiles.notes.gate import scan


@dataclass(frozen=True)
class Finding:
    """`message` gives the cause and the fix. `id` is the note concerned, if there is one."""

    code: str
    severity: str
    file: str
    line: int
    id: str | None
    message: str

    def __str__(self) -> str:
        file = self.file if self.file.isprintable() else ascii(self.file)
        return f"{file}:{self.line}: {self.severity}: {self.message} [{self.code}]"


def shown(name: str) -> str:
    """A name from the repo, as it may stand in a message that a terminal or an agent will get."""
    return scan.defuse(name) if name.isprintable() else ascii(name)


def command(*words: str) -> str:
    """A memfiles command, safe to paste into a shell."""
    return f"`memfiles {shlex.join(words)}`"
