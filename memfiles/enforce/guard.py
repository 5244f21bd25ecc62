"""A note's guard, with all that is needed to enforce it."""

from memfiles.repo import patterns


class Guard:
    """`reason` is the finished text that tells why the mistake is one, and the fix. Its fields are plain JSON."""

    def __init__(
        self,
        *,
        id: str,
        short_id: str,
        file: str,
        paths: list[str],
        code: str | None,
        command: str | None,
        reason: str,
        starts: str | None,
        ends: str | None,
        confidence: float = 1.0,
    ) -> None:
        self.id = id
        self.short_id = short_id
        self.file = file
        self.paths = paths
        self.code = code
        self.command = command
        self.reason = reason
        self.starts = starts
        self.ends = ends
        self.confidence = confidence

    def too_slow(self) -> str:
        """Return the message for a pattern that ran out of time."""
        return f"the guard of {self.id} ran out of time, so it stopped nothing; simplify its pattern"

    def in_force(self, now: str) -> bool:
        return (self.starts or "") <= now and not (self.ends and self.ends <= now)

    def covers(self, file: str) -> bool:
        """Whether the note's `paths` cover a file. Having none covers all."""
        return not self.paths or any(patterns.covers(pattern, file) for pattern in self.paths)

    def excuses(self, line: str) -> bool:
        """Whether the line says `memfiles: allow ID`, with this note's id among any others."""
        named = line.partition("memfiles:")[2].lstrip()
        words = {word.strip("[]().;:'\"`") for word in named.replace(",", " ").replace("*/", " ").split()}
        return named.startswith("allow") and not words.isdisjoint((self.id, self.short_id))
