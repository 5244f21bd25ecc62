"""Cues from an example of mistaken code.

A cue is the shortest stretch of a line that the fix lacks and that says enough to be rare, with the example's own
variables and values left open. A stretch that the note's prose names comes first.
"""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from memfiles.enforce import cues
from memfiles.enforce.code_tokens import STRING, is_name, tokenize
from memfiles.enforce.cues import Cue
from memfiles.enforce.cues import vocabulary as known
from memfiles.enforce.cues.in_code import DEFINING, Code, fits

_MOST_TOKENS = 120
_LONGEST_STRETCH = 6
_MOST_STRETCHES = 2
_PUNCTUATION = frozenset("()[]{},.;:=")
_NOT_JAVASCRIPT = r"^\s*(?:def |except\b|from \S+ import |(?:if|for|while|with|class) .*:$)|\b(?:None|True|False)\b"
_NOT_PYTHON = r"^\s*(?:const|let|var|function|export|throw) |=>|[=!]==|&&|\|\||\) \{"

# How much a stretch must say to be narrow, or to be a cue at all. A broad one holds only in a repo where it is rare.
_NARROW = 4.5
_BROAD = 2.5
# How much each kind of token says.
_OF_NAME = 3.0
_OF_OPERATOR = 2.0
_OF_COMMON_WORD = 1.5
_OF_PUNCTUATION = 0.7
_OF_ANY_VALUE = 0.3
# The share that it adds if the note's prose has the token too, or if the fix lacks it altogether.
_IF_NAMED = 0.5
_IF_ONLY_WRONG = 0.3


class _Part(NamedTuple):
    """A token of an example, or the wildcard that stands for it, and how much it says."""

    text: str
    weight: float
    is_named: bool
    is_only_wrong: bool


class _Rank(NamedTuple):
    """The order of stretches, the best first."""

    is_exact: bool
    is_unnamed: bool
    is_made_of_the_fix: bool
    length: int
    lightness: float


class _Stretch(NamedTuple):
    rank: _Rank
    places: range
    cue: Cue


def cues_against(example: str, fixes: list[Code], prose: str, *, broad_too: bool = False) -> list[Cue]:
    """Return the few stretches of an example that tell it from the fixes, the narrow ones first."""
    tokens, lines = tokenize(example)
    tokens = tokens[:_MOST_TOKENS]
    in_fix = {token for fix in fixes for token in fix.tokens}
    named = _named_words(prose)
    stretches = []
    for is_exact in (False, True):
        parts = [_part(tokens, at, in_fix, named, is_exact) for at in range(len(tokens))]
        for places in _runs(parts, lines):
            its_parts = parts[places.start : places.stop]
            cue = Cue(cues.CODE, [part.text for part in its_parts], _shown(tokens[places.start :], its_parts))
            if _is_everywhere(cue):
                cue.near = _landmark(parts, places)
                if not cue.near:
                    continue
            if not any(fix.lines_matching(cue) for fix in fixes):
                stretches.append(_Stretch(_rank(its_parts, is_exact), places, cue))
    stretches.sort(key=lambda stretch: stretch.rank)
    narrow = [stretch for stretch in stretches if -stretch.rank.lightness >= _NARROW]
    found = _best(narrow) + (_best(stretches) if broad_too else [])
    return found + [other for cue in found for other in (*_siblings(cue, prose), *_mirrored(cue))]


def other_languages(examples: list[str]) -> list[str]:
    """Return the languages that some examples are plainly not in. Only the two most often mixed are told apart."""
    text = "\n".join(examples)
    is_no_script = re.search(_NOT_JAVASCRIPT, text, re.MULTILINE)
    is_no_python = re.search(_NOT_PYTHON, text, re.MULTILINE)
    if is_no_script and not is_no_python:
        return ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"]
    return ["py", "pyi"] if is_no_python and not is_no_script else []


def _best(ranked: list[_Stretch]) -> list[Cue]:
    """Return the cues of the first few stretches that don't overlap, and that are as well founded as the first."""
    found: list[Cue] = []
    taken: set[int] = set()
    for rank, places, cue in ranked:
        best = ranked[0].rank
        is_as_good = (rank.is_exact, rank.is_unnamed) == (best.is_exact, best.is_unnamed)
        if is_as_good and taken.isdisjoint(places) and len(found) < _MOST_STRETCHES:
            found.append(cue)
            taken.update(places)
    return found


def _is_everywhere(cue: Cue) -> bool:
    """Whether a cue is only one token that all code has, such as `return` or `+`."""
    token, *others = cue.parts
    return not others and (token in known.COMMON_KEYWORDS or len(token) == 1 or fits(cues.ANY_BOOLEAN, token))


def _landmark(parts: list[_Part], stretch: range) -> str:
    """Return the name outside a stretch that says most, such as `__init__`, or the empty text if none says much."""
    names = [part for at, part in enumerate(parts) if at not in stretch and is_name(part.text)]
    best = max(names, key=lambda part: part.weight, default=None)
    return best.text if best and best.weight >= _OF_NAME else ""


def _named_words(prose: str) -> set[str]:
    """Return the words of some prose that may be code. One such as "if" counts only in quotes."""
    quoted = re.findall(r"""[`'"](\w+)[`'"]""", prose)
    words = set(re.findall(r"\w+", prose.lower())) - known.FUNCTION_WORDS
    return words.union(quoted)


