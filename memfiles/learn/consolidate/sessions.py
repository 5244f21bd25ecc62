"""What the steps that condense sessions share: the record of what was done, and where their results go."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby
from typing import Any, NamedTuple

from memfiles.learn.consolidate.nearness import Nearness
from memfiles.learn.consolidate.plan import SOURCE, Plan, bullets, digest, phrase, union
from memfiles.notes import compare
from memfiles.notes.compare import TWIN_OVERLAP, overlap
from memfiles.notes.compose import sectioned
from memfiles.notes.markdown import sections
from memfiles.notes.note import Content, Note
from memfiles.notes.prose import statements
from memfiles.push.journal import journals
from memfiles.push.session_summary import gated_line, last_stretch
from memfiles.store import feedback
from memfiles.store.drafts import Draft

_MOST_SOURCES = 30


class Episode(NamedTuple):
    """A session's note, with its private records if this worktree still has them."""

    note: Note
    records: Sequence[dict[str, Any]]

    def commands(self, *, failed: bool) -> list[str]:
        found = [record for record in self.records if record["event"] == "command" and record.get("text")]
        return [gated_line(str(record["text"])) for record in found if bool(record.get("error")) == failed]


def episodes(plan: Plan) -> list[Episode]:
    """Oldest first."""

    def read() -> list[Episode]:
        stretches = (last_stretch(journal.records()) for _, journal in journals(plan.store.repo))
        started = {stretch[0]["time"]: stretch for stretch in stretches if stretch}
        return [Episode(note, started.pop(note.created, ())) for note in plan.live("session")]

    return plan.once("episodes", read)


def condense(plan: Plan, key: str, content: Content, sources: Sequence[Note], reason: str, *, private: bool) -> None:
    """A shared note if all that it draws on is shared, and else a draft. No key is condensed twice."""
    source = f"{SOURCE}:{key}"
    if source in plan.once("sources", lambda: {note.source for note in plan.before.values()}):
        return
    links = {"derived_from": tuple(note.id for note in sources[-_MOST_SOURCES:])}
    content = replace(content, created=plan.snapshot.now, source=source, links=links)
    if private or any(note.origin != "repo" for note in sources):
        plan.drafts[source] = (Draft(source, content), reason)
    elif not any(write.note.source == source for write in plan.writes.values()):
        plan.commit(plan.prepared(f"write {key}", lambda: [plan.added(content, "repo", source, reason)]), sources)


# What several sessions have each found out.


_LATEST_SESSIONS = 500
_FEWEST_WORDS = 4
# The share of their words that two tellings of one fact have in common.
_SAME_FACT = 0.6
# What was done, or is left to do, is no fact about the project.
_PROGRESS = re.compile(r"(?i)(?:\w{2,}ed|ran|made|wrote|built|still failing|next|todo|done)\b|\(withheld\)")


def gather_facts(plan: Plan) -> None:
    for group in plan.once("facts", lambda: _recurring_findings(plan)):
        sessions = [plan.notes[name] for name in union([told.file] for told in group)]
        title, *others = union([told.title.removesuffix(".")] for told in group)
        body = f"{phrase('fact', count=len(sessions))}\n{bullets(others[:3])}"
        key, reason = f"fact-{digest(compare.words(title))}", f"{len(sessions)} sessions found it"
        condense(plan, key, Content(kind="memory", title=title, body=body), sessions, reason, private=False)


def _recurring_findings(plan: Plan) -> list[list[Note]]:
    """Each telling is a note of one sentence, whose `file` is its session's id."""
    told = [
        replace(note, id=f"{note.id} {at}", file=note.id, title=sentence, body="", origin="")
        for note, _ in episodes(plan)[-_LATEST_SESSIONS:]
        for at, sentence in enumerate(_findings(note))
    ]
    by_id = {note.id: note for note in told}
    firsts: dict[str, str] = {}
    for old, new, _ in reversed(Nearness(told).pairs):
        first, note = by_id[firsts.get(old, old)], by_id[new]
        if overlap(compare.gist(first.title), compare.gist(note.title)) >= _SAME_FACT and not compare.differ(
            first, note
        ):
            firsts.setdefault(new, first.id)
    groups: dict[str, list[Note]] = {}
    for name, start in firsts.items():
        groups.setdefault(start, [by_id[start]]).append(by_id[name])
    found = [group for group in groups.values() if len({note.file for note in group}) > 1]
    # A note that has ended counts too: a person has judged that fact already.
    known = [compare.gist(note.title) for note in plan.before.values() if found and note.kind != "session"]
    return [group for group in found if all(overlap(compare.gist(group[0].title), k) < TWIN_OVERLAP for k in known)]


def _findings(session: Note) -> Iterator[str]:
    parts = sections(session.body)
    for sentence in statements(parts.get("observations", "")) + statements(parts[""]):
        if len(compare.words(sentence)) >= _FEWEST_WORDS and not _PROGRESS.match(sentence):
            yield sentence


# The runs of commands that several sessions have succeeded with.


