"""The Whoosh index.

A document is one version of one note, so a single index serves every branch, worktree and past commit, and
is only ever added to. A search looks at its own snapshot's documents and no others.
"""

import os
import shutil
import struct
import sys
import types
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from operator import attrgetter
from typing import Any

from memfiles.errors import MemfilesError
from memfiles.notes.markdown import SECTIONS, sections
from memfiles.notes.note import Note
from memfiles.notes.words import terms
from memfiles.repo import cache, state
from memfiles.repo.locks import BusyError, Lock
from memfiles.search import weights
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

# The parts of Whoosh that we use, imported quietly and quickly.


# An entry's key, and the document's weighted length.
_TAG = struct.Struct("32sf")


@contextmanager
def _importing() -> Iterator[None]:
    """Whoosh warns when it is compiled, and half of its import time goes on a download function it never uses.

    That function's module is stood in for while Whoosh loads, unless another thread could meet the stand-in.
    """
    threading = sys.modules.get("threading")
    stand_in = "urllib.request" not in sys.modules and (not threading or threading.active_count() == 1)
    if stand_in:
        sys.modules["urllib.request"] = types.ModuleType("urllib.request")
        vars(sys.modules["urllib.request"])["urlretrieve"] = None
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        if stand_in:
            del sys.modules["urllib.request"]


with _importing():
    import whoosh.codec.whoosh3
    import whoosh.reading
    import whoosh.writing
    from whoosh import columns, fields, formats
    from whoosh.filedb.filestore import FileStorage
    from whoosh.index import FileIndex


class WeightedTerms(fields.FieldType):  # type: ignore[misc]
    """A field that is given its terms and their weights, so that one posting list serves all parts of a note."""

    def __init__(self) -> None:
        super().__init__(formats.Existence(), analyzer=None)

    def index(self, value: Mapping[str, float], **_: object) -> Iterator[tuple[bytes, int, float, bytes]]:
        return ((term.encode(), 1, weight, b"") for term, weight in value.items())


class WholeColumn(columns.FixedBytesColumn):  # type: ignore[misc]
    """Read in one piece, where Whoosh would seek and read for each document."""

    class Reader(columns.FixedBytesColumn.Reader):  # type: ignore[misc]
        def whole(self) -> bytes:
            return bytes(self._dbfile.get(self._basepos, self._fixedlen * self._doccount))


def opened(folder: str) -> Any:
    # With a memory map, Whoosh copies each file whole in order to read any part of it.
    return FileIndex(FileStorage(folder, supports_mmap=False), schema=_schema())


def created(folder: str) -> Any:
    return FileStorage(folder).create().create_index(_schema())


def index_writer(index: Any) -> Any:
    """Long blocks, and no compression, since a posting list is always read whole."""
    return index.writer(codec=whoosh.codec.whoosh3.W3Codec(blocklimit=4096, compression=0))


def tag(key: str, length: float) -> bytes:
    return _TAG.pack(key.encode(), length)


def documents(leaf: Any) -> tuple[list[str], list[float]]:
    """The key and the length of each document of a segment, by its number."""
    if not leaf.doc_count_all():
        return [], []
    keys, lengths = zip(*_TAG.iter_unpack(leaf.column_reader("tag", translate=False).whole()), strict=True)
    return list(map(bytes.decode, keys)), list(lengths)


def postings(leaf: Any, term: str) -> Iterator[tuple[Sequence[int], Sequence[float]]]:
    """Document numbers and weights, a block at a time. The matcher's own way costs three calls for each posting."""
    if ("terms", term.encode()) not in leaf:
        return
    matcher = leaf.postings("terms", term.encode())
    while matcher.is_active():
        number, weight = matcher.id(), matcher.weight()
        if isinstance(matcher, whoosh.codec.whoosh3.W3LeafMatcher):
            yield matcher._ids, matcher._weights
            matcher._next_block()
        else:
            yield [number], [weight]
            matcher.next()


def _schema() -> Any:
    return fields.Schema(terms=WeightedTerms(), tag=fields.COLUMN(WholeColumn(_TAG.size)))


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
        found = _read(opened(folder), keys, wanted)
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

    def weigh(missing: list[Entry]) -> dict[Entry, object]:
        return dict(zip(missing, _weighted(snapshot, missing), strict=True))

    for start in range(0, len(entries), _BATCH):
        keys = {entry: entry.key for entry in entries[start : start + _BATCH]}
        for entry, weighted in snapshot.cache.memo("terms", keys, weigh).items():
            found.lengths[entry.key] = sum(weighted.values())
            for term in weighted.keys() & wanted:
                found.weights[term][entry.key] = weighted[term]
    return found


def _update(folder: str, snapshot: Snapshot, progress: Progress | None) -> Any:
    index = opened(folder)
    with index.reader() as reader:
        present = [key for leaf, _ in reader.leaf_readers() for key in documents(leaf)[0]]
    keys = {entry.key for entry in snapshot.entries}
    # A small snapshot, such as an early commit's, has no say in what the usual ones need.
    largest = max(len(keys), cache.load_marshal_file(f"{folder}.largest") or 0)
    cache.save_marshal_file(f"{folder}.largest", largest)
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
    index = created(folder)
    _add(index, snapshot, snapshot.entries, progress)
    return index


def _add(index: Any, snapshot: Snapshot, entries: Sequence[Entry], progress: Progress | None) -> None:
    for start in range(0, len(entries), _BATCH):
        batch = entries[start : start + _BATCH]
        with index_writer(index) as writer:
            for done, (entry, weighted) in enumerate(zip(batch, _weighted(snapshot, batch), strict=True), start + 1):
                writer.add_document(terms=weighted, tag=tag(entry.key, sum(weighted.values())))
                if progress:
                    progress(done, len(entries))


def _weighted(snapshot: Snapshot, entries: Sequence[Entry]) -> list[dict[str, float]]:

    return [weighted_terms(note) for note in snapshot.notes(entries)]


def _read(index: Any, keys: set[str], wanted: Collection[str]) -> Postings:
    found = Postings()
    with index.reader() as reader:
        for leaf, _ in reader.leaf_readers():
            held, lengths = documents(leaf)
            found.lengths.update(zip(held, lengths, strict=True))
            for term in wanted:
                for numbers, values in postings(leaf, term):
                    found.weights[term].update(zip(map(held.__getitem__, numbers), values, strict=True))
    if others := found.lengths.keys() - keys:
        for mapping in (found.lengths, *found.weights.values()):
            for key in others.intersection(mapping):
                del mapping[key]
    return found


# What the index holds of a note.


def weighted_terms(note: Note) -> dict[str, float]:
    """BM25F: a term's counts in the parts of a note are weighted and added up before they are scored."""
    parts = [
        # A note without a heading has its first line as a title, which says no more than any other line.
        ("" if note.body.startswith(note.title[:80]) else note.title, weights.TITLE),
        (" ".join((*note.tags, *note.keywords)), weights.LABELS),
        (" ".join(note.paths), weights.PATHS),
        (note.context or "", 1.0),
    ]
    for name, text in sections(note.body).items():
        weight = weights.SITUATION if name in ("trigger", "tried", "when") else 1.0
        # Every correction has the same headings, which would make "fix" match them all.
        parts.append((text if name in SECTIONS else f"{name}\n{text}", weight))
    weighted: dict[str, float] = defaultdict(float)
    for text, weight in parts:
        for term in terms(text):
            weighted[term] += weight
    return weighted
