"""`link`: links that lead nowhere."""

from collections.abc import Iterator
from functools import cached_property

from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding, command, shown
from memfiles.checks.repair import FIX, Problem, Repair, in_wikilinks, line_of, place_in_key
from memfiles.repo.location import STORE
from memfiles.store.entry import Entry
from memfiles.store.snapshot import random_ending


def check_links(subject: CheckContext) -> Iterator[Finding]:
    return (finding for finding, _ in link_problems(subject))


def link_problems(subject: CheckContext) -> Iterator[Problem]:
    snapshot, finder = subject.snapshot, _Finder(subject)
    stored = [(entry, "superseded_by", entry.superseded_by) for entry in snapshot.entries if entry.superseded_by]
    stored += [
        (entry, "links", to) for entry, note in subject.notes.items() for ids in note.links.values() for to in ids
    ]
    stored += [(entry, "supersedes", to) for entry, note in subject.notes.items() for to in note.supersedes]
    known = subject.with_packs or snapshot
    unfetched = tuple(f"{pin.name}:" for pin in (known.missing if subject.with_packs else snapshot.config.packs))
    dangling = [
        link for link in dict.fromkeys(stored) if not known.named(link[2]) and not link[2].startswith(unfetched)
    ]
    texts = subject.texts(list({entry for entry, _, _ in dangling}))
    for entry, key, target in dangling:
        note, meant = snapshot.id(entry), None if ":" in target else finder.meant(entry, target)
        in_text = in_wikilinks(texts[entry], target) if key == "links" else []
        in_key = place_in_key(texts[entry], key, target)
        line = in_text[0][0] if in_text and not in_key else line_of(texts[entry], key, target)
        if meant:
            message = f"the link to {shown(target)} means {snapshot.id(meant)}; {FIX}"
            repair = Repair(entry, target, (snapshot.id(meant),), key if in_key or not in_text else "", tuple(in_text))
            yield Finding("link", "warning", entry.file, line, note, message), repair
        elif key == "superseded_by" or snapshot.status(entry) == "active":
            message = f"no one note has the id {shown(target)}; correct or remove the link with {command('edit', note)}"
            yield Finding("link", "warning", entry.file, line, note, message), None


class _Finder:
    """Finds the note that a dangling link means, where there is no doubt."""

    def __init__(self, subject: CheckContext) -> None:
        self._subject = subject

    def meant(self, source: Entry, target: str) -> Entry | None:
        found = self._renamed(target) or self._endings.get(random_ending(target) or target, [])
        # A shared note must not come to name a private one.
        found = [entry for entry in found if entry != source and entry.origin in ("repo", source.origin)]
        return found[0] if len(found) == 1 else None

    def _renamed(self, target: str) -> list[Entry]:
        past = self._subject.past
        if not past:
            return []
        now = {past.follow(file) for file in past.departed.ending(f"{target}.md") if file.startswith(f"{STORE}/")}
        return [entry for file in now if file and (entry := self._subject.snapshot.named(file))]

    @cached_property
    def _endings(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in self._subject.snapshot.all:
            if ending := random_ending(entry.name):
                found.setdefault(ending, []).append(entry)
        return found
