"""A Markdown document as blocks, and what a heading says of the text under it.

Every block keeps its source text, so that no line is dropped or reworded.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from memfiles.importers import SourceFile, firmness
from memfiles.importers.firmness import Firmness, plain
from memfiles.notes import dates, markdown, prose
from memfiles.notes.prose import word_count

_KINDS = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "bullet_list_open": "bullets",
    "ordered_list_open": "numbers",
    "blockquote_open": "quote",
    "table_open": "table",
    "fence": "code",
    "code_block": "code",
    "html_block": "comment",
    "tag": "tag",
    "hr": "divider",
}
_MARKDOWN_NAME = re.compile(r"(?i)(?:\.(?:md|mdc|mdx|markdown|txt)|rules|(?:^|/)[^./]+)$")
_TAG = re.compile(r"</?[A-Za-z][\w.-]*(\s[^<>]*)?>")
QUOTE_MARK = re.compile(r"(?m)^ *> ?")
_BOLD_LINE = re.compile(r"[^\w*_]{0,4}(\*\*|__)((?!\1).)+\1[:：]?")
_LIST_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])(?:[ \t]+|$)")
_MARGIN = re.compile(r"^\s*(?:(?:[-*+•]|#{1,6}|\d+[.)])\s+)?")
_TYPED_BULLET = re.compile(r"^( *)[•・●▪◦] ?(?=\S)", re.MULTILINE)
# Pasted text has no-break and full-width spaces.
PLAIN_SPACES = str.maketrans("\u00a0\u3000", "  ")
# What is before it makes a mulch record's id, so it can't follow `notes/markdown.py` in taking `~~~` for a fence.
_PARAGRAPH_END = re.compile(r"(?=\n\s*(?:\n|[-*+] |\d+[.)] |```|\||#))")
_BOLD_WORDS = re.compile(r"\*\*(?=\S)([^*`]+)\*\*")
_EMOJI_OR_NUMBER = re.compile(r"^(?:[\U0001F300-\U0001F6AA\U0001F6AC-\U0001FAFF\uFE0F\u200D✨⚡⚙\s]|\d+[.)] )+")
_ADDRESSES_READER = re.compile(r"(?i)\b(you|must|should|to (do|avoid))\b")
_CODE_OR_BRACKETS = re.compile(r"(?P<code>`[^`]*`)|\[\[(?!mx-)[\w.-]+\]\]")
_MONTH = "(?:" + "|".join(month[:3] for month in dates.MONTHS) + ")[a-z]*"
DATE = re.compile(
    r"(?i)\d{4}[-/.]\d\d?[-/.]\d\d?(?:[T ]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?)?"
    rf"|\b(?:{_MONTH} \d\d?,?|\d\d? {_MONTH}) \d{{4}}"
)
_LETTER = re.compile(r"[^\W\d]")


@dataclass(frozen=True)
class MarkdownBlock:
    """`kind` is `item`, `other` or a value of `_KINDS`. `inner` is a heading or item without its marks."""

    kind: str
    text: str
    line: int
    inner: str = ""
    level: int = 0
    items: tuple["MarkdownBlock", ...] = ()

    @property
    def end(self) -> int:
        """The line after the block."""
        return self.line + self.text.count("\n") + 1


@dataclass(frozen=True)
class Heading:
    """What stands over a rule: a heading, a bold line, a tag, or the sentence that leads into its list.

    `role` is `topic`, `title` (of the whole file) or `condition` (under which the file applies).
    """

    text: str
    role: str = "topic"
    # Whether it is a real heading or a tag. With nothing left under it, any other would govern whatever came next.
    is_marked: bool = False

    @cached_property
    def label(self) -> str:
        """The text as it is written before a rule."""
        text = without_bold(prose.one_line(self.text))
        return _EMOJI_OR_NUMBER.sub("", text).rstrip(":：.。 ")

    @cached_property
    def words(self) -> str:
        """The label as plain text. "Do's and don'ts" is left out, since it forbids nothing."""
        return firmness.BOTH_WAYS.sub("", firmness.without_false_orders(plain(self.label)))

    @cached_property
    def imposes(self) -> Firmness:
        """The firmness that it gives to whatever is listed under it, as `Never` does."""
        if firmness.FORBIDDING.search(self.words):
            return Firmness.FORBIDS
        if firmness.REQUIRING.search(self.words):
            return Firmness.REQUIRES
        return Firmness.DESCRIBES

    @property
    def makes_rules(self) -> bool:
        """Whether its items are rules whatever they say: `Never`, but not `Files that are not published`."""
        if not self.imposes or self.is_over_examples:
            return False
        text = firmness.from_first_word(self.label)
        if word_count(text) <= 3 or firmness.of_opening(text) >= Firmness.WARNS:
            return True
        return bool(_ADDRESSES_READER.search(text) or firmness.BAN.search(text))

    @property
    def is_binding(self) -> bool:
        """Whether leaving it out could change what a rule means, however far above the rule it stands."""
        if self.role == "condition" or self.imposes:
            return True
        return bool(firmness.CONDITIONAL.search(self.words))

    @property
    def is_generic(self) -> bool:
        """Whether it says nothing about where a rule applies, as `General guidelines` doesn't."""
        if self.is_binding:
            return False
        other_words = firmness.GENERIC.sub("", self.words)
        return bool(firmness.FILE_NAME.match(self.words)) or not _LETTER.search(other_words)

    @property
    def is_over_examples(self) -> bool:
        """Whether what stands under it is shown or discussed, and not asked for."""
        own_words = firmness.without_asides(self.words)
        return self.role != "title" and bool(firmness.ILLUSTRATING.search(own_words))


