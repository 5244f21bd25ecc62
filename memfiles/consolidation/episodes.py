"""What the steps that condense sessions share: the record of what was done, and where their results go."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from memfiles.consolidation.plan import SOURCE, Plan
from memfiles.learning.drafts import Draft
from memfiles.notes.note import Content, Note
from memfiles.sessions.journal import journals
from memfiles.sessions.story import last_stretch, safe

_MOST_SOURCES = 30


class Episode(NamedTuple):
    """A session's note, with its private records if this worktree still has them."""

    note: Note
    records: Sequence[dict[str, Any]]

    def commands(self, *, failed: bool) -> list[str]:
        found = [record for record in self.records if record["event"] == "command" and record.get("text")]
        return [safe(str(record["text"])) for record in found if bool(record.get("error")) == failed]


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
