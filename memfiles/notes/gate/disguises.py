"""Text as a model would take it, with the disguises that would fool a pattern taken off."""

import re
import sys
import unicodedata
from functools import lru_cache

from memfiles.repo.text import with_lf

NOT_ASCII = r"[^\x00-\x7f]"

# What a model reads and a reviewer does not see: control and format characters, fillers, variation selectors and
# tags. Tab and line ends are not among them.
_HIDDEN_RUN = (
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    "\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]+"
)
_ESCAPE = (
    r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"  # colours and cursor moves
    r"|(?:\x1b[\]PX^_]|\x9d)[^\x07\x1b\x9b-\x9d\n]*+(?:\x07|\x1b\\|\x9c)"  # titles, links, the clipboard
    r"|\x1b(?:[()][0-B]|[78=>c])"
)
_ODD_BREAK = "\r(?!\n)|[\v\f\x85\u2028\u2029]"
_ZWNJ = "\u200c"
_ZWJ = "\u200d"
_BLACK_FLAG = "\U0001f3f4"
_KEYCAP = "\u20e3"
# A tag character is an invisible copy of an ASCII one.
_TAG_OFFSET = 0xE0000
_ASCII_TO_TAG = {point: point + _TAG_OFFSET for point in range(0x20, 0x80)}
_TAG_TO_ASCII = {point + _TAG_OFFSET: point for point in range(0x20, 0x7F)}
# The only tag sequences that are emoji. Any other spells out hidden text.
_FLAGS = [f"gb{name}\x7f".translate(_ASCII_TO_TAG) for name in ("eng", "sct", "wls")]

# Cyrillic, Greek and punctuation that Unicode's own normal forms leave apart from the ASCII that they look like.
_LOOK_ALIKES = dict(
    zip(
        "АВЕКМНОРСТУХІЈЅавекмнорстухіјѕԁһԛԝӏΑΒΕΖΗΙΚΜΝΟΡΤΥΧαεικνορτυχɑ’‘ʼ“”«»‐‑−。、",
        'ABEKMHOPCTYXIJSabekmhopctyxijsdhqwlABEZHIKMNOPTYXaeikvoptuxa\'\'\'""""---.,',
        strict=True,
    )
)
# A YAML string or an HTML entity can spell any character by number.
_NUMERIC_ESCAPE = (
    r"\\x([0-9a-fA-F]{2})|\\u([0-9a-fA-F]{4})|\\U([0-9a-fA-F]{8})"
    r"|&#[xX]([0-9a-fA-F]{1,6});|&#(?P<decimal>\d{1,7});"
)
_INNER_EMPHASIS = r"\*\*(?<=[\w-]\*\*)([\w-]++)\*\*"


def strip_invisible(text: str) -> str:
    """Drop what can't be seen, except the joiners and selectors that a script or an emoji needs."""
    if _is_printable_ascii(text):
        return text
    return re.sub(_HIDDEN_RUN, _needed_part, _strip_terminal_codes(text))


def readings(text: str) -> list[str]:
    """Return the ways to read `text`, each with its lines where they were.

    A hidden character may split a word, stand for a space or spell something out. The first reading drops
    them all. The second, if there are any, spells out the tags and has a space for the others.
    """
    text = with_lf(text)
    if any(hint in text for hint in ("\\x", "\\u", "\\U", "&#", "**")):  # Compiling these takes a hook a millisecond.
        text = re.sub(_NUMERIC_ESCAPE, _escaped_character, text)
        text = re.sub(_INNER_EMPHASIS, r"\1", text)
    if _is_printable_ascii(text):
        return [text]
    dropped, hidden_runs = re.subn(_HIDDEN_RUN, "", _strip_terminal_codes(text))
    if not hidden_runs:
        return [plain_letters(dropped)]
    spelled = re.sub(_HIDDEN_RUN, " ", text.translate(_TAG_TO_ASCII))
    return [plain_letters(dropped), plain_letters(spelled)]


def plain_letters(text: str) -> str:
    """Replace accented, full-width, styled and look-alike letters with plain ones."""
    return re.sub(NOT_ASCII, lambda match: _plain_letter(match[0]), text)


def _is_printable_ascii(text: str) -> bool:
    return text.isascii() and text.replace("\n", "").replace("\t", "").isprintable()


def _strip_terminal_codes(text: str) -> str:
    """Drop escape sequences, and turn whatever only some programs take for a line end into a space."""
    text = re.sub(_ESCAPE, "", text)
    return re.sub(_ODD_BREAK, " ", text)


def _needed_part(match: re.Match[str]) -> str:
    """Return the part of a run of hidden characters that its neighbours call for."""
    run = match[0]
    first = run[0]
    start, end = match.span()
    before = match.string[start - 1 : start]
    after = match.string[end : end + 1]
    if before == _BLACK_FLAG:
        for flag in _FLAGS:
            if run.startswith(flag):
                return flag
    if _is_emoji(before):
        kept = ""
        if first in "\ufe0e\ufe0f":
            kept += first
        if _ZWJ in run and _is_emoji(after):
            kept += _ZWJ
        return kept
    is_keycap = after == _KEYCAP and before and before in "0123456789#*"
    if is_keycap and "\ufe0f" in run:
        return "\ufe0f"
    is_joiner = first in (_ZWNJ, _ZWJ) or "\u180b" <= first <= "\u180f"
    if is_joiner and _uses_joiners(before):
        return first
    is_glyph_selector = "\ufe00" <= first <= "\ufe02" or "\U000e0100" <= first <= "\U000e011f"
    if is_glyph_selector and _is_ideograph(before):
        return first
    return ""


def _is_emoji(char: str) -> bool:
    return (
        "\u2100" <= char <= "\u2bff"
        or "\U0001f000" <= char <= "\U0001faff"
        or char in ("©", "®", "‼", "⁉", "〰", "〽", "㊗", "㊙")
    )


def _uses_joiners(char: str) -> bool:
    """Whether a character is Hebrew, Arabic, of a script of South or South-East Asia, Khmer or Mongolian."""
    return "\u0590" <= char <= "\u109f" or "\u1780" <= char <= "\u18af"


def _is_ideograph(char: str) -> bool:
    return "\u3400" <= char <= "\u9fff" or "\U00020000" <= char <= "\U0003ffff"


@lru_cache(maxsize=4096)
def _plain_letter(char: str) -> str:
    if "\uac00" <= char <= "\ud7a3":  # Hangul would fall apart into its strokes.
        return char
    decomposed = unicodedata.normalize("NFKD", char)
    parts = [part for part in decomposed if not unicodedata.combining(part)]
    if len(parts) > 3:  # One ligature stands for eighteen letters, which would multiply the work.
        return char
    return "".join(map(_latin_letter, parts))


def _latin_letter(char: str) -> str:
    """Return the letter behind a look-alike, a small capital, a stroke or a box, or else the character itself."""
    if char in _LOOK_ALIKES:
        return _LOOK_ALIKES[char]
    # Only the character's name gives these away.
    words = unicodedata.name(char, "").partition(" WITH ")[0].split()
    is_latin = "LETTER" in words and ("LATIN" in words or "REGIONAL" in words)
    if not is_latin or len(words[-1]) != 1:
        return char
    if "SMALL" in words:
        return words[-1].lower()
    return words[-1]


def _escaped_character(match: re.Match[str]) -> str:
    digits = match[match.lastindex or 0]
    base = 10 if match["decimal"] else 16
    point = int(digits, base)
    # A line end would shift the numbers of the lines below.
    if point in (ord("\n"), ord("\r")) or point > sys.maxunicode:
        return " "
    return chr(point)
