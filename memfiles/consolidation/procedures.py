"""The runs of commands that several sessions have succeeded with."""

import re
from itertools import groupby

from memfiles.consolidation.episodes import condense, episodes
from memfiles.consolidation.phrases import bullets, digest, phrase
from memfiles.consolidation.plan import Plan, union
from memfiles.notes.compose import sectioned
from memfiles.notes.note import Content, Note

_FEWEST_STEPS = 2
_MOST_STEPS = 6
_MOST_PROCEDURES = 5
_COMMAND_CHARACTERS = 200
# Looking around, and what every task ends with.
_ROUTINE = re.compile(
    r"(?:git|cd|pwd|echo|ls|cat|head|tail|sed|wc|e?grep|rg|find|which|diff|sleep|memfiles)(?:\s|$)|\(withheld\)"
)


def gather_procedures(plan: Plan) -> None:
    for steps, sessions in plan.once("procedures", lambda: _recurring(plan)):
        goals = bullets(union([note.title] for note in sessions)[-3:])
        numbered = "\n".join(f"{number}. `{step}`" for number, step in enumerate(steps, 1))
        content = Content(
            kind="skill",
            title=phrase("procedure_title", first=steps[0], last=steps[-1]),
            body=sectioned({"When": f"{phrase('procedure_when')}\n{goals}", "Steps": numbered}),
        )
        reason = f"these commands worked in {len(sessions)} sessions"
        condense(plan, f"procedure-{digest(sorted(steps))}", content, sessions, reason, private=True)


def _recurring(plan: Plan) -> list[tuple[tuple[str, ...], list[Note]]]:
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
