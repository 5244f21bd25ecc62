"""`learn`: find what is new in this repo's transcripts and history, and draft it."""

import os
from collections.abc import Callable, Iterator

from memfiles.errors import InvalidFileError, NotFoundError
from memfiles.hosts.transcripts.reading import HOSTS, recognise
from memfiles.learn.mistakes import mistakes
from memfiles.learn.reverts import reverts
from memfiles.notes.note import Note
from memfiles.repo import cache, git
from memfiles.repo.location import Repo
from memfiles.store import drafts
from memfiles.store.drafts import Draft
from memfiles.store.store import Store

Warn = Callable[[str], None]
Progress = Callable[[str, int, int], None]


def learn(store: Store, transcripts: list[str], warn: Warn, progress: Progress) -> list[Note]:
    """The new drafts."""
    store.require()
    repo = store.repo
    roots = [repo.root, *git.worktree_roots(repo)]
    if transcripts:
        named = [recognise(path, roots) for path in transcripts]
        found = (mistakes(one, _root(repo, one.folder, roots) or one.folder or repo.root, warn) for one in named)
        return drafts.propose(store, _distinct(draft for some in found for draft in some))
    # How far we have read: each transcript's size and time, and the commit.
    bookmarks = os.path.join(cache.folder(repo), "learned")
    old: dict[str, str] = cache.load_marshal_file(bookmarks) or {}
    new: dict[str, str] = {}
    proposed = _distinct(_from_transcripts(repo, roots, old, new, warn, progress))
    head = git.head(repo)
    if head:
        if head != old.get("HEAD"):
            proposed += _unrecorded(store, reverts(repo, head, store.clock().timestamp(), after=old.get("HEAD")))
        # A shallow clone may be deepened.
        new["HEAD"] = "" if git.shallow_boundary(repo) else head
    written = drafts.propose(store, proposed)
    cache.save_marshal_file(bookmarks, new)
    return written


def _from_transcripts(
    repo: Repo, roots: list[str], old: dict[str, str], new: dict[str, str], warn: Warn, progress: Progress
) -> Iterator[Draft]:
    paths = sorted({path for host in HOSTS.values() for path in host.find(roots)})
    for done, path in enumerate(paths, 1):
        try:
            status = os.stat(path)
            mark = f"{status.st_size} {status.st_mtime_ns}"
            if mark != old.get(path):
                transcript = recognise(path, roots)
                if root := _root(repo, transcript.folder, roots):
                    yield from mistakes(transcript, root, warn)
            new[path] = mark
        except (OSError, InvalidFileError) as error:
            # A session in which nothing was said leaves a file too, and that is worth no warning.
            if os.path.exists(path) and not os.access(path, os.R_OK):
                warn(str(error))
        progress("Reading transcripts", done, len(paths))


def _root(repo: Repo, folder: str, roots: list[str]) -> str | None:
    """The work tree of this repo that holds a folder. A repo nested in it is another repo."""
    if not os.path.isabs(folder):
        return None
    if not os.path.exists(folder):
        return max((root for root in roots if f"{folder}{os.sep}".startswith(root + os.sep)), key=len, default=None)
    try:
        found = Repo.find(folder)
    except NotFoundError:
        return None
    return found.root if os.path.realpath(found.common_dir) == os.path.realpath(repo.common_dir) else None


def _distinct(found: Iterator[Draft]) -> list[Draft]:
    return list({draft.key: draft for draft in found}.values())


def _unrecorded(store: Store, found: list[Draft]) -> list[Draft]:
    """Without the reverts that a teammate has accepted, even if that note was reworded or has ended."""
    if not found:
        return []
    snapshot = store.worktree(with_packs=False)
    sources = {note.source for note in snapshot.notes([e for e in snapshot.entries if e.kind == "correction"])}
    return [draft for draft in found if draft.content.source not in sources]
