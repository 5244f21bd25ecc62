"""The notes that a document is split into, each with a title that can be read without the document."""

import re
from dataclasses import dataclass

from memfiles.importers import document, firmness
from memfiles.importers.document import Heading, Headings, MarkdownBlock
from memfiles.importers.firmness import Firmness
from memfiles.notes.note import Content
from memfiles.notes.prose import introduces, one_line, sentences

# A list or a command longer than this doesn't fit after its colon in a line of the block.
_LONG_LIST = 180


@dataclass(frozen=True)
class SplitNote:
    """A note from a document."""

    content: Content
    line: int
    # A rule's title without a subject that only its heading gave it.
    bare_title: str | None = None
    # The firmness of a rule's firmest sentence or heading.
    firmness: Firmness = Firmness.DESCRIBES
    # As in `SourceNote`.
    last_line: int | None = None


def rule_note(
    headings: Headings, text: str, under: list[MarkdownBlock], line: int, last_line: int | None = None
) -> SplitNote:
    """Return a convention that says the paragraph `text`, with the blocks `under` it as its body."""
    needed = _needed(headings)
    binding = tuple(heading for heading in needed if heading.is_binding)
    demand, explanation = _demand_and_explanation(text.removeprefix("[ ] "), binding)
    title = _title(needed, demand)
    imposed = [heading.imposes for heading in needed if heading.makes_rules]
    level = max([firmness.of_title(demand), *imposed])
    if is_incomplete(demand, under):
        level = Firmness.DESCRIBES
    content = Content(
        kind="convention",
        title=title,
        body=document.join_paragraphs(explanation, document.join(under)),
        context=path_of(headings) or None,
        confidence=firmness.confidence(level, title),
    )
    return SplitNote(content, line, _title(binding, demand), max([firmness.of(text), *imposed]), last_line)


def _demand_and_explanation(text: str, binding: Headings) -> tuple[str, str]:
    """Return a paragraph up to its firmest sentence, or to its first firm one if that is too long, and the rest."""
    levels = list(map(firmness.of, sentences(text)))
    # Whatever went into the body would lose its "Never", and a list must follow its colon directly.
    if any(heading.imposes for heading in binding) or not any(levels) or introduces(text):
        return one_line(text), ""
    firmest = levels.index(max(levels))
    demand, explanation = firmness.split_after_exceptions(text, firmest + 1)
    if len(demand) <= _LONG_LIST:
        return demand, explanation
    first_firm = next(index for index, level in enumerate(levels) if level)
    return firmness.split_after_exceptions(text, first_firm + 1)


def memory_note(headings: Headings, blocks: list[MarkdownBlock], line: int) -> SplitNote:
    """Return a memory that holds the blocks as they are. Its title is empty if there is no heading."""
    title = path_of(_needed(headings) or headings[-1:])
    context = path_of(headings)
    content = Content(
        kind="memory",
        title=title,
        body=document.join(blocks),
        context=None if context == title else context,
    )
    return SplitNote(content, line)


def _needed(headings: Headings) -> Headings:
    """Return the headings that a rule needs to stand alone: all that bind it, and those that name its subject.

    Any heading that isn't known to be empty of meaning is kept, so "Never" survives in a language that the
    vocabulary lacks. The file's title is kept only where nothing stands between it and the rule.
    """
    needed = []
    for heading in headings:
        is_distant_title = heading.role == "title" and heading is not headings[-1]
        names_subject = not heading.is_generic and not is_distant_title
        if heading.is_binding or names_subject:
            needed.append(heading)
    return tuple(needed)


def _title(headings: Headings, text: str) -> str:
    """Return a text with the headings before it, in as few words as keep the meaning."""
    labels: list[str] = []
    for heading in reversed(headings):
        label = heading.label if heading.is_binding else _subject(heading.label)
        said = " ".join([*labels, text])
        if label and (heading.is_binding or not _mentions(said, label)):
            labels.insert(0, label)
    if not labels:
        return text
    return f"{' › '.join(labels)}: {text}"


def _subject(label: str) -> str:
    """Return "Python" for "Python coding standards", and any other label as it is."""
    subject = firmness.SUBJECT.fullmatch(label)
    if not subject:
        return label
    in_english, in_cjk = subject.groups()
    return in_english or in_cjk


def _mentions(text: str, label: str) -> bool:
    as_word = rf"(?<![a-z]){re.escape(label.casefold())}(?![a-z])"
    return bool(re.search(as_word, text.casefold()))


def path_of(headings: Headings) -> str:
    """Return the headings' labels in a row, each once."""
    labels = [heading.label for heading in headings if heading.label]
    return " › ".join(dict.fromkeys(labels))


def nearest(headings: Headings) -> Heading:
    """Return the last heading, or an empty one."""
    return headings[-1] if headings else Heading("")


def are_over_examples(headings: Headings) -> bool:
    return any(heading.is_over_examples for heading in headings)


def is_incomplete(text: str, under: list[MarkdownBlock]) -> bool:
    """Whether the block could show a text only without what its colon introduces."""
    return introduces(text) and not (under and fits_after_colon(under[0]))


def fits_after_colon(block: MarkdownBlock) -> bool:
    return len(one_line(block.text)) <= _LONG_LIST
