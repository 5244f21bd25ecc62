"""`prewarm`: whether the committed block says what the notes say, and nothing that the gate would stop."""

import re
from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding
from memfiles.errors import InvalidFileError
from memfiles.notes.config import CONFIG_FILE
from memfiles.notes.gate import scan
from memfiles.push import markers
from memfiles.push.block import Block
from memfiles.push.committed import belongs, committed_block
from memfiles.repo.text import decode
from memfiles.store.snapshot import Snapshot, remedy

_FIX = "run `memfiles prewarm --write`"
_CONFLICT = re.compile(r"^(?:[<|>]{7,}(?: .*)?|={7,})$", re.MULTILINE)


def check_blocks(subject: CheckContext) -> Iterator[Finding]:
    snapshot = subject.snapshot
    try:
        block = committed_block(snapshot)
    except InvalidFileError as error:
        yield Finding("invalid", "error", error.file, error.line, None, error.problem)
        return
    for entry in snapshot.entries:
        if entry.pinned and belongs(entry) and snapshot.id(entry) not in block.ids:
            message = f"this pinned note doesn't fit the block; pin fewer, or raise the budget in {CONFIG_FILE}"
            yield Finding("prewarm", "warning", entry.file, 1, snapshot.id(entry), message)
    for file in snapshot.config.files:
        try:
            yield from _check_file(snapshot, block, file, decode(subject.read(file) or b"", file))
        except InvalidFileError as error:
            yield Finding("prewarm", "error", error.file, error.line, None, error.problem)


def _check_file(snapshot: Snapshot, block: Block, file: str, text: str) -> Iterator[Finding]:
    found = markers.extract(text, file)
    if found == block.text:
        return
    if found is None:
        yield Finding("prewarm", "warning", file, 1, None, f"the prewarm block is missing; {_FIX}")
        return
    begin = text.count("\n", 0, text.find(f"{markers.BEGIN}\n{found}") + 1) + 1
    errors = [*_threats(snapshot, file, found, begin), *_ended(snapshot, file, found, begin)]
    if conflict := _CONFLICT.search(found):
        line = begin + 1 + found.count("\n", 0, conflict.start())
        message = f"the prewarm block holds a merge's conflict markers; {_FIX}"
        errors.append(Finding("prewarm", "error", file, line, None, message))
    yield from errors
    if not any(error.code == "prewarm" for error in errors):
        yield Finding("prewarm", "warning", file, begin, None, f"the prewarm block is out of date; {_FIX}")


def _threats(snapshot: Snapshot, file: str, found: str, begin: int) -> Iterator[Finding]:
    for threat in scan.scan(found):
        if threat.fingerprint not in snapshot.config.allow:
            message = f"the prewarm block holds {threat.what}; {remedy(threat.fingerprint)}"
            yield Finding(threat.code, "error", file, begin + threat.line, None, message)
    for number, line in enumerate(found.split("\n"), begin + 1):
        if scan.defuse(line) != line:
            message = f"the prewarm block holds hidden characters or markup that an agent would obey; {_FIX}"
            yield Finding("injection", "error", file, number, None, message)


def _ended(snapshot: Snapshot, file: str, found: str, begin: int) -> Iterator[Finding]:
    ended = {
        snapshot.short_id(entry): entry
        for entry in snapshot.entries
        if snapshot.status(entry) in ("retired", "superseded")
    }
    for number, line in enumerate(found.split("\n"), begin + 1):
        if (shown := re.search(r"\[([^\[\]]+)\]$", line)) and (entry := ended.get(shown[1])):
            message = f"the prewarm block still shows a {snapshot.status(entry)} note; {_FIX}"
            yield Finding("prewarm", "error", file, number, snapshot.id(entry), message)
