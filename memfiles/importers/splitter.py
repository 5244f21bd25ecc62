"""Split an instruction file into rules that can each be read alone, and memories that hold the rest.

Each rule becomes a convention, with its headings as `context`. The block shows titles without context, so a title
carries its lead-in and any heading that says more than "Rules" does.

- `**Never:**` over `- Force push to main` gives "Never: Force push to main".
- An order over numbered steps gives one convention, with the steps as its body.
- Tables, code samples and descriptions stay in one memory for the section, word for word. So does a list under such a
  heading as `Bad:`, `Examples` or `Ideas`.
- A list that is dated or partly ticked off stays there too, but for its "never" and "must".
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from memfiles.importers import document, firmness, lead_ins, outline
from memfiles.importers.document import Heading, Headings, MarkdownBlock
from memfiles.importers.firmness import Firmness, from_first_word
from memfiles.importers.lead_ins import LONG_LEAD_IN
from memfiles.importers.split_notes import (
    SplitNote,
    are_over_examples,
    fits_after_colon,
    is_incomplete,
    memory_note,
    nearest,
    rule_note,
)
from memfiles.notes.prose import closed, introduces, word_count

# Lists nested deeper than this stay whole.
_MAX_DEPTH = 4
# How many blocks are looked through for the next one that isn't a comment.
_LOOK_AHEAD = 8

_NAME_AND_VALUE = re.compile(r"[^:：]{1,30}(?:: |：)|`x`(?:$| [—–-] )")
_TICKED = re.compile(r"\[[xX]\] ")
_CODE_AND_WORDS = re.compile(r"`x`.*\w")


def split(blocks: list[MarkdownBlock], conditions: Headings = (), *, has_one_topic: bool = False) -> list[SplitNote]:
    """Return the notes in a document's blocks, in order. `conditions` stand over all of it."""
    notes = []
    for section in outline.sections(blocks, has_one_topic=has_one_topic):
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
        return [rule_note(headings[:-1], headings[-1].label, rest, line)]
    if _heading_is_rule(headings, []):
        rules = _kept_in_source(rules)
    elif headings and not headings[-1].is_marked and not rest:
        rules = _keeping_last_in_source(rules)
    if rest:
        return [*rules, memory_note(headings, rest, rest[0].line)]
    if not blocks and not headings[-1].is_generic:
        return [memory_note(headings, [], line)]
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
        # A quotation that shows what to write, and is not itself addressed to the reader.
        self._sample: MarkdownBlock | None = None

    def add(self, block: MarkdownBlock, following: MarkdownBlock | None) -> None:
        if following and following.items and document.is_lead_in(block):
            self._lead_in = block
            if Heading(block.text).makes_rules:
                self._is_in_doubt = False
        elif block.items and not self._is_in_doubt:
            self._add_list(block, following)
        elif block.items or block.kind in ("code", "comment"):
            # These don't end a lead-in, whose list may go on below them.
            self._keep(self._lead_in)
            self._keep(block)
        else:
            self._lead_in = None
            self._add_prose(block, following)

    def _add_list(self, block: MarkdownBlock, following: MarkdownBlock | None) -> None:
        headings = self._headings
        earlier = None
        if self._lead_in:
            over_list, earlier = lead_ins.split(self._lead_in, block)
            headings += over_list
        rules, other_items = _split_list(block, headings)
        if self._lead_in and not other_items:
            rules = _keeping_last_in_source(rules)
        if following and _points_back(following):
            rules = _kept_in_source(rules)
        if following and following.kind == "paragraph" and firmness.is_exception(following.text):
            rules = [_with_exception(rule, following.text) for rule in _kept_in_source(rules)]
        self.rules += rules
        if earlier:
            self.rules += _kept_in_source(_rules_in_prose(earlier, None, self._headings))
        if earlier or other_items:
            self._keep(self._lead_in)
        if other_items:
            self._keep(replace(block, text=other_items))

    def _add_prose(self, block: MarkdownBlock, following: MarkdownBlock | None) -> None:
        rules = []
        if not self._is_in_doubt and block is not self._sample:
            rules = _rules_in_prose(block, following, self._headings)
        if _is_needed_by_next(block, following):
            rules = _kept_in_source(rules)
        self.rules += rules
        next_kind = following.kind if following else None
        if next_kind == "paragraph" and lead_ins.casts_doubt(block):
            self._is_in_doubt = True
        if next_kind == "quote" and lead_ins.introduces_sample(block):
            self._sample = following
        if not rules or next_kind == "code":
            self._keep(block)

    def _keep(self, block: MarkdownBlock | None) -> None:
        """Add a block to the rest. A lead-in is not repeated for each part of its list."""
        if block and block not in self.rest[-3:]:
            self.rest.append(block)


