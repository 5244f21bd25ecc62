"""Which notes are on one subject, found without comparing every pair."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import groupby

from memfiles.notes.compare import substance
from memfiles.notes.note import Note
from memfiles.notes.words import terms

# A note is looked up by its weightiest terms, among the latest notes that have each, and held against the best few.
_KEY_TERMS = 14
_MOST_PER_TERM = 40
_MOST_COMPARED = 8
# In a smaller store, a word that most notes have may still be rare.
_FEW_NOTES = 10
_MOST_CHARACTERS = 4000
_MOST_ON_A_SUBJECT = 12
# Longer titles share words by chance.
_SHORT_TITLE = 8
# The words of an order say nothing of its subject.
_ORDERS = frozenset(terms("always never must not don't use run make keep add avoid only instead"))


class Nearness:
    """Cosines of TF-IDF vectors. `notes` are oldest first, and only their titles and bodies are read."""

    def __init__(self, notes: Sequence[Note]) -> None:
        self._notes = notes
        counted = [_counted(note.title, note.body[:_MOST_CHARACTERS]) for note in notes]
        having = Counter(term for counts in counted for term in counts)
        rarity = {term: math.log((len(notes) + _FEW_NOTES) / count) for term, count in having.items()}
        self.vectors: dict[str, dict[str, float]] = {}
        for note, counts in zip(notes, counted, strict=True):
            weights = {term: count * rarity[term] for term, count in counts.items()}
            length = math.hypot(*weights.values())
            self.vectors[note.id] = {term: weight / length for term, weight in weights.items()}
        self._having = having
        self._titles = {note.id: note.title for note in notes}

    def cosine(self, first: str, second: str) -> float:
        one, other = self.vectors[first], self.vectors[second]
        return math.fsum(one[term] * other[term] for term in one.keys() & other.keys())

    @cached_property
    def pairs(self) -> list[tuple[str, str, float]]:
        """The ids of an older and a newer note, and their cosine. The newest come first, each with its nearest."""
        index: dict[tuple[str, str], list[str]] = {}
        found = []
        for note in self._notes:
            vector = self.vectors[note.id]
            shared = sorted((term for term in vector if self._having[term] > 1), key=lambda term: -vector[term])
            lists = [index.setdefault((note.origin, term), []) for term in shared[:_KEY_TERMS]]
            near = Counter(other for held in lists for other in held[-_MOST_PER_TERM:])
            scored = sorted((self.cosine(other, note.id), other) for other, _ in near.most_common(_MOST_COMPARED))
            found += [(other, note.id, cosine) for cosine, other in scored]
            for held in lists:
                held.append(note.id)
        return found[::-1]

    def subject(self, *names: str) -> set[str]:
        """The terms that all of these notes have in their short titles, and that few other notes have at all."""
        if any(len(_title_terms(self._titles[name])) > _SHORT_TITLE for name in names):
            return set()
        shared = set.intersection(*(set(_title_terms(self._titles[name])) for name in names))
        return {term for term in shared if self._having[term] <= _MOST_ON_A_SUBJECT}

    def phrase(self, notes: Sequence[Note]) -> str:
        """The longest run of words from the first title that all the titles have, such as "Stripe webhook"."""
        subject = self.subject(*(note.id for note in notes))
        words = re.findall(r"\w+(?:[-./]\w+)*", notes[0].title)
        runs = groupby(words, key=lambda word: bool(found := _title_terms(word)) and found <= subject)
        return max((" ".join(run) for shared, run in runs if shared), key=len, default="")

    def topic(self, notes: Sequence[Note], count: int = 3) -> list[str]:
        """The weightiest words that all of these notes have, as the first spells them."""
        vectors = [self.vectors[note.id] for note in notes]
        weights = {term: min(vector.get(term, 0) for vector in vectors) for term in vectors[0]}
        words = re.findall(r"\w+(?:[-./]\w+)*", f"{notes[0].title} {substance(notes[0].body)}"[:_MOST_CHARACTERS])
        # A word's last term stands for the whole of it.
        held = {
            word: found
            for word in words
            if len(word) > 2 and (found := list(terms(word))) and weights.get(found[-1]) and found[-1] not in _ORDERS
        }
        chosen: dict[str, list[str]] = {}
        for word in sorted(held, key=lambda word: -math.fsum(weights.get(term, 0) for term in set(held[word]))):
            if all(set(held[word]).isdisjoint(other) for other in chosen.values()):
                chosen[word] = held[word]
        return list(chosen)[:count]


@lru_cache(maxsize=50_000)
def _title_terms(title: str) -> frozenset[str]:
    return frozenset(terms(title)) - _ORDERS


@lru_cache(maxsize=50_000)
def _counted(title: str, body: str) -> dict[str, float]:
    counts = Counter(terms(f"{title}\n{title}\n{substance(body).replace(title, '')}"))
    return {term: 1 + math.log(count) for term, count in counts.items()}
