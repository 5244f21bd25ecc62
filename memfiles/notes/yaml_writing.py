"""One YAML value, written so that it reads back the same, and read back without YAML's parser where we wrote it."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from memfiles.notes.note import LINK_TYPES

Value: TypeAlias = "str | list[Value] | dict[str, Value] | None"

_PLAIN = re.compile(r"[^\W\d][\w./*@+()' -]*(?::[\w./-]+)?(?<! )|\.[\w/*-][\w./*-]*")
_BARE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_TYPED_WORDS = ("true", "false", "yes", "no", "on", "off", "null", "y", "n", ".inf", ".nan")


def write_key(name: str, value: object, indent: str = "") -> list[str]:
    if isinstance(value, Mapping):
        nested = [line for key, item in value.items() for line in write_key(key, item, indent + "  ")]
        return [f"{indent}{name}:", *nested]
    if isinstance(value, Sequence) and not isinstance(value, str):
        items = [f"{indent}  - {write_scalar(item)}" for item in value]
        return [f"{indent}{name}:", *items] if items else [f"{indent}{name}: []"]
    return [f"{indent}{name}: {write_scalar(value)}"]


def write_scalar(value: object) -> str:
    """Quoted wherever any YAML reader might take it for something else."""
    if not isinstance(value, str):
        return json.dumps(int(value) if value == 1.0 and value is not True else value)
    if _BARE.fullmatch(value) or (_PLAIN.fullmatch(value) and value.lower() not in _TYPED_WORDS):
        return value
    if value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    import yaml

    return str(yaml.dump(value, default_style='"', allow_unicode=True, width=1 << 30)).strip()


def as_written(source: list[str]) -> Value:
    """A date or a plain word, or a list or a mapping of such. Else None. Most front matter is no more than this."""
    if len(source) == 1:
        text = source[0][1:]
        plain = text.isascii() and _PLAIN.fullmatch(text) and text.lower() not in _TYPED_WORDS
        return text if source[0][:1] == " " and (plain or _BARE.fullmatch(text)) else None
    if source[0] or not all(line.startswith("  ") for line in source[1:]):
        return None
    lines = [line[2:] for line in source[1:]]
    if lines[0].startswith("-"):
        items = [as_written([line[1:]]) if line.startswith("-") else None for line in lines]
        return items if all(items) else None
    starts = [at for at, line in enumerate(lines) if not at or not line.startswith(" ")]
    mapping = {
        name: as_written(["", *lines[start + 1 : end]])
        for start, end in zip(starts, [*starts[1:], None], strict=True)
        if (name := lines[start].removesuffix(":")) in LINK_TYPES and name != lines[start]
    }
    return mapping if len(mapping) == len(starts) and all(isinstance(item, list) for item in mapping.values()) else None
