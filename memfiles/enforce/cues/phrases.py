"""A sentence as words, with each run of them that is a command or code as one phrase, in backticks or not."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memfiles.enforce.cues import vocabulary as known
from memfiles.repo.programs import is_flag

_BRACKETS = r"\((?:[^()`]|\([^()`]*\)){0,200}\)"
_PIECE = (
    r"``(?P<long_span>.+?)``|`(?P<span>[^`]+)`"
    r"""|(?<!\S)["'“‘](?P<quoted>[^"“”`]{2,80}?)["'”’](?!\w)"""
    rf"|(?:[^\s`()—]|(?<=[\w>!]){_BRACKETS})+"
    r"|[()—]"
)
# One `!` may be part of a name, as in `try!`.
_CLOSING_MARKS = r"(?:[,;:.?]|!(?=!)|(?<=!)!)+$"
# An identifier, a call, an assignment, a decorator or an operator, as no word of prose is written.
_CODE_SHAPE = r"\w[._]\w|::|[a-z][A-Z]|\w[(\[=]|^[.@!$#%<_]\w|\w!$|^[=!]==?$|^!!$|^\*$"
_NOT_CODE = r"(?i)e\.g|i\.e|[\d.]+\w{0,2}|[v§]\d.*|w/|https?:.*|(?:type|java)script|git(?:hub|lab)|(?:i|mac)os"
_SCRIPT = r"\S*/[\w-]+(?:\.sh)?|\S+\.(?:sh|py)"
_COMPARISONS = ("==", "!=", "===", "!==")
# With another keyword before it, each of these is code, as in "static mut".
_SECOND_KEYWORDS = ("mut", "var", "void", "let", "enum")
_MOST_SUBCOMMANDS = 3
_MOST_WORDS_BEFORE_FLAG = 2

# Mistakes that people name in words, and how each is written.
_IDIOMS = (
    (r"(?i)(?<!git )\bforce[- ]push(?:ed|ing|es)?\b", "`git push --force`"),
    (r"(?i)(?<!git )\bpush(?:ed|ing)? (?:straight |directly )?to `?(main|master)\b`?", r"`git push \1`"),
    (r"(?i)\bpip(?:e|ed|ing) `?curl`? (?:straight )?(?:in)?to `?(?:ba)?sh\b`?", "`curl | sh`"),
    (r"(?i)\bmaven\b", "`mvn`"),
    (r"(?i)\bas any\b(?! other)(?=[\s,.]|$)", "`as any`"),
    (r"(?i)\bbare `?excepts?:?`?", "`except:`"),
    (r"(?i)\bdefault exports?\b", "`export default`"),
    (r"(?i)\b(?:wildcard|star) imports?\b", "`import *`"),
    (r"(?i)\bselect \*(?=[\s,.]|$)", "`SELECT *`"),
    (r"\b(?:create index(?: concurrently)?|drop (?:table|column))\b", r"`\g<0>`"),
    (r"\bwith no (?=`?-)", "without "),
)


class Piece(NamedTuple):
    """A word or a mark of prose, or a phrase. `is_marked` says that it was in backticks."""

    text: str
    is_phrase: bool = False
    is_marked: bool = False

    @property
    def word(self) -> str:
        """A word of prose in lower case, and the empty text for a phrase."""
        return "" if self.is_phrase else self.text.lower().replace("’", "'")


class Sentence(list[Piece]):
    """Pieces that can be looked at past either end, where there is only a full stop."""

    def at(self, place: int) -> Piece:
        return self[place] if 0 <= place < len(self) else Piece(".")

    def word(self, place: int) -> str:
        return self.at(place).word

    def words(self, start: int, count: int) -> list[str]:
        return [piece.word for piece in self[start : start + count]]

    def ends_phrase(self, place: int) -> bool:
        """Whether what stands here can't be more of a name: a mark, a function word, or such as "statements"."""
        word = self.word(place)
        return word in known.PUNCTUATION or word in known.FUNCTION_WORDS or word in known.KINDS_OF_THING


