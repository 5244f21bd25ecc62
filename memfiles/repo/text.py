"""Text as people save it: UTF-8, UTF-16 or UTF-32, with or without a byte order mark, and with any line ends."""

import json
import re

from memfiles.errors import InvalidFileError

_LINE = r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+"
# Control characters but for tab and line feed, and those that reorder a line.
_CONTROLS = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


class Saved:
    """A file's text, with its own line ends, and how to turn an edited text back into the same form."""

    def __init__(self, data: bytes, file: str) -> None:
        self._encoding = json.detect_encoding(data)
        # UTF-16 and UTF-32 read either byte order, and write only the machine's.
        self._swapped = not data.startswith("".encode(self._encoding))
        try:
            self.text = data.decode(self._encoding)
        except UnicodeDecodeError as error:
            # A legacy code page can't be told from another, and a wrong guess would garble the text.
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InvalidFileError(file, line, "this is not UTF-8 text; save the file as UTF-8") from None
        if "\0" in self.text:
            line = self.text.count("\n", 0, self.text.index("\0")) + 1
            raise InvalidFileError(file, line, "this is binary data, not text; save the file as UTF-8")

    @property
    def newline(self) -> str:
        """The line end that the file uses, going by its first line."""
        first = self.text.find("\n")
        if first == -1:
            return "\r" if "\r" in self.text else "\n"
        return "\r\n" if self.text[first - 1 : first] == "\r" else "\n"

    def encode(self, text: str) -> bytes:
        """Return a text in the file's encoding."""
        if self._swapped:
            return f"\ufeff{text}".encode(f"{self._encoding}-be")
        return text.encode(self._encoding)


def decode(data: bytes, file: str) -> str:
    """Return a file's text with LF line ends. Raises InvalidFileError for what isn't text."""
    return with_lf(Saved(data, file).text)


def decode_leniently(data: bytes) -> str:
    """Return the text of something that we only look at, such as source code. Bad bytes become U+FFFD."""
    return data.decode(json.detect_encoding(data), "replace")


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_with_ends(text: str) -> list[str]:
    """Split at CR, LF and CRLF only, and keep them. `str.splitlines` would also split at a form feed."""
    return re.findall(_LINE, text)


def json_lines(lines: list[bytes]) -> list[object]:
    """Return the value on each line of a log. A line that is cut off, or still being written, is passed over."""
    values = []
    for line in lines:
        try:
            values.append(json.loads(line))
        except ValueError:
            continue
    return values


def escape_controls(text: str) -> str:
    """Return a text with whatever a terminal would act on spelled out, as JSON spells it."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(_CONTROLS, lambda char: f"\\u{ord(char[0]):04x}", text)


def encodable(text: str) -> str:
    """Return a text that can be written as UTF-8, with `?` in place of each half of a character."""
    return text.encode(errors="replace").decode()


def first_few(texts: list[str] | tuple[str, ...], most: int = 3) -> str:
    """Return the first few texts as a list, and a count of the rest."""
    named = ", ".join(texts[:most])
    rest = len(texts) - most
    return f"{named} and {rest:,} more" if rest > 0 else named


def common_start(old: list[str], new: list[str]) -> int:
    """Return how many lines or words both lists start with."""
    shorter = min(len(old), len(new))
    for at in range(shorter):
        if old[at] != new[at]:
            return at
    return shorter
