"""From a note's text to its content."""

import re
from collections.abc import Callable
from typing import Any

from memfiles.errors import InvalidFileError
from memfiles.notes import fields, markdown
from memfiles.notes.header import Key, read_header
from memfiles.notes.note import Content
from memfiles.notes.prose import one_line
from memfiles.repo.regex import lazy

_WIKILINK = lazy(r"\[\[([\w][\w./: -]{0,200})(?:[|#][^\[\]\n]{0,200})?\]\]")


def parse(text: str, file: str, kind: str) -> Content:
    """`text` has LF line ends. Raises InvalidFileError rather than guess."""
    _refuse_conflict(text, file)
    header = read_header(text, file)
    values = {
        name: _field(name, header.keys[name], read, file)
        for name, read in fields.READERS.items()
        if name in header.keys and header.keys[name].value not in (None, "")
    }
    title, body = _title_and_body(values.pop("title", ""), markdown.trim(header.body))
    if not title:
        raise InvalidFileError(file, 1, "the note is empty; write something in it, or delete it")
    links = values.pop("links", {})
    if mentioned := wikilinks(body):
        links["related"] = tuple(dict.fromkeys((*links.get("related", ()), *mentioned)))
    return Content(kind=kind, title=title, body=body, links=links, **values)


def wikilinks(body: str) -> list[str]:
    if "[[" not in body:
        return []
    return [fields.reference(target) for target in _WIKILINK.findall(markdown.without_code(body))]


def _field(name: str, key: Key, read: Callable[[Any], Any], file: str) -> Any:
    try:
        return read(key.value)
    except ValueError as error:
        raise InvalidFileError(file, key.start + 1, f"{name}: {error}") from None


def _refuse_conflict(text: str, file: str) -> None:
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return
    lines = text.split("\n")
    for number, (line, code) in enumerate(zip(lines, markdown.fenced(lines), strict=True), 1):
        if not code and re.match(r"(?:<{7}|>{7})(?: |$)", line):
            raise InvalidFileError(file, number, "there are merge conflict markers; settle the conflict")


def _title_and_body(title: str, body: str) -> tuple[str, str]:
    """A heading that opens the note and gives its title is not part of the body."""
    lines = body.split("\n")
    if len(lines) > 1 and re.fullmatch(r"={3,}\s*", lines[1]):
        lines[:2] = [f"# {lines[0]}"]
    prose = [line for line, code in zip(lines, markdown.fenced(lines), strict=True) if not code]
    for line in prose:
        if (found := markdown.heading(line)) and found[0] == 1:
            title = title or one_line(found[1])
            opens = line == lines[0] and one_line(found[1]) == title
            return title, markdown.trim("\n".join(lines[1:])) if opens else body
    return title or _first_line(prose) or _first_line(lines), body


def _first_line(lines: list[str]) -> str:
    for line in lines:
        found = markdown.heading(line)
        text = one_line(found[1] if found else line.strip().removeprefix("- "))
        if text.strip("-`~#") and not (found and markdown.section_name(text) in markdown.SECTIONS):
            return text
    return ""
