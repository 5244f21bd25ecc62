"""What a session's records add up to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memfiles.notes.prose import one_line
from memfiles.repo.regex import lazy
from memfiles.safety import gate

# A prompt with fewer words, such as "hi" or "go on", states no goal. Scripts without spaces count by length.
_GOAL_WORDS = 3
_GOAL_CHARACTERS = 12
_GREETING = lazy(r"(?i)\W*(?:hi|hello|hey|thanks|good \w+)\b(?:\W+\w+){0,4}\W*")
# These exit with an error to say "no".
_QUESTION = lazy(r"(?:git )?(?:e?grep|rg|ls|cat|find|test|diff|cmp|which|command|\[)\s")
_CHECK = lazy(r"test|build|lint|check|tsc|mypy")


@dataclass(frozen=True)
class Story:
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


def last_stretch(records: Sequence[dict[str, Any]]) -> Sequence[dict[str, Any]]:
    """A session that ended and was resumed has a story for each stretch of work."""
    worked = max((at for at, record in enumerate(records) if record["event"] != "end"), default=0)
    ended = max((at for at, record in enumerate(records[:worked]) if record["event"] == "end"), default=-1)
    return records[ended + 1 :]


def tell(records: Sequence[dict[str, Any]], earlier_goal: str = "") -> Story:
    """Prompts and commands can hold anything, so each text passes the gate."""

    def values(event: str, name: str) -> list[Any]:
        return [record[name] for record in records if record["event"] == event and record.get(name)]

    def texts(event: str, name: str) -> list[str]:
        found = [item for value in values(event, name) for item in (value if isinstance(value, list) else [value])]
        return [safe(text) for text in list(dict.fromkeys(reversed(found)))[::-1]]

    prompts = [prompt for prompt in values("prompt", "text") if _says_something(prompt)]
    goal = next(iter(values("goal", "text")[-1:] or prompts[:1]), earlier_goal)
    changed, failing = texts("edit", "files"), _failing([record for record in records if record["event"] == "command"])
    return Story(
        started=records[0]["time"],
        branch=next((record["branch"] for record in reversed(records) if record.get("branch")), None),
        goal=safe(goal),
        latest_prompt=safe(prompts[-1]) if prompts and prompts[-1] != goal else "",
        observations=texts("note", "text"),
        changed=changed,
        read=[file for file in texts("read", "files") if file not in changed],
        failing=[safe(command) for command in failing],
        pushed=texts("push", "ids"),
        summary="".join(texts("end", "summary")[-1:]),
        outcome=(values("end", "outcome") or [_outcome(records, bool(changed), bool(failing))])[-1],
    )


def safe(text: str) -> str:
    return "(withheld)" if gate.scan(text) else gate.defuse(one_line(text))


def _says_something(prompt: str) -> bool:
    long_enough = len(prompt.split()) >= _GOAL_WORDS or (not prompt.isascii() and len(prompt) >= _GOAL_CHARACTERS)
    return long_enough and not _GREETING.fullmatch(prompt[:200])


def _failing(commands: Sequence[dict[str, Any]]) -> list[str]:
    """The last command, and the last of each kind of check, if they failed. Any test run stands for the one before."""
    latest: dict[str, dict[str, Any]] = {}
    for record in commands:
        if not _QUESTION.match(record["text"].rpartition("&& ")[2]):
            check = _CHECK.search(record["text"])
            latest |= {"last": record} | ({check[0]: record} if check else {})
    return list(dict.fromkeys(record["text"] for record in reversed(latest.values()) if record.get("error")))


def _outcome(records: Sequence[dict[str, Any]], changed: bool, failing: bool) -> str:
    """Without a model or a person's word, all there is to go on is how it ended."""
    if failing:
        return "partial" if changed else "failure"
    return "success" if records[-1]["event"] == "end" else "partial"
