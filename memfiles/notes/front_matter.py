"""YAML front matter, read as people write it.

Each top-level key is read by itself. That gives every key its lines, for messages and for edits, and lets a
value that isn't valid YAML, such as `*.py` or a title with a colon, be read as it was meant. Every scalar is left
as text.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import yaml
from frontmatter.default_handlers import YAMLHandler

from memfiles.errors import InvalidFileError
from memfiles.notes.markdown import BOUNDARY
from memfiles.repo.patterns import split_list

Value: TypeAlias = "str | list[Value] | dict[str, Value] | None"

MAX_BYTES = 64 * 1024
MAX_DEPTH = 20
# In these a `#` or a colon is part of the text.
PROSE_KEYS = ("title", "reason", "context", "description")

# The stock boundary also swallows the blank lines and indentation after it, which belong to the body.
_HANDLER = YAMLHandler(fm_boundary=BOUNDARY)
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_TOO_DEEP = f"the front matter is nested over {MAX_DEPTH} levels deep; flatten it"
_NULLS = ("", "~", "null", "Null", "NULL")
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}
# In these a leading `*`, `{` or `[` is part of a pattern.
_PATTERN_KEYS = ("paths", "globs", "applyto", "files", "guard", "changes_with")

# A key and its colon. A plain word needs no space after that.
_KEY = re.compile(r"""("[^"]*"|'[^']*'|[^\s#\-\[\]{}"':][^:#]*):(?=\s|$)|([A-Za-z_]+):(?!//)""")
_ANCHOR = re.compile(r"(?<!\S)&([\w-]+)")
# A line of a list or a mapping: what leads up to its value, and the value.
_ITEM = re.compile(r"(\s*(?:-\s+|[\w-]+:\s+))(\S.*)")
_QUOTED = re.compile(r"""("(?:[^"\\]|\\.)*"|'(?:[^']|'')*')\s*(?:\s#.*)?""", re.DOTALL)
_BLOCK_SCALAR = re.compile(r"[|>][-+\d]*\s*(?:#.*)?")
_TOO_MANY_BRACKETS = re.compile(rf"(?:[\[{{]\s*){{{MAX_DEPTH}}}")
# YAML indents with spaces only. People use tabs, and pasted text has no-break and full-width spaces.
_ODD_INDENT = re.compile(r"^(?:\t| *[\u00a0\u3000])+")
_AS_SPACES = {0x09: "  ", 0xA0: " ", 0x3000: "  "}


class Key(NamedTuple):
    """A top-level key, on the lines from `start` up to `end`, counted from 0."""

    written: str
    value: Value
    start: int
    end: int


class Header(NamedTuple):
    """A file's front matter and body. `close` is the line of the closing `---`, counted from 0, if there is one."""

    keys: dict[str, Key]
    close: int | None
    body: str


@dataclass
class _KeyLines:
    """A top-level key whose value is not read yet. `rest` is what follows the colon on its first line."""

    written: str
    rest: str
    start: int
    end: int


class _BadValueError(Exception):
    """A value that can't be read. The message has the cause and the fix."""


def split(text: str, file: str) -> tuple[dict[str, Value], str]:
    """Return the front matter's values, by lower-case key, and the body. `text` has LF line ends."""
    header = read_header(text, file)
    values = {name: key.value for name, key in header.keys.items()}
    return values, header.body


def read_header(text: str, file: str) -> Header:
    """Return the keys and the body of a text with LF line ends. Raises InvalidFileError."""
    stripped = text.lstrip("\n")
    if not _HANDLER.detect(stripped):
        return Header({}, None, text)
    first = len(text) - len(stripped) + 1
    try:
        matter, body = _HANDLER.split(stripped)
    except ValueError:
        # With no key below it, the line is a rule across the page.
        below = stripped.partition("\n")[2]
        if _KEY.match(below.lstrip()):
            raise InvalidFileError(file, first, "the front matter never ends; close it with a --- line") from None
        return Header({}, None, text)
    if len(matter.encode()) > MAX_BYTES:
        raise InvalidFileError(file, first, "the front matter is over 64 KB; move long text to the body")
    lines = matter.split("\n")[1:-1]
    keys = read_keys(lines, file, first)
    return Header(keys, first + len(lines), body.removeprefix("\n"))


