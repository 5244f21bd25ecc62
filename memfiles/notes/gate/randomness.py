"""The values in a text that look random, whatever they stand beside.

Words and identifiers are made of pairs of letters that languages use, and of runs of digits. A random value is not.
"""

import re
from collections.abc import Iterator

_SHORTEST = 8
_DIGITS = frozenset("0123456789")

# For each letter, those that commonly follow it in English and in code. The table in `tokens` is fitted to what
# a tokenizer splits, and sizes committed blocks. This one also passes names such as `sql` and `json`, and can be tuned.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxy", "b": "aeilorsuy", "c": "acehiklortu", "d": "abdeilorsu", "e": "abcdefglmnpqrstvwxy",
    "f": "aefilortu", "g": "aehilnorsu", "h": "aeiortu", "i": "abcdefglmnoprstvxz", "j": "aeosu", "k": "aeis",
    "l": "adeilostuy", "m": "abeilmopsu", "n": "acdefgiknopstuvy", "o": "abcdfgijklmnoprstuvwx", "p": "adehiloprstuy",
    "q": "lu", "r": "acdegiklmnorstuvy", "s": "acehiklopqstuy", "t": "acehilmoprstuy", "u": "abcdegilmnprst",
    "v": "aeio", "w": "aehinors", "x": "eipt", "y": "aelmnops", "z": "aeio",
}  # fmt: skip
# The most that may be usual of a value's pairs. A random one has about a quarter, and most identifiers over three.
LIKELY_RANDOM = 0.6
PERHAPS_RANDOM = 0.85
_PASSWORD_SIGNS = "!#$%&*@^+"
_FEWEST_PAIRS = 6
_SHORTEST_HEX = 16
_LONGEST_READ = 200

# A value may hold punctuation or be bounded by it, so a text is cut in three ways.
_QUOTED_OR_ASSIGNED = r"""(?<=["'`=])[^\s"'`\\]{8,}+"""
_PIECE = r"""[^\s"'`=:,;()<>\[\]{}|\\?&]{8,}+(?:={1,2}(?![\w"'$=]))?"""
_SEGMENT = r"[^@/.%]{8,}"
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
# A range of commits, or one's ancestor.
_REVISIONS = r"(?=.*(?:\.\.|[~^]))(?:[0-9a-f]++|HEAD|\.{2,3}|[~^])++"
_TIME_OR_ITS_FORMAT = r"^\d{4}-\d\d-\d\dT\d\d$|%\w\W%\w\W%\w"
# Words in camel case or in capitals, or only short pieces in one case.
_PLAINLY_A_NAME = (
    r"(?:[A-Z]?[a-z]{3,}+|[-_./])++|[A-Z]++(?:_[A-Z]++)++"
    r"|(?:[a-z\d]{1,7}[-_]){2,}[a-z\d]{1,7}|(?:[A-Z\d]{1,8}_){2,}[A-Z\d]{1,8}"
)
# These stand beside keys and passwords, and look random.
_ALGORITHM = (
    r"(?i)sha[-_]?(?:256|384|512)|aes[-_]?(?:128|256)|pbkdf2|pkcs[178]|25519|chacha20|secp\d{3}|argon2|oauth[12]"
)
_EXTENSION = r"\.(?:[a-z]{1,5}|[a-z]{1,3}\d)$"


def random_values(text: str, most_usual: float) -> Iterator[tuple[int, int]]:
    """Yield where each random value or UUID starts and ends. They may overlap. No part of a file's path counts."""
    for word in re.finditer(r"\S{8,}", text) if may_have_one(text) else ():
        if not may_have_one(word[0]):
            continue
        for value in re.compile(_QUOTED_OR_ASSIGNED).finditer(text, *word.span()):
            is_one_value = not re.search(r"[/.:,;~]|%\w\W%", value[0]) and not _opens_with_name(value[0])
            if is_one_value and _looks_random(value[0], most_usual):
                yield value.span()
        for piece in re.compile(_PIECE).finditer(text, *word.span()):
            yield from _values_in_piece(piece, most_usual)


