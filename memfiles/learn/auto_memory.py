"""The lessons that Claude Code has kept for itself in its auto-memory, where no teammate sees them."""

import os
import re
from collections.abc import Iterator
from glob import escape, glob

from memfiles.errors import InvalidFileError
from memfiles.hosts.host import all_hosts
from memfiles.importers import SourceFile, SourceNote, auto_memory
from memfiles.learn.anonymous import account_of, anonymous
from memfiles.learn.sightings import Occasion, Sighting, checksum
from memfiles.notes.dates import stamp_of_seconds
from memfiles.notes.gate.secrets import redact_captured
from memfiles.notes.note import Content
from memfiles.repo import files
from memfiles.repo.location import Repo
from memfiles.repo.text import decode_leniently, with_lf
from memfiles.store import drafts
from memfiles.store.drafts import Draft

_OCCASION = "auto-memory file"
_MOST_BYTES = 100_000
_CONFIDENCE = 0.7
# A memory of the project that has neither of these labels only tells how things stand.
_REASON_OR_ADVICE = re.compile(r"(?im)^\W*(?:why|how to apply)\W*:")
_OF_WORK_IN_HAND = re.compile(r"(?i)\b(?:status|current|remaining|in progress|to-?do|next|later|open question)\b")
_EVIDENCE = "## Evidence\nClaude Code kept this in its auto-memory."


def memory_files(repo: Repo, roots: list[str]) -> list[str]:
    """Return the paths of the memories that a host keeps about these work trees, sorted."""
    folders = [folder for host in all_hosts() for folder in host.memory_folders(repo, roots)]
    paths = {path for folder in folders for path in glob(f"{escape(folder)}/*.md")}
    return sorted(filter(os.path.isfile, paths))


def remembered(path: str, root: str) -> Iterator[Sighting]:
    """Yield a sighting for each lesson in a memory, and none for what it says of the user. Raises InvalidFileError."""
    data = files.read(path, _MOST_BYTES + 1) or b""
    if len(data) > _MOST_BYTES:
        raise InvalidFileError(path, 1, "this is too long for a memory; bring it in with `memfiles import`")
    time = stamp_of_seconds(int(os.path.getmtime(path)))
    text = with_lf(decode_leniently(data)).replace(f"{root}/", "")
    source = SourceFile(path, text, now=time, is_outside=True)
    if not auto_memory.detect(source):
        return
    account = account_of(os.path.expanduser("~"))
    for note in filter(_is_lesson, [found for found in auto_memory.read(source) if isinstance(found, SourceNote)]):
        # The agent rewords its memories, and keeps their names.
        key = f"remembered {note.names[-1] if note.names else note.seed}"
        draft = Draft(key, anonymous(_as_draft(note.content), account))
        yield Sighting(draft, f"{path} {key}", Occasion(_OCCASION, path), checksum(account) if account else "", time)


def _is_lesson(note: SourceNote) -> bool:
    content = note.content
    lasts = bool(_REASON_OR_ADVICE.search(content.body)) and not _OF_WORK_IN_HAND.search(content.title)
    return not note.is_private and (content.kind != "memory" or lasts)


def _as_draft(content: Content) -> Content:
    return Content(
        kind=content.kind,
        title=drafts.clean(content.title),
        body=f"{redact_captured(content.body)}\n\n{_EVIDENCE}".lstrip(),
        confidence=_CONFIDENCE,
        source="auto-memory:claude",
    )
