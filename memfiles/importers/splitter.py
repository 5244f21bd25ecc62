"""Split an instruction file into rules that can each be read alone, and memories that hold the rest.

A note's id is made of its text, so a change to where a file is cut makes the next import add those notes again.
"""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from memfiles.importers import document, firmness
from memfiles.importers.document import Heading, Headings, MarkdownBlock
from memfiles.importers.firmness import Firmness, ends_in_colon, from_first_word, word_count
from memfiles.notes.note import Content
from memfiles.notes.prose import one_line, sentences

# A lead-in longer than this would drown each rule that it was copied into, so its list stays whole.
LONG_LEAD_IN = 100
# A list or a command longer than this doesn't fit after its colon in a line of the block.
_LONG_LIST = 180
# Lists nested deeper than this stay whole.
_MAX_DEPTH = 4
# How many blocks are looked through for the next one that isn't a comment.
_LOOK_AHEAD = 8

_NAME_AND_VALUE = re.compile(r"[^:：]{1,30}(?:: |：)|`x`(?:$| [—–-] )")
_CODE_AND_WORDS = re.compile(r"`x`.*\w")
_QUOTE_MARK = re.compile(r"(?m)^ *> ?")


@dataclass(frozen=True)
class SplitNote:
    """A note from a document. `bare_title` is a rule's title without a subject that only its heading gave it."""

    content: Content
    line: int
    bare_title: str | None = None


def split(blocks: list[MarkdownBlock], conditions: Headings = (), *, has_one_topic: bool = False) -> list[SplitNote]:
    """Return the notes in a document's blocks, in order. `conditions` stand over all of it."""
    notes = []
    for section in document.sections(blocks, has_one_topic=has_one_topic):
        headings = conditions + section.headings
        notes += _split_section(headings, _with_code_in_lists(section.blocks), section.line)
    return sorted(notes, key=lambda note: note.line)


# Sections


def _split_section(headings: Headings, blocks: list[MarkdownBlock], line: int) -> list[SplitNote]:
    """Return a section's rules, and one memory of whatever else it has."""
    splitter = _SectionSplitter(headings)
    for index, block in enumerate(blocks):
        ahead = blocks[index + 1 : index + 1 + _LOOK_AHEAD]
        following = next((later for later in ahead if later.kind != "comment"), None)
        splitter.add(block, following)
    rules = splitter.rules
    rest = splitter.rest
    if not rules and _heading_is_rule(headings, rest):
        return [_rule(headings[:-1], headings[-1].label, rest, line)]
    if rest:
        return [*rules, _memory(headings, rest, rest[0].line)]
    if not blocks and not headings[-1].is_generic:
        return [_memory(headings, [], line)]
    return rules


class _SectionSplitter:
    """Is given a section's blocks in order, and sorts them into `rules` and the `rest`."""

    def __init__(self, headings: Headings) -> None:
        self.rules: list[SplitNote] = []
        self.rest: list[MarkdownBlock] = []
        self._headings = headings
        self._lead_in: MarkdownBlock | None = None
        # After "The following are forbidden" and more prose, there is no telling how far its reach goes.
        self._is_in_doubt = False

    def add(self, block: MarkdownBlock, following: MarkdownBlock | None) -> None:
        if following and following.items and document.is_lead_in(block):
            self._lead_in = block
            if Heading(block.text).makes_rules:
                self._is_in_doubt = False
        elif block.items and not self._is_in_doubt:
            self._add_list(block)
        elif block.items or block.kind in ("code", "comment"):
            # These don't end a lead-in, whose list may go on below them.
            self._keep(self._lead_in)
            self._keep(block)
        else:
            self._lead_in = None
            self._add_prose(block, following)

    def _add_list(self, block: MarkdownBlock) -> None:
        headings = self._headings
        earlier = None
        if self._lead_in:
            heading, earlier = _split_lead_in(self._lead_in)
            headings = (*headings, heading)
        rules, other_items = _split_list(block, headings)
        self.rules += rules
        if earlier:
            self.rules += _rules_in_prose(earlier, None, self._headings)
        if earlier or other_items:
            self._keep(self._lead_in)
        if other_items:
            self._keep(replace(block, text=other_items))

    def _add_prose(self, block: MarkdownBlock, following: MarkdownBlock | None) -> None:
        rules = []
        if not self._is_in_doubt:
            rules = _rules_in_prose(block, following, self._headings)
        self.rules += rules
        next_kind = following.kind if following else None
        if next_kind == "paragraph" and _casts_doubt(block):
            self._is_in_doubt = True
        if not rules or next_kind == "code":
            self._keep(block)

    def _keep(self, block: MarkdownBlock | None) -> None:
        """Add a block to the rest. A lead-in is not repeated for each part of its list."""
        if block and block not in self.rest[-3:]:
            self.rest.append(block)


