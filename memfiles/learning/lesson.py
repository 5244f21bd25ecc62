"""The form of a drafted correction."""

import re

from memfiles.learning.drafts import EVIDENCE, Draft
from memfiles.notes.compose import correction_body
from memfiles.notes.note import Content
from memfiles.notes.prose import one_line
from memfiles.safety.redaction import redact_freely

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def draft(
    key: str,
    title: str,
    *,
    tried: str,
    why: str,
    fix: str,
    evidence: dict[str, str],
    confidence: float,
    source: str = "",
    paths: tuple[str, ...] = (),
) -> Draft:
    """`evidence` has each quotation under the words that introduce it."""
    quotes = [f"{label}:\n> {shortened(quote, 600)}" for label, quote in evidence.items() if quote.strip()]
    body = correction_body(tried=clean(tried), wrong_because=clean(why), fix=clean(fix))
    body += f"\n\n{EVIDENCE}" + "\n\n".join(quotes)
    content = Content(
        kind="correction", title=clean(title), body=body, paths=paths, confidence=confidence, source=source
    )
    return Draft(key, content)


def clean(text: str) -> str:
    """One line, with no secret."""
    return one_line(redact_freely(_COLOUR.sub("", text.encode(errors="replace").decode())))


def shortened(text: str, length: int) -> str:
    """Cleaned before it is cut, since half a secret would no longer be recognised."""
    text = clean(text)
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + " …"


def code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"
