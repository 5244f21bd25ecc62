"""Telling when two notes say the same thing."""

import re
from collections.abc import Iterator, Set
from difflib import SequenceMatcher
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import NamedTuple

from memfiles.notes.markdown import sections
from memfiles.notes.note import Content
from memfiles.notes.prose import sentences
from memfiles.notes.words import STOP_WORDS, terms

# The share of their words that twins have in common. Below it, notes on one topic start to pass for twins.
TWIN_OVERLAP = 0.7

_WORD = re.compile(r"[\u3040-\u9fff]|\w+(?:'t)?")
_HEADING = re.compile(r"^#+ .*", re.MULTILINE)
_FILLER = frozenset(("a", "an", "the", "to", "of", "in", "is", "are", "and", "for", "we", "always", "do", "all"))
_NEGATIONS = frozenset(("no", "not", "never", "don't", "dont", "avoid", "cannot", "can't", "mustn't", "不", "禁"))
_NEGATION = "not"


def wording(content: Content) -> set[str]:
    """The note's distinct words, without their commonest endings."""
    text = f"{content.title}\n{_HEADING.sub('', content.body)}".lower().replace("’", "'")
    return {
        _NEGATION if word in _NEGATIONS else word.removesuffix("ing").removesuffix("s").removesuffix("e") or word
        for word in _WORD.findall(text)
        if word not in _FILLER
    }


