"""From notes to guards and cues that can be enforced without them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memfiles.enforce import command
from memfiles.enforce.cues import Cue
from memfiles.enforce.cues.table import NoteCue
from memfiles.enforce.guard import Guard
from memfiles.notes.markdown import sections
from memfiles.notes.note import RULE_KINDS, Note
from memfiles.push.lines import Lines
from memfiles.push.templates import Templates, render_message, with_fallback
from memfiles.repo import programs
from memfiles.store.entry import Entry
from memfiles.store.loading import Deadline
from memfiles.store.snapshot import Snapshot

# A refusal is read once and acted on, so it can say much more than a line of a block.
_TOKENS = 250
MOST_REASONS = 3
_MOST_FIX_CHARACTERS = 2000
_CUES_AT_ONCE = 100


class NoteCues(NamedTuple):
    """Some notes' cues, and whether there was time for all of those notes."""

    cues: list[NoteCue]
    is_complete: bool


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
            fix_runners=_runners_in_fix(note),
            protect=note.protect,
            changes_with=note.changes_with,
            must_run=None if entry.in_pack else note.must_run,
            reason=reason(snapshot, entry),
            starts=entry.valid_from,
            ends=entry.valid_until,
            confidence=entry.confidence,
        )
        for entry, note in zip(entries, snapshot.notes(entries), strict=True)
    ]


def cues_of(snapshot: Snapshot, entries: Sequence[Entry], deadline: Deadline | None = None) -> NoteCues:
    """Return the cues of these notes. A pack's remind only where its guards count, and a team may turn all off."""
    enforced = {pin.name for pin in snapshot.pins if pin.guards}
    entries = [
        entry for entry in entries if snapshot.config.reminders and (not entry.in_pack or entry.origin in enforced)
    ]
    # Rules come first, since there may not be time for all.
    entries.sort(key=lambda entry: entry.kind not in RULE_KINDS)

    def derive(missing: list[Entry]) -> dict[Entry, object]:
        from memfiles.enforce.cues import derive  # Most runs find every note's cues in the cache.

        if deadline and deadline.out_of_time(len(missing)):
            return {}
        notes = zip(missing, snapshot.notes(missing), strict=True)
        return {entry: list(map(vars, derive.cues_of(note))) for entry, note in notes}

    derived = snapshot.cache.memo("cues", {entry: entry.key for entry in entries}, derive, batch=_CUES_AT_ONCE)
    found = []
    for entry, rows in derived.items():
        for fields in rows:
            found.append(NoteCue(snapshot.id(entry), snapshot.short_id(entry), entry.paths, Cue(**fields)))
    return NoteCues(found, is_complete=len(derived) == len(entries))


def refusal(snapshot: Snapshot, kind: str, guards: Sequence[Guard]) -> str:
    """Return what an agent is told when these guards stop a "command" or an "edit"."""
    reasons = [guard.reason for guard in guards[:MOST_REASONS]]
    return render_message(snapshot, "refusal.md.j2", reasons=reasons, kind=kind, id=guards[0].short_id)


def reason(snapshot: Snapshot, entry: Entry) -> str:
    """Return why a note's mistake is one, and the fix."""

    def render(templates: Templates) -> str:
        return Lines(snapshot, templates, template="guard.md.j2", room=_TOKENS).text(entry)

    return with_fallback(snapshot, render) or f"[{snapshot.id(entry)}]"


def _may_hold(snapshot: Snapshot, entry: Entry) -> bool:
    """Whether dates alone say when a guard holds. Guards are cached, so those are looked at when one is used."""
    return snapshot.status(entry) != "superseded" or (bool(entry.valid_until) and not entry.in_pack)


def _runners_in_fix(note: Note) -> list[str]:
    """Return the runners that a note asks for. Its guard on `pytest` must not stop the fix, `uv run pytest`.

    A fix that runs something else through one, as `npx prisma migrate dev` does, doesn't ask for that runner.
    """
    if "command" not in note.guard:
        return []
    fix = sections(note.body).get("fix") or f"{note.title}\n{note.body}"
    guard = Guard(id=note.id, short_id="", file="", paths=[], command=note.guard["command"])
    found = []
    for name in programs.RUNNER_NAMES:
        for match in re.finditer(rf"(?<![\w-]){name}(?:[\d.]*\d)?(?![\w-])([^`,;\n]*)", fix[:_MOST_FIX_CHARACTERS]):
            is_named_alone = " " in name and not match[1].strip(" .")
            run = [invocation for invocation in programs.invocations(match[0].rstrip(" .")) if invocation.through]
            if is_named_alone or command.violations([guard], run)[0]:
                found.append(name)
    return found
