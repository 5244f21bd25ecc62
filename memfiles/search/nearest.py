"""Which notes are on one subject.

`nearest` answers for one new note from the search index, without reading the others. `Nearness` answers for all the
notes of a store at once, without comparing every pair.
"""

import heapq
import math
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import chain, groupby, islice
from typing import TYPE_CHECKING, NamedTuple

from memfiles.errors import MemfilesError
from memfiles.notes.claims import alternatives
from memfiles.notes.compare import LatestByKey, most_alike, substance, wording
from memfiles.notes.gate import scan
from memfiles.notes.markdown import sections
from memfiles.notes.note import Content, Note
from memfiles.notes.words import terms
from memfiles.repo.location import Repo
from memfiles.repo.state import refresh_caches_later
from memfiles.search.weights import FEW_NOTES
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

if TYPE_CHECKING:
    from memfiles.search.index import Postings
    from memfiles.search.scoring import Bm25

_MOST_CHARACTERS = 4000  # A note's terms are taken from this much of its body.
_ORDER_WORDS = "always never must not don't use run make keep add avoid only instead"  # They name no subject.

# For a new note.
_MOST_TERMS = 32  # Each costs a posting list, and a note's most used words say what it is about.
_TITLE = 2.0  # What a word of the title counts for, against one of the body.
_MOST_NEAR = 30  # Only this many notes are read.
_ALTERNATIVE = 0.5  # The name of an alternative brings a note that far up among them, and makes it no nearer.

_CLEAR_SHARE = 0.5  # A clearly related note has this share of what the new note would score for itself,
_CLEAR_STRENGTH = 2.0  # which is worth this many words that no other note has,
_CLEAR_WORDS = 3  # from at least this many words.

_SMALL_STORE = 30  # Among fewer notes, most words are in none. There the nearest note is clearly related too
_SUBJECT_WORDS = 2  # if it has this many words of the new title,
_SUBJECT_SHARE = 1 / 3  # which are this share of them,
_MOST_WITH_WORD = 2  # and at most this many notes have each.
_SHORT_NOTE = 40  # A note with more terms has some by chance, so one of those words must be in its title.

# For all notes. Each is looked up by its weightiest terms, among the latest notes that have each.
_KEY_TERMS = 14
_MOST_PER_TERM = 40
_MOST_COMPARED = 8
_MOST_ON_A_SUBJECT = 12
_SHORT_TITLE = 8  # Longer titles share words by chance.
_WORD = re.compile(r"\w+(?:[-./]\w+)*")


# The notes nearest to a new one


class Near(NamedTuple):
    """A note, the share that it gets of what the new one would score for itself, and whether it is clearly related."""

    entry: Entry
    share: float
    clear: bool


class Nearest(NamedTuple):
    """Notes that haven't ended, closest first. `alike` may be duplicates, and `copies` have the very same words."""

    near: list[Near]
    alike: list[Entry]
    copies: list[Entry]


def nearest(repo: Repo, snapshot: Snapshot, content: Content, but: Entry | None) -> Nearest:
    """Return the notes that are nearest to a new one, from one look into the index."""
    if not snapshot.entries:
        return Nearest([], [], [])
    wanted = _weighted_terms(content)
    others = set(terms(" ".join(alternatives(content.title)))) - wanted.keys()
    postings, text = _look_up(repo, snapshot, wanted.keys() | others)
    scores = text.scores(wanted, wanted)
    own = sum(weight * text.rarity(term) for term, weight in wanted.items()) or 1
    shares = {key: score / own for key, score in scores.items()}
    shared_terms = Counter(chain.from_iterable(postings.weights.get(term, ()) for term in wanted))
    entries = snapshot.by_key

    def is_live(key: str) -> bool:
        return snapshot.status(entries[key]) in ("active", "scheduled") and entries[key] != but

    best = list(islice(filter(is_live, _in_reading_order(shares, others, postings)), _MOST_NEAR))
    strong = max(_CLEAR_SHARE * own, _CLEAR_STRENGTH * _TITLE * text.rarity_of(1))
    near: list[Near] = []
    for key in sorted(best, key=lambda key: -scores[key]):
        if entries[key].kind == "session":
            continue
        is_clear = scores[key] >= strong and shared_terms[key] >= _CLEAR_WORDS
        if not near and len(entries) < _SMALL_STORE:
            is_clear = is_clear or _has_subject_of(content.title, snapshot, entries[key], postings)
        near.append(Near(entries[key], scores[key] / own, is_clear))
    # A copy has every term, however it ranks, or else is among the notes that the index doesn't have yet.
    suspects = {*best, *(entries.keys() - postings.lengths.keys())}
    suspects.update((key for key, count in shared_terms.items() if count == len(wanted)) if wanted else entries)
    alike, copies = _alike_and_copies(snapshot, content, [entries[key] for key in filter(is_live, suspects)])
    return Nearest(near, alike, copies)


