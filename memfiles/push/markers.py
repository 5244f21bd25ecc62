"""The place in a Markdown file that belongs to the prewarm block. Text outside it is never changed."""

import re
from collections.abc import Iterator

from memfiles.errors import InvalidFileError

BEGIN = "<!-- memfiles:begin -->"
END = "<!-- memfiles:end -->"

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_TITLE = re.compile(r" {0,3}#[ \t]")
_UNDERLINE = re.compile(r" {0,3}=+\s*$")
_PROSE = re.compile(r"(?:\.(?:md|mdc|mdx|markdown)|(?:^|/)\.\w*rules)$", re.IGNORECASE)


def require_prose(file: str) -> None:
    """Refuse a place for the block through which a cloned config or link could put a note into a script."""
    if not _PROSE.search(file):
        raise InvalidFileError(file, 1, "only a Markdown file can hold the block; name one in `prewarm.files`")


def extract(text: str, file: str) -> str | None:
    """What stands between the markers, with LF line ends, or None if `text` has no markers."""
    lines = _LINE.findall(text)
    span = _span(lines, file)
    if span is None:
        return None
    return "".join(line.rstrip("\r\n") + "\n" for line in lines[span[0] + 1 : span[1]])


def splice(text: str, block: str, file: str) -> str:
    """`text` with `block` between the markers, which go near the top if it has none."""
    lines: list[str] = _LINE.findall(text)
    if span := _span(lines, file):
        begin, end = span
        return "".join([*lines[: begin + 1], block.replace("\n", _line_end(lines[begin])), *lines[end:]])
    newline = (_line_end(lines[0]) if lines else "") or "\n"
    marked = f"{BEGIN}\n{block}{END}".replace("\n", newline)
    top = _top(lines)
    before, after = "".join(lines[:top]), "".join(lines[top:])
    if not before:
        return marked + newline + (newline + after if after else "")
    if not _line_end(before):
        return before + newline * 2 + marked
    return before + newline + marked + newline + after


def remove(text: str, file: str) -> str:
    """`text` without the markers, their block, and the blank line that `splice` put beside them."""
    lines: list[str] = _LINE.findall(text)
    span = _span(lines, file)
    if span is None:
        return text
    before, after = lines[: span[0]], lines[span[1] + 1 :]
    if before and not before[-1].strip("\r\n"):
        before.pop()
    elif not before and after and not after[0].strip("\r\n"):
        after.pop(0)
    if before and not _line_end(lines[span[1]]):
        before[-1] = before[-1].rstrip("\r\n")
    return "".join(before + after)


def _span(lines: list[str], file: str) -> tuple[int, int] | None:
    """The indexes of the two marker lines."""
    found: dict[str, int] = {}
    for index, marker in _markers(lines):
        if marker in found:
            problem = f"{marker} appears twice; keep one pair of markers and delete the other"
            raise InvalidFileError(file, index + 1, problem)
        found[marker] = index
    if not found:
        return None
    if END not in found:
        raise InvalidFileError(file, found[BEGIN] + 1, f"{END} is missing; put it back below the block")
    if BEGIN not in found:
        raise InvalidFileError(file, found[END] + 1, f"{BEGIN} is missing; put it back above the block")
    if found[END] < found[BEGIN]:
        raise InvalidFileError(file, found[END] + 1, f"{END} comes before {BEGIN}; swap them")
    return found[BEGIN], found[END]


def _markers(lines: list[str]) -> Iterator[tuple[int, str]]:
    fence = ""
    inside = False
    for index in range(_front_matter(lines), len(lines)):
        line = lines[index].rstrip()
        opening = _FENCE.match(line)
        if fence:
            if opening and opening[1].startswith(fence) and opening.end() == len(line):
                fence = ""
        elif line.lstrip(" ") in (BEGIN, END) and not line.startswith("    "):
            inside = line.endswith(BEGIN)
            yield index, line.lstrip(" ")
        elif opening and not inside:  # a stray fence in the block must not hide the block's own end
            fence = opening[1]


def _top(lines: list[str]) -> int:
    """How many lines are front matter and title."""
    start = _front_matter(lines)
    first = next((index for index in range(start, len(lines)) if lines[index].strip()), None)
    if first is None:
        return start
    if _TITLE.match(lines[first]):
        return first + 1
    if first + 1 < len(lines) and _UNDERLINE.match(lines[first + 1]) and not _FENCE.match(lines[first]):
        return first + 2
    return start


def _front_matter(lines: list[str]) -> int:
    if lines and lines[0].rstrip() == "---":
        for index in range(1, len(lines)):
            line = lines[index].strip()
            if line in (BEGIN, END):
                break
            if line == "---":
                return index + 1
    return 0


def _line_end(line: str) -> str:
    return "\r\n" if line.endswith("\r\n") else line[-1:] if line.endswith(("\r", "\n")) else ""
