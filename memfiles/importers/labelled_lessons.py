"""Finding the lessons that label a mistake and its fix, in a file of lessons or among instructions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from memfiles.importers import document, firmness, ignored, parts
from memfiles.importers.document import Heading, Headings, MarkdownBlock
from memfiles.importers.firmness import Firmness
from memfiles.importers.parts import Part
from memfiles.importers.split_notes import SplitNote, are_over_examples, path_of
from memfiles.notes import dates
from memfiles.notes.note import Content
from memfiles.notes.prose import introduces, one_line, word_count

# What is left of a heading around its date, or before its title.
_AROUND_DATE = re.compile(r"(?i)\W*?(?:[\[(]|\*\*|date: ){0,3}\0(?:[\])]|\*\*){0,2}[\s:|—–-]*(?:\*\*\s)?")
_NUMBERING = re.compile(r"(?i)^(?:lesson|learning|mistake|entry|l)?[ #-]*\d*(?:[.:)]| [—–-]|$)\s*")
_PLACEHOLDER = re.compile(r"[\[<(][^\n]*[\]>)]|…|\.\.\.|")
_CELL_END = re.compile(r"(?<!\\)\|")
# Fewer words than this in a heading name a topic, and are no title for a lesson.
_TITLE_WORDS = 2


class Section(NamedTuple):
    """What stands between one real heading and the next. `heading` is None at the top of a file."""

    above: Headings
    heading: MarkdownBlock | None
    blocks: list[MarkdownBlock]

    @property
    def headings(self) -> Headings:
        """Those above it, and its own."""
        if not self.heading:
            return self.above
        return (*self.above, Heading(self.heading.inner))


@dataclass
class _Lesson:
    """Some parts, on the lines from `line` up to `end`."""

    line: int
    end: int
    parts: list[Part] = field(default_factory=list)
    title: str = ""


def sections(blocks: list[MarkdownBlock]) -> list[Section]:
    """Return a document's sections. A subheading such as `### Fix` starts none, but becomes a label in its parent's."""
    found = [Section((), None, [])]
    open_headings: list[MarkdownBlock] = []
    part_level = 0
    for index, block in enumerate(blocks):
        if block.kind != "heading" or (part_level and block.level >= part_level):
            found[-1].blocks.append(block)
        elif open_headings and block.level > open_headings[-1].level and _starts_parts(blocks, index):
            part_level = block.level
            found[-1].blocks.append(block)
        else:
            part_level = 0
            open_headings = [heading for heading in open_headings if heading.level < block.level]
            found.append(Section(tuple(Heading(heading.inner) for heading in open_headings), block, []))
            open_headings.append(block)
    return found


def take(section: Section, lines: list[str], *, among_instructions: bool = False) -> list[SplitNote]:
    """Return a section's lessons as corrections, and blank their `lines`."""
    lessons = [lesson for lesson in _candidates(section.blocks) if parts.is_correction(lesson.parts)]
    if among_instructions:
        lessons = [lesson for lesson in lessons if _is_beyond_doubt(lesson, section)]
    if len(lessons) == 1:
        _take_in_heading(lessons[0], section)
    notes = []
    for lesson in lessons:
        ignored.blank(lines, lesson.line - 1, lesson.end - 1)
        if not _PLACEHOLDER.fullmatch(parts.fix_of(lesson.parts)):
            notes.append(_correction(lesson, section.headings))
    return notes


def without_date(text: str) -> tuple[str, str | None]:
    """Return a heading or an item's first line without a date that opens or closes it, and that date."""
    written = document.DATE.search(text)
    created = _stamp(written[0]) if written else None
    if not written or not created:
        return text, None
    marked = f"{text[: written.start()]}\0{text[written.end() :]}"
    opening = _AROUND_DATE.match(marked)
    if opening:
        rest = marked[opening.end() :]
        # In "**2026-03-04: Title**" the bold goes on past the date.
        return "**" * (opening[0].count("**") % 2) + rest, created
    before, _, after = marked.partition("\0")
    if not after.strip("*)]. ") and before.rstrip().endswith(tuple("([—–-,|")):
        return before.rstrip("([—–-,| ") + after.lstrip(")]"), created
    return text, None


