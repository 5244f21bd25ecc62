"""One model's vectors, kept by the text that each came from."""

import contextlib
import glob
import hashlib
import json
import os
import re
import sqlite3
import sys
import time
import unicodedata
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from operator import mul

from memfiles.notes.note import Note
from memfiles.repo import files
from memfiles.repo.database import Database
from memfiles.search.models.embedder import ModelError, Vector
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

# The texts that are embedded: pieces of a note or of a query that a small model can read whole.


# In rough tokens. Small sentence models are trained on up to 256, and refuse or cut off what is over 512.
SIZE = 240
# Repeated from the chunk before, so that no sentence is only ever seen in halves.
_OVERLAP = 30
# The most of the title that heads each later chunk.
_HEADING = 40

_TOKEN = re.compile(r"[A-Z]?[a-z]{1,7}|[A-Z]{1,3}|\d{1,2}|\S")
# Bounded, for scripts that have no spaces.
_WORD = re.compile(r"\S{1,24}\s?")
_MOST_QUERY_CHARACTERS = 10 * SIZE


def of_note(note: Note) -> list[str]:
    """Tags, paths and dates are left to other signals, so changing them costs no embedding."""
    words = _words("\n".join((note.title, note.body, note.context or "", ", ".join(note.keywords))))
    heading = list(_fitting(_words(note.title + "\n"), _HEADING))
    chunks: list[str] = []
    start = 0
    while words:
        lead = heading if start else []
        taken = list(_fitting(lead + words[start : start + SIZE], SIZE))
        chunks.append("".join(taken).strip())
        end = start + len(taken) - len(lead)
        if end >= len(words):
            break
        start = max(start + 1, end - len(list(_fitting(reversed(words[start:end]), _OVERLAP))))
    return chunks


