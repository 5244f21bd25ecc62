"""A report as a comment for a pull request."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from memfiles.checks.diff.report import Item, Report, Row, Section, Span, Text, plain
from memfiles.checks.diff.text import code
from memfiles.notes.gate import scan

# Text as Markdown that a forge can only display.
#
# Forges find mentions, references and links after they have undone escapes and entities, and pass over nothing but
# code. So a word that could be one becomes a code span, and the others have their punctuation escaped.


_PIECE = re.compile(r"(?<!`)(?P<fence>`{1,4})(?!`)(?P<code>.{1,400}?)(?<!`)(?P=fence)(?!`)|`+|[^\s`]+|\s+")
_LIVE = re.compile(
    r"[@`<]|[#$~&%^!]\S|\$"  # mentions, tags, mathematics, entities, and references on GitHub and GitLab
    r"|:[\w/+-]|\w\.[^\W\d]{2}|www\.|//"  # emoji and addresses
    r"|[a-z]-\d|[\da-f]{7}",  # tickets and commits
    re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\*_\[\]|>#~&]")
_OPENER = re.compile(r"^(\d*)([-+=.)])")


def inert(line: str, *, in_table: bool = False) -> str:
    """One line. Its own code spans stay code."""
    done = []
    for is_code, run in groupby(_pieces(line), lambda piece: piece[0]):
        text = "".join(piece for _, piece in run)
        done.append(_code(text, in_table) if is_code else _MARKUP.sub(r"\\\g<0>", text))
    return "".join(done)


def opening(markdown: str) -> str:
    """For the start of a line, where a dash or a number would begin a list."""
    return _OPENER.sub(r"\1\\\2", markdown.lstrip())


def _pieces(line: str) -> Iterator[tuple[bool, str]]:
    for match in _PIECE.finditer(line):
        if inner := match["code"]:
            yield True, inner[1:-1] if inner[0] == inner[-1] == " " and inner.strip() else inner
        elif match[0].isspace():
            yield False, " "
        elif _LIVE.search(word := match[0]):
            start, end = len(word) - len(word.lstrip("(“\"'")), len(word.rstrip(".,;:?)”\"'"))
            pieces = (False, word[:start]), (True, word[start:end]), (False, word[end:])
            yield from (piece for piece in pieces if piece[1])
        else:
            yield False, word


def _code(text: str, in_table: bool) -> str:
    if not in_table:
        return code(text)
    # Parsers disagree on `\\|` in a cell, so a pipe that follows a backslash is written outside the span.
    return "\\|".join(code(part).replace("|", "\\|") if part else "" for part in re.split(r"(?<=\\)\|", text))


# GitHub takes 65,536 characters. Counting bytes is safe however it counts, and the rest is for the frame.
_MOST_BYTES = 60_000
_MOST_CELL = 1_500
_MOST_LINE = 600
_MOST_UNFOLDED = 15


def comment(report: Report) -> str:
    blocks = ["## Memory diff", f"{report.summary}, from {report.span}."]
    full = [[_item(item) for item in section.items] for section in report.sections]
    shares = _shares([_size(items) for items in full])
    for section, items, room in zip(report.sections, full, shares, strict=True):
        blocks += _section(section, items, room)
    return scan.defuse("\n\n".join(blocks))


def _shares(needs: list[int]) -> list[int]:
    """The small sections are served in full, and the large ones divide what is left."""
    shares, room = [0] * len(needs), _MOST_BYTES
    for served, at in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[at] = min(needs[at], room // (len(needs) - served))
        room -= shares[at]
    return shares


def _section(section: Section, full: list[str], room: int) -> list[str]:
    shown, shortened = _fitted(section.items, full, room)
    body = ["\n".join(shown).strip().replace("\n\n\n", "\n\n")] if shown else []
    if len(shown) > _MOST_UNFOLDED and not section.urgent:
        body = [f"<details><summary>Show {len(shown):,}</summary>", *body, "</details>"]
    cuts = [f"the details of {shortened:,}"] * bool(shortened)
    cuts += [f"{len(full) - len(shown):,} of the {len(full):,}"] * (len(shown) < len(full))
    if cuts:
        body.append(f"*Left out for room: {', and '.join(cuts)}. `memfiles diff` shows everything.*")
    return [f"### {'⚠️ ' * section.urgent}{section.heading}", *filter(None, [section.remark]), *body]


def _fitted(items: Sequence[Item], full: list[str], room: int) -> tuple[list[str], int]:
    """Naming every item comes before the details of any. Also returns how many lost their details."""
    if _size(full) <= room:
        return full, 0
    shown = []
    for item in items:
        line = _item(item._replace(rows=()))
        if _size([line]) > room:
            break
        shown.append(line)
        room -= _size([line])
    for at, line in enumerate(shown):
        if (more := _size([full[at]]) - _size([line])) <= room:
            shown[at], room = full[at], room - more
    return shown, sum(line != whole for line, whole in zip(shown, full, strict=False))


def _size(lines: Sequence[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def _item(item: Item) -> str:
    title, about = (_text(plain(text), _MOST_LINE) for text in (item.title, item.about))
    line = opening(title) + (f" ({about})" if about else "")
    if all(row.old is None for row in item.rows):
        return "\n".join([f"- {line}", *(f"  - **{row.label}:** {_text(row.new, _MOST_CELL)}" for row in item.rows)])
    table = ["| | before | after |", "|---|---|---|", *map(_row, item.rows)]
    return "\n".join([f"- {line}", "", *(f"  {row}" for row in table), ""])


def _row(row: Row) -> str:
    old, new = (_text(text, _MOST_CELL, tag) for text, tag in ((row.old or [], "del"), (row.new, "ins")))
    return f"| **{row.label}** | {old} | {new} |"


def _text(text: Text, most: int, tag: str = "") -> str:
    """Only a table's cells have a `tag`, for their changed words."""
    done = []
    for span in _clipped(text, most):
        lines = "<br>".join(inert(line, in_table=bool(tag)) for line in span.text.replace("\n\n", "\n").split("\n"))
        done.append(f"<{tag}>{lines}</{tag}>" if span.changed else lines)
    rest = sum(len(span.text) for span in text) - most
    return "".join(done) + (f" … *({rest:,} more characters)*" if rest > 0 else "")


def _clipped(text: Text, room: int) -> Text:
    kept = []
    for span in text:
        if room > 0:
            kept.append(Span(span.text[:room], span.changed))
        room -= len(span.text)
    return kept