def date_in(headings: Headings) -> str | None:
    """Return the date in the nearest heading that has one."""
    written = [date for heading in reversed(headings) for date in document.DATE.findall(heading.text)]
    return next(filter(None, map(_stamp, written)), None)


def _stamp(written: str) -> str | None:
    """Return a date as a note has it, or None if it only looks like one."""
    try:
        return dates.read_stamp(written)
    except ValueError:
        return None


def title_in(heading: str) -> str:
    """Return a heading without its date and number, or the empty text if what is left could head any lesson."""
    text, _ = without_date(heading)
    title = Heading(_NUMBERING.sub("", Heading(text).label))
    is_general = title.is_generic or parts.section_for(title.label) or word_count(title.words) < _TITLE_WORDS
    return "" if is_general else title.label


def _starts_parts(blocks: list[MarkdownBlock], first: int) -> bool:
    """Whether the heading at `first` and those beside it are the labels of one correction."""
    labels = []
    for block in blocks[first:]:
        if 0 < block.level < blocks[first].level:
            break
        if block.level == blocks[first].level:
            labels.append(block.inner)
    known = [Part(label, label) for label in labels if parts.section_for(label) and ": " not in label]
    return 2 * len(known) >= len(labels) and parts.is_correction(known)


def _candidates(blocks: list[MarkdownBlock]) -> Iterator[_Lesson]:
    """Yield whatever has labelled parts: the subsections, or else each row, item and run of blocks."""
    subheadings = [block for block in blocks if block.kind == "heading"]
    if subheadings:
        labelled = blocks[blocks.index(subheadings[0]) :]
        yield _Lesson(labelled[0].line, labelled[-1].end, parts.under_headings(labelled, subheadings[0].level))
        return
    run = _Run()
    for block in blocks:
        for unit in block.items or (block,):
            own = parts.labelled(unit.inner or unit.text)
            alone = _lessons_within(unit, own)
            if alone or run.is_ended_by(unit, own):
                yield from run.lessons()
                run = _Run()
            if alone:
                yield from alone
            else:
                run.add(unit, own)
    yield from run.lessons()


def _lessons_within(unit: MarkdownBlock, own: list[Part]) -> list[_Lesson]:
    """Return the lessons of a table, or of an item that has all its `own` parts."""
    if unit.kind == "table":
        return list(_rows(unit))
    if unit.kind == "item" and parts.is_correction(own):
        return [_Lesson(unit.line, unit.end, own)]
    return []


class _Run:
    """Blocks and items in a row that may be one lesson, from a label or a bold title on."""

    def __init__(self) -> None:
        self._units: list[MarkdownBlock] = []
        self._labels: set[str] = set()
        self._has_fix = False
        # Whether its labels are items, so that an item without one is about something else.
        self._is_list = False

    def add(self, unit: MarkdownBlock, own: list[Part]) -> None:
        """Take a block or an item with its `own` parts, unless it would be the first and can't start a lesson."""
        can_start = _opening_label(own) or parts.is_correction(own) or document.is_bold(unit.text)
        if not self._units and not can_start:
            return
        if not self._labels:
            self._is_list = unit.kind == "item" and bool(_opening_label(own))
        self._units.append(unit)
        self._labels.update(part.label for part in own if part.label)
        self._has_fix |= any(parts.section_for(part.label) == parts.FIX for part in own)

    def is_ended_by(self, unit: MarkdownBlock, own: list[Part]) -> bool:
        """Whether a block or an item is no part of this lesson."""
        if not self._units:
            return False
        if _opening_label(own):
            return _opening_label(own) in self._labels
        if unit.kind == "divider" or document.is_bold(unit.text) or parts.is_correction(own):
            return True
        if self._is_list:
            return unit.kind != "code"
        last = self._units[-1]
        starts_list = unit.kind == "item" and last.kind != "item" and not introduces(last.text)
        return self._has_fix and starts_list

    def lessons(self) -> Iterator[_Lesson]:
        """Yield its lessons. A paragraph holds several if its first label comes again."""
        if not self._has_fix:
            return
        groups: list[list[Part]] = [[]]
        for part in parts.labelled(document.join_in_place(self._units)):
            first_label = next((earlier.label for earlier in groups[-1] if earlier.label), None)
            if part.label == first_label and parts.is_correction(groups[-1]):
                groups.append([])
            groups[-1].append(part)
        if not parts.is_correction(groups[-1]) and len(groups) > 1:
            # All of these lines are taken, so an unfinished lesson stays with the one before it.
            groups[-2:] = [groups[-2] + groups[-1]]
        for group in groups:
            yield _Lesson(self._units[0].line, self._units[-1].end, group)


