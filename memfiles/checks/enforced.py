"""Guards as they hold in this work tree: following renames of their paths, and asking only for trusted commands."""

from memfiles.checks.code_history import CodeFiles, CodeHistory
from memfiles.enforce.guard import Guard
from memfiles.repo import git
from memfiles.repo.location import STORE, Repo
from memfiles.store.snapshot import Snapshot

_SECONDS = 5


def enforced_guards(repo: Repo, snapshot: Snapshot, guards: list[Guard], *, staged: bool = False) -> list[Guard]:
    """Return these guards with where their paths have moved to, and without a `must_run` that is not trusted."""
    moved = _moved_paths(repo, snapshot, [guard for guard in guards if guard.has_lost_a_path(repo)], staged)
    found = []
    for guard in guards:
        must_run = guard.must_run if guard.must_run and is_trusted(repo, guard.file) else None
        found.append(guard.changed(paths=guard.paths + moved.get(guard.id, []), must_run=must_run))
    return found


def _moved_paths(repo: Repo, snapshot: Snapshot, guards: list[Guard], staged: bool) -> dict[str, list[str]]:
    """Return by id what `check --fix` would add to each guard's paths. What takes too long is not followed."""
    head = git.head(repo) if guards else None
    if not head:
        return {}
    from memfiles.checks.staleness import Reference, find_stale  # Few guards have lost a path.

    entries = [entry for guard in guards if (entry := snapshot.named(guard.id)) and not entry.in_pack]
    code = CodeFiles(repo.with_time_limit(_SECONDS), head, "index" if staged else "worktree")
    try:
        references = [Reference(entry, path) for entry in entries for path in entry.paths]
        stale = find_stale(CodeHistory(code, snapshot.cache), references)
    except (TimeoutError, git.GitError):
        return {}
    moved: dict[str, list[str]] = {}
    for item in stale:
        moved.setdefault(snapshot.id(item.reference.entry), []).extend(item.new_names)
    return moved


def is_trusted(repo: Repo, file: str) -> bool:
    """Whether a note is as the default branch has it, or was written in this clone. An agent may run its command."""
    if not file.startswith(f"{STORE}/"):
        return True
    default = git.start_default_branch(repo)() or ("HEAD" if git.branch(repo) in ("main", "master") else None)
    objects = git.objects_at(repo, [(commit, file) for commit in (default, "HEAD", *git.merge_heads(repo)) if commit])
    if git.start_uncommitted_files(repo, git.literal(file))():
        # A merge that has yet to be committed brings notes that were written elsewhere.
        return not any((commit, file) in objects for commit in git.merge_heads(repo))
    is_reviewed = default and objects.get((default, file)) == objects.get(("HEAD", file))
    return bool(is_reviewed) or git.was_committed_here(repo, file)
