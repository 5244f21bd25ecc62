"""Markdown that speaks to an agent.

`read` is for CLAUDE.md, AGENTS.md and GEMINI.md, which hold for their folder. `read_rule_file` is for the rule files
of editors and other tools, and any other Markdown, whose front matter may say where and when they hold.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from memfiles.importers import (
    Found,
    Include,
    SourceFile,
    SourceNote,
    document,
    grouping,
    ignored,
    labelled_lessons,
    outline,
    pages,
    scopes,
    text_seed,
)
from memfiles.importers.document import Heading, Headings, MarkdownBlock
from memfiles.importers.firmness import LOWEST_CONFIDENCE
from memfiles.importers.lead_ins import LONG_LEAD_IN
from memfiles.importers.pages import Page
from memfiles.importers.split_notes import SplitNote
from memfiles.importers.splitter import split
from memfiles.notes import front_matter, markdown
from memfiles.notes.note import Content
from memfiles.notes.prose import statements, word_count

_INCLUDE = re.compile(r" {0,3}(?:[-*] )?@(\S+\.(?:md|mdc|markdown))\s*", re.IGNORECASE)
# A file in such a folder is about one topic.
_TOPIC_FOLDER = re.compile(r"(?:^|/)(?:rules|instructions|steering|\.clinerules)/")
# The keys by which Cursor, Windsurf and Kiro say when they load a file, with the values for "always" and "if asked".
_ALWAYS = {"alwaysapply": ("true", "yes"), "trigger": ("always_on",), "inclusion": ("always",)}
_ON_REQUEST = {"trigger": ("manual", "model_decision"), "inclusion": ("manual", "auto")}
# A longer first sentence is no title for a text without a heading.
_TITLE_CHARACTERS = 120
# A heading with nothing under it says something only if it is longer than this.
_TOPIC_WORDS = 3


def read(source: SourceFile) -> Iterator[Found]:
    """Yield the notes of a file that holds for its folder."""
    lines = ignored.lines_in_force(source, source.text)
    yield from _take_includes(source, lines)
    paths = scopes.of_instructions(source)
    most_notes = grouping.MOST_NOTES_FOR_FOLDER if paths else grouping.MOST_NOTES
    yield from read_lines(source, lines, paths, most_notes=most_notes)


def read_rule_file(source: SourceFile) -> Iterator[Found]:
    """Yield the notes of a file whose front matter may have globs, and a description of when it applies."""
    keys, body = front_matter.split(source.text, source.file)
    lines = ignored.lines_in_force(source, body)
    includes = _take_includes(source, lines)
    page = Page(source, keys, ignored.text_of(lines))
    globs = [] if _says(page, _ALWAYS) else scopes.globs_in(keys, source)
    paths, problems = scopes.of_rule_file(source, globs)
    yield from problems
    yield from includes
    if _is_on_request(page, has_globs=bool(globs)):
        yield from (replace(note, is_on_request=True) for note in _read_on_request(page, lines, paths))
        return
    has_one_topic = not paths and bool(_TOPIC_FOLDER.search(source.file))
    for note in read_lines(source, lines, paths, has_one_topic=has_one_topic):
        yield _with_context(replace(note, is_widened=bool(problems)), page.key("description"))


def read_lines(
    source: SourceFile,
    lines: list[str],
    paths: tuple[str, ...],
    conditions: Headings = (),
    *,
    has_one_topic: bool = False,
    most_notes: int = grouping.MOST_NOTES,
) -> list[SourceNote]:
    """Return the notes in a source's `lines`, which are blank where something was left out."""
    lines = list(lines)
    blocks = _blocks(lines)
    lessons = []
    for section in labelled_lessons.sections(blocks):
        lessons += labelled_lessons.take(section, lines, among_instructions=True)
    if lessons:
        blocks = _blocks(lines)
    notes = [note for note in split(blocks, conditions, has_one_topic=has_one_topic) if not _is_only_topic(note)]
    notes = grouping.grouped(notes, lines, blocks, is_scoped=bool(paths), most_notes=most_notes)
    written = source.text.split("\n")
    found = []
    for note in sorted(notes + lessons, key=lambda note: note.line):
        own = slice(note.line - 1, note.last_line or 0)
        # A comment in a rule's lines is no part of the note, so deleting them would lose it.
        last_line = note.last_line if lines[own] == written[own] else None
        found.append(replace(_source_note(note, paths, source), last_line=last_line))
    return found


