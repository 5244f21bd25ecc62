"""Sentences, so that a long note can be shortened without cutting one."""

import re
from collections.abc import Iterator

from memfiles.notes.markdown import fenced, heading, is_fence

_MARKS = re.compile(r"""`[^`]*`|"[^"]{0,200}[^".!?]"|[()]|[.!?]["'”’*_)]*(?= )|[。！？][」』”）]*""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|etc|vs|cf|incl|approx|resp|esp|mr|mrs|dr|т\.\w|np|tzn)|^\d+|\.| )$", re.I
)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?")
# A rule across the page, or a picture.
_NOT_TEXT = re.compile(r"\s*(?:[-*_=]\s*){3,}|\s*!\[[^\]]*\]\([^)]*\)\s*")


def one_line(text: str) -> str:
    return " ".join(text.split())


def cut(text: str, length: int) -> str:
    """Return a text that is longer than `length` up to its last whole word there, and an ellipsis."""
    if len(text) <= length:
        return text
    return text[:length].rsplit(" ", 1)[0] + " …"


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph. None ends inside code, quotes or parentheses."""
    text = one_line(text)
    found, start, depth = [], 0, 0
    last_close = text.rfind(")")
    for mark in _MARKS.finditer(text):
        if mark[0][0] in '`"':
            continue
        depth = max(0, depth + mark[0].count("(") - mark[0].count(")"))
        if mark[0] in "()" or (depth and mark.start() < last_close):
            continue
        if mark[0][0] in ".!?" and _ABBREVIATION.search(text[max(start, mark.start() - 8) : mark.start()]):
            continue
        if mark[0][-1] in "\"'”’" and text[mark.end() + 1 : mark.end() + 2].islower():
            continue
        found.append(text[start : mark.end()].strip())
        start = mark.end()
    return [sentence for sentence in (*found, text[start:].strip()) if sentence]


def statements(markdown: str) -> list[str]:
    """The opening of some Markdown as one-line pieces, of which any first few can be quoted alone.

    What a colon introduces stays with it: "Never:" is no use without its list, nor the list without it.
    """
    found: list[str] = []
    previous = ""
    for kind, parts in _blocks(markdown):
        pieces = [sentence for part in parts for sentence in sentences(part)] if kind != "code" else parts
        if found and (introduces(found[-1]) or (kind == "list" and found[-1][-1].isalpha() and previous == "text")):
            whole = "; ".join(part.rstrip(".;,") for part in parts) if kind == "list" else " ".join(parts)
            found[-1] += (" " if introduces(found[-1]) else ": ") + whole
        elif kind == "code" and found:
            break
        else:
            found += pieces
        previous = kind
    # What the last one introduces is a table, or under a heading.
    return found[:-1] if found and introduces(found[-1]) else found


def introduces(sentence: str) -> bool:
    return sentence.rstrip("*_").endswith((":", "："))


def closed(sentence: str) -> str:
    """With a full stop, so that the next sentence doesn't run into it."""
    if not sentence or sentence.rstrip("*_\"'”’)」』）").endswith(tuple(".!?:;。！？：；…")):
        return sentence
    return sentence + ("。" if "\u3040" <= sentence[-1] <= "\u9fff" else ".")


def _blocks(markdown: str) -> Iterator[tuple[str, list[str]]]:
    """Paragraphs, lists and code, up to the first heading or table."""
    lines = markdown.split("\n")
    kind, gap = "", False
    parts: list[list[str]] = []
    for line, code in zip(lines, fenced(lines), strict=True):
        if not code and (heading(line) or line.lstrip().startswith("|")):
            break
        if not line.strip() or (not code and _NOT_TEXT.fullmatch(line)):
            gap = True
            continue
        item = None if code else _ITEM.match(line)
        continues = kind == "list" and (not gap or line[0].isspace())
        now = "code" if code else "list" if item or continues else "text"
        if now != kind or (gap and now == "text"):
            yield from _block(kind, parts)
            kind, parts = now, []
        if item or code or not parts:
            parts.append([])
        parts[-1].append(line[item.end() :] if item else line if code else line.lstrip("> "))
        gap = False
    yield from _block(kind, parts)


def _block(kind: str, parts: list[list[str]]) -> Iterator[tuple[str, list[str]]]:
    texts = [one_line(" ".join(part)) for part in parts]
    if kind == "code":
        texts = [" ".join(f"`{text}`" for text in texts if not is_fence(text))]
    if any(texts):
        yield kind, texts
