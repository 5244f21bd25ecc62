"""The notes that a document is cut into: a rule that carries its frames, or a memory."""

import re
from dataclasses import dataclass

from memfiles.importers import wording
from memfiles.importers import wording as words
from memfiles.importers.blocks import Block, join, parse
from memfiles.importers.wording import Force, commands, length, opening, plain, without_asides
from memfiles.notes.note import Content
from memfiles.notes.prose import one_line, sentences

# The headings and lead-ins that stand over a rule, and which of them it needs to stand alone.


_DECORATION = re.compile(r"^(?:[\U0001F300-\U0001F6AA\U0001F6AC-\U0001FAFF\uFE0F\u200D✨⚡⚙\s]|\d+[.)] )+")


@dataclass(frozen=True)
class Frame:
    """A heading, a lead-in or a tag. `role` is `topic`, `title` (of the whole file) or `condition`."""

    text: str
    role: str = "topic"

    @property
    def label(self) -> str:
        """The text as it is written before a rule."""
        text = re.sub(r"\*\*(?=\S)([^*`]+)\*\*", r"\1", one_line(self.text))
        return _DECORATION.sub("", text).rstrip(":：.。 ")

    @property
    def words(self) -> str:
        return words.BOTH_WAYS.sub("", plain(self.label))

    @property
    def force(self) -> Force:
        """The force that this gives to whatever is listed under it, as `Never` does."""
        if words.FORBIDDING.search(self.words):
            return Force.FORBIDS
        return Force.REQUIRES if words.REQUIRING.search(self.words) else Force.DESCRIBES

    @property
    def commands(self) -> bool:
        """Whether its items are rules whatever they say: `Never`, but not `Files that are not published`."""
        if not self.force or self.illustrates:
            return False
        text = opening(self.label)
        addressed = re.search(r"(?i)\b(you|must|should|to (do|avoid))\b", text)
        return length(text) <= 3 or commands(text) >= Force.WARNS or bool(addressed or words.BAN.search(text))

    @property
    def binds(self) -> bool:
        """Whether leaving it out could change what a rule means, however far above the rule it stands."""
        return bool(self.role == "condition" or self.force or words.CONDITIONAL.search(self.words))

    @property
    def generic(self) -> bool:
        empty = words.FILE_NAME.match(self.words) or not re.search(r"[^\W\d]", words.GENERIC.sub("", self.words))
        return bool(empty) and not self.binds

    @property
    def illustrates(self) -> bool:
        return self.role != "title" and bool(words.ILLUSTRATING.search(without_asides(self.words)))


Frames = tuple[Frame, ...]


def carried(frames: Frames) -> Frames:
    """The frames that a rule keeps: all that bind it, and those that name its subject.

    Any heading that isn't known to be empty of meaning is kept, so "Never" survives in a language that the
    vocabulary lacks. The file's title is kept only where nothing stands between it and the rule.
    """
    return tuple(
        frame
        for frame in frames
        if frame.binds or not (frame.generic or (frame.role == "title" and frame is not frames[-1]))
    )


def trail(frames: Frames) -> str:
    return " › ".join(dict.fromkeys(frame.label for frame in frames if frame.label))


def headline(frames: Frames, text: str) -> str:
    """`text` with `frames` before it, in as few words as keep the meaning."""
    labels: list[str] = []
    for frame in reversed(frames):
        subject = None if frame.binds else words.SUBJECT.fullmatch(frame.label)
        label = subject[1] or subject[2] if subject else frame.label
        said = " ".join([*labels, text]).casefold()
        repeated = re.search(rf"(?<![a-z]){re.escape(label.casefold())}(?![a-z])", said)
        if label and (frame.binds or not repeated):
            labels.insert(0, label)
    return f"{' › '.join(labels)}: {text}" if labels else text


# A list or a command longer than this doesn't fit after its colon in a line of the block.
LONG_LIST = 180


@dataclass(frozen=True)
class Piece:
    """A note from a document. `bare` is a rule's title without a subject that only its heading gave it."""

    content: Content
    line: int
    bare: str | None = None


def rule(frames: Frames, text: str, under: list[Block], line: int) -> Piece:
    """A convention that says the paragraph `text`, with the blocks `under` it as its body."""
    kept = carried(frames)
    binding = tuple(frame for frame in kept if frame.binds)
    text = re.sub(r"^\[ \] ", "", text)
    forces = [wording.force(sentence) for sentence in sentences(text)]
    # Whatever went into the body would lose its "Never", and a list must follow its colon directly.
    if any(frame.force for frame in binding) or not any(forces) or wording.ends_open(text):
        said, more = one_line(text), ""
    else:
        said, more = wording.first_sentences(text, 1 + forces.index(max(forces)))
        if len(said) > LONG_LIST:
            said, more = wording.first_sentences(text, 1 + [bool(found) for found in forces].index(True))
    title = headline(kept, said)
    force = max([wording.shown_force(said), *(frame.force for frame in kept if frame.commands)])
    content = Content(
        kind="convention",
        title=title,
        body="\n\n".join(filter(None, [more, join(under)])),
        context=trail(frames) or None,
        confidence=wording.confidence(Force.DESCRIBES if dangles(said, under) else force, title),
    )
    return Piece(content, line, headline(binding, said))


def memory(frames: Frames, blocks: list[Block], line: int) -> Piece:
    """A memory that holds `blocks` as they are. Its title is empty if there is no heading."""
    title, context = trail(carried(frames) or frames[-1:]), trail(frames)
    body = join(blocks)
    return Piece(Content(kind="memory", title=title, body=body, context=None if context == title else context), line)


