"""One draft for one lesson, however often it was sighted, ranked by how often and by how many people.

A lesson that a live note says is counted for that note instead. One that was drafted before is not drafted again.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from memfiles.learn import sightings
from memfiles.learn.same_rule import RuleIndex, are_at_odds, wording_key
from memfiles.learn.sightings import Kept, Sighting, checksum
from memfiles.notes.layout import ending_of
from memfiles.notes.markdown import sections
from memfiles.notes.note import RULE_KINDS, Content, Note
from memfiles.push import counts
from memfiles.repo import files
from memfiles.store import drafts, writer
from memfiles.store.drafts import Draft
from memfiles.store.snapshot import random_ending
from memfiles.store.store import Store

# No draft of a single sighting is surer than this, so every lesson that recurs ranks above them all.
_CONFIDENCE_OF_ONE = 0.9
_MOST_CONFIDENCE = 0.99
# How many of a lesson's wordings are tried on the gate, and held against a newcomer.
_MOST_WORDINGS = 5
_EVIDENCE = re.compile(r"(?m)^## Evidence\n(?:Seen in \d.*\n*)?")

# The sightings of one lesson, as `for_keeping` gives them.
Lesson = list[Sighting]


class Learned(NamedTuple):
    """The new drafts, best first, and how many more lessons could have been drafted."""

    drafts: list[Note]
    remaining: int


def learn_from(store: Store, found: Iterable[Sighting], *, most: int | None = None) -> Learned:
    """Add these sightings to those that were kept, and draft the new lessons among them, or the best `most`."""
    new: dict[str, Sighting] = {}
    for sighting in map(sightings.for_keeping, found):
        new.setdefault(sighting.id, sighting)
    if not new:
        return Learned([], 0)
    with sightings.lock(store.repo):
        kept = sightings.load(store.repo)
        lessons = sorted(_lessons(_joined(kept.sightings, new)), key=_confidence, reverse=True)
        run = _Run(store, kept, lessons)
        remaining = 0
        for lesson in lessons:
            is_settled = run.settle(lesson)
            if not is_settled and _is_ready(lesson) and any(sighting.id in new for sighting in lesson):
                if len(run.written) == most:
                    remaining += 1
                else:
                    is_settled = run.draft(lesson)
            run.keep(lesson, whole=not is_settled)
        run.finish()
    return Learned(drafts.notes(drafts.snapshot_of(store, run.written)), remaining)


def _joined(old: list[Sighting], new: dict[str, Sighting]) -> list[Sighting]:
    """Return each sighting once, oldest first. One that is read again stays with its first occasion and time."""
    joined = dict(new)
    for sighting in old:
        joined[sighting.id] = new.get(sighting.id, sighting)._replace(occasion=sighting.occasion, time=sighting.time)
    return sorted(joined.values(), key=lambda sighting: sighting.time)


def _lessons(found: list[Sighting]) -> list[Lesson]:
    """Return the sightings by lesson. Each is compared with a lesson's first, so that no lesson drifts."""
    index = RuleIndex(map(_title, found))
    by_first_title: dict[str, Lesson] = {}
    by_key: dict[str, Lesson] = {}
    for sighting in found:
        title = _title(sighting)
        lesson = by_key.get(sighting.draft.key) or by_first_title.get(title)
        if not lesson:
            lesson = by_first_title.get(index.find(title) or "", [])
            if any(are_at_odds(title, _title(other)) for other in lesson[-_MOST_WORDINGS:]):
                lesson = []
        if not lesson:
            by_first_title[title] = lesson
            index.add(title)
        lesson.append(sighting)
        by_key[sighting.draft.key] = lesson
    return list(by_first_title.values())


