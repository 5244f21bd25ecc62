"""Which sentences of a note make its line."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memfiles.notes.markdown import sections
from memfiles.notes.note import MOVED_PREFIX, RULE_KINDS, Note
from memfiles.notes.prose import closed, introduces, sentences, statements
from memfiles.notes.tokens import estimate
from memfiles.push import essentials

PARTS = ("title", "text", "fix", "tried", "why", "when")

# Room for a rule and its reason, or a fix and the mistake, while a block of 500 still holds a dozen notes.
_TOKENS = 60
_CORRECTION_TOKENS = 85
# A title of up to this many characters is never shortened: its second sentence is often the exception to its first.
_WHOLE_TITLE = 200
_MOST_SENTENCES = 20

# The sections that each part is taken from, under the names that people give them. The first that a note has serves.
_HEADINGS = {
    "text": ("decision", "decision outcome", "rule", ""),
    "fix": ("fix", "solution", "resolution", "instead", "do instead"),
    "tried": ("tried", "mistake"),
    "why": ("wrong because", "why", "reason", "rationale", "problem", "cause"),
    "when": ("when",),
}
# Sections that tell an agent nothing to do.
_ASIDES = ("trigger", "record", "evidence", "source", "sources", "references", "links", "see also", "history", "status")
# An HTML comment, whose opening the gate has disarmed.
_COMMENT = re.compile(r"&lt;!--[^<>]{0,2000}?-->")


def summarize(note: Note, room: int | None = None, *, as_first_release: bool = False) -> dict[str, str]:
    """Return the first few sentences of each part. Those that a line needs are taken whatever their length.

    All are empty if the note has nothing to say. The first release knew none of the `essentials`.
    """
    if not room:
        room = _CORRECTION_TOKENS if note.kind == "correction" else _TOKENS
    if as_first_release:
        return _joined(_take(note.kind, _sentences_by_part(note), room))
    title, body = essentials.title_and_body(note)
    note = replace(note, title=title, body=body)
    if note.kind == "memory" and (note.source or "").startswith(MOVED_PREFIX):
        # It is a section that has left its instruction file.
        return dict.fromkeys(PARTS, "") | {"title": closed(title), "text": closed(essentials.flattened(body))}
    available = _sentences_by_part(note)
    available["fix"] = list(map(essentials.without_long_code, available["fix"]))
    _drop_parts_of_title(note.title, available)
    needed = None
    if note.kind != "skill" and not available["fix"] and essentials.is_only_a_name(note, " ".join(available["title"])):
        needed = _find_substance(note, available)
        if not needed and not note.body:
            return dict.fromkeys(PARTS, "")
    taken = _take(note.kind, available, room, needed)
    kept = " ".join(_joined(taken).values())
    for part in ("title", "fix", "text"):
        dropped = available[part][len(taken[part]) :]
        if dropped:
            taken[part] += map(closed, essentials.limits_among(dropped, kept, is_rule=note.kind in RULE_KINDS))
    return _joined(taken)


def _find_substance(note: Note, available: dict[str, list[str]]) -> str | None:
    """Return the part whose first sentence has to follow a title that is only a name. It is made if there is none."""
    parts = ("text",) if essentials.decision_in(note) else ("text", "why")
    part = next((part for part in parts if available[part]), None)
    if part:
        if note.kind not in RULE_KINDS:
            available[part][0] = essentials.shortened_description(available[part][0])
        return part
    opening = essentials.opening(essentials.decision_in(note) or note.body)
    if not opening or _plain(opening) == _plain(" ".join(available["title"])):
        return None
    available["text"] = [opening]
    return "text"


def _take(kind: str, available: dict[str, list[str]], room: int, needed: str | None = None) -> dict[str, list[str]]:
    """Return the sentences of each part that fit the room. The first of the part that is `needed` always does."""
    taken: dict[str, list[str]] = {part: [] for part in PARTS}
    cut_off: set[str] = set()
    for part, is_needed in _turns(kind, available, needed):
        if part in cut_off or len(taken[part]) == len(available[part]):
            continue
        sentence = closed(available[part][len(taken[part])])
        tokens = estimate(sentence)
        if is_needed or tokens <= room:
            taken[part].append(sentence)
            room -= tokens
        else:
            # What follows a dropped sentence may depend on it, and the text follows the title.
            cut_off.add(part)
            if part == "title":
                cut_off.add("text")
    for part in cut_off:
        # A first step without its second would only mislead.
        least = 0 if part == "text" and part != needed else 1
        if len(taken[part]) > least and re.match(r"First\b", taken[part][-1]):
            taken[part].pop()
    return taken


def _joined(taken: dict[str, list[str]]) -> dict[str, str]:
    return {part: " ".join(chosen) for part, chosen in taken.items()}


def _turns(kind: str, available: dict[str, list[str]], needed: str | None) -> Iterator[tuple[str, bool]]:
    """Yield the part whose next sentence matters most, and whether the line needs it."""
    yield "title", True
    yield "fix", True
    if kind == "correction" and not available["fix"]:
        # It was written without sections, so its text is all the fix there is.
        yield "text", True
    elif needed:
        yield needed, True
    # All of the fix comes before the mistake, and the first reason before the rest of the text.
    for part in ("title", "fix", "why", "tried", "text", "when", "why", "tried"):
        count = 1 if part in ("why", "tried") else min(len(available[part]), _MOST_SENTENCES)
        for _ in range(count):
            yield part, False


def _sentences_by_part(note: Note) -> dict[str, list[str]]:
    found = sections(_COMMENT.sub("", note.body))
    parts = {"title": sentences(note.title)}
    for part, names in _HEADINGS.items():
        texts = [found[name] for name in names if found.get(name)]
        parts[part] = statements(texts[0]) if texts else []
    if note.kind == "skill":
        nothing: dict[str, list[str]] = {part: [] for part in PARTS}
        return nothing | {"title": parts["title"], "when": parts["when"][:1]}
    if note.kind in RULE_KINDS:
        parts["text"] += _other_sections(found)
    if introduces(note.title):
        parts["title"] = statements(f"{note.title}\n\n{found['']}") or parts["title"]
        parts["text"] = []
    _drop_repeats(note.title, parts)
    title = " ".join(parts["title"])
    if 0 < len(title) <= _WHOLE_TITLE:
        parts["title"] = [title]
    return parts


def _other_sections(found: dict[str, str]) -> list[str]:
    """Return each section that no part is taken from, with its heading, since "Don't" is part of what is below it."""
    known = set(_ASIDES).union(*_HEADINGS.values())
    return [
        " ".join(statements(f"{name.capitalize()}:\n\n{text}"))
        for name, text in found.items()
        if text and name not in known
    ]


def _drop_repeats(title: str, parts: dict[str, list[str]]) -> None:
    """Keep one copy of what the title and another part both say."""
    title = _plain(title)
    for part in ("text", "fix"):
        # The title of a note without a heading is its first line, which may be half a sentence.
        opening = _plain(" ".join(parts[part][: len(parts["title"]) + 1]))
        following = opening[len(title) : len(title) + 1]
        if title and opening.startswith(title) and not following.isalnum():
            # A fix keeps all of its sentences, and then needs no title.
            parts["title"] = [parts["text"].pop(0)] if part == "text" else []
    said = {_plain(sentence) for sentence in parts["title"]}
    for part in ("why", "tried"):
        parts[part] = [sentence for sentence in parts[part] if _plain(sentence) not in said]


def _drop_parts_of_title(title: str, parts: dict[str, list[str]]) -> None:
    """Say only once a correction of one sentence, whose sections were cut out of that."""

    def is_in_title(part: str) -> bool:
        return len(parts[part]) == 1 and parts[part][0].replace("`", "") in title.replace("`", "")

    if parts["title"] and is_in_title("tried") and is_in_title("fix"):
        parts.update({part: [] for part in ("tried", "fix", "why") if is_in_title(part)})


def _plain(sentence: str) -> str:
    return sentence.casefold().strip(" .。*_")
