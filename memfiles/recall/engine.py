"""The parts of Whoosh that we use, imported quietly and quickly."""

import struct
import sys
import types
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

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
    from whoosh.lang import porter2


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


def writer(index: Any) -> Any:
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


def stem_english(word: str) -> str:
    return str(porter2.stem(word)) if word.isascii() and word.isalpha() else word


def stem_russian(word: str) -> str:
    return str(_russian().stem(word))


@cache
def _russian() -> Any:
    with _importing():
        from whoosh.lang.snowball.russian import RussianStemmer
    return RussianStemmer()
