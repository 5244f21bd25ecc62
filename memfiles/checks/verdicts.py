"""Whether the notes of a push still fit the code: `staleness` as one word for each note, cached and in limited time."""

import os
import time
from collections.abc import Sequence

from memfiles.repo import cache, git, patterns, state
from memfiles.repo.location import Repo
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

# How long a push waits for verdicts.
_SECONDS = 0.7
# After giving up, it is this long until the next try, which starts from what the last one cached.
_RETRY_SECONDS = 600
_RETRY_RECORD = "staleness-timer"


def quick_verdicts(store: Store, snapshot: Snapshot, entries: Sequence[Entry]) -> dict[str, str]:
    """Return by key "gone" where all of a note's `paths` are, or "stale". What takes too long gets no verdict."""
    try:
        return _cached_verdicts(store.repo, snapshot, _about_this_code(entries))
    except Exception:  # A label is never worth failing a prompt for.
        return {}


def all_verdicts(store: Store, snapshot: Snapshot, entries: Sequence[Entry]) -> dict[str, str]:
    """Return the same verdicts as `quick_verdicts`, for a caller that can wait."""
    repo = store.repo
    entries = _about_this_code(entries)
    head = git.head(repo) if entries else None
    if not head:
        return {}
    try:
        verdicts = _judge(repo, snapshot, head, entries, _not_on_disk(repo, entries))
    except git.GitError:
        return {}
    return {entry.key: verdict for entry, verdict in verdicts.items()}


def _about_this_code(entries: Sequence[Entry]) -> list[Entry]:
    """Return the notes that can go stale. A pack's are about no one repo's code."""
    return [entry for entry in entries if entry.kind != "session" and not entry.in_pack]


def _cached_verdicts(repo: Repo, snapshot: Snapshot, entries: list[Entry]) -> dict[str, str]:
    head = git.head(repo) if entries else None
    if not head:
        return {}
    not_on_disk = _not_on_disk(repo, entries)
    # Staging can turn a deletion into a rename.
    index = os.path.join(repo.git_dir, "index")
    index_stamp = cache.stamps_of([index] if not_on_disk else [])
    keys = {}
    for entry in entries:
        disk = index_stamp if entry in not_on_disk else _has_a_file(repo, entry)
        keys[entry] = f"{entry.key} {head} {disk}"

    def try_in_time(missing: list[Entry]) -> dict[Entry, str]:
        retry_at = float(state.load_record(repo, _RETRY_RECORD).get(head, 0))
        if retry_at >= time.time():
            return {}
        try:
            verdicts = _judge(repo.with_time_limit(_SECONDS), snapshot, head, missing, not_on_disk)
        except (TimeoutError, git.GitError):
            state.save_record(repo, _RETRY_RECORD, {head: str(time.time() + _RETRY_SECONDS)})
            return {}
        return {entry: verdicts.get(entry, "") for entry in missing}

    found = snapshot.cache.memo("staleness", keys, try_in_time)
    return {entry.key: verdict for entry, verdict in found.items() if verdict}


def _not_on_disk(repo: Repo, entries: list[Entry]) -> set[Entry]:
    """Return the notes that have `paths`, none of which could match anything on the disk."""
    found = set()
    for entry in entries:
        anchors = (repo.path(patterns.anchor(path)) for path in entry.paths)
        if entry.paths and not any(map(os.path.lexists, anchors)):
            found.add(entry)
    return found


def _has_a_file(repo: Repo, entry: Entry) -> bool:
    """Whether one of a note's files is certainly there, whatever HEAD has."""
    return any(patterns.is_file(repo.root, path) for path in entry.paths)


def _judge(
    repo: Repo, snapshot: Snapshot, head: str, entries: list[Entry], not_on_disk: set[Entry]
) -> dict[Entry, str]:
    from memfiles.checks.staleness import verdicts_at  # Most pushes find every verdict cached, and never load it.

    with_a_file = {entry for entry in entries if _has_a_file(repo, entry)}
    return verdicts_at(head, repo, snapshot, entries, not_on_disk=not_on_disk, with_a_file=with_a_file)
