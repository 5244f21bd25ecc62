"""What the hook does for a commit that changes memory: check its notes, and bring the block up to date."""

import os
from dataclasses import dataclass

from memfiles.hosts.git_hook.staged import authored_files
from memfiles.notes.config import PREWARM_FILE
from memfiles.push import markers
from memfiles.push.committed import committed_block, with_block
from memfiles.repo import files, git
from memfiles.repo.location import Repo
from memfiles.repo.text import decode
from memfiles.store import trees
from memfiles.store.snapshot import Snapshot, explain
from memfiles.store.store import Store

# What can go wrong between a note and its successor as they are committed.


def left_behind(snapshot: Snapshot, changed: set[str]) -> list[str]:
    """`git commit -a` takes the old note's ending, but not the new note, which is untracked."""
    return [
        f"{snapshot.id(entry)} is superseded by {entry.superseded_by}, which this commit lacks; `git add` that too"
        for entry in snapshot.entries
        if entry.file in changed and entry.superseded_by and not snapshot.named(entry.superseded_by)
    ]


def rivals(store: Store, snapshot: Snapshot) -> list[str]:
    """Two branches replaced one note differently, and settling that note's conflict left both replacements."""
    merging = git.merge_heads(store.repo)
    successors: dict[str, set[str]] = {}
    for commit in [*merging, git.head(store.repo)] if merging else []:
        for entry in store.at(commit).entries:
            successor = snapshot.named(entry.superseded_by) if entry.superseded_by else None
            if successor and not successor.valid_until and not successor.superseded_by:
                successors.setdefault(entry.name, set()).add(snapshot.id(successor))
    return [
        f"{' and '.join(sorted(names))} each replace {old}; `memfiles retire` the one that doesn't hold"
        for old, names in successors.items()
        if len(names) > 1
    ]


@dataclass(frozen=True)
class Outcome:
    passed: bool
    messages: list[str]


@dataclass(frozen=True)
class _Update:
    """One file with the new block, in each place where it lives. None where nothing is to be written."""

    file: str
    path: str
    on_disk: bytes | None
    staged: git.StagedFile | None
    held_back: git.StagedFile | None


def prepare(repo: Repo, staged: list[git.FileChange], *, check: bool, stage: bool) -> Outcome:
    """Without `stage`, a block that is out of date is rewritten on disk only, and the commit fails."""
    tree = trees.staged_tree(repo)
    if not tree:
        return Outcome(True, [])
    store = Store(repo)
    snapshot = store.of_tree(tree)
    if check and (problems := _problems(repo, snapshot, staged) + rivals(store, snapshot)):
        return Outcome(False, [*problems, "nothing was committed; fix that, `git add` it and commit again"])

    block = committed_block(snapshot).text
    deleted = {change.file for change in staged if not change.new_blob}
    # Everything that can be refused is, before anything is written.
    found = [_update(repo, file, block) for file in snapshot.config.files if file not in deleted]
    updates = list({update.file: update for update in found if update}.values())
    for update in updates:
        _apply(repo, update, stage=stage)

    messages = left_behind(snapshot, {change.file for change in staged})
    messages += [
        f"{update.file} is not tracked, so this commit lacks its block; `git add` it to share it"
        for update in updates
        if not update.staged
    ]
    names = [update.file for update in updates if update.staged]
    if names and stage:
        messages.append(f"updated the prewarm block in {', '.join(names)}")
    elif names:
        messages.append(f"rewrote the prewarm block; run `git add {' '.join(names)}` and commit again")
    return Outcome(stage or not names, messages)


def _problems(repo: Repo, snapshot: Snapshot, staged: list[git.FileChange]) -> list[str]:
    authored = authored_files(repo, staged) if snapshot.troubles else set()
    # The store replaces what isn't valid Unicode in a name.
    authored = {os.fsencode(file).decode(errors="replace") for file in authored}
    return [
        explain(entry.file, trouble)
        for entry, troubles in snapshot.troubles.items()
        if entry.file in authored
        for trouble in troubles
    ]


def _update(repo: Repo, listed: str, block: str) -> _Update | None:
    """None if the commit has this block already. Then the work tree is left alone too."""
    files.confined(repo, listed)
    old = git.staged_file(repo, listed)
    file = old.file if old else listed
    path = files.confined(repo, file)
    for name in (file, repo.relative(path)):
        markers.require_prose(name)
    on_disk = files.read(path) if os.path.isfile(path) else None
    if old is None and file == PREWARM_FILE and not git.is_ignored(repo, file):
        # This file alone is all ours, so it can join a commit without anything of the user's.
        old, on_disk = git.StagedFile(file, b""), on_disk or b""
    if old is None:
        if on_disk is None or markers.extract(decode(on_disk, file), file) is None:
            return None
        return _Update(file, path, with_block(on_disk, block, file), None, None)
    if (new := _with_block(old, block)) == old:
        return None
    lock = git.held_back_index(repo)
    held_back = _with_block(git.staged_file(repo, file, lock) or old, block) if lock else None
    return _Update(file, path, None if on_disk is None else with_block(on_disk, block, file), new, held_back)


def _with_block(entry: git.StagedFile, block: str) -> git.StagedFile:
    return entry._replace(data=with_block(entry.data, block, entry.file))


def _apply(repo: Repo, update: _Update, *, stage: bool) -> None:
    if update.on_disk is not None and update.on_disk != files.read(update.path):
        files.write(update.path, update.on_disk)
    if stage and update.staged:
        git.stage(repo, update.staged)
    if stage and update.held_back:
        git.stage(repo, update.held_back, git.held_back_index(repo))
