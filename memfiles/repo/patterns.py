"""The patterns in a note's `paths`. Only `*`, `**` and `{a,b}` are special.

Matching uses no regular expression, so a hostile pattern can't make it slow.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import takewhile

# Braces multiply; no honest pattern has more readings than this.
_MOST_ALTERNATIVES = 256


def normalize(pattern: str) -> str:
    """The same pattern without Windows slashes, or a leading `./` or `/`. The whole repo is `**`."""
    parts = pattern.strip().replace("\\", "/").split("/")
    anchored = parts[0] in ("", ".")
    plain = "/".join(part for part in parts if part not in ("", ".")) or "**"
    # `/*.py` keeps its slash, without which it would match at any depth.
    return f"/{plain}" if anchored and "*" in plain and "/" not in plain and plain != "**" else plain


def is_literal(pattern: str) -> bool:
    return "*" not in pattern and "{" not in pattern


def fixed_start(pattern: str) -> str:
    """What every file that the pattern covers starts with."""
    return pattern.split("*")[0].split("{")[0].rpartition("/")[0]


def folders_down_to(path: str) -> list[str]:
    """Return `a`, `a/b` and `a/b/c` for `a/b/c`: the literal patterns that cover a path."""
    names = path.split("/")
    return ["/".join(names[:count]) for count in range(1, len(names) + 1)]


def covers(pattern: str, file: str) -> bool:
    """Whether a normalized pattern matches `file`, or a folder that holds it."""
    if file == pattern or file.startswith(pattern + "/"):
        return True
    if is_literal(pattern):
        return False
    names = file.split("/")
    return any(_matches(_segments(option), names) for option in alternatives(pattern))


def reaches_into(pattern: str, folder: str) -> bool:
    """Whether a pattern names something below `folder`."""
    return folder == "." or any(option.startswith(folder + "/") for option in alternatives(pattern))


def specificity(pattern: str) -> tuple[int, bool, int]:
    """Larger for a pattern that says more about where it applies."""
    fixed = [part for part in pattern.split("/") if part and is_literal(part)]
    return len(fixed), is_literal(pattern), len(pattern.replace("*", ""))


def alternatives(pattern: str) -> list[str]:
    """The pattern with its braces multiplied out."""
    done: list[str] = []
    pending = [pattern]
    while pending and len(done) + len(pending) <= _MOST_ALTERNATIVES:
        option = pending.pop()
        end = option.find("}")
        start = option.rfind("{", 0, max(end, 0))
        if start == -1:
            done.append(option)
        else:
            choices = option[start + 1 : end].split(",")
            pending += [option[:start] + choice.strip() + option[end + 1 :] for choice in choices]
    return done


def split_list(text: str) -> list[str]:
    """`a, src/{b,c}` as two patterns."""
    found, depth, start = [], 0, 0
    for at, char in enumerate(text):
        depth += (char == "{") - (char == "}")
        if char == "," and depth <= 0:
            found.append(text[start:at])
            start = at + 1
    return [part.strip() for part in (*found, text[start:]) if part.strip()]


def _segments(pattern: str) -> list[str]:
    if "*" in pattern and "/" not in pattern:
        return ["**", pattern]
    return [part for part in pattern.split("/") if part]


def _matches(segments: list[str], names: list[str]) -> bool:
    """Follows every count of leading names that the segments so far could have used up."""
    used = {0}
    for segment in segments:
        if segment == "**":
            used = set(range(min(used), len(names) + 1))
        else:
            used = {count + 1 for count in used if count < len(names) and _name_matches(segment, names[count])}
        if not used:
            return False
    return True


def _name_matches(segment: str, name: str) -> bool:
    first, *rest = segment.split("*")
    if not rest:
        return name == first
    *middle, last = rest
    at, end = len(first), len(name) - len(last)
    if end < at or not name.startswith(first) or not name.endswith(last):
        return False
    for piece in middle:
        at = name.find(piece, at, end)
        if at == -1:
            return False
        at += len(piece)
    return True


# A set of files that can be asked about many patterns without a pass over all of it for each.


class Listing:
    def __init__(self, files: Iterable[str]) -> None:
        self._files = sorted(files)
        self._has: dict[str, bool] = {}

    def has(self, pattern: str) -> bool:
        if pattern not in self._has:
            self._has[pattern] = any(self.covered(pattern))
        return self._has[pattern]

    def covered(self, pattern: str) -> Iterator[str]:
        from bisect import bisect_left  # A tool's hook loads this module, and needs no Listing.

        start = anchor(pattern)
        for at in range(bisect_left(self._files, start), len(self._files)):
            if not self._files[at].startswith(start):
                return
            if covers(pattern, self._files[at]):
                yield self._files[at]

    def ending(self, tail: str) -> list[str]:
        """The files whose paths end with these whole names."""
        return [file for file in self._named.get(tail.rpartition("/")[2], ()) if f"/{file}".endswith(f"/{tail}")]

    @cached_property
    def _named(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for file in self._files:
            named.setdefault(file.rpartition("/")[2], []).append(file)
        return named


def anchor(pattern: str) -> str:
    """The part of a pattern before its first wildcard, in whole names."""
    return "/".join(takewhile(is_literal, pattern.split("/")))
