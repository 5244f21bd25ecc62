"""The lines that a range adds and that resemble a past mistake. That is information for a reviewer, and no finding."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from memfiles.checks.finding import gated, name_in_diff
from memfiles.enforce.action import Action, Rewrite, text_on_disk, texts_at
from memfiles.enforce.cues import quiet
from memfiles.enforce.cues.table import CueTable, pack
from memfiles.enforce.from_notes import cues_of
from memfiles.notes.markdown import code_span
from memfiles.repo.location import Repo
from memfiles.store.snapshot import Snapshot

_MOST_FILES = 1000


@dataclass(frozen=True)
class Resembling:
    """An added line that matches the `cue` of the note with this id and title."""

    id: str
    title: str
    file: str
    line: int
    cue: str


def added_lines(
    repo: Repo, notes: Snapshot, files: Sequence[str], old: str | None, new: str | None
) -> list[Resembling]:
    """Return the matches in these files between two commits. Without `new`, that is the work tree."""
    shared = [entry for entry in notes.knowledge if not notes.is_private(entry)]
    table = CueTable(pack(cues_of(notes, shared).cues if files else ()))
    if not table:
        return []
    names = [file for file in files if not os.path.islink(repo.path(file))][:_MOST_FILES]
    before = texts_at(repo, old, names)
    after = texts_at(repo, new, names) if new else {file: text_on_disk(repo, file) or "" for file in names}
    rewrites = [Rewrite(file, before[file], after[file]) for file in names if file in before and file in after]
    found = [match for match in table.resemblances(Action(repo, rewrites=rewrites)) if match.line]
    quiet_keys = quiet.find(repo, [match.cue for match in found], ignoring=names)
    by_place: dict[tuple[str, int, str], Resembling] = {}
    for match in found:
        if quiet_keys.get(match.cue.key) != quiet.COMMON:
            title = notes.note(notes.find(match.id)).title
            cue = gated(match.cue.described(code_span))
            item = Resembling(name_in_diff(match.id), title, name_in_diff(match.file), match.line, cue)
            by_place.setdefault((match.file, match.line, match.id), item)
    return [by_place[place] for place in sorted(by_place)]
