"""Deleting what a clone no longer needs, so that nothing in the git directory grows for ever."""

import os
import shutil
import time
from contextlib import suppress

from memfiles.errors import MemfilesError
from memfiles.push import journal, sessions
from memfiles.push.journal import Journal
from memfiles.repo import cache, files, state
from memfiles.repo.location import Repo
from memfiles.store import worktree
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

_VISIT_SECONDS = 7 * 24 * 3600


def at_start(store: Store, current: Journal) -> None:
    """Drop the records of old sessions and of removed worktrees."""
    if not state.writable(state.private_dir(store.repo)):
        return
    with suppress(OSError):  # Another session's start may be at the same work.
        sessions.drop_old_records(store.repo, current)
        _drop_sessions_of_removed_worktrees(store)
        cache.drop_files_of_removed_worktrees(store.repo)
        for entry in os.scandir(state.visits_dir()):
            if time.time() - entry.stat().st_mtime > _VISIT_SECONDS:
                files.remove(entry.path)


def trim_results(repo: Repo, snapshot: Snapshot) -> None:
    """Drop the cached results for versions of notes that no worktree has, if the cache has grown."""
    if snapshot.cache.has_grown():
        snapshot.cache.trim({entry.key for entry in snapshot.all} | worktree.keys_in_any_worktree(repo))


def _drop_sessions_of_removed_worktrees(store: Store) -> None:
    """Delete their journals, once each has left its note."""
    repo = store.repo
    for name in journal.worktrees_with_journals(repo):
        git_dir = os.path.join(repo.common_dir, "worktrees", name)
        if os.path.isdir(git_dir):
            continue
        removed = Repo(repo.root, git_dir, repo.common_dir)
        for last_active, session in journal.journals(removed):
            if not session.was_closed_since(last_active):
                with suppress(MemfilesError):
                    sessions.leave_note(store, session)
        shutil.rmtree(journal.folder(removed), ignore_errors=True)
