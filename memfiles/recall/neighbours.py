"""The notes that go with a good match: those linked to it, and those written with it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from operator import attrgetter

from memfiles.notes.dates import stamp
from memfiles.recall import weights
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

# A share of another note's score, and that note.
Gift = tuple[float, Entry]

_created = attrgetter("created")


class Neighbours:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def by_links(self, seeds: Mapping[Entry, float]) -> dict[str, Gift]:
        """What each note gets from the best seed within two links of it, in either direction."""
        gifts: dict[str, Gift] = {}
        for seed, score in seeds.items():
            near = self._linked(seed)
            far = [entry for between in near for entry in self._linked(between)] if near else []
            for entries, share in ((near, weights.LINK), (far, weights.SECOND_LINK)):
                # A note that links to everything says little about any one of them.
                gift = score * share * min(1, weights.FEW_LINKS / (len(set(entries) - {seed}) or 1))
                _offer(gifts, entries, gift, seed)
        return gifts

    def by_time(self, seeds: Mapping[Entry, float]) -> dict[str, Gift]:
        """Notes that were written within minutes of each other come from one task."""
        gifts: dict[str, Gift] = {}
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


def _offer(gifts: dict[str, Gift], entries: Sequence[Entry], gift: float, giver: Entry) -> None:
    for entry in entries:
        if entry.key != giver.key and gift > gifts.get(entry.key, (0.0,))[0]:
            gifts[entry.key] = (gift, giver)
