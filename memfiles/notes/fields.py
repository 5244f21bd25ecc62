"""What each front matter key may hold. A reader raises ValueError with the cause and the fix."""

import re
import warnings
from collections.abc import Callable
from typing import Any

from memfiles.notes.dates import read_stamp
from memfiles.notes.note import GUARD_TYPES, LINK_TYPES, OUTCOMES
from memfiles.notes.prose import one_line
from memfiles.repo import patterns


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
    if isinstance(value, list):
        value = "|".join(f"(?:{_expression(item)})" for item in value)
    if not isinstance(value, str):
        raise ValueError("expected a regular expression; put it in single quotes")
    pattern = value.removesuffix("\n")
    try:
        with warnings.catch_warnings(action="ignore"):
            matches_anything = re.compile(pattern).search("")
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"not a regular expression ({error}); put a \\ before each literal ( [ . * + ?") from None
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
