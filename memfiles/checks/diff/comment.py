"""A report as a comment for a pull request, in Markdown that a forge can only display.

Forges find mentions, references and links after they have undone escapes and entities, and pass over nothing but
code. So a word that could be one becomes a code span, and the others have their punctuation escaped.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from memfiles.checks.diff.report import Item, Report, ReportSection, Row, Text, plain
from memfiles.notes.gate import scan
from memfiles.notes.markdown import code_span

# GitHub takes 65,536 characters. Counting bytes is safe however it counts, and the rest is for the frame.
_MOST_BYTES = 60_000
_MOST_CELL = 1_500
_MOST_LINE = 600
_MOST_UNFOLDED = 15

_PIECE = re.compile(r"(?<!`)(?P<fence>`{1,4})(?!`)(?P<code>.{1,400}?)(?<!`)(?P=fence)(?!`)|`+|[^\s`]+|\s+")
_FORGE_SYNTAX = re.compile(
    r"[@`<]|[#$~&%^!]\S|\$"  # mentions, tags, mathematics, entities, and references on GitHub and GitLab
    r"|:[\w/+-]|\w\.[^\W\d]{2}|www\.|//"  # emoji and addresses
    r"|[a-z]-\d|[\da-f]{7}",  # tickets and commits
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\*_\[\]|>#~&]")
_LIST_MARKER = re.compile(r"^(\d*)([-+=.)])")


class _Fragment(NamedTuple):
    text: str
    is_code: bool = False


def comment(report: Report) -> str:
    """Return a report as Markdown that fits in one comment."""
    blocks = ["## Memory diff", f"{report.summary}, from {report.range}."]
    in_full = [list(map(_item, section.items)) for section in report.sections]
    shares = _shares([_size(items) for items in in_full])
    for section, items, room in zip(report.sections, in_full, shares, strict=True):
        blocks += _section(section, items, room)
    return scan.defuse("\n\n".join(blocks))


def inert(line: str, *, in_table: bool = False) -> str:
    """Return one line as Markdown that does nothing. Its own code spans stay code."""
    parts = []
    for is_code, run in groupby(_pieces(line), key=lambda piece: piece.is_code):
        text = "".join(piece.text for piece in run)
        if not is_code:
            parts.append(_MARKUP.sub(r"\\\g<0>", text))
        elif in_table:
            parts.append(_code_in_table(text))
        else:
            parts.append(code_span(text))
    return "".join(parts)


def _shares(needs: list[int]) -> list[int]:
    """Return each section's room. The small ones are served in full, and the large ones divide what is left."""
    shares = [0] * len(needs)
    room = _MOST_BYTES
    smallest_first = sorted(range(len(needs)), key=lambda at: needs[at])
    for served, at in enumerate(smallest_first):
        shares[at] = min(needs[at], room // (len(needs) - served))
        room -= shares[at]
    return shares


def _section(section: ReportSection, in_full: list[str], room: int) -> Iterator[str]:
    yield f"### ⚠️ {section.heading}" if section.urgent else f"### {section.heading}"
    if section.remark:
        yield section.remark
    shown = _fitted(section.items, in_full, room)
    body = "\n".join(shown).strip().replace("\n\n\n", "\n\n")
    if len(shown) > _MOST_UNFOLDED and not section.urgent:
        yield from (f"<details><summary>Show {len(shown):,}</summary>", body, "</details>")
    elif shown:
        yield body
    left_out = []
    shortened = sum(item != whole for item, whole in zip(shown, in_full, strict=False))
    if shortened:
        left_out.append(f"the details of {shortened:,}")
    if len(shown) < len(in_full):
        left_out.append(f"{len(in_full) - len(shown):,} of the {len(in_full):,}")
    if left_out:
        yield f"*Left out for room: {', and '.join(left_out)}. `memfiles diff` shows everything.*"


def _fitted(items: Sequence[Item], in_full: list[str], room: int) -> list[str]:
    """Return the items that fit in `room` bytes. Naming every item comes before the details of any."""
    if _size(in_full) <= room:
        return in_full
    shown = []
    for item in items:
        line = _item(item._replace(rows=()))
        if _size([line]) > room:
            break
        shown.append(line)
        room -= _size([line])
    for at, line in enumerate(shown):
        details = _size([in_full[at]]) - _size([line])
        if details <= room:
            shown[at] = in_full[at]
            room -= details
    return shown


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _item(item: Item) -> str:
    # At the start of a line, a dash or a number would begin a list.
    title = _LIST_MARKER.sub(r"\1\\\2", _text(plain(item.title), _MOST_LINE).lstrip())
    about = _text(plain(item.about), _MOST_LINE)
    lines = [f"- {title} ({about})" if about else f"- {title}"]
    if all(row.old is None for row in item.rows):
        lines += [f"  - **{row.label}:** {_text(row.new, _MOST_CELL)}" for row in item.rows]
    else:
        lines += ["", "  | | before | after |", "  |---|---|---|", *map(_table_row, item.rows), ""]
    return "\n".join(lines)


def _table_row(row: Row) -> str:
    old = _text(row.old or [], _MOST_CELL, tag="del")
    new = _text(row.new, _MOST_CELL, tag="ins")
    return f"  | **{row.label}** | {old} | {new} |"


def _text(text: Text, room: int, tag: str = "") -> str:
    """Return the first `room` characters as Markdown. Only a table's cells have a `tag`, for their changed words."""
    parts = []
    for span in text:
        if room > 0:
            lines = span.text[:room].replace("\n\n", "\n").split("\n")
            shown = "<br>".join(inert(line, in_table=bool(tag)) for line in lines)
            parts.append(f"<{tag}>{shown}</{tag}>" if span.changed else shown)
        room -= len(span.text)
    if room < 0:
        parts.append(f" … *({-room:,} more characters)*")
    return "".join(parts)


def _pieces(line: str) -> Iterator[_Fragment]:
    for match in _PIECE.finditer(line):
        if match["code"]:
            yield _Fragment(_unpadded(match["code"]), is_code=True)
        elif match[0].isspace():
            yield _Fragment(" ")
        elif _FORGE_SYNTAX.search(match[0]):
            yield from _word_as_code(match[0])
        else:
            yield _Fragment(match[0])


def _unpadded(code: str) -> str:
    """Return the inside of a code span as Markdown reads it."""
    is_padded = code.startswith(" ") and code.endswith(" ") and code.strip()
    return code[1:-1] if is_padded else code


def _word_as_code(word: str) -> list[_Fragment]:
    """Return a word as code, with the punctuation around it left outside."""
    start = len(word) - len(word.lstrip("(“\"'"))
    end = len(word.rstrip(".,;:?)”\"'"))
    pieces = [
        _Fragment(word[:start]),
        _Fragment(word[start:end], is_code=True),
        _Fragment(word[end:]),
    ]
    return [piece for piece in pieces if piece.text]


def _code_in_table(text: str) -> str:
    # Parsers disagree on `\\|` in a cell, so a pipe that follows a backslash is written outside the span.
    parts = re.split(r"(?<=\\)\|", text)
    spans = [code_span(part).replace("|", "\\|") if part else "" for part in parts]
    return "\\|".join(spans)
