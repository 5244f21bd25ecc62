"""Holding a shell command against the command guards."""

from memfiles.enforce.guard import Guard
from memfiles.repo import shell, timed

_SPECIAL = frozenset("\\.^$*+?{}[]()|")


def violations(guards: list[Guard], script: str) -> tuple[list[Guard], list[Guard]]:
    """The guards that it breaks, and those that ran out of time and so stopped nothing."""
    found, slow = [], []
    commands = shell.commands(script)
    simple = [" ".join(command.words) for command in commands]
    for guard in guards:
        pattern = guard.command or ""
        # Only a pattern that speaks of pipes or chains may look past the end of a simple command.
        chained = any(operator in pattern for operator in (r"\|", "[|]", "&&"))
        texts = [*simple, *(command.rest for command in commands if chained)]
        start = _literal_start(pattern)
        try:
            if pattern and timed.matching(pattern, [text for text in texts if text.startswith(start)], anchored=True):
                found.append(guard)
        except TimeoutError:
            slow.append(guard)
    return found, slow


def _literal_start(pattern: str) -> str:
    """What every match begins with. It saves compiling each guard for each command."""
    pattern = pattern.removeprefix("^").removeprefix(r"\b")
    depth = 0
    for char in pattern:
        depth += (char == "(") - (char == ")")
        if char == "|" and (depth <= 0 or "\\(" in pattern or "[" in pattern):
            return ""
    end = next((at for at, char in enumerate(pattern) if char in _SPECIAL), len(pattern))
    return pattern[: max(end - (pattern[end : end + 1] in ("*", "?", "{")), 0)]
