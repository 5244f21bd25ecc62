"""A document's blocks as sections, which each know the headings above them."""

import re
from dataclasses import dataclass

from memfiles.importers import firmness, lead_ins
from memfiles.importers.document import Heading, Headings, MarkdownBlock, is_bold, join_in_place
from memfiles.importers.firmness import Firmness, plain
from memfiles.notes.prose import word_count

_TAG_NAME = re.compile(r"\s*</?([\w.-]+)")
_INLINE_COMPONENT = re.compile(r"\s*<([A-Z][a-z]\w*)[\s>].*</\1>")

# Markdown's headings have levels 1 to 6. What people write in their place ranks below them.
_BOLD_LEVEL = 7
_LABEL_LEVEL = 8
# The level of a bold line or a label that stands directly above another, and governs it.
_GOVERNING_LEVEL = _BOLD_LEVEL - 1
# A paragraph that is longer than this is not written in place of a heading.
_HEADING_WORDS = 8
_HEADING_CHARACTERS = 60


@dataclass(frozen=True)
class DocumentSection:
    """The blocks between one heading and the next. There are none if the heading has nothing under it."""

    headings: Headings
    blocks: list[MarkdownBlock]
    line: int


def sections(blocks: list[MarkdownBlock], *, has_one_topic: bool) -> list[DocumentSection]:
    """Return a document's sections in order.

    A sole top heading names the project, unless the file `has_one_topic`, as `rules/testing.md` does.
    """
    top_headings = [block for block in blocks if block.level == 1]
    tags = _paired_tags(blocks)
    builder = _SectionBuilder()
    for index, block in enumerate(blocks):
        following = blocks[index + 1] if index + 1 < len(blocks) else None
        level = _heading_level(block, following)
        if index in tags and _is_closing_tag(block):
            builder.close_tag(block, tags[index])
        elif index in tags:
            builder.open_tag(block, tags[index])
        elif level:
            is_title = not has_one_topic and top_headings == [block]
            builder.add_heading(block, level, "title" if is_title else "topic")
        elif block.kind != "divider":
            builder.add_text(block)
    return builder.finish()


@dataclass(frozen=True)
class _OpenHeading:
    """A heading that is in force. A tag has level 0: only its closing tag ends it, and no heading inside it."""

    heading: Heading
    level: int
    tag: str = ""


class _SectionBuilder:
    """Is given a document's blocks in order, and keeps track of the headings that are in force."""

    def __init__(self) -> None:
        self._sections: list[DocumentSection] = []
        self._open: list[_OpenHeading] = []
        self._blocks: list[MarkdownBlock] = []
        self._line = 1
        self._is_right_after_heading = False

    def add_text(self, block: MarkdownBlock) -> None:
        self._blocks.append(block)
        self._is_right_after_heading = False

    def open_tag(self, block: MarkdownBlock, name: str) -> None:
        self._end_section(0)
        heading = Heading(re.sub(r"[<>_-]", " ", block.text), "title", is_marked=True)
        self._open.append(_OpenHeading(heading, 0, name))
        self._start_section(block, has_heading=False)

    def close_tag(self, block: MarkdownBlock, name: str) -> None:
        self._end_section(1)
        while self._open.pop().tag != name:
            pass
        self._start_section(block, has_heading=False)

    def add_heading(self, block: MarkdownBlock, level: int, role: str) -> None:
        # "Never:" directly above "Git:" governs it, though they look alike.
        is_governed = self._is_right_after_heading and level >= _BOLD_LEVEL and self._open[-1].heading.is_binding
        if is_governed:
            above = self._open.pop()
            self._open.append(_OpenHeading(above.heading, min(above.level, _GOVERNING_LEVEL)))
        self._end_section(level)
        self._open_lead_in(level)
        heading = Heading(block.inner or block.text.strip("# "), role, is_marked=block.kind == "heading")
        new = _OpenHeading(heading, level)
        while self._open and _is_ended_by(self._open[-1], new, is_governed=is_governed):
            self._open.pop()
        self._open.append(new)
        self._start_section(block, has_heading=True)

    def finish(self) -> list[DocumentSection]:
        self._end_section(1)
        return self._sections

    def _open_lead_in(self, level: int) -> None:
        """Keep a last paragraph such as "Never do these:" in force over the deeper headings that follow it."""
        lead_in = lead_ins.over_subsections(self._blocks[-1]) if self._blocks else None
        if not lead_in:
            return
        if not self._open:
            self._open.append(_OpenHeading(lead_in, level - 1))
        elif level > self._open[-1].level:
            self._open.append(_OpenHeading(lead_in, self._open[-1].level))

    def _start_section(self, block: MarkdownBlock, *, has_heading: bool) -> None:
        self._blocks = []
        self._line = block.line
        self._is_right_after_heading = has_heading

    def _end_section(self, next_level: int) -> None:
        """Keep the section if it has text, or if its heading will have nothing under it at all."""
        is_empty_heading = self._is_right_after_heading and 0 < next_level <= self._open[-1].level
        if self._blocks or is_empty_heading:
            headings = tuple(entry.heading for entry in self._open)
            self._sections.append(DocumentSection(headings, self._blocks, self._line))