def overlap(first: Set[str], second: Set[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared or 1)


def opposed(first: Content, second: Content) -> bool:
    """Whether just one of two titles forbids: "always X" and "never X" share most words, and are no twins."""
    return _forbids(first.title) != _forbids(second.title)


def _forbids(title: str) -> bool:
    return not _NEGATIONS.isdisjoint(_WORD.findall(title.lower().replace("’", "'")))


# Whether two texts that are worded alike make the same claim, the opposite one, or different ones.


_NOT = "not"
_CLAIM_NEGATIONS = re.compile(r"no|not|never|avoid|without|cannot|dont|\w+n't|不|禁")
_CLAIM_WORD = re.compile(r"[\u3040-\u9fff]|-{0,2}\w+(?:[-./:']\w+)*[+#]*|[<>=!]=?")
# Search can do without these, but they turn a rule round.
_TURNING = {"before", "after", "than", "from", "if", "or", "up", "out", "some", "can", "could", "while", "too"}
_CLAIM_FILLER = (STOP_WORDS | {"always", "must"}) - _TURNING
# A number, a flag, a path or an identifier; `code`; a capital letter inside a sentence.
_NAME = re.compile(r"`[^`\n]+`|(?<![\w-])--?\w[\w-]*|\b(?:\w+(?:[./]\w+)+|\w+[A-Z\d_]\w*|\d|(?<=[a-z,] )[A-Z]\w+)")
_MOST_CHARACTERS = 4000
_MOST_SENTENCES = 40
# A title with fewer words names a subject, and states no rule.
_RULE_WORDS = 3
# Ids and commits tell where a note came from, and not what it says.
_ASIDES = ("record", "evidence", "source", "sources", "history")
_BOOKKEEPING = re.compile(rf"^#+ (?:{'|'.join(_ASIDES)})\n.*?(?=^#+ |\Z)", re.I | re.M | re.S)
_CLAIM_HEADING = re.compile(r"^#+ .*", re.M)


def substance(body: str) -> str:
    return _CLAIM_HEADING.sub("", _BOOKKEEPING.sub("", body))


@lru_cache(maxsize=100_000)
def words(text: str) -> tuple[str, ...]:
    # The case of a flag is part of it: `-d` is not `-D`.
    written = (
        word if word[0] == "-" else word.lower()
        for word in _CLAIM_WORD.findall(text[:_MOST_CHARACTERS].replace("’", "'"))
    )
    found = (word for word in written if word not in _CLAIM_FILLER)
    return tuple(_NOT if _CLAIM_NEGATIONS.fullmatch(word) else _stem(word) for word in found)


def gist(title: str) -> frozenset[str]:
    """The same for a rule and its opposite."""
    return frozenset(words(title)) - {_NOT}


def contradict(first: str, second: str) -> bool:
    """Whether one sentence forbids what the other asks for. "Use A, not B" doesn't contradict "Use A"."""
    one, other = sorted((words(first), words(second)), key=lambda held: held.count(_NOT))
    forbidden = [after for word, after in pairwise(other) if word == _NOT]
    return (
        other.count(_NOT) - one.count(_NOT) == 1
        and bool(forbidden)
        and set(forbidden) <= set(one)
        and overlap(gist(first), gist(second)) >= TWIN_OVERLAP
        and _within([word for word in one if word != _NOT], [word for word in other if word != _NOT])
        and _names(first) == _names(second)
    )


def differ(first: Content, second: Content) -> bool:
    """Whether they differ in a number, a version, a name or a "not". No model may overrule this."""
    one, other = words(first.title), words(second.title)
    if _numbers(first.title) != _numbers(second.title) or one.count(_NOT) != other.count(_NOT):
        return True
    swapped = len(one) == len(other) and sum(a != b for a, b in zip(one, other, strict=True)) in (1, 2)
    said, heard = (f"{note.title}\n{substance(note.body)}".lower() for note in (first, second))
    return (
        ((swapped or set(one) == set(other)) and not _within(list(one), list(other)))
        or any(name not in heard for name in _names(first.title))
        or any(name not in said for name in _names(second.title))
        or not (_numbers(said) <= _numbers(heard) or _numbers(heard) <= _numbers(said))
        or any(_altered(a, b, _names(a) != _names(b)) for a, b in _unlike(first, second))
    )


def agree(first: Content, second: Content) -> bool:
    """Whether the words alone show that two notes which don't `differ` are twins."""
    one, other = words(first.title), words(second.title)
    # One more word in a title can turn it round or narrow it, as "off" and "slow" do.
    if not one or set(one) != set(other) or not _within(list(one), list(other)):
        return first.title == second.title and first.body == second.body
    if any(_altered(a, b, True) for a, b in _unlike(first, second)):
        return False
    if first.kind == "convention" and len(one) >= _RULE_WORDS:
        return True
    return overlap(*({*words(note.title), *words(substance(note.body))} for note in (first, second))) >= TWIN_OVERLAP


def _altered(first: str, second: str, by_a_word: bool) -> bool:
    """Whether one sentence is the other negated or turned round or, if that counts, with a word replaced."""
    one, other = words(first), words(second)
    if one == other or 4 * len(set(one) & set(other)) < len(set(one)) + len(set(other)):
        return False
    if one.count(_NOT) != other.count(_NOT) or (set(one) == set(other) and not _within(list(one), list(other))):
        return True
    return by_a_word and any(op[0] == "replace" for op in SequenceMatcher(None, one, other, False).get_opcodes())


def _within(one: list[str], other: list[str]) -> bool:
    """Whether the shorter has only words of the longer, in their order. A clause may move from end to start."""
    one, other = sorted((list(dict.fromkeys(one)), list(dict.fromkeys(other))), key=len)
    kept = [word for word in other if word in one]
    return len(kept) == len(one) and " ".join(one) in " ".join(kept * 2)


def _unlike(first: Content, second: Content) -> Iterator[tuple[str, str]]:
    """Under each heading, the sentences that only one note has, paired with those that only the other has."""
    ours, theirs = sections(first.body), sections(second.body)
    for name in ours.keys() & theirs.keys() - set(_ASIDES):
        one, other = ({s for line in side[name].split("\n") for s in sentences(line)} for side in (ours, theirs))
        yield from product(sorted(one - other)[:_MOST_SENTENCES], sorted(other - one)[:_MOST_SENTENCES])


@lru_cache(maxsize=10_000)
def _names(text: str) -> set[str]:
    found = {name.strip("`").lower() for name in _NAME.findall(text[:_MOST_CHARACTERS])}
    return {name for name in found if words(name) not in ((), (_NOT,))}


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+(?:\.\d+)*", text))


def _stem(word: str) -> str:
    return next(terms(word), word) if word.isalpha() else word


# Telling from two titles that one note forbids what the other asks for, or chooses otherwise for the same purpose.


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