class _Run:
    """What becomes of each lesson in one run."""

    def __init__(self, store: Store, kept: Kept, lessons: list[Lesson]) -> None:
        self._store = store
        self._snapshot = store.worktree()
        self._drafter = drafts.Drafter(store, self._snapshot)
        self._keys = drafts.listing(store.repo, "keys")
        self._waiting = {drafts.id_of(path): path for path in drafts.paths(store.repo)}
        unedited = {name: digest for name, digest in kept.unedited.items() if name in self._waiting}
        self._kept = Kept([], kept.counted, unedited)
        self._repeats: Counter[tuple[str, str, str]] = Counter()
        self.written: list[str] = []

        notes = self._snapshot.notes(self._snapshot.knowledge)
        self._by_ending = {ending_of(note.id): note for note in notes}
        self._by_source = {checksum(note.source): note for note in notes if note.source}
        self._by_title = {note.title: note for note in notes if note.kind in RULE_KINDS}
        self._index = RuleIndex([*self._by_title, *(_title(sighting) for lesson in lessons for sighting in lesson)])
        for title in self._by_title:
            self._index.add(title)

    def settle(self, lesson: Lesson) -> bool:
        """Deal with a lesson that was drafted before or that a note says, and return whether it is one."""
        keys = _keys(lesson)
        names = [drafts.drafted_as(self._keys[key]) for key in keys if key in self._keys]
        own = [self._by_ending.get(ending_of(name)) for name in names]
        # A note that a teammate accepted has the id of a sighting as its source.
        own += [self._by_source.get(sighting.id) for sighting in lesson]
        accepted = next(filter(None, own), None)
        note = accepted or self._note_with_rule(lesson)
        if note:
            self._count(note, [sighting for sighting in lesson if not accepted or _is_after(sighting, note)])
        else:
            for name in self._waiting.keys() & names:
                self._raise(name, lesson)
        if names:
            drafts.add_keys(self._store.repo, [key for key in keys if key not in self._keys], names[0])
        return bool(names or note)

    def draft(self, lesson: Lesson) -> bool:
        """Write the best wording that passes the gate, and return whether the lesson is now in a draft or a note."""
        for sighting in _best_first(lesson)[:_MOST_WORDINGS]:
            content = _with_recurrence(replace(sighting.draft.content, paths=_paths(lesson)), lesson)
            note = drafts.note_that_says(self._snapshot, content)
            if note:
                self._count(note, lesson)
                return True
            path = self._drafter.write(content, _keys(lesson))
            if path:
                self.written.append(path)
                self._remember(drafts.id_of(path), lesson, files.read(path))
                return True
        return False

    def keep(self, lesson: Lesson, *, whole: bool) -> None:
        """Keep a lesson's sightings. Once no draft can come of them, their titles are enough to know it again."""
        for sighting in lesson:
            key, content = sighting.draft
            self._kept.sightings.append(sighting._replace(draft=Draft(key, content if whole else _bare(content))))

    def finish(self) -> None:
        # In this order, being stopped counts nothing twice.
        sightings.save(self._store.repo, self._kept)
        for (what, name, time), number in self._repeats.items():
            counts.add(self._store.repo, what, [name], number=number, time=time)

    def _note_with_rule(self, lesson: Lesson) -> Note | None:
        for title in list(dict.fromkeys(map(_title, lesson)))[:_MOST_WORDINGS]:
            note = self._by_title.get(self._index.find(title) or "")
            if note and note.paths in ((), _paths(lesson)):
                return note
        return None

    def _count(self, note: Note, repeats: list[Sighting]) -> None:
        for sighting in repeats:
            mark = _mark(note.id, sighting)
            if mark not in self._kept.counted:
                self._kept.counted[mark] = None
                what = counts.TAUGHT_AGAIN if _is_after(sighting, note) else counts.TAUGHT_EARLIER
                self._repeats[what, note.id, sighting.time] += 1

    def _raise(self, name: str, lesson: Lesson) -> None:
        """Bring a waiting draft's rank and evidence up to date, unless someone has edited it."""
        with writer.lock(self._store):
            path = self._waiting[name]
            data = files.read(path)
            if data is None or _checksum_of(data) != self._kept.unedited.get(name):
                data = None
            elif any(_mark(name, sighting) not in self._kept.counted for sighting in lesson):
                data = self._drafter.revise(path, lambda content: _with_recurrence(content, lesson))
        self._remember(name, lesson, data)

    def _remember(self, name: str, lesson: Lesson, data: bytes | None) -> None:
        """Remember that these sightings are no repeats of a draft and, if we wrote them, the draft's bytes."""
        self._kept.counted.update(dict.fromkeys(_mark(name, sighting) for sighting in lesson))
        if data:
            self._kept.unedited[name] = _checksum_of(data)


