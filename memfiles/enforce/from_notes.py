"""From notes to guards that can be enforced without them."""

from memfiles.enforce.guard import Guard
from memfiles.push.lines import Lines
from memfiles.push.templates import with_fallback
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

# A refusal is read once and acted on, so it can say much more than a line of a block.
_TOKENS = 250


def guards_of(snapshot: Snapshot) -> list[Guard]:
    """Those that are in force, or may be at some time."""
    entries = [
        entry
        for entry in snapshot.entries
        if entry.guarded and (snapshot.status(entry) != "superseded" or (entry.valid_until and not entry.in_pack))
    ]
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


def _reason(snapshot: Snapshot, entry: Entry) -> str:
    line = with_fallback(
        snapshot, lambda templates: Lines(snapshot, templates, template="guard.md.j2", room=lambda _: _TOKENS).of(entry)
    )
    return line.text if line else f"[{snapshot.id(entry)}]"
