"""How long a caller will wait for notes that have never been read."""

import time
from collections.abc import Callable

# However slow the machine is, about this many notes are read.
_LEAST_NOTES = 100


class Pace:
    """Without `seconds`, for as long as it takes. `cut_short` says that notes were left unread."""

    def __init__(self, seconds: float | None = None, progress: Callable[[int, int], None] | None = None) -> None:
        self._deadline = None if seconds is None else time.monotonic() + seconds
        self.progress = progress or (lambda done, total: None)
        self.cut_short = False
        self._asked = 0

    def out_of_time(self, done: int = 1) -> bool:
        """`done` is the number of notes that were read since the last call."""
        self._asked += done
        self.cut_short = self._deadline is not None and self._asked > _LEAST_NOTES and time.monotonic() > self._deadline
        return self.cut_short