def _is_ready(lesson: Lesson) -> bool:
    return _occasions(lesson) > 1 or any(sighting.is_sure for sighting in lesson)


def _best_first(lesson: Lesson) -> list[Sighting]:
    """Return the sightings that give a reason or a fix: first the surest, and of those the ones that say the most."""
    ranks = {}
    for sighting in lesson:
        content = sighting.draft.content
        said = {name for name, text in sections(content.body).items() if text.strip()}
        if content.kind != "correction" or said & {"wrong because", "fix"}:
            ranks[sighting.id] = (sighting.is_sure, content.confidence or 0, len(said))
    usable = [sighting for sighting in lesson if sighting.id in ranks]
    return sorted(usable, key=lambda sighting: ranks[sighting.id], reverse=True)


def _with_recurrence(content: Content, lesson: Lesson) -> Content:
    """Return a draft's content with its lesson's rank, and with how often that was seen."""
    if _occasions(lesson) == 1:
        return content
    by_kind = Counter(kind for kind, _ in {sighting.occasion for sighting in lesson})
    where = " and ".join(f"{number} {kind}{'s' * (number > 1)}" for kind, number in sorted(by_kind.items()))
    who = f"{_people(lesson)} people" if _people(lesson) > 1 else "1 person"
    is_known = any(sighting.person for sighting in lesson)
    seen = f"Seen in {where}, from {who}." if is_known else f"Seen in {where}."
    body = _EVIDENCE.sub(f"## Evidence\n{seen}\n\n", content.body, count=1)
    return replace(content, body=body, confidence=_confidence(lesson))


def _confidence(lesson: Lesson) -> float:
    """Return a lesson's rank. Another person adds as much as another occasion, and its wording breaks ties."""
    best = max(sighting.draft.content.confidence or 0 for sighting in lesson)
    if _occasions(lesson) == 1:
        return best
    weight = _occasions(lesson) + _people(lesson) - 2 + best
    return round(_MOST_CONFIDENCE - (_MOST_CONFIDENCE - _CONFIDENCE_OF_ONE) / weight, 3)


def _occasions(lesson: Lesson) -> int:
    return len({sighting.occasion for sighting in lesson})


def _people(lesson: Lesson) -> int:
    return len({sighting.person for sighting in lesson} - {""}) or 1


def _paths(lesson: Lesson) -> tuple[str, ...]:
    """Return the paths of all sightings, or none if one of them holds everywhere."""
    each = [sighting.draft.content.paths for sighting in lesson]
    return tuple(sorted({path for paths in each for path in paths})) if all(each) else ()


def _keys(lesson: Lesson) -> list[str]:
    """Return the hashes of all keys under which a lesson may have been drafted."""
    keys = []
    for sighting in lesson:
        keys += [sighting.draft.key, *sighting.other_keys, drafts.hash_of(wording_key(_title(sighting)))]
    return list(dict.fromkeys(keys))


def _title(sighting: Sighting) -> str:
    return sighting.draft.content.title


def _bare(content: Content) -> Content:
    return replace(content, body="")


def _is_after(sighting: Sighting, note: Note) -> bool:
    return sighting.time > (note.created or "")


def _mark(name: str, sighting: Sighting) -> str:
    """Return what stands for a note or a draft, and an occasion. An id's ending outlasts accepting and renaming."""
    return checksum(f"{random_ending(name) or name} {sighting.occasion.name}")


def _checksum_of(data: bytes) -> str:
    return checksum(data.decode(errors="replace"))
