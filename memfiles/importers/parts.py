"""The labelled parts of a lesson or a write-up, such as its mistake and its fix, and the correction that they make."""

import re
import textwrap
from functools import lru_cache
from typing import NamedTuple

from memfiles.importers import document, firmness
from memfiles.importers.document import MarkdownBlock
from memfiles.notes import markdown
from memfiles.notes.prose import introduces, one_line, word_count

TRIED = "Tried"
REASON = "Wrong because"
FIX = "Fix"

# The labels for each section of a correction. Where a text has several, the earliest here is taken.
_LABELS = {
    TRIED: (
        r"tried|what (?:i|we|was) tried|what (?:did not|didn't|doesn't) work|failed (?:attempts?|approach(?:es)?)",
        r"(?:the |my )?mistakes?(?: pattern| made)?|what (?:i|we) did(?: wrong)?|wrong|anti ?pattern",
    ),
    REASON: (
        r"wrong because|why it (?:failed|was wrong|happened)|(?:root )?cause",
        r"(?:the )?(?:problem|issue|bug|error)|what (?:went wrong|happened)|failure(?: mode)?",
        r"why|reason|symptoms?",
    ),
    FIX: (
        r"(?:the )?(?:fix|solution|resolution)|what worked|(?:what to )?do instead|instead|right|correct(?: approach)?",
        r"(?:prevention )?rule(?: added| going forward)?|lesson(?: learned)?|prevention|takeaway|next time",
        r"correction",
    ),
}
_PATTERNS = {section: [re.compile(labels) for labels in ranks] for section, ranks in _LABELS.items()}
# These say what happened. In a lesson that names no mistake, that is the mistake.
_STORY = re.compile(r"what (?:went wrong|happened)")

# A label opens a line or a sentence, and may be bold with its colon inside or outside.
_LABEL = re.compile(
    r"(?:^(?P<margin>[ >]*(?:[-*+] |\d+[.)] )?)[^\w\s*`]{0,2} ?|(?<=[.!;:)\]`]) +|(?<= [→—–|]) +)"
    r"(?P<bold>\*\*|__)?(?P<label>[^\W\d][\w'’ /-]{0,29}?)(?(bold)(?:[:：](?P=bold)|(?P=bold)[:：])|[:：])(?:\s+|$)"
)
# An attempt may be set in bold, or have its outcome after a dash.
_BEFORE_OUTCOME = re.compile(r"\*\*[^*]+\*\*(?=[:.]| [—–-])|(?:`[^`]*`|[^`])+?(?= (?:[—–→]|--?) )")


class Part(NamedTuple):
    """A label without its marks, and the text that it stands over. What comes before any label has an empty one."""

    label: str
    text: str


def section_for(label: str) -> str | None:
    """Return the section of a correction that a label stands for, if any."""
    return next((section for section in _PATTERNS if _rank(label, section) is not None), None)


def is_correction(parts: list[Part]) -> bool:
    """Whether some parts tell of something that went wrong, and of what to do about it."""
    mistakes = [part for part in parts if part.text and _name(part.label) not in ("why", "reason")]
    sections = {section_for(part.label) for part in mistakes}
    return FIX in sections and bool(sections & {TRIED, REASON})


def labelled(text: str) -> list[Part]:
    """Return a text in parts, cut at labels such as `**Mistake:**`. Any bold label that opens a line counts."""
    found: list[tuple[str, list[str]]] = [("", [])]
    # That of the last label to open a line. An unknown one that stands deeper belongs to that one's text.
    margin = None
    lines = text.split("\n")
    for line, is_code in zip(lines, markdown.fenced(lines), strict=True):
        spans = [] if is_code else list(markdown.code_spans(line))
        done = 0
        for label in () if is_code else _LABEL.finditer(line):
            opens_line = label["margin"] is not None
            is_level = opens_line and (margin is None or len(label["margin"]) <= margin)
            is_known = section_for(label["label"]) or _name(label["label"]) in ("date", "context")
            is_in_code = any(start <= label.start("label") < end for start, end in spans)
            if is_in_code or not (is_known or (label["bold"] and is_level)):
                continue
            if opens_line:
                margin = len(label["margin"])
            found[-1][1].append(line[done : label.start()].rstrip(" →—–|"))
            found.append((label["label"], []))
            done = label.end()
        found[-1][1].append(line[done:])
    parts = [Part(label, _tidied(part_lines)) for label, part_lines in found]
    return [part for part in parts if part.label or part.text]