def _is_needed_by_next(block: MarkdownBlock, following: MarkdownBlock | None) -> bool:
    """Whether what comes after a paragraph depends on it. If nothing does in its section, a subsection may."""
    if following is None:
        return lead_ins.over_subsections(block) is not None
    return following.kind in ("code", "table") or _points_back(following)


def _points_back(block: MarkdownBlock) -> bool:
    """Whether a block is prose that depends on the one before it."""
    return block.kind in ("paragraph", "quote") and bool(firmness.POINTS_BACK.search(from_first_word(block.text)))


def _with_exception(rule: SplitNote, exception: str) -> SplitNote:
    """Return a rule with the paragraph below its list, without which it would hold more widely."""
    body = document.join_paragraphs(rule.content.body, exception)
    return replace(rule, content=replace(rule.content, body=body))


def _kept_in_source(rules: list[SplitNote]) -> list[SplitNote]:
    """Return the rules as ones whose lines can't be deleted."""
    return [replace(rule, last_line=None) for rule in rules]


def _keeping_last_in_source(rules: list[SplitNote]) -> list[SplitNote]:
    """Return all the rules under a lead-in, of which one has to stay. Alone, "Never:" would govern what came next."""
    if any(rule.last_line is None for rule in rules):
        return rules
    return rules[:-1] + _kept_in_source(rules[-1:])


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
    if not headings or are_over_examples(headings) or any(block.items for block in blocks):
        return False
    label = headings[-1].label
    if word_count(label) <= 2 or firmness.POINTS_AHEAD.search(label) or firmness.POINTS_BACK.search(label):
        return False
    return max(map(firmness.of_opening, label.split(": "))) >= Firmness.REQUIRES


# Paragraphs


def _rules_in_prose(block: MarkdownBlock, following: MarkdownBlock | None, headings: Headings) -> list[SplitNote]:
    """Return the rules in a paragraph, or in a quotation that is one."""
    if not _is_one_paragraph(block) or are_over_examples(headings):
        return []
    text = document.unquoted(block)
    if introduces(text):
        if following and _introduces_command(text, following, headings):
            return [rule_note(headings, text, [following], block.line)]
        return []
    words = from_first_word(text)
    if firmness.POINTS_BACK.search(words) or (following and firmness.POINTS_AHEAD.search(words)):
        return []
    lines = text.split("\n")
    if len(lines) > 1 and all(map(_is_order, lines)):
        return [rule_note(headings, line, [], number, number) for number, line in enumerate(lines, block.line)]
    rule = rule_note(headings, text, [], block.line, block.end - 1)
    return [rule] if _is_firm_enough(text, rule.bare_title or "", nearest(headings)) else []


def _is_one_paragraph(block: MarkdownBlock) -> bool:
    if block.kind != "quote":
        return block.kind == "paragraph"
    kinds = [part.kind for part in document.parse(document.unquoted(block))]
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
    if is_incomplete(text, [following]) or lead_in.is_over_examples or not lead_in.is_binding:
        return False
    return bool(firmness.of(text)) or nearest(headings).is_binding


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
        # An item's text may start on the line below its bullet.
        inner_line = source.end - 1 - source.inner.count("\n")
        self.under = document.parse(source.inner, inner_line)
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
        return is_incomplete(self.text, self.under) and all(self._firmness_of_children())

    def _firmness_of_children(self) -> list[Firmness]:
        return [firmness.of(child.inner) for child in self.under[0].items]


def _split_list(block: MarkdownBlock, headings: Headings, depth: int = 0) -> _SplitList:
    """Return the rules in a list, and the text of its other items."""
    if are_over_examples(headings):
        return _SplitList([], block.text)
    items = list(map(_ListItem, _with_exceptions_joined(block.items)))
    # The share of the items that read as rules.
    share = sum(bool(item.firmness) for item in items) / len(items)
    if _stays_whole(block, items, nearest(headings), share):
        return _whole_list(block, headings)

    all_are_rules = any(heading.makes_rules for heading in headings[-2:])
    is_declared = _declare_rules(headings, share) or _are_foreign_rules(items)
    is_log = _is_log(items)
    rules = []
    others = []
    for item in items:
        if is_log and item.firmness < Firmness.REQUIRES:
            others.append(item.source.text)
        elif item.is_group and depth < _MAX_DEPTH:
            group = _split_group(item, headings, depth)
            rules += group.rules
            if group.other_items:
                others.append(group.other_items)
        elif item.text and (all_are_rules or _is_rule(item, share, is_declared=is_declared)):
            rules.append(rule_note(headings, item.text, item.under, item.source.line, item.source.end - 1))
        else:
            others.append(item.source.text)
    if not rules:
        return _SplitList([], block.text)
    return _SplitList(rules, "\n".join(others))