def read(text: str) -> Sentence:
    """Return the pieces of one sentence."""
    plain = Sentence(_pieces(_with_idioms_spelled_out(text.replace("**", ""))))
    found = Sentence()
    at = 0
    while at < len(plain):
        words = [] if plain[at].is_phrase else _command_at(plain, at) or _flag_at(plain, at) or _code_at(plain, at)
        found.append(Piece(" ".join(words), is_phrase=True) if words else plain[at])
        at += len(words) or 1
    return found


def is_path(text: str) -> bool:
    """Whether a text names a file or a folder."""
    if not re.fullmatch(r"[\w.*/@{},-]+", text) or text in ("process.env", "import.meta.env"):
        return False
    _, dot, ending = text.rpartition(".")
    is_folder = text.endswith(("/", "*")) and len(text) > 2
    return is_folder or (bool(dot) and ending in known.FILE_ENDINGS)


def _with_idioms_spelled_out(text: str) -> str:
    for idiom, phrase in _IDIOMS:
        match = re.search(idiom, text)
        if match and text.count("`", 0, match.start()) % 2 == 0:
            text = text[: match.start()] + match.expand(phrase) + text[match.end() :]
    return text


def _pieces(text: str) -> Iterator[Piece]:
    for match in re.finditer(_PIECE, text):
        span = (match["long_span"] or match["span"] or "").strip()
        quoted = (match["quoted"] or "").split()
        if span:
            yield Piece(span, is_phrase=True, is_marked=True)
        elif quoted:
            yield Piece(" ".join(quoted), is_phrase=len(quoted) == 1 or quoted[0] in known.PROGRAMS)
        elif match[0].strip("` "):
            word = re.sub(_CLOSING_MARKS, "", match[0]) or match[0]
            yield Piece(word)
            if word != match[0]:
                yield Piece(match[0][-1])


# Commands


def _command_at(sentence: Sentence, start: int) -> list[str]:
    """Return the words of the command that starts here, if one does."""
    program = sentence.word(start)
    if program in known.PUNCTUATION or (program in known.FUNCTION_WORDS and program not in known.PROGRAMS_OR_WORDS):
        return []
    arguments = _arguments(sentence, start)
    if sentence[start].text.istitle() and not any(word in known.SUBCOMMANDS or is_flag(word) for word in arguments):
        arguments = []  # It is a product's name, as in "a Composer error".
    if program in known.PROGRAMS:
        return [program, *arguments]
    if program.startswith("./") and not arguments and not is_path(program):
        return [sentence[start].text]
    if not start and sentence.word(1) in ("needs", "requires") and is_flag(sentence.at(2).text):
        return [program]
    return [sentence[start].text, *arguments] if arguments and _is_other_program(sentence, start, arguments) else []


def _is_other_program(sentence: Sentence, start: int, arguments: list[str]) -> bool:
    """Whether a word that is no well-known program is used as one."""
    word = sentence.word(start)
    previous = sentence.word(start - 1)
    if word in known.ACTING or word in known.QUALIFIERS or is_flag(word):
        return False
    if previous in known.RUNNING or re.fullmatch(_SCRIPT, word):
        return True
    if "=" in word:  # A variable that is set for a command.
        return arguments[0] in known.PROGRAMS
    if word in known.PROGRAMS_OR_WORDS:
        return is_flag(arguments[0]) or arguments[0] in known.SUBCOMMANDS
    if arguments[0] in known.SUBCOMMANDS:
        return any(map(is_flag, arguments))
    stands_first = previous in known.USING or previous in (".", "not", *known.BANS)
    return stands_first and is_flag(arguments[0]) and not word.endswith(("ed", "ot", "ing"))


