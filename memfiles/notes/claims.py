"""What a title asks for or forbids, clause by clause, and whether two titles ask for what can't both be done."""

import re
from collections.abc import Mapping, Sequence, Set
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from memfiles.notes.words import NOT, WITHOUT, is_negation, plainly_negated, statement, tokens

# The share of their words that two claims about one thing have in common.
_SAME_CLAIM = 0.75

# A project picks one of each group, so naming another is a conflict even where no purpose is given.
PACKAGE_MANAGERS = ("npm pnpm yarn bun", "pip uv poetry pipenv pdm conda")
_ALTERNATIVES = (
    *PACKAGE_MANAGERS,
    "jest vitest mocha",
    "pytest unittest",
    "eslint biome",
    "webpack vite rollup",
    "maven gradle",
    "postgres mysql sqlite mongodb",
    "tabs spaces",
    "rebase merge",
    "enable disable",
    "allowed forbidden",
    # "With" and "without" in languages where the latter is too ambiguous to be among the negations.
    "avec sans",
    "con sin senza",
    "com sem",
)
# The words of an order, which say nothing of what it is about.
_IDLE = frozenset(("use", "prefer", "onli", "via", "ani", "longer", NOT, WITHOUT))

_CLAUSE_END = re.compile(r"[;:,.]\s|\s[-—–]+\s|[—()]|\b(?:but|because|since|so)\b", re.I)
_INSTEAD = re.compile(r"\b(?:instead of|rather than|stop(?= \w+ing\b))\b", re.I)
_CHOICE = re.compile(r"(?:\w+ )?(?:use|prefer)s? (\S+(?: \S+)??)(?: (for|as|to|in|on|when) (.+))?", re.I)
_ORDER = re.compile(r"(?:use|prefer|always)\b", re.I)
_PURPOSES = ("for", "as", "to")
_HERE = re.compile(r" in (?:this|our) (?:repo|project|codebase)\b", re.I)


class Claim(NamedTuple):
    """One clause of a title."""

    words: frozenset[str]
    is_denied: bool
    # The X of "use X for Y", and whether Y is a purpose and not just a place.
    choice: frozenset[str]
    has_purpose: bool
    # The words of the title's first clause, which a later "not X" leaves unsaid.
    setting: frozenset[str]
    # Whether a part of it is negated, as in "deploy without migrations".
    has_exception: bool = False


def overlap(first: Set[str], second: Set[str]) -> float:
    """Return the share of all their words that two sets have in common."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)


def subject_words(text: str) -> frozenset[str]:
    """Return the words that say what a text is about. They are the same for a rule and its opposite."""
    return frozenset(statement(text)) - _IDLE


@lru_cache(maxsize=10_000)
def claims(title: str) -> list[Claim]:
    """Return the claims of a title's first clause, and of the later ones that give an order. The rest only explain."""
    text = plainly_negated(title).replace("`", "")
    if " over " in text.lower():
        text = re.sub(r"(?i)(\bprefer .+?) over ", r"\1 instead of ", text)
    text = re.sub(r"\(([^()]*)\)", lambda aside: f", {aside[1]}, " if _opens_with_denial(aside[1]) else "", text)
    found: list[Claim] = []
    for clause in _CLAUSE_END.split(text):
        clause = clause.strip(" .!")
        if found and not _opens_with_denial(clause) and not _ORDER.match(clause):
            continue
        for part in _split_at_denial(clause):
            claim = _claim(part.strip(), setting=found[0].words if found else frozenset())
            if claim.words:
                found.append(claim)
    # One word that is no choice is a label, as in "API: never log tokens".
    return [claim for claim in found if claim.is_denied or claim.choice or len(claim.words) > 1]


def in_conflict(ours: Sequence[Claim], theirs: Sequence[Claim], groups: Mapping[str, str]) -> bool:
    """Whether one title forbids what another asks for, or chooses otherwise for the same purpose.

    `groups` gives the group of each word that has alternatives. Edition 1 also asks this of the first release's claims,
    so a change that finds more conflicts among those would fail a team's `check --strict`.
    """
    pairs = list(product(ours, theirs))
    # Two notes that forbid the same agree, as "use X, not Y" does with "never use Y".
    for one, other in pairs:
        if one.is_denied and other.is_denied and (one.words, one.has_exception) == (other.words, other.has_exception):
            return False
    return any(_exclude_each_other(one, other, groups) for one, other in pairs)


