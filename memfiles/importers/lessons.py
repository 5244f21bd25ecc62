"""Files such as `tasks/lessons.md`, to which an agent adds an entry each time that it is corrected."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memfiles.importers import Found, SourceFile, document, firmness, ignored, labelled_lessons, pages, parts, scopes
from memfiles.importers.document import Heading, Headings, MarkdownBlock
from memfiles.importers.firmness import Firmness
from memfiles.importers.labelled_lessons import Section, date_in, title_in, without_date
from memfiles.importers.split_notes import SplitNote, are_over_examples, memory_note, path_of, rule_note
from memfiles.importers.splitter import split
from memfiles.notes import front_matter
from memfiles.notes.markdown import is_fence
from memfiles.notes.note import Content
from memfiles.notes.prose import sentences, word_count

# The heading of a section that says how to write an entry, or of an empty entry to copy.
_TEMPLATE = re.compile(
    r"(?i)(?:entry |lesson )?(?:template|format|schema)(?: for \w+ entries| \(.*\))?"
    r"|how to use(?: this \w+)?|.*YYYY-MM-DD.*"
)
# Under a shorter heading, a list is of several lessons on a topic.
_TITLE_WORDS = 4


def detect(source: SourceFile) -> bool:
    """Whether Markdown that could be anything has a labelled lesson in most of its sections."""
    if not document.is_markdown(source):
        return False
    lines = source.text.split("\n")
    sections = [section for section in labelled_lessons.sections(document.parse(source.text)) if section.above]
    with_lessons = [section for section in sections if labelled_lessons.take(section, lines)]
    return 2 * len(with_lessons) > sum(bool(section.blocks) for section in sections)


def read(source: SourceFile) -> Iterator[Found]:
    """Yield a note for each lesson, with its reason and its date."""
    _, body = front_matter.split(source.text, source.file)
    lines = ignored.lines_in_force(source, body)
    notes = []
    for section in labelled_lessons.sections(document.parse("\n".join(lines))):
        if section.heading and _is_about_entries(section) and _shows_labels(section):
            *_, last = section.heading, *section.blocks
            ignored.blank(lines, section.heading.line - 1, last.end - 1)
        else:
            notes += labelled_lessons.take(section, lines)
    sections = labelled_lessons.sections(document.parse("\n".join(lines)))
    has_entries_below = bool(notes) or sum(bool(section.blocks) for section in sections) > 1
    titles = [section for section in sections if section.heading and section.heading.level == 1]
    for section in sections:
        is_top = not section.heading or titles == [section]
        notes += _unlabelled(section, is_opening=is_top and has_entries_below)
    paths = scopes.of_page(source)
    for note in sorted(notes, key=lambda note: note.line):
        title = note.content.title or pages.Page(source, {}, "").name()
        yield pages.note_of(replace(note.content, title=title, paths=paths), note.line)


def _is_about_entries(section: Section) -> bool:
    """Whether a section's heading says that it tells how to write an entry."""
    return bool(section.heading and _TEMPLATE.fullmatch(Heading(section.heading.inner).label))


def _shows_labels(section: Section) -> bool:
    """Whether a section has the labels of a lesson, in a code block or not."""
    lines = [line for line in document.join(section.blocks).split("\n") if not is_fence(line)]
    return any(parts.section_for(part.label) for part in parts.labelled("\n".join(lines)))


def _unlabelled(section: Section, *, is_opening: bool) -> list[SplitNote]:
    """Return the lessons in a section that labels no mistake: the whole of it, or each of its items."""
    blocks = [block for block in section.blocks if block.kind != "divider" and not ignored.is_marker(block.text)]
    if not blocks:
        return []
    title = title_in(section.heading.inner) if section.heading else ""
    topics = tuple(Heading(title_in(heading.text) or _topic(heading)) for heading in section.headings)
    rule = _labelled_rule(blocks)
    is_about_file = _is_about_entries(section) or (is_opening and not any(block.items for block in blocks))
    if is_about_file:
        notes = [memory_note(section.headings, blocks, blocks[0].line)]
    elif rule or _is_one_lesson(title, blocks):
        notes = [_titled_lesson(topics[:-1], title or rule, blocks, has_rule=bool(rule))]
    else:
        notes = _listed_lessons(topics, blocks)
    return [_dated(note, date_in(section.headings)) for note in notes]


def _topic(heading: Heading) -> str:
    text, _ = without_date(heading.text)
    return text


