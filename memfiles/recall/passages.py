"""The parts of a long prompt, or of a tool's output, that are worth matching one by one.

Taken whole, a request drowns in the log that was pasted below it.
"""

import re

from memfiles.notes.markdown import fenced
from memfiles.notes.prose import sentences
from memfiles.repo.regex import lazy

_SHORT_WORDS = 40
_ONE_SENTENCE_WORDS = 14
_MOST_SENTENCES = 6
_MOST_ERRORS = 3
_LINE_CHARACTERS = 1000

# A time of day, a log level, a stack frame, a shell prompt, or an indent.
_LOG = lazy(
    r"\d\d:\d\d:\d\d|^\W*(?:TRACE|DEBUG|INFO|WARN\w*|ERROR|FAIL\w*|PASS\w*|Traceback)\b|^(?:\s{2}|\t|[$>] )|:\d+:\d"
)
_ERROR = lazy(r"error|exception|fail|fatal|panic|denied|refused|cannot|not found", re.IGNORECASE)


def requests(text: str) -> list[str]:
    """What the person says: all of it together, and then its first and last sentences if there are several."""
    lines = _lines(text)
    if len(text.split()) <= _SHORT_WORDS:
        prose = lines
    else:
        prose = [line for line, code in zip(lines, fenced(lines), strict=True) if not code and _is_prose(line)]
    prose = prose or lines[:1]
    whole = " ".join(" ".join(prose).split()[: 2 * _SHORT_WORDS])
    single = (
        [sentence for line in prose for sentence in sentences(line)] if len(whole.split()) > _ONE_SENTENCE_WORDS else []
    )
    half = _MOST_SENTENCES // 2
    return [passage for passage in dict.fromkeys([whole, *single[:half], *single[-half:]]) if passage]


def errors(text: str) -> list[str]:
    """The last few lines that report one, without their times."""
    found = (
        re.sub(r"\S*\d\d:\d\d:\d\d\S*", "", line).strip() for line in reversed(_lines(text)) if _ERROR.search(line)
    )
    return list(dict.fromkeys(found))[:_MOST_ERRORS]


def _lines(text: str) -> list[str]:
    return [line[:_LINE_CHARACTERS] for line in text.splitlines() if line.strip()]


def _is_prose(line: str) -> bool:
    letters = sum(char.isalpha() or char == " " for char in line)
    return not _LOG.search(line) and letters >= 0.7 * len(line)