def yaml_keys(lines: list[str], file: str) -> dict[str, Key]:
    """Return the keys of a whole YAML file."""
    content = []
    for line in lines:
        if line.rstrip() == "---":
            content.append("")
        else:
            content.append(line.rstrip("\r\n"))
    return read_keys(content, file)


def read_keys(lines: list[str], file: str, first: int = 0) -> dict[str, Key]:
    """Return the keys in some lines of YAML, the first of which is line `first` of the file."""
    aliases = {f"*{anchor}" for anchor in _ANCHOR.findall("\n".join(lines))}
    keys: dict[str, Key] = {}
    for found in _find_keys(lines, file, first):
        name = key_name(found.written)
        start = first + found.start
        if name in keys:
            raise InvalidFileError(file, start + 1, f"the key {found.written} appears twice; keep one")
        source = [found.rest, *lines[found.start + 1 : found.end]]
        try:
            value = _read_value(name, source, aliases)
        except _BadValueError as error:
            raise InvalidFileError(file, start + 1, str(error)) from None
        keys[name] = Key(found.written, value, start, first + found.end)
    return keys


def key_name(written: str) -> str:
    """Return a key as it is looked up: `valid_until` for `Valid-Until`."""
    return re.sub(r"[- ]", "_", written.strip("\"'").lower())


def single_quoted(text: str) -> str:
    """Return a printable text as a YAML string."""
    escaped = text.replace("'", "''")
    return f"'{escaped}'"


def _find_keys(lines: list[str], file: str, first: int) -> list[_KeyLines]:
    """Return where each key starts and ends. The comments and blank lines between keys belong to neither."""
    keys: list[_KeyLines] = []
    top_indent = None
    for number, line in enumerate(lines):
        stripped = line.lstrip()
        if not stripped or stripped.startswith("#"):
            continue
        indent = len(line) - len(stripped)
        if top_indent is None:
            top_indent = indent
        is_nested = indent > top_indent
        match = _KEY.match(stripped)
        if match and not is_nested:
            written = match[1] or match[2]
            keys.append(_KeyLines(written.strip(), stripped[match.end() :], number, number + 1))
        elif keys and (is_nested or _continues(keys[-1], stripped)):
            keys[-1].end = number + 1
        else:
            raise InvalidFileError(file, first + number + 1, "this line is not `key: value`; fix or remove it")
    return keys


def _continues(key: _KeyLines, line: str) -> bool:
    """Whether a line that isn't indented is part of a key's value, as an item, or inside brackets or quotes."""
    return line.startswith(("-", "]", "}")) or key.rest.lstrip()[:1] in _CLOSERS


def _read_value(name: str, source: list[str], aliases: set[str]) -> Value:
    """Return a key's value. `source` is what follows the key's colon, and the key's further lines."""
    first = source[0].strip()
    if first in aliases:
        raise _BadValueError("YAML aliases are not supported; write the value out")
    stripped = [line.strip() for line in source]
    typed = " ".join(line for line in stripped if not line.startswith("#")).strip()
    if name in PROSE_KEYS and first and not _BLOCK_SCALAR.fullmatch(first) and _is_plain_text(typed):
        if typed in _NULLS and name != "title":
            return None
        return typed
    if _TOO_MANY_BRACKETS.match(typed):
        # YAML's scanner takes seconds over such a run before it reports anything.
        raise _BadValueError(_TOO_DEEP)
    source = [_indented_with_spaces(line) for line in source]
    if name not in _PATTERN_KEYS:
        with suppress(yaml.YAMLError):
            return _load(source)
    try:
        return _load(_quote_lines(source, aliases, is_regex=name == "guard"))
    except yaml.YAMLError as error:
        cause = getattr(error, "problem", None) or "a control character"
        problem = f"{name} is not valid YAML ({cause}); close its bracket or quote, or quote the whole value"
        raise _BadValueError(problem) from None


