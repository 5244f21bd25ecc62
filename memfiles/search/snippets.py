"""The passage of a note that shows why it was found."""

import re
from collections.abc import Set

from memfiles.notes.markdown import sections
from memfiles.notes.note import Note
from memfiles.notes.prose import sentences
from memfiles.notes.words import terms, tokens

_LENGTH = 160
_MOST_READ = 20_000


def query_terms(query: str) -> set[str]:
    return set(terms(query, query=True))


def passages(note: Note, wanted: Set[str]) -> list[str]:
    """The sentence that has most of the terms, under its heading. A correction always shows its fix as well."""
    found = [
        (name, sentence)
        for name, text in sections(note.body[:_MOST_READ]).items()
        for part in re.split(r"\n\s*(?:\n|[-*] )", text)
        for sentence in sentences(part)
        if sentence.rstrip(".") != note.title.rstrip(".")
    ]
    fix = [passage for passage in found if passage[0] == "fix"][:1]
    best = max(fix + found, key=lambda passage: len(_found(passage[1], wanted)), default=None)
    shown = [best, *(fix if best[0] != "fix" else [])] if best else []
    # Without its heading, what was tried would read as advice.
    return [(f"{name.capitalize()}: " if name else "") + _around_match(text, wanted) for name, text in shown]


def _found(text: str, wanted: Set[str]) -> set[str]:
    """Stemming is slow, and a stem starts as its word does, so most words can be passed over."""
    starts = {term[:2] for term in wanted}
    words = (word for word in text.split() if not word.isascii() or any(start in word.lower() for start in starts))
    return {term for term in terms(" ".join(words)) if term in wanted}


def _around_match(text: str, wanted: Set[str]) -> str:
    if len(text) <= _LENGTH:
        return text
    first = next((start for start, _ in highlights(text, wanted)), 0)
    start = text.rfind(" ", 0, max(min(first - _LENGTH // 4, len(text) - _LENGTH), 0)) + 1
    cut = text[start:] if len(text) - start <= _LENGTH else text[start : start + _LENGTH].rsplit(" ", 1)[0] + " …"
    return "… " + cut if start else cut


def highlights(text: str, wanted: Set[str]) -> list[tuple[int, int]]:
    """Where each matching word starts and ends."""
    spans: list[tuple[int, int]] = []
    for word in tokens(text):
        if not word[1]:
            spans += [word.span()] if _found(word[0], wanted) else []
            continue
        for at in range(*word.span()):
            if wanted & {text[at], text[at : at + 2], text[max(at - 1, 0) : at + 1]}:
                spans.append((spans.pop()[0] if spans and spans[-1][1] == at else at, at + 1))
    return spans