def _opening_label(own: list[Part]) -> str:
    return own[0].label if own else ""


def _rows(table: MarkdownBlock) -> Iterator[_Lesson]:
    """Yield a table's rows, if its columns are a correction's parts and each row fills them."""
    header, _, *rows = [_cells(line) for line in table.text.split("\n")]
    found = [list(map(Part, header, cells)) for cells in rows]
    if all(map(parts.is_correction, found)):
        for row in found:
            yield _Lesson(table.line, table.end, row)


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in _CELL_END.split(row.strip().strip("|"))]


def _is_beyond_doubt(lesson: _Lesson, section: Section) -> bool:
    """Whether a lesson among instructions names its mistake, and is no sample of how to write one."""
    before = [block for block in section.blocks if block.end <= lesson.line]
    is_introduced = bool(before) and before[-1].kind == "paragraph" and introduces(before[-1].text)
    is_sample = is_introduced or are_over_examples(section.headings)
    labels = [part.label.lower() for part in parts.with_story_as_mistake(lesson.parts)]
    has_mistake = any(parts.section_for(label) == parts.TRIED and label != "wrong" for label in labels)
    return has_mistake and not is_sample


def _take_in_heading(lesson: _Lesson, section: Section) -> None:
    """Give a lesson its section's heading and opening paragraphs, if the section holds nothing else."""
    if not section.heading or (not section.above and section.heading.level == 1):
        return
    before = [block for block in section.blocks if block.line < lesson.line]
    after = [block for block in section.blocks if block.end > lesson.end and block.kind != "divider"]
    has_own_title = not lesson.parts[0].label and lesson.parts[0].text
    if after or has_own_title or any(block.items for block in before):
        return
    lesson.title = title_in(section.heading.inner)
    lesson.line = section.heading.line
    lesson.parts[:0] = parts.labelled(document.join(before))


def _correction(lesson: _Lesson, headings: Headings) -> SplitNote:
    """Return a lesson's note. Without a title of its own, it has the first sentence of its fix."""
    title = lesson.title
    created = None
    said = []
    for part in parts.with_story_as_mistake(lesson.parts):
        text, date = without_date(part.text) if part.label.lower() in ("", "date") else (part.text, None)
        created = created or date
        if not part.label and not title and text:
            title, text = document.title_and_body(text)
            title = Heading(title).label if document.is_bold(title) else title
        said.append(Part(part.label, text))
    fix, _ = document.title_and_body(parts.fix_of(said))
    title = one_line(title or fix)
    content = Content(
        kind="correction",
        title=title,
        body=parts.correction_body(said),
        created=created or date_in(headings),
        context=path_of(headings[:-1] if lesson.title else headings) or None,
        # A fix that was paid for is worth as much as a warning, however mildly it is put.
        confidence=firmness.confidence(max(firmness.of(fix), Firmness.WARNS), f"{title} {fix}"),
    )
    return SplitNote(content, lesson.line)
