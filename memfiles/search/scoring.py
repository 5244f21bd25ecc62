"""How well each note's words answer a query: BM25F over the Whoosh index."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from operator import attrgetter

from memfiles.notes.dates import stamp
from memfiles.notes.words import terms, tokens
from memfiles.search import weights
from memfiles.search.index import Postings
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot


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


# The notes that go with a good match: those linked to it, and those written with it.


# A share of another note's score, and that note.
LinkBoost = tuple[float, Entry]

_created = attrgetter("created")


class Neighbours:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def by_links(self, seeds: Mapping[Entry, float]) -> dict[str, LinkBoost]:
        """What each note gets from the best seed within two links of it, in either direction."""
        gifts: dict[str, LinkBoost] = {}
        for seed, score in seeds.items():
            near = self._linked(seed)
            far = [entry for between in near for entry in self._linked(between)] if near else []
            for entries, share in ((near, weights.LINK), (far, weights.SECOND_LINK)):
                # A note that links to everything says little about any one of them.
                gift = score * share * min(1, weights.FEW_LINKS / (len(set(entries) - {seed}) or 1))
                _offer(gifts, entries, gift, seed)
        return gifts

    def by_time(self, seeds: Mapping[Entry, float]) -> dict[str, LinkBoost]:
        """Notes that were written within minutes of each other come from one task."""
        gifts: dict[str, LinkBoost] = {}
        for seed, score in seeds.items():
            together = self._written_with(seed)
            if 1 < len(together) <= weights.BULK:
                _offer(gifts, together, score * weights.TOGETHER, seed)
        return gifts

    def _linked(self, entry: Entry) -> list[Entry]:
        onward = (self._snapshot.named(name) for name in _targets(entry))
        back = self._backlinks.get(entry.name, ())
        return [
            *filter(None, onward),
            *(other for other, name in back if name == entry.name or self._snapshot.named(name) == entry),
        ]

    def _written_with(self, entry: Entry) -> Sequence[Entry]:
        # A bare date says nothing about the minute.
        if not entry.created or entry.created.endswith("T00:00:00Z") or not "1970" < entry.created < "9000":
            return ()
        moment, window = datetime.fromisoformat(entry.created), timedelta(seconds=weights.TOGETHER_SECONDS)
        start = bisect_left(self._dated, stamp(moment - window), key=_created)
        return self._dated[start : bisect_right(self._dated, stamp(moment + window), key=_created)]

    @cached_property
    def _backlinks(self) -> dict[str, list[tuple[Entry, str]]]:
        found = defaultdict(list)
        for entry in [entry for entry in self._snapshot.entries if entry.link_lines or entry.superseded_by]:
            for name in _targets(entry):
                found[name.rpartition("/")[2]].append((entry, name))
        return found

    @cached_property
    def _dated(self) -> list[Entry]:
        return sorted(self._snapshot.entries, key=_created)


def _targets(entry: Entry) -> Iterator[str]:
    yield from entry.link_lines.split("\n") if entry.link_lines else ()
    yield from [entry.superseded_by] if entry.superseded_by else ()


def _offer(gifts: dict[str, LinkBoost], entries: Sequence[Entry], gift: float, giver: Entry) -> None:
    for entry in entries:
        if entry.key != giver.key and gift > gifts.get(entry.key, (0.0,))[0]:
            gifts[entry.key] = (gift, giver)
