"""From files to entries, parsing only the versions that the cache has never seen."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from memfiles.store.cache import Cache
from memfiles.store.entry import Entry, Parsed, blob_of, key_of, kind_of

# How long a caller will wait for notes that have never been read.


# However slow the machine is, about this many notes are read.
_LEAST_NOTES = 100


class Deadline:
    """Without `seconds`, for as long as it takes. `cut_short` says that notes were left unread."""

    def __init__(self, seconds: float | None = None, progress: Callable[[int, int], None] | None = None) -> None:
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self.progress = progress or (lambda done, total: None)
        self.cut_short = False
        self._asked = 0

    def out_of_time(self, done: int = 1) -> bool:
        """`done` is the number of notes that were read since the last call."""
        self._asked += done
        self.cut_short = self._deadline is not None and self._asked > _LEAST_NOTES and time.monotonic() > self._deadline
        return self.cut_short


# Each batch is kept, so that memory stays flat and an interrupted first run isn't wasted.
_BATCH = 1000
# What an agent can least do without comes first, for a caller that runs out of time.
_URGENT_KINDS = {"correction": 0, "convention": 1}


class Source(NamedTuple):
    file: str
    place: str
    origin: str


def load_notes(
    cache: Cache, sources: Sequence[Source], read: Callable[[Source], bytes | str | None], pace: Deadline
) -> dict[str, Entry]:
    """By file. `read` gives a note's bytes, the reason why they can't be had, or None if it has gone."""
    entries: dict[str, Entry] = {}
    if len(sources) > _BATCH // 4:
        sources = sorted(sources, key=lambda source: _URGENT_KINDS.get(kind_of(source.place), 2))
    for start in range(0, len(sources), _BATCH):
        if pace.out_of_time(start):
            break
        texts = {
            key_of(source.file, data if isinstance(data, str) else blob_of(data)): (source, data)
            for source in sources[start : start + _BATCH]
            if (data := read(source)) is not None
        }
        known = cache.entries(texts)
        if unknown := {key: text for key, text in texts.items() if key not in known}:
            fresh = _parse(unknown, pace)
            cache.add(fresh)
            known |= {parsed.entry.key: parsed.entry for parsed in fresh}
        entries |= {entry.file: entry for entry in known.values()}
        pace.progress(min(start + _BATCH, len(sources)), len(sources))
    return entries


def _parse(texts: dict[str, tuple[Source, bytes | str]], pace: Deadline) -> list[Parsed]:
    from memfiles.store.parsing import read_note

    def is_plain(key: str) -> bool:
        data = texts[key][1]
        return isinstance(data, str) or not (b"\nguard" in data or b"\npinned" in data)

    order = sorted(texts, key=is_plain)
    return [read_note(key, *texts[key][0], texts[key][1]) for key in order if not pace.out_of_time()]