def _is_ended_by(old: _OpenHeading, new: _OpenHeading, *, is_governed: bool) -> bool:
    if old.tag:
        return False
    if old.level >= new.level:
        return True
    if is_governed or old.level != _GOVERNING_LEVEL:
        return False
    # One governing label gives way to the next: "Always" ends "Never".
    return bool(old.heading.imposes and new.heading.imposes)


def _heading_level(block: MarkdownBlock, following: MarkdownBlock | None) -> int:
    """Return a block's level as a heading, or 0 if it isn't one and isn't written in place of one."""
    if block.kind != "paragraph" or following is None or following.kind == "heading":
        return block.level
    text = plain(block.text)
    is_long = word_count(text) > _HEADING_WORDS or len(text) > _HEADING_CHARACTERS
    if is_long or "\n" in block.text or text.endswith((".", "!", "。")):
        return 0
    has_colon = text.endswith((":", "："))
    if is_bold(block.text):
        is_sentence = not has_colon and word_count(text) > 2
        is_rule = is_sentence and firmness.of_opening(text) >= Firmness.WARNS
        return 0 if is_rule and not following.items else _BOLD_LEVEL
    if has_colon and following.kind == "paragraph":
        return _LABEL_LEVEL
    return 0


def with_whole_components(blocks: list[MarkdownBlock]) -> list[MarkdownBlock]:
    """Return the blocks with one for each MDX component, such as `<Warning>`. In a guide, its text is a sample."""
    tags = _paired_tags(blocks, of_components=True)
    merged = []
    inside: list[MarkdownBlock] = []
    depth = 0
    for index, block in enumerate(blocks):
        inside.append(block)
        if index in tags:
            depth += -1 if _is_closing_tag(block) else 1
        if depth:
            continue
        if len(inside) > 1 or _INLINE_COMPONENT.match(block.text):
            merged.append(MarkdownBlock("other", join_in_place(inside), inside[0].line))
        else:
            merged.append(block)
        inside = []
    return merged


def _paired_tags(blocks: list[MarkdownBlock], *, of_components: bool = False) -> dict[int, str]:
    """Return the names of the tags that open and close properly, by their index in `blocks`."""
    paired = {}
    open_names: list[str] = []
    open_indexes: list[int] = []
    for index, block in enumerate(blocks):
        name = _tag_name(block)
        if not name or _is_component(name) != of_components:
            continue
        if not _is_closing_tag(block):
            open_names.append(name)
            open_indexes.append(index)
        elif name in open_names:
            # Whatever was opened inside it and is still open has no pair.
            while open_names.pop() != name:
                open_indexes.pop()
            paired[open_indexes.pop()] = name
            paired[index] = name
    return paired


def _tag_name(block: MarkdownBlock) -> str:
    """Return a tag's name, or the empty text for any other block."""
    tag = _TAG_NAME.match(block.text)
    return tag[1] if tag and block.kind == "tag" else ""


def _is_component(name: str) -> bool:
    """Whether a tag's name is capitalised, as that of an MDX component is, but not `RULES` or `Rules`."""
    is_about_rules = firmness.GENERIC.fullmatch(name)
    return name[0].isupper() and not name.isupper() and not is_about_rules


def _is_closing_tag(block: MarkdownBlock) -> bool:
    return block.text.lstrip().startswith("</")