def _indented_with_spaces(line: str) -> str:
    return _ODD_INDENT.sub(lambda indent: indent[0].translate(_AS_SPACES), line)


def _is_plain_text(value: str) -> bool:
    """Whether a value is neither in quotes, nor opens a bracket or a quote that it never closes."""
    if _QUOTED.fullmatch(value):
        return False
    closer = _CLOSERS.get(value[:1])
    return closer is None or closer in value[1:]


def _quote_lines(source: list[str], aliases: set[str], *, is_regex: bool) -> list[str]:
    """Return the same lines, with quotes around each value that has none."""
    first = source[0].strip()
    is_wrapped_in_brackets = first.startswith(("[", "{")) and len(source) > 1
    is_mapping_of_regexes = is_regex and first.startswith("{")
    if is_wrapped_in_brackets or is_mapping_of_regexes or _BLOCK_SCALAR.fullmatch(first):
        return source
    lines = [" " + _quote(first, aliases, is_regex)]
    for number, line in enumerate(source[1:], 1):
        item = _ITEM.fullmatch(line)
        if not item:
            lines.append(line)
            continue
        lead, value = item.groups()
        if _BLOCK_SCALAR.fullmatch(value):
            return lines + source[number:]
        lines.append(lead + _quote(value, aliases, is_regex))
    return lines


def _quote(value: str, aliases: set[str], is_regex: bool) -> str:
    """Return a value in quotes, if it needs them. In a regular expression, `#` starts no comment and `[` no list."""
    if not value or value.startswith(("#", "&")) or value in aliases or _QUOTED.fullmatch(value):
        return value
    if not is_regex:
        value = re.sub(r"\s#.*", "", value)
    value = value.rstrip()
    if not is_regex and _is_bracketed_list(value):
        items = [_quote(item, aliases, is_regex) for item in _list_items(value[1:-1])]
        return f"[{', '.join(items)}]"
    if value in _NULLS or _BLOCK_SCALAR.fullmatch(value) or not _is_plain_text(value):
        return value
    return single_quoted(value)


def _is_bracketed_list(value: str) -> bool:
    """Whether a value is a list such as `[a, b]`, as against a path such as `[lang]/[id]`."""
    is_path = re.match(r"\[+[^\[\],]*\]+/", value)
    return value.startswith("[") and value.endswith("]") and not is_path


def _list_items(text: str) -> list[str]:
    """Return the items between brackets. A comma inside quotes or braces separates nothing."""
    quoted_item = r"""(?:^|(?<=,))\s*("[^"]*"|'[^']*')"""
    masked = re.sub(quoted_item, lambda match: match[0].replace(",", "\0"), text)
    return [item.replace("\0", ",") for item in split_list(masked)]


def _load(source: list[str]) -> Value:
    """Parse a key's lines. Going by PyYAML's events lets us refuse aliases, repeated keys and deep nesting."""
    text = "key: " + "\n ".join(source) + "\n"
    events = yaml.parse(text, Loader=_LOADER)
    start = next(event for event in events if isinstance(event, yaml.MappingStartEvent))
    document = _build(start, events, depth=1)
    assert isinstance(document, dict)
    return document["key"]


def _build(event: yaml.Event, events: Iterator[yaml.Event], depth: int) -> Value:
    """Return the value that starts with `event`, and use up its further events."""
    if isinstance(event, yaml.AliasEvent):
        raise _BadValueError("YAML aliases are not supported; write the value out, or quote a leading *")
    if isinstance(event, yaml.ScalarEvent):
        if not event.style and event.value in _NULLS:
            return None
        return str(event.value)
    if depth > MAX_DEPTH:
        raise _BadValueError(_TOO_DEEP)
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
            raise _BadValueError(f"the key {key} appears twice; keep one")
        mapping[str(key)] = value
    return mapping
