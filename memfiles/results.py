"""What the API returns beside plain notes.

They are apart from `Note`, since making these classes takes 5 ms that a command which returns none would pay.
"""

from dataclasses import dataclass

from memfiles.notes.note import Note


@dataclass(frozen=True, kw_only=True)
class Hit(Note):
    """A note that a search found, and why."""

    score: float
    reasons: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Shown(Note):
    """A note, and the `commit`, `author` and `time` of its addition, where git's history has that."""

    added: dict[str, str] | None


@dataclass(frozen=True, kw_only=True)
class Written(Note):
    """A note after a write. `new` says whether its file was created, and `delivery` when agents will see it."""

    new: bool
    delivery: str
