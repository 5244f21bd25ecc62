"""Plain data in a cache file, in the form that Python loads fastest."""

from __future__ import annotations

import marshal
import zlib

from memfiles.errors import MemfilesError
from memfiles.repo import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load(path: str) -> Any:
    """None if the file is missing or damaged."""
    try:
        saved = memoryview(files.read(path) or b"")
        return marshal.loads(saved[4:]) if zlib.crc32(saved[4:]).to_bytes(4) == saved[:4] else None
    except (OSError, ValueError, EOFError, TypeError):
        return None


def save(path: str, data: Any) -> None:
    saved = marshal.dumps(data)
    try:  # noqa: SIM105 - contextlib is too slow an import for a hook
        files.write(path, zlib.crc32(saved).to_bytes(4) + saved)
    except MemfilesError:  # A read-only cache only makes the next run slower.
        pass
