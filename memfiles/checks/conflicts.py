"""`conflict`: notes in force that contradict each other, by their links or by their titles."""

from collections.abc import Iterator, Sequence

from memfiles.checks import places
from memfiles.checks.clashes import clash, topics
from memfiles.checks.finding import Finding, command
from memfiles.checks.subject import Subject
from memfiles.notes.note import Note
from memfiles.store.cache import Cache

_RULES = ("convention", "correction", "decision")
# A note is held against this many of the latest on its topic, so that the work grows with the store and no faster.
_MOST_COMPARED = 10


def check_conflicts(subject: Subject) -> Iterator[Finding]:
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
        line = places.line_of(text, "links", target) if target else places.title_line(text)
        yield Finding("conflict", "warning", note.file, line, note.id, message)


def at_odds(notes: Sequence[Note], cache: Cache) -> Iterator[tuple[Note, Note]]:
    """The rules whose titles clash, the earlier of each pair first. One that `refines` the other is meant to differ."""
    rules = [note for note in notes if note.kind in _RULES]
    keys = {note.title: f"topics {note.title}" for note in rules}
    known = cache.results(keys.values())
    fresh = {
        key: ["|".join(sorted(topic)) for topic in topics(title)] for title, key in keys.items() if key not in known
    }
    if fresh:
        cache.keep(fresh)
    known |= fresh
    by_topic: dict[str, list[Note]] = {}
    for note in rules:
        lists = [by_topic.setdefault(topic, []) for topic in known[keys[note.title]]]
        for other in {other.id: other for held in lists for other in held[-_MOST_COMPARED:]}.values():
            refined = other.id in note.links.get("refines", ()) or note.id in other.links.get("refines", ())
            if not refined and other.title != note.title and clash(other, note):
                yield other, note
        for held in lists:
            held.append(note)
