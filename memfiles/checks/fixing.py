"""`check --fix`. It changes the work tree, and never the index."""

from dataclasses import replace

from memfiles.checks.blocks import check_blocks
from memfiles.checks.finding import Finding
from memfiles.checks.links import link_problems
from memfiles.checks.repair import Repair, repaired
from memfiles.checks.staleness import staleness_problems
from memfiles.checks.subject import Subject
from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.push.committed import write_block
from memfiles.store import writer
from memfiles.store.entry import Entry
from memfiles.store.store import Store


def apply_fixes(store: Store) -> list[Finding]:
    """The findings that were settled, without their advice. What can't be mended is left for the checks to report."""
    with writer.lock(store):
        try:
            fixed = _fix_notes(store, Subject(store.repo, store.worktree(with_packs=False)))
            fixed += _fix_blocks(Subject(store.repo, store.worktree(with_packs=False)))
        except InvalidFileError:
            return []
    settled = (replace(finding, message=finding.message.rpartition("; ")[0]) for finding in dict.fromkeys(fixed))
    return sorted(settled, key=lambda finding: (finding.file, finding.line))


def _fix_notes(store: Store, subject: Subject) -> list[Finding]:
    planned: dict[Entry, list[tuple[Finding, Repair]]] = {}
    for finding, repair in (*staleness_problems(subject), *link_problems(subject)):
        if repair:
            planned.setdefault(repair.entry, []).append((finding, repair))
    fixed = []
    for entry, problems in planned.items():
        before = subject.snapshot.read(entry)
        if isinstance(before, str):
            continue
        try:
            after = repaired(before, entry.file, [repair for _, repair in problems])
            writer.vet(after, entry.file, entry.kind, subject.snapshot.config)
        except MemfilesError:
            continue
        writer.replace(store, entry, after)
        fixed += [finding for finding, _ in problems if after != before]
    return fixed


def _fix_blocks(subject: Subject) -> list[Finding]:
    """Not while a note is broken, since that would quietly drop its line."""
    found = [finding for finding in check_blocks(subject) if finding.file in subject.snapshot.config.files]
    if not found or subject.snapshot.troubles:
        return []
    try:
        write_block(subject.repo, subject.snapshot)
    except InvalidFileError:
        return []
    return found
