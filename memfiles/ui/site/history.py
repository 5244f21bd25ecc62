"""What git knows of the notes that the site shows. A note that is deleted or withheld leaves no text here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memfiles.checks.diff.report import compared
from memfiles.notes.dates import stamp_of_seconds
from memfiles.notes.gate import scan
from memfiles.notes.note import Content
from memfiles.repo import git
from memfiles.repo.cache import Cache
from memfiles.repo.history import changes_below
from memfiles.repo.location import STORE, Repo
from memfiles.store import forgotten
from memfiles.store.changes import Difference, Version, compare
from memfiles.store.history import NoteEvent, events_until, gated_versions, notes_before_and_after, number_notes
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store
from memfiles.store.trees import FileVersion
from memfiles.ui.site.validity import MainLine, committed_spans

# In place of an id, for the notes that the site doesn't show.
UNSHOWN = ""


class SiteHistory(NamedTuple):
    """By id: each note's changes, newest first, and the spans in which `--as-of` has it in force.

    A span is a start and an end, and then the title and the kind if those were not today's. `former_files` has the ids
    of the notes that have moved. A shallow clone's history starts at `cut`.
    """

    changes: dict[str, list[dict[str, Any]]]
    spans: dict[str, list[tuple[str | None, ...]]]
    former_files: dict[str, str]
    has_uncommitted: bool
    cut: str | None


def read_history(store: Store, snapshot: Snapshot, *, with_packs: bool) -> SiteHistory:
    """Return the history of a snapshot's notes, with what is not committed yet."""
    head = git.head(store.repo)
    uncommitted = compare(store.at(head), snapshot)
    shown = {entry.file: snapshot.id(entry) for entry in snapshot.entries if entry.origin != "private"}
    ids = _ids_by_file(shown, uncommitted)
    events, _ = events_until(store, head)
    stories = _stories(snapshot, events, ids)
    line = MainLine(store, head)
    versions = _read_versions(store, snapshot, [*line.versions, *_edited_versions(store.repo, stories)])
    contents = {version.entry.key: version.content for version in versions.values()}
    changes = {note_id: [_change(event, contents) for event in reversed(story)] for note_id, story in stories.items()}
    for change, old, new in uncommitted:
        if new and new.entry.file in shown:
            diffs = _diffs(old.content if old else None, new.content, change.fields)
            changes.setdefault(change.id, []).insert(0, {"change": change.change, "diffs": diffs})
    held = line.notes(versions) + (line.notes_of_packs() if with_packs else [])
    owners = _owners(events, stories)
    spans: dict[str, list[tuple[str | None, ...]]] = {}
    notes = {note.id: note for note in snapshot.notes(snapshot.entries)}
    for version, span in committed_spans(snapshot, held):
        note_id = owners.get(version.entry.key, ids.get(version.entry.file, UNSHOWN))
        spans.setdefault(note_id, []).append((*span, *_label_then(version.content, notes.get(note_id))))
    cut = _shallow_start(store.repo, head) if head else None
    return SiteHistory(changes, spans, _former_files(stories, ids, shown), bool(uncommitted), cut)


def _ids_by_file(shown: dict[str, str], uncommitted: Sequence[Difference]) -> dict[str, str]:
    """Return the ids of the shown notes by their files, in the work tree and in HEAD."""
    ids = dict(shown)
    for _, old, new in uncommitted:
        if old and new:
            ids[old.entry.file] = shown.get(new.entry.file, UNSHOWN)
    return ids


def _stories(snapshot: Snapshot, events: Sequence[NoteEvent], ids: Mapping[str, str]) -> dict[str, list[NoteEvent]]:
    """Return by id each shown note's events, oldest first, as `log` tells them."""
    by_number: dict[int, list[NoteEvent]] = {}
    by_file: dict[str, list[NoteEvent]] = {}
    for event, number in number_notes(events):
        story = by_number.setdefault(number, [])
        if event.new and _is_namesake(story, event.versions.split()[1]):
            story.clear()
        story.append(event)
        for file in filter(None, (event.old, event.new)):
            by_file[file] = story
    for entry in snapshot.entries:
        if _is_namesake(by_file.get(entry.file, []), entry.key):
            del by_file[entry.file]
    return {note_id: by_file[file] for file, note_id in ids.items() if note_id != UNSHOWN and file in by_file}


