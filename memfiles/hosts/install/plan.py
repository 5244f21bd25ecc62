"""Changes that are all worked out before any is made, so that a refusal leaves everything as it was.

What a plan does depends on which files there are, so one that was stopped halfway can't be worked out again.
It is kept in the git directory until it is done.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from memfiles.errors import MemfilesError
from memfiles.repo import cache, files
from memfiles.repo.location import Repo


@dataclass(frozen=True)
class Change:
    """`change` is `added`, `edited` or `deleted`. `local` is true of what only this clone has."""

    change: str
    file: str
    what: str
    local: bool = False


class Plan:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.changes: list[Change] = []
        self.warnings: list[str] = []
        self._steps: list[Callable[[], object]] = []
        self._puts: dict[str, tuple[bytes | None, bytes | None, str]] = {}
        self._journal = os.path.join(repo.git_dir, "memfiles-plan")

    def resume(self) -> None:
        """Finish the plan of a run that was stopped, except in files that have changed since."""
        if not (puts := cache.load_marshal_file(self._journal)):
            return
        rest = Plan(self.repo)
        for file, (old, new, what) in puts.items():
            with suppress(MemfilesError):
                if rest.read(file) == old:
                    rest.put(file, new, what)
        rest._finish()
        self.changes += rest.changes

    def read(self, file: str) -> bytes | None:
        path = files.confined(self.repo, file)
        if os.path.lexists(path) and not os.path.isfile(path):
            raise MemfilesError(f"{file} is not a file; move it away and try again")
        return files.read(path)

    def put(self, file: str, data: bytes | None, what: str) -> None:
        """Give a file in the work tree this content. None deletes it."""
        path, old = files.confined(self.repo, file), self.read(file)
        if data is None and old is not None:
            self.add(Change("deleted", file, what), path, partial(files.remove, path))
        elif data is not None and data != old:
            change = Change("added" if old is None else "edited", file, what)
            self.add(change, path, partial(files.write, path, data))
        if data != old:
            self._puts[file] = (old, data, what)

    def add(self, change: Change, path: str, step: Callable[[], object]) -> None:
        folder = os.path.dirname(path)
        while not os.path.lexists(folder):
            folder = os.path.dirname(folder)
        if not os.path.isdir(folder):
            raise MemfilesError(f"{self.repo.relative(folder)} is not a folder; move it away and try again")
        if not os.access(folder, os.W_OK):
            raise MemfilesError(f"cannot write {change.file}; make {folder} writable and try again", code="io")
        self.changes.append(change)
        self._steps.append(step)

    def apply(self) -> None:
        if len(self._puts) > 1:
            cache.save_marshal_file(self._journal, self._puts)
        self._finish()

    def _finish(self) -> None:
        for step in self._steps:
            step()
        if os.path.exists(self._journal):
            files.remove(self._journal)


# Adding a line to the end of a user's file, in such a way that taking it out restores every byte.


def append_line(text: str, line: str, *, gap: bool) -> str:
    """With `gap`, a blank line goes before it. A file with no final line end still has none."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not text:
        return line + newline
    if text.endswith("\n"):
        return text + newline * gap + line + newline
    return text + newline * (1 + gap) + line


def drop_lines(text: str, unwanted: Callable[[str], bool], *, gap: bool) -> str:
    lines: list[str] = re.findall(r"[^\n]*\n|[^\n]+", text)
    for index in reversed(range(len(lines))):
        if index >= len(lines) or not unwanted(lines[index].rstrip()):
            continue
        ended = lines.pop(index).endswith("\n")
        stood_alone = index == len(lines) or not lines[index].strip()
        if gap and index and stood_alone and not lines[index - 1].strip("\r\n"):
            lines.pop(index - 1)
        if lines and not ended:
            lines[-1] = lines[-1].removesuffix("\n").removesuffix("\r")
    return "".join(lines)
