"""How the first release read words. Frozen: this is a stored format.

The keys of drafts hash `banned`, and consolidation's `source` digests hash `words`. If either changed, rejected drafts
would come back and consolidation would redo its work. Edition 1 also needs these readings, to tell which findings of
`check` the first release made too, and search's `weights.ALIKE` was set on `vocabulary`. Nothing else may use them:
notes are compared by `compare`.
"""

import re
from functools import cache, lru_cache

from memfiles.notes.claims import Claim
from memfiles.notes.words import terms

_VOCABULARY_WORD = re.compile(r"[\u3040-\u9fff]|\w+(?:'t)?")
_VOCABULARY_FILLER = ("a", "an", "the", "to", "of", "in", "is", "are", "and", "for", "we", "always", "do", "all")
_VOCABULARY_NEGATIONS = ("no", "not", "never", "don't", "dont", "avoid", "cannot", "can't", "mustn't", "不", "禁")

_WORD = re.compile(r"[\u3040-\u9fff]|-{0,2}\w+(?:[-./:']\w+)*[+#]*|[<>=!]=?")
_FILLER_TEXT = """a about all also always am an and are as at be because been being but by did do does doing for had
has have having he her here him his how i i'm in into is it it's its just let let's me must my of on our ours please she
should so such that the their them then there these they this those to us very was we were what when where whether
which who whom why will with would you your"""
_FILLER = frozenset(_FILLER_TEXT.split())
_NEGATION = re.compile(r"no|not|never|avoid|without|cannot|dont|\w+n't|不|禁")
_MOST_CHARACTERS = 4000

_CLAUSE_END = re.compile(r"[;:,.]\s|\s[-—–]+\s|[—()]|\b(?:but|because|since|so)\b")
_DENIAL = re.compile(r"\b(?:never|not|no|don'?t|doesn't|avoid|stop|cannot|can't|\w+n't|instead of|rather than)\b")
_CHOICE = re.compile(r"(?:\w+ )?(?:use|prefer)s? (\S+(?: \S+)??)(?: (for|as|to|in|on|when) (.+))?")
_ORDER = re.compile(r"(?:use|prefer|always)\b")
_HERE = re.compile(r"(?i) (?:in (?:this|our) (?:repo|project|codebase)|here)\b")
_IDLE = {"us", "use", "prefer", "must", "should", "b", "only", "with", "via", "ever", "any", "longer", "a", "it", "you"}
_ALTERNATIVES = """npm pnpm yarn bun, pip uv poetry pipenv pdm conda, jest vitest mocha, pytest unittest, eslint biome,
webpack vite rollup, maven gradle, postgres mysql sqlite mongodb, tabs spaces, rebase merge, enable disable"""


def banned(title: str) -> frozenset[str] | None:
    """Return the words of what a title forbids."""
    found = claims(_HERE.sub("", title))
    return found[0].words if found and found[0].is_denied else None


@lru_cache(maxsize=100_000)
def words(text: str) -> tuple[str, ...]:
    """Return the stems of a text in their order, with "not" for each negation."""
    found = []
    for written in _WORD.findall(text[:_MOST_CHARACTERS].replace("’", "'")):
        word = written if written.startswith("-") else written.lower()
        if _NEGATION.fullmatch(word):
            found.append("not")
        elif word not in _FILLER:
            found.append(next(terms(word), word) if word.isalpha() else word)
    return tuple(found)


def vocabulary(title: str, body: str = "") -> frozenset[str]:
    """Return the distinct words of a note, without their commonest endings."""
    prose = re.sub(r"(?m)^#+ .*", "", body)
    found = set()
    for word in set(_VOCABULARY_WORD.findall(f"{title}\n{prose}".lower().replace("’", "'"))):
        if word in _VOCABULARY_NEGATIONS:
            found.add("not")
        elif word not in _VOCABULARY_FILLER:
            found.add(word.removesuffix("ing").removesuffix("s").removesuffix("e") or word)
    return frozenset(found)


def forbids(title: str) -> bool:
    """Whether a title has a negation."""
    return any(word in _VOCABULARY_NEGATIONS for word in _VOCABULARY_WORD.findall(title.lower().replace("’", "'")))


@lru_cache(maxsize=10_000)
def claims(title: str) -> list[Claim]:
    """Return the claims of a title's first clause, and of the later ones that give an order."""
    text = re.sub(r"(\bprefer .+?) over ", r"\1 instead of ", title.lower().replace("’", "'").replace("`", ""))
    text = re.sub(r"\(([^()]*)\)", lambda aside: f", {aside[1]}, " if _DENIAL.match(aside[1]) else "", text)
    found: list[Claim] = []
    for clause in _CLAUSE_END.split(text):
        clause = clause.strip(" .!")
        if found and not _DENIAL.match(clause) and not _ORDER.match(clause):
            continue
        for is_denied, part in _split_at_denial(clause):
            chosen = _CHOICE.fullmatch(part.strip())
            claim = Claim(
                words=vocabulary(part) - _IDLE,
                is_denied=is_denied,
                choice=vocabulary(chosen[1]) - _IDLE if chosen else frozenset(),
                has_purpose=bool(chosen and chosen[2] in ("for", "as", "to")),
                setting=found[0].words if found else frozenset(),
            )
            if claim.words:
                found.append(claim)
    return [claim for claim in found if claim.is_denied or claim.choice or len(claim.words) > 1]


@cache
def alternative_groups() -> dict[str, str]:
    """Return the group of each word that has alternatives."""
    return {word: group for group in _ALTERNATIVES.split(",") for word in vocabulary(group)}


def _split_at_denial(clause: str) -> list[tuple[bool, str]]:
    """Return the parts of a clause, each after whether it is denied."""
    if not _DENIAL.search(clause):
        return [(False, clause)]
    before, after = _DENIAL.split(clause, maxsplit=1)
    if _CHOICE.fullmatch(before.strip()) or re.search("instead of|rather than", clause):
        return [(False, before), (True, after)]
    return [(True, before + after.lstrip())]
