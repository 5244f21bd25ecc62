"""The notes nearest to a new one. One look into the index serves for sameness, twins, links and contradictions."""

import heapq
import re
from collections import Counter
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from memfiles.errors import MemfilesError
from memfiles.notes.compare import TWIN_OVERLAP, overlap, rivals, wording
from memfiles.notes.gate import scan
from memfiles.notes.markdown import sections
from memfiles.notes.note import Content
from memfiles.repo.location import Repo
from memfiles.repo.state import refresh_caches_later
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

_MOST_TERMS = 32  # Each costs a posting list, and a note's most used words say what it is about.
_MOST_CHARACTERS = 4000  # They are taken from this much of its body.
_TITLE = 2.0  # What a word of the title counts for, against one of the body.
_MOST_NEAR = 30  # Only this many notes are read.
_RIVAL = 0.5  # A rival's name brings a note that far up among them, and does not make it any nearer.

_CLEAR_SHARE = 0.5  # A clearly related note has this share of what the new note would score for itself,
_CLEAR_STRENGTH = 2.0  # which is worth this many words that no other note has,
_CLEAR_WORDS = 3  # from at least this many words.


class Near(NamedTuple):
    entry: Entry
    share: float
    clear: bool


class Nearest(NamedTuple):
    """Notes that haven't ended, closest first. `twins` are of the new note's kind, and `copies` have its very words."""

    near: list[Near]
    twins: list[Entry]
    copies: list[Entry]


def nearest(repo: Repo, snapshot: Snapshot, content: Content, but: Entry | None) -> Nearest:
    if not snapshot.entries:
        return Nearest([], [], [])
    from memfiles.notes.words import terms
    from memfiles.search.index import Postings, look_up
    from memfiles.search.scoring import Text

    wanted = _telling_terms(content)
    others = set(terms(" ".join(rivals(content.title)))) - wanted.keys()
    try:
        postings = look_up(snapshot, wanted.keys() | others, index_later=partial(refresh_caches_later, repo))
    except MemfilesError:  # A note changed under us, which is no reason to lose this one.
        postings = Postings()
    text = Text(postings)
    scores = text.scores(wanted, wanted)
    shared = Counter(chain.from_iterable(postings.weights.get(term, ()) for term in wanted))
    own = sum(weight * text.rarity(term) for term, weight in wanted.items()) or 1
    order = {key: score / own for key, score in scores.items()}
    for key in {key for term in others for key in postings.weights.get(term, ())}:
        order[key] = order.get(key, 0) + _RIVAL
    entries = snapshot.by_key

    def is_live(key: str) -> bool:
        return snapshot.status(entries[key]) in ("active", "scheduled") and entries[key] != but

    best = list(islice(filter(is_live, sorted(sorted(order), key=order.__getitem__, reverse=True)), _MOST_NEAR))
    strong = max(_CLEAR_SHARE * own, _CLEAR_STRENGTH * _TITLE * text.rarity_of(1))
    near = [
        Near(entries[key], scores[key] / own, scores[key] >= strong and shared[key] >= _CLEAR_WORDS)
        for key in sorted(best, key=lambda key: -scores[key])
        if entries[key].kind != "session"
    ]
    # A copy has every term, however it ranks, or else is among the notes that the index doesn't have yet.
    suspects = {*best, *(entries.keys() - postings.lengths.keys())}
    suspects.update((key for key, count in shared.items() if count == len(wanted)) if wanted else entries)
    return Nearest(near, *_alike(snapshot, content, [entries[key] for key in filter(is_live, suspects)]))


def _telling_terms(content: Content) -> dict[str, float]:
    """With their weights. Each is a term that the index would hold for this note."""
    from memfiles.notes.words import terms

    title, body = scan.defuse(content.title), scan.defuse(content.body)
    prose = "\n".join(sections(body).values())
    if len(prose) > _MOST_CHARACTERS:
        prose = re.sub(r"\S*\Z", "", prose[:_MOST_CHARACTERS])
    counts = Counter(terms(prose))
    weights = {term: min(count, _TITLE) ** 0.5 for term, count in counts.items()}
    if not body.startswith(title[:80]):
        weights |= dict.fromkeys(terms(title), _TITLE)
    # Of words that are used as often, the longer is likely the rarer.
    return dict(heapq.nlargest(_MOST_TERMS, weights.items(), key=lambda item: (item[1], len(item[0]), item[0])))


def _alike(snapshot: Snapshot, content: Content, among: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    own = [entry for entry in among if entry.kind == content.kind and not entry.in_pack]
    words = wording(content)
    found = snapshot.wordings(own)
    shares = {entry: overlap(words, other) if words or other else 1 for entry, other in found.items()}
    twins = sorted((entry for entry in shares if shares[entry] >= TWIN_OVERLAP), key=lambda e: (-shares[e], e.file))
    return twins, [entry for entry in twins if shares[entry] == 1]