_FEWEST_STEPS = 2
_MOST_STEPS = 6
_MOST_PROCEDURES = 5
_COMMAND_CHARACTERS = 200
# Looking around, and what every task ends with.
_ROUTINE = re.compile(
    r"(?:git|cd|pwd|echo|ls|cat|head|tail|sed|wc|e?grep|rg|find|which|diff|sleep|memfiles)(?:\s|$)|\(withheld\)"
)


def gather_procedures(plan: Plan) -> None:
    for steps, sessions in plan.once("procedures", lambda: _recurring_commands(plan)):
        goals = bullets(union([note.title] for note in sessions)[-3:])
        numbered = "\n".join(f"{number}. `{step}`" for number, step in enumerate(steps, 1))
        content = Content(
            kind="skill",
            title=phrase("procedure_title", first=steps[0], last=steps[-1]),
            body=sectioned({"When": f"{phrase('procedure_when')}\n{goals}", "Steps": numbered}),
        )
        reason = f"these commands worked in {len(sessions)} sessions"
        condense(plan, f"procedure-{digest(sorted(steps))}", content, sessions, reason, private=True)


def _recurring_commands(plan: Plan) -> list[tuple[tuple[str, ...], list[Note]]]:
    """The longest first. No command is in two of them."""
    runs: dict[tuple[str, ...], dict[str, Note]] = {}
    for episode in episodes(plan):
        worked = episode.commands(failed=False) if episode.note.outcome == "success" else []
        steps = [command for command, _ in groupby(filter(_is_step, worked))]
        for start in range(len(steps)):
            for end in range(start + _FEWEST_STEPS, min(start + _MOST_STEPS, len(steps)) + 1):
                if len(set(steps[start:end])) == end - start:
                    runs.setdefault(tuple(steps[start:end]), {})[episode.note.id] = episode.note
    found: list[tuple[tuple[str, ...], list[Note]]] = []
    for run in sorted((run for run in runs if len(runs[run]) > 1), key=lambda run: (-len(run), -len(runs[run]))):
        if len(found) < _MOST_PROCEDURES and all(set(run).isdisjoint(taken) for taken, _ in found):
            found.append((run, list(runs[run].values())))
    return found


def _is_step(command: str) -> bool:
    return len(command) <= _COMMAND_CHARACTERS and "`" not in command and not _ROUTINE.match(command.split("&& ")[-1])


# A reflection on each finished week: what was done, which mistakes came back, and which notes misled.


# A store with years of sessions would otherwise get a hundred reflections at once.
_LATEST_WEEKS = 8
_MOST_LINES = 15


def reflect(plan: Plan) -> None:
    weeks: dict[str, list[Episode]] = {}
    for episode in episodes(plan):
        if episode.note.created and (week := _week(episode.note.created)) < _week(plan.snapshot.now):
            weeks.setdefault(week, []).append(episode)
    votes = plan.once("votes", lambda: feedback.votes(plan.store.repo))
    for week, held in list(weeks.items())[-_LATEST_WEEKS:]:
        sessions = [episode.note for episode in held]
        cast = [(name, vote) for name, given in votes.items() for vote in given if _week(vote.time) == week]
        misled = _counted(plan, Counter(name for name, vote in cast if not vote.helped))
        # A guard's firing is both a vote and a push, and either record may be missing.
        recalled = Counter(name for name, vote in cast if vote.by == "guard") | Counter(_recalled(held))
        failed = Counter(command for episode in held for command in dict.fromkeys(episode.commands(failed=True)))
        again = _counted(plan, recalled)
        again += [phrase("failed", command=text[:120].replace("`", ""), count=n) for text, n in failed.items() if n > 1]
        done = [note.title + f" ({note.outcome})" * bool(note.outcome) for note in sessions]
        lists = {phrase("done"): done, phrase("came_back"): again, phrase("misled"): misled}
        body = sectioned({heading: bullets(_first(lines)) for heading, lines in lists.items()})
        content = Content(kind="reflection", title=phrase("week", week=week), body=body)
        reason = f"the week is over, and had {len(sessions)} session{'s' * (len(sessions) > 1)}"
        condense(plan, f"week-{week}", content, sessions, reason, private=bool(again or misled))


def _recalled(held: list[Episode]) -> list[str]:
    """The notes that were pushed because a tool failed, or that stopped it."""
    records = (record for episode in held for record in episode.records)
    return [str(name) for r in records if r.get("moment") in ("failure", "guard") for name in r.get("ids") or ()]


def _counted(plan: Plan, counts: Counter[str]) -> list[str]:
    found = [(note, count) for name, count in counts.most_common() if (note := plan.named(name))]
    return [phrase("note", title=note.title.removesuffix("."), id=note.id, count=count) for note, count in found]


def _first(lines: list[str]) -> list[str]:
    return lines[:_MOST_LINES] + [phrase("more", count=len(lines) - _MOST_LINES)] * (len(lines) > _MOST_LINES)


def _week(time: str) -> str:
    """The ISO week, in UTC."""
    try:
        year, week, _ = date.fromisoformat(time[:10]).isocalendar()
    except ValueError:  # A vote's time is whatever its line held.
        return ""
    return f"{year:04}-W{week:02}"
