"""The notes as they would be after consolidation, and what a language model says of them.

Steps change the plan, and nothing on disk.
"""

import json
import tomllib
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.notes.compare import substance
from memfiles.notes.compose import new_id
from memfiles.notes.edit import edit_note
from memfiles.notes.layout import ending_of, place_for
from memfiles.notes.note import Content, Note
from memfiles.notes.parse import reference, wikilinks
from memfiles.notes.prose import one_line
from memfiles.push.templates import Templates, shipped
from memfiles.repo import git, state
from memfiles.repo.checksums import sha256
from memfiles.repo.location import STORE
from memfiles.search.nearest import Nearness
from memfiles.store import feedback, writer
from memfiles.store.drafts import Draft
from memfiles.store.entry import Entry, blob_of, key_of
from memfiles.store.parsing import examine, read_note
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store
from memfiles.write.advisor import advisor, object_schema

T = TypeVar("T")

# The `source` of the notes that consolidation writes starts with this.
SOURCE = "consolidate"
MERGE_SOURCE = f"{SOURCE}:merge"
SKILL_SOURCE = f"{SOURCE}:skill"
KNOWLEDGE = ("convention", "correction", "decision", "memory", "skill")
MOST_QUESTIONS = 80

_SHOWN_CHARACTERS = 700
_MOST_SHOWN = 6
# The record of the questions that `--apply` went ahead without an answer to.
_UNANSWERED = "unanswered"
_VERDICTS = ["same", "refines", "related", "contradicts", "unrelated"]


class Write(NamedTuple):
    """A file's new bytes, and the note that they make."""

    note: Note
    entry: Entry
    data: bytes
    reason: str


class PlannedDraft(NamedTuple):
    draft: Draft
    reason: str


