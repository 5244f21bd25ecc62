"""Changing keys in YAML, line by line, so that everything else in the file stays byte for byte."""

import re
from collections.abc import Callable, Container, Mapping

from memfiles.errors import InvalidFileError
from memfiles.notes.compose import is_set
from memfiles.notes.front_matter import Key, key_name, read_header, read_keys, yaml_keys
from memfiles.notes.yaml_values import write_key, write_scalar
from memfiles.repo.text import Saved, lines_with_ends, with_lf


def edit_note(data: bytes, file: str, changes: Mapping[str, object]) -> bytes:
    """Set keys in a note's front matter. An empty value removes its key."""
    saved = Saved(data, file)
    header = read_header(with_lf(saved.text), file)
    lines = lines_with_ends(saved.text)
    if header.close is None:
        added = _apply([], {}, 0, changes, saved.newline, is_set)
        fence = ["---" + saved.newline] if added else []
        return saved.encode("".join([*fence, *added, *fence, *lines]))
    edited = "".join(_apply(lines, header.keys, header.close, changes, saved.newline, is_set))
    require_others_kept(header.keys, read_header(with_lf(edited), file).keys, changes, file)
    return saved.encode(edited)


def edit_yaml(data: bytes, file: str, changes: Mapping[str, object]) -> bytes:
    """Set keys in a YAML file. A mapping changes only the keys that it names, and None removes a key."""
    saved = Saved(data, file)
    lines = ended_lines(saved)
    keys = yaml_keys(lines, file)
    edited = _apply(lines, keys, len(lines), changes, saved.newline, lambda value: value is not None)
    require_others_kept(keys, yaml_keys(edited, file), changes, file)
    return saved.encode("".join(edited))


def ended_lines(saved: Saved) -> list[str]:
    """Each with its line end, the last one too."""
    return [line if line[-1] in "\r\n" else line + saved.newline for line in lines_with_ends(saved.text)]


def require_others_kept(old: dict[str, Key], new: dict[str, Key], changed: Container[str], file: str) -> None:
    """Where keys are indented unevenly, changing one can make its neighbour part of another."""
    for name in (*old, *new):
        if name not in changed and not (name in old and name in new and old[name].value == new[name].value):
            line = (old.get(name) or new[name]).start + 1
            raise InvalidFileError(file, line, "an edit would change this key too; start every key in the first column")


def _apply(
    lines: list[str],
    keys: dict[str, Key],
    end: int,
    changes: Mapping[str, object],
    newline: str,
    wanted: Callable[[object], bool],
    indent: str = "",
) -> list[str]:
    """New keys go in at line `end`. Old ones are changed from the bottom up, so that their lines hold."""
    lines = list(lines)
    indent = next((_indent(lines[key.start]) for key in keys.values()), indent)
    new = [(name, value) for name, value in changes.items() if name not in keys and wanted(value)]
    lines[end:end] = [line + newline for name, value in new for line in write_key(name, value, indent)]
    for name in sorted(changes.keys() & keys.keys(), key=lambda name: -keys[name].start):
        key, value = keys[name], changes[name]
        old = lines[key.start : key.end]
        lines[key.start : key.end] = _changed(old, key, value, newline, wanted) if wanted(value) else []
    return lines


def _changed(old: list[str], key: Key, value: object, newline: str, wanted: Callable[[object], bool]) -> list[str]:
    if (list(value) if isinstance(value, tuple) else value) == key.value:
        return old
    indent = _indent(old[0])
    in_lines = len(old) > 1 and re.search(r":\s*(?:#.*)?$", old[0].rstrip())
    if isinstance(value, Mapping) and isinstance(key.value, dict):
        if in_lines:
            keys = read_keys(["", *(line.rstrip("\r\n") for line in old[1:])], key.written)
            lines = _apply(old, keys, len(old), value, newline, wanted, indent + "  ")
            return lines if len(lines) > 1 else []
        value = {**{key_name(name): item for name, item in key.value.items()}, **value}
    elif isinstance(value, Mapping) and key_name(key.written) == "links":
        value = {"related": key.value, **value}  # A bare list is short for this.
    if isinstance(value, Mapping):
        value = {name: item for name, item in value.items() if wanted(item)}
        if not value:
            return []
    if in_lines and isinstance(value, list | tuple) and value and isinstance(key.value, list):
        places = [number for number, line in enumerate(old) if line.lstrip().startswith("- ")]
        if len(places) == len(key.value):
            return _changed_items(old, dict(zip(places, key.value, strict=True)), list(value), newline)
    new = write_key(key.written, value, indent)
    if comment := re.search(r"""(?<!\s)\s+#\s[^"']{0,500}$""", old[0].rstrip("\r\n")):
        new[0] += comment[0] if comment[0].strip() not in str(key.value) and key.written != "reason" else ""
    return [line + newline for line in new]


def _changed_items(old: list[str], items: Mapping[int, object], value: list[object], newline: str) -> list[str]:
    """Items that stay keep their lines. New ones take the places of those that go, then follow the last."""
    dash = _indent(old[min(items)]) + "- "
    added = [dash + write_scalar(item) + newline for item in value if item not in items.values()]
    lines = []
    for number, line in enumerate(old):
        if number not in items or items[number] in value:
            lines.append(line)
        elif added:
            lines.append(added.pop(0))
    return lines + added


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
