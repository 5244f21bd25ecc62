"""From text to search terms. Notes and queries go through the same steps, and no character is syntax."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from whoosh.lang import porter2

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# A run of CJK, or a word with whatever joins it into an identifier, a file name or a path.
_TOKEN = r"([{cjk}]+)|[^\W{cjk}]+(?:(?:[-./'’]|::)[^\W{cjk}]+)*(?:\+\+|#(?!\w))?"
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")

_STOP_TEXT = """a about after all also am an and are as at be because been before being but by can could did
do does doing for from had has have having he her here him his how i i'm if in into is it it's its just let let's
me my of on or our ours out please she should so some such than that the their them then there these they this
those to too up us very was we were what when where whether which while who whom why will with would you your"""
STOP_WORDS = frozenset(_STOP_TEXT.split())

# The words that turn a statement round, beside those that end in "n't".
NEGATIONS = frozenset(("no", "not", "never", "avoid", "without", "cannot", "dont", "不", "禁"))


def is_negation(word: str) -> bool:
    """Whether a word turns a statement round."""
    word = word.casefold().replace("’", "'")
    return word in NEGATIONS or word.endswith("n't")


def tokens(text: str) -> Iterator[re.Match[str]]:
    """Group 1 is set for a run of CJK. Those ranges are slow to compile, so plain ASCII does without them."""
    return re.finditer(_TOKEN.format(cjk="あ" if text.isascii() else _CJK), text)


def terms(text: str, *, query: bool = False) -> Iterator[str]:
    for match in tokens(unicodedata.normalize("NFKC", text)):
        yield from _pairs(match[0], query) if match[1] else _word_terms(match[0])


def _pairs(run: str, query: bool) -> list[str]:
    """CJK has no spaces, and most of its words are two characters long. One alone can be searched for too."""
    pairs = [run[at : at + 2] for at in range(len(run) - 1)]
    return (pairs or [run]) if query else [*pairs, *run]


@lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[str, ...]:
    """Its parts, and itself without joiners, so that `getUserById` and `get_user_by_id` are one term."""
    word = word.replace("’", "'").removesuffix("'s")
    if len(word) > 200:
        return ()
    if word.endswith(("++", "#")):
        return (*_word_terms(word.rpartition("/")[0]), word.rpartition("/")[2].casefold())
    if "'" in word:
        return () if word.casefold() in STOP_WORDS else (_fold(word.replace("'", "")),)
    for joiner in ("/", "::", "."):
        if joiner in word:
            return (*(term for piece in word.split(joiner) for term in _word_terms(piece)), word.casefold())
    parts = _PART.findall(word) if word.isascii() else re.findall(r"[^\W_]+", word)
    found = [_stem(part) for part in parts if part.casefold() not in STOP_WORDS]
    return (*found, _stem("".join(parts))) if len(parts) > 1 else tuple(found)


def _stem(word: str) -> str:
    word = word.casefold()
    return _stem_russian(word) if "а" <= word[0] <= "я" else _stem_english(_fold(word))


def _fold(word: str) -> str:
    """Lower case, and without the accents that people leave out when they search."""
    if word.isascii():
        return word.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold())).replace("ł", "l")


def _stem_english(word: str) -> str:
    return str(porter2.stem(word)) if word.isascii() and word.isalpha() else word


def _stem_russian(word: str) -> str:
    return str(_russian().stem(word))


@cache
def _russian() -> Any:
    from whoosh.lang.snowball.russian import RussianStemmer

    return RussianStemmer()
