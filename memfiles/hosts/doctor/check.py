"""One thing that was looked at."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from memfiles.errors import MemfilesError

OK, WARNING, BROKEN = "ok", "warning", "broken"


@dataclass(frozen=True)
class Check:
    """`status` is `ok`, `warning` or `broken`. `host` is None for what concerns the whole clone."""

    name: str
    status: str
    message: str
    fix: str | None = None
    host: str | None = None


def gathered(name: str, checks: Iterable[Check], host: str | None = None) -> Iterator[Check]:
    """A file that can't be read is one more finding, and the other checks go on."""
    try:
        for check in checks:
            yield replace(check, host=host)
    except MemfilesError as error:
        problem, _, fix = str(error).rpartition("; ")
        yield Check(name, BROKEN, problem or fix, fix.removesuffix(" and try again") if problem else None, host)
    except OSError as error:
        yield Check(name, BROKEN, f"{error.filename}: {error.strerror}", "make it readable", host)
