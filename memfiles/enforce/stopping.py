"""Holding an action against the guards that can stop it: `command`, `code` and `protect`."""

from memfiles.enforce import code, command, file_guards
from memfiles.enforce.action import Action
from memfiles.enforce.guard import Guard

COMMAND = "command"
CODE = "code"
PROTECT = "protect"
CHANGES_WITH = "changes_with"
MUST_RUN = "must_run"


class Stop:
    """A guard that is broken, by the kind of it, and where. A command has no `file`, and a whole file has no `line`."""

    def __init__(self, kind: str, guard: Guard, file: str = "", line: int = 0) -> None:
        self.kind = kind
        self.guard = guard
        self.file = file
        self.line = line


def stops(guards: list[Guard], action: Action) -> tuple[list[Stop], list[Guard]]:
    """Return the guards that an action breaks, and those that ran out of time and so stopped nothing."""
    found = []
    slow: list[Guard] = []
    if action.script and any(guard.command for guard in guards):
        broken, slow = command.violations(guards, action.invocations)
        found += [Stop(COMMAND, guard) for guard in broken]
    if any(guard.code for guard in guards) and action.rewrites:
        lines, slow = code.violations(guards, action.hunks)
        found += [Stop(CODE, guard, file, number) for guard, (file, number, _) in lines]
    if any(guard.protect for guard in guards):
        found += [
            Stop(PROTECT, guard, file) for guard, file in file_guards.protected(action.repo, guards, action.files)
        ]
    return found, slow
