"""The symbols and paths that a note's text takes to exist."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memfiles.notes import markdown
from memfiles.repo.location import STORE
from memfiles.repo.regex import lazy

# These tell of a mistake or of an imported record's evidence, which needn't be in the code.
_PAST_SECTIONS = ("tried", "wrong because", "record", "history", "alternatives", "considered options")
_LABEL = lazy(rf"(?:- )?\**({'|'.join(markdown.SECTIONS)})(?::\**|\**:)", re.IGNORECASE)
_ITEM = lazy(r"\s*(?:[-*+>|#]|\d+[.)]\s|$)")

_SPAN = lazy(r"`([^`\n]{1,200})`")
_SYMBOL = lazy(r"[@$.]?([A-Za-z_]\w*(?:(?:\.|::|#|->)[A-Za-z_]\w*)*)!?(?:\(.*\)|<.*>)?", re.ASCII)
_PATH = lazy(r"(?<![\w./@~$*{}<>:\\\[\]-])(?:\./)?([\w.][\w.@+\[\]/-]{2,300}+)(?![*{<$\\])")
_FILE_NAME = lazy(r"[\w.-]+\.(?:[a-z]{1,4}|jsonl|swift|proto|scala)")
_SHORTEST_SYMBOL = 4

_SENTENCE = lazy(r".+?(?:[.!?;](?=\s)|$)", re.DOTALL)
# "Replaced X with Y" and "Y instead of X" are true without X, and not without Y.
_FORMER = lazy(
    r"\b(?:replac|renam|mov|migrat|switch|swap)(?:e|ed|ing|ped)?\b(?! (?:with|by|to|into|from)\b)"
    r".{0,300}?\b(?:with|by|to|into)\b"
    r"|\b(?:instead of|rather than|in favou?r of|replaces|supersedes|formerly|previously|unlike)\b.*",
    re.IGNORECASE | re.DOTALL,
)
_HISTORY = lazy(
    r"\b(?:(?:remov|delet|dropp|deprecat|retir|replac|renam|mov|migrat|supersed|extract|port|inlin|merg)ed"
    r"|remove|delete|removal|no longer|used to|any ?more|legacy|obsolete|old"
    r"|former|gone|was|were|split (?:from|out))\b",
    re.IGNORECASE,
)
_FORBIDDEN = lazy(r"\b(?:never|not|no|nor|avoid|stop|ban|banned|forbidden|over|\w+n['’]t)\b.*", re.I | re.DOTALL)


class Mention(NamedTuple):
    """`forbidden` is for what the note warns against, which may well be absent."""

    name: str
    is_path: bool
    line: int
    column: int
    forbidden: bool


def mentions(text: str) -> list[Mention]:
    """In a note's whole file, with LF line ends."""
    found = []
    for first, paragraph, fenced in _paragraphs(text.split("\n")):
        named = list(_names(paragraph, fenced))
        past, forbidden = _excused(paragraph) if named and not fenced else (set(), set())
        for name, is_path, at in named:
            if at not in past:
                line, column = first + paragraph.count("\n", 0, at), at - paragraph.rfind("\n", 0, at) - 1
                found.append(Mention(name, is_path, line, column, at in forbidden))
    return found


def front_matter_lines(lines: list[str]) -> int:
    first = next((number for number, line in enumerate(lines) if line), 0)
    fences = (number for number, line in enumerate(lines) if re.fullmatch(r"-{3,}[ \t]*", line))
    return next(fences, -1) + 1 if next(fences, None) == first else 0


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, str, bool]]:
    """Each one's first line, its text, and whether it is code. A sentence may be wrapped over several lines."""
    start = front_matter_lines(lines)
    held: list[tuple[int, list[str], bool]] = []
    skipping, joins = False, False
    for number, (line, fenced) in enumerate(zip(lines[start:], markdown.fenced(lines[start:]), strict=True), start + 1):
        heading, label = (None, None) if fenced else (markdown.heading(line), _LABEL.match(line))
        if heading and (heading[0] <= 2 or not skipping or markdown.section_name(heading[1]) in markdown.SECTIONS):
            skipping = markdown.section_name(heading[1]) in _PAST_SECTIONS
        elif label:
            skipping = label[1].lower() in _PAST_SECTIONS
        if not skipping and joins and not (fenced or label or _ITEM.match(line)):
            held[-1][1].append(line)
        elif not skipping:
            held.append((number, [line], fenced))
        joins = bool(line.strip()) and not (skipping or fenced or heading)
    return ((number, "\n".join(text), fenced) for number, text, fenced in held)


def _names(text: str, fenced: bool) -> Iterator[tuple[str, bool, int]]:
    """A word in prose is never a symbol, and is a path only if it has a slash."""
    for match in _PATH.finditer(text) if "/" in text else ():
        path = match[1].rstrip("./]")
        if "/" in match[1] and path and not path.startswith(STORE) and not {"", ".", ".."} & set(path.split("/")):
            yield path, True, match.start(1)
    for span in () if fenced else _SPAN.finditer(text):
        if _FILE_NAME.fullmatch(span[1]):
            yield span[1], True, span.start(1)
        if symbol := _SYMBOL.fullmatch(span[1]):
            parts = re.findall(r"\w+", symbol[1])
            yield from ((part, False, span.start(1)) for part in parts if len(part) >= _SHORTEST_SYMBOL)


def _excused(text: str) -> tuple[set[int], set[int]]:
    """The places that speak of the past, and those that forbid."""
    prose = _SPAN.sub(lambda span: "_" * len(span[0]), text).replace("\n", " ")
    prose = _PATH.sub(lambda word: "_" * len(word[0]) if "/" in word[0] and word[0][-1] != "." else word[0], prose)
    past: set[int] = set()
    forbidden: set[int] = set()
    for sentence in _SENTENCE.finditer(prose):
        for former in _FORMER.finditer(prose, *sentence.span()):
            past.update(range(*former.span()))
        if _HISTORY.search(_FORMER.sub(" ", sentence[0])):
            past.update(range(*sentence.span()))
        if warning := _FORBIDDEN.search(prose, *sentence.span()):
            forbidden.update(range(*warning.span()))
    return past, forbidden