def _arguments(sentence: Sentence, start: int) -> list[str]:
    """Return the words that continue a command: its subcommands, its flags, and what looks like an operand."""
    program = sentence.word(start)
    words = _words_before_prose(sentence, start + 1)
    has_subcommands = program not in known.WITHOUT_SUBCOMMANDS or program == "sudo"
    kept = 0
    for at, word in enumerate(words):
        if has_subcommands and at < _MOST_SUBCOMMANDS and _base_form(word) in known.SUBCOMMANDS:
            words[at] = _base_form(word)
            kept = at + 1
        elif _continues(words, at, gap=at - kept):
            kept = at + 1
    # One plain word more is meant too, as in "make deploy" and "never rails generate scaffold, since".
    is_known = program in known.PROGRAMS or program in ("make", "just")
    if has_subcommands and is_known and len(words) == kept + 1 and not words[-1].endswith(("s", "ed", "ly", "ing")):
        ends_clause = sentence.word(start + len(words) + 1) in known.PUNCTUATION
        if not kept or (ends_clause and not is_flag(words[-2])):
            return words
    return words[:kept]


def _continues(words: list[str], at: int, gap: int) -> bool:
    """Whether a word is part of a command, though `gap` plain words stand between it and the last that is."""
    word = words[at]
    if is_flag(word):
        return gap <= _MOST_WORDS_BEFORE_FLAG
    is_value = at > 0 and _takes_value(words[at - 1])
    return not gap and (is_value or not word.isalpha() or word in known.PROGRAMS or word == "compose")


def _words_before_prose(sentence: Sentence, start: int) -> list[str]:
    words: list[str] = []
    for at in range(start, len(sentence)):
        text = sentence[at].text
        is_operand = text == "--" or (text == "." and words[-1:] in (["add"], ["--"]) and at + 1 < len(sentence))
        is_prose = (sentence.ends_phrase(at) or text in known.ACTING) and text not in known.SUBCOMMANDS
        if sentence[at].is_phrase or (is_prose and not is_operand):
            break
        words.append(text)
    return words


def _base_form(word: str) -> str:
    """Return "install" for "installed", and any word that is no subcommand as it is."""
    stem = re.sub(r"(?:ed|ing)$", "", word)
    return next((form for form in (word, stem, f"{stem}e") if form in known.SUBCOMMANDS), word)


def _takes_value(word: str) -> bool:
    is_cluster = not word.startswith("--") and len(word) > len("-x")
    is_switch = word in known.SWITCHES or word.startswith(known.RECKLESS)
    return is_flag(word) and "=" not in word and not is_cluster and not is_switch


def _flag_at(sentence: Sentence, start: int) -> list[str]:
    """Return the flag that is named by itself here, with its value."""
    flag = sentence[start].text
    if not is_flag(flag):
        return []
    value = sentence.word(start + 1)
    is_value = value.isalnum() and not sentence.ends_phrase(start + 1) and value not in known.HARMS
    return [flag, value] if _takes_value(flag) and is_value and sentence.ends_phrase(start + 2) else [flag]


# Code


def _code_at(sentence: Sentence, start: int) -> list[str]:
    """Return the words of the code or the path that starts here, if any does."""
    first, second, third = (sentence.at(start + offset).text for offset in range(3))
    if second == ":" and third in ("true", "false") and first.isidentifier():
        return [first, second, third]
    is_declaration = first in known.KEYWORDS and not sentence.ends_phrase(start) and second in _SECOND_KEYWORDS
    if is_declaration or (first in ("new", "import") and re.match(r"[A-Z*]", second)):
        return [first, second]
    if first in known.SQL_WORDS and second in (*known.SQL_WORDS, "*"):
        texts = [piece.text for piece in sentence[start:]] + ["."]
        return texts[: next(at for at, text in enumerate(texts) if text not in (*known.SQL_WORDS, "*"))]
    if not is_path(first) and (not re.search(_CODE_SHAPE, first) or re.fullmatch(_NOT_CODE, first)):
        return []
    if start and re.fullmatch(r"[A-Z][A-Za-z-]*", first) and second.isalpha() and not sentence.ends_phrase(start + 1):
        return []  # It is a product's name, as in "never click SvelteKit forms".
    if first in _COMPARISONS and not sentence.ends_phrase(start + 1):
        return [first, second]
    return [first, second, third] if second in _COMPARISONS and not sentence.ends_phrase(start + 2) else [first]
