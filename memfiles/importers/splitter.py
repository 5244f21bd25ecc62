"""Split an instruction file into rules that can each be read alone, and memories that hold the rest."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memfiles.importers import wording
from memfiles.importers import wording as words
from memfiles.importers.blocks import Block, is_bold, parse
from memfiles.importers.pieces import Frame, Frames, Piece, dangles, memory, rule, split_list
from memfiles.importers.wording import Force, commands, length, plain
from memfiles.notes.prose import sentences

# A document as sections, each under its headings, bold labels and tags.


# Markdown's headings have levels 1 to 6. What people write in their place ranks below them.
_BOLD, _LABEL = 7, 8


@dataclass(frozen=True)
class Section:
    frames: Frames
    blocks: list[Block]
    line: int


@dataclass(frozen=True)
class _Open:
    """A frame in force. A tag has level 0: only its closing tag ends it, and no heading inside it."""

    frame: Frame
    level: int
    tag: str = ""


def sections(blocks: list[Block], *, topical: bool) -> Iterator[Section]:
    """The sections in order. One with no blocks is a heading that has nothing under it.

    The title of a `topical` file, such as `rules/testing.md`, names a subject and not the project.
    """
    titles = [] if topical else [block for block in blocks if block.level == 1]
    wrappers = _wrappers(blocks)
    stack: list[_Open] = []
    held: list[Block] = []
    line = 1
    bare = False

    def close(level: int) -> Iterator[Section]:
        if held or (bare and 0 < level <= stack[-1].level):
            yield Section(tuple(entry.frame for entry in stack), held, line)

    for index, block in enumerate(blocks):
        following = blocks[index + 1] if index + 1 < len(blocks) else None
        level = _level(block, following)
        if index in wrappers:
            yield from close(1 if block.text.lstrip().startswith("</") else 0)
            name = wrappers[index]
            if block.text.lstrip().startswith("</"):
                del stack[max(at for at, entry in enumerate(stack) if entry.tag == name) :]
            else:
                stack.append(_Open(Frame(re.sub(r"[<>_-]", " ", block.text), "title"), 0, name))
            held, line, bare = [], block.line, False
        elif level:
            # "Never:" directly above "Git:" governs it, though they look alike.
            nested = bare and level >= _BOLD and stack[-1].frame.binds
            if nested:
                stack[-1] = _Open(stack[-1].frame, min(stack[-1].level, _BOLD - 1))
            yield from close(level)
            if held and level > (stack[-1].level if stack else 0) and introduces(held[-1]):
                lead = Frame(held[-1].text)
                if lead.force:
                    stack.append(_Open(lead, stack[-1].level if stack else level - 1))
            frame = Frame(block.inner or block.text.strip("# "), "title" if titles == [block] else "topic")
            while stack and not stack[-1].tag and _ends(stack[-1], level, frame, nested):
                stack.pop()
            stack.append(_Open(frame, level))
            held, line, bare = [], block.line, True
        elif block.kind != "divider":
            held.append(block)
            bare = False
    yield from close(1)


def introduces(block: Block) -> bool:
    """Whether `block` is a paragraph that the next block completes."""
    if block.kind not in ("paragraph", "quote"):
        return False
    text = plain(block.text)
    if not text.endswith((".", "!", "?", "。", "！", "？", ")")) or words.POINTS_AHEAD.search(text):
        return True
    return length(text) <= 6 and Frame(text).binds


def _ends(entry: _Open, level: int, frame: Frame, nested: bool) -> bool:
    if entry.level >= level:
        return True
    # One governing label gives way to the next: "Always" ends "Never".
    governs = entry.level == _BOLD - 1 and level >= _BOLD
    return governs and not nested and bool(frame.force) and bool(entry.frame.force)


def _level(block: Block, following: Block | None) -> int:
    """The rank of `block` as a heading, or 0 if it isn't one."""
    if block.kind != "paragraph" or following is None or following.kind == "heading":
        return block.level
    text = plain(block.text)
    short = length(text) <= 8 and len(text) <= 60 and "\n" not in block.text
    if not short or text.endswith((".", "!", "。")):
        return 0
    if is_bold(block.text):
        stands_alone = not text.endswith((":", "：")) and length(text) > 2
        return 0 if stands_alone and commands(text) >= Force.WARNS and not following.items else _BOLD
    over_prose = following.kind == "paragraph" and text.endswith((":", "："))
    return _LABEL if over_prose else 0


def _wrappers(blocks: list[Block]) -> dict[int, str]:
    """The names of the tags that open and close properly, by their place in `blocks`."""
    paired: dict[int, str] = {}
    opened: list[tuple[int, str]] = []
    for index, block in enumerate(blocks):
        tag = re.match(r"\s*<(/?)([\w.-]+)", block.text) if block.kind == "tag" else None
        # A capitalised tag is an MDX component, which is part of the text around it.
        if not tag or (tag[2][0].isupper() and not tag[2].isupper()):
            continue
        if not tag[1]:
            opened.append((index, tag[2]))
        elif any(name == tag[2] for _, name in opened):
            while (start := opened.pop())[1] != tag[2]:
                pass
            paired[start[0]] = paired[index] = tag[2]
    return paired


def split(blocks: list[Block], outer: Frames = (), *, topical: bool = False) -> list[Piece]:
    """The notes in `blocks`, in order. `outer` frames stand over the whole document."""
    pieces: list[Piece] = []
    for section in sections(blocks, topical=topical):
        pieces += _section(outer + section.frames, _with_samples(section.blocks), section.line)
    return sorted(pieces, key=lambda piece: piece.line)


