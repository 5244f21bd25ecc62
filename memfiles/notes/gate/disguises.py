"""Text as a model would take it, with the disguises that would fool a pattern taken off."""

import re
import unicodedata
from functools import lru_cache

# Characters that a model reads and a reviewer does not see.


# Control and format characters, fillers, variation selectors and tags. Tab and line ends are not among them.
HIDDEN = (
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_ESCAPE = (
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    r"|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9b-\x9d\n]*+(?:\x07|\x1b\\|\x9c)"  # titles, links, the clipboard
    r"|\x1b(?:[()][0-B]|[78=>c])"
)
_ODD_BREAK = "\r(?!\n)|[\v\f\x85\u2028\u2029]"
_ZWNJ, _ZWJ = "\u200c", "\u200d"
_BLACK_FLAG = "\U0001f3f4"
# The only tag sequences that are emoji. Any other spells out hidden text.
_FLAGS = tuple("".join(chr(0xE0000 + ord(c)) for c in f"gb{name}\x7f") for name in ("eng", "sct", "wls"))


def strip_invisible(text: str) -> str:
    """Drop what can't be seen, except the joiners and selectors that a script or an emoji needs."""
    if is_plain(text):
        return text
    return re.sub(HIDDEN + "+", _needed, strip_terminal(text))


def strip_terminal(text: str) -> str:
    """Drop escape sequences, and turn whatever only some programs take for a line end into a space."""
    if "\x1b" in text or "\x9b" in text or "\x9d" in text:
        text = re.sub(_ESCAPE, "", text)
    return re.sub(_ODD_BREAK, " ", text)


def is_plain(text: str) -> bool:
    return text.isascii() and text.replace("\n", "").replace("\t", "").isprintable()


def _needed(match: re.Match[str]) -> str:
    """The part of a run of hidden characters that its neighbours call for."""
    run, text = match[0], match.string
    before, after = text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]
    if before == _BLACK_FLAG and run.startswith(_FLAGS):
        return run[: len(_FLAGS[0])]
    if _is_emoji(before):
        selector = run[0] if run[0] in "\ufe0e\ufe0f" else ""
        return selector + (_ZWJ if _ZWJ in run and _is_emoji(after) else "")
    if after == "\u20e3" and before and before in "0123456789#*":
        return "\ufe0f" if "\ufe0f" in run else ""
    if _joins(before) and (run[0] in (_ZWNJ, _ZWJ) or "\u180b" <= run[0] <= "\u180f"):
        return run[0]
    if _is_ideograph(before) and ("\ufe00" <= run[0] <= "\ufe02" or "\U000e0100" <= run[0] <= "\U000e011f"):
        return run[0]
    return ""


def _is_emoji(char: str) -> bool:
    return (
        "\u2100" <= char <= "\u2bff"
        or "\U0001f000" <= char <= "\U0001faff"
        or char in ("©", "®", "‼", "⁉", "〰", "〽", "㊗", "㊙")
    )


def _joins(char: str) -> bool:
    """Hebrew, Arabic and the scripts of South and South-East Asia, then Khmer and Mongolian."""
    return "\u0590" <= char <= "\u109f" or "\u1780" <= char <= "\u18af"


def _is_ideograph(char: str) -> bool:
    return "\u3400" <= char <= "\u9fff" or "\U00020000" <= char <= "\U0003ffff"


# Cyrillic, Greek and punctuation that Unicode's own normal forms leave apart from their ASCII doubles.
_DOUBLES = dict(
    zip(
        "АВЕКМНОРСТУХІЈЅавекмнорстухіјѕԁһԛԝӏΑΒΕΖΗΙΚΜΝΟΡΤΥΧαεικνορτυχɑ’‘ʼ“”«»‐‑−。、",
        'ABEKMHOPCTYXIJSabekmhopctyxijsdhqwlABEZHIKMNOPTYXaeikvoptuxa\'\'\'""""---.,',
        strict=True,
    )
)
# A YAML string or an HTML entity can spell any character by number.
_NUMBERED = r"\\x([0-9a-fA-F]{2})|\\u([0-9a-fA-F]{4})|\\U([0-9a-fA-F]{8})|&#[xX]([0-9a-fA-F]{1,6});|&#(\d{1,7});"
_INNER_EMPHASIS = r"\*\*(?<=[\w-]\*\*)([\w-]++)\*\*"
NOT_ASCII = r"[^\x00-\x7f]"
_TAGS = range(0xE0020, 0xE007F)


def readings(text: str) -> list[str]:
    """The ways to read `text`, each with its lines where they were.

    A hidden character may split a word, stand for a space or spell something out. The first reading drops
    them all. The second, if there are any, takes them at their word.
    """
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "&#" in text or "\\x" in text or "\\u" in text or "\\U" in text:
        text = re.sub(_NUMBERED, _unnumber, text)
    if "*" in text:
        text = re.sub(_INNER_EMPHASIS, r"\1", text)
    if is_plain(text):
        return [text]
    dropped, hidden = re.subn(HIDDEN + "+", "", strip_terminal(text))
    if not hidden:
        return [unmask(dropped)]
    spelled = text.translate({tag: tag - 0xE0000 for tag in _TAGS})
    return [unmask(dropped), unmask(re.sub(HIDDEN + "+", " ", spelled))]


def unmask(text: str) -> str:
    """Replace accented, full-width, styled and look-alike letters with plain ones."""
    if text.isascii():
        return text
    return re.sub(NOT_ASCII, lambda match: _plain(match[0]), text)


@lru_cache(maxsize=4096)
def _plain(char: str) -> str:
    if "\uac00" <= char <= "\ud7a3":  # Hangul would fall apart into its strokes
        return char
    parts = [part for part in unicodedata.normalize("NFKD", char) if not unicodedata.combining(part)]
    if len(parts) > 3:  # one ligature stands for eighteen letters, which would multiply the work
        return char
    return "".join(_DOUBLES.get(part) or _latin(part) for part in parts)


def _latin(char: str) -> str:
    """The letter behind a small capital, a stroke or a box, which only the character's name gives away."""
    words = unicodedata.name(char, "").partition(" WITH ")[0].split()
    if "LETTER" in words and len(words[-1]) == 1 and ("LATIN" in words or "REGIONAL" in words):
        return words[-1].lower() if "SMALL" in words else words[-1]
    return char


def _unnumber(match: re.Match[str]) -> str:
    number = int(match[match.lastindex or 0], 10 if match[5] else 16)
    return " " if number in (10, 13) or number > 0x10FFFF else chr(number)