def _blocks(lines: list[str]) -> list[MarkdownBlock]:
    """Return the blocks of some lines, without the markers of our own block, and with each MDX component as one."""
    blocks = outline.with_whole_components(document.parse("\n".join(lines)))
    return [block for block in blocks if not ignored.is_marker(block.text)]


def _take_includes(source: SourceFile, lines: list[str]) -> list[Include]:
    """Return the lines that pull in another file, and blank them."""
    includes = []
    for index, is_code in enumerate(markdown.fenced(lines)):
        include = _INCLUDE.fullmatch(lines[index])
        if include and not is_code:
            lines[index] = ""
            target = posixpath.join(posixpath.dirname(source.file), include[1])
            includes.append(Include(posixpath.normpath(target), index + 1))
    return includes


def _says(page: Page, values_by_key: Mapping[str, tuple[str, ...]]) -> bool:
    """Whether one of these keys has one of its values."""
    return any(page.key(name).lower() in values for name, values in values_by_key.items())


def _is_on_request(page: Page, *, has_globs: bool) -> bool:
    """Whether a file's tool loads it only when a person asks for it, or the agent finds that its description fits."""
    file = page.source.file
    if _says(page, _ON_REQUEST) or ".clinerules/workflows/" in file:
        return True
    if has_globs or _says(page, _ALWAYS):
        return False
    is_only_described = bool(page.key("description")) and file.endswith((".mdc", ".instructions.md"))
    return is_only_described or any(name in page.keys for name in _ALWAYS)


def _read_on_request(page: Page, lines: list[str], paths: tuple[str, ...]) -> Iterator[SourceNote]:
    """Yield one note for a file that is loaded on request. If it is a single rule, that ranks lowest."""
    description = page.key("description")
    is_short = 0 < len(description) <= LONG_LEAD_IN
    conditions = (Heading(description, "condition"),) if is_short else ()
    has_one_topic = not paths and bool(_TOPIC_FOLDER.search(page.source.file))
    notes = read_lines(page.source, lines, paths, conditions, has_one_topic=has_one_topic)
    if len(notes) == 1 and notes[0].content.confidence:
        content = replace(notes[0].content, confidence=LOWEST_CONFIDENCE)
        note = replace(notes[0], content=content, last_line=None)
        yield _with_context(note, "" if is_short else description)
    elif notes:
        heading, body = page.title_and_body()
        title = description if is_short else heading or page.name()
        context = heading if is_short else description
        content = Content(kind="memory", title=title, body=body, paths=paths, context=context or None)
        yield pages.note_of(content, notes[0].line)


def _with_context(note: SourceNote, context: str) -> SourceNote:
    """Return a note with its file's `context` before its own."""
    if not context:
        return note
    parts = filter(None, [context, note.content.context])
    return replace(note, content=replace(note.content, context=" › ".join(parts)))


def _is_only_topic(note: SplitNote) -> bool:
    """Whether a note is only a heading that names a topic, as is left when its text is moved or commented out."""
    _, _, heading = note.content.title.rpartition(" › ")
    return note.content.kind == "memory" and not note.content.body and word_count(heading) <= _TOPIC_WORDS


def _source_note(note: SplitNote, paths: tuple[str, ...], source: SourceFile) -> SourceNote:
    """Return a note for these paths. The same words without its topic, or without paths, would make it needless."""
    content = note.content
    seeds = []
    for title in dict.fromkeys([content.title, note.bare_title or content.title]):
        seeds.append(text_seed(title, content.body, paths))
        if paths:
            seeds.append(text_seed(title, content.body, ()))
    return SourceNote(
        content=replace(content, title=content.title or _fallback_title(content.body, source), paths=paths),
        line=note.line,
        seed=seeds[0],
        stem=note.bare_title or content.title or content.body,
        broader_seeds=tuple(seeds[1:]),
    )


def _fallback_title(body: str, source: SourceFile) -> str:
    """Return a title for a text that stands under no heading."""
    first = next(iter(statements(body)), "")
    if 0 < len(first) <= _TITLE_CHARACTERS:
        return first
    return f"From {source.file}"
