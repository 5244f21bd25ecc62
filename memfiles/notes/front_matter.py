"""YAML front matter, read as people write it.

Each top-level key is read by itself. That gives every key its lines, for messages and for edits, and lets a
value that isn't valid YAML, such as `*.py` or a title with a colon, be read as it was meant.
"""

import re
from typing import NamedTuple

from frontmatter.default_handlers import YAMLHandler

from memfiles.errors import InvalidFileError
from memfiles.notes.markdown import BOUNDARY
from memfiles.notes.yaml_values import Value, read_value

MAX_BYTES = 64 * 1024

# The stock boundary also swallows the blank lines and indentation after it, which belong to the body.
_HANDLER = YAMLHandler(fm_boundary=BOUNDARY)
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
    if not _HANDLER.detect(opened):
        return Header({}, None, text)
    first = len(text) - len(opened) + 1
    try:
        matter, body = _HANDLER.split(opened)
    except ValueError:
        if _KEY.match(opened.partition("\n")[2].lstrip()):
            raise InvalidFileError(file, first, "the front matter never ends; close it with a --- line") from None
        return Header({}, None, text)
    if len(matter.encode()) > MAX_BYTES:
        raise InvalidFileError(file, first, "the front matter is over 64 KB; move long text to the body")
    lines = matter.split("\n")[1:-1]
    return Header(read_keys(lines, file, first), first + len(lines), body.removeprefix("\n"))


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
