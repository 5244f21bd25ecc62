"""The one tokenizer, and the words that are left out of a text or turn it round.

`terms` gives what a text is searched by. Notes and queries go through the same steps, and no character is syntax.
`statement` gives what a text is compared by, which keeps its order, its flags and its negations.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from whoosh.lang import porter2

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# A run of CJK, or a word with whatever joins it into an identifier, a file name or a path.
_TOKEN = r"([{cjk}]+)|[^\W{cjk}]+(?:(?:[-./'’]|::)[^\W{cjk}]+)*(?:\+\+|#(?!\w))?"
_TOKEN_WITH_CJK = _TOKEN.format(cjk=_CJK)
_TOKEN_WITHOUT_CJK = _TOKEN.format(cjk="あ")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_FLAG_OR_OPERATOR = r"(?<![\w-])--?\w[\w-]*|[<>=!]=|[<>=]"
_LONGEST_WORD = 200
_LONGEST_STATEMENT = 4000

_STOP_TEXT = """a about after all also am an and are as at be because been before being but by can could did
do does doing for from had has have having he her here him his how i i'm if in into is it it's its just let let's
me my of on or our ours out please she should so some such than that the their them then there these they this
those to too up us very was we were what when where whether which while who whom why will with would you your"""
STOP_WORDS = frozenset(_STOP_TEXT.split())

# A note's language isn't known, so these lists leave out what means something else in English or in code, such as
# "sin", "sans", "sem", "mai" and "ne".
_NEGATIONS_BY_LANGUAGE = {
    "English": "no not never neither avoid cannot dont doesnt shouldnt mustnt",
    "German": "nicht nichts nie niemals kein keine keinen keinem keiner keines keinesfalls vermeide vermeiden verboten",
    "Dutch": "niet nooit geen vermijd",
    "Scandinavian": "inte ikke aldrig aldri ingen undvik",
    "French": "pas jamais aucun aucune évite évitez éviter interdit",
    "Spanish and Portuguese": "nunca jamás não nao ningún ninguna nenhum nenhuma evita evite evitar prohibido proibido",
    "Italian": "non nessun nessuna evitare vietato",
    "Polish and Czech": "nigdy unikaj nikdy nelze",
    "Russian": "не нет ни никогда нигде нельзя никакой никаких никакие ничего избегай избегайте избегать запрещено",
    "Ukrainian": "ні ніколи заборонено уникай уникайте",
    "Turkish": "asla değil",
    "Vietnamese and Indonesian": "không đừng tidak jangan",
    "Chinese, Japanese and Korean": "不 禁 勿 没 避免 ない ません 않 금지",
}
# These negate only what follows them, and not the whole of their clause.
_WITHOUT = frozenset(("without", "ohne", "zonder", "utan", "uden", "uten", "bez", "без", "tanpa"))
# The words that turn a statement round, beside those that end in "n't".
NEGATIONS = _WITHOUT.union(" ".join(_NEGATIONS_BY_LANGUAGE.values()).split())
# Beside another negation these only go with it: "никогда не" and "ne ... pas" negate once.
_ACCOMPANYING_TEXT = """nor ne n nunca jamás ningún ninguna nenhum nenhuma mai nessun nessuna nigdy nikdy
ни никогда нигде никакой никаких никакие ничего ні ніколи asla"""
_ACCOMPANYING = frozenset(_ACCOMPANYING_TEXT.split())

# What stands for a negation in a statement.
NOT = "not"
WITHOUT = "without"
# Search can do without these, but they change what a rule says.
TURNING_WORDS = frozenset(
    ("before", "after", "than", "from", "if", "or", "up", "out", "off", "some", "can", "could", "while", "too")
)
# "Always", "must", "with" and "a", which a rule has where its opposite has the negation.
_AFFIRMING_TEXT = """always must ever shall immer stets muss müssen musst soll sollen sollte sollten darf dürfen darfst
ein eine einen einem einer eines mit altijd alltid toujours de des du siempre sempre zawsze vždy
всегда обязательно нужно надо следует можно должен должна должно должны с со завжди 必 须 要 请 止 得"""
_FILLER = STOP_WORDS.union(_AFFIRMING_TEXT.split()) - TURNING_WORDS
# CJK is compared by the character, but for its longer negations, and for words that only look like one.
_CJK_WORD = "避免|ない|ません|금지|不[同仅断过]|."
# "No, use pnpm" and "don't forget to use pnpm" both ask for pnpm.
_INTERJECTION = r"(?i)\W*(?:no|non|não|нет|ні)[,!] "
_REMINDER = r"(?i)\b(?:don't|do not|never) forget to "
# The word after a label such as "DON'T:".
_FIRST_WORD = r"(?i)\W*(?:do )?([\w']*)"


def is_negation(word: str) -> bool:
    """Whether a word turns a statement round."""
    word = word.casefold().replace("’", "'")
    return word in NEGATIONS or word.endswith("n't")


def plainly_negated(text: str) -> str:
    """Return a text without the negations that negate nothing, and with a label such as "DON'T:" as a plain one."""
    text = text.replace("’", "'")
    interjection = re.match(_INTERJECTION, text)
    if interjection:
        text = text[interjection.end() :]
    if "forget" in text:
        text = re.sub(_REMINDER, "", text)
    plain, *labelled = text.split(": ")
    for part in labelled:
        start, space, label = plain.rpartition(" ")
        if not is_negation(label.strip("*")):
            plain = f"{plain}: {part}"
        elif is_negation(re.findall(_FIRST_WORD, part)[0]):
            plain = f"{start}{space}{part}"
        else:
            plain = f"{start}{space}{label.lower()} {part}"
    return plain


def tokens(text: str) -> Iterator[re.Match[str]]:
    """Return the words of a text as they are written. Group 1 is set for a run of CJK."""
    return re.finditer(_token_pattern(text), text)


def terms(text: str, *, query: bool = False) -> Iterator[str]:
    """Return the search terms of a text."""
    for match in tokens(unicodedata.normalize("NFKC", text)):
        if match[1]:
            yield from _cjk_terms(match[0], query)
        else:
            yield from _word_terms(match[0])


@lru_cache(maxsize=100_000)
def statement(text: str) -> tuple[str, ...]:
    """Return the stems that carry a text's meaning, in their order, with `NOT` or `WITHOUT` for each negation."""
    text = plainly_negated(unicodedata.normalize("NFKC", text[:_LONGEST_STATEMENT]))
    written = []
    for match in re.finditer(f"{_FLAG_OR_OPERATOR}|{_token_pattern(text)}", text):
        if match[1]:
            written += re.findall(_CJK_WORD, match[0])
        elif match[0].startswith("-"):
            # The case of a flag is part of it: `-d` is not `-D`.
            written.append(match[0])
        else:
            written.append(match[0].lower())
    if not _ACCOMPANYING.isdisjoint(written):
        others = [word for word in written if word not in _ACCOMPANYING]
        if any(_statement_words(word) == (NOT,) for word in others):
            written = others
    return tuple(chain.from_iterable(map(_statement_words, written)))