def _with_code_in_lists(blocks: list[MarkdownBlock]) -> list[MarkdownBlock]:
    """Return the blocks, where code that touches the end of a list is part of the last item, indented or not."""
    merged: list[MarkdownBlock] = []
    for block in blocks:
        above = merged[-1] if merged else None
        if block.kind == "code" and above and above.items and above.end == block.line:
            merged[-1] = _with_longer_last_item(above, f"\n{block.text}")
        else:
            merged.append(block)
    return merged


def _with_longer_last_item(block: MarkdownBlock, added: str) -> MarkdownBlock:
    *others, last = block.items
    last = replace(last, text=last.text + added, inner=last.inner + added)
    return replace(block, text=block.text + added, items=(*others, last))


def _heading_is_rule(headings: Headings, blocks: list[MarkdownBlock]) -> bool:
    """Whether a section's heading is itself the rule, and its text the explanation."""
    if not headings or _are_over_examples(headings) or any(block.items for block in blocks):
        return False
    label = headings[-1].label
    if word_count(label) <= 2 or firmness.POINTS_AHEAD.search(label) or firmness.POINTS_BACK.search(label):
        return False
    return max(map(firmness.of_opening, label.split(": "))) >= Firmness.REQUIRES


# Paragraphs


def _split_lead_in(block: MarkdownBlock) -> tuple[Heading, MarkdownBlock | None]:
    """Return what a paragraph says of the list below it, and any earlier sentences about other things."""
    text = _unquoted(block)
    earlier, last = firmness.split_after(text, len(sentences(text)) - 1)
    # Earlier sentences may govern the list too: "Never do these. The worst are:".
    if Heading(earlier).is_binding or not ends_in_colon(last):
        return Heading(text), None
    if not earlier:
        return Heading(last), None
    return Heading(last), replace(block, text=earlier)


def _casts_doubt(block: MarkdownBlock) -> bool:
    """Whether what comes after a paragraph may be an example of what not to do, or hold only sometimes."""
    points_ahead = ends_in_colon(block.text) or firmness.POINTS_AHEAD.search(firmness.plain(block.text))
    if not points_ahead or not document.is_lead_in(block):
        return False
    lead_in = Heading(block.text)
    return lead_in.is_binding or lead_in.is_over_examples


def _rules_in_prose(block: MarkdownBlock, following: MarkdownBlock | None, headings: Headings) -> list[SplitNote]:
    """Return the rules in a paragraph, or in a quotation that is one."""
    if not _is_one_paragraph(block) or _are_over_examples(headings):
        return []
    text = _unquoted(block)
    if ends_in_colon(text):
        if following and _introduces_command(text, following, headings):
            return [_rule(headings, text, [following], block.line)]
        return []
    words = from_first_word(text)
    if firmness.POINTS_BACK.search(words) or (following and firmness.POINTS_AHEAD.search(words)):
        return []
    lines = text.split("\n")
    if len(lines) > 1 and all(map(_is_order, lines)):
        return [_rule(headings, line, [], number) for number, line in enumerate(lines, block.line)]
    rule = _rule(headings, text, [], block.line)
    return [rule] if _is_firm_enough(text, rule.bare_title or "", _nearest(headings)) else []


def _is_one_paragraph(block: MarkdownBlock) -> bool:
    if block.kind != "quote":
        return block.kind == "paragraph"
    kinds = [part.kind for part in document.parse(_unquoted(block))]
    return kinds == ["paragraph"]


def _is_order(line: str) -> bool:
    """Whether a line starts a sentence that gives an order."""
    return bool(firmness.of_opening(line)) and not line.lstrip()[:1].islower()


def _is_firm_enough(text: str, title: str, heading: Heading) -> bool:
    """Whether a paragraph is a rule. That takes a firmer tone than in a bullet, unless the heading promises rules."""
    if firmness.of(title) >= Firmness.REQUIRES and len(title) <= firmness.LONG_TITLE:
        return True
    is_about_rules = heading.role == "title" or firmness.RULES.search(heading.words)
    if is_about_rules or heading.is_generic or heading.is_binding:
        return firmness.of_opening(text) >= Firmness.INSTRUCTS
    return firmness.of_opening(text) >= Firmness.WARNS


def _introduces_command(text: str, following: MarkdownBlock, headings: Headings) -> bool:
    """Whether a paragraph is a rule such as "Before you commit, run:", whose object is a line of code."""
    if following.kind != "code" or following.text.count("\n") > 2:
        return False
    lead_in = Heading(text)
    if _is_incomplete(text, [following]) or lead_in.is_over_examples or not lead_in.is_binding:
        return False
    return bool(firmness.of(text)) or _nearest(headings).is_binding