def _is_namesake(story: Sequence[NoteEvent], key: str) -> bool:
    """Whether a version takes the name of a deleted note without restoring it. It must not bring that text back."""
    return bool(story) and not story[-1].new and key != story[-1].versions.split()[0]


def _owners(events: Sequence[NoteEvent], stories: Mapping[str, Sequence[NoteEvent]]) -> dict[str, str]:
    """Return by key the id of the note that each version in the history is of."""
    owners = {key: UNSHOWN for event in events for key in event.versions.split()}
    for note_id, story in stories.items():
        owners |= {key: note_id for event in story for key in event.versions.split()}
    return owners


def _former_files(
    stories: Mapping[str, Sequence[NoteEvent]], ids: Mapping[str, str], shown: Mapping[str, str]
) -> dict[str, str]:
    """Return the ids of shown notes by the files that they have had."""
    found: dict[str, str] = {}
    for note_id, story in stories.items():
        found |= {event.old: note_id for event in story if event.old and "file" in event.fields}
    # A move may be uncommitted.
    found |= {file: note_id for file, note_id in ids.items() if note_id != UNSHOWN and file not in shown}
    return {scan.redact(file): note_id for file, note_id in found.items()}


def _edited_versions(repo: Repo, stories: Mapping[str, Sequence[NoteEvent]]) -> list[FileVersion]:
    """Return the versions on both sides of the commits that changed a shown note, on any branch."""
    names = {event.commit for story in stories.values() for event in story if event.fields}
    found = []
    for commit in changes_below(repo, sorted(names), STORE):
        gone, come = notes_before_and_after(commit)
        found += gone + come
    return found


def _read_versions(store: Store, snapshot: Snapshot, wanted: Iterable[FileVersion]) -> dict[FileVersion, Version]:
    """Read versions behind today's gate. No cache gets those of a forgotten note."""
    distinct = set(wanted)
    gone = forgotten.among(store.repo, (file for file, _ in distinct))
    kept = [(file, blob) for file, blob in distinct if file not in gone]
    unkept = [(file, blob) for file, blob in distinct if file in gone]
    allow = snapshot.config.allow
    found = gated_versions(store, store.cache, allow, kept)
    return found | gated_versions(store, Cache(store.repo, keeps_nothing=True), allow, unkept)


def _label_then(then: Content | None, now: Content | None) -> tuple[str, ...]:
    """Return an earlier version's title and kind, if the note is shown and has others now."""
    if not then or not now or (then.title, then.kind) == (now.title, now.kind):
        return ()
    return then.title, then.kind


def _change(event: NoteEvent, contents: Mapping[str, Content | None]) -> dict[str, Any]:
    old_key, new_key = event.versions.split()
    former_file = event.old if "file" in event.fields else None
    return {
        "change": event.change,
        "time": event.time,
        "author": event.author,
        "commit": git.abbreviated(event.commit),
        "from": scan.redact(former_file or ""),
        "diffs": _diffs(contents.get(old_key), contents.get(new_key), event.fields),
        "hidden": event.title in ("(withheld)", "(unreadable)"),
    }


def _diffs(old: Content | None, new: Content | None, fields: Sequence[str]) -> list[object]:
    """Return for each field its name, and its words before and after."""
    if not old or not new:
        return []
    diffs: list[object] = []
    for name in fields:
        if name != "file":
            before = _as_text(getattr(old, name))
            after = _as_text(getattr(new, name))
            diffs.append((name, *compared(before, after, shorten=True)))
    return diffs


def _as_text(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_as_text(item)}" for name, item in value.items())
    if isinstance(value, tuple):
        return ", ".join(value)
    return "" if value is None else str(value)


def _shallow_start(repo: Repo, head: str) -> str | None:
    """Return the time of a shallow clone's first commit, or None if the history is whole."""
    root = git.root_commit(repo, head)
    if root and root in git.shallow_boundary(repo):
        return stamp_of_seconds(git.commit_time(repo, root))
    return None
