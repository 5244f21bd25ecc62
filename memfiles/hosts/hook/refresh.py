"""The process that completes the caches, after a hook or `add` has answered from what there was."""

import json
import os
import time
from contextlib import suppress

from memfiles.checks.staleness import judge_all
from memfiles.errors import MemfilesError
from memfiles.hosts.hook import index
from memfiles.push import budget, live, moments
from memfiles.push.lines import Lines
from memfiles.push.templates import Templates, with_fallback
from memfiles.repo import state
from memfiles.repo.location import Repo
from memfiles.repo.locks import Lock
from memfiles.search.embeddings import similarities
from memfiles.search.index import look_up
from memfiles.store.entry import Entry
from memfiles.store.revisions import read_branch
from memfiles.store.selection import by_closeness
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

# Making the deck: every note about files is judged against the code and rendered, ahead of need.


def fresh(store: Store) -> tuple[Snapshot, index.HookIndex]:
    taken_ns = time.time_ns()
    snapshot = store.worktree()
    return snapshot, index.make(store.repo, snapshot, taken_ns)


def is_wanted(store: Store, snapshot: Snapshot, known: index.HookIndex) -> bool:
    """A repo's own frame may do anything with its lines, so it has to be run for each push."""
    dealt = index.opened(store.repo).rows("SELECT 1 FROM frames WHERE stamp = ?", index.stamp(store.repo, known))
    return not dealt and moments.FRAME not in snapshot.templates


def deal(store: Store, snapshot: Snapshot, known: index.HookIndex) -> None:
    if not is_wanted(store, snapshot, known):
        return
    stamp, database = index.stamp(store.repo, known), index.opened(store.repo)
    scoped = by_closeness(entry for entry in snapshot.knowledge if entry.path_lines)
    verdicts = judge_all(store, snapshot, scoped)
    labels = live.labeller(verdicts, read_branch(store, code=False))
    ranked = [(rank, entry) for rank, entry in enumerate(scoped) if verdicts.get(entry.key) != "gone"]
    old = {
        row[-1]: row[:-1] for row in database.rows("SELECT full, full_tokens, brief, brief_tokens, source FROM cards")
    }

    def cards(templates: Templates) -> list[tuple[object, ...]]:
        full = Lines(snapshot, templates, labels)
        brief = Lines(snapshot, templates, labels, room=moments.brief_room)

        def card(entry: Entry) -> tuple[object, ...]:
            source = full.source(entry)
            return *(old.get(source) or (*full.render(entry), *brief.render(entry))), source

        return [(rank, live.tier(snapshot, entry), snapshot.id(entry), *card(entry)) for rank, entry in ranked]

    frames = [
        [
            moments.frame(Templates(snapshot), "file", list(index.FILES[:count]), {"notes": [index.LINES]}, omitted)
            for omitted in (0, index.OMITTED)
        ]
        for count in range(1, budget.MOST_FILES + 1)
    ]
    database.write(
        *((f"DELETE FROM {table}", [()]) for table in ("cards", "patterns", "frames")),
        ("INSERT INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?)", with_fallback(snapshot, cards)),
        (
            "INSERT OR IGNORE INTO patterns VALUES (?, ?)",
            [(path, rank) for rank, entry in ranked for path in entry.paths],
        ),
        ("INSERT INTO frames VALUES (?, ?)", [(stamp, json.dumps(frames))]),
    )


def main() -> None:
    store = Store(Repo.find("."))
    # One at a time for each worktree. Whatever a second one was wanted for, the next hook will ask again.
    with suppress(MemfilesError, OSError), Lock(f"{state.outline_path(store.repo)}.lock", wait=0):
        if hasattr(os, "nice"):
            os.nice(10)
        snapshot = store.worktree()
        look_up(snapshot, ())
        deal(store, *fresh(store))
        similarities(store.repo, snapshot, "notes", warn=lambda _: None)


if __name__ == "__main__":
    main()
