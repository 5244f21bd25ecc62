"""What an agent is told when a guard or a cue objects, once the store is open to confirm that it does."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from memfiles.checks.enforced import enforced_guards
from memfiles.checks.finding import gated, name_in_diff
from memfiles.enforce import cues, from_notes, stopping
from memfiles.enforce.action import Action
from memfiles.enforce.cues import quiet
from memfiles.enforce.cues.table import Resemblance
from memfiles.enforce.from_notes import MOST_REASONS
from memfiles.enforce.guard import Guard
from memfiles.enforce.stopping import Stop
from memfiles.hosts.hook import reminders, stops
from memfiles.notes.markdown import code_span
from memfiles.push import counts
from memfiles.push.templates import render_message
from memfiles.repo import git
from memfiles.repo.location import owner_of
from memfiles.repo.text import first_few
from memfiles.store import feedback

if TYPE_CHECKING:
    from memfiles.hosts.hook.run import HookRun

_MOST_AT_TURN_END = 5


class Objections:
    """Each method that returns a text has recorded it too."""

    def __init__(self, run: HookRun) -> None:
        self._run = run
        self._pusher = run.pusher()
        self._snapshot = self._pusher.snapshot

    @cached_property
    def guards(self) -> list[Guard]:
        """The guards in force, as the notes and the code are now."""
        return enforced_guards(self._run.repo, self._snapshot, self._pusher.index.guards())

    def worth_raising(self, action: Action, ids: Collection[str]) -> list[Resemblance]:
        """Return what an action matches of these notes' cues, as the notes are now, but for the quiet ones."""
        repo = self._run.repo
        found = [match for match in self._pusher.index.cues.resemblances(action) if match.id in ids]
        if not found or not git.may_remind(repo):
            return []
        # Lines that are on the disk already would otherwise count as accepted.
        ignoring = [rewrite.file for rewrite in action.rewrites] if self._run.event.moment == "stop" else []
        quiet_keys = quiet.find(repo, [match.cue for match in found], ignoring=ignoring)
        quiet.remember(repo, quiet_keys)
        return [match for match in found if match.cue.key not in quiet_keys]

    def deny(self, action: Action, broken: Sequence[Stop]) -> str:
        """Return why guards stop a tool call."""
        guards = list({stop.guard.id: stop.guard for stop in broken}.values())
        self._count_denials(action, [guard.id for guard in guards])
        self._record_guards(broken)
        protected = [name_in_diff(stop.file) for stop in broken if stop.kind == stopping.PROTECT]
        if protected:
            reasons = [guard.reason for guard in guards[:MOST_REASONS]]
            return render_message(self._snapshot, "protected.md.j2", file=protected[0], reasons=reasons)
        return from_notes.refusal(self._snapshot, "command" if self._run.event.command else "edit", guards)

    def hold_commit(self, owed: Sequence[Stop]) -> str:
        """Return why a commit is refused, this once."""
        self._run.count(counts.REFUSED, {stop.guard.id for stop in owed})
        self._record_guards(owed)
        self._run.journal.mark_pushed([stops.heard_mark(self._run, stop) for stop in owed], self._run.event.agent)
        problems = self._problems_of_guards(owed)[:MOST_REASONS]
        return render_message(self._snapshot, "reminder.md.j2", kind="commit", problems=problems)

    def remind(self, action: Action, found: list[Resemblance]) -> str:
        """Return why a call that matches these cues is refused, this once."""
        named = _first_of_each_note(found)[:MOST_REASONS]
        # One mistake may be refused in each call of a batch, or in each of the agent's spellings.
        self._count_refusals({match.id for match in named} - reminders.unheeded(self._run))
        self._record_cues(named)
        reminders.mark_raised(self._run, action, found, {match.id for match in named})
        problems = [self._problem_of_cue(match, []) for match in named]
        kind = "command" if action.script else "edit"
        return render_message(self._snapshot, "reminder.md.j2", kind=kind, problems=problems)

    def send_back(self, broken: Sequence[Stop], found: list[Resemblance]) -> str:
        """Return what is wrong with a turn's changes, and the notes on those files that the agent hasn't had."""
        problems = self._problems_of_guards(broken)[:_MOST_AT_TURN_END]
        named = _first_of_each_note(found)[: min(MOST_REASONS, _MOST_AT_TURN_END - len(problems))]
        problems += [self._problem_of_cue(match, [other for other in found if other.id == match.id]) for match in named]
        self._count_repeats({*(stop.guard.id for stop in broken), *(match.id for match in named)})
        self._record_guards(broken)
        self._record_cues(named)
        files = list(dict.fromkeys([*(stop.file for stop in broken), *(match.file for match in named)]))
        return render_message(self._snapshot, "turn-end.md.j2", problems=problems) + self._pusher.on_files(files)

    def _problems_of_guards(self, broken: Sequence[Stop]) -> list[str]:
        by_guard: dict[tuple[str, str], list[Stop]] = {}
        for stop in broken:
            by_guard.setdefault((stop.guard.id, stop.kind), []).append(stop)
        problems = []
        for (_, kind), its_stops in by_guard.items():
            guard = its_stops[0].guard
            wanted = guard.must_run if kind == stopping.MUST_RUN else guard.changes_with
            places = self._places([(stop.file, stop.line) for stop in its_stops])
            problems.append(
                self._problem(kind, places, code_span(wanted) if wanted else "", guard.reason, guard.short_id)
            )
        return problems

    def _problem_of_cue(self, match: Resemblance, everywhere: list[Resemblance]) -> str:
        entry = self._snapshot.find(match.id)
        kind = {cues.NEW_FILE: "new file", cues.FILE: "file"}.get(match.cue.kind, "cue")
        places = self._places([(other.file, other.line) for other in everywhere])
        reason = from_notes.reason(self._snapshot, entry)
        return self._problem(kind, places, match.cue.described(code_span), reason, self._snapshot.short_id(entry))

    def _problem(self, kind: str, places: str, subject: str, reason: str, short_id: str) -> str:
        shown = gated(subject, self._snapshot.config.allow)
        variables = {"places": places, "subject": shown, "reason": reason, "id": short_id}
        return render_message(self._snapshot, "problem.md.j2", kind=kind, **variables).strip()

    def _places(self, places: list[tuple[str, int]]) -> str:
        """Return the first few files and lines. In a repo that the agent doesn't stand in, paths are whole."""
        own = owner_of(self._run.event.cwd)
        folder = "" if own and own.root == self._run.repo.root else f"{self._run.repo.root}/"
        shown = [f"{folder}{file}:{line}" if line else folder + file for file, line in dict.fromkeys(places)]
        return first_few(list(map(name_in_diff, shown)))

    def _count_denials(self, action: Action, ids: list[str]) -> None:
        """Count the guards that deny a call, unless they have denied that very call before."""
        journal = self._run.journal
        marks = {name: f"denied:{reminders.call_key(action)}:{name}" for name in ids}
        earlier = journal.marks(self._run.event.agent)
        self._count_refusals({name for name in ids if marks[name] not in earlier})
        journal.mark_pushed(set(marks.values()) - earlier, self._run.event.agent)

    def _count_refusals(self, ids: set[str]) -> None:
        self._run.count(counts.REFUSED, ids)
        self._count_repeats(ids)

    def _count_repeats(self, ids: set[str]) -> None:
        """Count those of these broken notes that the agent had been given."""
        self._run.count(counts.REPEATED, ids & self._run.journal.marks(self._run.event.agent))

    def _record_guards(self, broken: Sequence[Stop]) -> None:
        confidences = {stop.guard.id: stop.guard.confidence for stop in broken}
        if confidences and not self._run.is_probe:
            feedback.record_guards_fired(self._run.repo, confidences)
        self._record("guard", list(confidences))

    def _record_cues(self, named: list[Resemblance]) -> None:
        for match in named:
            quiet.record(self._run.repo, quiet.RAISED, match.id, match.cue.key)
        self._record("reminder", [match.id for match in named])

    def _record(self, moment: str, ids: list[str]) -> None:
        event = self._run.event
        if ids:
            self._run.journal.mark_pushed(ids, event.agent)
            why = event.command or ", ".join(edit.path for edit in event.edits) or "the turn's changes"
            self._run.record_push(moment, ids, why)


def _first_of_each_note(found: list[Resemblance]) -> list[Resemblance]:
    first: dict[str, Resemblance] = {}
    for match in found:
        first.setdefault(match.id, match)
    return list(first.values())
