"""What git knows of the notes that the site shows. A note that is deleted or withheld leaves no text here."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from memfiles.checks.diff.report import compared
from memfiles.notes.dates import stamp_of_seconds
from memfiles.notes.gate import scan
from memfiles.notes.note import Content
from memfiles.repo import git
from memfiles.repo.history import main_line
from memfiles.repo.location import STORE
from memfiles.store import trees
from memfiles.store.changes import compare, versions
from memfiles.store.entry import Entry, as_entries, is_note_file
from memfiles.store.history import events_until, number_notes
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

Span = tuple[str, str | None]


class Past(NamedTuple):
    """By id: each note's changes, newest first, and the spans in which `--as-of` has it in force.

    The spans of notes that the site doesn't show are under the empty id. A shallow clone's history starts at `cut`.
    """

    stories: dict[str, list[dict[str, Any]]]
    spans: dict[str, list[Span]]
    cut: str | None


def read_past(store: Store, snapshot: Snapshot) -> Past:
    head = git.head(store.repo)
    pending = compare(store.at(head), snapshot)
    shown = {entry.file: snapshot.id(entry) for entry in snapshot.entries if entry.origin == "repo"}
    ids = shown | {item.old.entry.file: shown.get(item.new.entry.file, "") for item in pending if item.old and item.new}
    events = number_notes(events_until(store, head)[0])
    latest = {file: story for event, story in events for file in (event.old, event.new) if file}
    owners = {latest[file]: note for file, note in ids.items() if note and file in latest}
    keys = {key for event, story in events if story in owners and event.fields for key in event.versions.split()}
    contents = _contents(snapshot, as_entries(store.cache.get("entry", keys).values()))
    stories: dict[str, list[dict[str, Any]]] = {}
    for event, story in events:
        if story in owners and not event.new:
            # A note that takes the name of a forgotten one doesn't bring its text back.
            stories.pop(owners[story], None)
        elif story in owners:
            old, new = (contents.get(key) for key in event.versions.split())
            told = {"change": event.change, "time": event.time, "author": event.author, "commit": event.commit[:9]}
            told["from"] = scan.redact(event.old or "") if "file" in event.fields else ""
            hidden = event.title in ("(withheld)", "(unreadable)")
            diffs = _diffs(old, new, event.fields)
            stories.setdefault(owners[story], []).insert(0, {**told, "diffs": diffs, "hidden": hidden})
    for change, before, after in pending:
        if after and after.entry.file in shown:
            diffs = _diffs(before.content if before else None, after.content, list(change.fields))
            stories.setdefault(change.id, []).insert(0, {"change": change.change, "diffs": diffs})
    spans: dict[str, list[Span]] = {}
    for file, span in _in_force(store, snapshot, head) if head else ():
        spans.setdefault(ids.get(file) or owners.get(latest.get(file, -1), ""), []).append(span)
    root = head and git.root_commit(store.repo, head)
    cut = (
        stamp_of_seconds(git.commit_time(store.repo, root))
        if root and root in git.shallow_boundary(store.repo)
        else None
    )
    return Past(stories, spans, cut)


def _contents(snapshot: Snapshot, entries: list[Entry]) -> dict[str, Content | None]:
    """Earlier versions, behind today's gate."""
    return {key: version.content for key, version in versions(snapshot.with_entries(entries), entries).items()}


def _diffs(old: Content | None, new: Content | None, fields: list[str]) -> list[object]:
    """For each field: its name, and its words before and after."""
    return [
        (name, *compared(_text(getattr(old, name)), _text(getattr(new, name)), shorten=True))
        for name in fields
        if old and new and name != "file"
    ]


def _text(value: object) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{name}: {_text(item)}" for name, item in value.items())
    return ", ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)


def _in_force(store: Store, snapshot: Snapshot, head: str) -> Iterator[tuple[str, Span]]:
    """When each version of each file was both committed and valid."""
    held = list(_committed(store, head))
    entries = trees.entries_of(store.repo, store.cache, [(file, blob) for file, blob, _ in held])
    for file, blob, (since, until) in held:
        entry = entries[file, blob]
        withheld = any(trouble.fingerprint not in snapshot.config.allow for trouble in entry.troubles)
        start, end = max(since, entry.valid_from or ""), min(filter(None, (until, entry.valid_until)), default=None)
        if not withheld and (entry.valid_until or not entry.superseded_by) and (not end or start < end):
            yield file, (start, end)


def _committed(store: Store, head: str) -> Iterator[tuple[str, trees.Blob, Span]]:
    """Each version on HEAD's own line, by committer time, as `--as-of` reads it."""
    current: dict[str, tuple[trees.Blob, str]] = {}
    for commit in main_line(store.repo, head, STORE):
        time = stamp_of_seconds(commit.commit_time)
        for change in commit.changes:
            if change.file in current:
                blob, since = current.pop(change.file)
                yield change.file, blob, (since, time)
            if change.new_blob and is_note_file(change.file):
                current[change.file] = trees.blob_of_mode(change.new_mode, change.new_blob), time
    yield from ((file, blob, (since, None)) for file, (blob, since) in current.items())
