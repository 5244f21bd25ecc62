"""What git remembers of the store."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

from memfiles.errors import MemfilesError, NotFoundError
from memfiles.notes.config import Config
from memfiles.notes.dates import stamp
from memfiles.repo import git
from memfiles.repo.git import GitError, environment
from memfiles.repo.location import STORE, Repo
from memfiles.store import revisions, sources
from memfiles.store.changes import Change, Difference, differences, versions
from memfiles.store.entry import is_note_file, name_of
from memfiles.store.snapshot import Snapshot
from memfiles.store.sources import Blob, blob_of_mode
from memfiles.store.store import Store

if TYPE_CHECKING:
    import git as gitpython


class Commit(NamedTuple):
    """The versions of the store's files that a commit took away and brought. A merge has only its own changes."""

    name: str
    author: str
    time: str
    gone: list[tuple[str, Blob]]
    come: list[tuple[str, Blob]]


@contextmanager
def opened(repo: Repo) -> Iterator["gitpython.Repo"]:
    """GitPython's view of the repo, with its errors turned into ours."""
    try:
        import git as gitpython
    except ImportError:
        raise GitError("git is not on the PATH; install it and try again") from None
    try:
        with gitpython.Repo(repo.root, expand_vars=False) as history:
            history.git.update_environment(**environment(repo), GIT_DIR=repo.git_dir, GIT_LITERAL_PATHSPECS="1")
            yield history
    except gitpython.GitError as error:
        raise GitError(
            f"git can't read the history: {' '.join(str(getattr(error, 'stderr', error)).split())}"
        ) from None


def holds(repo: Repo, file: str) -> bool:
    """Whether any commit that a branch, a tag or the stash reaches has had this file."""
    with opened(repo) as history:
        return bool(history.git.rev_list("--all", "--full-history", "--max-count=1", "--", file))


