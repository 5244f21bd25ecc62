"""The import itself: read everything, decide, and only then write."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace

from memfiles.errors import InvalidFileError
from memfiles.importers import adr
from memfiles.importers.entry import Entry, Problem, identify, is_covered
from memfiles.importers.reading import Reading, explain, read_all
from memfiles.notes.compose import compose
from memfiles.notes.note import Content, Note
from memfiles.push.committed import committed_block
from memfiles.repo import state
from memfiles.repo.location import STORE
from memfiles.store import writer
from memfiles.store.entry import blob_of, key_of, place_for
from memfiles.store.parsing import examine, read_note
from memfiles.store.snapshot import Snapshot, remedy
from memfiles.store.store import Store

# Turn the references that sources make to each other into links between notes.


def link(entries: list[Entry], earlier: Mapping[str, tuple[str, Content]], now: str) -> list[Entry]:
    """The entries with ids in their references. `earlier` has the id and content of old notes, by name.

    A reference to something that was never imported is dropped, and stays in the note's text.
    """
    known = dict(earlier)
    for entry in reversed(entries):
        known.update(dict.fromkeys(entry.names, (entry.id or "", entry.content)))
    successors = {
        known[name][0]: (entry.id or "", entry.content)
        for entry in entries
        for name in entry.supersedes
        if name in known
    }
    return [entry if entry.exact else _linked(entry, known, successors, now) for entry in entries]


def _linked(
    entry: Entry,
    known: Mapping[str, tuple[str, Content]],
    successors: Mapping[str, tuple[str, Content]],
    now: str,
) -> Entry:
    content = entry.content
    successor = known.get(content.superseded_by or "") or successors.get(entry.id or "")
    if successor and successor[0] != entry.id:
        # The old note ends when the new one starts.
        started = successor[1].created
        ended = started if started and started >= (content.created or "") else content.valid_until or now
        content = replace(content, superseded_by=successor[0], valid_until=ended)
    else:
        content = replace(content, superseded_by=None)
    links = {}
    for kind, names in content.links.items():
        ids = dict.fromkeys(known[name][0] for name in names if name in known)
        if others := tuple(name for name in ids if name not in (entry.id, content.superseded_by)):
            links[kind] = others
    return replace(entry, content=replace(content, links=links))


# Which entries become new notes, and their bytes. Nothing is written here.


Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class NewNote:
    """`place` is its path in the store, and `source` the file that it is from."""

    place: str
    data: bytes
    private: bool
    source: str


def plan(readings: list[Reading], snapshot: Snapshot, now: str, progress: Progress) -> tuple[list[NewNote], int]:
    """The notes to write, and how many are there already. What is wrong is added to each file's problems."""
    owners = [reading for reading in readings for _ in reading.entries]
    entries = identify([entry for reading in readings for entry in reading.entries])
    earlier = dict(_earlier_records(snapshot))
    taken = {name.lower() for old in snapshot.all for name in (old.name, snapshot.id(old))}
    taken |= {old.place[:-3].lower() for old in snapshot.all}
    places = {(old.origin == "private", old.place.lower()) for old in snapshot.all}
    said = taken | {entry.id or "" for entry in entries}

    new: dict[int, NewNote] = {}
    first = link(entries, earlier, now)
    for index, (owner, entry) in enumerate(zip(owners, first, strict=True)):
        name = (entry.id or "").lower()
        if name in taken or is_covered(entry, said):
            owner.problems.extend(_disagreement(entry, snapshot))
        elif isinstance(note := _prepare(entry, owner.file, snapshot, places), Problem):
            owner.problems.append(note)
            owner.refused.append(entry)
        else:
            new[index] = note
            taken.add(name)
            places.add((note.private, note.place.lower()))
        progress(index + 1, len(entries))

    # No note may link to one that was refused.
    refused = {entry.id for reading in readings for entry in reading.refused}
    entries = [replace(entry, names=(), supersedes=()) if entry.id in refused else entry for entry in entries]
    for index, entry in enumerate(link(entries, earlier, now) if refused else ()):
        if index in new and entry.content != first[index].content:
            new[index] = replace(new[index], data=compose(entry.content).encode())
    return list(new.values()), sum(entry.id not in refused for entry in entries) - len(new)


def _prepare(entry: Entry, source: str, snapshot: Snapshot, places: set[tuple[bool, str]]) -> NewNote | Problem:
    """A note is held to what the store asks of any other: it reads back, and it passes the gate."""
    content = entry.content
    try:
        data = compose(content).encode()
        _, threats = examine(data, source, content.kind)
    except UnicodeEncodeError:
        return Problem(entry.line, "this has half of a Unicode character; remove the stray \\ud… escape")
    except InvalidFileError as error:
        return Problem(entry.line, error.problem)
    for threat in threats:
        if threat.fingerprint not in snapshot.config.allow:
            return Problem(entry.line, f"this holds {threat.message}; {remedy(threat.fingerprint)}")
    name = (entry.id or "").rpartition("/")[2]
    kept = entry.place if entry.place and entry.place.rpartition("/")[2] == f"{name}.md" else None
    place = kept or place_for(content.kind, name, content.created)
    if (entry.private, place.lower()) in places:
        return Problem(entry.line, f"another note is at {place}; give this one another id")
    return NewNote(place, data, entry.private, source)


