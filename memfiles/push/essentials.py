"""What a line must keep however long it is: something to act on, and every limit on what it allows."""

import re

from memfiles.notes import fragments, markdown
from memfiles.notes.layout import name_of
from memfiles.notes.note import SOURCE_PREFIX, Note
from memfiles.notes.prose import cut, one_line, statements, word_count

# A title with no more words than this is a name or a heading, if a text follows it.
_HEADING_WORDS = 4
# What a line shows of a table, of code, or of a sentence that only describes.
_DESCRIPTION_CHARACTERS = 260
_CONDITION_WORDS = 10
_MOST_CODE_LINES = 4
_CLAUSE_END = re.compile(r"; | — ")

_ALLOWS = re.compile(
    r"(?i)\b(?:you (?:may|can)|may be|can be|allowed|permitted|feel free|(?:is|are|'s) (?:fine|ok|okay|safe))\b"
)
_LIMITS = re.compile(r"(?i)\b(?:only|unless|except|never|must|requires?|approval|permission|not|don't)\b")
_REFERS_BACK = re.compile(
    r"(?i)\b(?:do(?:ing)?|use|run) (?:this|that|so|it)\b|^\W*(?:this|that|it) (?:is only|is not|must|needs|requires)\b"
)
# Obsidian's embeds and callouts, and GitHub's alerts.
_EMBED_OR_CALLOUT = re.compile(r"!\[\[[^\[\]\n]*\]\]|(?m:^[> ]*\[!\w+\][+-]? *)")
_WIKILINK = re.compile(r"(?P<code>`[^`]*`)|\[\[(?P<name>\w[^\[\]|\n]*)(?:\|(?P<alias>[^\[\]\n]*))?\]\]")


def without_markup(text: str) -> str:
    """Return a text without what only an editor can show."""
    return _WIKILINK.sub(lambda link: link["code"] or link["alias"] or link["name"], _EMBED_OR_CALLOUT.sub("", text))


def title_and_body(note: Note) -> tuple[str, str]:
    """Return a note's title and body without markup. A file name with spaces is the title of one that has no other."""
    title = without_markup(note.title).lstrip("> ").strip()
    body = without_markup(note.body)
    name = name_of(note.file)
    is_first_line = note.body.lstrip("#- ").startswith(note.title)
    if " " in name and is_first_line:
        return name, body
    if is_first_line and title != note.title:
        # The line was a callout's title, or only markup.
        body = markdown.trim(without_markup(note.body.partition("\n")[2]))
    return title or next(iter(statements(body)), name), body


def is_only_a_name(note: Note, title: str) -> bool:
    """Whether a title says what a note is about, and nothing that an agent could act on."""
    if note.body:
        return note.kind in ("memory", "reflection") or bool(decision_in(note)) or word_count(title) <= _HEADING_WORDS
    was_empty_section = note.kind == "memory" and (note.source or "").startswith(SOURCE_PREFIX)
    return word_count(title) <= (_HEADING_WORDS if was_empty_section else 1)


def decision_in(note: Note) -> str:
    """Return the section in which a decision record says what was decided. Its title only names the topic."""
    found = markdown.sections(note.body) if note.kind == "decision" else {}
    return found.get("decision") or found.get("decision outcome", "")


def opening(body: str) -> str:
    """Return the start of a text that opens with no sentence, such as a table or a subheading, on one line."""
    return cut(flattened(body), _DESCRIPTION_CHARACTERS).rstrip(":;")


def flattened(body: str) -> str:
    """Return all of a text on one line, with its headings, items and rows apart."""
    pieces = []
    for line in fragments.unwrapped(body):
        _, heading = markdown.heading(line) or (0, "")
        if heading.lower() == "record":
            break
        if heading:
            pieces.append(f"{heading}:")
        elif re.search(r"\w", line) and not markdown.is_fence(line):
            piece = line.strip(" |>").removeprefix("- ").replace(" | ", ", ")
            pieces.append(piece if piece.endswith((".", ":", ";", "。")) else f"{piece};")
    return one_line(" ".join(pieces)).rstrip(";")


def shortened_description(sentence: str) -> str:
    """Return a long sentence that only describes up to the end of a clause or, if there is none in time, of a word."""
    if len(sentence) <= _DESCRIPTION_CHARACTERS or _LIMITS.search(sentence[_DESCRIPTION_CHARACTERS:]):
        return sentence
    ends = [
        end.start() for end in _CLAUSE_END.finditer(sentence, _DESCRIPTION_CHARACTERS // 2, _DESCRIPTION_CHARACTERS)
    ]
    if ends and not _LIMITS.search(sentence[ends[-1] :]):
        return f"{sentence[: ends[-1]]} …"
    return cut(sentence, _DESCRIPTION_CHARACTERS)


def without_long_code(sentence: str) -> str:
    """Return a sentence with only the first line of the long code that it introduces, since more is unreadable."""
    line_ends = [end.start() + 1 for end in re.finditer("` `", sentence)]
    if len(sentence) <= _DESCRIPTION_CHARACTERS or len(line_ends) < _MOST_CODE_LINES:
        return sentence
    return f"{sentence[: line_ends[0]]} …"


def limits_among(dropped: list[str], kept: str, *, is_rule: bool) -> list[str]:
    """Return those of the sentences that a line has no room for which restrict what it says.

    A condition can be put in any words, and in a rule it is most often a short last sentence.
    """
    from memfiles.importers.firmness import qualifies  # Its patterns are slow to compile, and most lines are whole.

    found = []
    for sentence in dropped:
        if qualifies(sentence) or (
            _LIMITS.search(sentence) and (_ALLOWS.search(kept) or _REFERS_BACK.search(sentence))
        ):
            found.append(sentence)
    if is_rule and dropped[-1] not in found and word_count(dropped[-1]) <= _CONDITION_WORDS:
        found.append(dropped[-1])
    return found
