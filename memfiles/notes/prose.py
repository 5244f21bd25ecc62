"""Sentences, so that a long note can be shortened without cutting one."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from memfiles.notes.markdown import fenced, heading, is_fence

_MARKS = re.compile(
    r"""(?P<quoted>`[^`]*`|"[^"]{0,200}[^".!?]")"""
    r"|[()]"
    r"""|(?P<stop>[.!?]["'”’*_)]*(?= )|[。！？][」』”）]*)"""
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|etc|vs|cf|incl|approx|resp|esp|mr|mrs|dr|т\.\w|np|tzn)|^\d+|\.| )$", re.I
)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
# A rule across the page, or a picture.
_NOT_TEXT = re.compile(r"\s*(?:[-*_=]\s*){3,}|\s*!\[[^\]]*\]\([^)]*\)\s*")
_STOPS = tuple(".!?:;。！？：；…")


class _TextBlock(NamedTuple):
    """A paragraph (`text`), a `list` or some `code`. Each of a list's items is a part, and the others have one."""

    kind: str
    parts: list[str]


def one_line(text: str) -> str:
    """Return a text with one space for each run of white space."""
    return " ".join(text.split())


def word_count(text: str) -> int:
    """Return about how many words a text has. A sign is no word. Chinese and Japanese have one in two characters."""
    count = 0
    for is_unspaced, characters in groupby(text, _is_chinese_or_japanese):
        run = "".join(characters)
        if is_unspaced:
            count += (len(run) + 1) // 2
        else:
            count += sum(1 for piece in run.split() if re.search(r"\w", piece))
    return count


def cut(text: str, length: int, ending: str = " …") -> str:
    """Return a text that is longer than `length` up to its last whole word there, and the ending.

    A "word" that fills half of the room is cut itself: it is a URL, or a sentence in a script without spaces.
    """
    if len(text) <= length:
        return text
    last_space = text.rfind(" ", length // 2, length)
    end = length if last_space == -1 else last_space
    return text[:end].rstrip() + ending


def sentences(text: str) -> list[str]:
    """Return the sentences of a paragraph. None ends inside code, quotes or parentheses."""
    text = one_line(text)
    last_parenthesis = text.rfind(")")
    found = []
    start = 0
    depth = 0
    for mark in _MARKS.finditer(text):
        if mark["quoted"]:
            continue
        depth += mark[0].count("(") - mark[0].count(")")
        depth = max(0, depth)
        in_parentheses = depth and mark.start() < last_parenthesis
        if mark["stop"] and not in_parentheses and _ends_sentence(mark, start):
            found.append(text[start : mark.end()].strip())
            start = mark.end()
    found.append(text[start:].strip())
    return list(filter(None, found))


def statements(markdown: str) -> list[str]:
    """Return the opening of some Markdown as one-line pieces, of which any first few can be quoted alone.

    What a colon introduces stays with it: "Never:" is no use without its list, nor the list without it.
    """
    found: list[str] = []
    previous_kind = ""
    for block in _blocks(markdown):
        is_list_after_text = block.kind == "list" and previous_kind == "text"
        if found and introduces(found[-1]):
            found[-1] += " " + _as_one_line(block)
        elif found and is_list_after_text and found[-1][-1].isalpha():
            found[-1] += ": " + _as_one_line(block)
        elif block.kind != "code":
            for part in block.parts:
                found += sentences(part)
        elif found:
            break
        else:
            found += block.parts
        previous_kind = block.kind
    # What the last one introduces is a table, or under a heading.
    if found and introduces(found[-1]):
        found.pop()
    return found


def introduces(sentence: str) -> bool:
    """Whether a sentence ends with a colon."""
    return sentence.rstrip("*_ \n").endswith((":", "："))


def capitalised(sentence: str) -> str:
    """Return a sentence with a capital, unless it starts with a name from the code."""
    return sentence[0].upper() + sentence[1:] if re.match(r"[a-z']+[ ,]", sentence) else sentence


def closed(sentence: str) -> str:
    """Return a sentence with a full stop, so that the next one doesn't run into it."""
    if not sentence or sentence.rstrip("*_\"'”’)」』）").endswith(_STOPS):
        return sentence
    if _is_chinese_or_japanese(sentence[-1]):
        return sentence + "。"
    return sentence + "."


def _is_chinese_or_japanese(character: str) -> bool:
    return "\u3040" <= character <= "\u9fff"


def _ends_sentence(stop: re.Match[str], sentence_start: int) -> bool:
    """Whether a stop is neither an abbreviation's, nor that of a quotation after which the sentence goes on."""
    text = stop.string
    start, end = stop.span()
    before = text[max(sentence_start, start - 8) : start]
    if text[start] in ".!?" and _ABBREVIATION.search(before):
        return False
    next_letter = text[end + 1 : end + 2]
    return not (text[end - 1] in "\"'”’" and next_letter.islower())


def _as_one_line(block: _TextBlock) -> str:
    if block.kind == "list":
        return "; ".join(item.rstrip(".;,") for item in block.parts)
    return " ".join(block.parts)


def _blocks(markdown: str) -> Iterator[_TextBlock]:
    """Yield the paragraphs, lists and code, up to the first heading or table."""
    lines = markdown.split("\n")
    kind = ""
    parts: list[list[str]] = []
    after_gap = False
    for line, is_code in zip(lines, fenced(lines), strict=True):
        if not is_code and (heading(line) or line.lstrip().startswith("|")):
            break
        if not line.strip() or (not is_code and _NOT_TEXT.fullmatch(line)):
            after_gap = True
            continue
        item = _ITEM.match(line)
        continues_list = kind == "list" and (not after_gap or line[0].isspace())
        if is_code:
            line_kind = "code"
        elif item or continues_list:
            line_kind = "list"
        else:
            line_kind = "text"
        if line_kind != kind or (after_gap and kind == "text"):
            yield from _block_if_any(kind, parts)
            kind = line_kind
            parts = []
        if is_code:
            parts.append([line])
        elif item:
            parts.append([line[item.end() :]])
        elif parts:
            parts[-1].append(line.lstrip("> "))
        else:
            parts.append([line.lstrip("> ")])
        after_gap = False
    yield from _block_if_any(kind, parts)


def _block_if_any(kind: str, parts: list[list[str]]) -> Iterator[_TextBlock]:
    """Yield the block that these parts make, each given as its lines, unless it has no text."""
    texts = [one_line(" ".join(lines)) for lines in parts]
    if kind == "code":
        spans = [f"`{text}`" for text in texts if not is_fence(text)]
        texts = [" ".join(spans)]
    if any(texts):
        yield _TextBlock(kind, texts)