def _disagreement(entry: Entry, snapshot: Snapshot) -> Iterator[Problem]:
    """An import never changes a note that is there, so it says when the source no longer agrees with it."""
    old = snapshot.named(entry.id or "")
    if not old or old in snapshot.troubles:
        return
    content = entry.content
    if (content.valid_until or content.superseded_by) and not (old.valid_until or old.superseded_by):
        problem = f"this has ended, but its note has not; run `memfiles retire {entry.id}`"
        yield Problem(entry.line, problem, lost=False)
    elif entry.exact and (note := snapshot.note(old)) and (note.title, note.body) != (content.title, content.body):
        problem = f"the note {entry.id} is here with another text, which is kept; forget it to take this one"
        yield Problem(entry.line, problem, lost=False)


def _earlier_records(snapshot: Snapshot) -> Iterator[tuple[str, tuple[str, Content]]]:
    """The decision records of earlier imports, by the names that a new record may call them."""
    for note in snapshot.notes([old for old in snapshot.entries if old.kind == "decision"]):
        if note.source and note.source.startswith("import:"):
            for name in adr.names(note.source.removeprefix("import:")):
                yield name, (note.id, note)


@dataclass(frozen=True)
class ImportedFile:
    """`loaded` says that agents are given the whole file, which is what the block can replace."""

    file: str
    format: str
    added: int
    tokens: int
    loaded: bool


@dataclass(frozen=True)
class ImportReport:
    """`notes` are the new ones. `existing` counts those that were there, and `skipped` what was refused."""

    notes: tuple[Note, ...]
    warnings: tuple[str, ...]
    sources: tuple[ImportedFile, ...]
    existing: int
    skipped: int
    source_tokens: int
    block_tokens: int
    block_ids: tuple[str, ...]
    dry_run: bool


def import_notes(
    store: Store, paths: Iterable[str], *, now: str, dry_run: bool = False, progress: Progress | None = None
) -> ImportReport:
    """Import the files and folders at these absolute `paths`, or with none, those that the repo has."""
    store.require()
    paths = list(paths)
    readings = read_all(store.repo, paths, now)
    with nullcontext() if dry_run else writer.lock(store):
        before = store.worktree(with_packs=False)
        new, existing = plan(readings, before, now, progress or (lambda done, total: None))
        _refuse_unusable(readings, asked=bool(paths))
        if dry_run:
            after, files = _as_if_written(store, before, new)
        else:
            files = [writer.put(store, note.place, note.data, private=note.private) for note in new]
            after = store.worktree(with_packs=False)

    by_file = {entry.file: entry for entry in after.entries}
    added = Counter(note.source for note in new)
    sources = tuple(
        ImportedFile(reading.file, known.name, added[reading.file], reading.tokens, known.loaded)
        for reading in readings
        if (known := reading.format)
    )
    problems = [
        (reading.file, problem)
        for reading in readings
        for problem in sorted(reading.problems, key=lambda problem: problem.line)
    ]
    block = committed_block(after)
    return ImportReport(
        notes=tuple(after.notes([by_file[file] for file in files if file in by_file])),
        warnings=tuple(
            f"{file}:{problem.line}: {'skipped: ' * problem.lost}{explain(problem)}" for file, problem in problems
        ),
        sources=sources,
        existing=existing,
        skipped=sum(problem.lost for _, problem in problems),
        source_tokens=sum(source.tokens for source in sources),
        block_tokens=block.tokens,
        block_ids=tuple(block.ids),
        dry_run=dry_run,
    )


def _refuse_unusable(readings: list[Reading], *, asked: bool) -> None:
    """What the user named must yield something. A file that was only found gets a warning."""
    unusable = [reading for reading in readings if reading.unusable]
    for reading in unusable:
        if reading.named or (asked and len(unusable) == len(readings)):
            problem = next(problem for problem in reading.problems if problem.lost)
            raise InvalidFileError(reading.file, problem.line, explain(problem))


def _as_if_written(store: Store, before: Snapshot, new: list[NewNote]) -> tuple[Snapshot, list[str]]:
    """The store as it would be with `new` in it, and the files that they would be."""
    private = store.repo.relative(state.private_notes_dir(store.repo))
    notes = {f"{private if note.private else STORE}/{note.place}": note for note in new}
    entries = [
        read_note(
            key_of(file, blob_of(note.data)),
            file,
            note.place,
            "private" if note.private else "repo",
            note.data,
        ).entry
        for file, note in notes.items()
    ]
    after = Snapshot(
        [*before.all, *entries],
        config=before.config,
        templates=before.templates,
        cache=before.cache,
        read=lambda entry: notes[entry.file].data if entry.file in notes else before.read(entry),
        now=before.now,
    )
    return after, list(notes)
