"""What this clone has seen of how useful each note is.

A vote carries the confidence that its note had, and weighs on the ranking only while the note still has it. So
folding votes into `confidence` uses them up, and throwing that diff away brings them back.
"""

import json
import os

from memfiles.repo import files, state
from memfiles.repo.clock import utc_now
from memfiles.repo.location import Repo

_FOLDER = "feedback"
_FILE = f"{_FOLDER}/votes.jsonl"
# The share of the way to 1, or to 0, that one vote moves a note. Being misled costs more than being helped saves.
_HELPED = 0.15
_MISLED = 0.25


class Vote:
    """`by` is "guard" where the note's guard fired, and empty where someone said so."""

    def __init__(self, name: str, helped: bool, confidence: float, time: str, by: str) -> None:
        self.name, self.helped, self.confidence, self.time, self.by = name, helped, confidence, time, by


def record(repo: Repo, name: str, helped: bool, confidence: float, *, by: str = "", time: str | None = None) -> None:
    line = json.dumps([name, helped, confidence, time or utc_now(), by])
    files.append(os.path.join(state.private_dir_for_writing(repo), _FILE), f"\n{line}")


def votes(repo: Repo) -> dict[str, list[Vote]]:
    """By note id, oldest first."""
    paths = [os.path.join(state.private_dir(repo), _FILE), *map(repo.path, state.waiting_files(repo, _FOLDER))]
    found: dict[str, list[Vote]] = {}
    for line in b"\n".join(files.read(path) or b"" for path in paths).splitlines():
        try:
            name, helped, confidence, time, by = json.loads(line)
            found.setdefault(name, []).append(Vote(name, bool(helped), float(confidence), str(time), str(by)))
        except (ValueError, TypeError):  # A crash left the line unfinished.
            continue
    return {name: sorted(cast, key=lambda vote: vote.time) for name, cast in found.items()}


def pending(cast: list[Vote], confidence: float) -> list[Vote]:
    """The votes that a note's confidence doesn't reflect yet."""
    folded = max((at for at, vote in enumerate(cast) if vote.confidence != confidence), default=-1)
    return cast[folded + 1 :]


def folded(cast: list[Vote], confidence: float) -> float:
    """The confidence that the pending votes call for."""
    for vote in pending(cast, confidence):
        confidence += _HELPED * (1 - confidence) if vote.helped else -_MISLED * confidence
    return round(confidence, 2)
