"""Plain data in a cache file, in the form that Python loads fastest."""

from __future__ import annotations

import marshal
import os
import zlib

from memfiles.errors import MemfilesError
from memfiles.repo import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def load_marshal_file(path: str) -> Any:
    """None if the file is missing, damaged, or was saved as another."""
    try:
        saved = memoryview(files.read(path) or b"")
        return marshal.loads(saved[4:]) if _seal(path, saved[4:]) == saved[:4] else None
    except (OSError, ValueError, EOFError, TypeError):
        return None


def save_marshal_file(path: str, data: Any) -> None:
    saved = marshal.dumps(data)
    try:  # noqa: SIM105 - contextlib is too slow an import for a hook
        files.write(path, _seal(path, saved) + saved)
    except MemfilesError:  # A read-only cache only makes the next run slower.
        pass


def _seal(path: str, saved: bytes | memoryview) -> bytes:
    """It covers the names of the file and its folder, which say what the data is and which build made it."""
    return zlib.crc32(saved, zlib.crc32(os.fsencode("/".join(path.split(os.sep)[-2:])))).to_bytes(4)
