"""Adding to a user's JSON file, in such a way that taking the addition out restores every byte.

No record is kept, since the undoing may happen in another clone. The text itself says which brackets to keep: a pair
that the user had, with nothing in it, gets a blank line above what we put in. Any other pair goes with its last item.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from memfiles.errors import InvalidFileError
from memfiles.repo.text import Saved

# JSON with the place of every value, so that an edit can leave the rest of the text alone.


COMMENT = re.compile(r"//[^\r\n]*|/\*.*?\*/", re.DOTALL)

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TOKEN = re.compile(rf'{_STRING}|[{{}}\[\],:]|[^\s{{}}\[\],:"]+')


@dataclass
class Node:
    """`lead` is where its key starts or, if it has none, its value. `comma` is the place of the one after it."""

    value: Any
    lead: int
    start: int
    end: int
    key: str | None = None
    comma: int | None = None
    children: list["Node"] = field(default_factory=list)

    def child(self, step: str | int) -> "Node | None":
        """Of two equal keys the last counts, as it does for the agents."""
        if isinstance(step, int):
            return self.children[step]
        return next((child for child in reversed(self.children) if child.key == step), None)


def parse(text: str, file: str, *, comments: bool) -> Node | None:
    """None if the text holds no value."""
    plain = _STRING_OR_COMMENT.sub(_blanked, text) if comments else text
    if not plain.strip(" \t\r\n"):
        return None
    try:
        json.loads(plain, parse_constant=_no_constant)
        tokens = list(_TOKEN.finditer(plain))[::-1]
        return _node(tokens)
    except json.JSONDecodeError as error:
        raise InvalidFileError(file, error.lineno, _problem(plain, error)) from None
    except RecursionError:
        raise InvalidFileError(file, 1, "this is nested too deeply to be a config; fix it and try again") from None
    except ValueError:
        raise InvalidFileError(file, 1, "this holds a number that JSON doesn't allow; fix it and try again") from None


def _node(tokens: list[re.Match[str]]) -> Node:
    """Takes one value's tokens off the end of the list."""
    first = tokens.pop()
    node = Node(None, first.start(), first.start(), first.end())
    if first[0] not in ("{", "["):
        node.value = json.loads(first[0])
        return node
    while tokens[-1][0] not in ("}", "]"):
        key = tokens.pop() if first[0] == "{" else None
        if key:
            tokens.pop()
        child = _node(tokens)
        if key:
            child.key, child.lead = json.loads(key[0]), key.start()
        if tokens[-1][0] == ",":
            child.comma = tokens.pop().start()
        node.children.append(child)
    node.end = tokens.pop().end()
    values = [child.value for child in node.children]
    node.value = values if first[0] == "[" else {child.key: child.value for child in node.children}
    return node


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", match[0]) if COMMENT.fullmatch(match[0]) else match[0]


def _no_constant(name: str) -> None:
    raise ValueError(name)


def _problem(text: str, error: json.JSONDecodeError) -> str:
    rest = text[error.pos :]
    if COMMENT.match(rest):
        return "the agent allows no comments in this file, and a comment starts here; take it out and try again"
    if re.match(r",\s*[}\]]", rest) or (rest.startswith(("}", "]")) and text[: error.pos].rstrip().endswith(",")):
        return "JSON allows no comma before a closing bracket; take it out and try again"
    if re.search(r"(?m)^<{7} ", text):
        return "a merge conflict is unresolved; resolve it and try again"
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return f"this is not valid JSON ({cause[0].lower()}{cause[1:]}, column {error.colno}); fix it and try again"


Path = Sequence[str | int]
T = TypeVar("T", dict[str, Any], list[Any])

_BLANK_LINE = re.compile(r"(\r\n|\n|\r)\1[ \t]*\Z")
_SPACE = " \t\r\n"


