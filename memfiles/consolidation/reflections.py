"""A reflection on each finished week: what was done, which mistakes came back, and which notes misled."""

from collections import Counter
from datetime import date

from memfiles.consolidation.episodes import Episode, condense, episodes
from memfiles.consolidation.phrases import bullets, phrase
from memfiles.consolidation.plan import Plan
from memfiles.notes.compose import sectioned
from memfiles.notes.note import Content
from memfiles.repo import feedback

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
