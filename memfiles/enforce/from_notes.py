"""From notes to guards that can be enforced without them."""

from collections.abc import Sequence

from memfiles.enforce.guard import Guard
from memfiles.push.lines import Lines
from memfiles.push.templates import Templates, render_message, with_fallback
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

# A refusal is read once and acted on, so it can say much more than a line of a block.
_TOKENS = 250
_MOST_REASONS = 3


def guards_of(snapshot: Snapshot) -> list[Guard]:
    """Return the guards that are in force, or may be at some time."""
    entries = [entry for entry in snapshot.entries if entry.guarded and _may_hold(snapshot, entry)]
    return [
        Guard(
            id=note.id,
            short_id=snapshot.short_id(entry),
            file=entry.file,
            paths=entry.paths,
            code=note.guard.get("code"),
            command=note.guard.get("command"),
            reason=_reason(snapshot, entry),
            starts=entry.valid_from,
            ends=entry.valid_until,
            confidence=entry.confidence,
        )
        for entry, note in zip(entries, snapshot.notes(entries), strict=True)
    ]


def refusal(snapshot: Snapshot, kind: str, guards: Sequence[Guard]) -> str:
    """Return what an agent is told when these guards stop a "command" or an "edit"."""
    reasons = [guard.reason for guard in guards[:_MOST_REASONS]]
    return render_message(snapshot, "refusal.md.j2", reasons=reasons, kind=kind, id=guards[0].short_id)


def _may_hold(snapshot: Snapshot, entry: Entry) -> bool:
    """Whether dates alone say when a guard holds. Guards are cached, so those are looked at when one is used."""
    return snapshot.status(entry) != "superseded" or (bool(entry.valid_until) and not entry.in_pack)


def _reason(snapshot: Snapshot, entry: Entry) -> str:
    def render(templates: Templates) -> str:
        return Lines(snapshot, templates, template="guard.md.j2", room=_TOKENS).text(entry)

    return with_fallback(snapshot, render) or f"[{snapshot.id(entry)}]"
