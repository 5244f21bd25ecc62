"""The short pushes during a session: notes for a prompt, a file or a failure, and a guard's refusal."""

from collections.abc import Callable, Sequence

from memfiles.enforce.guard import Guard
from memfiles.push import budget
from memfiles.push.block import Block, Section
from memfiles.push.committed import oldest_first
from memfiles.push.journal import Journal
from memfiles.push.live import PushContext, judged_block
from memfiles.push.sessions import Story, summarize
from memfiles.push.templates import Templates, with_fallback
from memfiles.push.tokens import estimate
from memfiles.store.entry import Entry
from memfiles.store.selection import about
from memfiles.store.snapshot import Snapshot

FRAME = "push.md.j2"
_MOST_REASONS = 3


def notes(
    snapshot: Snapshot,
    moment: str,
    entries: Sequence[Entry],
    occasion: PushContext,
    files: Sequence[str],
    warn: Callable[[str], None],
) -> Block:
    """`entries` come best first."""
    fresh = [entry for entry in entries if snapshot.id(entry) not in occasion.told]
    names = _gated(files[: budget.MOST_FILES]) if files else []
    return judged_block(
        snapshot,
        occasion,
        lambda usable: [Section("notes", [entry for entry in fresh if usable(entry)], 1)],
        lambda templates, lines, omitted: frame(templates, moment, names, lines, omitted),
        budget=budget.BUDGET,
        among=fresh,
        warn=warn,
        room=lambda entry: brief_room(entry) if len(fresh) > budget.FULL_LINES and entry != fresh[0] else None,
    )


def frame(templates: Templates, moment: str, files: list[str], lines: dict[str, list[str]], omitted: object) -> str:
    return templates.block(FRAME, lines, kind=moment, files=files, omitted=omitted)


def brief_room(entry: Entry) -> int | None:
    """A correction is never cut short of its reason."""
    return None if entry.kind == "correction" else budget.BRIEF


def refusal(snapshot: Snapshot, kind: str, guards: Sequence[Guard]) -> str:
    reasons = {"reasons": [guard.reason for guard in guards[:_MOST_REASONS]]}
    return with_fallback(
        snapshot, lambda templates: templates.block("refusal.md.j2", reasons, kind=kind, id=guards[0].short_id)
    )


def missing(snapshot: Snapshot) -> str:
    names = [pin.name for pin in snapshot.missing]
    return with_fallback(snapshot, lambda templates: templates.block("packs.md.j2", {}, names=names)) if names else ""


def suggestion(snapshot: Snapshot) -> str:
    return with_fallback(snapshot, lambda templates: templates.block("suggestion.md.j2", {}))


def _gated(files: Sequence[str]) -> list[str]:
    from memfiles.notes.gate import scan

    return [scan.defuse(file.replace("`", "").replace("\n", " ")) for file in files if not scan.scan(file)]


# One push that gives an agent back what compaction took: its goal, its findings, its files and the rules.


BUDGET = 800
# The session's own part takes 480 tokens at most, and the notes have the rest.
_ROOM = {"goal": 110, "latest_prompt": 50, "observations": 180, "changed": 70, "failing": 40, "read": 30}


def recovery_block(snapshot: Snapshot, journal: Journal, occasion: PushContext) -> Block:
    records = journal.records()
    story = summarize(records) if records else None
    active = {snapshot.id(entry): entry for entry in snapshot.knowledge}
    # Without records, what this context was told still says which corrections mattered.
    told = reversed(story.pushed) if story else sorted(journal.told())
    pinned = oldest_first(entry for entry in active.values() if entry.pinned)
    pushed = [active[name] for name in told if name in active] + about(active.values(), story.changed if story else ())
    general = oldest_first(entry for entry in active.values() if not entry.path_lines)
    corrections, conventions = (
        list(dict.fromkeys(entry for entry in (*pushed, *general) if entry.kind == kind and not entry.pinned))
        for kind in ("correction", "convention")
    )
    session = _shortened(story)
    return judged_block(
        snapshot,
        occasion,
        lambda usable: [
            Section("pinned", list(filter(usable, pinned)), 1, reserved=len(pinned)),
            Section("corrections", list(filter(usable, corrections)), 3, reserved=1),
            Section("conventions", list(filter(usable, conventions)), 2),
        ],
        lambda templates, lines, _: templates.block("recover.md.j2", lines, **session),
        budget=BUDGET,
        among=[*pinned, *corrections, *conventions],
    )


def _shortened(story: Story | None) -> dict[str, object]:
    """The newest items of each list that fit its room."""
    found: dict[str, object] = {}
    for name, room in _ROOM.items():
        value = getattr(story, name, "")
        kept: list[str] = []
        for item in reversed(value if isinstance(value, list) else [value]):
            item = item if kept else _within(item, room)
            if (room := room - estimate(item) - 2) < 0 and kept:
                break
            kept.insert(0, item)
        found[name] = kept if isinstance(value, list) else kept[0]
    return found


def _within(text: str, tokens: int) -> str:
    length = len(text)
    while estimate(text[:length]) > tokens:
        length = length * 9 // 10
    return text if length == len(text) else text[:length].rsplit(" ", 1)[0] + " …"