class Plan:
    """The shared and the private notes by id: `notes` as planned, and `before` as they are on disk."""

    def __init__(self, store: Store, snapshot: Snapshot, opinions: "Opinions") -> None:
        self.store = store
        self.snapshot = snapshot
        self.opinions = opinions
        # A name such as `a.md.md` would not read back from a link.
        own = [entry for entry in snapshot.entries if reference(entry.name) == entry.name]
        self.before = {note.id: note for note in snapshot.notes(own)}
        self.notes = dict(self.before)
        self.entries = dict(zip(self.notes, own, strict=True))
        self.writes: dict[str, Write] = {}
        self.drafts: dict[str, PlannedDraft] = {}
        # The notes that were condensed, merged or retired.
        self.consumed: set[str] = set()
        # The reason, by the ids of the older and the newer note.
        self.contradictions: dict[tuple[str, str], str] = {}
        self.warnings: list[str] = []
        self.commits = 0
        self._known: dict[Hashable, Any] = {}
        self._endings = {ending_of(entry.name) for entry in snapshot.all}

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        """Return what `work` gave when this key was first asked for. Steps run many times over."""
        if key not in self._known:
            self._known[key] = work()
        found: T = self._known[key]
        return found

    @cached_property
    def votes(self) -> dict[str, list[feedback.Vote]]:
        return feedback.votes(self.store.repo)

    def live(self, *kinds: str) -> list[Note]:
        """Return the active notes of some kinds, oldest first."""
        found = [note for note in self.notes.values() if note.status == "active" and note.kind in kinds]
        return sorted(found, key=age)

    def near(self, *kinds: str) -> Nearness:
        """Return how near the live notes of some kinds are, but for our skills, which only repeat other notes."""
        notes = [note for note in self.live(*kinds) if note.kind != "skill" or note.source != SKILL_SOURCE]
        return self.once(("near", *ids(notes)), lambda: Nearness(notes))

    def named(self, reference: str) -> Note | None:
        """Return the note that a link names."""
        if reference in self.notes:
            return self.notes[reference]
        entry = self.snapshot.named(reference)
        return self.notes.get(self.snapshot.id(entry)) if entry else None

    def linked(self, note: Note, *types: str) -> list[Note]:
        """Return the notes that one links to, by links of some types or of any."""
        links = self.notes[note.id].links
        found: list[Note] = []
        for kind in types or note.links:
            found += filter(None, map(self.named, links.get(kind, ())))
        return found

    def are_linked(self, first: Note, second: Note, *types: str) -> bool:
        """Whether either of two notes links to the other."""
        return second in self.linked(first, *types) or first in self.linked(second, *types)

    def data(self, note: Note) -> bytes:
        """Return the bytes that a note's file has after the plan so far."""
        if note.id in self.writes:
            return self.writes[note.id].data
        data = self.snapshot.read(self.entries[note.id])
        if isinstance(data, str):
            raise InvalidFileError(note.file, 1, data)
        return data

    def written(self, note: Note) -> Content:
        """Return a note as its file has it, before the gate, and with only the links of its front matter."""
        content, *_ = examine(self.data(note), note.file, note.kind)
        in_body = wikilinks(content.body)
        related = tuple(name for name in content.links.get("related", ()) if name not in in_body)
        return replace(content, links={**content.links, "related": related})

    def added(self, content: Content, origin: str, seed: str, reason: str) -> Write:
        """Return the write of a new note. The seed fixes its id, so a second run, or a teammate's, makes no second."""
        name = new_id(content.title, seed=seed)
        while ending_of(name) in self._endings:
            seed += "+"
            name = new_id(content.title, seed=seed)
        repo = self.store.repo
        place = place_for(content.kind, name, content.created)
        folder = STORE if origin == "repo" else repo.relative(state.private_notes_dir(repo))
        entry = Entry("", f"{folder}/{place}", place, origin, name, content.kind)
        return self._write(name, entry, writer.prepare(content, self.snapshot.config), reason)

    def edited(self, note: Note, changes: Mapping[str, object], reason: str, data: bytes | None = None) -> Write:
        """Return the write that changes a note's keys. With `data`, that is changed in place of the note's bytes."""
        if note.file in self._uncommitted:
            raise MemfilesError(f"{note.file} has uncommitted edits; commit it and run this again", code="uncommitted")
        data = edit_note(data or self.data(note), note.file, changes)
        writer.vet(data, note.file, note.kind, self.snapshot.config, self.entries[note.id])
        return self._write(note.id, self.entries[note.id], data, reason)

    def prepared(self, what: str, make: Callable[[], list[Write]]) -> list[Write]:
        """Return all the writes of one step or, with a warning, none."""
        try:
            return make()
        except MemfilesError as error:
            self.warnings.append(f"did not {what}: {str(error).removeprefix('nothing was written: ')}")
            return []

    def commit(self, writes: Sequence[Write], consumed: Iterable[Note] = ()) -> None:
        """Make some writes part of the plan."""
        for write in writes:
            name = write.note.id
            if name in self.writes:
                write = write._replace(reason=f"{self.writes[name].reason}; {write.reason}")
            self.writes[name] = write
            self.notes[name] = write.note
            self.entries[name] = write.entry
            self._endings.add(ending_of(write.entry.name))
            self.commits += 1
        if writes:
            self.consumed.update(ids(consumed))

    def edit(self, what: str, note: Note, changes: Mapping[str, object], reason: str) -> None:
        """Plan to change a note's keys, unless it has those values."""
        writes = self.prepared(f"{what} {note.id}", lambda: [self.edited(note, changes, reason)])
        self.commit([write for write in writes if write.data != self.data(note)])

    def foreseen(self, writes: Iterable[Write] = ()) -> Snapshot:
        """Return the store after the plan so far, and after these writes."""
        planned = {write.entry.file: write for write in (*self.writes.values(), *writes)}
        kept = [entry for entry in self.snapshot.all if entry.file not in planned]

        def read(entry: Entry) -> bytes | str:
            return planned[entry.file].data if entry.file in planned else self.snapshot.read(entry)

        return self.snapshot.with_entries(kept + [write.entry for write in planned.values()], read=read)

    def _write(self, name: str, old: Entry, data: bytes, reason: str) -> Write:
        key = key_of(old.file, blob_of(data))
        entry = read_note(key, old.file, old.place, old.origin, data).entry
        note = self.snapshot.with_entries([entry], read=lambda _: data).note(entry)
        return Write(replace(note, id=name), entry, data, reason)

    @cached_property
    def _uncommitted(self) -> set[str]:
        """The files with uncommitted edits. One that was never committed counts too: git could not bring it back."""
        return set(git.start_uncommitted_files(self.store.repo, STORE)())


