"""Holding notes against the code: what they name that was there when they named it, and is there no more."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memfiles.checks import code_history, mentions
from memfiles.checks.code_history import Code, Past
from memfiles.checks.context import CheckContext
from memfiles.checks.mentions import Mention
from memfiles.repo import cache, git, patterns, state
from memfiles.repo.location import Repo
from memfiles.repo.patterns import anchor
from memfiles.repo.text import decode_leniently
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

# Of a much edited note, the first version to name something is looked at, and this many of the latest.
_LATEST_VERSIONS = 4
# Enough of a large folder to tell where it went.
_MOST_FILES = 200


class Claim(NamedTuple):
    """That something exists. Without a mention, `name` is one of the note's `paths`."""

    entry: Entry
    name: str
    mention: Mention | None = None


class Drift(NamedTuple):
    """`now` is what to write in place of a moved path, if that is clear. `where` is a file to show the reader."""

    claim: Claim
    moved: bool
    commit: str
    now: tuple[str, ...] = ()
    where: str = ""


def claims_of(entry: Entry, mentioned: Sequence[Mention]) -> list[Claim]:
    """A session tells what happened, which stays true."""
    in_text = [] if entry.kind == "session" else [item for item in mentioned if item.is_path or not item.forbidden]
    return [*(Claim(entry, path) for path in entry.paths), *(Claim(entry, item.name, item) for item in in_text)]


def drifts(past: Past, claims: Sequence[Claim]) -> list[Drift]:
    """History is read only if something is absent."""
    named = [claim for claim in claims if claim.mention and not claim.mention.is_path]
    absent = mentions.absent(past.code, {claim.name for claim in named})
    named = [claim for claim in named if claim.name in absent]
    paths = [claim for claim in claims if not claim.mention or claim.mention.is_path]
    lost = {claim: files for claim in paths if not past.code.has(claim.name) and (files := _lost(past, claim))}
    commits = _commits(past, [*lost, *named])
    return [*_of_paths(past, lost, commits), *_of_symbols(past, named, commits)]


def all_gone(found: Sequence[Drift]) -> set[Entry]:
    """The notes that have `paths`, of which none is left. A renamed file is not gone."""
    gone = {drift.claim for drift in found if not drift.moved and not drift.claim.mention}
    return {entry for entry, _, _ in gone if all(Claim(entry, path) in gone for path in entry.paths)}