def _look_up(repo: Repo, snapshot: Snapshot, wanted: Collection[str]) -> "tuple[Postings, Bm25]":
    # These load Whoosh, which consolidation and the first note of a store can do without.
    from memfiles.search.index import Postings, look_up
    from memfiles.search.scoring import Bm25

    try:
        postings = look_up(snapshot, wanted, index_later=partial(refresh_caches_later, repo))
    except MemfilesError:  # A note changed under us, which is no reason to lose this one.
        postings = Postings()
    return postings, Bm25(postings)


def _weighted_terms(content: Content) -> dict[str, float]:
    """Return the weightiest of the terms that the index would hold for a note."""
    title = scan.defuse(content.title)
    body = scan.defuse(content.body)
    prose = "\n".join(sections(body).values())
    if len(prose) > _MOST_CHARACTERS:
        prose = re.sub(r"\S*\Z", "", prose[:_MOST_CHARACTERS])
    weights = {term: min(count, _TITLE) ** 0.5 for term, count in Counter(terms(prose)).items()}
    if not body.startswith(title[:80]):
        weights |= dict.fromkeys(terms(title), _TITLE)
    # Of words that are used as often, the longer is likely the rarer.
    chosen = heapq.nlargest(_MOST_TERMS, weights, key=lambda term: (weights[term], len(term), term))
    return {term: weights[term] for term in chosen}


def _in_reading_order(shares: Mapping[str, float], others: Collection[str], postings: "Postings") -> list[str]:
    """Return the keys by their shares. A note that has one of the `others` may be an opposite, so it moves up."""
    order = dict(shares)
    for key in set(chain.from_iterable(postings.weights.get(term, ()) for term in others)):
        order[key] = order.get(key, 0) + _ALTERNATIVE
    return sorted(sorted(order), key=order.__getitem__, reverse=True)


def _has_subject_of(title: str, snapshot: Snapshot, entry: Entry, postings: "Postings") -> bool:
    """Whether a note has a good part of the words of a title, which hardly any other note has."""
    # A word's last term stands for the whole of it.
    whole_words = {term for word in _WORD.findall(title) for term in list(terms(word))[-1:]}
    subject = whole_words & _title_terms(title)
    holders = {term: postings.weights.get(term, {}) for term in subject}
    shared = {term for term, keys in holders.items() if entry.key in keys and len(keys) <= _MOST_WITH_WORD}
    if len(shared) < max(_SUBJECT_WORDS, _SUBJECT_SHARE * len(subject)):
        return False
    note = snapshot.note(entry)
    is_short = len(_counted_terms(note.title, note.body[:_MOST_CHARACTERS])) <= _SHORT_NOTE
    return is_short or not shared.isdisjoint(_title_terms(note.title))


