"""Holding a shell command against the command guards."""

from memfiles.enforce.guard import Guard
from memfiles.repo import shell, timed

_SPECIAL = frozenset("\\.^$*+?{}[]()|")
_CHAINING = (r"\|", "[|]", "&&")


def violations(guards: list[Guard], script: str) -> tuple[list[Guard], list[Guard]]:
    """Return the guards that a script breaks, and those that ran out of time and so stopped nothing."""
    commands = shell.commands(script)
    simple = [" ".join(command.words) for command in commands]
    whole_lines = [command.rest for command in commands]
    matcher = timed.Matcher()
    found = []
    slow = []
    for guard in guards:
        if not guard.command:
            continue
        # Only a pattern that speaks of pipes or chains may look past the end of a simple command.
        is_chained = any(operator in guard.command for operator in _CHAINING)
        texts = simple + whole_lines if is_chained else simple
        start = _literal_start(guard.command)
        try:
            if matcher.matching(guard.command, [text for text in texts if text.startswith(start)], anchored=True):
                found.append(guard)
        except timed.TooSlowError:
            slow.append(guard)
    return found, slow


def _literal_start(pattern: str) -> str:
    """Return what every match begins with. That saves compiling each guard for each command."""
    pattern = pattern.removeprefix("^").removeprefix(r"\b")
    # With these, counting parentheses can't tell whether a `|` is inside a group.
    hides_groups = "\\(" in pattern or "[" in pattern
    depth = 0
    for char in pattern:
        if char == "(":
            depth += 1
        elif char == ")":
            depth -= 1
        elif char == "|" and (depth <= 0 or hides_groups):
            return ""
    end = next((at for at, char in enumerate(pattern) if char in _SPECIAL), len(pattern))
    last_is_optional = pattern[end : end + 1] in ("*", "?", "{")
    return pattern[:end][:-1] if last_is_optional else pattern[:end]
