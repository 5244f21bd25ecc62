"""Text as people save it."""

import codecs

from memfiles.errors import InvalidFileError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Control characters but for tab and line feed, and those that reorder a line.
_ACTIVE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


class Saved:
    """A file's text, with its own line ends, and how to turn an edited text back into the same form."""

    def __init__(self, data: bytes, file: str) -> None:
        self._bom, self._encoding = sniff(data)
        data = data[len(self._bom) :]
        try:
            self.text = data.decode(self._encoding)
        except UnicodeDecodeError as error:
            # A legacy code page can't be told from another, and a wrong guess would garble the text.
            line = data.count(b"\n", 0, error.start) + 1
            raise InvalidFileError(file, line, "this is not UTF-8 text; save the file as UTF-8") from None
        if "\0" in self.text:
            line = self.text.count("\n", 0, self.text.index("\0")) + 1
            raise InvalidFileError(file, line, "this is binary data, not text; save the file as UTF-8")

    @property
    def newline(self) -> str:
        first = self.text.find("\n")
        if first == -1:
            return "\r" if "\r" in self.text else "\n"
        return "\r\n" if self.text[first - 1 : first] == "\r" else "\n"

    def encode(self, text: str) -> bytes:
        return self._bom + text.encode(self._encoding)


def decode(data: bytes, file: str) -> str:
    """The text of `data`, with LF line ends."""
    return with_lf(Saved(data, file).text)


def escape_controls(text: str) -> str:
    """With whatever a terminal would act on spelled out, as JSON spells it."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    import re

    return re.sub(_ACTIVE, lambda char: f"\\u{ord(char[0]):04x}", text)


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def sniff(data: bytes) -> tuple[bytes, str]:
    """The byte order mark and the encoding, from the first four bytes."""
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return bom, encoding
    # Markdown starts with an ASCII character often enough to recognise UTF-16 that has no mark.
    if len(data) >= 2 and (data[0] == 0) != (data[1] == 0):
        return b"", "utf-16-be" if data[0] == 0 else "utf-16-le"
    return b"", "utf-8"