def _token_pattern(text: str) -> str:
    """The ranges of CJK are slow to compile, so a text that has none does without them."""
    if text.isascii() or max(text) < _CJK[0]:
        return _TOKEN_WITHOUT_CJK
    return _TOKEN_WITH_CJK


@lru_cache(maxsize=100_000)
def _statement_words(word: str) -> tuple[str, ...]:
    """Return what one written word adds to a statement. "force-push" adds as much as "force push" does."""
    if word in _FILLER:
        return ()
    if is_negation(word):
        return (WITHOUT,) if word in _WITHOUT else (NOT,)
    if word.startswith("--no-"):
        return (WITHOUT, f"--{word.removeprefix('--no-')}")
    if word.startswith("-") or len(word) > _LONGEST_WORD:
        return (word,)
    if word.isalpha():
        return (_statement_stem(word),)
    # French joins its "ne" to the verb.
    parts = re.split(r"[-./]|::", word.removeprefix("n'").removesuffix("'s"))
    # A version is one word, and "no-op" negates nothing.
    if any(is_negation(part) or part.isdigit() for part in parts):
        return (word,)
    return tuple(map(_statement_stem, parts))


def _statement_stem(word: str) -> str:
    return _stem(word) if word.isalpha() and word not in TURNING_WORDS else word


def _cjk_terms(run: str, query: bool) -> list[str]:
    """CJK has no spaces, and most of its words are two characters long. One alone can be searched for too."""
    pairs = [run[at : at + 2] for at in range(len(run) - 1)]
    if query:
        return pairs or [run]
    return [*pairs, *run]


@lru_cache(maxsize=100_000)
def _word_terms(word: str) -> tuple[str, ...]:
    """Return a word's parts, and itself without joiners, so that `getUserById` and `get_user_by_id` share a term."""
    word = word.replace("’", "'").removesuffix("'s")
    if len(word) > _LONGEST_WORD:
        return ()
    if word.endswith(("++", "#")):
        before, _, language = word.rpartition("/")
        return (*_word_terms(before), language.casefold())
    if "'" in word:
        return () if word.casefold() in STOP_WORDS else (_fold(word.replace("'", "")),)
    for joiner in ("/", "::", "."):
        if joiner in word:
            found = [term for piece in word.split(joiner) for term in _word_terms(piece)]
            return (*found, word.casefold())
    parts = _PART.findall(word) if word.isascii() else re.findall(r"[^\W_]+", word)
    found = [_stem(part) for part in parts if part.casefold() not in STOP_WORDS]
    if len(parts) > 1:
        found.append(_stem("".join(parts)))
    return tuple(found)


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    word = word.casefold()
    if "а" <= word[0] <= "я":
        return str(_russian_stemmer().stem(word))
    word = _fold(word)
    return str(porter2.stem(word)) if word.isascii() and word.isalpha() else word


def _fold(word: str) -> str:
    """Return a word in lower case, and without the accents that people leave out when they search."""
    if word.isascii():
        return word.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word.casefold())).replace("ł", "l")


@cache
def _russian_stemmer() -> Any:
    # Its package loads the stemmers of a dozen languages.
    from whoosh.lang.snowball.russian import RussianStemmer

    return RussianStemmer()
