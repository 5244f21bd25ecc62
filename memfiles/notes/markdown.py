"""The little of Markdown's structure that a note has: code, a title, and named sections."""

import re

SECTIONS = ("tried", "wrong because", "fix", "trigger", "why", "when", "steps")

_FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r"[ \u200b\ufeff]{0,3}(#{1,6})\s+(\S.*)")
_LABEL = re.compile(rf"(?:- )?\**({'|'.join(SECTIONS)})(?::\**|\**:)\s*(.*)", re.IGNORECASE)


def fenced(lines: list[str]) -> list[bool]:
    """For each line, whether it is in a code block, fences included. A fence that never closes is text."""
    inside = [False] * len(lines)
    start, fence = 0, ""
    for number, line in enumerate(lines):
        match = _FENCE.match(line)
        if match and not fence:
            start, fence = number, match[1]
        elif match and match[1].startswith(fence) and line.strip() == match[1]:
            inside[start : number + 1] = [True] * (number + 1 - start)
            fence = ""
    return inside


def heading(line: str) -> tuple[int, str] | None:
    """A heading's level and text."""
    match = _HEADING.fullmatch(line)
    return (len(match[1]), match[2].strip()) if match else None


def section_name(title: str) -> str:
    return " ".join(re.sub(r"[-_*:?]", " ", title).lower().split())


def sections(body: str) -> dict[str, str]:
    """The body by lower-case heading. The text before the first heading is under the empty name."""
    lines = body.split("\n")
    code = fenced(lines)
    headings = [None if inside else heading(line) for line, inside in zip(lines, code, strict=True)]
    # `Fix: ...` at the start of a line serves as a heading in a note that has no others.
    labelled = not any(found and section_name(found[1]) in SECTIONS for found in headings)
    found: dict[str, list[str]] = {"": []}
    current, level = found[""], 6
    for line, inside, title in zip(lines, code, headings, strict=True):
        if title and (title[0] <= level or section_name(title[1]) in SECTIONS):
            current, level = found.setdefault(section_name(title[1]), []), title[0]
        elif labelled and not inside and (label := _LABEL.fullmatch(line)):
            current = found.setdefault(label[1].lower(), [])
            current.append(label[2])
        else:
            current.append(line)
    return {name: trim("\n".join(text)) for name, text in found.items()}


def without_code(text: str) -> str:
    """The same lines, with code blocks and code spans blanked."""
    lines = text.split("\n")
    kept = ("" if inside else line for line, inside in zip(lines, fenced(lines), strict=True))
    return re.sub(r"``[^\n]{1,500}?``|`[^`\n]*`", " ", "\n".join(kept))


def trim(text: str) -> str:
    """Without the blank lines around it. The first line keeps its indentation."""
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return text[start:].rstrip()
