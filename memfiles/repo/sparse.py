"""A sparse checkout, in which a file that the team has may be missing from the disk."""

import os
import shlex
from collections.abc import Iterable

from memfiles.errors import NotFoundError
from memfiles.repo import git
from memfiles.repo.location import Repo


def require_checked_out(repo: Repo, paths: Iterable[str]) -> None:
    """Refuse if a sparse checkout leaves out any of these files or folders. Writing them would replace the team's."""
    if not os.path.exists(os.path.join(repo.git_dir, "info", "sparse-checkout")):
        return
    for path in paths:
        listed = git.list_index(repo, git.literal(path))
        if any(item.sparse and not os.path.lexists(repo.path(item.file)) for item in listed):
            is_file = listed[0].file == path
            wanted = (os.path.dirname(path) or f"/{path}") if is_file else path
            advice = f"widen it with `git sparse-checkout add {shlex.quote(wanted)}`"
            raise NotFoundError(f"this sparse checkout leaves out {path}; {advice}", code="no_store")
