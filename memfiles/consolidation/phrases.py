"""The words that consolidation puts in a note, from `templates/consolidate.toml`."""

import hashlib
import tomllib
from collections.abc import Iterable, Sequence

from memfiles.push.templates import shipped


def phrase(name: str, **values: object) -> str:
    return str(tomllib.loads(shipped("consolidate.toml"))[name]).format(**values)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def digest(parts: Iterable[str]) -> str:
    """A short key that stays the same for the same lesson."""
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:10]
