"""Writing in Prettier's layout where a repo uses it, so that a new note doesn't fail the team's `prettier --check`."""

import os
import re

from memfiles.notes import markdown
from memfiles.notes.config import PREWARM_FILE
from memfiles.repo import files
from memfiles.repo.location import Repo

_MAY_NAME_IT = ("package.json", ".pre-commit-config.yaml")
_MOST_BYTES = 256 * 1024
# A value in single quotes that would need no escape in double ones.
_SINGLE_QUOTED = r"""^( *(?:- |\w+: ))'((?:[^'"\\]|'')*)'$"""


def is_used(repo: Repo) -> bool:
    """Whether the repo has a config for Prettier, depends on it, or has had its block formatted."""
    if any(name.startswith((".prettierrc", "prettier.config.")) for name in os.listdir(repo.root)):
        return True
    return any(b"prettier" in _read(repo, file) for file in _MAY_NAME_IT) or b"-->\n\n**" in _read(repo, PREWARM_FILE)


def laid_out(note: str) -> str:
    """Return a new note with double quotes in its front matter, and a blank line after that and after each heading."""
    lines = note.split("\n")
    start = markdown.front_matter_end(lines)
    found = [re.sub(_SINGLE_QUOTED, _in_double_quotes, line) for line in lines[:start]]
    needs_gap = bool(found)
    body = lines[start:]
    for line, is_code in zip(body, markdown.fenced(body), strict=True):
        found += ["", line] if needs_gap and line else [line]
        needs_gap = not is_code and bool(markdown.heading(line))
    return "\n".join(found)


def _in_double_quotes(match: re.Match[str]) -> str:
    value = match[2].replace("''", "'")
    return f'{match[1]}"{value}"'


def _read(repo: Repo, file: str) -> bytes:
    path = repo.path(file)
    return (files.read(path, _MOST_BYTES) or b"") if os.path.isfile(path) else b""
