"""The folder in which Claude Code keeps one person's memories: a file for each, and the index MEMORY.md."""

import posixpath
import re
import sys
from collections.abc import Iterator
from dataclasses import replace

from memfiles.importers import Found, SourceFile, SourceNote, document, firmness, ignored, instructions, pages, parts
from memfiles.importers.firmness import Firmness
from memfiles.importers.pages import Page
from memfiles.notes import front_matter
from memfiles.notes.note import Content
from memfiles.notes.prose import introduces

_INDEX = "MEMORY.md"
_TYPES = ("user", "feedback", "project", "reference")
# A line of the index that points to one of the files, and sums it up.
_POINTER = re.compile(
    r"\s*(?:[-*+] |\d+[.)] )?(?:See )?\**(?:\[[^\[\]]*\]\([^():]*\.md\)|`?[\w./-]+\.md`?|\[\[[^\[\]]+\]\])\**"
    r"(?:(?::| [—–-]| for| \().*|[.\s]*)"
)
_USER_AS_SUBJECT = re.compile(r"(?im)(?:^[^\w\n]*|: )(?:the user\b|user(?:'s| is| has| prefer| wants| likes| works))")
_HEADING_ABOUT_USER = re.compile(r"(?i)\b(?:user|about me|personal|profile|preferences?)\b")
_WIKILINK = re.compile(r"\[\[([\w.-]+)\]\]")


def detect(source: SourceFile) -> bool:
    """Whether a file is the index, or has the front matter of a memory."""
    if posixpath.basename(source.file) == _INDEX:
        return True
    if not document.is_markdown(source):
        return False
    keys, _ = front_matter.split(source.text, source.file)
    page = Page(source, keys, "")
    return _type(page) in _TYPES and bool(page.key("name") or page.key("description"))


def read(source: SourceFile) -> Iterator[Found]:
    """Yield a file's one note, which is private if it is about the user."""
    if posixpath.basename(source.file) == _INDEX:
        yield from _read_index(source)
        return
    page = pages.load(source)
    if not page.text:
        return
    created, problems = page.date("date", "created")
    yield from problems
    links = {"related": tuple(_WIKILINK.findall(page.text))}
    content = _content(replace(page, text=document.without_false_links(page.text)))
    description = page.key("description")
    context = None if description == content.title else description
    note = pages.note_of(replace(content, created=created, context=context or None, links=links))
    stem, _ = posixpath.splitext(posixpath.basename(source.file))
    if _type(page) == "user" or _USER_AS_SUBJECT.search(f"{description}\n{content.title}"):
        # It has no names, so no shared note links to its id, which is made of its words.
        yield replace(note, is_private=True)
    else:
        yield replace(note, names=(page.key("name") or stem, stem))


def _read_index(source: SourceFile) -> Iterator[Found]:
    """Yield the notes that are written in the index itself. Its pointers only repeat the other files."""
    _, body = front_matter.split(source.text, source.file)
    lines = ["" if _POINTER.fullmatch(line) else line for line in ignored.lines_in_force(source, body)]
    # Sections are never joined, since one about the user could end up in a shared note.
    for note in instructions.read_lines(source, lines, (), most_notes=sys.maxsize):
        if note.content.body or note.content.kind != "memory":
            yield replace(note, is_private=_is_about_user(note), last_line=None)


def _is_about_user(note: SourceNote) -> bool:
    """Whether a note of the index stands under a heading about the user, or speaks of the user."""
    content = note.content
    is_under_heading = _HEADING_ABOUT_USER.search(content.context or content.title)
    return bool(is_under_heading or _USER_AS_SUBJECT.search(f"{content.title}\n{content.body}"))


def _type(page: Page) -> str:
    """Return a memory's type, from its front matter or else from the start of its file's name."""
    metadata = page.keys.get("metadata")
    nested = metadata.get("type") if isinstance(metadata, dict) else None
    prefix, *_ = re.split(r"[-_.]", posixpath.basename(page.source.file))
    return str(page.key("type") or nested or prefix).lower()


def _content(page: Page) -> Content:
    """Return what a memory says. Feedback is a rule, or a correction if it labels a mistake and its fix."""
    heading, body = page.title_and_body()
    name = page.key("name")
    # A name may be a title, or only the file's name again.
    title = page.key("description") or heading or (name if " " in name else page.name())
    if heading not in (name, title):
        body = page.text
    found = parts.labelled(body)
    first_sentence, rest = document.title_and_body(body)
    level = firmness.of(first_sentence)
    if parts.is_correction(found):
        body = parts.correction_body(parts.with_story_as_mistake(found))
        confidence = firmness.confidence(max(level, Firmness.WARNS), title)
        return Content(kind="correction", title=title, body=body, confidence=confidence)
    is_untyped_rule = _type(page) not in _TYPES and level >= Firmness.WARNS
    if _type(page) != "feedback" and not is_untyped_rule:
        return Content(kind="memory", title=title, body=body)
    has_one_reason = sum(part.label.lower() == "why" for part in found) <= 1
    opens_with_paragraph = document.parse(page.text)[0].kind == "paragraph" and not introduces(first_sentence)
    if level and has_one_reason and opens_with_paragraph:
        title = first_sentence
        body = rest
    confidence = firmness.confidence(max(level, Firmness.INSTRUCTS), title)
    return Content(kind="convention", title=title, body=body, confidence=confidence)
