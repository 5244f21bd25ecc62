"""The one place that starts git."""

import os

from memfiles.errors import MemfilesError
from memfiles.repo import files
from memfiles.repo.location import Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Git sets these for a hook, and they would send a command to that hook's repository and not to ours.
_LOCAL_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_OBJECT_DIRECTORY",
)
# What work is reviewed into, likeliest first.
DEFAULT_BRANCHES = (
    *("refs/remotes/origin/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master"),
    *("refs/heads/main", "refs/heads/master"),
)


class GitError(MemfilesError):
    code = "git"


def run(
    repo: Repo,
    *args: str,
    stdin: bytes = b"",
    index: str | None = None,
    ok: tuple[int, ...] = (0,),
    timeout: float | None = None,
    env: dict[str, str] | None = None,
) -> bytes:
    """Run git at the root and return its output. An exit code that is not in `ok` is a GitError."""
    import subprocess

    try:
        done = subprocess.run(
            ["git", *args],
            cwd=repo.root,
            env=environment(repo, index) | (env or {}),
            input=stdin,
            capture_output=True,
            timeout=timeout,
        )
    except FileNotFoundError:
        raise GitError("git is not on the PATH; install it and try again") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"git {args[0]} took too long; try again") from None
    if done.returncode not in ok:
        said = done.stderr.decode("utf-8", "replace").strip().splitlines()
        cause = next((line for line in said if not line.startswith("warning:")), f"exit code {done.returncode}")
        raise GitError(f"git {args[0]} failed: {cause}")
    return done.stdout


def start(repo: Repo, *args: str) -> "Callable[[], bytes]":
    """Let git run beside us. The function waits for its output, which is empty if it failed."""
    import subprocess

    quiet = subprocess.DEVNULL
    try:
        running = subprocess.Popen(
            ["git", *args], cwd=repo.root, env=environment(repo), stdin=quiet, stdout=subprocess.PIPE, stderr=quiet
        )
    except FileNotFoundError:
        return lambda: b""

    def output() -> bytes:
        said = running.communicate()[0]
        return b"" if running.returncode else said

    return output


def line(repo: Repo, *args: str) -> str | None:
    """The answer to a question that git may have no answer to, such as a config key or a revision."""
    return os.fsdecode(run(repo, *args, ok=(0, 1, 128))).strip() or None


def fields(repo: Repo, *args: str) -> list[str]:
    """The output of a command that was given `-z`."""
    return [field for field in os.fsdecode(run(repo, *args)).split("\0") if field]


def blobs(repo: Repo, names: list[str]) -> list[bytes | None]:
    """The content of each object, or None where git lacks it, in one call."""
    if not names:
        return []
    output = run(repo, "cat-file", "--batch", stdin=os.fsencode("\n".join(names) + "\n"))
    found: list[bytes | None] = []
    start = 0
    for _ in names:
        end = output.index(b"\n", start)
        size = output[start:end].rsplit(b" ", 1)[1]
        start = end + 1
        found.append(output[start : start + int(size)] if size.isdigit() else None)
        start += int(size) + 1 if size.isdigit() else 0
    return found


def branch(repo: Repo) -> str | None:
    """None on a detached HEAD."""
    return (line(repo, "symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/") or None


def merging(repo: Repo) -> list[str]:
    """The other parents of a merge that has yet to be committed."""
    return (files.read(os.path.join(repo.git_dir, "MERGE_HEAD")) or b"").decode().split()


def recording(repo: Repo) -> bool:
    """Whether sessions may be recorded. A value that git can't read as true counts as a no."""
    return line(repo, "config", "--type=bool", "--default=true", "--get", "memfiles.record") == "true"


def environment(repo: Repo, index: str | None = None) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}
    # Without this, commands that only read would still rewrite the index.
    env["GIT_OPTIONAL_LOCKS"] = "0"
    # So that its warnings can be told from its errors.
    env["LANGUAGE"] = "en"
    if index := index or index_in_use(repo):
        env["GIT_INDEX_FILE"] = index
    return env


def index_in_use(repo: Repo) -> str | None:
    """The index that a running `git commit` has named, if it is this work tree's."""
    named = os.environ.get("GIT_INDEX_FILE")
    if not named:
        return None
    path = os.path.realpath(named)
    return path if os.path.dirname(path) == os.path.realpath(repo.git_dir) else None
