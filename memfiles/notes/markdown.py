"""The one scanner for Markdown's structure: front matter, code, headings, and a note's named sections."""

import re
from collections.abc import Sequence

SECTIONS = ("tried", "wrong because", "fix", "trigger", "why", "when", "steps")
# The line above and below front matter.
BOUNDARY = re.compile(r"^-{3,}[ \t]*$", re.MULTILINE)

_FENCE = re.compile(r"(\s*)(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r"[ \u200b\ufeff]{0,3}(#{1,6})\s+(\S.*)")
_LABEL = re.compile(rf"(?:- )?\**({'|'.join(SECTIONS)})(?::\**|\**:)\s*(.*)", re.IGNORECASE)
_TOP_LEVEL_INDENTS = ("", " ", "  ", "   ")


def front_matter_end(lines: Sequence[str]) -> int:
    """Return how many lines come before the body, which is 0 unless front matter opens and closes."""
    first = next((number for number, line in enumerate(lines) if line.strip("\r\n")), None)
    if first is None or not _is_boundary(lines[first]):
        return 0
    for number in range(first + 1, len(lines)):
        if _is_boundary(lines[number]):
            return number + 1
    return 0


def is_fence(line: str, *, top_level: bool = False) -> bool:
    """Whether a line would open a code block. Unless only the `top_level` counts, it may be indented, as in a list."""
    return bool(_fence(line, top_level))


def closing_fence(lines: Sequence[str], start: int, *, top_level: bool = False) -> int | None:
    """Return the line that closes the code block which opens at `start`, or None if it never closes."""
    opening = _fence(lines[start], top_level)
    for number in range(start + 1, len(lines)):
        fence = _fence(lines[number], top_level)
        if fence.startswith(opening) and lines[number].strip() == fence:
            return number
    return None


def fenced(lines: Sequence[str]) -> list[bool]:
    """Return for each line whether it is in a code block, fences included. A fence that never closes is text."""
    inside = [False] * len(lines)
    for start, line in enumerate(lines):
        if inside[start] or not is_fence(line):
            continue
        end = closing_fence(lines, start)
        if end is None:
            break
        inside[start : end + 1] = [True] * (end + 1 - start)
    return inside


def heading(line: str) -> tuple[int, str] | None:
    """Return a heading's level and text, or None for any other line."""
    match = _HEADING.fullmatch(line)
    return (len(match[1]), match[2].strip()) if match else None


def label(line: str) -> tuple[str, str] | None:
    """Return the section's name and the rest of a line such as `Fix: ...`, or None for any other line."""
    match = _LABEL.fullmatch(line)
    return (match[1].lower(), match[2]) if match else None


def section_name(title: str) -> str:
    """Return a heading's text in lower case, and without its punctuation."""
    return " ".join(re.sub(r"[-_*:?]", " ", title).lower().split())


def sections(body: str) -> dict[str, str]:
    """Return the body by section name. The text before the first heading is under the empty name."""
    lines = body.split("\n")
    in_code = fenced(lines)
    headings = [None if is_code else heading(line) for line, is_code in zip(lines, in_code, strict=True)]
    # A label serves as a heading in a note that has none of the usual ones.
    uses_labels = not any(title and section_name(title[1]) in SECTIONS for title in headings)
    found: dict[str, list[str]] = {"": []}
    current = found[""]
    level = 6
    for line, is_code, title in zip(lines, in_code, headings, strict=True):
        labelled = label(line) if uses_labels and not is_code else None
        if title and (title[0] <= level or section_name(title[1]) in SECTIONS):
            level = title[0]
            current = found.setdefault(section_name(title[1]), [])
        elif labelled:
            current = found.setdefault(labelled[0], [])
            current.append(labelled[1])
        else:
            current.append(line)
    return {name: trim("\n".join(text)) for name, text in found.items()}


def without_code(text: str) -> str:
    """Return the same lines, with code blocks and code spans blanked."""
    lines = text.split("\n")
    kept = ["" if is_code else line for line, is_code in zip(lines, fenced(lines), strict=True)]
    return re.sub(r"``[^\n]{1,500}?``|`[^`\n]*`", " ", "\n".join(kept))


def code_span(text: str) -> str:
    """Return a code span that shows exactly this text."""
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    fence = "`" * (longest_run + 1)
    # Markdown takes one space off each end of a span that has them at both.
    is_padded = text.startswith(" ") and text.endswith(" ") and text.strip()
    pad = " " if longest_run or is_padded else ""
    return f"{fence}{pad}{text}{pad}{fence}"


def trim(text: str) -> str:
    """Return a text without the blank lines around it. The first line keeps its indentation."""
    first_character = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first_character) + 1 :].rstrip()


def _is_boundary(line: str) -> bool:
    return bool(BOUNDARY.fullmatch(line.rstrip("\r\n")))


def _fence(line: str, top_level: bool) -> str:
    """Return the backticks or tildes of a fence, or the empty text for any other line."""
    match = _FENCE.match(line)
    if not match or (top_level and match[1] not in _TOP_LEVEL_INDENTS):
        return ""
    return match[2]