def is_uuid(value: str) -> bool:
    return re.fullmatch(_UUID, value) is not None


def is_hex(value: str) -> bool:
    return not value.strip("0123456789abcdef") or not value.strip("0123456789ABCDEF")


def may_have_one(text: str) -> bool:
    """Whether a word is long, and has a digit or some capitals. Most commands have none, and need no pattern."""
    for word in text.split():
        if len(word) >= _SHORTEST and (not _DIGITS.isdisjoint(word) or sum(map(str.isupper, word)) > 1):
            return True
    return False


def _opens_with_name(value: str) -> bool:
    """Whether a quoted text is such as `KEY=…` or `call(…)`, and so more than a value."""
    name = re.match(r"[\w-]{3,}(?=[=(\[<])", value)
    return name is not None and (_usual_share(name[0]) > PERHAPS_RANDOM or re.fullmatch("[A-Z_]+", name[0]) is not None)


def _values_in_piece(piece: re.Match[str], most_usual: float) -> Iterator[tuple[int, int]]:
    """Yield a piece if it is random as a whole, or else its random parts, as in an address or `user/password@host`."""
    value = piece[0].rstrip(".")
    if _is_path(value) or re.fullmatch(_REVISIONS, value) or re.search(_TIME_OR_ITS_FORMAT, value):
        return
    has_host = value.startswith("//") or re.search(r"\w\.[a-z]{2,}(?:/|$)", value)
    if not has_host and _looks_random(value, most_usual):
        yield piece.start(), piece.start() + len(value)
        return
    for segment in re.finditer(_SEGMENT, value):
        if _looks_random(segment[0], most_usual):
            yield piece.start() + segment.start(), piece.start() + segment.end()


def _is_path(value: str) -> bool:
    """Whether a piece names a file or a folder. Base64 has slashes too, but no words between them."""
    if value.startswith("//") or "@" in value.replace("/@", "/") or "+" in value:
        return False
    if value.startswith(("./", "../", "~/")) or re.fullmatch(r"[a-z\d/]+/", value) or re.search(_EXTENSION, value):
        return True
    first, slash, _ = value.lstrip("/.").partition("/")
    is_word = len(first) > 2 and (first.islower() or first.istitle()) and "." not in first
    return bool(slash) and is_word and _usual_share(first) > LIKELY_RANDOM and first.replace("_", "").isalpha()


def _looks_random(value: str, most_usual: float) -> bool:
    value = value[:_LONGEST_READ]
    if not value.isascii() or len(set(value)) < _FEWEST_PAIRS or not may_have_one(value):
        return False
    # Hexadecimal digits make usual pairs by chance. They may follow a vendor's prefix.
    tail = re.split(r"[-_]", value)[-1]
    if is_uuid(value) or (is_hex(tail) and len(tail) >= _SHORTEST_HEX and not tail.isdigit()):
        return True
    if (
        re.fullmatch(_PLAINLY_A_NAME, value)
        or re.search(_ALGORITHM, value)
        or is_uuid(value[-36:])
        or is_uuid(value[:36])
    ):
        return False
    return any(_usual_share(part) < most_usual and len(_pairs(part)) >= _FEWEST_PAIRS for part in {value, tail})


def _pairs(value: str) -> list[int]:
    """Return where a letter or a digit stands beside another, or beside a sign that passwords have."""
    return [at for at in range(len(value) - 1) if value[at : at + 2].strip(_PASSWORD_SIGNS).isalnum()]


def _usual_share(value: str) -> float:
    pairs = _pairs(value)
    return sum(_is_usual(value[at : at + 3]) for at in pairs) / len(pairs) if pairs else 1


def _is_usual(three: str) -> bool:
    """Whether the first two of these characters could stand so in an identifier."""
    first = three[0]
    second = three[1]
    if first.isdigit() or second.isdigit():
        return first.isdigit() and second.isdigit()
    if first.islower() and second.isupper():
        # A word must begin there.
        return three[2:].islower() and three[2] in _FOLLOWERS.get(second.lower(), "")
    return second.lower() in _FOLLOWERS.get(first.lower(), "")
