"""How well each note's words answer a query: BM25F over the Whoosh index."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from memfiles.recall import weights
from memfiles.recall.analysis import terms, tokens
from memfiles.recall.index import Postings


def words_of(query: str) -> dict[str, frozenset[str]]:
    """Each word as typed, with its terms. A word that repeats another's terms is left out."""
    found = {frozenset(terms(word[0], query=True)): word[0] for word in reversed(list(tokens(query)))}
    return {word: its_terms for its_terms, word in reversed(found.items()) if its_terms}


def all_terms(words: Iterable[frozenset[str]]) -> set[str]:
    return {term for its_terms in words for term in its_terms}


class Text:
    """Statistics come from the snapshot alone, never from what else the index has held."""

    def __init__(self, postings: Postings) -> None:
        self._postings = postings
        self.count = len(postings.lengths)
        self._average = sum(postings.lengths.values()) / (self.count or 1) or 1

    def rarity(self, term: str) -> float:
        return self.rarity_of(len(self._postings.weights.get(term, ())))

    def rarity_of(self, having: int) -> float:
        return math.log(1 + (max(self.count, weights.FEW_NOTES) - having + 0.5) / (having + 0.5))

    def has(self, key: str, term: str) -> bool:
        return key in self._postings.weights.get(term, ())

    def scores(self, wanted: Iterable[str], boosts: Mapping[str, float] | None = None) -> dict[str, float]:
        scores: dict[str, float] = defaultdict(float)
        lengths, k1 = self._postings.lengths, weights.K1
        fixed, per_length = k1 * (1 - weights.B), k1 * weights.B / self._average
        for term in sorted(wanted):
            most = self.rarity(term) * (k1 + 1) * (boosts[term] if boosts else 1)
            for key, weight in self._postings.weights.get(term, {}).items():
                scores[key] += most * weight / (weight + fixed + per_length * lengths[key])
        return scores
