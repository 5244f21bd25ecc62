"""Which notes a host has read for itself, in the committed block of its instruction files."""

import os
import re
from collections.abc import Sequence

from memfiles.errors import MemfilesError
from memfiles.push import markers
from memfiles.repo import files
from memfiles.repo.location import Repo
from memfiles.repo.text import decode
from memfiles.store.snapshot import Snapshot

_MOST_FILES = 20
_MOST_BYTES = 256 * 1024


def ids(repo: Repo, snapshot: Snapshot, instructions: Sequence[Sequence[str]], *, imports: bool) -> frozenset[str]:
    """A host loads the first file that exists in each group of `instructions`."""
    pending = [
        file for group in instructions for file in [name for name in group if os.path.isfile(repo.path(name))][:1]
    ]
    shown: set[str] = set()
    for file in pending:
        try:
            path = files.confined(repo, file)
            text = decode(files.read(path, _MOST_BYTES) or b"", file) if os.path.isfile(path) else ""
            shown.update(re.findall(r"\[([^\[\]\n]+)\]$", markers.extract(text, file) or "", re.MULTILINE))
        except MemfilesError:
            continue
        if imports:
            named = (os.path.join(os.path.dirname(file), name) for name in re.findall(r"(?<!\S)@(\S+\.md)\b", text))
            pending += [name for name in named if name not in pending][: max(_MOST_FILES - len(pending), 0)]
    endings = {name[-5:] for name in shown}
    candidates = [entry for entry in snapshot.active if entry.name[-5:] in endings or entry.name in shown]
    return frozenset(snapshot.id(entry) for entry in candidates if snapshot.short_id(entry) in shown)
