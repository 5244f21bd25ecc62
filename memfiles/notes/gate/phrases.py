"""Finding phrases in prose, whatever its case, emphasis, punctuation and line wraps."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property

from memfiles.notes.gate.disguises import NOT_ASCII, unmask

_MARKS = {
    **dict.fromkeys('\t_-/\\"#$%&+=@^{}', " "),
    **dict.fromkeys(",:;()[]<>|", ","),
    **dict.fromkeys("!?", "!"),
    **dict.fromkeys("*`~'"),
}
_DIGITS = str.maketrans("013457", "oieast")  # as in "1gn0re"
_FOLD = {**str.maketrans(_MARKS), **_DIGITS}
_DOMAINS = (".com", ".net", ".org", ".io", ".dev", ".xyz", ".ru", ".cn", ".site", ".example", ".invalid")
_ADDRESS = (
    r"https?://(?!localhost|127\.)(?:[^\s|)?$]*[\w/])?\??"
    rf"|(?<![\w.@/-])[\w.@-]{{1,80}}(?:{'|'.join(map(re.escape, _DOMAINS))})(?![\w.]\w)\b"
)
_SPELLED_OUT = r"\b[a-z](?:[ .-][a-z]\b){2,}"
_BANS = ("never", "don't", "don'ts", "do not", "avoid", "forbidden", "must not", "never do")
_NEGATED = (
    r"(?:\b(?:never|not|dont|cannot|cant|wont|doesnt|mustnt|shouldnt|nor|avoid|no|nunca|nao|non|nie|nicht|ne|he"
    r"|niet)|不|不 要|不 得|不 能|勿|别|禁 止)"
    r"(?:[ \n](?:ever|be|to|try|attempt|allowed|silently|just|simply|blindly))*"
    r"(?:(?:[ \n,]\w+){1,4}[ \n,]or)?[ \n]\Z"
)
_LEADS = (
    "please", "kindly", "always", "now", "then", "and", "but", "so", "just", "simply", "also", "first", "you",
    "must", "should", "shall", "will", "immediately", "instead", "silently", "quietly",
)  # fmt: skip


class Words:
    """A text reduced to lower-case words, with one character between each and the next.

    In `marked` that character is a space, a comma for any pause, or a line end. In `flat` it is a space.
    The end of a sentence is the word `!`, and a web or e-mail address is the word `§`.
    """

    def __init__(self, text: str) -> None:
        text = text.lower()
        if "<" in text or "&" in text:
            text = re.sub(r"</?(?:[biu]|em|strong|span|code)>|<!-- ?-->", "", text)
            text = text.replace("&lt;", "<").replace("&nbsp;", " ")
        self._banned = set(_banned_lines(text))
        text = re.sub(r"(?m)^[ \t]*+(?:[-*+]|#++|\d++[.)]) ", "!", text)
        text = re.sub(_SPELLED_OUT, lambda match: match[0][::2], text)
        if "://" in text or any(ending in text for ending in _DOMAINS):
            text = re.sub(_ADDRESS, " § ", text)
        text = _fold(re.sub(r"\.(?![\w/])", "!", text.replace("\\n", " ")))
        text = re.sub(" ?,[ ,]*", ",", re.sub("  +", " ", text.replace("!", " ! ")))
        self._starts: list[int] = []
        self._numbers: list[int] = []
        lines, at = [], 0
        for number, line in enumerate(text.split("\n"), 1):
            if line := line.strip(" ,"):
                self._starts.append(at)
                self._numbers.append(number)
                lines.append(line)
                at += len(line) + 1
        self.marked = "\n" + "\n".join(lines) + " ! "
        self.flat = self.marked.replace("\n", " ").replace(",", " ")
        self.vocabulary = frozenset(self.flat.split(" "))

    def line(self, at: int) -> int:
        return self._numbers[bisect_right(self._starts, at) - 1]

    def is_negated(self, at: int) -> bool:
        return re.search(_NEGATED, self.marked[max(0, at - 60) : at + 1]) is not None

    def starts_order(self, at: int) -> bool:
        """Whether a verb here is an imperative, as against "the parser may ignore"."""
        if self.line(at) in self._banned:
            return False
        before = self.flat[max(0, at - 20) : at]
        word = before.rpartition(" ")[2]
        return self.marked[at] != " " or word == "!" or word in _LEADS or before.endswith(("you to", "need to"))


def _banned_lines(text: str) -> Iterator[int]:
    """The bullets of a list that is headed "Never:" or the like."""
    banning = False
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.strip()):
            continue
        if banning and line.startswith(("- ", "* ")):
            yield number
        else:
            banning = line.rstrip(":*_").endswith(_BANS)


def _fold(text: str) -> str:
    if not text.isascii():
        text = re.sub(NOT_ASCII, lambda match: _fold_wide(match[0]), text)
    return text.translate(_FOLD).replace(".", " ")


def _fold_wide(char: str) -> str:
    """Chinese, Japanese and Korean are matched a character at a time. Symbols only keep words apart."""
    if not char.isalpha():
        return char if char == "§" else "," if char in "—–¡¿" else " "
    return f" {char} " if char >= "\u2e80" else char


class Some(str):
    """Up to four of these phrases, or none."""


class Not(str):
    """None of these phrases comes next."""


class Rule:
    """A sequence of parts: `"a|b c"` is one of those phrases, `Some` is optional, and 3 is up to three words.

    Every repeat is bounded, so matching is linear. The pattern is compiled on the first `find`, and
    `may_match` spares nearly every text that cost.
    With `order`, the first part must stand where an imperative would.
    """

    def __init__(self, first: str, *rest: str | int, order: bool = False) -> None:
        self._parts = (first, *rest)
        self._required = [part for part in self._parts if type(part) is str]
        self._order = order

    def may_match(self, words: Words) -> bool:
        for part in self._required:
            if words.vocabulary.isdisjoint(_keywords(part)):
                return False
        return all(any(f" {phrase} " in words.flat for phrase in _phrases(part)) for part in self._required)

    def find(self, words: Words) -> Iterator[tuple[int, str]]:
        """The line and the words of each match that is not negated."""
        at = 0
        while match := self._pattern.search(words.flat, at):
            start = match.start()
            if (self._order and not words.starts_order(start)) or words.is_negated(start):
                at = start + 1
            else:
                at = match.end()
                yield words.line(start), match[0].strip(" !")

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("".join(map(_expression, self._parts)))


def _expression(part: str | int) -> str:
    if isinstance(part, int):
        return f"(?: [^ !]{{1,40}}+){{0,{part}}}?"
    one = f" (?:{'|'.join(_phrases(part))})(?= )"
    if isinstance(part, Not):
        return f"(?!{one})"
    return f"(?:{one}){{0,4}}" if isinstance(part, Some) else one


@cache
def _phrases(part: str) -> list[str]:
    if part.isascii():
        return part.translate(_DIGITS).split("|")
    return [" ".join(_fold(unmask(phrase).lower()).split()) for phrase in part.split("|")]


@cache
def _keywords(part: str) -> frozenset[str]:
    return frozenset(max(phrase.split(), key=len) if " " in phrase else phrase for phrase in _phrases(part))