def _labelled_rule(blocks: list[MarkdownBlock]) -> str:
    """Return the first sentence after a label such as "Rule:", if the blocks have just one."""
    labelled = parts.labelled(document.join(blocks))
    rules = [part.text for part in labelled if part.text and parts.section_for(part.label) == parts.FIX]
    if len(rules) != 1 or (blocks[0].items and not labelled[0].label):
        return ""
    first_sentence, _ = document.title_and_body(rules[0])
    return first_sentence


def _is_one_lesson(title: str, blocks: list[MarkdownBlock]) -> bool:
    """Whether a heading is the title of one lesson, and not the topic of several."""
    items = [item.inner for block in blocks for item in block.items]
    if not title or not items:
        return bool(title)
    if firmness.of_opening(title) >= Firmness.REQUIRES:
        return word_count(title) > 2
    is_sentence = word_count(title) >= _TITLE_WORDS
    return is_sentence and not (blocks[0].items and all(map(firmness.of, items)))


def _titled_lesson(topics: Headings, title: str, blocks: list[MarkdownBlock], *, has_rule: bool) -> SplitNote:
    """Return a lesson under its own title. It is a convention if it tells what to do."""
    texts = [item.inner for block in blocks for item in block.items]
    texts += [block.text for block in blocks if block.kind == "paragraph"]
    level = max(map(firmness.of, [title, *texts]))
    is_rule = has_rule or (level and not are_over_examples((*topics, Heading(title))))
    content = Content(
        kind="convention" if is_rule else "memory",
        title=_with_needed_topics(topics, title),
        body=document.join(blocks),
        context=path_of(topics) or None,
        confidence=firmness.confidence(level, title) if is_rule else None,
    )
    return SplitNote(content, blocks[0].line)


def _listed_lessons(topics: Headings, blocks: list[MarkdownBlock]) -> list[SplitNote]:
    """Return a note for each item that is an entry, and whatever the other blocks split into."""
    notes = []
    others = []
    for index, block in enumerate(blocks):
        has_lead_in = index > 0 and document.is_lead_in(blocks[index - 1])
        if has_lead_in or not block.items:
            others.append(block)
            continue
        notes += [_item_lesson(topics, item) for item in block.items if _is_entry(item)]
        left = tuple(item for item in block.items if not _is_entry(item))
        if left:
            # Lessons are numbered as they come, and are no steps.
            others.append(MarkdownBlock("bullets", "\n".join(item.text for item in left), left[0].line, items=left))
    return notes + split(others, topics)


def _is_entry(item: MarkdownBlock) -> bool:
    """Whether an item is a lesson even if it gives no order: it has a date, a bold title or a second sentence."""
    text, created = _without_date_in_first_line(item.inner)
    opening = next(iter(document.parse(text)), None)
    if not opening or opening.kind != "paragraph":
        return False
    if not created and opening.text != text and Heading(opening.text).is_binding and document.is_lead_in(opening):
        # It is a label such as "**Never:**" over lessons of its own.
        return False
    return bool(created) or text.startswith("**") or len(sentences(opening.text)) > 1


def _without_date_in_first_line(text: str) -> tuple[str, str | None]:
    first_line, newline, rest = text.partition("\n")
    first_line, created = without_date(first_line)
    return first_line + newline + rest, created


def _item_lesson(topics: Headings, item: MarkdownBlock) -> SplitNote:
    """Return an item as one lesson, which is a convention if it or its heading tells what to do."""
    text, created = _without_date_in_first_line(item.inner)
    opening, *under = document.parse(text)
    is_order = firmness.of(opening.text) or any(topic.makes_rules for topic in topics)
    if is_order and not are_over_examples(topics):
        return _dated(rule_note(topics, opening.text, under, item.line), created)
    title, body = document.title_and_body(text)
    content = Content(kind="memory", title=_with_needed_topics(topics, title), body=body, created=created)
    return SplitNote(content, item.line)


def _with_needed_topics(topics: Headings, title: str) -> str:
    """Return a title after headings such as "Never" or "Ideas", without which it would be taken for advice."""
    above = path_of(tuple(topic for topic in topics if topic.is_binding or topic.is_over_examples))
    return f"{above}: {title}" if above else title


def _dated(note: SplitNote, created: str | None) -> SplitNote:
    """Return a note with this date, unless it has one."""
    return replace(note, content=replace(note.content, created=note.content.created or created))
