"""Changing keys in a note or a config, line by line, so that everything else in the file stays byte for byte."""

import re
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass

from memfiles.errors import InvalidFileError
from memfiles.notes.compose import is_set, write_key, write_scalar
from memfiles.notes.config import Pin, usable_pins
from memfiles.notes.front_matter import (
    PROSE_KEYS,
    Key,
    Value,
    key_name,
    read_header,
    read_keys,
    single_quoted,
    yaml_keys,
)
from memfiles.repo.text import Saved, lines_with_ends, with_lf

# The end of a key's first line, where the value is on the lines below.
_NOTHING_AFTER_COLON = re.compile(r":\s*(?:#.*)?$")
_TRAILING_COMMENT = re.compile(r"""(?<!\s)\s+#\s[^"']{0,500}$""")


def edit_note(data: bytes, file: str, changes: Mapping[str, object]) -> bytes:
    """Set keys in a note's front matter. An empty value removes its key."""
    saved = Saved(data, file)
    header = read_header(with_lf(saved.text), file)
    editor = _KeyEditor(saved.newline, is_written=is_set)
    if header.close is None:
        added = "".join(editor.apply([], {}, changes, end=0))
        if added:
            boundary = "---" + saved.newline
            added = boundary + added + boundary
        return saved.encode(added + saved.text)
    lines = editor.apply(lines_with_ends(saved.text), header.keys, changes, end=header.close)
    edited = "".join(lines)
    _require_others_kept(header.keys, read_header(with_lf(edited), file).keys, changes, file)
    return saved.encode(edited)


def edit_yaml(data: bytes, file: str, changes: Mapping[str, object]) -> bytes:
    """Set keys in a YAML file. A mapping changes only the keys that it names, and None removes a key."""
    saved = Saved(data, file)
    lines = _ended_lines(saved)
    keys = yaml_keys(lines, file)
    editor = _KeyEditor(saved.newline, is_written=lambda _, value: value is not None)
    edited = editor.apply(lines, keys, changes, end=len(lines))
    _require_others_kept(keys, yaml_keys(edited, file), changes, file)
    return saved.encode("".join(edited))


def editable_pins(data: bytes, file: str) -> tuple[Pin, ...]:
    """Return a config's packs for an edit, which must understand every entry. Raises InvalidFileError otherwise."""
    lines = _ended_lines(Saved(data, file))
    key = yaml_keys(lines, file).get("packs")
    if not key or not key.value:
        return ()
    pins, problems = usable_pins(key.value, file, key.start + 1)
    for problem in problems:
        if problem.is_error:
            raise InvalidFileError(file, problem.line, problem.message)
    return pins


def with_pins(data: bytes, file: str, pins: Sequence[Pin]) -> bytes:
    """Return a config that lists these packs. An entry that stays keeps its lines, so moving a pin changes one."""
    saved = Saved(data, file)
    lines = _ended_lines(saved)
    keys = yaml_keys(lines, file)
    key = keys.get("packs") or Key("packs", None, len(lines), len(lines))
    old_lines = lines[key.start : key.end]
    lines[key.start : key.end] = _packs_lines(old_lines, editable_pins(data, file), pins, saved.newline)

    edited = yaml_keys(lines, file)
    _require_others_kept(keys, edited, ["packs"], file)
    written: tuple[Pin, ...] = ()
    if "packs" in edited:
        written, _ = usable_pins(edited["packs"].value, file, 1)
    if written != tuple(pins):
        raise InvalidFileError(file, key.start + 1, "packs can't be edited as written; put each key on its own line")
    return saved.encode("".join(lines))


