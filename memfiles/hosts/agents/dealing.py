"""Making the deck: every note about files is judged against the code and rendered, ahead of need."""

import json
import time

from memfiles.checks.decay import judge_all
from memfiles.hosts.agents import deck, outline
from memfiles.push import limits, live, moments
from memfiles.push.lines import Lines
from memfiles.push.templates import Templates, with_fallback
from memfiles.store.branch import read_branch
from memfiles.store.entry import Entry
from memfiles.store.selection import by_closeness
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store


def fresh(store: Store) -> tuple[Snapshot, outline.Outline]:
    taken_ns = time.time_ns()
    snapshot = store.worktree()
    return snapshot, outline.make(store.repo, snapshot, taken_ns)


def is_wanted(store: Store, snapshot: Snapshot, known: outline.Outline) -> bool:
    """A repo's own frame may do anything with its lines, so it has to be run for each push."""
    dealt = deck.opened(store.repo).rows("SELECT 1 FROM frames WHERE stamp = ?", deck.stamp(store.repo, known))
    return not dealt and moments.FRAME not in snapshot.templates


def deal(store: Store, snapshot: Snapshot, known: outline.Outline) -> None:
    if not is_wanted(store, snapshot, known):
        return
    stamp, database = deck.stamp(store.repo, known), deck.opened(store.repo)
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
            moments.frame(Templates(snapshot), "file", list(deck.FILES[:count]), {"notes": [deck.LINES]}, omitted)
            for omitted in (0, deck.OMITTED)
        ]
        for count in range(1, limits.MOST_FILES + 1)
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
