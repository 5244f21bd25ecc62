"""`browse`: the memory as one page that needs no server and no network."""

import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

from memfiles.checks.subject import Subject
from memfiles.repo import git, state
from memfiles.repo.location import STORE, Repo
from memfiles.site import page
from memfiles.site.content import content
from memfiles.site.past import read_past
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store


@dataclass(frozen=True)
class Site:
    """`file` is the page, as an absolute path. `private` says whether it holds private notes or a pack's."""

    file: str
    notes: int
    private: bool


def build(
    store: Store, out: str | None, warn: Callable[[str], None], progress: Callable[[str, int, int], None]
) -> Site:
    """A relative `out` starts at the repo root."""
    own = store.worktree(with_packs=False)
    own = own if out is None else _publishable(store.repo, own)
    snapshot = store.joined(own, store.pins(own.config)) if out is None else own
    file = os.path.join(_own_folder(store.repo) if out is None else store.repo.path(out), page.NAME)
    if out is not None:
        page.require_ours(file)
    for warning in snapshot.warnings:
        warn(warning)
    past = read_past(store, snapshot)
    checked = Subject(store.repo, own, with_packs=snapshot if out is None else None)
    data = content(store, snapshot, checked, past, published=out is not None, warn=warn, progress=progress)
    page.write(file, data, past.stories, private=out is None)
    return Site(file, len(snapshot.entries), any(entry.origin != "repo" for entry in snapshot.all))


def _publishable(repo: Repo, snapshot: Snapshot) -> Snapshot:
    """Only what a commit could share. The whole page is made from this, so no count or finding tells of the rest."""
    ignored = set(git.fields(repo, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", STORE))
    shared = [entry for entry in snapshot.all if entry.origin == "repo" and entry.file not in ignored]
    return snapshot.with_entries(shared, votes=None)


def _own_folder(repo: Repo) -> str:
    """Among the caches, so that `forget` clears it. Each worktree has its own."""
    folder = os.path.join(state.caches_dir(repo), f"site-{state.worktree_key(repo)}")
    return folder if state.writable(folder) else tempfile.mkdtemp(prefix="memfiles-site-")
