"""`duplicate`: notes in force that say the same thing about the same files."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from memfiles.checks import repair
from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding, command
from memfiles.notes.compare import TWIN_OVERLAP, clash, opposed, overlap, topics
from memfiles.notes.note import Note
from memfiles.repo.cache import Cache
from memfiles.store.entry import Entry

# Bounds for a store in which no word is rare: the notes remembered for each word, and those compared with each note.
_MOST_PER_WORD = 50
_MOST_COMPARED = 20
# Of those that are worded alike, this many are read closely.
_MOST_READ = 3


def check_twins(subject: CheckContext) -> Iterator[Finding]:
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
        yield Finding("duplicate", "warning", entry.file, repair.title_line(text), note, message)


def _twins(subject: CheckContext, entries: list[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Two notes with that much in common must share one of the rarest words of each, so only those are indexed."""
    words = list(subject.snapshot.wordings(entries).values())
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


def _distinct(subject: CheckContext, first: Entry, second: Entry) -> bool:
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
    from memfiles.notes.compare import differ

    return differ(one, other) or clash(one, other)


# `conflict`: notes in force that contradict each other, by their links or by their titles.


_RULES = ("convention", "correction", "decision")
# A note is held against this many of the latest on its topic, so that the work grows with the store and no faster.
_MOST_CONFLICTS_COMPARED = 10


def check_conflicts(subject: CheckContext) -> Iterator[Finding]:
    snapshot = subject.with_packs or subject.snapshot
    entries = {snapshot.id(entry): entry for entry in snapshot.knowledge if entry.kind in _RULES or not entry.in_pack}
    notes = {note.id: note for note in snapshot.notes(list(entries.values()))}
    pairs: dict[frozenset[str], tuple[Note, Note, str]] = {}
    for note in (note for note in notes.values() if not entries[note.id].in_pack):
        for target in note.links.get("contradicts", ()):
            if (other := snapshot.named(target)) and snapshot.id(other) in notes and snapshot.id(other) != note.id:
                pairs.setdefault(frozenset((note.id, snapshot.id(other))), (note, notes[snapshot.id(other)], target))
    # The newer of two is reported, and a local note before a pack's.
    in_order = sorted(notes.values(), key=lambda note: (not entries[note.id].in_pack, note.created or "", note.id))
    for old, new in at_odds(in_order, snapshot.cache):
        if not entries[new.id].in_pack:
            pairs.setdefault(frozenset((old.id, new.id)), (new, old, ""))
    texts = subject.texts([entries[note.id] for note, _, _ in pairs.values()])
    for note, rival, target in pairs.values():
        text = texts[entries[note.id]]
        end = f"{command('edit', note.id)[:-1]} --supersedes {rival.id}`"
        both = f"{command('edit', note.id)[:-1]} --link refines:{rival.id}`"
        if target:
            end = end if entries[rival.id].in_pack else command("retire", rival.id)
            message = f"this contradicts {rival.id}, and both are in force; end one, as with {end}"
        else:
            message = f"this seems to contradict {rival.id}; replace that with {end} or, if both hold, run {both}"
        line = repair.line_of(text, "links", target) if target else repair.title_line(text)
        yield Finding("conflict", "warning", note.file, line, note.id, message)


def at_odds(notes: Sequence[Note], cache: Cache) -> Iterator[tuple[Note, Note]]:
    """The rules whose titles clash, the earlier of each pair first. One that `refines` the other is meant to differ."""
    rules = [note for note in notes if note.kind in _RULES]

    def read_topics(titles: list[str]) -> dict[str, list[str]]:
        return {title: ["|".join(sorted(topic)) for topic in topics(title)] for title in titles}

    known = cache.memo("topics", {note.title: note.title for note in rules}, read_topics)
    by_topic: dict[str, list[Note]] = {}
    for note in rules:
        lists = [by_topic.setdefault(topic, []) for topic in known[note.title]]
        for other in {other.id: other for held in lists for other in held[-_MOST_CONFLICTS_COMPARED:]}.values():
            refined = other.id in note.links.get("refines", ()) or note.id in other.links.get("refines", ())
            if not refined and other.title != note.title and clash(other, note):
                yield other, note
        for held in lists:
            held.append(note)
