"""What a session's records add up to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memfiles.notes.gate import scan
from memfiles.notes.prose import one_line
from memfiles.repo import shell

Records = Sequence[dict[str, Any]]

# A prompt with fewer words, such as "hi" or "go on", states no goal. Scripts without spaces count by length.
_GOAL_WORDS = 3
_GOAL_CHARACTERS = 12
_GREETING = re.compile(r"(?i)\W*(?:hi|hello|hey|thanks|good \w+)\b(?:\W+\w+){0,4}\W*")
# These exit with an error to say "no", and so do the subcommands of git that have their names.
_QUESTIONS = ("grep", "egrep", "rg", "ls", "cat", "find", "test", "diff", "cmp", "which", "command", "[")
_CHECK = re.compile(r"test|build|lint|check|tsc|mypy")


@dataclass(frozen=True)
class SessionSummary:
    """Lists are oldest first, and have no repeats. `failing` are the commands that have not worked since."""

    started: str
    branch: str | None
    goal: str
    latest_prompt: str
    observations: list[str]
    changed: list[str]
    read: list[str]
    failing: list[str]
    pushed: list[str]
    summary: str
    outcome: str


def last_stretch(records: Records) -> Records:
    """Return the records since the session was last resumed after an end."""
    last_work = max((at for at, record in enumerate(records) if record["event"] != "end"), default=0)
    last_end = max((at for at, record in enumerate(records[:last_work]) if record["event"] == "end"), default=-1)
    return records[last_end + 1 :]


def summarize(records: Records, earlier_goal: str = "") -> SessionSummary:
    """Sum up one or more records. Prompts and commands can hold anything, so each text passes the gate."""
    prompts = [prompt for prompt in _values(records, "prompt", "text") if _states_a_goal(prompt)]
    goals = _values(records, "goal", "text")[-1:] or prompts[:1] or [earlier_goal]
    later_prompts = [prompt for prompt in prompts[-1:] if prompt != goals[0]]
    branches = [record["branch"] for record in records if record.get("branch")]
    changed = _texts(records, "edit", "files")
    failing = _failing(records)
    outcomes = _values(records, "end", "outcome") or [_outcome(records, bool(changed), bool(failing))]
    return SessionSummary(
        started=records[0]["time"],
        branch=branches[-1] if branches else None,
        goal=gated_line(goals[0]),
        latest_prompt=gated_line("".join(later_prompts)),
        observations=_texts(records, "note", "text"),
        changed=changed,
        read=[file for file in _texts(records, "read", "files") if file not in changed],
        failing=[gated_line(command) for command in failing],
        pushed=_texts(records, "push", "ids"),
        summary="".join(_texts(records, "end", "summary")[-1:]),
        outcome=outcomes[-1],
    )


def _values(records: Records, event: str, field: str) -> list[Any]:
    """Return a field of each record of one event, where it is set."""
    return [record[field] for record in records if record["event"] == event and record.get(field)]


def _texts(records: Records, event: str, field: str) -> list[str]:
    """Return the texts in a field of one event, gated, and each in the place where it last came."""
    found = []
    for value in _values(records, event, field):
        found += value if isinstance(value, list) else [value]
    newest_first = dict.fromkeys(reversed(found))
    return [gated_line(text) for text in reversed(newest_first)]


def gated_line(text: str) -> str:
    """Return a recorded text as an agent may get it."""
    return "(withheld)" if scan.scan(text) else scan.defuse(one_line(text))


def _states_a_goal(prompt: str) -> bool:
    long_enough = len(prompt.split()) >= _GOAL_WORDS or (not prompt.isascii() and len(prompt) >= _GOAL_CHARACTERS)
    return long_enough and not _GREETING.fullmatch(prompt[:200])


def _failing(records: Records) -> list[str]:
    """Return the last command, and the last of each kind of check, if they failed."""
    latest: dict[str, dict[str, Any]] = {}
    for record in records:
        if record["event"] != "command" or _is_question(record["text"]):
            continue
        latest["last"] = record
        # Any test run stands for the one before.
        check = _CHECK.search(record["text"])
        if check:
            latest[check[0]] = record
    return list(dict.fromkeys(record["text"] for record in reversed(latest.values()) if record.get("error")))


def _is_question(script: str) -> bool:
    """Whether a script's last pipeline starts with a program that only looks."""
    starts = [command.words for command in shell.simple_commands(script) if not command.is_piped]
    if not starts:
        return False
    words = starts[-1][1:] if starts[-1][0] == "git" else starts[-1]
    return len(words) > 1 and words[0] in _QUESTIONS


def _outcome(records: Records, changed: bool, failing: bool) -> str:
    """Guess the outcome from how the session ended, for want of a person's word."""
    if failing:
        return "partial" if changed else "failure"
    return "success" if records[-1]["event"] == "end" else "partial"
