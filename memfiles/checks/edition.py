"""Which findings are only notices, so that an upgrade fails nobody's `check --strict`.

In edition 1, a finding on committed notes is a warning only if the first release made it too. A new check asks
`Edition.protects`. For `duplicate` and `conflict`, it is told by today's rules on the words as the first release read
them, among the pairs that it had time to look at.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain

from memfiles.checks.context import CheckContext
from memfiles.notes import first_release
from memfiles.notes.claims import in_conflict, overlap, topics_of
from memfiles.notes.compare import ALIKE, LatestByKey, differ_in_detail, rarest
from memfiles.notes.note import Note
from memfiles.repo import git
from memfiles.repo.location import STORE
from memfiles.store.entry import Entry

# The first release's bounds. In a store of many like notes, it missed the pairs beyond them.
_MOST_PER_WORD = 50
_MOST_SIFTED = 20
_MOST_READ = 3
_MOST_PER_TOPIC = 10


class Edition:
    """Which notes the new rules may not warn about."""

    def __init__(self, context: CheckContext) -> None:
        self.context = context

    def protects(self, *entries: Entry) -> bool:
        """Whether the store is of edition 1, and each of these notes is a pack's or is as HEAD has it."""
        if self.context.snapshot.config.edition >= 2:
            return False
        return all(entry.origin != "private" and entry.file not in self._uncommitted for entry in entries)

    @cached_property
    def _uncommitted(self) -> set[str]:
        if self.context.staged:
            return {change.file for change in git.staged_changes(self.context.repo)}
        return set(git.start_uncommitted_files(self.context.repo, STORE)())


class DuplicateSeverity:
    """The severity of duplicates in one group of notes, which are in the order in which they are checked."""

    def __init__(
        self, edition: Edition, group: Sequence[Entry], meant_to_differ: Callable[[Entry, Entry], bool]
    ) -> None:
        self._edition = edition
        self._group = group
        self._meant_to_differ = meant_to_differ

    def of(self, entry: Entry, original: Entry) -> str:
        if not self._edition.protects(entry, original):
            return "warning"
        return "warning" if entry in self._reported else "notice"

    @cached_property
    def _reported(self) -> set[Entry]:
        """The notes that the first release took for duplicates."""
        vocabularies = self._edition.context.snapshot.vocabularies(self._group)
        counts = Counter(chain.from_iterable(vocabularies.values()))
        originals: LatestByKey[Entry] = LatestByKey(_MOST_PER_WORD)
        reported = set()
        for entry in self._group:
            words = vocabularies[entry]
            rare = rarest(words, counts)
            near = originals.sharing(rare, _MOST_SIFTED)
            alike = [other for other in near if overlap(words, vocabularies[other]) >= ALIKE]
            if any(self._were_same(entry, other) for other in alike[:_MOST_READ]):
                reported.add(entry)
            else:
                originals.add(entry, rare)
        return reported

    def _were_same(self, first: Entry, second: Entry) -> bool:
        one = self._edition.context.notes[first]
        other = self._edition.context.notes[second]
        return not (
            first_release.forbids(one.title) != first_release.forbids(other.title)
            or differ_in_detail(one, other, first_release.words)
            or _were_in_conflict(one, other)
            or self._meant_to_differ(first, second)
        )


class ConflictSeverity:
    """The severity of conflicts between rules, which are in the order in which they are checked."""

    def __init__(self, edition: Edition, rules: Mapping[Entry, Note]) -> None:
        self._edition = edition
        self._rules = rules

    def of(self, new: Entry, old: Entry) -> str:
        if not self._edition.protects(new, old):
            return "warning"
        was_found = _were_in_conflict(self._rules[old], self._rules[new]) and old in self._compared[new]
        return "warning" if was_found else "notice"

    @cached_property
    def _compared(self) -> dict[Entry, list[Entry]]:
        """The earlier rules with which the first release compared each one."""
        earlier: LatestByKey[Entry] = LatestByKey(_MOST_PER_TOPIC)
        compared = {}
        for entry, note in self._rules.items():
            topics = topics_of(first_release.claims(note.title), first_release.alternative_groups())
            compared[entry] = earlier.sharing(topics)
            earlier.add(entry, topics)
        return compared


def _were_in_conflict(first: Note, second: Note) -> bool:
    groups = first_release.alternative_groups()
    return in_conflict(first_release.claims(first.title), first_release.claims(second.title), groups)
