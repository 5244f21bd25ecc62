"""The scores that a ranking adds up: BM25F for a note's words, and the share that a good match passes to others."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from operator import attrgetter

from memfiles.notes.dates import stamp
from memfiles.notes.words import terms, tokens
from memfiles.search import weights
from memfiles.search.index import Postings
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

# A share of another note's score, and that note.
LinkBoost = tuple[float, Entry]

_created = attrgetter("created")


def words_of(query: str) -> dict[str, frozenset[str]]:
    """Return each word as it was first typed, with its terms. Words with the same terms count as one."""
    spellings = {}
    # From the end, so that the first spelling is the one that stays.
    for word in reversed(list(tokens(query))):
        spellings[frozenset(terms(word[0], query=True))] = word[0]
    return {word: its_terms for its_terms, word in reversed(spellings.items()) if its_terms}


def all_terms(words: Iterable[frozenset[str]]) -> set[str]:
    return set().union(*words)


class Bm25:
    """BM25F over some postings. Statistics come from the snapshot alone, never from what else the index has held."""

    def __init__(self, postings: Postings) -> None:
        self._postings = postings
        self.count = len(postings.lengths)
        total_length = sum(postings.lengths.values())
        self._average_length = total_length / self.count if total_length else 1

    def rarity(self, term: str) -> float:
        """Return a term's inverse document frequency."""
        return self.rarity_of(len(self._postings.weights.get(term, ())))

    def rarity_of(self, having: int) -> float:
        """Return the rarity of a term that this many notes have."""
        count = max(self.count, weights.FEW_NOTES)
        return math.log(1 + (count - having + 0.5) / (having + 0.5))

    def has(self, key: str, term: str) -> bool:
        return key in self._postings.weights.get(term, ())

    def scores(self, wanted: Iterable[str], boosts: Mapping[str, float] | None = None) -> dict[str, float]:
        """Return by key the score of each note that has any of the terms. `boosts` gives a factor for each term."""
        scores: dict[str, float] = defaultdict(float)
        lengths = self._postings.lengths
        fixed = weights.K1 * (1 - weights.B)
        per_length = weights.K1 * weights.B / self._average_length
        # Sorted, so that the sums round in the same way in every run.
        for term in sorted(wanted):
            most = self.rarity(term) * (weights.K1 + 1)
            if boosts:
                most *= boosts[term]
            for key, weight in self._postings.weights.get(term, {}).items():
                scores[key] += most * weight / (weight + fixed + per_length * lengths[key])
        return scores


class Neighbours:
    """The notes that go with a good match, or seed: those linked to it, and those written with it."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def by_links(self, seeds: Mapping[Entry, float]) -> dict[str, LinkBoost]:
        """Return what each note gets from the best seed within two links of it, in either direction."""
        boosts: dict[str, LinkBoost] = {}
        for seed, score in seeds.items():
            near = self._linked(seed)
            far = []
            for between in near:
                far += self._linked(between)
            for entries, share in ((near, weights.LINK), (far, weights.SECOND_LINK)):
                # A note that links to everything says little about any one of them.
                count = len(set(entries) - {seed})
                dilution = weights.FEW_LINKS / max(count, weights.FEW_LINKS)
                _keep_best(boosts, entries, score * share * dilution, seed)
        return boosts

    def by_time(self, seeds: Mapping[Entry, float]) -> dict[str, LinkBoost]:
        """Return what each note gets from the best seed written within minutes of it, and so in the same task."""
        boosts: dict[str, LinkBoost] = {}
        for seed, score in seeds.items():
            together = self._written_with(seed)
            if 1 < len(together) <= weights.BULK:
                _keep_best(boosts, together, score * weights.TOGETHER, seed)
        return boosts

    def _linked(self, entry: Entry) -> list[Entry]:
        linked = []
        for name in _link_targets(entry):
            target = self._snapshot.named(name)
            if target:
                linked.append(target)
        for source, name in self._backlinks.get(entry.name, ()):
            if name == entry.name or self._snapshot.named(name) == entry:
                linked.append(source)
        return linked

    def _written_with(self, entry: Entry) -> Sequence[Entry]:
        # A bare date says nothing about the minute.
        if not "1970" < entry.created < "9000" or entry.created.endswith("T00:00:00Z"):
            return ()
        moment = datetime.fromisoformat(entry.created)
        window = timedelta(seconds=weights.TOGETHER_SECONDS)
        start = bisect_left(self._by_date, stamp(moment - window), key=_created)
        end = bisect_right(self._by_date, stamp(moment + window), key=_created)
        return self._by_date[start:end]

    @cached_property
    def _backlinks(self) -> dict[str, list[tuple[Entry, str]]]:
        """By a note's name, the notes that may link to it, each with the link as it is written."""
        found = defaultdict(list)
        for entry in self._snapshot.entries:
            # Most notes have no links, and this spares them a call.
            if entry.link_lines or entry.superseded_by:
                for name in _link_targets(entry):
                    found[name.rpartition("/")[2]].append((entry, name))
        return found

    @cached_property
    def _by_date(self) -> list[Entry]:
        return sorted(self._snapshot.entries, key=_created)


def _link_targets(entry: Entry) -> list[str]:
    names = entry.link_lines.split("\n") if entry.link_lines else []
    if entry.superseded_by:
        names.append(entry.superseded_by)
    return names


def _keep_best(boosts: dict[str, LinkBoost], entries: Sequence[Entry], boost: float, seed: Entry) -> None:
    """Give each note this boost, unless it has a larger one."""
    for entry in entries:
        best, _ = boosts.get(entry.key, (0.0, seed))
        if entry.key != seed.key and boost > best:
            boosts[entry.key] = (boost, seed)
