"""Finding a cue in source code."""

from functools import cached_property

from memfiles.enforce import code_tokens, cues
from memfiles.enforce.code_tokens import STRING
from memfiles.enforce.cues import Cue

DEFINING = ("def", "function", "func", "fn", "fun", "class")
_IMPORTING = ("import", "from", "require", "require_relative", "use", "using")
_USING = ("(", ".", "::", "!")
_BEFORE_COMMAND = ("", ";", "|", "&&", "||", "(", "!", "if", "then", "do", "else")
_OPENING = ("(", "[", "{")
_CLOSING = (")", "]", "}")
_LONGEST_GAP = 25
_LONGEST_STATEMENT = 200


class Code:
    """A text as tokens, in which code cues are looked for."""

    def __init__(self, text: str, language: str = "example") -> None:
        self.tokens, self.lines = code_tokens.tokenize(text, language)
        self._is_sql = language == "sql"
        self._is_shell = language in ("sh", "bash", "zsh")

    def lines_matching(self, cue: Cue) -> list[int]:
        """Return the lines on which a match of a code or a name cue starts."""
        parts = [part if part in cues.WILDCARDS else part.upper() for part in cue.parts] if self._is_sql else cue.parts
        if cue.kind == cues.NAME:
            starts = self._uses_of(parts[0])
        else:
            starts = [at for at in self._possible_starts(parts) if self._matches_at(parts, at)]
        return sorted({self.lines[at] for at in starts if self._fits_conditions(cue, at)})

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for at, token in enumerate(self.tokens):
            places.setdefault(token, []).append(at)
        return places

    def _token(self, at: int) -> str:
        return self.tokens[at] if 0 <= at < len(self.tokens) else ""

    def _possible_starts(self, parts: list[str]) -> list[int]:
        """Return where the parts may start, going by the first that is a plain token."""
        offset = 0
        for part in parts:
            if part == cues.GAP:
                break
            if part not in cues.WILDCARDS:
                return [at - offset for at in self._places.get(part, ()) if at >= offset]
            offset += part != cues.NO_MEMBER
        return list(range(len(self.tokens)))

    def _matches_at(self, parts: list[str], at: int) -> bool:
        for number, part in enumerate(parts):
            if part == cues.GAP:
                ends = range(at, min(at + _LONGEST_GAP, self._statement_end(at - 1)) + 1)
                return any(self._matches_at(parts[number + 1 :], end) for end in ends)
            if part == cues.NO_MEMBER:
                if self._token(at - 1) in (".", "->", "::", *DEFINING):
                    return False
            elif part == cues.NO_CALL:
                if self._token(at) == "(":
                    return False
            elif fits(part, self._token(at)):
                at += 1
            else:
                return False
        return True

    def _uses_of(self, name: str) -> list[int]:
        """Return where a name is called, is asked for a member, is imported, or is run by a script."""
        found = []
        for at in self._places.get(name, ()):
            before = self._token(at - 1)
            is_used = self._token(at + 1) in _USING and before not in (".", "->", *DEFINING)
            if self._is_shell:
                is_used = before in _BEFORE_COMMAND or self.lines[at - 1] != self.lines[at]
            if is_used or before in _IMPORTING or self._is_sql:
                found.append(at)
        for at in self._places.get(STRING + name, ()):
            before = self._token(at - 2) if self._token(at - 1) == "(" else self._token(at - 1)
            is_in_go_imports = "/" in name and self._token(at + 1)[:1] in (STRING, ")")
            if before in (*_IMPORTING, "gem") or is_in_go_imports:
                found.append(at)
        return found

    def _fits_conditions(self, cue: Cue, at: int) -> bool:
        if cue.near:
            distances = [abs(self.lines[other] - self.lines[at]) for other in self._places.get(cue.near, ())]
            if min(distances, default=cues.NEAR_LINES) >= cues.NEAR_LINES:
                return False
        for other in self._places.get(cue.outside, ()):
            if other < at and self.lines[at] - self.lines[other] < cues.NEAR_LINES:
                return False
        if not cue.needs and not cue.unless:
            return True
        start = at
        while start > max(at - _LONGEST_STATEMENT, 0) and self.lines[start - 1] == self.lines[at]:
            start -= 1
        statement = self.tokens[start : self._statement_end(at)]
        has_all = all(_has(statement, wanted) for wanted in cue.needs)
        return has_all and not any(_has(statement, excuse) for excuse in cue.unless)

    def _statement_end(self, start: int) -> int:
        """Return the place after the line on which the brackets that open from `start` on have closed."""
        depth = 0
        last = min(start + _LONGEST_STATEMENT, len(self.tokens))
        for at in range(start + 1, last):
            token = self.tokens[at]
            ends_line = self.lines[at] != self.lines[at - 1] and token != "."
            if depth <= 0 and (ends_line or token == ";"):
                return at
            depth += (token in _OPENING) - (token in _CLOSING)
        return last


def fits(part: str, token: str) -> bool:
    """Whether a token is what one part of a cue stands for."""
    if part == cues.ANY_VALUE:
        return token[:1].isalnum() or token[:1] in (STRING, "_", "$")
    if part == cues.ANY_STRING:
        return token.startswith(STRING)
    if part == cues.ANY_NUMBER:
        return token[:1].isdigit()
    return token in cues.ONE_OF.get(part, (part,))


def _has(statement: list[str], wanted: str) -> bool:
    """Whether a statement has a token or, if that is a string's, a string that holds its content."""
    if wanted.startswith(STRING):
        return any(token.startswith(STRING) and wanted[1:] in token for token in statement)
    return wanted in statement or wanted.upper() in statement
