"""Which of the notes about to be pushed no longer fit the code. This runs on every prompt, so it imports late."""

import os
import time
from collections.abc import Sequence

from memfiles.checks.listing import anchor
from memfiles.checks.plumbing import Plumbing
from memfiles.repo import git, patterns
from memfiles.repo.location import Repo
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

_SECONDS = 0.7
# After giving up, it is this long until the next try, which starts from what the last one cached.
_REST_SECONDS = 600


def judge(store: Store, snapshot: Snapshot, entries: Sequence[Entry]) -> dict[str, str]:
    """By key: "gone" where all of a note's `paths` are, or "stale". No verdict where there is no quick answer."""
    try:
        return _judge(store.repo, snapshot, _judged(entries))
    except Exception:  # A label is never worth failing a prompt for.
        return {}


def judge_all(store: Store, snapshot: Snapshot, entries: Sequence[Entry]) -> dict[str, str]:
    """The same verdicts, for a caller that can wait."""
    repo, entries = store.repo, _judged(entries)
    head = _head(repo) if entries else None
    try:
        verdicts = _verdicts(Plumbing(repo), snapshot, head, entries, _vanished(repo, entries)) if head else {}
    except git.GitError:
        return {}
    return {entry.key: verdict for entry, verdict in verdicts.items()}


def _judged(entries: Sequence[Entry]) -> list[Entry]:
    """A pack's notes are about no one repo's code."""
    return [entry for entry in entries if entry.kind != "session" and not entry.in_pack]


def _head(repo: Repo) -> str | None:
    return git.line(repo, "rev-parse", "--verify", "--quiet", "HEAD")


def _vanished(repo: Repo, entries: list[Entry]) -> set[Entry]:
    return {entry for entry in entries if entry.paths and not any(_on_disk(repo, path) for path in entry.paths)}


def _judge(repo: Repo, snapshot: Snapshot, entries: list[Entry]) -> dict[str, str]:
    head = _head(repo) if entries else None
    if not head:
        return {}
    vanished = _vanished(repo, entries)
    # Staging can turn a deletion into a rename.
    staging = _index_time(repo) if vanished else 0
    keys = {
        entry: f"decay {entry.key} {head} {staging if entry in vanished else _has_a_file(repo, entry)}"
        for entry in entries
    }
    resting = f"decay rests {head}"
    known = snapshot.cache.results([*keys.values(), resting])
    fresh = [entry for entry in entries if keys[entry] not in known]
    if fresh and known.get(resting, 0) < time.time():
        try:
            verdicts = _verdicts(Plumbing(repo, _SECONDS), snapshot, head, fresh, vanished)
        except (TimeoutError, git.GitError):
            snapshot.cache.keep({resting: time.time() + _REST_SECONDS})
        else:
            found = {keys[entry]: verdicts.get(entry, "") for entry in fresh}
            snapshot.cache.keep(found)
            known |= found
    return {entry.key: verdict for entry, key in keys.items() if (verdict := known.get(key))}


def _verdicts(
    plumbing: Plumbing, snapshot: Snapshot, head: str, entries: list[Entry], vanished: set[Entry]
) -> dict[Entry, str]:
    """Against HEAD, so that they hold until it moves. Only a note whose files have left the disk looks there."""
    from memfiles.checks.code import Code
    from memfiles.checks.drift import all_gone, claims_of, drifts
    from memfiles.checks.past import Past
    from memfiles.checks.subject import Subject

    repo = plumbing.repo
    mentioned = Subject(repo, snapshot).mentions(entries)
    claims = [claim for entry in entries for claim in claims_of(entry, mentioned[entry])]
    on_disk = [claim for claim in claims if not claim.mention and claim.entry in vanished]
    at_head = [
        claim for claim in claims if claim.mention or not (claim.entry in vanished or _has_a_file(repo, claim.entry))
    ]
    found = drifts(Past(Code(plumbing, head, "worktree"), snapshot.cache), on_disk)
    found += drifts(Past(Code(plumbing, head, "head"), snapshot.cache), at_head)
    stale = {drift.claim.entry: "stale" for drift in found if drift.claim.mention and not drift.moved}
    return stale | dict.fromkeys(all_gone(found), "gone")


def _on_disk(repo: Repo, pattern: str) -> bool:
    """Whether anything could match."""
    return os.path.lexists(repo.path(anchor(pattern)))


def _has_a_file(repo: Repo, entry: Entry) -> bool:
    """Whether one of its files is certainly there, whatever HEAD has."""
    return any(patterns.is_literal(path) and os.path.isfile(repo.path(path)) for path in entry.paths)


def _index_time(repo: Repo) -> int:
    index = os.path.join(repo.git_dir, "index")
    return os.stat(index).st_mtime_ns if os.path.exists(index) else 0
