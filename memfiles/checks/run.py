"""Running every check."""

from memfiles.checks.blocks import check_blocks
from memfiles.checks.conflicts import check_conflicts
from memfiles.checks.finding import Finding
from memfiles.checks.fixing import apply_fixes
from memfiles.checks.guards import check_guards
from memfiles.checks.links import check_links
from memfiles.checks.notes import check_notes
from memfiles.checks.staleness import check_staleness
from memfiles.checks.subject import Subject
from memfiles.checks.twins import check_twins
from memfiles.errors import InvalidFileError, UsageError
from memfiles.store.revisions import merge_base, shallow_boundary
from memfiles.store.store import Store

CHECKS = (check_notes, check_blocks, check_guards, check_staleness, check_links, check_conflicts, check_twins)


def run_checks(store: Store, *, staged: bool = False, base: str | None = None, fix: bool = False) -> list[Finding]:
    """Errors first, then by file and line. With `fix`, those that remain."""
    _require_sense(store, staged, base)
    if fix:
        apply_fixes(store)
    try:
        local = store.staged() if staged else store.worktree(with_packs=False)
        subject = Subject(store.repo, local, staged, base, store.joined(local, store.pins(local.config)))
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
    if not shallow_boundary(store.repo):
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
