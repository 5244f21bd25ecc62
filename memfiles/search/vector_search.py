"""Embedding a query and the notes that have no vectors yet, at a person's pace or a hook's."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from memfiles.repo import state
from memfiles.repo.locks import BusyError, Lock
from memfiles.search import vector_cache
from memfiles.search.models.embedder import Embedder, ModelError, SlowError, Vector
from memfiles.search.vector_cache import VectorCache
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

Progress = Callable[[int, int], None]

# Chunks in one request. Each batch is committed, so an interrupted build carries on where it stopped.
_BATCH = 16
# A server may have to load its model before it answers the query.
_QUERY_SECONDS = 20
_BATCH_SECONDS = 120
# What a hook will do: wait this long for an answer, embed this many chunks, and cut up this many notes.
_HURRIED_SECONDS = 1.5
_HURRIED_CHUNKS = 4
_HURRIED_NOTES = 200
# How long hooks leave a server alone after it failed.
_REST_SECONDS = 300


def compare(
    embedder: Embedder,
    snapshot: Snapshot,
    query: str,
    progress: Progress | None,
    index_later: Callable[[], None] | None,
) -> dict[str, float]:
    entries = [entry for entry in snapshot.entries if embedder.on_this_machine or not snapshot.is_private(entry)]
    if embedder.served:
        from memfiles.notes.gate import scan

        # Before it is shortened, which could leave a part of a secret that no pattern knows.
        query = scan.redact(query)
    query = vector_cache.of_query(query)
    if not entries or not query:
        return {}
    with contextlib.closing(VectorCache(snapshot, embedder.identity)) as cache:
        if index_later and (cause := cache.failure(_REST_SECONDS)):
            raise ModelError(cause)
        try:
            search = _Search(embedder, cache, entries, query, _HURRIED_SECONDS if index_later else _QUERY_SECONDS)
            if index_later:
                search.top_up(index_later)
            else:
                search.build(progress)
                _end_rest(embedder, cache, query)
        except ModelError as error:
            if embedder.served:
                cache.record_failure(str(error))
            # The server may only be loading its model, which a search that can wait will see through.
            if index_later and isinstance(error, SlowError) and state.writable(cache.folder):
                index_later()
            raise
        return search.scores()


def _end_rest(embedder: Embedder, cache: VectorCache, query: str) -> None:
    """Hooks go back to a server that failed once it is seen to answer at their pace, and not merely to answer."""
    if cache.failure(_REST_SECONDS):
        with contextlib.suppress(ModelError):
            embedder.embed([query], _HURRIED_SECONDS)
            cache.record_failure(None)


class _Search:
    def __init__(
        self, embedder: Embedder, cache: VectorCache, entries: Sequence[Entry], query: str, seconds: float
    ) -> None:
        self._embedder = embedder
        self._cache = cache
        self._entries = entries
        self._digests: dict[str, list[str]] = {}
        self._query: Vector = embedder.embed([query], seconds)[0]
        cache.check_size(self._query)

    def build(self, progress: Progress | None) -> None:
        self._digests = self._cache.digests(self._entries)
        if not self._missing():
            return
        with self._locked(wait=600):
            missing = self._missing()
            if progress and missing:
                progress(0, len(missing))
            for done, texts in self._batches(missing):
                self._add(texts, _BATCH_SECONDS)
                if progress:
                    progress(done, len(missing))
            self._cache.prune(self._digests)

    def top_up(self, index_later: Callable[[], None]) -> None:
        self._digests = self._cache.digests(self._entries, _HURRIED_NOTES)
        if not (missing := self._missing()):
            return
        try:
            with self._locked(wait=0):
                urgent = sorted(missing, key=lambda entry: entry.kind != "correction")
                urgent = [entry for entry in urgent if entry.key in self._digests][:_HURRIED_CHUNKS]
                _, texts = next(self._batches(urgent), (0, {}))
                self._add(dict(list(texts.items())[:_HURRIED_CHUNKS]), _HURRIED_SECONDS)
        except BusyError:  # A build is under way.
            return
        if self._missing() and state.writable(self._cache.folder):
            index_later()

    def scores(self) -> dict[str, float]:
        cosines = self._cache.cosines(self._query, {key for keys in self._digests.values() for key in keys})
        found = ((entry, [cosines[key] for key in keys if key in cosines]) for entry, keys in self._digests.items())
        return {entry: max(scores) for entry, scores in found if scores}

    def _missing(self) -> list[Entry]:
        present = self._cache.present()
        whole = {key for key, digests in self._digests.items() if present.issuperset(digests)}
        return [entry for entry in self._entries if entry.key not in whole]

    def _batches(self, entries: Sequence[Entry]) -> Iterator[tuple[int, dict[str, str]]]:
        """Chunks that have no vector, by digest, with the number of notes that are whole once they do."""
        seen = self._cache.present()
        batch: dict[str, str] = {}
        for done, entry in enumerate(entries):
            for key, text in self._cache.texts([entry])[0].items():
                if key not in seen:
                    if len(batch) == _BATCH:
                        yield done, batch
                        batch = {}
                    seen.add(key)
                    batch[key] = text
        if batch:
            yield len(entries), batch

    def _add(self, texts: dict[str, str], seconds: float) -> None:
        vectors = self._embedder.embed(list(texts.values()), seconds) if texts else []
        for vector in vectors:
            self._cache.same_size(len(self._query), vector)
        self._cache.add(dict(zip(texts, vectors, strict=True)))

    @contextlib.contextmanager
    def _locked(self, wait: float) -> Iterator[None]:
        """The lock only saves doing the work twice, so where it can't be made the work goes on in memory."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                stack.enter_context(Lock(self._cache.lock, wait=wait))
            yield
