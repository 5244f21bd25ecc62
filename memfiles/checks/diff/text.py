"""Text from outside a note, made fit to show. A note's own text has passed the gate already."""

import re
from collections.abc import Sequence

from memfiles.notes.gate import scan

_MOST_NAMED = 3


def gated(text: str, allow: Sequence[str] = ()) -> str:
    if threat := next((found for found in scan.scan(text) if found.fingerprint not in allow), None):
        return f"(withheld, since it holds {threat.what})"
    return scan.defuse(text)


def spelled(text: str) -> str:
    """With escapes for what can't be seen: in a name or a pattern, every character counts."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def name(text: str) -> str:
    """A file's name or an id, which may hold anything."""
    return gated(spelled(text))


def code(text: str) -> str:
    """A Markdown code span. Outside one, the gate would rewrite a path such as `@types/node`."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in text or (text[:1] == text[-1:] == " " and text.strip()) else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def literal(text: str) -> str:
    """A pattern or a path from a note, which the gate has scanned but not rewritten."""
    return scan.defuse(code(spelled(text)))


def few(texts: Sequence[str]) -> str:
    rest = len(texts) - _MOST_NAMED
    return ", ".join(texts[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