def _runs(parts: list[_Part], lines: list[int]) -> Iterator[range]:
    """Yield the places of each short run of parts on one line that says enough."""
    for start in range(len(parts)):
        for end in range(start + 1, min(start + _LONGEST_STRETCH, len(parts)) + 1):
            stretch = parts[start:end]
            # A member or a keyword argument by itself could be any variable of that name.
            is_member = start > 0 and parts[start - 1].text in known.MEMBER_OF
            is_keyword_argument = end < len(parts) and parts[end].text == "="
            is_bare_name = end - start == 1 and (is_member or is_keyword_argument)
            says_enough = sum(part.weight for part in stretch) >= _BROAD and not is_bare_name
            if says_enough and lines[start] == lines[end - 1] and cues.has_plain_part([part.text for part in stretch]):
                yield range(start, end)


def _rank(stretch: list[_Part], is_exact: bool) -> _Rank:
    return _Rank(
        is_exact=is_exact,
        is_unnamed=not any(part.is_named for part in stretch),
        is_made_of_the_fix=not any(part.is_only_wrong for part in stretch),
        length=len(stretch),
        lightness=-sum(part.weight for part in stretch),
    )


def _part(tokens: list[str], at: int, in_fix: Set[str], named: Set[str], is_exact: bool) -> _Part:
    """Return what stands for a token in a cue. With `is_exact`, a value that the fix lacks stands for itself."""
    token = tokens[at]
    is_named = token.removeprefix(STRING).lower() in named and not known.is_placeholder(token)
    is_only_wrong = token not in in_fix
    text, weight = _plain_or_wildcard(tokens, at, is_named, is_only_wrong)
    if is_exact and is_only_wrong and token not in _PUNCTUATION and not known.is_placeholder(token):
        text, weight = token, max(weight, _OF_OPERATOR)
    if text in (cues.ANY_VALUE, cues.ANY_STRING, cues.ANY_NUMBER, cues.ANY_DECLARATION):
        return _Part(text, weight, is_named=False, is_only_wrong=False)
    factor = 1 + (_IF_NAMED if is_named else 0) + (_IF_ONLY_WRONG if is_only_wrong else 0)
    return _Part(text, weight * factor, is_named, is_only_wrong)


def _plain_or_wildcard(tokens: list[str], at: int, is_named: bool, is_only_wrong: bool) -> tuple[str, float]:
    """Return a token or, if it is only the example's own choice, its wildcard, and how much that says."""
    token = tokens[at]
    previous = tokens[at - 1] if at else ""
    following = tokens[at + 1] if at + 1 < len(tokens) else ""
    if fits(cues.ANY_DECLARATION, token) and not (is_named and token == "var"):
        return cues.ANY_DECLARATION, _OF_PUNCTUATION
    for wildcard in (cues.ANY_BOOLEAN, cues.ANY_EQUALITY):
        if fits(wildcard, token):
            return (token if is_named else wildcard), _OF_OPERATOR
    if token in known.KEYWORDS and previous not in known.MEMBER_OF:
        return token, _OF_COMMON_WORD if token in known.COMMON_KEYWORDS else _OF_NAME
    if not fits(cues.ANY_VALUE, token):
        return token, _OF_PUNCTUATION if token in _PUNCTUATION else _OF_OPERATOR
    if not is_name(token):
        wildcard = cues.ANY_STRING if token.startswith(STRING) else cues.ANY_NUMBER
        return (token, _OF_OPERATOR) if is_named else (wildcard, _OF_PUNCTUATION)
    if known.is_placeholder(token) or (previous in DEFINING and not is_named):
        return cues.ANY_VALUE, _OF_ANY_VALUE
    if token in known.COMMON_NAMES:
        return token, _OF_COMMON_WORD
    is_keyword_argument = following == "=" and previous in ("(", ",")
    is_module = following in known.MEMBER_OF and is_only_wrong
    if is_named or token[0].isupper() or following == "(" or previous in known.MEMBER_OF or is_keyword_argument:
        return token, _OF_NAME
    return (token, _OF_OPERATOR) if is_module else (cues.ANY_VALUE, _OF_ANY_VALUE)


def _siblings(cue: Cue, prose: str) -> Iterator[Cue]:
    """Yield a cue again for each name that the prose lists beside one of its own, as in "Promise.all/race"."""
    for listed in re.findall(r"\w+(?:(?:\(\))?/\.?\w+)+", prose):
        names = re.findall(r"\w+", listed)
        for own in set(names).intersection(cue.parts):
            for other in names:
                if other not in cue.parts:
                    parts = [other if part == own else part for part in cue.parts]
                    yield Cue(cues.CODE, parts, cue.text.replace(own, other))


def _mirrored(cue: Cue) -> Iterator[Cue]:
    """Yield `NaN ==` for `== NaN`."""
    if len(cue.parts) == 2 and cues.ANY_EQUALITY in cue.parts:
        yield Cue(cues.CODE, cue.parts[::-1], cue.text)


def _shown(tokens: list[str], parts: list[_Part]) -> str:
    """Return a stretch as code, with an ellipsis for each value that is left open."""
    shown = ""
    for token, part in zip(tokens, parts, strict=False):
        text = "…" if part.text in (cues.ANY_VALUE, cues.ANY_STRING, cues.ANY_NUMBER) else token
        if text.startswith(STRING):
            text += STRING
        is_joined = shown.endswith(("(", "[", ".", "!", "::")) or text in (*"()[].,;:", "::")
        shown += text if is_joined else f" {text}"
    return shown.strip()
