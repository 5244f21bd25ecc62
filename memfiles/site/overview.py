"""What agents are told, and what needs attention."""

from collections.abc import Callable
from functools import partial
from typing import Any

from memfiles.checks.decay import judge_all
from memfiles.checks.guards import check_guards
from memfiles.checks.run import CHECKS
from memfiles.checks.subject import Subject
from memfiles.errors import InvalidFileError
from memfiles.push import markers
from memfiles.push.committed import belongs
from memfiles.push.live import Occasion, live_block
from memfiles.push.tokens import estimate
from memfiles.repo.text import decode
from memfiles.safety import gate
from memfiles.store.branch import Branch, read_branch
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store


def committed(subject: Subject) -> dict[str, Any] | None:
    """The block as its file has it, which is what agents read even when it is out of date."""
    snapshot = subject.snapshot
    for file in snapshot.config.files:
        try:
            text = markers.extract(decode(subject.read(file) or b"", file), file)
        except InvalidFileError:  # The findings say why.
            continue
        if text is not None:
            withheld = any(threat.fingerprint not in snapshot.config.allow for threat in gate.scan(text))
            waiting = (entry for entry in snapshot.entries if belongs(entry))
            return {
                "file": file,
                "text": None if withheld else gate.defuse(text),
                "tokens": estimate(f"{markers.BEGIN}\n{text}{markers.END}\n"),
                "omitted": sum(f"[{snapshot.short_id(entry)}]" not in text for entry in waiting),
            }
    return None


def live(store: Store, snapshot: Snapshot, published: bool, warn: Callable[[str], None]) -> dict[str, Any]:
    """A published page has the block of a fresh clone, which tells nothing of the work on this branch."""
    branch = Branch() if published else read_branch(store)
    occasion = Occasion(branch=branch, judge=partial(judge_all, store, snapshot))
    block = live_block(snapshot, occasion, snapshot.config.budget, warn)
    return {"text": block.text, "tokens": block.tokens, "omitted": block.omitted}


def findings(subject: Subject) -> list[dict[str, Any]]:
    """Those of `check`, but for the guards', which are about uncommitted code and not about the memory."""
    found = [finding for check in CHECKS if check is not check_guards for finding in check(subject)]
    return [
        {
            "code": finding.code,
            "severity": finding.severity,
            "file": gate.redact(finding.file),
            "message": finding.message,
            "id": finding.id
            if (entry := subject.snapshot.named(finding.id or "")) and entry in subject.notes
            else None,
        }
        for finding in found
    ]
