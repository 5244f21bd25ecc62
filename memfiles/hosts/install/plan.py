"""Changes that are all worked out before any is made, so that a refusal leaves everything as it was.

What a plan does depends on which files there are, so one that was stopped halfway can't be worked out again. It is kept
in the git directory until it is done. A line that is added to a user's file can be taken out to the last byte.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from memfiles.errors import MemfilesError
from memfiles.hosts import settings
from memfiles.repo import cache, files, git
from memfiles.repo.location import Repo
from memfiles.repo.sparse import require_checked_out

# Git ends a line only at a line feed.
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


@dataclass(frozen=True)
class PlannedChange:
    """`change` is `added`, `edited` or `deleted`. `local` is true of what only this clone has."""

    change: str
    file: str
    what: str
    local: bool = False


class InstallPlan:
    """The changes and the warnings so far. Nothing is written until `apply`."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.changes: list[PlannedChange] = []
        self.warnings: list[str] = []
        self.ignored_files: set[str] = set()
        self._steps: list[Callable[[], object]] = []
        # For each file: its content before and after, and what the change is for.
        self._puts: dict[str, tuple[bytes | None, bytes | None, str]] = {}
        self._saved_path = os.path.join(repo.git_dir, "memfiles-plan")

    def resume(self) -> None:
        """Finish the plan of a run that was stopped, except in files that have changed since."""
        puts = cache.load_marshal_file(self._saved_path)
        if not puts:
            return
        rest = InstallPlan(self.repo)
        for file, (old, new, what) in puts.items():
            with suppress(MemfilesError):
                if rest.read(file) == old:
                    rest.put(file, new, what)
        rest._finish()
        self.changes += rest.changes

    def read(self, file: str) -> bytes | None:
        """Return a file as it is on disk, or None if there is none."""
        return settings.read_file(self.repo, file)

    def put(self, file: str, data: bytes | None, what: str) -> None:
        """Give a file in the work tree this content. None deletes it."""
        path = files.confined(self.repo, file)
        old = self.read(file)
        if data == old:
            return
        if old is None:
            require_checked_out(self.repo, [file])
        # `git add` would refuse it, and with it all the others.
        local = git.is_ignored(self.repo, file)
        if local:
            self.ignored_files.add(file)
        if data is None:
            self.add(PlannedChange("deleted", file, what, local), path, partial(files.remove, path))
        else:
            change = "added" if old is None else "edited"
            self.add(PlannedChange(change, file, what, local), path, partial(files.write, path, data))
        self._puts[file] = (old, data, what)

    def add(self, change: PlannedChange, path: str, step: Callable[[], object]) -> None:
        """Plan a step that writes at `path`, provided that it can."""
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
            cache.save_marshal_file(self._saved_path, self._puts)
        self._finish()

    def _finish(self) -> None:
        for step in self._steps:
            step()
        if os.path.exists(self._saved_path):
            files.remove(self._saved_path)


def append_line(text: str, line: str, *, gap: bool) -> str:
    """Return a text with one more line, after a blank one with `gap`. One with no final line end still has none."""
    newline = "\r\n" if "\r\n" in text else "\n"
    blank_line = newline if gap else ""
    if not text:
        return line + newline
    if text.endswith("\n"):
        return text + blank_line + line + newline
    return text + newline + blank_line + line


def drop_lines(text: str, is_unwanted: Callable[[str], bool], *, gap: bool) -> str:
    """Return a text without some lines, as it was before `append_line` added them."""
    lines: list[str] = _LINE.findall(text)
    for index in reversed(range(len(lines))):
        if index >= len(lines) or not is_unwanted(lines[index].rstrip()):
            continue
        had_line_end = lines.pop(index).endswith("\n")
        is_blank_above = index > 0 and not lines[index - 1].strip("\r\n")
        is_blank_below = index == len(lines) or not lines[index].strip()
        if gap and is_blank_above and is_blank_below:
            lines.pop(index - 1)
        if lines and not had_line_end:
            lines[-1] = lines[-1].removesuffix("\n").removesuffix("\r")
    return "".join(lines)


def git_text(data: bytes | None) -> str:
    """Return a file such as `.gitattributes` as text. Git reads it as bytes, so `git_bytes` restores any of them."""
    return (data or b"").decode("utf-8", "surrogateescape")


def git_bytes(text: str) -> bytes | None:
    """Return the content for such a file, or None if nothing is left of it."""
    return text.encode("utf-8", "surrogateescape") or None
