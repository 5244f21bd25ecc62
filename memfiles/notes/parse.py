"""From a note's text to its content."""

import re
import warnings
from collections.abc import Callable
from typing import Any

from memfiles.errors import InvalidFileError, MergeConflictError
from memfiles.notes import markdown
from memfiles.notes.dates import read_stamp
from memfiles.notes.front_matter import Key, read_header
from memfiles.notes.note import GUARD_TYPES, LINK_TYPES, OUTCOMES, Content
from memfiles.notes.prose import one_line
from memfiles.repo import patterns, timed

# The processor time for compiling a guard and trying it on empty text. An honest one takes a hundredth of this.
_PATTERN_SECONDS = 0.1
_SECONDS_PER_CHARACTER = 0.00005

# What each front matter key may hold. A reader raises ValueError with the cause and the fix.


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("expected one value, not a list or a mapping")
    return one_line(value)


def date(value: object) -> str:
    return read_stamp(text(value))


def items(value: object) -> tuple[str, ...]:
    """A list, or one string with commas."""
    if isinstance(value, str):
        value = patterns.split_list(value)
    if not isinstance(value, list | tuple) or not all(isinstance(item, str | None) for item in value):
        raise ValueError("expected a list of plain values, such as [a, b]")
    return tuple(dict.fromkeys(item.strip() for item in value if item and item.strip()))


def paths(value: object) -> tuple[str, ...]:
    found = tuple(dict.fromkeys(patterns.normalize(item) for item in items(value)))
    if any(".." in pattern.split("/") for pattern in found):
        raise ValueError("a path may not contain `..`; write it from the repo root")
    return found


def flag(value: object) -> bool:
    word = text(value).lower()
    if word not in ("true", "yes", "on", "y", "1", "false", "no", "off", "n", "0"):
        raise ValueError("expected true or false")
    return word in ("true", "yes", "on", "y", "1")


def confidence(value: object) -> float:
    written = str(value).strip().replace(",", ".")
    try:
        number = float(written[:-1]) / 100 if written.endswith("%") else float(written)
    except ValueError:
        number = -1
    if not 0 <= number <= 1:
        raise ValueError("expected a number from 0 to 1")
    return number


def outcome(value: object) -> str:
    if text(value).lower() not in OUTCOMES:
        raise ValueError(f"expected one of {', '.join(OUTCOMES)}")
    return text(value).lower()


def reference(value: object) -> str:
    """A note's id, as it may be written: `id`, `id.md` or `[[id]]`, which YAML reads as a list in a list."""
    while isinstance(value, list) and len(value) == 1:
        value = value[0]
    return text(value).removeprefix("[[").removesuffix("]]").removesuffix(".md").strip()


def pack_notes(value: object) -> tuple[str, ...]:
    """Only ids of the form `pack:id` count. A note of the same store says in its own file that it has ended."""
    listed = value if isinstance(value, list | tuple) else items(value) if isinstance(value, str) else ()
    return tuple(dict.fromkeys(name for item in listed if isinstance(item, str) and ":" in (name := reference(item))))


def links(value: object) -> dict[str, tuple[str, ...]]:
    found = {}
    for name, targets in (value if isinstance(value, dict) else {"related": value}).items():
        kind = re.sub(r"[- ]", "_", name.lower())
        if kind not in LINK_TYPES:
            raise ValueError(f"{name} is not a type of link; use one of {', '.join(LINK_TYPES)}")
        listed = targets if isinstance(targets, list | tuple) else items(targets or "")
        if ids := tuple(dict.fromkeys(reference(target) for target in listed if target)):
            found[kind] = ids
    return found


def guard(value: object) -> dict[str, str]:
    if not isinstance(value, dict) or any(name.lower() not in GUARD_TYPES for name in value):
        raise ValueError("expected `command:` or `code:` below it, each with a regular expression")
    return {name.lower(): _expression(pattern) for name, pattern in value.items() if pattern}


def _expression(value: object) -> str:
    """Return a guard's regular expression. A list stands for any of its items."""
    if isinstance(value, list):
        value = "|".join(f"(?:{_expression(item)})" for item in value)
    if not isinstance(value, str):
        raise ValueError("expected a regular expression; put it in single quotes")
    pattern = value.removesuffix("\n")
    matcher = timed.Matcher(_PATTERN_SECONDS + _SECONDS_PER_CHARACTER * len(pattern))
    try:
        with warnings.catch_warnings(action="ignore"):
            matches_anything = matcher.matching(pattern, [""])
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"not a regular expression ({error}); put a \\ before each literal ( [ . * + ?") from None
    except timed.TooSlowError:
        raise ValueError("the pattern runs out of time even on empty text; simplify it") from None
    if matches_anything:
        raise ValueError("the pattern matches even empty text, so it would stop everything; narrow it")
    return pattern


# In the order in which a new note has them.
READERS: dict[str, Callable[[object], Any]] = {
    "title": text,
    "created": date,
    "valid_from": date,
    "valid_until": date,
    "superseded_by": reference,
    "supersedes": pack_notes,
    "reason": text,
    "paths": paths,
    "pinned": flag,
    "tags": items,
    "keywords": items,
    "context": text,
    "links": links,
    "confidence": confidence,
    "source": text,
    "outcome": outcome,
    "guard": guard,
}


_WIKILINK = re.compile(r"\[\[([\w][\w./: -]{0,200})(?:[|#][^\[\]\n]{0,200})?\]\]")


def parse(text: str, file: str, kind: str) -> Content:
    """`text` has LF line ends. Raises InvalidFileError rather than guess."""
    _refuse_conflict(text, file)
    header = read_header(text, file)
    values = {
        name: _field(name, header.keys[name], read, file)
        for name, read in READERS.items()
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
    return [reference(target) for target in _WIKILINK.findall(markdown.without_code(body))]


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
            raise MergeConflictError(file, number, "there are merge conflict markers; settle the conflict")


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