def dangles(text: str, under: list[Block]) -> bool:
    """Whether the block could show `text` only without what its colon introduces."""
    return wording.ends_open(text) and not (under and len(one_line(under[0].text)) <= LONG_LIST)


# Which items of a list are rules, and when a list must stay in one piece.


# A lead-in longer than this would drown each rule that it was copied into, so its list stays whole.
LONG_LEAD = 100
# Lists nested deeper than this stay whole.
_MAX_DEPTH = 4


@dataclass(frozen=True)
class _Item:
    """`text` is the item's opening paragraph, if it has one, and `under` is the rest of it."""

    source: Block
    text: str
    under: list[Block]

    @classmethod
    def of(cls, source: Block) -> "_Item":
        parts = parse(source.inner, source.line)
        if parts and parts[0].kind == "paragraph":
            return cls(source, parts[0].text, parts[1:])
        return cls(source, "", parts)

    @property
    def is_group(self) -> bool:
        """Whether it is better read as the lead-in of its own list than as one rule."""
        if not self.text or len(self.under) != 1 or not self.under[0].items:
            return False
        lead = Frame(self.text)
        if len(lead.label) > LONG_LEAD or re.match(r"`x`.*\w", lead.words):
            return False
        if wording.length(lead.words) <= 2 or not wording.force(lead.label):
            return True
        return dangles(self.text, self.under) and all(wording.force(item.inner) for item in self.under[0].items)

    @property
    def force(self) -> Force:
        if self.is_group:
            return max(Frame(self.text).force, *(wording.force(item.inner) for item in self.under[0].items))
        return wording.force(self.text)


def split_list(block: Block, frames: Frames, depth: int = 0) -> tuple[list[Piece], str]:
    """The rules in a list, and the text of its other items."""
    if any(frame.illustrates for frame in frames):
        return [], block.text
    items = [_Item.of(item) for item in block.items]
    forces = [item.force for item in items]
    share = sum(map(bool, forces)) / len(items)
    steps = block.kind == "numbers" and _are_steps(items, frames)
    if steps or _entangled(items) or (frames and _completes(block, frames[-1], share)):
        return _whole(block, frames)

    commanded = any(frame.commands for frame in frames[-2:])
    declared = _declared(frames, share)
    pieces: list[Piece] = []
    left: list[str] = []
    for item, force in zip(items, forces, strict=True):
        if item.is_group and depth < _MAX_DEPTH:
            rules, others = split_list(item.under[0], (*frames, Frame(item.text)), depth + 1)
            pieces += rules
            if others:
                left.append(f"- {item.text}\n{re.sub('(?m)^', '  ', others)}" if rules else item.source.text)
            continue
        plausible = (force and share >= 0.5) or (declared and (force or not _is_entry(item.text)))
        firm = commanded or force >= Force.REQUIRES
        if item.text and (firm or (plausible and not dangles(item.text, item.under))):
            pieces.append(rule(frames, item.text, item.under, item.source.line))
        else:
            left.append(item.source.text)
    return pieces, "\n".join(left) if pieces else block.text


def _completes(block: Block, lead: Frame, share: float) -> bool:
    """Whether a list is the end of its lead-in's sentence, when `share` of its items read as rules."""
    if len(lead.label) > LONG_LEAD or words.TOGETHER.search(lead.words):
        return True
    sentence = wording.length(lead.words) > 3 and wording.ends_open(lead.text) and wording.force(lead.label)
    return bool(sentence) and share < 0.5 and not dangles(":", [block])


def _declared(frames: Frames, share: float) -> bool:
    """Whether a heading says that these are rules, when `share` of them read as such."""
    # No list of verbs covers every language, so outside English the heading is taken at its word.
    if any(words.FOREIGN_RULES.search(frame.words) for frame in frames if frame.role != "title"):
        return True
    nearest = frames[-1].words if frames else ""
    return bool(words.FOREIGN_RULES.search(nearest) or (words.RULES.search(nearest) and share >= 1 / 3))


def _is_entry(text: str) -> bool:
    """Whether an item gives a value for a name, as in "JSX: `react-jsx`"."""
    return bool(re.match(r"[^:：]{1,30}(?:: |：)|`x`(?:$| [—–-] )", wording.opening(text)))


def _entangled(items: list[_Item]) -> bool:
    """Whether some item can't be understood without its neighbours."""
    for index, item in enumerate(items):
        text = wording.opening(item.text)
        label = wording.ends_open(text) or bool(words.OPENS_BAN.fullmatch(text))
        if not item.under and (words.PAIRED.match(text) or (label and index + 1 < len(items))):
            return True
        if index and (words.CONTINUES.match(text) or words.LEANS.match(text)):
            return True
    return False


def _are_steps(items: list[_Item], frames: Frames) -> bool:
    """Whether the order of a numbered list may matter."""
    nearest = frames[-1] if frames else Frame("")
    if words.STEPS.search(nearest.words):
        return True
    if words.RULES.search(nearest.words) or words.FOREIGN_RULES.search(nearest.words):
        return False
    if nearest.commands and nearest.force == Force.FORBIDS:
        return False
    return 2 * sum(item.force >= Force.WARNS for item in items) <= len(items)


def _whole(block: Block, frames: Frames) -> tuple[list[Piece], str]:
    """A list that stays in one piece: one rule if its lead-in demands something, else part of a memory."""
    lead = frames[-1] if frames else Frame("")
    text = f"{lead.label}:"
    firm = lead.commands or wording.force(lead.label) >= Force.REQUIRES
    asked = wording.force(lead.label) or words.CONDITIONAL.search(lead.words)
    if firm or (asked and not dangles(text, [block])):
        return [rule(frames[:-1], text, [block], block.line)], ""
    return [], block.text
