"""The arguments that the reading methods share."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypedDict

from memfiles.errors import UsageError
from memfiles.notes.dates import read_period
from memfiles.notes.note import FOLDERS, KINDS
from memfiles.store.revisions import Moment, moment_of
from memfiles.store.selection import Filters
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store
from memfiles.write.options import When, listed

if TYPE_CHECKING:
    from memfiles.push.live import PushContext
    from memfiles.search.ranking import SearchContext
    from memfiles.store.revisions import Branch


class TimeOptions(TypedDict, total=False):
    """`as_of` is a date or a revision: what was committed then. `valid_at` is a date: what was true then."""

    as_of: "When | Moment | None"
    valid_at: When | None


class FilterOptions(TimeOptions, total=False):
    """`since`, `until` and `on` are about `created`. `all` takes in ended and scheduled notes."""

    kind: Sequence[str]
    tags: Sequence[str]
    paths: Sequence[str]
    since: When | None
    until: When | None
    on: When | None
    all: bool


def read_snapshot(store: Store, options: TimeOptions, known: type = TimeOptions) -> tuple[Snapshot, Moment | None]:
    """The notes at the times that were asked for. `known` has the names of all the method's options."""
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    when, as_of = options.get("valid_at"), options.get("as_of")
    valid_at = read_period(str(when), store.clock()).last if when else None
    if as_of is None:
        return store.worktree(valid_at), None
    moment = as_of if isinstance(as_of, Moment) else moment_of(store.repo, str(as_of), store.clock())
    past = store.at(moment.commit, now=moment.time, valid_at=valid_at)
    return store.joined(past, past.config.packs), moment


def read_filters(store: Store, options: FilterOptions) -> Filters:
    kinds = listed(options.get("kind") or ())
    if wrong := set(kinds) - FOLDERS.keys():
        raise UsageError(f"{min(wrong)} is not a kind of note; use one of {', '.join(KINDS)}")
    since, until, on = (
        read_period(str(when), store.clock()) if when else None
        for when in (options.get("since"), options.get("until"), options.get("on"))
    )
    return Filters(
        kinds=kinds,
        tags=listed(options.get("tags") or ()),
        paths=repo_paths(store, options.get("paths") or ()),
        since=max((period.first for period in (since, on) if period), default=None),
        until=min((period.last for period in (until, on) if period), default=None),
        ended=options.get("all", False),
    )


def repo_paths(store: Store, paths: Sequence[str]) -> list[str]:
    return [store.repo.inside(str(path), store.repo.root) for path in listed(paths)]


def push_context(store: Store, snapshot: Snapshot, branch: "Branch | None" = None) -> "PushContext":
    """What a live push takes from the branch and the code as they are."""
    from memfiles.checks.staleness import quick_verdicts
    from memfiles.push.live import PushContext
    from memfiles.store.revisions import start_reading_branch

    branch = branch or start_reading_branch(store, code=False)()
    if store.deadline.expired:  # With no time to read all the notes, there is none to hold them against the code.
        return PushContext(branch=branch)
    return PushContext(branch=branch, staleness=partial(quick_verdicts, store, snapshot))


def search_context(
    store: Store,
    snapshot: Snapshot,
    warn: Callable[[str], None],
    progress: Callable[[str, int, int], None] = lambda task, done, total: None,
    index_later: Callable[[], None] | None = None,
) -> "SearchContext":
    from memfiles.search.embeddings import similarities
    from memfiles.search.ranking import SearchContext

    similar = partial(
        similarities, store.repo, snapshot, warn=warn, progress=partial(progress, "Embedding"), index_later=index_later
    )
    return SearchContext(store.clock(), similar, progress=partial(progress, "Indexing"), index_later=index_later)
