"""The live block: the standing rules, and what the goal, the branch and the last few days call for."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, islice, zip_longest
from operator import attrgetter
from typing import NamedTuple

from memfiles.notes.note import KINDS
from memfiles.push.block import Block, Section, fill
from memfiles.push.committed import STANDING_KINDS, oldest_first
from memfiles.push.lines import Lines
from memfiles.push.templates import Templates, with_fallback
from memfiles.store.entry import Entry
from memfiles.store.revisions import Branch
from memfiles.store.selection import about, newest_first
from memfiles.store.snapshot import Snapshot

_SESSIONS = 2
_JUDGING_ROUNDS = 12
# No line is shorter than this, which bounds how many notes of a section are worth putting in order.
_LEAST_TOKENS = 2


Usable = Callable[[Entry], bool]


class PushContext(NamedTuple):
    """`matches` fit the goal, best first, and `paths` were asked about. The agent has been `told` some ids already.

    `judge` says, by key, which of some notes are "stale" or "gone" when held against the code. An agent that is
    `hooked` will get the notes about a file when it opens that file.
    """

    matches: Sequence[Entry] = ()
    paths: Sequence[str] = ()
    branch: Branch = Branch()
    judge: Callable[[Sequence[Entry]], Mapping[str, str]] = lambda entries: {}
    told: frozenset[str] = frozenset()
    hooked: bool = False


def live_block(snapshot: Snapshot, occasion: PushContext, budget: int, warn: Callable[[str], None]) -> Block:
    told = {entry.key for name in occasion.told if (entry := snapshot.named(name))}
    fresh = [entry for entry in snapshot.active if entry.key not in told] if told else snapshot.active
    knowledge = [entry for entry in fresh if entry.kind != "session"]
    sections = _sections(snapshot, fresh, knowledge, occasion, most=budget // _LEAST_TOKENS)
    return judged_block(
        snapshot,
        occasion,
        lambda usable: [section._replace(entries=list(filter(usable, section.entries))) for section in sections],
        lambda templates, lines, omitted: templates.block("live.md.j2", lines, omitted=omitted),
        budget=budget,
        among=knowledge,
        warn=warn,
    )


def labeller(verdicts: Mapping[str, str], branch: Branch) -> Callable[[Entry], list[str]]:
    """The words that tell an agent how far to rely on a note."""

    def labels(entry: Entry) -> list[str]:
        found = {
            "a skill: `memfiles show` has its steps": entry.kind == "skill",
            f"from {entry.origin}": entry.in_pack,
            "may be out of date": verdicts.get(entry.key) in ("stale", "gone"),
            "unreviewed": entry.file in branch.unreviewed,
        }
        return [label for label, holds in found.items() if holds]

    return labels


def judged_block(
    snapshot: Snapshot,
    occasion: PushContext,
    sections: Callable[[Usable], Sequence[Section]],
    frame: Callable[[Templates, dict[str, list[str]], int], str],
    *,
    budget: int,
    among: Sequence[Entry],
    warn: Callable[[str], None] = lambda _: None,
    room: Callable[[Entry], int | None] = lambda _: None,
) -> Block:
    """Any live push: without the notes whose files are gone, and with labels on those to be wary of."""
    verdicts: dict[str, str] = {}
    labels = labeller(verdicts, occasion.branch)

    def build(templates: Templates) -> Block:
        # Judging a note costs far more than placing it, so only those that get a place are judged.
        for _ in range(_JUDGING_ROUNDS):
            usable = sections(lambda entry: verdicts.get(entry.key) != "gone")
            block = fill(
                usable,
                Lines(snapshot, templates, labels, room=room),
                partial(frame, templates),
                budget=budget,
                among=among,
            )
            fresh = [entry for name in block.ids if (entry := snapshot.named(name)) and entry.key not in verdicts]
            found = occasion.judge(fresh) if fresh else {}
            if not found:
                break
            verdicts.update({entry.key: found.get(entry.key, "sound") for entry in fresh})
        return block

    return with_fallback(snapshot, build, warn)


def _sections(
    snapshot: Snapshot, active: list[Entry], knowledge: list[Entry], occasion: PushContext, most: int
) -> list[Section]:
    placed: set[str] = set()
    local: dict[str, list[Entry]] = {kind: [] for kind in KINDS}
    packs: dict[str, list[Entry]] = {pin.name: [] for pin in snapshot.pins}
    for entry in active:
        if entry.origin not in packs:
            local[entry.kind].append(entry)
        elif entry.kind in STANDING_KINDS and not entry.path_lines:
            packs[entry.origin].append(entry)

    def section(name: str, entries: Iterable[Entry], share: int, reserved: int = 0) -> Section:
        new = {entry.key: entry for entry in islice((entry for entry in entries if entry.key not in placed), most)}
        placed.update(new)
        return Section(name, list(new.values()), share, reserved)

    def general(kind: str) -> list[Entry]:
        return [entry for entry in local[kind] if not entry.path_lines]

    def surest_first(entries: list[Entry]) -> list[Entry]:
        if favour := snapshot.favour:
            return sorted(entries, key=lambda entry: -entry.confidence * favour.get(entry.key, 1))
        return sorted(entries, key=attrgetter("confidence"), reverse=True)

    pinned = oldest_first(filter(attrgetter("pinned"), active))
    touched = (files for files in (occasion.paths, occasion.branch.changed) if files)
    corrections = surest_first(newest_first(general("correction") if occasion.hooked else local["correction"]))
    # In turn the newest, which the committed block may have had no room for, and the longest standing.
    conventions = [surest_first(order(general("convention"))) for order in (newest_first, oldest_first)]
    from_packs = [corrections_first(surest_first(oldest_first(entries))) for entries in packs.values()]
    sessions = newest_first(entry for entry in local["session"] if _on_branch(entry, occasion.branch))
    sections = [
        section("pinned", pinned, 1, reserved=len(pinned)),
        section("goal", occasion.matches, 5, reserved=1),
        section("files", chain(*(on_files(snapshot, knowledge, files) for files in touched)), 4, bool(occasion.paths)),
        section("corrections", corrections, 3, reserved=1),
        section("conventions", _in_turn(conventions), 5),
        section("packs", _in_turn(from_packs), 4),
        section("sessions", sessions[:_SESSIONS], 1, reserved=1),
        section("skills", newest_first(general("skill")), 1),
        section("decisions", [], 3),
    ]
    if not occasion.hooked and not any(found.entries for found in sections[:5]):
        # A store with no standing rule yet is better introduced by what it has than by silence.
        sections[4] = section("conventions", oldest_first(local["convention"]), 5)
        sections[-1] = section("decisions", newest_first(local["decision"]), 3)
    return sections


def _on_branch(session: Entry, branch: Branch) -> bool:
    named = [tag for tag in session.tags if tag.startswith("branch:")]
    return not named or not branch.name or f"branch:{branch.name}".casefold() in named


def corrections_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.kind != "correction")


def on_files(snapshot: Snapshot, among: Sequence[Entry], files: Sequence[str]) -> list[Entry]:
    return sorted(about(among, files), key=partial(tier, snapshot))


def tier(snapshot: Snapshot, entry: Entry) -> int:
    """Corrections come first, and what has misled in this clone comes last."""
    return 2 if snapshot.favour.get(entry.key, 1) < 1 else entry.kind != "correction"


def _in_turn(lists: Sequence[list[Entry]]) -> Iterable[Entry]:
    return filter(None, chain.from_iterable(zip_longest(*lists)))
