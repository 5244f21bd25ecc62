"""`duplicate`: notes in force that say the same thing about the same files."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from memfiles.checks import places
from memfiles.checks.clashes import clash
from memfiles.checks.finding import Finding, command
from memfiles.checks.subject import Subject
from memfiles.notes.likeness import TWIN_OVERLAP, opposed, overlap, wording
from memfiles.store.entry import Entry

# Bounds for a store in which no word is rare: the notes remembered for each word, and those compared with each note.
_MOST_PER_WORD = 50
_MOST_COMPARED = 20
# Of those that are worded alike, this many are read closely.
_MOST_READ = 3


def check_twins(subject: Subject) -> Iterator[Finding]:
    snapshot = subject.snapshot
    groups: dict[tuple[str, frozenset[str]], list[Entry]] = {}
    # Of two twins the later is reported, and a private note before a shared one.
    for entry in sorted(snapshot.active, key=lambda entry: (entry.origin != "repo", entry.created or "", entry.file)):
        if entry.kind != "session":
            groups.setdefault((entry.kind, frozenset(entry.paths)), []).append(entry)
    twins = dict(pair for group in groups.values() if len(group) > 1 for pair in _twins(subject, group))
    for entry, text in subject.texts(list(twins)).items():
        note = snapshot.id(entry)
        message = f"this says much the same as {snapshot.id(twins[entry])}; keep one, as with {command('retire', note)}"
        yield Finding("duplicate", "warning", entry.file, places.title_line(text), note, message)


def _twins(subject: Subject, entries: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Two notes with that much in common must share one of the rarest words of each, so only those are indexed."""
    stored = subject.snapshot.cache.wordings([entry.key for entry in entries])
    words = [set(stored.get(entry.key, "").split()) or wording(subject.notes[entry]) for entry in entries]
    counts = Counter(word for held in words for word in held)
    rank = {word: place for place, word in enumerate(sorted(counts, key=lambda word: (counts[word], word)))}
    index: dict[str, list[int]] = {}
    for number, held in enumerate(words):
        rarest = sorted(held, key=rank.__getitem__)[: len(held) - math.floor(TWIN_OVERLAP * len(held)) + 1]
        near = Counter(other for word in rarest for other in index.get(word, ())[-_MOST_PER_WORD:])
        alike = (other for other, _ in near.most_common(_MOST_COMPARED) if overlap(held, words[other]) >= TWIN_OVERLAP)
        for other in islice(alike, _MOST_READ):
            if not _distinct(subject, entries[number], entries[other]):
                yield entries[number], entries[other]
                break
        else:
            for word in rarest:
                index.setdefault(word, []).append(number)


def _distinct(subject: Subject, first: Entry, second: Entry) -> bool:
    """Whether two notes that are worded alike are known to differ."""
    one, other = subject.notes[first], subject.notes[second]
    linked = any(
        subject.snapshot.named(target) in (first, second)
        for note in (one, other)
        for kind in ("contradicts", "refines")
        for target in note.links.get(kind, ())
    )
    if linked or opposed(one, other) or (one.guard and other.guard and one.guard != other.guard):
        return True
    from memfiles.checks.claims import differ

    return differ(one, other) or clash(one, other)
