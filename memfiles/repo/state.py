"""Where a clone keeps what is never committed."""

import os
import time
import zlib

from memfiles import __version__
from memfiles.errors import InvalidFileError
from memfiles.repo import files, git
from memfiles.repo.location import STORE, Repo

PRIVATE_NOTES = "notes"
WAITING = f"{STORE}/.local"

# The packages whose results are cached.
_CACHED_CODE = ("notes", "notes/gate", "store", "search", "push", "checks", "enforce", "hosts/hook")


def private_dir(repo: Repo) -> str:
    """Shared by all worktrees, and out of reach of a commit or a clone."""
    return os.path.join(repo.common_dir, "memfiles")


def private_notes_dir(repo: Repo) -> str:
    return os.path.join(private_dir(repo), PRIVATE_NOTES)


def caches_dir(repo: Repo) -> str:
    return os.path.join(private_dir(repo), "cache")


def cache_dir(repo: Repo) -> str:
    """Each build has its own, so that an upgrade trusts no old result and two installs can share a clone."""
    package = os.path.dirname(os.path.dirname(__file__))
    sizes = sorted(
        (entry.name, entry.stat().st_size)
        for folder in _CACHED_CODE
        for entry in os.scandir(os.path.join(package, folder))
        if entry.name.endswith(".py")
    )
    return os.path.join(caches_dir(repo), f"{__version__}-{zlib.crc32(repr(sizes).encode()):08x}")


def worktree_key(repo: Repo) -> str:
    """Tells this work tree's caches from those of the others, which share their folder."""
    return f"{zlib.crc32(os.fsencode(repo.root)):08x}"


def outline_path(repo: Repo) -> str:
    """What a tool's hook trusts in place of this work tree's notes."""
    return os.path.join(cache_dir(repo), f"outline-{worktree_key(repo)}")


def packs_dir() -> str:
    """One for the whole machine."""
    return os.path.join(_user_dir("XDG_CACHE_HOME", ".cache"), "packs")


def personal_config() -> str:
    """Lists the packs that the user has in every repo."""
    return os.path.join(_user_dir("XDG_CONFIG_HOME", ".config"), "config.yaml")


def _user_dir(variable: str, default: str) -> str:
    named = os.environ.get(variable, "")
    return os.path.join(named if os.path.isabs(named) else os.path.expanduser(f"~/{default}"), "memfiles")


def writable(folder: str) -> bool:
    """Found by trying, because a sandbox refuses writes that the permissions allow."""
    probe = os.path.join(folder, f".{os.urandom(6).hex()}{files.TEMPORARY_SUFFIX}")
    try:
        os.makedirs(folder, exist_ok=True)
        os.mkdir(probe)
        os.rmdir(probe)
    except OSError:
        return False
    return True


def private_dir_for_writing(repo: Repo) -> str:
    """The private folder or, while the git directory is read-only, the one where writes wait."""
    return private_dir(repo) if writable(private_dir(repo)) else _waiting_dir(repo)


def waiting_log(repo: Repo, file: str) -> str:
    """The path at which additions to a private log wait."""
    path = os.path.join(_waiting_dir(repo), file)
    if git.fields(repo, "ls-files", "-z", "--", f":(literal,icase){WAITING}/{file}"):
        problem = "git tracks this, so private records can't wait in it; remove it with `git rm`"
        raise InvalidFileError(f"{WAITING}/{file}", 1, problem)
    return path


def _waiting_dir(repo: Repo) -> str:
    waiting = repo.path(WAITING)
    # A clone can put anything here, and a link would turn our writes on another file.
    inside = (os.path.join(top, name) for top, folders, names in os.walk(waiting) for name in (*folders, *names))
    if link := next((path for path in (repo.path(STORE), waiting, *inside) if os.path.islink(path)), None):
        raise InvalidFileError(repo.relative(link), 1, "private writes can't wait behind a symbolic link; delete it")
    files.write(os.path.join(waiting, ".gitignore"), b"*\n")
    return waiting


def waiting_files(repo: Repo, folder: str) -> list[str]:
    """The files that wait for `folder` of the private directory, from the root. No tracked file counts."""
    if not os.path.isdir(repo.path(f"{WAITING}/{folder}")):
        return []
    found = git.fields(repo, "ls-files", "-z", "--others", "--", f"{WAITING}/{folder}")
    return [file for file in found if not file.endswith(("/", files.TEMPORARY_SUFFIX)) and _plain(repo, file)]


def collect_waiting(repo: Repo, folder: str) -> None:
    """Move waiting files to the private directory, if that can be written now."""
    waiting = waiting_files(repo, folder)
    if not waiting or not writable(private_dir(repo)):
        return
    for file in waiting:
        data = files.read(repo.path(file))
        if data is not None:
            files.write(os.path.join(private_dir(repo), file.removeprefix(f"{WAITING}/")), data)
            files.remove(repo.path(file))


def _plain(repo: Repo, file: str) -> bool:
    return os.path.realpath(repo.path(file)) == repo.path(file)


# The time, for hooks, which can't afford to import datetime.


def utc_now() -> str:
    """In the form of `notes.dates.stamp`, so the two compare as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


# Why a hook said nothing. A hook may not disturb the agent, so it leaves the cause here for `doctor`.


_FAILURES_KEPT = 50


def record_failure(repo: Repo, cause: str) -> None:
    """`cause` must be redacted already."""
    line = f"{utc_now()} {' '.join(cause.split())[:500]}"
    files.write(
        _failures_path(repo),
        "\n".join([*recent_failures(repo)[1 - _FAILURES_KEPT :], line, ""]).encode(errors="replace"),
    )


def recent_failures(repo: Repo) -> list[str]:
    """Oldest first. Each line starts with its time."""
    return (files.read(_failures_path(repo)) or b"").decode(errors="replace").splitlines()


def _failures_path(repo: Repo) -> str:
    return os.path.join(private_dir(repo), "hook-failures.log")


# Work that no one should have to wait for.


# Set for a process that no person started.
NO_DOWNLOAD = "MEMFILES_NO_DOWNLOAD"


def start_in_background(repo: Repo, module: str, *args: str) -> None:
    """Run one of our modules in a process that outlives this one, and the agent that started it."""
    import subprocess
    import sys

    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        # -P keeps the current folder, which the repo controls, off the module path.
        [sys.executable, "-P", "-m", module, *args],
        cwd=repo.root,
        env=git.environment(repo) | {NO_DOWNLOAD: "1"},
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
    child.returncode = 0  # It is not ours to wait for, and Python would warn of that.


def refresh_caches_later(repo: Repo) -> None:
    """Have the caches completed: parsed notes, the index, the vectors and the lines that hooks push."""
    start_in_background(repo, "memfiles.hosts.hook.refresh")
