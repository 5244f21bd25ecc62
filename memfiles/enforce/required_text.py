"""The plain text that every match of a regular expression holds.

Looking for that is far quicker than compiling and running the pattern, so many guards cost little more than one. The
reading is cautious: whatever it doesn't understand is taken to require nothing.
"""

import re

# A class, an escape, the opening of a group, a repetition, or any one character.
_PIECE = r"(?s)\[\^?\]?(?:\\.|[^\]\\])*\]|\\.|\((?:\?(?::|P<\w+>|<?[=!])?)?|(?:[*+?]|\{\d*,?\d*\})[?+]?|."
# Flags, comments and conditions, and the escapes that are longer than one character.
_NOT_UNDERSTOOD = r"\(\?(?![:=!]|P<|<[=!])|\\[\dxuUN]"
_IGNORE_CASE = "(?i)"
_MOST_CHARACTERS = 2000
_MOST_GROUPS = 50


def candidates(pattern: str, texts: "Texts") -> list[int]:
    """Return the places of the texts that a pattern may match."""
    ignores_case = pattern.startswith(_IGNORE_CASE)
    pattern = pattern.removeprefix(_IGNORE_CASE)
    is_odd = len(pattern) > _MOST_CHARACTERS or pattern.count("(") > _MOST_GROUPS or re.search(_NOT_UNDERSTOOD, pattern)
    if is_odd or (ignores_case and not pattern.isascii()):
        return list(range(len(texts.all)))
    pieces = re.findall(_PIECE, pattern)
    return texts.holding(_one_of(pieces[::-1]), ignore_case=ignores_case)


class Texts:
    """Texts that many patterns are held against."""

    def __init__(self, texts: list[str]) -> None:
        self.all = texts
        self._joined = "\n".join(texts)
        self._places: dict[tuple[str, bool], list[int]] = {}

    def holding(self, options: list[str], *, ignore_case: bool) -> list[int]:
        """Return the places of the texts that hold any of these options."""
        found: set[int] = set()
        for option in options:
            if (option, ignore_case) not in self._places:
                self._places[option, ignore_case] = self._find(option, ignore_case)
            found.update(self._places[option, ignore_case])
        return sorted(found)

    def _find(self, wanted: str, ignore_case: bool) -> list[int]:
        if ignore_case:
            # A few other letters count as ASCII ones when case is ignored.
            wanted = wanted.lower()
            return [at for at, text in enumerate(self.all) if wanted in text.lower() or not text.isascii()]
        if wanted not in self._joined:
            return []
        return [at for at, text in enumerate(self.all) if wanted in text]


def _one_of(pieces: list[str]) -> list[str]:
    """Take a group's pieces off the end of the list, and return texts of which each match holds one."""
    options = _of_branch(pieces)
    while pieces and pieces.pop() == "|":
        options += _of_branch(pieces)
    return options


def _of_branch(pieces: list[str]) -> list[str]:
    """Take the pieces up to a `|` or the group's end, and return the longest texts that they require."""
    choices = []
    run = ""
    while pieces and pieces[-1] not in ("|", ")"):
        piece = pieces.pop()
        of_group = _one_of(pieces) if piece.startswith("(") else None
        is_repeated = bool(pieces) and pieces[-1][0] in "*+?{"
        if _is_literal(piece) and not is_repeated:
            run += piece[-1]
            continue
        choices.append([run])
        run = ""
        if of_group and not is_repeated and not piece.endswith("!"):
            choices.append(of_group)
    return max([*choices, [run]], key=lambda options: min(map(len, options)))


def _is_literal(piece: str) -> bool:
    if piece.startswith("\\"):
        return not piece[-1].isalnum()
    return len(piece) == 1 and piece not in ".^$*+?{}[]()"
