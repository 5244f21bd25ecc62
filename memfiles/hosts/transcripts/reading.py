"""Recognising a transcript by its content, and streaming it."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from memfiles.errors import InvalidFileError
from memfiles.hosts.transcripts import claude, codex, copilot, gemini
from memfiles.hosts.transcripts.step import Calls, Row, Step

# Each has `find` (the files that may be about these work trees), `folder` (where the session ran, or None for a row
# that doesn't show the file to be this host's) and `steps`.
HOSTS: dict[str, Any] = {"claude": claude, "codex": codex, "gemini": gemini, "copilot": copilot}

# A longer row is a picture or a dump, and is passed over without being held.
_ROW_CHARACTERS = 4 * 1024 * 1024
_HEAD_ROWS = 500
_UNDECODED = re.compile(r"[\udc80-\udcff]")
# From push.md.j2. What an agent does after that push, it has from a note.
_OUR_PUSH = "memory has corrections that match this failure"


class Transcript(NamedTuple):
    path: str
    host: str
    folder: str


def recognise(path: str, roots: Sequence[str]) -> Transcript:
    for _, row in islice(_rows(path), _HEAD_ROWS):
        for name, host in HOSTS.items():
            if (folder := host.folder(row, path, roots)) is not None:
                return Transcript(path, name, folder)
    problem = "this is no transcript of Claude Code, Codex, Gemini CLI or Copilot CLI; name a session's .jsonl file"
    raise InvalidFileError(path, 1, problem)


def steps(transcript: Transcript, warn: Callable[[str], None]) -> Iterator[Step]:
    calls, warned = Calls(), False
    for number, (line, row) in enumerate(_rows(transcript.path), 1):
        if line.isspace():
            continue
        problem = "this is not a JSON object; such rows are skipped until they are mended"
        if not line.isascii() and _UNDECODED.search(line):
            row, problem = {}, "this is not UTF-8 text, and such rows are skipped; save the file as UTF-8"
        if not row and line.endswith("\n") and not warned:
            warn(f"{transcript.path}:{number}: {problem}")
            warned = True
        yield from (step for step in HOSTS[transcript.host].steps(row, calls) if step.kind)
        if not row or _OUR_PUSH in line:
            yield Step("unknown")


def _rows(path: str) -> Iterator[tuple[str, Row]]:
    """A row that can't be read is empty. The last one may still be being written."""
    if not os.path.isfile(path):
        cause = "this is not a plain file" if os.path.exists(path) else "there is no such file"
        raise InvalidFileError(path, 0, f"{cause}; name a session's .jsonl file")
    try:
        with open(path, "rb") as start:
            encoding = json.detect_encoding(start.read(4))
        with open(path, encoding=encoding, errors="surrogateescape" if "utf-8" in encoding else "replace") as file:
            while line := file.readline(_ROW_CHARACTERS):
                rest = line
                while len(rest) == _ROW_CHARACTERS and not rest.endswith("\n"):
                    rest = file.readline(_ROW_CHARACTERS)
                yield line, _parsed(line)
    except OSError as error:
        raise InvalidFileError(path, 1, f"{error.strerror}; make the file readable") from None


def _parsed(line: str) -> Row:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}
