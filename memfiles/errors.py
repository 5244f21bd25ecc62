"""The one family of errors. Each message is a line that names the cause and what to do about it."""


class MemfilesError(Exception):
    """A refusal. `code` is the stable name that `--json` prints."""

    code = "refused"
    exit_code = 1

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        if code:
            self.code = code


class UsageError(MemfilesError):
    """An argument that cannot mean anything."""

    code = "usage"
    exit_code = 2


class NotFoundError(MemfilesError):
    """No such note, repository, store or revision."""

    code = "not_found"


class InvalidFileError(MemfilesError):
    """A file that cannot be read. `problem` gives the cause and the fix. Line 0 is the file as a whole."""

    code = "invalid"

    def __init__(self, file: str, line: int, problem: str) -> None:
        super().__init__(f"{file}:{line}: {problem}" if line else f"{file}: {problem}")
        self.file = file
        self.line = line
        self.problem = problem


class MergeConflictError(InvalidFileError):
    """A note that a merge has left for a person to settle."""
