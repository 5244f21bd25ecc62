"""`memfiles hook pre-commit`, `prewarm` and `merge`. Whatever a commit may not need is imported late."""

import os

from memfiles.errors import MemfilesError, UsageError
from memfiles.hosts.git_hook.staged import check_code, touch_memory
from memfiles.repo import git
from memfiles.repo.location import Repo
from memfiles.repo.state import NO_DOWNLOAD
from memfiles.repo.text import escape_controls

_MARKER_SIZE = "7"


def main(name: str, args: list[str]) -> int:
    """Run one of git's hooks, and return the exit code."""
    os.environ[NO_DOWNLOAD] = "1"
    try:
        if name == "merge":
            return _merge(args)
        repo = Repo.find(os.getcwd())
        if name == "pre-commit":
            return _pre_commit(repo, args)
        return _prewarm(repo)
    except git.MissingObjectError as error:
        _say(f"this commit was not checked, as {error}")
        return 0
    except MemfilesError as error:
        # A shared hook also runs in repos that only GIT_DIR leads to, and those have no store.
        if error.code == "no_repo" and "GIT_DIR" in os.environ:
            return 0
        _say(str(error))
        return error.exit_code
    except OSError as error:
        _say(f"{error.filename or 'cannot go on'}: {error.strerror}; fix that and try again")
        return 1
    except KeyboardInterrupt:
        return 130


def _pre_commit(repo: Repo, args: list[str]) -> int:
    """Check the staged code and notes, and update the block. `args` may hold the name of the script that called."""
    staged = git.staged_changes(repo)
    if os.environ.get("GIT_INDEX_FILE") and not git.index_in_use(repo):
        _say("this commit uses an index outside the git directory, so it was not checked")
        return 0
    touches_memory = touch_memory(repo, staged)
    if repo.has_store:
        passed, messages = check_code(repo, notes_changed=touches_memory)
        for message in messages:
            _say(message)
        if not passed:
            return 1
    if not touches_memory:
        return 0
    # The framework sets edits aside while hooks run, and loses them if a hook stages something.
    in_framework = os.environ.get("PRE_COMMIT") == "1" or any(arg.endswith(".legacy") for arg in args)
    return _update_block(repo, staged, check=True, stage=not in_framework)


def _prewarm(repo: Repo) -> int:
    """Rewrite a block that is out of date, and fail if there was one."""
    staged = git.staged_changes(repo)
    # Outside a commit, as under `pre-commit run --all-files`, the question is whether the block is right.
    if git.index_in_use(repo) and not touch_memory(repo, staged):
        return 0
    return _update_block(repo, staged, check=False, stage=False)


def _update_block(repo: Repo, staged: list[git.FileChange], *, check: bool, stage: bool) -> int:
    from memfiles.hosts.git_hook import commit

    outcome = commit.prepare(repo, staged, check=check, stage=stage)
    for message in outcome.messages:
        _say(message)
    return 0 if outcome.passed else 1


def _merge(args: list[str]) -> int:
    """Run the merge driver on the files that git names."""
    from memfiles.hosts.git_hook import merge

    paths = args[:3]
    marker_size = args[3] if len(args) > 3 else _MARKER_SIZE
    if len(paths) < 3 or not marker_size.isdecimal() or not all(map(os.path.isfile, paths)):
        raise UsageError("git runs this as `memfiles hook merge BASE OURS THEIRS [MARKER-SIZE]`")
    base, ours, theirs = paths
    is_clean = merge.merge(base, ours, theirs, int(marker_size))
    return 0 if is_clean else 1


def _say(message: str) -> None:
    line = escape_controls(message.replace("\n", "\\n"))
    try:
        os.write(2, f"memfiles: {line}\n".encode(errors="replace"))
    except OSError:  # That nobody is listening is no reason to stop a commit.
        return
