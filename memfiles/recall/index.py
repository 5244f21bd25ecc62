"""The Whoosh index.

A document is one version of one note, so a single index serves every branch, worktree and past commit, and
is only ever added to. A search looks at its own snapshot's documents and no others.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, suppress
from operator import attrgetter
from typing import Any

from memfiles.errors import MemfilesError
from memfiles.recall import engine
from memfiles.repo import state
from memfiles.repo.locks import BusyError, Lock
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

Progress = Callable[[int, int], None]

# Each batch is committed, so an interrupted build carries on where it stopped.
_BATCH = 5000
# A commit costs Whoosh more than a whole search, so this many new notes are scored beside the index before one is made.
_WAITING_NOTES = 50
# Versions that the snapshot doesn't have are dropped once they outnumber its notes by this many.
_SPARE_VERSIONS = 1000
# What a hook will wait for: the lock, and a few tenths of a second of indexing.
_HURRIED_SECONDS = 0.1
_HURRIED_NOTES = 200


class Postings:
    """By entry key: the length of each note, and for each term its weight in the notes that have it."""

    def __init__(self) -> None:
        self.lengths: dict[str, float] = {}
        self.weights: dict[str, dict[str, float]] = defaultdict(dict)


def look_up(
    snapshot: Snapshot,
    wanted: Collection[str],
    progress: Progress | None = None,
    index_later: Callable[[], None] | None = None,
) -> Postings:
    """The postings of some terms, for every note of the snapshot.

    A caller that can't wait for a long build gives `index_later`, and is answered from what there is.
    """
    wait = _HURRIED_SECONDS if index_later else 600
    folder = os.path.join(snapshot.cache.folder, "whoosh")
    lock = folder + ".lock"
    keys = set(map(attrgetter("key"), snapshot.entries))
    busy, found = True, None
    # Missing or damaged, which Whoosh reports in a dozen ways. Both are put right below.
    with suppress(Exception), ExitStack() as stack:
        # Segments never change, so without the lock a read is still right if it doesn't fail.
        with suppress(BusyError, OSError):
            stack.enter_context(Lock(lock, shared=True, wait=wait))
            busy = False
        found = _read(engine.opened(folder), keys, wanted)
    if found and len(found.lengths) == len(keys):
        return found
    missing = [entry for entry in snapshot.entries if not found or entry.key not in found.lengths]
    try:
        if index_later and len(missing) > _HURRIED_NOTES:
            if not busy and state.writable(snapshot.cache.folder):
                index_later()
            missing = sorted(missing, key=lambda entry: entry.kind != "correction")[:_HURRIED_NOTES]
        elif not (busy or (found and len(missing) <= _WAITING_NOTES)) and state.writable(snapshot.cache.folder):
            with Lock(lock, wait=wait):
                try:
                    return _read(_update(folder, snapshot, progress), keys, wanted)
                except MemfilesError:
                    raise
                except Exception:
                    return _read(_rebuild(folder, snapshot, progress), keys, wanted)
    except (OSError, BusyError):  # A full disk, a long build, or the caches were cleared under us.
        pass
    return _with_unindexed(found or Postings(), snapshot, missing, wanted)


def _with_unindexed(found: Postings, snapshot: Snapshot, entries: list[Entry], wanted: Collection[str]) -> Postings:
    for start in range(0, len(entries), _BATCH):
        batch = {f"terms {entry.key}": entry for entry in entries[start : start + _BATCH]}
        known = snapshot.cache.results(batch)
        if unknown := [name for name in batch if name not in known]:
            fresh = dict(zip(unknown, _weighted(snapshot, [batch[name] for name in unknown]), strict=True))
            snapshot.cache.keep(fresh)
            known |= fresh
        for name, entry in batch.items():
            found.lengths[entry.key] = sum(known[name].values())
            for term in known[name].keys() & wanted:
                found.weights[term][entry.key] = known[name][term]
    return found


def _update(folder: str, snapshot: Snapshot, progress: Progress | None) -> Any:
    index = engine.opened(folder)
    with index.reader() as reader:
        present = [key for leaf, _ in reader.leaf_readers() for key in engine.documents(leaf)[0]]
    keys = {entry.key for entry in snapshot.entries}
    # A small snapshot, such as an early commit's, has no say in what the usual ones need.
    largest = max(len(keys), snapshot.cache.results(["largest index"]).get("largest index", 0))
    snapshot.cache.keep({"largest index": largest})
    if len(present) > 2 * largest + _SPARE_VERSIONS and 2 * len(keys) > largest:
        with index.writer() as writer:
            writer.optimize = True
            for number in (number for number, key in enumerate(present) if key not in keys):
                writer.delete_document(number)
    missing = keys.difference(present)
    _add(index, snapshot, [entry for entry in snapshot.entries if entry.key in missing], progress)
    return index


def _rebuild(folder: str, snapshot: Snapshot, progress: Progress | None) -> Any:
    shutil.rmtree(folder, ignore_errors=True)
    index = engine.created(folder)
    _add(index, snapshot, snapshot.entries, progress)
    return index


def _add(index: Any, snapshot: Snapshot, entries: Sequence[Entry], progress: Progress | None) -> None:
    for start in range(0, len(entries), _BATCH):
        batch = entries[start : start + _BATCH]
        with engine.writer(index) as writer:
            for done, (entry, terms) in enumerate(zip(batch, _weighted(snapshot, batch), strict=True), start + 1):
                writer.add_document(terms=terms, tag=engine.tag(entry.key, sum(terms.values())))
                if progress:
                    progress(done, len(entries))


def _weighted(snapshot: Snapshot, entries: Sequence[Entry]) -> list[dict[str, float]]:
    from memfiles.recall.parts import weighted_terms

    return [weighted_terms(note) for note in snapshot.notes(entries)]


def _read(index: Any, keys: set[str], wanted: Collection[str]) -> Postings:
    found = Postings()
    with index.reader() as reader:
        for leaf, _ in reader.leaf_readers():
            held, lengths = engine.documents(leaf)
            found.lengths.update(zip(held, lengths, strict=True))
            for term in wanted:
                for numbers, weights in engine.postings(leaf, term):
                    found.weights[term].update(zip(map(held.__getitem__, numbers), weights, strict=True))
    if others := found.lengths.keys() - keys:
        for mapping in (found.lengths, *found.weights.values()):
            for key in others.intersection(mapping):
                del mapping[key]
    return found