class Opinions:
    """What the language model answers. An empty answer means that the words alone decide.

    Each question is asked once and within a bound, so that a plan and its `--apply` agree.
    """

    def __init__(
        self, store: Store, snapshot: Snapshot, warn: Callable[[str], None], progress: Callable[[str, int, int], None]
    ) -> None:
        self._advisor = advisor(store, snapshot, warn)
        self._model = git.config_value(store.repo, "memfiles.llm") if self._advisor else None
        self._templates = Templates(snapshot)
        self._cache = snapshot.cache
        self._progress = progress
        self._repo = store.repo
        self._answers: dict[str, dict[str, str]] = {}
        self._used = 0
        self._unanswered = state.load_record(store.repo, _UNANSWERED)

    def __bool__(self) -> bool:
        return bool(self._advisor)

    def on_pair(self, first: Note, second: Note) -> dict[str, str]:
        """Return a `verdict` on the second note, and a line of `context` for the first."""
        properties = {"verdict": {"type": "string", "enum": _VERDICTS}, "context": _line_schema(160)}
        return self._answer("consolidate-pair.md.j2", [first, second], properties)

    def on_skill(self, corrections: Sequence[Note]) -> dict[str, str]:
        """Return a `title`, and `when` the skill applies."""
        properties = {"title": _line_schema(100), "when": _line_schema(200)}
        return self._answer("consolidate-skill.md.j2", corrections, properties)

    def record_unanswered(self) -> None:
        """Never ask again what was applied without an answer, or a second run would change more."""
        unanswered = {key: "" for key, answer in self._answers.items() if not answer}
        if unanswered.keys() - self._unanswered.keys():
            state.save_record(self._repo, _UNANSWERED, self._unanswered | unanswered)

    def _answer(self, template: str, notes: Sequence[Note], properties: dict[str, Any]) -> dict[str, str]:
        if not self._advisor or not all(self._advisor.may_read(note.origin) for note in notes):
            return {}
        shown = [_as_shown(note) for note in notes[:_MOST_SHOWN]]
        question = json.dumps([self._model, self._templates.version(template), shown])
        key = sha256(question)
        if key in self._unanswered:
            return {}
        if key in self._answers:
            return self._answers[key]
        # A remembered answer counts too, or `--apply` would get further than the plan did.
        self._used += 1
        answer = self._cache.get("opinion", [key]).get(key)
        if answer is None and self._used <= MOST_QUESTIONS:
            self._progress("Asking the model", self._used - 1, MOST_QUESTIONS)
            reply = self._advisor.ask(template, {"notes": shown}, object_schema(properties))
            if reply:
                # Double brackets would be a link, to an id that nobody offered.
                answer = {name: one_line(reply[name]).replace("[[", "[ [") for name in properties}
                self._cache.put("opinion", {key: answer})
        self._answers[key] = answer or {}
        return self._answers[key]


def _line_schema(most: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": most}


def _as_shown(note: Note) -> dict[str, str]:
    return {
        "title": one_line(note.title)[:_SHOWN_CHARACTERS],
        "text": one_line(substance(note.body))[:_SHOWN_CHARACTERS],
    }


def age(note: Note) -> tuple[str, str]:
    """Return the key that sorts notes oldest first."""
    return note.created or "", note.id


def ids(notes: Iterable[Note]) -> tuple[str, ...]:
    return tuple(note.id for note in notes)


def confidence(note: Note) -> float:
    return 1.0 if note.confidence is None else note.confidence


def distinct(items: Iterable[str | None]) -> tuple[str, ...]:
    """Return the items that aren't empty, each once and in their order."""
    return tuple(dict.fromkeys(filter(None, items)))


def union(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    """Return the items of some groups, each once and in their order."""
    return tuple(dict.fromkeys(item for group in groups for item in group))


def scope(notes: Iterable[Content]) -> tuple[str, ...]:
    """Return the paths that cover all of these notes. One without any covers everything."""
    paths = [note.paths for note in notes]
    return union(paths) if all(paths) else ()


def phrase(name: str, **values: object) -> str:
    """Return words that consolidation puts in a note, from `templates/consolidate.toml`."""
    return str(tomllib.loads(shipped("consolidate.toml"))[name]).format(**values)


def listed(items: Sequence[str]) -> str:
    """Return "a, b and c"."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"
