"""The passage of a note that shows why it was found, and the words in it that match."""

import re
from collections.abc import Iterator, Set

from memfiles.notes.markdown import sections
from memfiles.notes.note import Note
from memfiles.notes.prose import cut, sentences
from memfiles.notes.words import terms, tokens

_LENGTH = 160
_MOST_READ = 20_000
# A blank line, or the start of a list's item.
_BREAK = r"\n\s*(?:\n|[-*] )"


def query_terms(query: str) -> set[str]:
    return set(terms(query, query=True))


def passages(note: Note, wanted: Set[str]) -> list[str]:
    """Return the sentence that has most of the terms, under its heading. A correction always shows its fix as well."""
    found = list(_sentences_by_section(note))
    if not found:
        return []
    first_fix = [(section, sentence) for section, sentence in found if section == "fix"][:1]

    def match_count(passage: tuple[str, str]) -> int:
        _, sentence = passage
        return len(_terms_found(sentence, wanted))

    section, sentence = max(first_fix + found, key=match_count)
    shown = [(section, sentence)]
    if section != "fix":
        shown += first_fix
    return [_passage(section, sentence, wanted) for section, sentence in shown]


def highlights(text: str, wanted: Set[str]) -> list[tuple[int, int]]:
    """Return where each matching word starts and ends."""
    spans: list[tuple[int, int]] = []
    for word in tokens(text):
        is_cjk = bool(word[1])
        if is_cjk:
            for at in range(word.start(), word.end()):
                if _cjk_matches(text, at, wanted):
                    _add_character(spans, at)
        elif _terms_found(word[0], wanted):
            spans.append(word.span())
    return spans


def _sentences_by_section(note: Note) -> Iterator[tuple[str, str]]:
    """Yield each sentence that doesn't repeat the title, after the name of its section."""
    title = note.title.rstrip(".")
    for section, text in sections(note.body[:_MOST_READ]).items():
        for paragraph in re.split(_BREAK, text):
            for sentence in sentences(paragraph):
                if sentence.rstrip(".") != title:
                    yield section, sentence


def _terms_found(text: str, wanted: Set[str]) -> set[str]:
    # Stemming is slow, and a stem starts as its word does, so most words can be passed over.
    starts = {term[:2] for term in wanted}
    candidates = []
    for word in text.split():
        if not word.isascii() or any(start in word.lower() for start in starts):
            candidates.append(word)
    return {term for term in terms(" ".join(candidates)) if term in wanted}


def _passage(section: str, sentence: str, wanted: Set[str]) -> str:
    text = _around_match(sentence, wanted)
    # Without its heading, what was tried would read as advice.
    return f"{section.capitalize()}: {text}" if section else text


def _around_match(text: str, wanted: Set[str]) -> str:
    """Return a long sentence from a little before its first match."""
    if len(text) <= _LENGTH:
        return text
    first_match = next((start for start, _ in highlights(text, wanted)), 0)
    latest_start = min(first_match - _LENGTH // 4, len(text) - _LENGTH)
    start = text.rfind(" ", 0, max(latest_start, 0)) + 1
    shown = cut(text[start:], _LENGTH)
    return f"… {shown}" if start else shown


def _cjk_matches(text: str, at: int, wanted: Set[str]) -> bool:
    """Whether a character is a term, alone or with either neighbour."""
    with_next = text[at : at + 2]
    with_previous = text[max(at - 1, 0) : at + 1]
    return not wanted.isdisjoint((text[at], with_next, with_previous))


def _add_character(spans: list[tuple[int, int]], at: int) -> None:
    """Add one character to the spans, as part of the last if that ends just before it."""
    if spans:
        start, end = spans[-1]
        if end == at:
            spans[-1] = (start, at + 1)
            return
    spans.append((at, at + 1))
