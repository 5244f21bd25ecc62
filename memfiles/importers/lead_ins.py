"""What a paragraph says of the list, the prose or the quotation below it."""

from dataclasses import replace

from memfiles.importers import document, firmness
from memfiles.importers.document import Heading, Headings, MarkdownBlock
from memfiles.importers.firmness import Firmness
from memfiles.notes.prose import introduces, sentences, word_count

# A lead-in longer than this would drown each rule that it was copied into, so its list stays whole.
LONG_LEAD_IN = 100
# A "not" in a longer sentence is about something other than the list.
_CAPTION_WORDS = 10


def split(paragraph: MarkdownBlock, below: MarkdownBlock) -> tuple[Headings, MarkdownBlock | None]:
    """Return what a paragraph says of the list `below` it, if anything, and its sentences about other things."""
    text = document.unquoted(paragraph)
    earlier, last = firmness.split_after(text, len(sentences(text)) - 1)
    # Earlier sentences may govern the list too: "Never do these. The worst are:".
    may_govern = [sentence for sentence in sentences(earlier) if not firmness.is_whole_order(sentence)]
    if Heading(" ".join(may_govern)).is_binding or not introduces(last):
        earlier = ""
        last = text
    if len(Heading(last).label) > LONG_LEAD_IN:
        return _split_introduction(paragraph, below)
    return (Heading(last),), replace(paragraph, text=earlier) if earlier else None


def _split_introduction(paragraph: MarkdownBlock, below: MarkdownBlock) -> tuple[Headings, MarkdownBlock | None]:
    """Return only those sentences of a long paragraph that the items need, and the others."""
    said = sentences(document.unquoted(paragraph))
    items = [item.inner for item in below.items]
    # An item that starts in lower case goes on with the sentence above it.
    orders = [item for item in items if firmness.of(item) and not item[:1].islower()]
    are_orders = 2 * len(orders) >= len(items)
    are_called_rules = _ends_by_naming_rules(firmness.from_first_word(said[-1]))
    needed = []
    others = []
    for sentence in said:
        leads_in = sentence is said[-1] and document.is_lead_in(replace(paragraph, text=sentence))
        if leads_in or _points_ahead(sentence):
            is_needed = (leads_in and not are_orders) or _governs(sentence, items, leads_in=leads_in)
        else:
            is_needed = not are_called_rules and _may_forbid_list(sentence, items)
        if is_needed:
            needed.append(sentence)
        else:
            others.append(sentence)
    headings = (Heading(" ".join(needed)),) if needed else ()
    return headings, replace(paragraph, text=" ".join(others)) if others else None


def _governs(sentence: str, items: list[str], *, leads_in: bool) -> bool:
    """Whether the items could mean something else without a sentence that speaks of them."""
    words = firmness.from_first_word(sentence)
    are_firm = list(map(_opens_firmly, items))
    is_ban = firmness.of(sentence) in (Firmness.FORBIDS, Firmness.WARNS)
    if _is_condition(words) or Heading(firmness.last_clause(words)).is_over_examples:
        return True
    if all(are_firm) or _ends_by_naming_rules(words):
        return False
    if is_ban or firmness.TOGETHER.search(words):
        return True
    may_be_ban = leads_in and firmness.FORBIDDING.search(firmness.last_clause(words))
    return bool(may_be_ban) and not any(are_firm) and not firmness.RULES.search(words)


def _may_forbid_list(sentence: str, items: list[str]) -> bool:
    """Whether a sentence that doesn't point to the items may yet be about them, as "Some things to avoid." is."""
    words = firmness.from_first_word(sentence)
    if firmness.is_whole_order(sentence) or any(map(_opens_firmly, items)):
        return False
    is_short = word_count(words) <= _CAPTION_WORDS
    return bool(firmness.BAN.search(words) or (is_short and firmness.FORBIDDING.search(words)))


def _opens_firmly(item: str) -> bool:
    """Whether an item says "never", "always" or the like itself, which one that is listed under a ban doesn't."""
    return firmness.of_opening(item) >= Firmness.WARNS


def _is_condition(words: str) -> bool:
    """Whether a sentence says when its list holds, at its start or in its last clause."""
    return bool(firmness.CONDITIONAL.match(words) or firmness.CONDITIONAL.search(firmness.last_clause(words)))


def _ends_by_naming_rules(words: str) -> bool:
    """Whether a sentence calls its list rules, as "Do not break these rules:" does, and forbids nothing after that."""
    clause = firmness.last_clause(words)
    rules = firmness.RULES.search(clause) or firmness.ONLY_RULES.search(clause)
    return bool(rules and firmness.POINTS_AHEAD.search(clause) and not firmness.FORBIDDING.search(clause, rules.end()))


def over_subsections(block: MarkdownBlock) -> Heading | None:
    """Return what a section's last block says of the subsections below it, as "Never do these:" does."""
    _, _, last_line = block.text.rpartition("\n")
    if not document.is_lead_in(block) or firmness.is_whole_order(last_line):
        return None
    lead_in = Heading(block.text)
    if len(lead_in.label) > LONG_LEAD_IN:
        # Any long paragraph has a "not" somewhere.
        ahead = [sentence for sentence in sentences(document.unquoted(block)) if _points_ahead(sentence)]
        lead_in = Heading(" ".join(sentence for sentence in ahead if firmness.of(sentence) >= Firmness.WARNS))
    return lead_in if lead_in.imposes else None


def _points_ahead(text: str) -> bool:
    return introduces(text) or bool(firmness.POINTS_AHEAD.search(firmness.plain(text)))


def casts_doubt(block: MarkdownBlock) -> bool:
    """Whether what comes after a paragraph may be an example of what not to do, or hold only sometimes."""
    if not _points_ahead(block.text) or not document.is_lead_in(block):
        return False
    lead_in = Heading(block.text)
    return lead_in.is_binding or lead_in.is_over_examples


def introduces_sample(block: MarkdownBlock) -> bool:
    """Whether a paragraph presents the quotation below it, as "Word an error like this:" does and "Rule:" doesn't."""
    if block.kind != "paragraph" or not introduces(block.text):
        return False
    lead_in = Heading(block.text)
    is_only_label = word_count(lead_in.words) <= 1 or lead_in.is_generic
    return not is_only_label and not firmness.RULES.search(lead_in.words)