def commits_in(repo: Repo, names: list[str]) -> list[Commit]:
    """Each of these commits, in one call."""
    # Spelled out, so that no setting of the user's changes the output.
    form = ("--raw", "-z", "-c", "--root", "--no-renames", "--no-abbrev", "--no-show-signature", "--no-color")
    with opened(repo) as history:
        output = history.git.log(
            *("--no-walk=unsorted", "--full-history", "--sparse", "--no-follow", "--encoding=UTF-8", *form),
            *("--format=%H %at %aN", *names, "--", STORE),
        )
    found = {name: Commit(name, "", "", [], []) for name in names}
    fields = iter(field.lstrip("\n") for field in output.split("\0") if field.strip("\n"))
    for field in fields:
        if not field.startswith(":"):
            name, seconds, author = field.encode(errors="replace").decode().split(" ", 2)
            commit = found[name] = Commit(name, author, stamp(datetime.fromtimestamp(int(seconds), UTC)), [], [])
            continue
        file, sides = next(fields), field.lstrip(":").split()[:-1]
        *parents, result = zip(sides[: len(sides) // 2], sides[len(sides) // 2 :], strict=True)
        commit.gone.extend([(file, blob_of_mode(*side)) for side in parents if int(side[0])][:1])
        commit.come.extend([(file, blob_of_mode(*result))] if int(result[0]) else [])
    return list(found.values())


# Each note's story, told from git's history. A commit is read once, and then cached.


_BATCH = 500


@dataclass(frozen=True, kw_only=True)
class Logged(Change):
    """A change in a commit. `detail` is the reason, the successor, the former place, or that it was revived."""

    commit: str
    author: str
    time: str
    detail: str | None


class Event(NamedTuple):
    """`old` and `new` are files, and `versions` tells this step from any other between them."""

    commit: str
    author: str
    time: str
    change: str
    kind: str
    title: str
    fields: list[str]
    detail: str | None
    old: str | None
    new: str | None
    versions: str


def log(store: Store, reference: str | None = None) -> list[Logged]:
    """Newest first. `reference` may name a note that is gone, or one by an earlier name."""
    snapshot = store.worktree() if reference and store.repo.has_store else None
    events, cut = events_until(store, revisions.head(store.repo))
    stories = stories_of(events)
    if reference:
        file = _file_named(reference, snapshot, events)
        stories = _story_of(file, stories)
    if cut and not (reference and stories and stories[0][0].change == "added"):
        raise revisions.missing_history(f"the whole story of {reference or 'the notes'}")
    return [_logged(event) for event, _ in reversed(stories)]


def addition(store: Store, file: str, commit: str | None) -> Logged | None:
    """The change that added the note in `file`, as far as the history up to `commit` can tell."""
    events, _ = events_until(store, commit)
    story = _story_of(file, stories_of(events))
    return _logged(story[0][0]) if story and story[0][0].change == "added" else None


def _logged(event: Event) -> Logged:
    return Logged(
        change=event.change,
        id=name_of(event.new or event.old or ""),
        kind=event.kind,
        title=event.title,
        fields=tuple(event.fields),
        commit=event.commit,
        author=event.author,
        time=event.time,
        detail=event.detail,
    )


def _file_named(reference: str, snapshot: Snapshot | None, events: Sequence[Event]) -> str:
    files = {file for event in events for file in (event.old, event.new) if file}
    wanted = reference.removesuffix(".md")
    if snapshot and (entry := snapshot.named(reference)):
        return entry.file
    found = [file for file in files if f"/{file}".endswith(f"/{wanted}.md")]
    if not found and snapshot:
        try:
            return snapshot.find(reference).file
        except NotFoundError:
            pass
    found = found or [file for file in files if name_of(file).startswith(wanted) or name_of(file).endswith(wanted)]
    if len(names := sorted({name_of(file) for file in found})) > 1:
        raise MemfilesError(f"{reference!r} fits {', '.join(names[:8])}; give more of the id", code="ambiguous")
    if not found:
        raise NotFoundError(f"there is no note {reference!r}, now or in the history; find its id with `memfiles log`")
    return next(file for event in reversed(events) for file in (event.new, event.old) if file and file in found)


def stories_of(events: Sequence[Event]) -> list[tuple[Event, int]]:
    """Each event with the number of the note that it happened to. A squash or a cherry-pick is told once."""
    notes: dict[str, int] = {}
    vacated: set[str] = set()
    told: dict[int, list[Event]] = {}
    stories = []
    for event in events:
        file = event.old or event.new or ""
        # A name that a note has moved away from stays its own, for a branch that still edits it, until reused.
        if file not in notes or (not event.old and file in vacated):
            notes[file] = len(told)
            vacated.discard(file)
        note = notes[file]
        story = told.setdefault(note, [])
        if story and (story[-1].versions == event.versions or (not event.old and story[-1].new)):
            continue
        if event.old and event.new and event.old != event.new:
            notes[event.new] = note
            vacated.add(event.old)
            vacated.discard(event.new)
        story.append(event)
        stories.append((event, note))
    return stories


def _story_of(file: str, stories: list[tuple[Event, int]]) -> list[tuple[Event, int]]:
    wanted = next((note for event, note in reversed(stories) if file in (event.old, event.new)), None)
    return [(event, note) for event, note in stories if note == wanted]


def events_until(store: Store, tip: str | None) -> tuple[list[Event], bool]:
    """Oldest first, and whether the clone's history stops short of the store's beginning."""
    boundary = revisions.shallow_boundary(store.repo)
    walk = ("rev-list", "--date-order", "--reverse", tip or "", "--", STORE)
    key = f"commits {tip} {sorted(boundary)}"
    commits = store.cache.result(key, lambda: git.run(store.repo, *walk).decode()).split() if tip else []
    allow = store.config().allow
    keys = {commit: f"commit {commit} {allow}" for commit in commits if commit not in boundary}
    known = store.cache.results(keys.values())
    missing = [commit for commit, key in keys.items() if key not in known]
    for start in range(0, len(missing), _BATCH):
        fresh = {keys[commit]: told for commit, told in _read(store, missing[start : start + _BATCH], allow).items()}
        store.cache.keep(fresh)
        known |= fresh
    return [Event._make(event) for key in keys.values() for event in known[key]], len(keys) < len(commits)


def _read(store: Store, names: list[str], allow: tuple[str, ...]) -> dict[str, list[Event]]:
    from memfiles.notes.gate import scan

    commits = commits_in(store.repo, names)
    blobs = {(file, blob) for commit in commits for file, blob in (*commit.gone, *commit.come) if is_note_file(file)}
    entries = sources.entries_of(store.repo, store.cache, list(blobs))
    by_key = {entry.key: blob for (_, blob), entry in entries.items()}
    # Not a store as it ever was, but every version that these commits touch, behind the same gate.
    snapshot = Snapshot(
        entries.values(),
        config=Config(allow=allow),
        templates={},
        cache=store.cache,
        read=lambda entry: sources.read_from_git(store.repo, [by_key[entry.key]])[0],
        now=store.now(),
    )
    found = versions(snapshot, snapshot.all)
    events = {}
    for commit in commits:
        gone, come = (
            [found[entries[item].key] for item in side if item in entries] for side in (commit.gone, commit.come)
        )
        author = "(withheld)" if scan.scan(commit.author) else scan.defuse(commit.author)
        events[commit.name] = [_event(commit, author, item) for item in differences(gone, come)]
    return events


def _revival(item: Difference) -> str | None:
    old, new = (bool(side and (side.entry.valid_until or side.entry.superseded_by)) for side in (item.old, item.new))
    return "put back in force" if old and not new and item.new and item.new.content else None


def _event(commit: Commit, author: str, item: Difference) -> Event:
    change, content = item.change, item.new.content if item.new else None
    details = {
        "superseded": content.superseded_by if content else None,
        "retired": content.reason if content else None,
        "edited": _revival(item),
        "moved": item.old and item.old.entry.place,
    }
    old, new = (side and side.entry for side in (item.old, item.new))
    return Event(
        *(commit.name, author, commit.time, change.change, change.kind, change.title, list(change.fields)),
        detail=details.get(change.change),
        old=old and old.file,
        new=new and new.file,
        versions=f"{old and old.key} {new and new.key}",
    )
