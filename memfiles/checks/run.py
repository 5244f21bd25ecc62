"""Running every check."""

from dataclasses import replace

from memfiles.checks.blocks import check_blocks
from memfiles.checks.context import CheckContext
from memfiles.checks.duplicates import check_conflicts, check_twins
from memfiles.checks.finding import Finding
from memfiles.checks.guards import check_guards
from memfiles.checks.links import check_links, link_problems
from memfiles.checks.notes import check_notes
from memfiles.checks.repair import Repair, repaired
from memfiles.checks.stale_notes import check_staleness, staleness_problems
from memfiles.errors import InvalidFileError, MemfilesError, UsageError
from memfiles.push.committed import write_block
from memfiles.repo import git
from memfiles.store import writer
from memfiles.store.entry import Entry
from memfiles.store.revisions import merge_base
from memfiles.store.store import Store

# `check --fix`. It changes the work tree, and never the index.


def apply_fixes(store: Store) -> list[Finding]:
    """The findings that were settled, without their advice. What can't be mended is left for the checks to report."""
    with writer.lock(store):
        try:
            fixed = _fix_notes(store, CheckContext(store.repo, store.worktree(with_packs=False)))
            fixed += _fix_blocks(CheckContext(store.repo, store.worktree(with_packs=False)))
        except InvalidFileError:
            return []
    settled = (replace(finding, message=finding.message.rpartition("; ")[0]) for finding in dict.fromkeys(fixed))
    return sorted(settled, key=lambda finding: (finding.file, finding.line))


def _fix_notes(store: Store, subject: CheckContext) -> list[Finding]:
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


def _fix_blocks(subject: CheckContext) -> list[Finding]:
    """Not while a note is broken, since that would quietly drop its line."""
    found = [finding for finding in check_blocks(subject) if finding.file in subject.snapshot.config.files]
    if not found or subject.snapshot.troubles:
        return []
    try:
        write_block(subject.repo, subject.snapshot)
    except InvalidFileError:
        return []
    return found


CHECKS = (check_notes, check_blocks, check_guards, check_staleness, check_links, check_conflicts, check_twins)


def run_checks(store: Store, *, staged: bool = False, base: str | None = None, fix: bool = False) -> list[Finding]:
    """Errors first, then by file and line. With `fix`, those that remain."""
    _require_sense(store, staged, base)
    if fix:
        apply_fixes(store)
    try:
        local = store.staged() if staged else store.worktree(with_packs=False)
        subject = CheckContext(store.repo, local, staged, base, store.joined(local, store.pins(local.config)))
    except InvalidFileError as error:
        return [Finding("invalid", "error", error.file, error.line, None, error.problem)]
    if staged and not subject.snapshot.all and not store.repo.has_store:
        return []
    findings = [finding for check in CHECKS for finding in check(subject)]
    return sorted(findings, key=lambda finding: (finding.severity, finding.file, finding.line))


def run_fixes(store: Store, *, staged: bool = False, base: str | None = None) -> list[Finding]:
    """The first half of `fix`, for a caller that wants to say what was fixed."""
    _require_sense(store, staged, base)
    return apply_fixes(store)


def lacks_history(store: Store, *, staged: bool = False) -> bool:
    """Whether a shallow clone may hide that a note's `paths` have moved or gone."""
    if not git.shallow_boundary(store.repo):
        return False
    try:
        return any(entry.paths for entry in (store.staged() if staged else store.worktree(with_packs=False)).active)
    except InvalidFileError:
        return False


def _require_sense(store: Store, staged: bool, base: str | None) -> None:
    """A mistyped command is refused before anything is written."""
    if base is None:
        return
    if staged:
        raise UsageError("--staged and --base each say which lines are added; give one of them")
    if not base:
        raise UsageError("--base is empty; name a revision, such as origin/main")
    merge_base(store.repo, base, "HEAD")
