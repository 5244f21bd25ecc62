"""The one retrieval plan, behind `search`, `prewarm --goal` and the hooks.

Words, meaning and named files say how well a note answers by itself. The best notes then pass a share to their
neighbours, and the sum is scaled by what else is known: tags and dates that were named, the files in hand, confidence
and feedback.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from memfiles.errors import MemfilesError, UsageError
from memfiles.notes.compare import overlap
from memfiles.notes.dates import MONTHS, Period, read_period, stamp
from memfiles.notes.words import terms
from memfiles.search import weights
from memfiles.search.index import Progress, look_up
from memfiles.search.scoring import LinkBoost, Neighbours, Text, all_terms, words_of
from memfiles.store.entry import Entry
from memfiles.store.selection import about
from memfiles.store.snapshot import Snapshot

# The dates that a query names.


_MONTH = f"(?:{'|'.join(MONTHS)})"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_HINTS = ("20", "day", "last ", " ago", *MONTHS)
_DATE = (
    rf"\b(?:\d{{4}}-\d\d(?:-\d\d)?|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH}(?: {_DAY})?),? \d{{4}}"
    rf"|yesterday|last (?:week|month|{_WEEKDAY})|\w+ (?:day|week|month)s? ago)\b"
)


def periods_in(query: str, now: datetime) -> dict[str, Period]:
    """By the words that name them. Each runs on a little, since things are written down after they happen."""
    lower, found = query.lower(), {}
    for words in re.findall(_DATE, lower)[:5] if any(hint in lower for hint in _HINTS) else ():
        try:
            first, last = read_period(re.sub(rf"^({_MONTH}),", r"\1", words), now)
            found[words] = Period(first, stamp(datetime.fromisoformat(last) + timedelta(days=weights.DATE_LAG_DAYS)))
        except (UsageError, OverflowError):
            continue
    return found


MAX_QUERY = 10_000


class SearchContext(NamedTuple):
    """What a search has beside its query. `similar` gives the cosine of a text with each note, by key.

    A caller that can't wait for the index to be built gives `index_later`.
    """

    now: datetime
    similar: Callable[[str], Mapping[str, float] | None] = lambda _: None
    recent_files: Sequence[str] = ()
    progress: Progress | None = None
    index_later: Callable[[], None] | None = None


class Match(NamedTuple):
    """`earned` leaves out what the note has from being written at the same time as another."""

    entry: Entry
    score: float
    earned: float
    linked: bool
    reasons: tuple[str, ...]


def rank(snapshot: Snapshot, query: str, among: Sequence[Entry], limit: int, context: SearchContext) -> list[Match]:
    """The best of `among`."""
    if len(query) > MAX_QUERY:
        raise MemfilesError(f"the query is over {MAX_QUERY:,} characters; shorten it", code="too_large")
    if not among or not words_of(query):
        return []
    text = read_text(snapshot, [query], context)
    return Ranking(snapshot, query, text, Neighbours(snapshot), context).best(among, limit)


def read_text(snapshot: Snapshot, queries: Sequence[str], context: SearchContext) -> Text:
    wanted = all_terms(found for query in queries for found in words_of(query).values())
    return Text(look_up(snapshot, wanted, context.progress, context.index_later))


class Ranking:
    def __init__(
        self, snapshot: Snapshot, query: str, text: Text, neighbours: Neighbours, context: SearchContext
    ) -> None:
        self._neighbours = neighbours
        self._snapshot, self._context, self.text = snapshot, context, text
        self.words = words_of(query)
        self.terms = all_terms(self.words.values())
        self.by_words = text.scores(self.terms)
        self._periods = periods_in(query, context.now)
        self.cosines = context.similar(query) or {}
        self.named: dict[str, list[str]] = defaultdict(list)
        for path in [word for word in self.words if "/" in word or "." in word][:20]:
            for entry in about(snapshot.entries, [path]):
                self.named[entry.key].append(path)
        self._tags: dict[str, list[str]] = {}
        self._in_hand = (
            {entry.key for entry in about(snapshot.entries, context.recent_files)} if context.recent_files else set()
        )

    def best(self, among: Sequence[Entry], limit: int) -> list[Match]:
        own = self._own_scores()
        by_key = self._snapshot.by_key
        # The key settles ties, so that the order of the index never shows.
        by_score = sorted(sorted(own, reverse=True), key=own.__getitem__, reverse=True)
        seeds = {by_key[key]: own[key] for key in by_score[: weights.SEEDS]}
        linked, together = self._neighbours.by_links(seeds), self._neighbours.by_time(seeds)
        linked = self._without_echoes(linked, own)
        allowed = set(map(attrgetter("key"), among))
        # Being written at the same time lifts a note that matches. By itself it is no reason to show one.
        keys = {
            *linked,
            *(own.keys() & together.keys()),
            *(key for key in self._snapshot.feedback_factors if key in own),
        }
        keys.update(islice(filter(allowed.__contains__, by_score), weights.WEIGHED + 3 * limit))
        keys.update(entry.key for entry in (among if self._periods else ()) if self._dates(entry))
        scores = {}
        for key in keys & allowed:
            gifts = sum(found[key][0] for found in (linked, together) if key in found)
            scores[by_key[key]] = round((own.get(key, weights.DATE_ALONE) + gifts) * self._standing(by_key[key]), 4)
        ordered = heapq.nlargest(
            2 * limit + 10, scores, key=lambda entry: (scores[entry], not entry.in_pack, entry.created, entry.file)
        )
        found = []
        for entry, score in self._twins_last(ordered, scores)[:limit]:
            givers = (("is linked with", linked), ("was written with", together))
            company = [f"{how} {self._snapshot.id(gifts[entry.key][1])}" for how, gifts in givers if entry.key in gifts]
            earned = own.get(entry.key, 0) + linked.get(entry.key, (0,))[0]
            found.append(Match(entry, score, earned, entry.key in linked, (*self._reasons(entry), *company)))
        return found

    def matched(self, entry: Entry) -> list[str]:
        return [word for word, found in self.words.items() if any(self.text.has(entry.key, term) for term in found)]

    def _own_scores(self) -> dict[str, float]:
        """From 0 to about 1, where 1 is the best match by words."""
        scores = defaultdict(float, self.by_words)
        for key, paths in self.named.items():
            scores[key] += weights.NAMED_PATH * self.text.rarity_of(1) * len(paths)
        top = max(scores.values(), default=1)
        own = {key: score / top for key, score in scores.items()}
        for key, cosine in self.cosines.items():
            if cosine >= weights.MEANS_ALONE or (key in own and cosine > 0):
                own[key] = own.get(key, 0) + weights.MEANING * cosine
        return own

    def _without_echoes(self, gifts: dict[str, LinkBoost], own: Mapping[str, float]) -> dict[str, LinkBoost]:
        """Linked notes that read alike, or a skill and its sources, match by the same words. Those count once."""
        pairs = {key: giver for key, (_, giver) in gifts.items() if key in own}
        linked = [*(self._snapshot.by_key[key] for key in pairs), *pairs.values()]
        words = {entry.key: found for entry, found in self._snapshot.wordings(linked).items()}
        return gifts | {
            key: (max(gifts[key][0] - own[key], 0), giver)
            for key, giver in pairs.items()
            if "skill" in (giver.kind, self._snapshot.by_key[key].kind)
            or overlap(words[key], words[giver.key]) >= weights.ALIKE
        }

    def _standing(self, entry: Entry) -> float:
        standing = weights.DOUBT + (1 - weights.DOUBT) * entry.confidence
        standing *= weights.NAMED_TAG if entry.tag_lines and self._named_tags(entry) else 1
        standing *= weights.NAMED_DATE if self._periods and self._dates(entry) else 1
        standing *= weights.IN_HAND if entry.key in self._in_hand else 1
        standing *= self._snapshot.feedback_factors.get(entry.key, 1) * (weights.PACK if entry.in_pack else 1)
        return standing * (weights.SKILL if entry.kind == "skill" else 1)

    def _named_tags(self, entry: Entry) -> list[str]:
        if entry.tag_lines not in self._tags:
            named = [tag for tag in entry.tags if (found := set(terms(tag, query=True))) and found <= self.terms]
            self._tags[entry.tag_lines] = named
        return self._tags[entry.tag_lines]

    def _dates(self, entry: Entry) -> list[str]:
        return [words for words, (first, last) in self._periods.items() if first <= (entry.created or "") <= last]

    def _twins_last(self, ordered: list[Entry], scores: Mapping[Entry, float]) -> list[tuple[Entry, float]]:
        """A note that repeats a better one gives way to notes that add something."""
        wordings = self._snapshot.wordings(ordered[: weights.TWIN_PLACES])
        seen: list[set[str]] = []
        found = []
        for entry in ordered:
            words = wordings.get(entry, set())
            repeats = bool(words) and any(_are_twins(words, other) for other in seen)
            seen += [words] if words and not repeats else []
            found.append((entry, round(scores[entry] * (weights.TWIN if repeats else 1), 4)))
        return sorted(found, key=lambda item: -item[1])

    def _reasons(self, entry: Entry) -> list[str]:
        reasons = [f"matches {', '.join(matched)}"] if (matched := self.matched(entry)) else []
        if self.cosines.get(entry.key, 0) >= weights.MEANS_ALONE:
            reasons.append(f"is close in meaning ({self.cosines[entry.key]:.2f})")
        reasons += [f"is about {path}" for path in self.named.get(entry.key, ())]
        reasons += ["is about a file in hand"] * (entry.key in self._in_hand)
        reasons += [f"is tagged {tag}" for tag in self._named_tags(entry)]
        if (favour := self._snapshot.feedback_factors.get(entry.key, 1)) != 1:
            reasons.append(f"has {'helped' if favour > 1 else 'misled'} in this clone")
        return reasons + [f"dates from {words}" for words in self._dates(entry)]


def _are_twins(first: set[str], second: set[str]) -> bool:
    """A rule and its opposite are both worth seeing."""
    return overlap(first, second) >= weights.TWIN_OVERLAP and ("not" in first) == ("not" in second)