# From the outermost to the nearest.
Headings = tuple[Heading, ...]


def is_markdown(source: SourceFile) -> bool:
    """Whether a file is named as Markdown or plain text, or has no extension."""
    return bool(_MARKDOWN_NAME.search(source.file))


def join_paragraphs(*paragraphs: str) -> str:
    """Return the texts that aren't empty, with blank lines between."""
    return "\n\n".join(filter(None, paragraphs))


def join(blocks: list[MarkdownBlock]) -> str:
    return "\n\n".join(block.text for block in blocks)


def join_in_place(blocks: list[MarkdownBlock]) -> str:
    """Return some blocks as one text, with the blank lines that stand between them in their file."""
    pieces = [block.text for block in blocks[:1]]
    for above, below in pairwise(blocks):
        pieces += ["\n" * (below.line - above.end + 1), below.text]
    return "".join(pieces)


def without_block(text: str, block: MarkdownBlock) -> str:
    """Return a text without the lines of one of its blocks."""
    lines = text.split("\n")
    del lines[block.line - 1 : block.end - 1]
    return "\n".join(lines)


def without_bold(text: str) -> str:
    """Return a text without the marks around its bold words."""
    return _BOLD_WORDS.sub(r"\1", text)


def without_false_links(text: str) -> str:
    """Return a text with `[[workers]]` set as code, since in a note it would be a link that leads nowhere."""
    return _CODE_OR_BRACKETS.sub(lambda found: found["code"] or f"`{found[0]}`", text)


def unquoted(block: MarkdownBlock) -> str:
    """Return a block's text without the marks of a quotation."""
    if block.kind == "quote":
        return QUOTE_MARK.sub("", block.text).strip()
    return block.text.strip()


def title_and_body(text: str) -> tuple[str, str]:
    """Return a title for some Markdown that has none, and the body to go with it."""
    paragraph, *rest = _PARAGRAPH_END.split(text.strip(), maxsplit=1)
    if paragraph.startswith("```"):
        return prose.one_line(text.replace("```", "`")), text
    title, other_sentences = firmness.split_after_exceptions(paragraph)
    body = other_sentences + "".join(rest)
    return title, body.strip("\n")


def is_lead_in(block: MarkdownBlock) -> bool:
    """Whether a block is a paragraph that the next block completes."""
    if block.kind not in ("paragraph", "quote"):
        return False
    text = plain(block.text)
    is_closed = text.endswith((".", "!", "?", "。", "！", "？", ")"))
    if not is_closed or firmness.POINTS_AHEAD.search(text):
        return True
    return word_count(text) <= 6 and Heading(text).is_binding and not firmness.is_whole_order(text)


# From text to blocks


