"""Trying notes out: which would stop a command or some code, and what one note stops."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memfiles.checks.enforced import enforced_guards, is_trusted
from memfiles.checks.finding import gated
from memfiles.enforce import cues, stopping
from memfiles.enforce.action import Action, Rewrite, text_on_disk
from memfiles.enforce.cues import Cue, quiet
from memfiles.enforce.cues.table import CueTable, pack
from memfiles.enforce.from_notes import cues_of, guards_of
from memfiles.notes.markdown import code_span
from memfiles.notes.note import RULE_KINDS, Note, guards_by_kind
from memfiles.repo import git
from memfiles.repo.location import Repo
from memfiles.repo.script import Script
from memfiles.repo.text import first_few
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

_WHY_QUIET = {quiet.COMMON: "much of the code has it", quiet.OVERRIDDEN: "agents here kept overriding it"}
_VERBS = {cues.COMMAND: "runs", cues.CODE: "writes", cues.NAME: "uses", cues.FILE: "edits"}


@dataclass(frozen=True, kw_only=True)
class Stopping(Note):
    """A note that would stop an action. `stops` names the guard or the cue."""

    stops: str


def tried_action(repo: Repo, command: str | None, files: Sequence[str], code: str) -> Action:
    """Return the action of running a command at the root, or of adding some code at the end of these files."""
    texts = {file: text_on_disk(repo, file) or "" for file in files}
    rewrites = [Rewrite(file, text, f"{text}\n{code}") for file, text in texts.items()]
    return Action(repo, Script(command, repo.root) if command else None, rewrites)


def stopping_notes(snapshot: Snapshot, action: Action) -> list[Stopping]:
    """Return the notes that would stop an agent's action: first by a guard, and then by a reminder."""
    repo = action.repo
    guards = enforced_guards(repo, snapshot, [guard for guard in guards_of(snapshot) if guard.in_force(snapshot.now)])
    by_id: dict[str, str] = {}
    for stop in stopping.stops(guards, action)[0]:
        subject = stop.file if stop.kind == stopping.PROTECT else getattr(stop.guard, stop.kind)
        by_id.setdefault(stop.guard.id, f"Denied by its {stop.kind} guard, on {_shown(subject)}.")
    found = CueTable(pack(cues_of(snapshot, snapshot.knowledge).cues)).resemblances(action)
    if found and git.may_remind(repo):
        quiet_keys = quiet.find(repo, [match.cue for match in found])
        for match in found:
            if match.cue.key not in quiet_keys:
                by_id.setdefault(match.id, f"Refused once, by its cue {_cue_text(match.cue)}.")
    return [Stopping(**vars(snapshot.note(snapshot.find(name))), stops=text) for name, text in by_id.items()]


def what_it_stops(repo: Repo, snapshot: Snapshot, entry: Entry) -> str:
    """Return a line on what a note stops, or on how to make it stop something. A plain fact gets none."""
    note = snapshot.note(entry)
    if note.status not in ("active", "scheduled"):
        return ""
    found = [item.cue for item in cues_of(snapshot, [entry]).cues]
    quiet_keys = quiet.find(repo, found) if found else {}
    live = [cue for cue in found if cue.key not in quiet_keys and cue.kind != cues.NEW_FILE]
    said = list(_what_guards_stop(repo, snapshot, entry))
    if live and not git.may_remind(repo):
        said.append("Reminders are off for you, by `git config memfiles.reminders`.")
    elif live:
        said.append(f"It stops an agent once if it {_acts(live)}.")
    if said or note.kind not in RULE_KINDS:
        return " ".join(said)
    if note.remind is False or not snapshot.config.reminders:
        return f"It stops nothing, since {'it has `remind: false`' if note.remind is False else 'reminders are off'}."
    if entry.in_pack:
        return "It stops nothing, unless it names a mistake and its pack's entry has `guards: true`."
    cause = "it names no command or code as the mistake"
    for cue in found[::-1]:
        cause = f"{_cue_text(cue)} is no cue: {_WHY_QUIET[quiet_keys[cue.key]]}" if cue.key in quiet_keys else cause
    fix = f'memfiles edit {snapshot.short_id(entry)} --remind "TEXT"'
    return f"It stops nothing, since {cause}. To name what it should stop, run `{fix}`."


def _what_guards_stop(repo: Repo, snapshot: Snapshot, entry: Entry) -> Iterator[str]:
    note = snapshot.note(entry)
    if entry.in_pack and not any(pin.guards and pin.name == entry.origin for pin in snapshot.pins):
        return
    where = first_few([_shown(path) for path in note.paths]) or "any file"
    for kind, value in guards_by_kind(note).items():
        if kind == stopping.COMMAND:
            yield f"It denies a command that starts with a match of {_shown(value)}."
        elif kind == stopping.CODE:
            yield f"It denies an added line that matches {_shown(value)}."
        elif kind == stopping.PROTECT:
            yield f"It denies an agent's edit of {where}, but for files that are new on the branch."
        elif kind == stopping.CHANGES_WITH:
            yield f"It objects when {where} changes and {_shown(value)} doesn't."
        elif entry.in_pack:
            yield "Its `must_run` has no effect, since it is a pack's."
        elif not is_trusted(repo, entry.file):
            yield "Its `must_run` has no effect here until it is on the default branch."
        else:
            yield f"It holds back an agent that has changed {where} and not run {_shown(value)} since."


def _acts(found: list[Cue]) -> str:
    """Return what an agent does that matches these cues, as in "runs `a` or writes `b`, `c`"."""
    anywhere = {cue.text for cue in found if not cue.near}
    found = [cue for cue in found if not cue.near or cue.text not in anywhere]
    by_text: dict[str, str] = {}
    for cue in sorted(found, key=lambda cue: list(_VERBS).index(cue.kind)):
        by_text.setdefault(_cue_text(cue), _VERBS[cue.kind])
    verbs = dict.fromkeys(by_text.values())
    return " or ".join(f"{verb} {first_few([text for text in by_text if by_text[text] == verb])}" for verb in verbs)


def _cue_text(cue: Cue) -> str:
    return gated(cue.described(code_span))


def _shown(text: str) -> str:
    return gated(code_span(text))
