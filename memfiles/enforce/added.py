"""The lines that a commit adds: not old code that is moved, renamed or re-indented, nor what a merge brings."""

from memfiles.enforce import code
from memfiles.enforce.code import AddedLine, Hunk
from memfiles.enforce.guard import Guard
from memfiles.errors import InvalidFileError
from memfiles.push import markers
from memfiles.repo import files, git
from memfiles.repo.location import Repo
from memfiles.repo.text import decode_leniently


def violations(
    repo: Repo, guards: list[Guard], *, staged: bool, base: str | None = None
) -> tuple[list[tuple[Guard, AddedLine]], list[Guard]]:
    """Return `code.violations` for the index or the work tree's tracked files, since the commit `base` or HEAD."""
    if not guards:
        return [], []
    found, slow = code.violations(guards, _added_hunks(repo, staged, base))
    return [(guard, line) for guard, line in found if not is_in_block(repo, line, staged=staged)], slow


def is_in_block(repo: Repo, line: AddedLine, *, staged: bool) -> bool:
    """Whether a line is in a prewarm block, which quotes mistakes in order to prevent them."""
    file, number, _ = line
    if not markers.can_hold_block(file):
        return False
    data = git.read_staged(repo, [file])[0] if staged else files.read(repo.path(file))
    try:
        span = markers.find(decode_leniently(data or b"").split("\n"), file)
    except InvalidFileError:
        return False
    return span is not None and span[0] < number <= span[1]


def _added_hunks(repo: Repo, staged: bool, base: str | None) -> list[Hunk]:
    hunks = _hunks_since(repo, base or git.head(repo) or git.empty_tree(repo), staged)
    for parent in git.merge_heads(repo):
        also_added = {line for hunk in _hunks_since(repo, parent, staged) for line in hunk.added}
        for hunk in hunks:
            hunk.added = [line for line in hunk.added if line in also_added]
    return hunks


def _hunks_since(repo: Repo, base: str, staged: bool) -> list[Hunk]:
    hunks = []
    for hunk in git.patch(repo, base, staged=staged):
        added = [(hunk.file, number, text) for number, text in hunk.added]
        hunks.append(Hunk(hunk.file, added, hunk.removed, hunk.old_file))
    return code.without_moves(hunks)
