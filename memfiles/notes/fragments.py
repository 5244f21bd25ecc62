"""A text as its short pieces, so that a rule is known again however its file wraps, marks up or groups it."""

import re

from memfiles.notes import markdown
from memfiles.notes.markers import unformatted
from memfiles.notes.note import Content
from memfiles.repo.checksums import crc32

# A piece ends at every stop, even an abbreviation's. Unlike a sentence, it then never depends on the text around it.
# So does an HTML tag, which the gate may have disarmed.
_END = re.compile(r"""(?:<|&lt;)/?[a-z][^<>]{0,200}>|[.!?:;]["'”’)]*(?: |$)|[。！？：；›|]""")
_STARTS_BLOCK = re.compile(r"\s*(?:$|[-*+•] |\d+[.)] |#+ |\||```|~~~)")
_MARGIN = re.compile(r"(?:[\s>]|[-*+•] |\d+[.)] |#+ |\[[ xX]\] )*")
_ALL_BUT_FLAGS = re.compile(r"(?P<flag>(?<![\w-])-[A-Za-z]{1,4}\b)|\w+")
# Signs that stand for "do not".
CROSSES = ("❌", "🚫", "⛔", "✗", "✘")
_CROSS = re.compile(f"[{''.join(CROSSES)}]\ufe0f? ?")
_BEFORE_FIRST_WORD = re.compile(r"^[^\w-]+")


def unwrapped(text: str) -> list[str]:
    """Return the lines of some Markdown, with each paragraph or item on one."""
    blocks: list[str] = []
    for line in text.split("\n"):
        if not blocks or not blocks[-1] or markdown.heading(blocks[-1]) or _STARTS_BLOCK.match(line.lstrip("> ")):
            blocks.append(line.strip())
        else:
            blocks[-1] += " " + line.lstrip("> \t")
    return blocks


def of_text(text: str) -> list[str]:
    """Return the fragments of some Markdown, without bullets, emphasis or backticks. Only flags keep their case."""
    found = []
    for block in unwrapped(text):
        # The gate writes an `@` that an agent would expand in full width.
        plain = re.sub(r"[*`]", "", unformatted(_MARGIN.sub("", block, count=1))).replace("＠", "@")
        plain = _CROSS.sub("no ", _ALL_BUT_FLAGS.sub(lambda text: text["flag"] or text[0].casefold(), plain))
        found += [_BEFORE_FIRST_WORD.sub("", piece).strip() for piece in _END.split(plain)]
    return [piece for piece in found if re.search(r"\w", piece)]


def of_place(note: Content) -> frozenset[str]:
    """Return the fragments of the headings that a note stood under."""
    is_titled_by_them = note.kind == "memory" and note.body
    return frozenset(of_text(note.context or "") + of_text(note.title if is_titled_by_them else ""))


def of_note(note: Content) -> list[str]:
    """Return the fragments of what a note says, without the headings in its body and those put before its title."""
    body = of_text("\n".join("" if markdown.heading(line) else line for line in note.body.split("\n")))
    if body and note.kind == "memory":
        return body
    title = of_text(note.title)
    headings = of_text(note.context or "")
    while len(title) > 1 and any(title[0] in heading for heading in headings):
        title.pop(0)
    return title + body


def checksums(fragments: list[str]) -> str:
    """Return what stands for some fragments in a cache: a word for each."""
    return " ".join(f"{crc32(piece):x}" for piece in dict.fromkeys(fragments))
