"""Whether two texts that are worded alike make the same claim, the opposite one, or different ones."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import pairwise, product

from memfiles.notes.likeness import TWIN_OVERLAP, overlap
from memfiles.notes.markdown import sections
from memfiles.notes.note import Content
from memfiles.notes.prose import sentences
from memfiles.recall.analysis import STOP_WORDS, terms

_NOT = "not"
_NEGATIONS = re.compile(r"no|not|never|avoid|without|cannot|dont|\w+n't|不|禁")
_WORD = re.compile(r"[\u3040-\u9fff]|-{0,2}\w+(?:[-./:']\w+)*[+#]*|[<>=!]=?")
# Search can do without these, but they turn a rule round.
_TURNING = {"before", "after", "than", "from", "if", "or", "up", "out", "some", "can", "could", "while", "too"}
_FILLER = (STOP_WORDS | {"always", "must"}) - _TURNING
# A number, a flag, a path or an identifier; `code`; a capital letter inside a sentence.
_NAME = re.compile(r"`[^`\n]+`|(?<![\w-])--?\w[\w-]*|\b(?:\w+(?:[./]\w+)+|\w+[A-Z\d_]\w*|\d|(?<=[a-z,] )[A-Z]\w+)")
_MOST_CHARACTERS = 4000
_MOST_SENTENCES = 40
# A title with fewer words names a subject, and states no rule.
_RULE_WORDS = 3
# Ids and commits tell where a note came from, and not what it says.
_ASIDES = ("record", "evidence", "source", "sources", "history")
_BOOKKEEPING = re.compile(rf"^#+ (?:{'|'.join(_ASIDES)})\n.*?(?=^#+ |\Z)", re.I | re.M | re.S)
_HEADING = re.compile(r"^#+ .*", re.M)


def substance(body: str) -> str:
    return _HEADING.sub("", _BOOKKEEPING.sub("", body))


@lru_cache(maxsize=100_000)
def words(text: str) -> tuple[str, ...]:
    # The case of a flag is part of it: `-d` is not `-D`.
    written = (
        word if word[0] == "-" else word.lower() for word in _WORD.findall(text[:_MOST_CHARACTERS].replace("’", "'"))
    )
    found = (word for word in written if word not in _FILLER)
    return tuple(_NOT if _NEGATIONS.fullmatch(word) else _stem(word) for word in found)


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
