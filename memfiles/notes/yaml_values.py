"""One YAML value: read as people write it, with every scalar left as text, and written so that it reads back."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

import yaml

from memfiles.errors import InvalidFileError
from memfiles.repo.patterns import split_list

Value: TypeAlias = "str | list[Value] | dict[str, Value] | None"

MAX_DEPTH = 20

_TOO_DEEP = f"the front matter is nested over {MAX_DEPTH} levels deep; flatten it"
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_SPACES = {0x09: "  ", 0xA0: " ", 0x3000: "  "}
_NULLS = ("", "~", "null", "Null", "NULL")
# In these a `#` or a colon is part of the text.
_PROSE_KEYS = ("title", "reason", "context", "description")
# In these a leading `*`, `{` or `[` is part of a pattern.
_PATTERN_KEYS = ("paths", "globs", "applyto", "files", "guard")
_ITEM = re.compile(r"(\s*(?:-\s+|[\w-]+:\s+))(\S.*)")
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')\s*(?:\s#.*)?""", re.DOTALL)
_BLOCK = re.compile(r"[|>][-+\d]*\s*(?:#.*)?")

_PLAIN = re.compile(r"[^\W\d][\w./*@+()' -]*(?::[\w./-]+)?(?<! )|\.[\w/*-][\w./*-]*")
_BARE = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_TYPED_WORDS = ("true", "false", "yes", "no", "on", "off", "null", "y", "n", ".inf", ".nan")


class _RefusedError(Exception):
    pass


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
    return str(yaml.dump(value, default_style='"', allow_unicode=True, width=1 << 30)).strip()


def read_value(name: str, source: list[str], anchors: frozenset[str], file: str, line: int) -> Value:
    """`source` is what follows the key's colon, and the key's further lines."""
    first = source[0].strip()
    if first[:1] == "*" and first[1:] in anchors:
        raise InvalidFileError(file, line, "YAML aliases are not supported; write the value out")
    typed = " ".join(part.strip() for part in source if not part.lstrip().startswith("#")).strip()
    if name in _PROSE_KEYS and first and _is_prose(typed, first):
        return None if typed in _NULLS and name != "title" else typed
    if re.match(rf"(?:[\[{{]\s*){{{MAX_DEPTH}}}", typed):
        # YAML's scanner takes seconds over such a run before it reports anything.
        raise InvalidFileError(file, line, _TOO_DEEP)
    # YAML indents with spaces only. People use tabs, and pasted text has no-break and full-width spaces.
    source = [re.sub(r"^(?:\t| *[\u00a0\u3000])+", lambda margin: margin[0].translate(_SPACES), row) for row in source]
    try:
        if name not in _PATTERN_KEYS:
            try:
                return _load(source)
            except yaml.YAMLError:
                pass
        return _load(_quoted(source, anchors, verbatim=name == "guard"))
    except yaml.YAMLError as error:
        cause = getattr(error, "problem", None) or "a control character"
        problem = f"{name} is not valid YAML ({cause}); close its bracket or quote, or quote the whole value"
        raise InvalidFileError(file, line, problem) from None
    except _RefusedError as error:
        raise InvalidFileError(file, line, str(error)) from None


def _is_prose(typed: str, first: str) -> bool:
    if _BLOCK.fullmatch(first) or _QUOTED.fullmatch(typed):
        return False
    closer = {"[": "]", "{": "}", '"': '"', "'": "'"}.get(typed[:1])
    return closer is None or closer in typed[1:]


def _quoted(source: list[str], anchors: frozenset[str], *, verbatim: bool) -> list[str]:
    """The same lines, with quotes around each value that has none."""
    first = source[0].strip()
    if _BLOCK.fullmatch(first) or (first[:1] in ("[", "{") and len(source) > 1) or (verbatim and first[:1] == "{"):
        return source
    lines = [" " + _quote(first, anchors, verbatim)]
    for number, line in enumerate(source[1:], 1):
        item = _ITEM.fullmatch(line)
        if item and _BLOCK.fullmatch(item[2]):
            return lines + source[number:]
        lines.append(item[1] + _quote(item[2], anchors, verbatim) if item else line)
    return lines


def _quote(value: str, anchors: frozenset[str], verbatim: bool) -> str:
    if value[:1] in ("", "#", "&") or _QUOTED.fullmatch(value) or (value[0] == "*" and value[1:] in anchors):
        return value
    value = value.rstrip() if verbatim else re.sub(r"\s#.*", "", value).rstrip()
    if value[0] == "[" and value[-1] == "]" and not verbatim and not re.match(r"\[+[^\[\],]*\]+/", value):
        items = _flow_items(value[1:-1])
        return "[" + ", ".join(_quote(item, anchors, verbatim) for item in items) + "]"
    if value in _NULLS or not _is_prose(value, value):
        return value
    return "'" + value.replace("'", "''") + "'"


def _flow_items(text: str) -> list[str]:
    """The items between brackets. A comma inside quotes or braces separates nothing."""
    hidden = re.sub(r"""(?:^|(?<=,))\s*("[^"]*"|'[^']*')""", lambda quoted: quoted[0].replace(",", "\0"), text)
    return [item.replace("\0", ",") for item in split_list(hidden)]


def _load(source: list[str]) -> Value:
    text = "\n".join(["key: " + source[0], *(" " + line for line in source[1:])]) + "\n"
    events = yaml.parse(text, Loader=_LOADER)
    start = next(event for event in events if isinstance(event, yaml.MappingStartEvent))
    document = _build(start, events, 1)
    assert isinstance(document, dict)
    return document["key"]


def _build(event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Value:
    if isinstance(event, yaml.AliasEvent):
        raise _RefusedError("YAML aliases are not supported; write the value out, or quote a leading *")
    if isinstance(event, yaml.ScalarEvent):
        return None if not event.style and event.value in _NULLS else str(event.value)
    if depth > MAX_DEPTH:
        raise _RefusedError(_TOO_DEEP)
    items = []
    for child in events:
        if isinstance(child, yaml.CollectionEndEvent):
            break
        items.append(_build(child, events, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return items
    mapping: dict[str, Value] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        if str(key) in mapping:
            raise _RefusedError(f"the key {key} appears twice; keep one")
        mapping[str(key)] = value
    return mapping
