"""The merge driver for files that hold a block: the block as a set of lines, and the rest as text."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from memfiles.errors import InvalidFileError
from memfiles.push import markers
from memfiles.repo import files, git
from memfiles.repo.text import Saved

# Merging two versions of a block as sets of lines.
#
# A line that ends with `[id]` is a note. Every other line is part of the frame, and the notes below it are its
# section. Nothing else is assumed of the template.


_ID = re.compile(r"\[([^\[\]]+)\]\s*$")


@dataclass(frozen=True)
class _Note:
    line: str
    section: str


@dataclass
class _Block:
    notes: dict[str, _Note] = field(default_factory=dict)
    frame: list[str] = field(default_factory=lambda: [""])  # "" heads the notes that come before any frame
    blank_before: set[str] = field(default_factory=set)
    blank_after: set[str] = field(default_factory=set)
    regular: bool = True

    @property
    def headings(self) -> set[str]:
        return {note.section for note in self.notes.values()}


@dataclass(frozen=True)
class Merged:
    block: str
    clean: bool


def merge_line_sets(base: str, ours: str, theirs: str, marker_size: int = 7) -> Merged | None:
    """None if the blocks differ in more than their notes, and so are better merged as text."""
    if base == ours or theirs in (base, ours):
        return Merged(theirs if base == ours else ours, clean=True)
    old, left, right = blocks = _parse(base), _parse(ours), _parse(theirs)
    headings = old.headings | left.headings | right.headings
    wordings = {frozenset(block.frame) - headings for block in blocks}
    if len(wordings) == 3 or not all(block.regular for block in blocks):
        return None

    rivals = _rivals(old, left, right)
    either = {**left.notes, **right.notes}
    order = _weave(left.notes, right.notes, {id: note.line for id, note in either.items()})
    sections: dict[str, list[str]] = {}
    for id in order:
        if id not in rivals and (note := _survivor(id, old, left, right)):
            sections.setdefault(note.section, []).append(note.line)
    for section in {either[id].section for id in rivals}:
        ids = [id for id in order if id in rivals and either[id].section == section]
        sides = ([block.notes[id].line for id in ids if id in block.notes] for block in (left, right))
        sections.setdefault(section, []).extend(_conflict(*sides, size=marker_size))
    return Merged(_render(sections, old, left, right), clean=not rivals)


def _parse(text: str) -> _Block:
    block = _Block()
    previous = None
    for line in text.split("\n")[:-1]:
        if not line.strip():
            if previous != "" and (previous is None or not _ID.search(previous)):
                block.blank_after.add(block.frame[-1])
            previous = ""
            continue
        if match := _ID.search(line):
            block.regular &= match[1] not in block.notes
            block.notes[match[1]] = _Note(line, block.frame[-1])
        else:
            block.regular &= line not in block.frame
            block.frame.append(line)
            if previous == "":
                block.blank_before.add(line)
        previous = line
    return block


def _survivor(id: str, old: _Block, left: _Block, right: _Block) -> _Note | None:
    """A line that either side took out stays out, even if the other side reworded it."""
    before, ours, theirs = (block.notes.get(id) for block in (old, left, right))
    if before is None:
        return ours or theirs
    if ours is None or theirs is None:
        return None
    return _Note(
        theirs.line if ours.line == before.line else ours.line,
        theirs.section if ours.section == before.section else ours.section,
    )


def _rivals(old: _Block, left: _Block, right: _Block) -> set[str]:
    """The notes that a person must choose between."""
    rivals = set()
    for id in left.notes.keys() & right.notes.keys():
        before = old.notes[id].line if id in old.notes else None
        if len({before, left.notes[id].line, right.notes[id].line}) == 3:
            rivals.add(id)
    # Both sides took one line out and put different ones in its section: they superseded it differently.
    for section in {old.notes[id].section for id in old.notes.keys() - left.notes.keys() - right.notes.keys()}:
        ours, theirs = (
            {id for id in one.notes.keys() - old.notes.keys() - other.notes.keys() if one.notes[id].section == section}
            for one, other in ((left, right), (right, left))
        )
        if ours and theirs:
            rivals |= ours | theirs
    return rivals


def _weave(ours: Iterable[str], theirs: Iterable[str], texts: dict[str, str] | None = None) -> list[str]:
    """Both sequences in one. What the two sides put in the same place is ordered by its text."""
    woven, incoming = list(ours), list(theirs)
    shared = set(woven) & set(incoming)
    place = 0
    for key in incoming:
        if key in shared:
            place = woven.index(key) + 1
            continue
        while place < len(woven) and woven[place] not in shared:
            if texts and texts[woven[place]].lower() > texts[key].lower():
                break
            place += 1
        woven.insert(place, key)
        place += 1
    return woven


def _conflict(ours: list[str], theirs: list[str], *, size: int) -> list[str]:
    return [f"{'<' * size} ours", *ours, "=" * size, *theirs, f"{'>' * size} theirs"]


def _render(sections: dict[str, list[str]], old: _Block, left: _Block, right: _Block) -> str:
    headings = left.headings | right.headings
    lines: list[str] = []
    for frame in _weave(left.frame, right.frame):
        dropped = frame in old.frame and not (frame in left.frame and frame in right.frame)
        emptied = frame in headings and (frame.startswith("#") or frame.endswith(":"))
        if frame not in sections and (dropped or emptied):
            continue
        if frame in left.blank_before | right.blank_before and lines and lines[-1]:
            lines.append("")
        lines += [frame] if frame else []
        lines += [""] if frame in left.blank_after | right.blank_after else []
        lines += sections.get(frame, [])
    return "".join(f"{line}\n" for line in lines)


def merge(base: str, ours: str, theirs: str, marker_size: int) -> bool:
    """Merge three files into `ours`, as git asks of a driver. True if nothing is left to settle."""
    paths = [os.path.abspath(path) for path in (base, ours, theirs)]
    blocks_agree = _settle_blocks(paths, marker_size)
    text, text_agrees = git.merge_files(paths[0], paths[1], paths[2], marker_size)
    files.write(paths[1], text)
    return blocks_agree and text_agrees


def _settle_blocks(paths: list[str], marker_size: int) -> bool:
    """Give all three files the merged block, so that the text merge sees no change there."""
    try:
        versions = [Saved(files.read(path) or b"", path) for path in paths]
        blocks = [markers.extract(version.text, "") for version in versions]
    except InvalidFileError:
        return True
    base, ours, theirs = blocks
    if ours is None or theirs is None:
        return True
    merged = merge_line_sets(base or "", ours, theirs, marker_size)
    if merged is None:
        return True
    for path, version, block in zip(paths, versions, blocks, strict=True):
        if block is not None:
            files.write(path, version.encode(markers.splice(version.text, merged.block, path)))
    return merged.clean
