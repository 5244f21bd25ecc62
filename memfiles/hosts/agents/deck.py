"""The notes about files, as finished lines, so that a tool's hook can push them without opening the store.

A deck holds for one version of the outline, while HEAD and the default branch stay where they are.
"""

from __future__ import annotations

import json
import os

from memfiles.hosts.agents import outline
from memfiles.push import limits
from memfiles.push.tokens import estimate
from memfiles.repo import files, patterns, state
from memfiles.repo.database import Database
from memfiles.repo.git import DEFAULT_BRANCHES
from memfiles.repo.location import Repo

# In a frame, these stand for the lines, the count of the notes left out, and each file.
LINES, OMITTED, FILES = "\1", "\2", "\3\4\5"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS cards (rank INTEGER PRIMARY KEY, tier, id, full, full_tokens, brief, brief_tokens, source);
CREATE TABLE IF NOT EXISTS patterns (pattern, rank, PRIMARY KEY (pattern, rank)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS frames (stamp PRIMARY KEY, frames)
"""
# Frames, patterns and cards in one statement, so that they come from one dealing.
_HAND = """
SELECT frames, pattern, cards.* FROM frames, patterns JOIN cards USING (rank)
WHERE stamp = ? AND pattern IN (SELECT value FROM json_each(?))
"""


def opened(repo: Repo) -> Database:
    return Database(f"{state.outline_path(repo)}.deck", _SCHEMA)


def stamp(repo: Repo, known: outline.Outline) -> str:
    head = (files.read(os.path.join(repo.git_dir, "HEAD")) or b"").decode(errors="replace").strip()
    refs = (head.removeprefix("ref: "), *DEFAULT_BRANCHES, "packed-refs", "reftable/tables.list")
    paths = [os.path.join(repo.common_dir, ref) for ref in refs]
    return f"{known.version} {head} {[os.stat(path).st_ctime_ns for path in paths if os.path.exists(path)]}"


def push(repo: Repo, known: outline.Outline, named: list[str], told: frozenset[str]) -> tuple[str, list[str]] | None:
    """The text and its ids, as `push.moments.notes` would give them. None if there is no deck to go by."""
    # Any other name has to pass the gate.
    plain = all(name.isascii() and name.translate(dict.fromkeys(b"./_-", "a")).isalnum() for name in named)
    wanted = {pattern: patterns.specificity(pattern) for name in named for pattern in known.covering(name)}
    if not plain or not (rows := opened(repo).rows(_HAND, stamp(repo, known), json.dumps(list(wanted)))):
        return None
    rows.sort(key=lambda row: (-row[3], wanted[row[1]], -row[2]), reverse=True)
    cards = [card for card in dict.fromkeys(row[4:9] for row in rows) if card[0] not in told]
    names = named[: limits.MOST_FILES]

    def framed(lines: list[str], omitted: int) -> str:
        frame: str = json.loads(rows[0][0])[len(names) - 1][bool(omitted)]
        holes = {LINES: "\n".join(lines), OMITTED: str(omitted), **dict(zip(FILES, names, strict=False))}
        return frame.translate(str.maketrans(holes))

    room, misses, chosen = limits.BUDGET - estimate(framed([""], len(cards))), 0, {}
    for at, (name, *forms) in enumerate(cards):
        if room <= 0 or misses >= limits.MOST_MISSES:
            break
        text, tokens = forms[2:] if at and len(cards) > limits.FULL_LINES else forms[:2]
        if text and tokens <= room:
            chosen[name], room, misses = text, room - tokens, 0
        else:
            misses += 1
    return framed(list(chosen.values()), len(cards) - len(chosen)), list(chosen)
