"""What happened to each note, told from git's history. A commit is read once, and then cached."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from memfiles.errors import MemfilesError, NotFoundError
from memfiles.notes.config import Config
from memfiles.notes.dates import stamp_of_seconds
from memfiles.notes.layout import is_note_file, name_of
from memfiles.notes.note import Note
from memfiles.repo import git, history
from memfiles.repo.cache import Cache
from memfiles.repo.location import STORE
from memfiles.repo.text import first_few
from memfiles.store import forgotten, revisions, trees
from memfiles.store.changes import Change, Difference, Version, differences, versions
from memfiles.store.snapshot import MOST_CANDIDATES, Snapshot
from memfiles.store.store import Store
from memfiles.store.trees import FileVersion, blob_of_mode

_COMMITS_AT_ONCE = 400


@dataclass(frozen=True, kw_only=True)
class Logged(Change):
    """A change in a commit. `detail` is the reason, the successor, the former place, or that it was revived."""

    commit: str
    author: str
    time: str
    detail: str | None


@dataclass(frozen=True, kw_only=True)
class Shown(Note):
    """A note, and the `commit`, `author` and `time` of its addition, where git's history has that.

    `stops` is a line on what it stops, and `counts` says how often it was pushed and heeded in this clone.
    """

    added: dict[str, str] | None
    stops: str = ""
    counts: dict[str, int] = field(default_factory=dict)


class NoteEvent(NamedTuple):
    """What one commit did to one note. `old` and `new` are files, and `versions` has the keys of their entries."""

    commit: str
    author: str
    time: str
    change: str
    kind: str
    title: str
    fields: list[str]
    detail: str | None
    old: str | None
    new: str | None
    versions: str


def log(store: Store, reference: str | None = None) -> list[Logged]:
    """Return the changes to all notes or to one, newest first. That one may be gone, or go by an earlier name."""
    snapshot = store.worktree() if reference and store.repo.has_store else None
    events, is_shallow = events_until(store, git.head(store.repo))
    if reference:
        told = _events_of(_file_named(reference, snapshot, events), events)
        is_whole = bool(told) and told[0].change == "added"
    else:
        told = [event for event, _ in number_notes(events)]
        is_whole = False
    if is_shallow and not is_whole:
        raise revisions.missing_history(f"the whole story of {reference or 'the notes'}")
    return [_logged(event) for event in reversed(told)]


def addition(store: Store, file: str, commit: str | None) -> Logged | None:
    """Return the change that added the note in `file`, as far as the history up to `commit` can tell."""
    events, _ = events_until(store, commit)
    told = _events_of(file, events)
    return _logged(told[0]) if told and told[0].change == "added" else None


def events_until(store: Store, tip: str | None) -> tuple[list[NoteEvent], bool]:
    """Return the events up to a commit, oldest first, and whether the clone lacks the store's beginning."""
    if not tip:
        return [], False
    boundary = git.shallow_boundary(store.repo)
    walk = partial(git.commits_touching, store.repo, tip, STORE)
    commits = store.cache.memo_one("store_commits", f"{tip} {sorted(boundary)}", walk)
    allow = store.config().allow
    keys = {commit: f"{commit} {allow}" for commit in commits if commit not in boundary}
    by_commit: dict[str, list[Any]] = {}
    # The first round leaves out the commits that have a forgotten note.
    for results in (store.cache, Cache(store.repo, keeps_nothing=True)):
        missing = {commit: key for commit, key in keys.items() if commit not in by_commit}
        read = partial(_read_events, store, results, allow)
        by_commit |= results.memo("note_events", missing, read, batch=_COMMITS_AT_ONCE)
    events = [NoteEvent._make(event) for commit in keys for event in by_commit[commit]]
    return events, len(keys) < len(commits)


def number_notes(events: Sequence[NoteEvent]) -> list[tuple[NoteEvent, int]]:
    """Return each event with a number for the note that it happened to. A squash or a cherry-pick is told once."""
    numbers: dict[str, int] = {}
    vacated: set[str] = set()
    latest: dict[int, NoteEvent] = {}
    found = []
    for event in events:
        file = event.old or event.new or ""
        # A name that a note has moved away from stays its own, for a branch that still edits it, until reused.
        if file not in numbers or (not event.old and file in vacated):
            numbers[file] = len(latest)
            vacated.discard(file)
        number = numbers[file]
        if number in latest and _repeats(event, latest[number]):
            continue
        if event.old and event.new and event.old != event.new:
            numbers[event.new] = number
            vacated.add(event.old)
            vacated.discard(event.new)
        latest[number] = event
        found.append((event, number))
    return found


def _repeats(event: NoteEvent, previous: NoteEvent) -> bool:
    """Whether an event is the same step as the note's last one, or adds a note that is there already."""
    return event.versions == previous.versions or (not event.old and bool(previous.new))


def _events_of(file: str, events: Sequence[NoteEvent]) -> list[NoteEvent]:
    """Return the events of the note that was last in this file, under all of its names."""
    numbered = number_notes(events)
    wanted = next((number for event, number in reversed(numbered) if file in (event.old, event.new)), None)
    return [event for event, number in numbered if number == wanted]