def _lost(past: Past, claim: Claim) -> list[str]:
    """The departed files that a path may mean. In text, that can be the end of a longer path."""
    past.repo.time_left()
    files = list(past.departed.covered(claim.name)) if past.departed.has(claim.name) else []
    if claim.mention and (not files or "/" not in claim.name):
        if past.code.listing.ending(claim.name):
            return []
        files = files or past.departed.ending(claim.name)
    return files[:: len(files) // _MOST_FILES + 1]


def _commits(past: Past, claims: Sequence[Claim]) -> dict[Claim, list[str]]:
    """Where each claim was committed, newest first. Committing a note again doesn't make the rest of it true."""
    versions = {claim.entry: past.versions(claim.entry.file) for claim in claims}
    blobs = list({version.blob for held in versions.values() for version in held})
    texts = {blob: decode_leniently(data) for blob, data in git.read_small_blobs(past.repo, blobs)}
    edge = git.shallow_boundary(past.repo)
    found = {}
    for claim in claims:
        commits = []
        for version in versions[claim.entry]:
            text = texts.get(version.blob, "")
            if claim.name not in text and claim.name not in text.replace("\\", "/"):
                break
            commits.append(version.commit)
        from_the_start = len(commits) == len(versions[claim.entry])
        commits = [*commits[:-1][:_LATEST_VERSIONS], *commits[-1:]] or [past.code.head]
        # A squash or a rebase commits a note on top of later code than it was written about.
        if from_the_start and not claim.mention and claim.entry.created:
            commits += filter(None, [past.commit_at(claim.entry.created)])
        # Text at the edge of a shallow clone was written at an unknown time, against unknown code.
        found[claim] = [
            commit for commit in commits if not (claim.mention and versions[claim.entry] and commit in edge)
        ]
    return found


def _of_paths(past: Past, lost: Mapping[Claim, list[str]], commits: Mapping[Claim, list[str]]) -> Iterator[Drift]:
    had = git.objects_at(
        past.repo, [(commit, file) for claim in lost for commit in commits[claim] for file in lost[claim]]
    )
    ignored = git.matching_ignore_rules(past.repo, {file for files in lost.values() for file in files})
    found = []
    for claim, files in lost.items():
        for commit in commits[claim]:
            # The commit that adds a note may also rename a file that was there when the note was written.
            then = [f for f in files if (commit, f) in had or (not claim.mention and past.renamed_in(f) == commit)]
            if then := [file for file in then if file not in ignored]:
                found.append((claim, commit, then, {old: new for old in then if (new := past.follow(old))}))
                break
    folders = {claim: code_history.new_folder(claim.name, went) for claim, _, _, went in found}
    old_folders = git.objects_at(
        past.repo, [(commit, folder) for claim, commit, _, _ in found if (folder := folders[claim])]
    )
    used = mentions.still_used(past.code, {claim.name for claim, _, _, went in found if claim.mention and not went})
    for claim, commit, then, went in found:
        if not went:
            if not (claim.mention and (claim.mention.forbidden or claim.name in used)):
                yield Drift(claim, False, commit)
            continue
        if claim.mention and len(then) == 1 and then[0].endswith(f"/{claim.name}"):
            now = tuple(went.values())
        else:
            is_new = (commit, folders[claim]) not in old_folders or past.renamed_in(then[0]) == commit
            now = code_history.successors(claim.name, went, folders[claim] if is_new else None)
            # A folder in a sentence can be replaced only by a folder.
            now = () if claim.mention and claim.name not in went and now != (folders[claim],) else now
        yield Drift(claim, True, commit, now, min(went.values()))


def _of_symbols(past: Past, claims: Sequence[Claim], commits: Mapping[Claim, list[str]]) -> Iterator[Drift]:
    asked: dict[str, set[str]] = {}
    for claim in claims:
        for commit in commits[claim]:
            asked.setdefault(commit, set()).add(claim.name)
    homes = mentions.homes(past, asked)
    for claim in claims:
        if had := [commit for commit in commits[claim] if homes[commit, claim.name]]:
            yield Drift(claim, False, had[0], where=homes[had[0], claim.name])


# Which of the notes about to be pushed no longer fit the code.


_SECONDS = 0.7
# After giving up, it is this long until the next try, which starts from what the last one cached.
_REST_SECONDS = 600
_RESTING = "staleness-timer"


def quick_verdicts(store: Store, snapshot: Snapshot, entries: Sequence[Entry]) -> dict[str, str]:
    """By key: "gone" where all of a note's `paths` are, or "stale". No verdict where there is no quick answer."""
    try:
        return _judge(store.repo, snapshot, _judged(entries))
    except Exception:  # A label is never worth failing a prompt for.
        return {}


def all_verdicts(store: Store, snapshot: Snapshot, entries: Sequence[Entry]) -> dict[str, str]:
    """The same verdicts, for a caller that can wait."""
    repo, entries = store.repo, _judged(entries)
    head = git.head(repo) if entries else None
    try:
        verdicts = _verdicts(repo, snapshot, head, entries, _vanished(repo, entries)) if head else {}
    except git.GitError:
        return {}
    return {entry.key: verdict for entry, verdict in verdicts.items()}


def _judged(entries: Sequence[Entry]) -> list[Entry]:
    """A pack's notes are about no one repo's code."""
    return [entry for entry in entries if entry.kind != "session" and not entry.in_pack]


def _vanished(repo: Repo, entries: list[Entry]) -> set[Entry]:
    return {entry for entry in entries if entry.paths and not any(_on_disk(repo, path) for path in entry.paths)}


def _judge(repo: Repo, snapshot: Snapshot, entries: list[Entry]) -> dict[str, str]:
    head = git.head(repo) if entries else None
    if not head:
        return {}
    vanished = _vanished(repo, entries)
    # Staging can turn a deletion into a rename.
    staging = cache.stamps_of([os.path.join(repo.git_dir, "index")] if vanished else [])
    keys = {
        entry: f"{entry.key} {head} {staging if entry in vanished else _has_a_file(repo, entry)}" for entry in entries
    }

    def try_in_time(missing: list[Entry]) -> dict[Entry, str]:
        if float(state.load_record(repo, _RESTING).get(head, 0)) >= time.time():
            return {}
        try:
            verdicts = _verdicts(repo.with_time_limit(_SECONDS), snapshot, head, missing, vanished)
        except (TimeoutError, git.GitError):
            state.save_record(repo, _RESTING, {head: str(time.time() + _REST_SECONDS)})
            return {}
        return {entry: verdicts.get(entry, "") for entry in missing}

    found = snapshot.cache.memo("staleness", keys, try_in_time)
    return {entry.key: verdict for entry, verdict in found.items() if verdict}


def _verdicts(
    repo: Repo, snapshot: Snapshot, head: str, entries: list[Entry], vanished: set[Entry]
) -> dict[Entry, str]:
    """Against HEAD, so that they hold until it moves. Only a note whose files have left the disk looks there."""
    mentioned = CheckContext(repo, snapshot).mentions(entries)
    claims = [claim for entry in entries for claim in claims_of(entry, mentioned[entry])]
    on_disk = [claim for claim in claims if not claim.mention and claim.entry in vanished]
    at_head = [
        claim for claim in claims if claim.mention or not (claim.entry in vanished or _has_a_file(repo, claim.entry))
    ]
    found = drifts(Past(Code(repo, head, "worktree"), snapshot.cache), on_disk)
    found += drifts(Past(Code(repo, head, "head"), snapshot.cache), at_head)
    stale = {drift.claim.entry: "stale" for drift in found if drift.claim.mention and not drift.moved}
    return stale | dict.fromkeys(all_gone(found), "gone")


def _on_disk(repo: Repo, pattern: str) -> bool:
    """Whether anything could match."""
    return os.path.lexists(repo.path(anchor(pattern)))


def _has_a_file(repo: Repo, entry: Entry) -> bool:
    """Whether one of its files is certainly there, whatever HEAD has."""
    return any(patterns.is_literal(path) and os.path.isfile(repo.path(path)) for path in entry.paths)
