"""A finished push."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from operator import attrgetter

from memfiles.push.tokens import estimate
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot


@dataclass(frozen=True)
class Block:
    """What an agent is told. `omitted` counts the notes that were left out."""

    text: str
    tokens: int
    ids: tuple[str, ...]
    omitted: int


def block_of(snapshot: Snapshot, text: str, shown: list[str], among: Collection[str]) -> Block:
    """Return the block with this text, which shows some keys and leaves out the others of `among`."""
    ids = tuple(snapshot.id(snapshot.by_key[key]) for key in shown)
    return Block(text, estimate(text), ids, omitted=len(set(among).difference(shown)))


def keys_of(entries: Iterable[Entry]) -> list[str]:
    return list(map(attrgetter("key"), entries))