def _unquoted(block: MarkdownBlock) -> str:
    if block.kind == "quote":
        return _QUOTE_MARK.sub("", block.text).strip()
    return block.text.strip()


# Lists


class _SplitList(NamedTuple):
    rules: list[SplitNote]
    # The text of the items that are no rules.
    other_items: str


class _ListItem:
    """`text` is an item's opening paragraph, if it has one, and `under` is the rest of it."""

    def __init__(self, source: MarkdownBlock) -> None:
        self.source = source
        self.text = ""
        self.under = document.parse(source.inner, source.line)
        if self.under and self.under[0].kind == "paragraph":
            self.text = self.under.pop(0).text
        self.is_group = self._leads_into_list()
        if self.is_group:
            self.firmness = max(Heading(self.text).imposes, *self._firmness_of_children())
        else:
            self.firmness = firmness.of(self.text)

    def _leads_into_list(self) -> bool:
        """Whether it is better read as the lead-in of its own list than as one rule."""
        if not self.text or len(self.under) != 1 or not self.under[0].items:
            return False
        lead_in = Heading(self.text)
        if len(lead_in.label) > LONG_LEAD_IN or _CODE_AND_WORDS.match(lead_in.words):
            return False
        if word_count(lead_in.words) <= 2 or not firmness.of(lead_in.label):
            return True
        return _is_incomplete(self.text, self.under) and all(self._firmness_of_children())

    def _firmness_of_children(self) -> list[Firmness]:
        return [firmness.of(child.inner) for child in self.under[0].items]


def _split_list(block: MarkdownBlock, headings: Headings, depth: int = 0) -> _SplitList:
    """Return the rules in a list, and the text of its other items."""
    if _are_over_examples(headings):
        return _SplitList([], block.text)
    items = list(map(_ListItem, block.items))
    # The share of the items that read as rules.
    share = sum(bool(item.firmness) for item in items) / len(items)
    if _stays_whole(block, items, _nearest(headings), share):
        return _whole_list(block, headings)

    all_are_rules = any(heading.makes_rules for heading in headings[-2:])
    is_declared = _declare_rules(headings, share)
    rules = []
    others = []
    for item in items:
        if item.is_group and depth < _MAX_DEPTH:
            group = _split_group(item, headings, depth)
            rules += group.rules
            if group.other_items:
                others.append(group.other_items)
        elif item.text and (all_are_rules or _is_rule(item, share, is_declared=is_declared)):
            rules.append(_rule(headings, item.text, item.under, item.source.line))
        else:
            others.append(item.source.text)
    if not rules:
        return _SplitList([], block.text)
    return _SplitList(rules, "\n".join(others))


def _split_group(item: _ListItem, headings: Headings, depth: int) -> _SplitList:
    """Return the rules in the list under an item, and the item with what is left of that list."""
    rules, other_items = _split_list(item.under[0], (*headings, Heading(item.text)), depth + 1)
    if not other_items:
        return _SplitList(rules, "")
    if not rules:
        return _SplitList([], item.source.text)
    indented = re.sub("(?m)^", "  ", other_items)
    return _SplitList(rules, f"- {item.text}\n{indented}")


def _is_rule(item: _ListItem, share: float, *, is_declared: bool) -> bool:
    """Whether an item is a rule. One that is put mildly needs neighbours that are, or a heading that says so."""
    if item.firmness >= Firmness.REQUIRES:
        return True
    if _is_incomplete(item.text, item.under):
        return False
    if item.firmness:
        return is_declared or share >= 0.5
    # "JSX: `react-jsx`" gives a value for a name.
    return is_declared and not _NAME_AND_VALUE.match(from_first_word(item.text))


def _declare_rules(headings: Headings, share: float) -> bool:
    """Whether the headings say that a list is of rules, when `share` of its items read as such."""
    nearest = _nearest(headings)
    topics = [heading for heading in headings if heading.role != "title"]
    # No list of verbs covers every language, so outside English the heading is taken at its word.
    if any(firmness.FOREIGN_RULES.search(heading.words) for heading in (*topics, nearest)):
        return True
    return bool(firmness.RULES.search(nearest.words)) and share >= 1 / 3


def _stays_whole(block: MarkdownBlock, items: list[_ListItem], lead_in: Heading, share: float) -> bool:
    """Whether a list would lose its meaning if it were cut into its items."""
    if block.kind == "numbers" and _are_steps(items, lead_in):
        return True
    return _depend_on_neighbours(items) or _completes_lead_in(block, lead_in, share)