def topics(title: str) -> list[str]:
    """Return keys for what a title's claims are about, whichever side they take. Titles in conflict share one."""
    return topics_of(claims(title), alternative_groups())


def topics_of(found: Sequence[Claim], groups: Mapping[str, str]) -> list[str]:
    """Return the keys that `topics` gives for a title with these claims."""
    subjects: list[Set[str]] = []
    for claim in found:
        subjects.append({groups.get(word, word) for word in claim.words})
        if claim.choice:
            subjects.append({groups.get(word, word) for word in claim.choice})
        if claim.has_purpose:
            subjects.append(claim.words - claim.choice)
    return list(dict.fromkeys("|".join(sorted(words)) for words in subjects))


def forbidden(title: str) -> frozenset[str] | None:
    """Return what a title forbids. It is the same for "We never push to main, open a PR" and "Don't push to main"."""
    found = claims(_HERE.sub("", title))
    if not found or not found[0].is_denied:
        return None
    return found[0].words | {WITHOUT} if found[0].has_exception else found[0].words


def alternatives(title: str) -> set[str]:
    """Return the words that a title which conflicts with this one may have in place of its own."""
    groups = alternative_groups()
    named = {groups[word] for word in statement(title) if word in groups}
    return {word for group in named for word in group.split() if not subject_words(word) <= subject_words(title)}


@cache
def alternative_groups() -> dict[str, str]:
    """Return the group of each word that has alternatives."""
    return {word: group for group in _ALTERNATIVES for word in statement(group)}


def _opens_with_denial(clause: str) -> bool:
    first = next(tokens(clause), None)
    return bool(_INSTEAD.match(clause) or (first and statement(first[0])[:1] == (NOT,)))


def _split_at_denial(clause: str) -> list[str]:
    """Return the two claims of "use X not Y". In "tests must not sleep" there is one, which is denied as a whole."""
    sides = _INSTEAD.split(clause, maxsplit=1)
    if len(sides) > 1:
        return [sides[0], f"{NOT} {sides[1]}"]
    start = next((word.start() for word in tokens(clause) if is_negation(word[0])), 0)
    if _CHOICE.fullmatch(clause[:start].strip()) and _opens_with_denial(clause[start:]):
        return [clause[:start], clause[start:]]
    return [clause]


def _claim(clause: str, setting: frozenset[str]) -> Claim:
    words = statement(clause)
    chosen = _CHOICE.fullmatch(clause)
    return Claim(
        words=subject_words(clause),
        is_denied=NOT in words,
        choice=subject_words(chosen[1]) if chosen else frozenset(),
        has_purpose=bool(chosen and chosen[2] in _PURPOSES),
        setting=setting,
        has_exception=WITHOUT in words or words.count(NOT) > 1,
    )


def _exclude_each_other(one: Claim, other: Claim, groups: Mapping[str, str]) -> bool:
    if one.has_exception != other.has_exception:
        # "Deploy without migrations" is at odds with "deploy with", and "never deploy without" is not.
        return one.is_denied == other.is_denied and one.words == other.words
    if one.is_denied and other.is_denied:
        return False
    if one.is_denied:
        return _forbids(one, other)
    if other.is_denied:
        return _forbids(other, one)
    return _choose_otherwise(one, other, groups)


def _forbids(ban: Claim, rule: Claim) -> bool:
    if ban.setting:
        # "Store times in UTC, not local time" forbids "store times in local time".
        return ban.words <= rule.words <= ban.words | ban.setting and not ban.setting <= rule.words
    return overlap(ban.words, rule.words) >= _SAME_CLAIM or ban.words == rule.choice


def _choose_otherwise(one: Claim, other: Claim, groups: Mapping[str, str]) -> bool:
    """Whether two claims choose different things for one purpose, or differ only in one of a group of alternatives."""
    ours = one.words - other.words
    theirs = other.words - one.words
    if one.choice and other.choice and one.choice <= ours and other.choice <= theirs:
        purposes_overlap = overlap(one.words - one.choice, other.words - other.choice)
        if one.has_purpose and other.has_purpose and purposes_overlap >= _SAME_CLAIM:
            return True
        # A bare "use npm" holds for every purpose.
        if one.words == one.choice or other.words == other.choice:
            ours = one.choice
            theirs = other.choice
    if len(ours) != 1 or len(theirs) != 1:
        return False
    our_group, their_group = (groups.get(word) for word in (*ours, *theirs))
    return our_group is not None and our_group == their_group