@dataclass(frozen=True)
class _KeyEditor:
    """Changes keys in lines of YAML. A value for which `is_written` is false removes its key."""

    newline: str
    is_written: Callable[[str, object], bool]

    def apply(
        self,
        lines: list[str],
        keys: dict[str, Key],
        changes: Mapping[str, object],
        *,
        end: int,
        indent: str = "",
    ) -> list[str]:
        """Return the changed lines. New keys go in at line `end`, indented as the first key is, or by `indent`."""
        old_keys = list(keys.values())
        if old_keys:
            indent = _indent(lines[old_keys[0].start])
        added = []
        for name, value in changes.items():
            if name not in keys and self.is_written(name, value):
                added += write_key(name, value, indent)
        lines = lines[:end] + self._ended(added) + lines[end:]
        # From the bottom up, so that the keys above stay on their lines.
        for name, key in reversed(keys.items()):
            if name in changes:
                old = lines[key.start : key.end]
                lines[key.start : key.end] = self._changed_key(old, key, changes[name])
        return lines

    def _changed_key(self, old: list[str], key: Key, value: object) -> list[str]:
        """Return the lines that take the place of a key's `old` ones."""
        if not self.is_written(key.written.lower(), value):
            return []
        if isinstance(value, tuple):
            value = list(value)
        if value == key.value:
            return old
        if isinstance(value, Mapping):
            return self._changed_mapping(old, key, value)
        if value and isinstance(value, list) and isinstance(key.value, list) and _has_value_below(old):
            starts = _item_starts(old)
            if len(starts) == len(key.value):
                items = dict(zip(starts, key.value, strict=True))
                return self._changed_list(old, items, value)
        return self._rewritten(old, key, value)

    def _changed_mapping(self, old: list[str], key: Key, changes: Mapping[str, object]) -> list[str]:
        """Return a key's lines with only the named keys below it changed. With none left, the key goes too."""
        if isinstance(key.value, dict) and _has_value_below(old):
            below = [line.rstrip("\r\n") for line in old[1:]]
            keys = read_keys(below, key.written, first=1)
            lines = self.apply(old, keys, changes, end=len(old), indent=_indent(old[0]) + "  ")
            return lines if len(lines) > 1 else []
        merged: dict[str, object] = {}
        if isinstance(key.value, dict):
            merged = {key_name(name): item for name, item in key.value.items()}
        elif key_name(key.written) == "links":
            merged = {"related": key.value}  # A bare list is short for this.
        merged.update(changes)
        kept = {name: item for name, item in merged.items() if self.is_written(name, item)}
        if not kept:
            return []
        return self._rewritten(old, key, kept)

    def _changed_list(self, old: list[str], items_by_line: dict[int, Value], value: list[object]) -> list[str]:
        """Return a list's lines. Items that stay keep theirs. New ones replace those that go, then follow the last."""
        indent = _indent(old[min(items_by_line)])
        added = []
        for item in value:
            if item not in items_by_line.values():
                added.append(f"{indent}- {write_scalar(item)}{self.newline}")
        lines = []
        for number, line in enumerate(old):
            if number not in items_by_line or items_by_line[number] in value:
                lines.append(line)
            elif added:
                lines.append(added.pop(0))
        return lines + added

    def _rewritten(self, old: list[str], key: Key, value: object) -> list[str]:
        """Return a key's lines written afresh, with the comment that its first line had."""
        indent = _indent(old[0])
        lines = write_key(key.written, value, indent)
        comment = _TRAILING_COMMENT.search(old[0].rstrip("\r\n"))
        if comment and comment[0].strip() not in str(key.value):
            # After prose that is not in quotes, the comment would read back as part of the value.
            if key_name(key.written) in PROSE_KEYS and write_scalar(value) == value:
                lines = [f"{indent}{key.written}: {single_quoted(str(value))}"]
            lines[0] += comment[0]
        return self._ended(lines)

    def _ended(self, lines: list[str]) -> list[str]:
        return [line + self.newline for line in lines]


def _packs_lines(old_lines: list[str], old_pins: Sequence[Pin], pins: Sequence[Pin], newline: str) -> list[str]:
    """Return the lines of the `packs` key for these pins."""
    if not pins:
        return []
    lines = [f"packs:{newline}"]
    indent = "  "
    old_entries = {}
    starts = _item_starts(old_lines)
    if starts and len(starts) == len(old_pins):
        lines = old_lines[: starts[0]]
        indent = _indent(old_lines[starts[0]])
        ends = [*starts[1:], len(old_lines)]
        for pin, start, end in zip(old_pins, starts, ends, strict=True):
            old_entries[pin.name] = (pin.commit, old_lines[start:end])
    for pin in pins:
        if pin.name in old_entries:
            old_commit, entry = old_entries[pin.name]
            lines += [re.sub(f"(?i){old_commit}", pin.commit, line) for line in entry]
        else:
            lines += [indent + line + newline for line in _pack_entry(pin)]
    return lines


def _pack_entry(pin: Pin) -> list[str]:
    lines = [
        f"- name: {write_scalar(pin.name)}",
        f"  url: {write_scalar(pin.url)}",
        f"  commit: '{pin.commit}'",
    ]
    if pin.guards:
        lines.append("  guards: true")
    return lines


def _require_others_kept(old: dict[str, Key], new: dict[str, Key], changed: Container[str], file: str) -> None:
    """Raise InvalidFileError if an edit has changed a key that it was not meant to.

    Where keys are indented unevenly, changing one can make its neighbour part of another.
    """
    for name in (*old, *new):
        is_kept = name in old and name in new and old[name].value == new[name].value
        if not is_kept and name not in changed:
            key = old.get(name) or new[name]
            problem = "an edit would change this key too; start every key in the first column"
            raise InvalidFileError(file, key.start + 1, problem)


def _ended_lines(saved: Saved) -> list[str]:
    """Return a file's lines, each with its line end, the last one too."""
    lines = lines_with_ends(saved.text)
    if lines and not lines[-1].endswith(("\r", "\n")):
        lines[-1] += saved.newline
    return lines


def _has_value_below(lines: list[str]) -> bool:
    return len(lines) > 1 and bool(_NOTHING_AFTER_COLON.search(lines[0].rstrip()))


def _item_starts(lines: list[str]) -> list[int]:
    return [number for number, line in enumerate(lines) if line.lstrip().startswith("- ")]


def _indent(line: str) -> str:
    return line.removesuffix(line.lstrip())
