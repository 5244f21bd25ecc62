"""What an agent is about to do, or has done, as far as that concerns one repo."""

from __future__ import annotations

import os
from collections import Counter
from functools import cached_property

from memfiles.enforce import code
from memfiles.repo import files
from memfiles.repo.location import Repo, owner_of
from memfiles.repo.programs import Invocation
from memfiles.repo.script import Script
from memfiles.repo.text import decode_leniently

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_MOST_BYTES = 2 * 1024 * 1024


class Rewrite:
    """A file before and after. `before` is None for a new one."""

    def __init__(self, file: str, before: str | None, after: str) -> None:
        self.file = file
        self.before = before
        self.after = after

    @cached_property
    def new_lines(self) -> list[str]:
        """The lines that the file has more of than before. They are far quicker to find than its hunks."""
        return list(Counter(self.after.split("\n")) - Counter((self.before or "").split("\n")))


class Action:
    """A script, or some files that are rewritten."""

    def __init__(self, repo: Repo, script: Script | None = None, rewrites: Iterable[Rewrite] = ()) -> None:
        self.repo = repo
        self.script = script
        self.rewrites = list(rewrites)

    @cached_property
    def invocations(self) -> list[Invocation]:
        """The programs that run in this repo or, having left it, in none."""
        runs = self.script.runs if self.script else []
        owners = {folder: owner_of(folder) or self.repo for folder in {folder for _, folder in runs}}
        return [invocation for invocation, folder in runs if owners[folder].root == self.repo.root]

    @cached_property
    def files(self) -> list[str]:
        """The files, and a script's folders too, that are written or deleted by hand."""
        written = self.repo.own_files(self.script.written) if self.script else []
        return list(dict.fromkeys([*written, *(rewrite.file for rewrite in self.rewrites)]))

    def files_written_by(self, invocation: Invocation) -> list[str]:
        return self.repo.own_files(self.script.written_by(invocation)) if self.script else []

    def files_named_by(self, invocation: Invocation, names: list[str]) -> list[str]:
        """Return some of a program's operands as paths from the root, without the root itself."""
        return self.repo.own_files(names, self.script.folder_of(invocation)) if self.script else []

    @cached_property
    def hunks(self) -> list[code.Hunk]:
        """What the rewrites add. A line that they only keep, move or indent is old code."""
        hunks = []
        for rewrite in self.rewrites:
            hunks += code.hunks_between(rewrite.file, rewrite.before or "", rewrite.after)
        return code.without_moves(hunks)


def text_on_disk(repo: Repo, file: str) -> str | None:
    """Return the start of a file, with LF line ends, or None if there is no such file."""
    path = repo.path(file)
    data = files.read(path, _MOST_BYTES) if os.path.isfile(path) else None
    return None if data is None else _as_text(data)


def texts_at(repo: Repo, commit: str | None, names: list[str]) -> dict[str, str]:
    """Return each file as a commit has it, which is empty if it has none. One that is too large is left out."""
    from memfiles.repo import git  # A tool's hook loads this module, and reads only the disk.

    places = git.objects_at(repo, [(commit, file) for file in names]) if commit else {}
    blobs = dict(git.read_small_blobs(repo, list(places.values())))
    blob_of = {file: blob for (_, file), blob in places.items()}
    readable = [file for file in names if file not in blob_of or blob_of[file] in blobs]
    return {file: _as_text(blobs.get(blob_of.get(file, ""), b"")) for file in readable}


def _as_text(data: bytes) -> str:
    """Return a file's text with LF line ends. A binary file has none."""
    text = decode_leniently(data)
    return "" if "\0" in text else text.replace("\r\n", "\n")