def _alike_and_copies(snapshot: Snapshot, content: Content, among: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Return the local notes of the new one's kind that are worded like it, and those that have all its words."""
    local = [entry for entry in among if entry.kind == content.kind and not entry.in_pack]
    wordings = snapshot.wordings(sorted(local, key=lambda entry: entry.file))
    own = wording(content)
    alike = most_alike(own, wordings)
    return alike, [entry for entry in alike if wordings[entry].words == own.words]


# How near all notes are to each other


class NearPair(NamedTuple):
    """The ids of an older and a newer note, and their cosine."""

    old: str
    new: str
    cosine: float


class Nearness:
    """Cosines of TF-IDF vectors. `notes` are oldest first, and only their titles and bodies are read."""

    def __init__(self, notes: Sequence[Note]) -> None:
        self._notes = notes
        self._titles = {note.id: note.title for note in notes}
        counted = [_counted_terms(note.title, note.body[:_MOST_CHARACTERS]) for note in notes]
        self._having = Counter(chain.from_iterable(counted))
        rarity = {term: math.log((len(notes) + FEW_NOTES) / count) for term, count in self._having.items()}
        self.vectors: dict[str, dict[str, float]] = {}
        for note, counts in zip(notes, counted, strict=True):
            weights = {term: count * rarity[term] for term, count in counts.items()}
            length = math.hypot(*weights.values())
            self.vectors[note.id] = {term: weight / length for term, weight in weights.items()}

    def cosine(self, first: str, second: str) -> float:
        one = self.vectors[first]
        other = self.vectors[second]
        return math.fsum(one[term] * other[term] for term in one.keys() & other.keys())

    @cached_property
    def pairs(self) -> list[NearPair]:
        """The pairs of one origin that may be near. The newest notes come first, each with its nearest first."""
        index: LatestByKey[str] = LatestByKey(_MOST_PER_TERM)
        found = []
        for note in self._notes:
            vector = self.vectors[note.id]
            shared = [term for term in vector if self._having[term] > 1]
            shared.sort(key=vector.__getitem__, reverse=True)
            keys = [(note.origin, term) for term in shared[:_KEY_TERMS]]
            scored = sorted((self.cosine(other, note.id), other) for other in index.sharing(keys, _MOST_COMPARED))
            found += [NearPair(other, note.id, cosine) for cosine, other in scored]
            index.add(note.id, keys)
        return found[::-1]

    def subject(self, *names: str) -> set[str]:
        """Return the terms that all of these notes have in their short titles, and that few other notes have at all."""
        titles = [_title_terms(self._titles[name]) for name in names]
        if any(len(title) > _SHORT_TITLE for title in titles):
            return set()
        return {term for term in frozenset.intersection(*titles) if self._having[term] <= _MOST_ON_A_SUBJECT}

    def phrase(self, notes: Sequence[Note]) -> str:
        """Return the longest run of words from the first title that all the titles have, such as "Stripe webhook"."""
        subject = self.subject(*(note.id for note in notes))

        def is_shared(word: str) -> bool:
            return bool(_title_terms(word)) and _title_terms(word) <= subject

        runs = groupby(_WORD.findall(notes[0].title), key=is_shared)
        return max((" ".join(run) for shared, run in runs if shared), key=len, default="")

    def topic(self, notes: Sequence[Note], count: int = 3) -> list[str]:
        """Return the weightiest words that all of these notes have, as the first spells them."""
        vectors = [self.vectors[note.id] for note in notes]
        weights = {term: min(vector.get(term, 0) for vector in vectors) for term in vectors[0]}
        shared: dict[str, set[str]] = {}
        for word in _WORD.findall(f"{notes[0].title} {substance(notes[0].body)}"[:_MOST_CHARACTERS]):
            found = list(terms(word))
            # A word's last term stands for the whole of it.
            if len(word) > 2 and found and weights.get(found[-1]) and found[-1] not in _order_terms():
                shared[word] = set(found)

        def weight_of(word: str) -> float:
            return math.fsum(weights.get(term, 0) for term in shared[word])

        chosen: list[str] = []
        for word in sorted(shared, key=weight_of, reverse=True):
            if all(shared[word].isdisjoint(shared[other]) for other in chosen):
                chosen.append(word)
        return chosen[:count]


@lru_cache(maxsize=50_000)
def _title_terms(title: str) -> frozenset[str]:
    return frozenset(terms(title)) - _order_terms()


@cache
def _order_terms() -> frozenset[str]:
    return frozenset(terms(_ORDER_WORDS))


@lru_cache(maxsize=50_000)
def _counted_terms(title: str, body: str) -> dict[str, float]:
    """Return each term's damped count. The title counts twice, and not again where the body repeats it."""
    counts = Counter(terms(f"{title}\n{title}\n{substance(body).replace(title, '')}"))
    return {term: 1 + math.log(count) for term, count in counts.items()}
