"""The texts that are embedded: pieces of a note or of a query that a small model can read whole."""

import unicodedata
from collections.abc import Iterable, Iterator

from memfiles.notes.note import Note
from memfiles.repo.regex import lazy

# In rough tokens. Small sentence models are trained on up to 256, and refuse or cut off what is over 512.
SIZE = 240
# Repeated from the chunk before, so that no sentence is only ever seen in halves.
_OVERLAP = 30
# The most of the title that heads each later chunk.
_HEADING = 40

_TOKEN = lazy(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,2}|\S")
# Bounded, for scripts that have no spaces.
_WORD = lazy(r"\S{1,24}\s?")
_MOST_QUERY_CHARACTERS = 10 * SIZE


def of_note(note: Note) -> list[str]:
    """Tags, paths and dates are left to other signals, so changing them costs no embedding."""
    words = _words("\n".join((note.title, note.body, note.context or "", ", ".join(note.keywords))))
    heading = list(_fitting(_words(note.title + "\n"), _HEADING))
    chunks: list[str] = []
    start = 0
    while words:
        lead = heading if start else []
        taken = list(_fitting(lead + words[start : start + SIZE], SIZE))
        chunks.append("".join(taken).strip())
        end = start + len(taken) - len(lead)
        if end >= len(words):
            break
        start = max(start + 1, end - len(list(_fitting(reversed(words[start:end]), _OVERLAP))))
    return chunks


def of_query(query: str) -> str:
    """A long one keeps its start and its end, since what is pasted into a prompt tends to be in the middle."""
    if len(query) > 2 * _MOST_QUERY_CHARACTERS:
        query = f"{query[:_MOST_QUERY_CHARACTERS]} {query[-_MOST_QUERY_CHARACTERS:]}"
    words = _words(query)
    start = list(_fitting(words, SIZE // 2))
    end = list(_fitting(reversed(words[len(start) :]), SIZE - sum(map(_tokens, start))))
    return "".join(start + end[::-1]).strip()


def _words(text: str) -> list[str]:
    # A lone surrogate, from a command line that was not UTF-8, would stop a tokenizer.
    return _WORD.findall(text.encode(errors="replace").decode())


def _fitting(words: Iterable[str], room: int) -> Iterator[str]:
    for word in words:
        room -= _tokens(word)
        if room < 0:
            return
        yield word


def _tokens(word: str) -> int:
    """Decomposed first, as BERT's tokenizer does, which makes three tokens of a Korean syllable."""
    return len(_TOKEN.findall(unicodedata.normalize("NFD", word)))
