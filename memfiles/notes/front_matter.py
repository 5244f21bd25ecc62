"""YAML front matter, read as people write it.

Each top-level key is read by itself. That gives every key its lines, for messages and for edits, and lets a
value that isn't valid YAML, such as `*.py` or a title with a colon, be read as it was meant.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

from memfiles.errors import InvalidFileError
from memfiles.notes.yaml_writing import Value, as_written
from memfiles.repo.patterns import split_list

MAX_BYTES = 64 * 1024

# The stock boundary also swallows the blank lines and indentation after it, which belong to the body.
_BOUNDARY = re.compile(r"^-{3,}[ \t]*$", re.MULTILINE)
_KEY = re.compile(r"""("[^"]*"|'[^']*'|[^\s#\-\[\]{}"':][^:#]*):(?=\s|$)|([A-Za-z_]+):(?!//)""")


class Key(NamedTuple):
    """A top-level key, on the lines from `start` up to `end`, counted from 0."""

    written: str
    value: Value
    start: int
    end: int


class Header(NamedTuple):
    """`close` is the line of the closing `---`, counted from 0, or None without front matter."""

    keys: dict[str, Key]
    close: int | None
    body: str


def split(text: str, file: str) -> tuple[dict[str, Value], str]:
    """The front matter's values, by lower-case key, and the body. `text` has LF line ends."""
    header = read_header(text, file)
    return {name: key.value for name, key in header.keys.items()}, header.body


def read_header(text: str, file: str) -> Header:
    opened = text.lstrip("\n")
    if not _BOUNDARY.match(opened):
        return Header({}, None, text)
    first = len(text) - len(opened) + 1
    try:
        matter, body = _split(opened)
    except ValueError:
        if _KEY.match(opened.partition("\n")[2].lstrip()):
            raise InvalidFileError(file, first, "the front matter never ends; close it with a --- line") from None
        return Header({}, None, text)
    if len(matter.encode()) > MAX_BYTES:
        raise InvalidFileError(file, first, "the front matter is over 64 KB; move long text to the body")
    lines = matter.split("\n")[1:-1]
    return Header(read_keys(lines, file, first), first + len(lines), body.removeprefix("\n"))


def _split(text: str) -> tuple[str, str]:
    """The usual form is split here, since importing the library takes longer than the rest of reading a note."""
    matter, closed, body = text[3:].partition("\n---\n")
    if closed and text.startswith("---\n") and "\n---" not in matter:
        return matter + "\n", "\n" + body
    from frontmatter.default_handlers import YAMLHandler

    return YAMLHandler(fm_boundary=_BOUNDARY).split(text)


def read_keys(lines: list[str], file: str, first: int = 0) -> dict[str, Key]:
    """The keys in some lines of YAML, the first of which is line `first` of the file."""
    anchors = frozenset(re.findall(r"(?<!\S)&([\w-]+)", "\n".join(lines)))
    keys: dict[str, Key] = {}
    for start, end, match in _spans(lines, file, first):
        written = (match[1] or match[2]).strip()
        name = key_name(written)
        if name in keys:
            raise InvalidFileError(file, first + start + 1, f"the key {written} appears twice; keep one")
        source = [lines[start][match.end() :], *lines[start + 1 : end]]
        if (value := as_written(source)) is None:
            value = read_value(name, source, anchors, file, first + start + 1)
        keys[name] = Key(written, value, first + start, first + end)
    return keys


def yaml_keys(lines: list[str], file: str) -> dict[str, Key]:
    """The keys of a whole YAML file."""
    return read_keys(["" if line.rstrip() == "---" else line.rstrip("\r\n") for line in lines], file)


def key_name(written: str) -> str:
    return re.sub(r"[- ]", "_", written.strip("\"'").lower())


def _spans(lines: list[str], file: str, first: int) -> list[tuple[int, int, re.Match[str]]]:
    """Where each key starts and ends. The comments and blank lines between keys belong to neither."""
    spans: list[tuple[int, int, re.Match[str]]] = []
    indent = None
    for number, line in enumerate(lines):
        stripped = line.lstrip()
        if not stripped or stripped.startswith("#"):
            continue
        depth = len(line) - len(stripped)
        indent = depth if indent is None else indent
        match = _KEY.match(line, depth) if depth <= indent else None
        if match:
            spans.append((number, number + 1, match))
        elif spans and (depth > indent or stripped[0] in "-]}" or _is_open(lines, spans[-1])):
            spans[-1] = (spans[-1][0], number + 1, spans[-1][2])
        else:
            raise InvalidFileError(file, first + number + 1, "this line is not `key: value`; fix or remove it")
    return spans


def _is_open(lines: list[str], span: tuple[int, int, re.Match[str]]) -> bool:
    """Brackets and quotes may continue on a line that isn't indented."""
    return lines[span[0]][span[2].end() :].lstrip()[:1] in ("[", "{", '"', "'")


# One YAML value, read as people write it, with every scalar left as text.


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


class _RefusedError(Exception):
    pass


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
