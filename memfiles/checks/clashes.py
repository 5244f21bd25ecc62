"""Telling from two titles that one note forbids what the other asks for, or chooses otherwise for the same purpose."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from memfiles.notes.likeness import overlap, wording
from memfiles.notes.note import Content

# The share of their words that two claims about one thing have in common.
_SAME_CLAIM = 0.75

# A project picks one of each group, so naming another is a contradiction even where no purpose is given.
_RIVALS = (
    "npm pnpm yarn bun",
    "pip uv poetry pipenv pdm conda",
    "jest vitest mocha",
    "pytest unittest",
    "eslint biome",
    "webpack vite rollup",
    "maven gradle",
    "postgres mysql sqlite mongodb",
    "tabs spaces",
    "rebase merge",
    "enable disable",
)
_CLAUSES = re.compile(r"[;:,.]\s|\s[-—–]+\s|[—()]|\b(?:but|because|since|so)\b")
_DENIAL = re.compile(r"\b(?:never|not|no|don'?t|doesn't|avoid|stop|cannot|can't|\w+n't|instead of|rather than)\b")
_CHOICE = re.compile(r"(?:\w+ )?(?:use|prefer)s? (\S+(?: \S+)??)(?: (for|as|to|in|on|when) (.+))?")
_ORDER = re.compile(r"(?:use|prefer|always)\b")
_HERE = re.compile(r"(?i) (?:in (?:this|our) (?:repo|project|codebase)|here)\b")
_PURPOSES = ("for", "as", "to")
_IDLE = frozenset(
    ("us", "use", "prefer", "must", "should", "b", "only", "with", "via", "ever", "any", "longer", "a", "it", "you")
)


class _Claim(NamedTuple):
    """A clause. Where it has the form "use X for Y", `choice` is X, and `purpose` says that Y is more than a place.

    `setting` has the words of the title's first clause, which a later "not X" leaves unsaid.
    """

    denied: bool
    words: frozenset[str]
    choice: frozenset[str]
    purpose: bool
    setting: frozenset[str]


def rivals(title: str) -> set[str]:
    """The words that a note which contradicts this title may have in place of the title's own."""
    words = set(re.findall(r"\w+", title.lower()))
    return {rival for group in _RIVALS if not words.isdisjoint(group.split()) for rival in group.split()} - words


def topics(title: str) -> list[frozenset[str]]:
    """What its claims are about, whichever side they take. Titles that clash nearly always have one in common."""
    found = []
    for claim in _claims(title):
        found += [
            frozenset(_sides().get(word, word) for word in words) for words in (claim.words, claim.choice) if words
        ]
        found += [claim.words - claim.choice] * claim.purpose
    return list(dict.fromkeys(found))


def banned(title: str) -> frozenset[str] | None:
    """What a title forbids: the same for "We never push to main, open a PR" and "Never push to main in this repo"."""
    claims = _claims(_HERE.sub("", title))
    return claims[0].words if claims and claims[0].denied else None


def may_meet(first: Content, second: Content) -> bool:
    """Opposite rules for different files can both hold."""
    return not (first.paths and second.paths) or any(_meet(one, other) for one in first.paths for other in second.paths)


def clash(first: Content, second: Content) -> bool:
    if not may_meet(first, second):
        return False
    ours, theirs = _claims(first.title), _claims(second.title)
    # Two notes that make a claim in common agree, as "use X, not Y" does with "never use Y".
    if any(one[:2] == other[:2] and one.denied for one in ours for other in theirs):
        return False
    return any(_opposed(one, other) for one in ours for other in theirs)


def _opposed(one: _Claim, other: _Claim) -> bool:
    if one.denied != other.denied:
        ban, rule = (one, other) if one.denied else (other, one)
        if ban.setting:
            return ban.words <= rule.words <= ban.words | ban.setting and not ban.setting <= rule.words
        return overlap(ban.words, rule.words) >= _SAME_CLAIM or ban.words == rule.choice
    if one.denied:
        return False
    ours, theirs = one.words - other.words, other.words - one.words
    if one.choice and other.choice and one.choice.isdisjoint(other.words) and other.choice.isdisjoint(one.words):
        if one.purpose and other.purpose and overlap(one.words - one.choice, other.words - other.choice) >= _SAME_CLAIM:
            return True
        if one.words == one.choice or other.words == other.choice:
            ours, theirs = one.choice, other.choice
    return len(ours) == len(theirs) == 1 and any(ours | theirs <= _words(group) for group in _RIVALS)


@lru_cache(maxsize=1000)
def _claims(title: str) -> list[_Claim]:
    """The first clause, and the later ones that give an order. The rest only explain."""
    text = re.sub(r"(\bprefer .+?) over ", r"\1 instead of ", title.lower().replace("’", "'").replace("`", ""))
    text = re.sub(r"\([^()]*\)", lambda aside: f", {aside[0][1:-1]}, " if _DENIAL.match(aside[0], 1) else "", text)
    found: list[_Claim] = []
    for clause in (clause.strip(" .!") for clause in _CLAUSES.split(text)):
        if found and not _DENIAL.match(clause) and not _ORDER.match(clause):
            continue
        before, *after = _DENIAL.split(clause, maxsplit=1)
        # "Use X not Y" makes two claims. In "tests must not sleep", the denial is of the whole.
        if after and not (_CHOICE.fullmatch(before.strip()) or re.search("instead of|rather than", clause)):
            before, after = "", [before + after[0].lstrip()]
        for denied, part in ((False, before), *((True, part) for part in after)):
            chosen = _CHOICE.fullmatch(part.strip())
            choice = _words(chosen[1]) if chosen else frozenset()
            setting = found[0].words if found else frozenset()
            if words := _words(part):
                found.append(_Claim(denied, words, choice, bool(chosen and chosen[2] in _PURPOSES), setting))
    # One word that is no choice is a label, as in "API: never log tokens".
    return [claim for claim in found if claim.denied or claim.choice or len(claim.words) > 1]


@cache
def _sides() -> dict[str, str]:
    """The group of each rival."""
    return {word: group for group in _RIVALS for word in _words(group)}


@lru_cache(maxsize=1000)
def _words(text: str) -> frozenset[str]:
    return frozenset(wording(Content(kind="memory", title=text)) - _IDLE)


def _meet(one: str, other: str) -> bool:
    """Whether two path patterns could cover one file, going by what stands before their wildcards."""
    shorter, longer = sorted((re.split(r"[*{]", pattern)[0] for pattern in (one, other)), key=len)
    return longer.startswith(shorter)
