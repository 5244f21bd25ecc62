"""The repo's folders, and which of them a note is about."""

import posixpath
from collections import Counter
from collections.abc import Iterable

from memfiles.repo import git, patterns
from memfiles.repo.location import STORE, Repo


class Folders:
    """`sizes` counts the tracked files directly in each folder. The root is the empty name."""

    def __init__(self, repo: Repo) -> None:
        self._files = {file for file in git.fields(repo, "ls-files", "-z") if not file.startswith(f"{STORE}/")}
        self.sizes = Counter(posixpath.dirname(file) for file in sorted(self._files))
        self._known = {folder[:at] for folder in self.sizes for at, char in enumerate(f"{folder}/") if char == "/"}

    def of(self, paths: Iterable[str]) -> list[str]:
        """The deepest folder that holds all that each pattern covers."""
        return sorted({self._holding(option) for path in paths for option in patterns.alternatives(path)})

    def _holding(self, pattern: str) -> str:
        if not patterns.is_literal(pattern):
            return patterns.fixed_start(pattern)
        # Of a path that git doesn't know, only the name can say whether it is a file's.
        named = "." in posixpath.basename(pattern) or pattern.endswith("file")
        is_file = pattern in self._files or (named and pattern not in self._known)
        return posixpath.dirname(pattern) if is_file else pattern