def _with_exceptions_joined(items: Sequence[MarkdownBlock]) -> list[MarkdownBlock]:
    """Return the items, where one that is an exception has become the end of the one before it."""
    joined: list[MarkdownBlock] = []
    for item in items:
        if joined and firmness.is_exception(item.inner) and joined[-1].end == item.line:
            above = joined.pop()
            item = replace(above, text=f"{above.text}\n{item.text}", inner=f"{closed(above.inner)}\n{item.inner}")
        joined.append(item)
    return joined


def _split_group(item: _ListItem, headings: Headings, depth: int) -> _SplitList:
    """Return the rules in the list under an item, and the item with what is left of that list."""
    rules, other_items = _split_list(item.under[0], (*headings, Heading(item.text)), depth + 1)
    if not other_items:
        return _SplitList(_keeping_last_in_source(rules), "")
    if not rules:
        return _SplitList([], item.source.text)
    indented = re.sub("(?m)^", "  ", other_items)
    return _SplitList(rules, f"- {item.text}\n{indented}")


def _is_rule(item: _ListItem, share: float, *, is_declared: bool) -> bool:
    """Whether an item is a rule. One that is put mildly needs neighbours that are, or a heading that says so."""
    if item.firmness >= Firmness.REQUIRES:
        return True
    if is_incomplete(item.text, item.under):
        return False
    if item.firmness:
        return is_declared or share >= 0.5
    return is_declared and not _is_name_and_value(from_first_word(item.text))


def _is_name_and_value(text: str) -> bool:
    """Whether a text is like "JSX: `react-jsx`". A name and a whole sentence are a rule with a label."""
    if not _NAME_AND_VALUE.match(text):
        return False
    _, _, value = text.partition(": ")
    is_sentence = word_count(value) > 3 and value[0].isupper() and value.endswith((".", "!"))
    return not is_sentence


def _are_foreign_rules(items: list[_ListItem]) -> bool:
    """Whether enough of a list is firm, in a language whose verbs are unknown, to take the rest for rules too."""
    orders = [item for item in items if firmness.FOREIGN_ORDER.search(from_first_word(item.text))]
    return 3 * len(orders) >= len(items)


def _is_log(items: list[_ListItem]) -> bool:
    """Whether a list reports on work: some of it is ticked off, or most of it is dated."""
    dated = [item for item in items if document.DATE.match(from_first_word(item.text))]
    return any(_TICKED.match(item.text) for item in items) or 2 * len(dated) > len(items)


def _declare_rules(headings: Headings, share: float) -> bool:
    """Whether the headings say that a list is of rules, when `share` of its items read as such."""
    last = nearest(headings)
    topics = [heading for heading in headings if heading.role != "title"]
    if any(firmness.ONLY_RULES.search(heading.words) for heading in (*topics, last)):
        return True
    return bool(firmness.RULES.search(last.words)) and share >= 1 / 3


def _stays_whole(block: MarkdownBlock, items: list[_ListItem], lead_in: Heading, share: float) -> bool:
    """Whether a list would lose its meaning if it were cut into its items."""
    if block.kind == "numbers" and _are_steps(items, lead_in):
        return True
    return _depend_on_neighbours(items) or _completes_lead_in(block, lead_in, share)


def _are_steps(items: list[_ListItem], heading: Heading) -> bool:
    """Whether the order of a numbered list may matter."""
    if firmness.STEPS.search(heading.words):
        return True
    if firmness.RULES.search(heading.words) or firmness.ONLY_RULES.search(heading.words) or _are_foreign_rules(items):
        return False
    if heading.makes_rules and heading.imposes == Firmness.FORBIDS:
        return False
    firm_items = sum(item.firmness >= Firmness.WARNS for item in items)
    return 2 * firm_items <= len(items)


def _depend_on_neighbours(items: list[_ListItem]) -> bool:
    """Whether some item can't be understood without the one before it or after it."""
    for item in items:
        text = from_first_word(item.text)
        is_label = introduces(text) or firmness.OPENS_BAN.fullmatch(text)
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
    is_open_sentence = word_count(lead_in.words) > 3 and introduces(lead_in.text)
    if not is_open_sentence or not firmness.of(lead_in.label):
        return False
    return share < 0.5 and fits_after_colon(block)


def _whole_list(block: MarkdownBlock, headings: Headings) -> _SplitList:
    """Return a list that stays in one piece: as one rule if its lead-in demands something, or else as no rule."""
    lead_in = nearest(headings)
    level = firmness.of(lead_in.label)
    is_demanded = lead_in.makes_rules or level >= Firmness.REQUIRES
    is_asked_for = level or firmness.CONDITIONAL.search(lead_in.words)
    if is_demanded or (is_asked_for and fits_after_colon(block)):
        rule = rule_note(headings[:-1], f"{lead_in.label}:", [block], block.line)
        return _SplitList([rule], "")
    return _SplitList([], block.text)