def under_headings(blocks: list[MarkdownBlock], level: int) -> list[Part]:
    """Return some blocks in parts, cut at the headings of this level."""
    found: list[tuple[str, list[MarkdownBlock]]] = [("", [])]
    for block in blocks:
        if block.level == level:
            found.append((block.inner, []))
        elif block.kind != "divider":
            found[-1][1].append(block)
    return [Part(label, document.join(under)) for label, under in found if label or under]


def correction_body(parts: list[Part]) -> str:
    """Return the parts as sections, in their order. Those that a correction has a name for get that name."""
    names = {}
    for section in _PATTERNS:
        index = _best(parts, section)
        if index is not None:
            names[index] = section
    sections = []
    for index, part in enumerate(parts):
        name = names.get(index, part.label)
        if name == TRIED:
            sections += _tried_sections(part.text, has_reason=REASON in names.values())
        elif name and part.text:
            sections.append(f"## {name}\n{part.text}")
        elif part.text:
            sections.append(part.text)
    return document.join_paragraphs(*sections)


def with_story_as_mistake(parts: list[Part]) -> list[Part]:
    """Return a lesson's parts, where what happened is the mistake if no other part is."""
    if _best(parts, TRIED) is not None:
        return parts
    return [part._replace(label=TRIED) if _STORY.fullmatch(_name(part.label)) else part for part in parts]


def fix_of(parts: list[Part]) -> str:
    """Return the text that will be the fix, or the empty text."""
    index = _best(parts, FIX)
    return "" if index is None else parts[index].text


@lru_cache(maxsize=1024)
def _name(label: str) -> str:
    """Return a label in lower case, without its number, its marks and what follows a colon."""
    words, _, _ = firmness.without_asides(firmness.from_first_word(document.Heading(label).label)).partition(":")
    return markdown.section_name(words)


def _rank(label: str, section: str) -> int | None:
    """Return how well a label stands for a section, from 0 for the best, or None if it doesn't."""
    name = _name(label)
    return next((rank for rank, pattern in enumerate(_PATTERNS[section]) if pattern.fullmatch(name)), None)


def _best(parts: list[Part], section: str) -> int | None:
    """Return the index of the part that best stands for a section."""
    ranked = []
    for index, part in enumerate(parts):
        rank = _rank(part.label, section)
        if part.text and rank is not None:
            ranked.append((rank, index))
    return min(ranked)[1] if ranked else None


def _tidied(lines: list[str]) -> str:
    """Return a part's lines, of which the first followed its label, without the indent or quotation that held them."""
    first, *rest = lines or [""]
    below = textwrap.dedent("\n".join(rest))
    if not first.strip() and below.lstrip().startswith(">"):
        below = document.QUOTE_MARK.sub("", below)
    return markdown.trim(f"{first}\n{below}")


def _tried_sections(text: str, *, has_reason: bool) -> list[str]:
    """Return a Tried with only what was tried, since cues come from all that it names, and a section for the story."""
    blocks = document.parse(text)
    # To the cues, a list that opens with asterisks looks like code.
    whole = [f"## {TRIED}\n{document.without_bold(text) if blocks[0].items else text}"]
    if blocks[0].items or blocks[0].kind == "heading":
        attempts = [item.inner for item in blocks[0].items] or [block.inner for block in blocks if block.level]
        # Only a command or some code can be recognised when it comes again.
        tried = "\n".join(f"- {attempt}" for attempt in map(_attempt_in, attempts) if "`" in attempt)
        if one_line(tried) in ("", one_line(text)):
            return whole
        return [f"## {TRIED}\n{document.without_bold(tried)}", f"## Attempts\n{text}"]
    first_sentence, story = document.title_and_body(text)
    if introduces(first_sentence) or not story.strip() or blocks[0].kind != "paragraph":
        return whole
    return [f"## {TRIED}\n{first_sentence}", f"## {'What happened' if has_reason else REASON}\n{story.strip()}"]


def _attempt_in(item: str) -> str:
    """Return what an item says was tried, without what came of it."""
    first_sentence, _ = document.title_and_body(item)
    attempt = _BEFORE_OUTCOME.match(first_sentence)
    # "**Attempt 1**" is only a label.
    if attempt and ("`" in attempt[0] or word_count(attempt[0]) > 2):
        return attempt[0]
    return first_sentence