def _are_steps(items: list[_ListItem], heading: Heading) -> bool:
    """Whether the order of a numbered list may matter."""
    if firmness.STEPS.search(heading.words):
        return True
    if firmness.RULES.search(heading.words) or firmness.FOREIGN_RULES.search(heading.words):
        return False
    if heading.makes_rules and heading.imposes == Firmness.FORBIDS:
        return False
    firm_items = sum(item.firmness >= Firmness.WARNS for item in items)
    return 2 * firm_items <= len(items)


def _depend_on_neighbours(items: list[_ListItem]) -> bool:
    """Whether some item can't be understood without the one before it or after it."""
    for item in items:
        text = from_first_word(item.text)
        is_label = ends_in_colon(text) or firmness.OPENS_BAN.fullmatch(text)
        labels_next = is_label and item is not items[-1]
        if not item.under and (labels_next or firmness.PAIRED.match(text)):
            return True
        needs_previous = firmness.CONTINUES.match(text) or firmness.NEEDS_EARLIER_OBJECT.match(text)
        if needs_previous and item is not items[0]:
            return True
    return False


def _completes_lead_in(block: MarkdownBlock, lead_in: Heading, share: float) -> bool:
    """Whether a list is the end of its lead-in's sentence, when `share` of its items read as rules."""
    if len(lead_in.label) > LONG_LEAD_IN or firmness.TOGETHER.search(lead_in.words):
        return True
    is_open_sentence = word_count(lead_in.words) > 3 and ends_in_colon(lead_in.text)
    if not is_open_sentence or not firmness.of(lead_in.label):
        return False
    return share < 0.5 and _fits_after_colon(block)


def _whole_list(block: MarkdownBlock, headings: Headings) -> _SplitList:
    """Return a list that stays in one piece: as one rule if its lead-in demands something, or else as no rule."""
    lead_in = _nearest(headings)
    level = firmness.of(lead_in.label)
    is_demanded = lead_in.makes_rules or level >= Firmness.REQUIRES
    is_asked_for = level or firmness.CONDITIONAL.search(lead_in.words)
    if is_demanded or (is_asked_for and _fits_after_colon(block)):
        rule = _rule(headings[:-1], f"{lead_in.label}:", [block], block.line)
        return _SplitList([rule], "")
    return _SplitList([], block.text)


# The notes


def _rule(headings: Headings, text: str, under: list[MarkdownBlock], line: int) -> SplitNote:
    """Return a convention that says the paragraph `text`, with the blocks `under` it as its body."""
    needed = _needed(headings)
    binding = tuple(heading for heading in needed if heading.is_binding)
    demand, explanation = _demand_and_explanation(text.removeprefix("[ ] "), binding)
    title = _title(needed, demand)
    if _is_incomplete(demand, under):
        level = Firmness.DESCRIBES
    else:
        imposed = [heading.imposes for heading in needed if heading.makes_rules]
        level = max([firmness.of_title(demand), *imposed])
    content = Content(
        kind="convention",
        title=title,
        body=document.join_paragraphs(explanation, document.join(under)),
        context=_path(headings) or None,
        confidence=firmness.confidence(level, title),
    )
    return SplitNote(content, line, _title(binding, demand))


def _demand_and_explanation(text: str, binding: Headings) -> tuple[str, str]:
    """Return a paragraph up to its firmest sentence, or to its first firm one if that is too long, and the rest."""
    levels = list(map(firmness.of, sentences(text)))
    # Whatever went into the body would lose its "Never", and a list must follow its colon directly.
    if any(heading.imposes for heading in binding) or not any(levels) or ends_in_colon(text):
        return one_line(text), ""
    firmest = levels.index(max(levels))
    demand, explanation = firmness.split_after_exceptions(text, firmest + 1)
    if len(demand) <= _LONG_LIST:
        return demand, explanation
    first_firm = next(index for index, level in enumerate(levels) if level)
    return firmness.split_after_exceptions(text, first_firm + 1)


def _memory(headings: Headings, blocks: list[MarkdownBlock], line: int) -> SplitNote:
    """Return a memory that holds the blocks as they are. Its title is empty if there is no heading."""
    title = _path(_needed(headings) or headings[-1:])
    context = _path(headings)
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


def _path(headings: Headings) -> str:
    """Return the headings' labels in a row, each once."""
    labels = [heading.label for heading in headings if heading.label]
    return " › ".join(dict.fromkeys(labels))


def _nearest(headings: Headings) -> Heading:
    return headings[-1] if headings else Heading("")


def _are_over_examples(headings: Headings) -> bool:
    return any(heading.is_over_examples for heading in headings)


def _is_incomplete(text: str, under: list[MarkdownBlock]) -> bool:
    """Whether the block could show a text only without what its colon introduces."""
    return ends_in_colon(text) and not (under and _fits_after_colon(under[0]))


def _fits_after_colon(block: MarkdownBlock) -> bool:
    return len(one_line(block.text)) <= _LONG_LIST