def _file_named(reference: str, snapshot: Snapshot | None, events: Sequence[NoteEvent]) -> str:
    """Return the file that a person means. A whole id counts before a part of one, and today before the past."""
    entry = snapshot.named(reference) if snapshot else None
    if entry:
        return entry.file
    files = list(dict.fromkeys(file for event in reversed(events) for file in (event.new, event.old) if file))
    wanted = reference.removesuffix(".md")
    found = [file for file in files if f"/{file}".endswith(f"/{wanted}.md")]
    if not found and snapshot:
        try:
            return snapshot.find(reference).file
        except NotFoundError:
            pass
    if not found:
        found = [file for file in files if name_of(file).startswith(wanted) or name_of(file).endswith(wanted)]
    if not found:
        raise NotFoundError(f"there is no note {reference!r}, now or in the history; find its id with `memfiles log`")
    names = sorted({name_of(file) for file in found})
    if len(names) > 1:
        shown = first_few(names, MOST_CANDIDATES)
        raise MemfilesError(f"{reference!r} fits {shown}; give more of the id", code="ambiguous")
    return found[0]


def _logged(event: NoteEvent) -> Logged:
    return Logged(
        change=event.change,
        id=name_of(event.new or event.old or ""),
        kind=event.kind,
        title=event.title,
        fields=tuple(event.fields),
        commit=event.commit,
        author=event.author,
        time=event.time,
        detail=event.detail,
    )


def _read_events(store: Store, results: Cache, allow: tuple[str, ...], names: list[str]) -> dict[str, list[NoteEvent]]:
    """Return what each of these commits did to notes, as far as that may be kept in `results`."""
    from memfiles.notes.gate import scan

    commits = history.changes_below(store.repo, names, STORE)
    if not results.keeps_nothing:
        gone_for_good = forgotten.among(store.repo, (change.file for commit in commits for change in commit.changes))
        left_out = {commit.name for commit in commits if any(change.file in gone_for_good for change in commit.changes)}
        commits = [commit for commit in commits if commit.name not in left_out]
        names = [name for name in names if name not in left_out]
    sides = {commit.name: notes_before_and_after(commit) for commit in commits}
    touched = {version for gone, come in sides.values() for version in gone + come}
    gated = gated_versions(store, results, allow, list(touched))
    events: dict[str, list[NoteEvent]] = {name: [] for name in names}
    for commit in commits:
        gone, come = sides[commit.name]
        author = "(withheld)" if scan.scan(commit.author) else scan.defuse(commit.author)
        for difference in differences([gated[version] for version in gone], [gated[version] for version in come]):
            events[commit.name].append(_event(commit, author, difference))
    return events


def notes_before_and_after(commit: history.Commit) -> tuple[list[FileVersion], list[FileVersion]]:
    """Return the versions of notes that a commit took away, and those that it brought."""
    changes = [change for change in commit.changes if is_note_file(change.file)]
    gone = [(change.file, blob_of_mode(change.old_mode, change.old_blob)) for change in changes if change.old_blob]
    come = [(change.file, blob_of_mode(change.new_mode, change.new_blob)) for change in changes if change.new_blob]
    return gone, come


def gated_versions(
    store: Store, results: Cache, allow: tuple[str, ...], wanted: list[FileVersion]
) -> dict[FileVersion, Version]:
    """Read versions from any commits, behind today's gate."""
    entries = trees.entries_of(store.repo, results, wanted)
    blobs = {entry.key: blob for (_, blob), entry in entries.items()}
    snapshot = Snapshot(
        entries.values(),
        config=Config(allow=allow),
        templates={},
        cache=results,
        read=lambda entry: trees.read_blobs(store.repo, [blobs[entry.key]])[0],
        now=store.now(),
    )
    by_key = versions(snapshot, snapshot.all)
    return {version: by_key[entry.key] for version, entry in entries.items()}


def _event(commit: history.Commit, author: str, difference: Difference) -> NoteEvent:
    change, old, new = difference
    return NoteEvent(
        commit=commit.name,
        author=author,
        time=stamp_of_seconds(commit.author_time),
        change=change.change,
        kind=change.kind,
        title=change.title,
        fields=list(change.fields),
        detail=_detail(difference),
        old=old.entry.file if old else None,
        new=new.entry.file if new else None,
        versions=" ".join(side.entry.key if side else "-" for side in (old, new)),
    )


def _detail(difference: Difference) -> str | None:
    change, old, new = difference
    if not old or not new:
        return None
    if change.change == "moved":
        return old.entry.place
    if not new.content:
        return None
    if change.change == "superseded":
        return new.content.superseded_by
    if change.change == "retired":
        return new.content.reason
    return "put back in force" if _has_end(old) and not _has_end(new) else None


def _has_end(version: Version) -> bool:
    return bool(version.entry.valid_until or version.entry.superseded_by)