def _section(frames: Frames, blocks: list[Block], line: int) -> list[Piece]:
    pieces: list[Piece] = []
    rest: list[Block] = []
    lead: Block | None = None
    # After "The following are forbidden" and more prose, there is no telling how far its reach goes.
    in_doubt = False

    def keep(*kept: Block | None) -> None:
        rest.extend(block for block in kept if block and block not in rest[-3:])

    for index, block in enumerate(blocks):
        following = next((later for later in blocks[index + 1 : index + 9] if later.kind != "comment"), None)
        if following and following.items and introduces(block):
            lead = block
            in_doubt = in_doubt and not Frame(block.text).commands
        elif block.items and in_doubt:
            keep(lead, block)
        elif block.items:
            frame, earlier = _lead_in(lead) if lead else (None, "")
            rules, left = split_list(block, (*frames, frame) if frame else frames)
            pieces += rules + (_prose(replace(lead, text=earlier), None, frames) if lead and earlier else [])
            keep(lead if left or earlier else None, replace(block, text=left) if left else None)
        elif block.kind in ("code", "comment"):
            # These don't end a lead-in, whose list may go on below them.
            keep(lead, block)
        else:
            lead = None
            rules = [] if in_doubt else _prose(block, following, frames)
            in_doubt = in_doubt or (following is not None and following.kind == "paragraph" and _warns(block))
            pieces += rules
            if not rules or (following and following.kind == "code"):
                keep(block)
    if not pieces and _is_rule(frames, rest):
        return [rule(frames[:-1], frames[-1].label, rest, line)]
    if rest or not (blocks or frames[-1].generic):
        pieces.append(memory(frames, rest, rest[0].line if rest else line))
    return pieces


def _with_samples(blocks: list[Block]) -> list[Block]:
    """`blocks`, where code that touches the end of a list is part of the last item, indented or not."""
    merged: list[Block] = []
    for block in blocks:
        if block.kind == "code" and merged and merged[-1].items and merged[-1].end == block.line:
            above, added = merged.pop(), "\n" + block.text
            last = above.items[-1]
            last = replace(last, text=last.text + added, inner=last.inner + added)
            block = replace(above, text=above.text + added, items=(*above.items[:-1], last))
        merged.append(block)
    return merged


def _lead_in(block: Block) -> tuple[Frame, str]:
    """What a paragraph says of the list below it, and any earlier sentences about other things."""
    text = _unquoted(block)
    earlier, last = wording.cut(text, len(sentences(text)) - 1)
    # Earlier sentences may govern the list too: "Never do these. The worst are:".
    if Frame(earlier).binds or not wording.ends_open(last):
        return Frame(text), ""
    return Frame(last), earlier


def _warns(block: Block) -> bool:
    """Whether what comes after `block` may be an example of what not to do, or hold only sometimes."""
    ahead = wording.ends_open(block.text) or words.POINTS_AHEAD.search(wording.plain(block.text))
    return bool(ahead) and introduces(block) and (Frame(block.text).binds or Frame(block.text).illustrates)


def _prose(block: Block, following: Block | None, frames: Frames) -> list[Piece]:
    """The rules in a paragraph. It takes a firmer tone to make a rule of prose than of a bullet."""
    if block.kind not in ("paragraph", "quote") or any(frame.illustrates for frame in frames):
        return []
    text = _unquoted(block)
    if block.kind == "quote" and [part.kind for part in parse(text)] != ["paragraph"]:
        return []
    if wording.ends_open(text):
        return _command(text, following, frames, block.line)
    plain = wording.opening(text)
    if words.POINTS_BACK.search(plain) or (following and words.POINTS_AHEAD.search(plain)):
        return []
    lines = text.split("\n")
    if len(lines) > 1 and all(wording.commands(line) and not line.lstrip()[:1].islower() for line in lines):
        return [rule(frames, line, [], block.line + at) for at, line in enumerate(lines)]
    found = rule(frames, text, [], block.line)
    said = found.bare or ""
    nearest = frames[-1] if frames else Frame("")
    expected = nearest.generic or nearest.binds or nearest.role == "title" or words.RULES.search(nearest.words)
    if wording.force(said) >= Force.REQUIRES and len(said) <= wording.LONG_TITLE:
        return [found]
    return [found] if wording.commands(text) >= (Force.INSTRUCTS if expected else Force.WARNS) else []


def _command(text: str, following: Block | None, frames: Frames, line: int) -> list[Piece]:
    """A rule such as "Before you commit, run:", whose object is a line of code."""
    if not following or following.kind != "code" or following.text.count("\n") > 2:
        return []
    lead = Frame(text)
    if dangles(text, [following]) or lead.illustrates or not lead.binds:
        return []
    demanded = wording.force(text) or (frames and frames[-1].binds)
    return [rule(frames, text, [following], line)] if demanded else []


def _is_rule(frames: Frames, blocks: list[Block]) -> bool:
    """Whether a section's heading is itself the rule, and its text the explanation."""
    if not frames or any(frame.illustrates for frame in frames) or any(block.items for block in blocks):
        return False
    said = frames[-1].label
    complete = wording.length(said) > 2 and not words.POINTS_AHEAD.search(said) and not words.POINTS_BACK.search(said)
    return complete and max(map(wording.commands, said.split(": "))) >= Force.REQUIRES


def _unquoted(block: Block) -> str:
    return re.sub(r"(?m)^ *> ?", "", block.text).strip() if block.kind == "quote" else block.text.strip()
