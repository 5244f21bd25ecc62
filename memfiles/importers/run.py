"""The import itself: read everything, decide, and only then write."""

from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass

from memfiles.errors import InvalidFileError
from memfiles.importers.plan import NewNote, Progress, plan
from memfiles.importers.reading import Reading, explain, read_all
from memfiles.notes.note import Note
from memfiles.push.committed import committed_block
from memfiles.repo import state
from memfiles.repo.location import STORE
from memfiles.store import writer
from memfiles.store.entry import blob_of, key_of
from memfiles.store.reading import read_note
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store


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