def of_query(query: str) -> str:
    """A long one keeps its start and its end, since what is pasted into a prompt tends to be in the middle."""
    if len(query) > 2 * _MOST_QUERY_CHARACTERS:
        query = f"{query[:_MOST_QUERY_CHARACTERS]} {query[-_MOST_QUERY_CHARACTERS:]}"
    words = _words(query)
    start = list(_fitting(words, SIZE // 2))
    end = list(_fitting(reversed(words[len(start) :]), SIZE - sum(map(_tokens, start))))
    return "".join(start + end[::-1]).strip()


def _words(text: str) -> list[str]:
    # A lone surrogate, from a command line that was not UTF-8, would stop a tokenizer.
    return _WORD.findall(text.encode(errors="replace").decode())


def _fitting(words: Iterable[str], room: int) -> Iterator[str]:
    for word in words:
        room -= _tokens(word)
        if room < 0:
            return
        yield word


def _tokens(word: str) -> int:
    """Decomposed first, as BERT's tokenizer does, which makes three tokens of a Korean syllable."""
    return len(_TOKEN.findall(unicodedata.normalize("NFD", word)))


_VECTORS = "CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)"
_CHUNKS = "CREATE TABLE IF NOT EXISTS chunks (key PRIMARY KEY, digests) WITHOUT ROWID"
_AMONG = "key IN (SELECT value FROM json_each(?))"
# Rows read at a time, so that memory doesn't grow with the store.
_PAGE = 500
# Vectors that the snapshot doesn't use are dropped once they outnumber those it does by this many.
_SPARE = 5000
# Multiplications from which importing NumPy is quicker than doing without it.
_WORTH_NUMPY = 2_000_000


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


class VectorCache:
    def __init__(self, snapshot: Snapshot, identity: str) -> None:
        self._snapshot = snapshot
        self.folder = os.path.join(snapshot.cache.folder, "vectors")
        name = digest(identity)[:16]
        self.lock = os.path.join(self.folder, f"{name}.lock")
        self._failure = os.path.join(self.folder, f"{name}.failed")
        path = os.path.join(self.folder, f"{name}.sqlite")
        if not os.path.exists(path):
            _inherit(path, os.path.dirname(snapshot.cache.folder))
        self._vectors = Database(path, _VECTORS)
        self._chunks = Database(os.path.join(self.folder, "chunks.sqlite"), _CHUNKS)

    def close(self) -> None:
        self._vectors.close()
        self._chunks.close()

    def digests(self, entries: Sequence[Entry], most_new: int | None = None) -> dict[str, list[str]]:
        """By entry key, the digests of a note's chunks. At most `most_new` notes are read to find them."""
        keys = json.dumps([entry.key for entry in entries])
        known = dict(self._chunks.rows(f"SELECT key, digests FROM chunks WHERE {_AMONG}", keys))
        new = [entry for entry in entries if entry.key not in known]
        new = sorted(new, key=lambda entry: entry.kind != "correction")[:most_new]
        for start in range(0, len(new), _PAGE):
            page = new[start : start + _PAGE]
            rows = [(entry.key, " ".join(texts)) for entry, texts in zip(page, self.texts(page), strict=True)]
            self._chunks.write(("INSERT OR REPLACE INTO chunks VALUES (?, ?)", rows))
            known.update(rows)
        return {key: joined.split() for key, joined in known.items()}

    def texts(self, entries: Sequence[Entry]) -> list[dict[str, str]]:
        """Each note's chunks, by digest."""
        return [{digest(text): text for text in of_note(note)} for note in self._snapshot.notes(entries)]

    def present(self) -> set[str]:
        return {key for (key,) in self._vectors.rows("SELECT key FROM vectors")}

    def check_size(self, vector: Vector) -> None:
        for (size,) in self._vectors.rows("SELECT length(vector) FROM vectors LIMIT 1"):
            self.same_size(size // vector.itemsize, vector)

    def same_size(self, size: int, vector: Vector) -> None:
        if len(vector) != size:
            raise ModelError(
                f"the model gave a vector of size {len(vector)}, and {size} before; check the server or, "
                f"if it has a new model under the old name, delete {os.path.dirname(self._snapshot.cache.folder)}"
            )

    def add(self, vectors: Mapping[str, Vector]) -> None:
        rows = [(key, vector.tobytes()) for key, vector in vectors.items()]
        self._vectors.write(("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows))

    def prune(self, digests: Mapping[str, list[str]]) -> None:
        used = {key for keys in digests.values() for key in keys}
        if len(unused := self.present() - used) > len(used) + _SPARE:
            self._vectors.write(("DELETE FROM vectors WHERE key = ?", [(key,) for key in unused]))
            self._chunks.write((f"DELETE FROM chunks WHERE NOT {_AMONG}", [(json.dumps(list(digests)),)]))

    def cosines(self, query: Vector, wanted: Collection[str]) -> dict[str, float]:
        keys = list(wanted)
        found: dict[str, float] = {}
        for start in range(0, len(keys), _PAGE):
            page = json.dumps(keys[start : start + _PAGE])
            rows = dict(self._vectors.rows(f"SELECT key, vector FROM vectors WHERE {_AMONG}", page))
            found.update(zip(rows, _products(b"".join(rows.values()), query, len(keys)), strict=True))
        return found

    def failure(self, seconds: float) -> str | None:
        """Why the server failed, if it did within that time and hasn't worked since."""
        with contextlib.suppress(OSError):
            if 0 <= time.time() - os.path.getmtime(self._failure) < seconds:
                return (files.read(self._failure) or b"").decode(errors="replace")
        return None

    def record_failure(self, cause: str | None) -> None:
        with contextlib.suppress(OSError):
            if cause:
                files.write(self._failure, cause.encode(errors="replace"))
            else:
                files.remove(self._failure)


def _products(packed: bytes, query: Vector, total: int) -> Iterator[float]:
    if "numpy" in sys.modules or total * len(query) > _WORTH_NUMPY:
        with contextlib.suppress(ImportError):
            import numpy

            sums: list[float] = (numpy.frombuffer(packed, "f").reshape(-1, len(query)) * query).sum(axis=1).tolist()
            return iter(sums)
    values, factors = array("f", packed), query.tolist()
    return (sum(map(mul, values[at : at + len(query)], factors)) for at in range(0, len(values), len(query)))


def _inherit(path: str, caches: str) -> None:
    """Each build of memfiles has its own caches, but a text's vector is the same in all, and dear to make again."""
    temporary = f"{path}.{os.urandom(6).hex()}{files.TEMPORARY_SUFFIX}"
    with contextlib.suppress(OSError, sqlite3.Error):
        if others := glob.glob(os.path.join(glob.escape(caches), "*", "vectors", os.path.basename(path))):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            try:
                with contextlib.closing(sqlite3.connect(max(others, key=os.path.getmtime), timeout=0.1)) as source:
                    source.execute("VACUUM INTO ?", (temporary,))
                if not os.path.exists(path):
                    os.replace(temporary, path)
            finally:
                files.remove(temporary)
