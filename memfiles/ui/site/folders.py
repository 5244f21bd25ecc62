"""The repo's folders, and the notes that `why` gives for each."""

import posixpath
from collections.abc import Iterable
from typing import Any

from memfiles.repo import git, patterns
from memfiles.repo.location import STORE, Repo
from memfiles.store.selection import by_specificity, fitting_patterns
from memfiles.store.snapshot import Snapshot

_ROOT = ""


class Folders:
    """The folders of the files that git has. A published page knows only the tracked ones."""

    def __init__(self, repo: Repo, *, published: bool) -> None:
        listed = git.tracked_files(repo) if published else git.unignored_files(repo)
        self._files = {file.removesuffix("/") for file in listed if not file.startswith(f"{STORE}/")}
        self._inside: dict[str, list[str]] = {}
        for file in sorted(self._files):
            for folder in patterns.folders_down_to(file)[:-1]:
                self._inside.setdefault(folder, []).append(file)

    def with_notes(self, snapshot: Snapshot) -> dict[str, Any]:
        """Return each folder with its count of files and the patterns that fit it, and each pattern with a note's id.

        A pattern is given as a number. Its pairs are in the order of `why`.
        """
        pairs = by_specificity(snapshot.served)
        numbers = {pattern: number for number, pattern in enumerate(dict.fromkeys(pattern for pattern, _ in pairs))}
        named = {folder for path in self.of(numbers) if path for folder in patterns.folders_down_to(path)}
        fitting = {_ROOT: set(numbers)}
        rows = [(_ROOT, len(self._files), list(numbers.values()))]
        for folder in sorted({*self._inside, *named} - {_ROOT}):
            inside = self._inside.get(folder, [])
            # What fits a folder's files fits the folder above, which has been looked at.
            candidates = fitting[posixpath.dirname(folder) if inside else _ROOT]
            fitting[folder] = fitting_patterns(candidates, [folder], inside)
            rows.append((folder, len(inside), sorted(map(numbers.__getitem__, fitting[folder]))))
        return {"folders": rows, "pairs": [(numbers[pattern], snapshot.id(entry)) for pattern, entry in pairs]}

    def of(self, paths: Iterable[str]) -> list[str]:
        """Return for each of a note's patterns the deepest folder that holds all that it covers."""
        found: set[str] = set()
        for path in paths:
            found.update(self._holding(option).strip("/") for option in patterns.alternatives(path))
        return sorted(found)

    def _holding(self, pattern: str) -> str:
        if not patterns.is_literal(pattern):
            return patterns.anchor(pattern)
        if self._is_file(pattern):
            return posixpath.dirname(pattern)
        return pattern

    def _is_file(self, path: str) -> bool:
        if path in self._files:
            return True
        if path in self._inside:
            return False
        # Of a path that git doesn't know, only the name can say, as `main.py` and `Makefile` do.
        return patterns.looks_like_file(path) or path.endswith("file")
