"""`browse`: the memory as one page that needs no server and no network."""

import base64
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass

from memfiles.checks.context import CheckContext
from memfiles.errors import MemfilesError
from memfiles.push.templates import shipped
from memfiles.repo import cache, files, git, state
from memfiles.repo.location import STORE, Repo
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store
from memfiles.ui.site.content import content
from memfiles.ui.site.history import read_past

# The one file that is the site: the shipped markup, styles and scripts, with the data inside.


NAME = "index.html"

_STYLES = ("theme", "frame", "overview", "notes", "graph", "map", "timeline")
# They become one module, in this order.
_SCRIPTS = (
    *("dom", "data", "routes", "parts", "search", "overview", "history", "note", "notes"),
    *("clusters", "layout", "viewport", "graph", "treemap", "map", "timeline", "app"),
)
_SEAL = b"<!-- Written by `memfiles browse`, which replaces this file unless it was edited. %b -->\n"


def write(file: str, data: object, stories: object, *, private: bool) -> None:
    style = "\n".join(shipped(f"site/{name}.css") for name in _STYLES)
    script = "\n".join(shipped(f"site/{name}.js") for name in _SCRIPTS)
    parts = {"style": style, "script": script, "style_hash": _hash(style), "script_hash": _hash(script)}
    parts |= {"data": _embedded(data), "stories": _embedded(stories)}
    text = re.sub(r"\{\{ (\w+) \}\}", lambda hole: parts[hole[1]], shipped(f"site/{NAME}"))
    files.write(file, _sealed(text.encode(errors="replace")), mode=0o600 if private else None)


def require_ours(file: str) -> None:
    """Refuse to replace anything but an untouched page of an earlier build."""
    folder = os.path.dirname(file)
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise MemfilesError(f"{folder} is not a folder; give --out another name", code="exists")
    if not os.path.lexists(file):
        return
    try:
        plain = os.path.isfile(file) and not os.path.islink(file)
        # Git may have changed the line ends of a page that was committed.
        found = (files.read(file) or b"").replace(b"\r\n", b"\n") if plain else b""
    except OSError as error:
        raise MemfilesError(f"cannot read {file}: {error.strerror}; fix the permissions", code="io") from None
    if found != _sealed(found[: found.rfind(b"<!--")]):
        problem = "was not written by `memfiles browse`, or has been edited"
        raise MemfilesError(f"{file} {problem}; move it away, or give --out another folder", code="exists")


def _sealed(page: bytes) -> bytes:
    return page + _SEAL % hashlib.sha256(page).hexdigest()[:16].encode()


def _hash(source: str) -> str:
    """As a Content-Security-Policy names the one script or style that may run."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _embedded(value: object) -> str:
    """JSON with no `<`, which therefore can't end the element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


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
    file = os.path.join(_own_folder(store.repo) if out is None else store.repo.path(out), NAME)
    if out is not None:
        require_ours(file)
    for warning in snapshot.warnings:
        warn(warning)
    past = read_past(store, snapshot)
    checked = CheckContext(store.repo, own, with_packs=snapshot if out is None else None)
    data = content(store, snapshot, checked, past, published=out is not None, warn=warn, progress=progress)
    write(file, data, past.stories, private=out is None)
    return Site(file, len(snapshot.entries), any(entry.origin != "repo" for entry in snapshot.all))


def _publishable(repo: Repo, snapshot: Snapshot) -> Snapshot:
    """Only what a commit could share. The whole page is made from this, so no count or finding tells of the rest."""
    ignored = set(git.ignored_files(repo, STORE))
    shared = [entry for entry in snapshot.all if entry.origin == "repo" and entry.file not in ignored]
    return snapshot.with_entries(shared, votes=None)


def _own_folder(repo: Repo) -> str:
    """Among the caches, so that `forget` clears it. Each worktree has its own."""
    folder = os.path.join(cache.root(repo), cache.worktree_name(repo, "site"))
    return folder if state.writable(folder) else tempfile.mkdtemp(prefix="memfiles-site-")
