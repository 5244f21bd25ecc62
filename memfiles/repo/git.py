"""The one place that starts git."""

import os
import posixpath
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memfiles.errors import InvalidFileError, MemfilesError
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


# Questions for git, asked in batches and within a deadline. None of them writes to the index.


# A larger file is data or a bundle, not code that a note would name a symbol of.
MAX_BYTES = 1024 * 1024
RAW = ("--raw", "-z", "-r", "--no-abbrev")
RENAMES = ("-M", "-l3000")

_BLOBS_AT_ONCE = 500


class Change(NamedTuple):
    """One file before and after. A side that doesn't exist is empty."""

    old: str
    old_blob: str
    new: str
    new_blob: str


class Plumbing:
    def __init__(self, repo: Repo, seconds: float | None = None) -> None:
        self.repo = repo
        self._deadline = None if seconds is None else time.monotonic() + seconds

    def time_left(self) -> float | None:
        """Raises TimeoutError when there is none."""
        if self._deadline is None:
            return None
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return left

    def run(self, *args: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> bytes:
        return run(self.repo, *args, stdin=os.fsencode(stdin), ok=ok, timeout=self.time_left())

    def lines(self, *args: str, stdin: str = "") -> list[str]:
        return os.fsdecode(self.run(*args, stdin=stdin)).split("\n")[:-1]

    def fields(self, *args: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> list[str]:
        return os.fsdecode(self.run(*args, stdin=stdin, ok=ok)).split("\0")[:-1]

    def objects(self, places: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
        """The object at each commit and path, where there is one."""
        asked = [place for place in set(places) if "\n" not in place[1]]
        names = "".join(f"{commit}:{path}\n" for commit, path in asked)
        found = self.lines("cat-file", "--batch-check=%(objectname)", "--buffer", stdin=names) if asked else []
        return {place: name for place, name in zip(asked, found, strict=True) if name.isalnum()}

    def blobs(self, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Each name with its content, except those that are missing or too large."""
        for start in range(0, len(names), _BLOBS_AT_ONCE):
            batch = names[start : start + _BLOBS_AT_ONCE]
            sizes = self.lines("cat-file", "--batch-check=%(objectsize)", "--buffer", stdin="\n".join(batch))
            small = [(name, int(size)) for name, size in zip(batch, sizes, strict=True) if size.isdigit()]
            small = [(name, size) for name, size in small if size <= MAX_BYTES]
            output = self.run("cat-file", "--batch", "--buffer", stdin="\n".join(name for name, _ in small))
            at = 0
            for name, size in small:
                self.time_left()
                at = output.index(b"\n", at) + 1
                yield name, output[at : at + size]
                at += size + 1

    def changes(self, *args: str, stdin: str = "") -> dict[str, list[Change]]:
        """A raw diff, by the commit that heads each part, or under the empty name."""
        found: dict[str, list[Change]] = {"": []}
        current = found[""]
        fields = iter(self.fields(*args, stdin=stdin))
        for field in fields:
            if not field.startswith(":"):
                current = found.setdefault(field, [])
                continue
            *sides, status = field.lstrip(":").split()
            *before, after = (name if name.strip("0") else "" for name in sides[len(sides) // 2 :])
            old = next(fields)
            new = next(fields) if len(before) == 1 and status[0] in "RC" else old
            was = next(filter(None, before), "")
            current.append(Change(old if was else "", was, "" if status[0] == "D" else new, after))
        return found

    def ignored(self, files: Iterable[str]) -> set[str]:
        asked = "".join(f"./{file}\0" for file in files)
        # Git stops at a path that leads through a link.
        found = self.fields("check-ignore", "-z", "--stdin", "--no-index", stdin=asked, ok=(0, 1, 128)) if asked else []
        return {file.removeprefix("./") for file in found}


# Reading and replacing single entries of a git index, without looking at the work tree.


_LINK = "120000"
_SUBMODULE = "160000"
_MAX_LINKS = 8


@dataclass(frozen=True)
class IndexEntry:
    file: str
    data: bytes
    mode: str = "100644"
    sparse: bool = False


def read_index_entry(repo: Repo, file: str, index: str | None = None) -> IndexEntry | None:
    """The staged file that `file` names, following staged links."""
    target = file
    for _ in range(_MAX_LINKS):
        if target.startswith(("/", "../")):
            break
        entry = _index_entry(repo, target, index)
        if entry is None or entry.mode != _LINK:
            return entry
        target = posixpath.normpath(posixpath.join(posixpath.dirname(target), os.fsdecode(entry.data)))
    raise InvalidFileError(file, 1, "this link leads to no file in the work tree; use a plain file")


def write_index_entry(repo: Repo, entry: IndexEntry, index: str | None = None) -> None:
    name = run(repo, "hash-object", "-w", "--stdin", stdin=entry.data).decode().strip()
    run(repo, "update-index", "--add", "--cacheinfo", entry.mode, name, entry.file, index=index)
    if entry.sparse:
        run(repo, "update-index", "--skip-worktree", "--", entry.file, index=index)


def held_back_index(repo: Repo) -> str | None:
    """The index that `git commit PATH` will leave behind, while it commits from a temporary one."""
    temporary = os.path.basename(index_in_use(repo) or "").startswith("next-index-")
    path = os.path.join(repo.git_dir, "index.lock")
    return path if temporary and os.path.exists(path) else None


def _index_entry(repo: Repo, file: str, index: str | None) -> IndexEntry | None:
    listing = run(repo, "ls-files", "-z", "--stage", "-t", "--", f":(literal){file}", index=index)
    for row in os.fsdecode(listing).split("\0")[:-1]:
        header, path = row.split("\t", 1)
        tag, mode, name, stage = header.split()
        if path == file and stage == "0" and mode != _SUBMODULE:
            return IndexEntry(file, blobs(repo, [name])[0] or b"", mode, sparse=tag == "S")
    return None