def parse(text: str, first_line: int = 1) -> list[MarkdownBlock]:
    """Return the top-level blocks of a text. Every line that isn't blank is in exactly one."""
    text = textwrap.dedent(_with_plain_spaces(text))
    lines = text.split("\n")
    tokens = _parser().parse(text)
    blocks: list[MarkdownBlock] = []
    done = 0
    for index, token in enumerate(tokens):
        if token.level or not token.map:
            continue
        start, end = token.map
        blocks += _unparsed(lines[done:start], first_line + done)
        done = end
        kind = _KINDS.get(token.type, "other")
        source = "\n".join(lines[start:end]).rstrip()
        line = first_line + start
        if kind == "heading":
            inner = tokens[index + 1].content
            level = int(token.tag.removeprefix("h"))
            blocks.append(MarkdownBlock(kind, source, line, inner, level))
        elif kind in ("bullets", "numbers"):
            items = _items(tokens, index, lines, first_line)
            blocks.append(MarkdownBlock(kind, source, line, items=tuple(items)))
        elif kind == "paragraph" and _TYPED_BULLET.search(source):
            blocks += parse(_TYPED_BULLET.sub(r"\1- ", source), line)
        else:
            blocks.append(MarkdownBlock(kind, source, line))
    return blocks + _unparsed(lines[done:], first_line + done)


def _with_plain_spaces(text: str) -> str:
    """Return a text with plain spaces where others would hide a bullet or a heading."""
    lines = text.split("\n")
    for index, is_code in enumerate(markdown.fenced(lines)):
        if not is_code:
            lines[index] = _MARGIN.sub(lambda margin: margin[0].translate(PLAIN_SPACES), lines[index])
    return "\n".join(lines)


def _unparsed(lines: list[str], line: int) -> list[MarkdownBlock]:
    """Return a block for lines that yield no token, such as link definitions, unless they are blank."""
    text = "\n".join(lines)
    if not text.strip():
        return []
    empty_lines = len(text) - len(text.lstrip("\n"))
    return [MarkdownBlock("other", text.strip("\n"), line + empty_lines)]


def _items(tokens: list[Token], opening: int, lines: list[str], first_line: int) -> Iterator[MarkdownBlock]:
    """Yield the items of the list that the token at `opening` starts."""
    for index in range(opening + 1, len(tokens)):
        token = tokens[index]
        if token.level == 0:
            return
        if token.level == 1 and token.map:
            start, end = token.map
            yield _item(lines[start:end], first_line + start)


def _item(lines: list[str], line: int) -> MarkdownBlock:
    first, *rest = lines
    marker = _LIST_MARKER.match(first)
    width = marker.end() if marker else 0
    indent = re.compile(rf"^(?:\t| {{1,{max(width, 1)}}})")
    inner = [first[width:]]
    inner += [indent.sub("", later) for later in rest]
    return MarkdownBlock("item", "\n".join(lines).rstrip(), line, "\n".join(inner).strip())


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    interrupts = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.at("html_block", _html_rule, {"alt": interrupts})
    parser.block.ruler.before("paragraph", "label", _label_rule, {"alt": interrupts})
    return parser


def _html_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read a tag such as `<rules>` as one line. CommonMark would take the Markdown inside it for HTML."""
    line = _line(state, start)
    if line.startswith(("<!--", "<pre", "<script", "<style")):
        return html_block(state, start, end, silent)
    if not _TAG.fullmatch(line):
        return False
    if not silent:
        state.push("tag", "", 0).map = [start, start + 1]
        state.line = start + 1
    return True


def _label_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """End a paragraph at a line such as `Never:`, which CommonMark would append to the bullet above it."""
    if not silent:
        return False
    line = _line(state, start)
    is_outdented = state.sCount[start] < state.blkIndent
    is_above_list = start + 1 < end and bool(_LIST_MARKER.match(_line(state, start + 1)))
    if is_bold(line):
        return is_outdented or is_above_list
    is_short_above_list = is_above_list and len(line.split()) <= 3
    if prose.introduces(line):
        return is_outdented or (is_short_above_list and line[:1].isupper())
    is_end_of_sentence = line[:1].islower() or line.endswith(".")
    return is_outdented and is_short_above_list and not is_end_of_sentence


def _line(state: StateBlock, number: int) -> str:
    start = state.bMarks[number] + state.tShift[number]
    return state.src[start : state.eMarks[number]].rstrip()


def is_bold(text: str) -> bool:
    """Whether a text is one bold line, which people write in place of a heading."""
    return bool(_BOLD_LINE.fullmatch(text.strip()))