class JsonFile:
    def __init__(self, data: bytes | None, file: str, *, comments: bool = False) -> None:
        self.file = file
        self._saved = Saved(data or b"", file)
        self._comments = comments
        self._exists = data is not None
        self._newline = self._saved.newline
        self._load(self._saved.text)
        self.get((), dict)

    @property
    def data(self) -> bytes | None:
        """None if there is to be no file."""
        return self._saved.encode(self._text) if self._exists else None

    def value(self, *path: str | int) -> Any:
        nodes = self._nodes(path)
        return nodes[-1].value if len(nodes) > len(path) else None

    def get(self, path: Path, kind: type[T]) -> T:
        """The object or list at `path`, empty if there is none. Anything else there is refused."""
        nodes = self._nodes(path)
        if len(nodes) <= len(path):
            return kind()
        if not isinstance(value := nodes[-1].value, kind):
            name = f"`{'.'.join(map(str, path))}`" if path else "the file's content"
            shape = "an object, {...}" if kind is dict else "a list, [...]"
            line = self._text.count("\n", 0, nodes[-1].start) + 1
            raise InvalidFileError(self.file, line, f"{name} must be {shape}; fix it and try again")
        return value

    def add(self, path: Sequence[str], value: object, *, to_list: bool = False) -> None:
        """Set a key that is missing or, with `to_list`, extend its list. What leads to it is made as needed."""
        nodes = self._nodes(path)
        if len(nodes) > len(path):
            return self._insert(nodes[-1], None, value)
        value = [value] if to_list else value
        for key in reversed(path[len(nodes) :]):
            value = {key: value}
        if nodes:
            return self._insert(nodes[-1], path[len(nodes) - 1], value)
        # The line end before it tells that the file was there, and empty.
        self._load(self._text + self._newline * self._exists + self._dump(value, "") + self._newline)
        self._exists = True
        return None

    def drop(self, *path: str | int) -> None:
        """Take a value out, and with it whatever was made to hold it."""
        *parents, node = self._nodes(path)
        text = self._text
        if not parents:
            before, after = text[: node.start], text[node.end :]
            self._exists = bool(before or after.strip())
            return self._load(before.removesuffix(self._newline) + after.removeprefix(self._newline))
        parent = parents[-1]
        if len(parent.children) > 1:
            return self._load(self._without(parent, node))
        before, after = text[parent.start + 1 : node.lead], text[node.end : parent.end - 1]
        if mark := _BLANK_LINE.search(before):
            inside = before[: mark.start()] + (after if after.strip() else "")
        elif before.strip() or after.strip():
            inside = before + after
        else:
            return self.drop(*path[:-1])
        return self._load(text[: parent.start + 1] + inside + text[parent.end - 1 :])

    def _insert(self, parent: Node, key: str | None, value: object) -> None:
        text, newline, close = self._text, self._newline, parent.end - 1
        name = "" if key is None else f"{json.dumps(key)}: "
        if not parent.children:
            outer = self._indent(parent.start)
            inner = outer + self._unit()
            item = newline * 2 + inner + name + self._dump(value, inner) + newline + outer
            return self._load(text[:close] + item + text[close:])
        last = parent.children[-1]
        # Comments after the last item stay with it.
        at = max([last.end, *(comment.end() for comment in COMMENT.finditer(text, last.end, close))])
        if at > last.end or re.search(r"[\r\n]", text[parent.start : last.lead]):
            indent = self._indent(last.lead)
            item = newline + indent + name + self._dump(value, indent)
        else:
            item = f" {name}{json.dumps(value)}"
        return self._load(f"{text[: last.end]},{text[last.end : at]}{item}{text[at:]}")

    def _without(self, parent: Node, node: Node) -> str:
        text = self._text
        previous = next((child for child in reversed(parent.children) if child.end <= node.lead), None)
        rest = text[node.end :] if node.comma is None else text[node.end : node.comma] + text[node.comma + 1 :]
        if not previous:
            return text[: node.lead] + rest.lstrip(_SPACE)  # the next takes its place, below any blank line
        comments = list(COMMENT.finditer(text, previous.end, node.lead))
        start = max([len(text[: node.lead].rstrip(_SPACE)), *(comment.end() for comment in comments)])
        if comments and comments[-1][0].startswith("//") and not re.match(r"[ \t]*[\r\n]", rest):
            start = node.lead  # or the comment would swallow what follows
        if node.comma is None and previous.comma is not None:
            return text[: previous.comma] + text[previous.comma + 1 : start] + rest
        return text[:start] + rest

    def _nodes(self, path: Path) -> list[Node]:
        """The root, and as much of the way to `path` as exists."""
        nodes = [self._root] if self._root else []
        for step in path:
            if not nodes or not (child := nodes[-1].child(step)):
                break
            nodes.append(child)
        return nodes

    def _load(self, text: str) -> None:
        self._text = text
        self._root = parse(text, self.file, comments=self._comments)

    def _dump(self, value: object, indent: str) -> str:
        return json.dumps(value, indent=self._unit()).replace("\n", self._newline + indent)

    def _unit(self) -> str:
        first = self._root.children[0] if self._root and self._root.children else None
        return (first and self._indent(first.lead)) or "  "

    def _indent(self, at: int) -> str:
        line = self._text[max(self._text.rfind(end, 0, at) for end in "\r\n") + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]
