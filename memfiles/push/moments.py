"""The short pushes during a session: notes for a prompt, a file or a failure, and a guard's refusal."""

from collections.abc import Callable, Sequence

from memfiles.guards.guard import Guard
from memfiles.push import limits
from memfiles.push.budget import Block, Section
from memfiles.push.live import Occasion, judged_block
from memfiles.push.templates import Templates, with_fallback
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

FRAME = "push.md.j2"
_MOST_REASONS = 3


def notes(
    snapshot: Snapshot,
    moment: str,
    entries: Sequence[Entry],
    occasion: Occasion,
    files: Sequence[str],
    warn: Callable[[str], None],
) -> Block:
    """`entries` come best first."""
    fresh = [entry for entry in entries if snapshot.id(entry) not in occasion.told]
    names = _gated(files[: limits.MOST_FILES]) if files else []
    return judged_block(
        snapshot,
        occasion,
        lambda usable: [Section("notes", [entry for entry in fresh if usable(entry)], 1)],
        lambda templates, lines, omitted: frame(templates, moment, names, lines, omitted),
        budget=limits.BUDGET,
        among=fresh,
        warn=warn,
        room=lambda entry: brief_room(entry) if len(fresh) > limits.FULL_LINES and entry != fresh[0] else None,
    )


def frame(templates: Templates, moment: str, files: list[str], lines: dict[str, list[str]], omitted: object) -> str:
    return templates.block(FRAME, lines, kind=moment, files=files, omitted=omitted)


def brief_room(entry: Entry) -> int | None:
    """A correction is never cut short of its reason."""
    return None if entry.kind == "correction" else limits.BRIEF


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
    from memfiles.safety import gate

    return [gate.defuse(file.replace("`", "").replace("\n", " ")) for file in files if not gate.scan(file)]
