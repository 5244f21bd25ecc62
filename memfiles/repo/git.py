"""Every question that memfiles asks git, and every change that it has git make, as a named function.

Paths start at the repo root. No query writes to the index. `history` reads whole logs, where time is not short.
"""

import codecs
import os
import posixpath
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.repo import files
from memfiles.repo.location import DEFAULT_BRANCHES, Repo
from memfiles.repo.state import NO_DOWNLOAD
from memfiles.repo.text import decode_leniently

LINK_MODE = "120000"
PLAIN_MODES = ("100644", "100755")
# How the name of the empty blob starts, with SHA-1 and with SHA-256.
EMPTY_BLOBS = ("e69de29bb2d1", "473a0f4c3be8")
# A larger file is data or a bundle, and neither code nor a note.
MAX_BLOB_BYTES = 1024 * 1024
# The form of diff that `parse_changes` reads.
RAW_DIFF = ("--raw", "-z", "-r", "--no-abbrev")

_SUBMODULE_MODE = "160000"
_MOST_LINKS = 8
_MOST_MOVES = 200
_BLOBS_AT_ONCE = 500
_PATCH = ("--patch", "-U0", "-M", "--ignore-submodules")
_FIND_RENAMES = ("-M", "-l3000")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-maintenance", "--filter=blob:none")
_PROMISORS = r"^remote\..*\.promisor$"
# Git sets these for a hook, and they would send a command to that hook's repository and not to ours.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY")


class GitError(MemfilesError):
    """Git failed. `cause` has its own words."""

    code = "git"

    def __init__(self, message: str, *, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause or message


class MissingObjectError(GitError):
    """A partial clone lacks an object, and could not or might not fetch it."""


class ListedFile(NamedTuple):
    """A file of a commit or of the index."""

    file: str
    mode: str
    blob: str
    in_conflict: bool = False
    sparse: bool = False


class StagedFile(NamedTuple):
    """A file of the index, with its content."""

    file: str
    data: bytes
    mode: str = "100644"
    sparse: bool = False


class FileChange(NamedTuple):
    """One file before and after. A side that doesn't exist is empty, and so is a blob that only the disk has."""

    old: str
    old_blob: str
    new: str
    new_blob: str
    old_mode: str = ""
    new_mode: str = ""

    @property
    def file(self) -> str:
        """The name that the file has afterwards or, if it was deleted, had before."""
        return self.new or self.old


class PatchHunk(NamedTuple):
    """Lines that take the place of others. Each added one has its number."""

    file: str
    old_file: str
    added: list[tuple[int, str]]
    removed: list[str]


# Commits and branches


def resolve(repo: Repo, revision: str) -> str | None:
    """Return the commit that a revision names, or None if it names none."""
    if not revision or revision[0] in "-^" or "\0" in revision:
        return None
    found = _answer(repo, "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
    return found if found and found.isalnum() else None


def abbreviated(commit: str) -> str:
    """Return the start of a commit's name, to show. It is long enough to be the only one in a large repo."""
    return commit[:12]


def head(repo: Repo) -> str | None:
    """Return the commit that is checked out, or None before the first commit."""
    return resolve(repo, "HEAD")


def branch(repo: Repo) -> str | None:
    """Return the name of the branch that is checked out, or None on a detached HEAD."""
    ref = _answer(repo, "symbolic-ref", "--quiet", "HEAD")
    return ref.removeprefix("refs/heads/") if ref else None


def merge_heads(repo: Repo) -> list[str]:
    """Return the other parents of a merge that has yet to be committed."""
    return _names_in(os.path.join(repo.git_dir, "MERGE_HEAD"))


def sources_of_commit(repo: Repo) -> list[str]:
    """Return the commits whose content an unfinished merge, squash, cherry-pick, rebase or revert is bringing in."""
    names = ["MERGE_HEAD", "CHERRY_PICK_HEAD"]
    # Git may leave this file behind when a rebase is over.
    if any(os.path.isdir(os.path.join(repo.git_dir, folder)) for folder in ("rebase-merge", "rebase-apply")):
        names.append("REBASE_HEAD")
    found = [commit for name in names for commit in _names_in(os.path.join(repo.git_dir, name))]
    squash_message = files.read(os.path.join(repo.git_dir, "SQUASH_MSG")) or b""
    squashed = re.search(rb"(?m)^commit ([0-9a-f]{40,64})$", squash_message)
    revisions = [f"{commit}^" for commit in _names_in(os.path.join(repo.git_dir, "REVERT_HEAD"))]
    revisions += [squashed[1].decode()] if squashed else []
    return found + [commit for commit in (resolve(repo, revision) for revision in revisions) if commit]


def parents_of_merges(repo: Repo, base: str, most: int) -> list[str]:
    """Return the parents of the latest merges that HEAD has and `base` lacks."""
    rows = _lines(repo, "rev-list", "--merges", "--parents", f"--max-count={most}", "HEAD", f"^{base}", "--")
    return [parent for row in rows for parent in row.split()[1:]]


def shallow_boundary(repo: Repo) -> set[str]:
    """Return the commits whose parents this clone lacks."""
    return set(_names_in(os.path.join(repo.common_dir, "shallow")))


def merge_base(repo: Repo, first: str, second: str) -> str | None:
    """Return the last commit that two others have in common, if there is one."""
    return _answer(repo, "merge-base", first, second)


def review_base(repo: Repo) -> str | None:
    """Return the commit at which HEAD left the default branch, or HEAD where there is no other branch to go by."""
    default = start_default_branch(repo)()
    return (default and merge_base(repo, default, "HEAD")) or head(repo)


def was_committed_here(repo: Repo, file: str) -> bool:
    """Whether the last commit to change a file was made in this clone, going by the reflogs."""
    commit = _answer(repo, "rev-list", "--max-count=1", "HEAD", "--", literal(file))
    entries = (_answer(repo, "log", "--walk-reflogs", "--all", "--format=%H %gs") or "").splitlines()
    made = tuple(f"{commit} {action}:" for action in ("commit", "commit (amend)", "commit (initial)"))
    return any(entry.startswith(made) for entry in entries)


def start_of_own_commits(repo: Repo, since: str | None) -> str | None:
    """Return the commit from which HEAD has moved only by `git commit`, going back no further than `since`."""
    entries = (_answer(repo, "log", "--walk-reflogs", f"--max-count={_MOST_MOVES}", "--format=%H %gs") or "").split(
        "\n"
    )
    moves = [entry.partition(" ")[::2] for entry in entries]
    for (commit, action), (earlier, _) in pairwise([*moves, ("", "")]):
        is_own = action.startswith(("commit:", "commit (amend):"))
        if commit == since or not (is_own or commit == earlier):
            return commit or head(repo)
    return head(repo)


def commit_time(repo: Repo, commit: str) -> int:
    """Return when a commit was made, in seconds since 1970."""
    return int(_run(repo, "rev-list", "--timestamp", "--max-count=1", commit, "--").split()[0])


def last_commit_by(repo: Repo, seconds: int) -> str | None:
    """Return the last commit that HEAD's first parents had by this time."""
    return _answer(repo, "rev-list", "--first-parent", "--max-count=1", f"--min-age={seconds}", "HEAD", "--")


def first_parent_times(repo: Repo, tip: str) -> dict[str, int]:
    """Return when a commit and each of its first parents was committed, newest first."""
    rows = map(str.split, _lines(repo, "rev-list", "--first-parent", "--timestamp", tip, "--"))
    return {commit: int(seconds) for seconds, commit in rows}


def recent_commits(repo: Repo, most: int) -> list[str]:
    """Return HEAD's latest commits that are no merges, newest first."""
    return _lines(repo, "rev-list", "--no-merges", f"--max-count={most}", "HEAD", "--") if head(repo) else []


def recently_checked_out(repo: Repo, most: int) -> list[str]:
    """Return the commits that HEAD has been at, latest first. There are none where git keeps no log of that."""
    return _lines(repo, "rev-list", "--walk-reflogs", f"--max-count={most}", "--ignore-missing", "HEAD", "--")


def root_commit(repo: Repo, tip: str) -> str | None:
    """Return the oldest of a commit's first parents that this clone has."""
    return _answer(repo, "rev-list", "--first-parent", "--max-parents=0", tip, "--")


def first_commit_touching(repo: Repo, tip: str, path: str) -> str | None:
    """Return the earliest commit up to `tip` that changes `path`."""
    commits = _lines(repo, "rev-list", "--topo-order", "--reverse", tip, "--", path)
    return commits[0] if commits else None


def commits_touching(repo: Repo, tip: str, path: str) -> list[str]:
    """Return the commits up to `tip` that change `path`, oldest first."""
    return _lines(repo, "rev-list", "--date-order", "--reverse", tip, "--", path)


def new_commits_touching(repo: Repo, tip: str, folder: str, *, known: Sequence[str]) -> list[str]:
    """Return the commits but merges that change a folder, oldest first, and that `tip` has and no `known` one does."""
    walk = ("--no-merges", "--reverse", "--ignore-missing", tip, *(f"^{commit}" for commit in known))
    return _lines(repo, "rev-list", *walk, "--", folder)


def files_ever_deleted(repo: Repo, folder: str) -> list[str]:
    """Return the files of a folder that a commit up to HEAD has deleted or renamed."""
    plain = ("--no-show-signature", "--no-follow", "--no-renames", "--format=", "--name-only", "-z")
    return _fields(repo, "log", *plain, "--diff-filter=D", "HEAD", "--", folder)


def parents_between(repo: Repo, first: str, tip: str) -> dict[str, list[str]]:
    """Return the parents of each commit from `first` to `tip`, with parents listed before their children."""
    rows = _lines(repo, "rev-list", "--topo-order", "--reverse", "--parents", tip, "--not", f"{first}^@", "--")
    return {commit: parents for commit, *parents in map(str.split, rows)}


def times_between(repo: Repo, first: str, tip: str) -> dict[str, int]:
    """Return the time of each of `tip`'s first parents back to `first`, newest first."""
    rows = _lines(repo, "rev-list", "--first-parent", "--timestamp", tip, "--not", f"{first}^@", "--")
    return {commit: int(seconds) for seconds, commit in map(str.split, rows)}


# Queries that run beside the caller. Each returns a function that waits for the answer.


def start_uncommitted_files(repo: Repo, *paths: str) -> Callable[[], list[str]]:
    """Ask which files are changed, staged or untracked."""
    wait = _start(repo, "status", "-z", "--porcelain", "--no-renames", "--untracked-files=all", "--", *paths)
    return lambda: [row[len("XY ") :] for row in _split_fields(wait())]


def start_head_and_branch(repo: Repo) -> Callable[[], tuple[str | None, str | None]]:
    """Ask for `head` and `branch` at once."""
    wait = _start(repo, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--")

    def answer() -> tuple[str | None, str | None]:
        try:
            commit, ref = _decoded(wait()).split()[:2]
        except GitError:  # There is no commit yet.
            return None, branch(repo)
        return commit, None if ref == "HEAD" else ref.removeprefix("refs/heads/")

    return answer


def start_default_branch(repo: Repo) -> Callable[[], str | None]:
    """Ask for the commit of the branch that work is reviewed into. The one that is checked out never counts."""
    # %(HEAD) puts a star after the name of the branch that is checked out.
    wait = _start(repo, "for-each-ref", "--format=%(objectname) %(refname)%(HEAD)", *DEFAULT_BRANCHES)

    def answer() -> str | None:
        rows = _decoded(wait()).splitlines()
        commits = {ref: commit for commit, ref in map(str.split, rows)}
        return next((commits[ref] for ref in DEFAULT_BRANCHES if ref in commits), None)

    return answer


# Lists of files


def tracked_files(repo: Repo, *pathspecs: str) -> list[str]:
    """Return the names of the files in the index."""
    return _fields(repo, "ls-files", "-z", "--", *pathspecs)


def untracked_files(repo: Repo, *pathspecs: str, with_ignored: bool = False) -> list[str]:
    """Return the files that are only on disk. A repository inside this one is listed with a slash at its end."""
    options = [] if with_ignored else ["--exclude-standard"]
    return _fields(repo, "ls-files", "-z", "--others", *options, "--", *pathspecs)


def unignored_files(repo: Repo, *pathspecs: str) -> list[str]:
    """Return the files that are tracked, or that `git add` would take."""
    found = _fields(repo, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *pathspecs)
    return list(dict.fromkeys(found))


def ignored_files(repo: Repo, *pathspecs: str) -> list[str]:
    """Return the untracked files that `git add` would leave out."""
    return _fields(repo, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *pathspecs)


def is_ignored(repo: Repo, file: str) -> bool:
    """Whether a file is untracked, and `git add` would leave it out."""
    return bool(_answer(repo, "check-ignore", "--", file))


def matching_ignore_rules(repo: Repo, names: Iterable[str]) -> set[str]:
    """Return those of these paths that an ignore rule covers, tracked or not."""
    asked = "".join(f"./{name}\0" for name in names)
    if not asked:
        return set()
    # Git stops with 128 at a path that leads through a link.
    found = _run(repo, "check-ignore", "-z", "--stdin", "--no-index", stdin=os.fsencode(asked), ok=(0, 1, 128))
    return {name.removeprefix("./") for name in _split_fields(found)}


def list_commit(repo: Repo, commit: str, *paths: str) -> list[ListedFile]:
    """Return the files of a commit."""
    found = []
    for row in _fields(repo, "ls-tree", "-r", "-z", commit, "--", *paths):
        details, _, file = row.partition("\t")
        mode, _, blob = details.split()
        found.append(ListedFile(file, mode, blob))
    return found


def list_index(repo: Repo, *pathspecs: str, index: str | None = None) -> list[ListedFile]:
    """Return the files of the index. One that is in conflict is there once for each side."""
    found = []
    for row in _split_fields(_run(repo, "ls-files", "-z", "--stage", "-t", "--", *pathspecs, index=index)):
        details, _, file = row.partition("\t")
        tag, mode, blob, stage = details.split()
        found.append(ListedFile(file, mode, blob, stage != "0", tag == "S"))
    return found


def lines_holding(repo: Repo, texts: Sequence[str], *, leaving_out: str) -> list[tuple[str, int, str]]:
    """Return the file, number and text of each line of the tracked files that holds all of these texts, in any case."""
    wanted = [word for text in texts for word in ("--and", "-e", text.partition("\n")[0].replace("\0", ""))][1:]
    options = ("-z", "-I", "-F", "-i", "--no-color", "--line-number", "--no-column", "--no-recurse-submodules")
    output = _run(repo, "grep", *options, *wanted, "--", f":(exclude){leaving_out}", ok=(0, 1))
    rows = re.findall(r"([^\0]+)\0(\d+)\0(.*)\n", output.decode(errors="replace"))
    return [(file, int(number), line) for file, number, line in rows]


def literal(file: str) -> str:
    """Return a pathspec in which no character of a file's name is a wildcard."""
    return f":(literal){file}"


# Objects


def empty_tree(repo: Repo) -> str:
    """Return the name of the tree with no files, which stands for the time before the first commit."""
    return _run(repo, "hash-object", "-t", "tree", "--stdin").decode().strip()


def objects_at(repo: Repo, places: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Return the name of the object at each commit and path, where there is one."""
    asked = [(commit, path) for commit, path in set(places) if "\n" not in path]
    answers = _describe_objects(repo, "%(objectname)", [f"{commit}:{path}" for commit, path in asked])
    return {place: name for place, name in zip(asked, answers, strict=True) if name.isalnum()}


def blob_sizes(repo: Repo, names: Sequence[str]) -> dict[str, int]:
    """Return the size of each of these blobs that git has."""
    _fetch_in_one_request(repo, names)
    answers = _describe_objects(repo, "%(objectsize)", names)
    return {name: int(size) for name, size in zip(names, answers, strict=True) if size.isdigit()}


def read_blobs(repo: Repo, names: Sequence[str]) -> list[bytes | None]:
    """Return the content of each blob, or None where git lacks it."""
    if not names:
        return []
    output = _run(repo, "cat-file", "--batch", "--buffer", stdin=_one_per_line(names))
    found: list[bytes | None] = []
    start = 0
    for _ in names:
        header_end = output.index(b"\n", start)
        size = output[start:header_end].rpartition(b" ")[2]
        start = header_end + 1
        if size.isdigit():
            found.append(output[start : start + int(size)])
            start += int(size) + 1
        else:
            found.append(None)
    return found


def read_small_blobs(repo: Repo, names: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Yield each blob's name and content, passing over those that are missing or too large."""
    for start in range(0, len(names), _BLOBS_AT_ONCE):
        sizes = blob_sizes(repo, names[start : start + _BLOBS_AT_ONCE])
        small = [name for name, size in sizes.items() if size <= MAX_BLOB_BYTES]
        for name, data in zip(small, read_blobs(repo, small), strict=True):
            repo.time_left()
            yield name, data or b""


def read_staged(repo: Repo, names: Sequence[str]) -> list[bytes | None]:
    """Return the content that the index has for each file, or None where it has none."""
    return read_blobs(repo, [f":0:{name}" for name in names])


# Differences


def staged_changes(repo: Repo, base: str | None = None, *, renames: bool = False) -> list[FileChange]:
    """Return how the index differs from the commit `base`, or from HEAD."""
    since = [base] if base else []
    return parse_changes(_run(repo, "diff", "--cached", *RAW_DIFF, *_rename_options(renames), *since, "--"))[""]


def unstaged_changes(repo: Repo, *paths: str) -> list[FileChange]:
    """Return how the tracked files on disk may differ from the index. A file that was only touched counts."""
    return parse_changes(_run(repo, "diff-files", *RAW_DIFF, "--ignore-submodules", "--", *paths))[""]


def changes_between(repo: Repo, old: str, new: str, *paths: str, renames: bool = False) -> list[FileChange]:
    """Return how one commit differs from another."""
    return parse_changes(_run(repo, "diff-tree", *RAW_DIFF, *_rename_options(renames), old, new, "--", *paths))[""]


def changes_since_each(repo: Repo, commits: Iterable[str], tip: str) -> list[FileChange]:
    """Return how `tip` differs from each of these commits, all in one list."""
    pairs = _one_per_line(f"{tip} {commit}" for commit in commits)
    return parse_changes(_run(repo, "diff-tree", "--stdin", "--no-commit-id", *RAW_DIFF, stdin=pairs))[""]


def changes_in(repo: Repo, commits: Iterable[str], *, renames: bool = True) -> dict[str, list[FileChange]]:
    """Return what each commit changed. A merge has only what differs from all of its parents."""
    options = ("--stdin", "--root", "-c", *RAW_DIFF, *_rename_options(renames))
    return parse_changes(_run(repo, "diff-tree", *options, stdin=_one_per_line(commits)))


def files_changed_on_disk(repo: Repo, base: str) -> list[str]:
    """Return the tracked files whose content on disk differs from that in `base`."""
    # With --numstat git compares contents, so a file that was only touched doesn't count.
    rows = _fields(repo, "diff-index", "-z", "--numstat", "--no-renames", base, "--")
    return [row.split("\t", 2)[2] for row in rows]


def patch(repo: Repo, base: str, *, staged: bool) -> list[PatchHunk]:
    """Return the lines in which the index, or the tracked files on disk, differ from `base`."""
    place = ["--cached"] if staged else []
    return _parse_patch(_run(repo, "diff-index", *place, *_PATCH, base, "--"))


def patches_in(repo: Repo, commits: Iterable[str]) -> dict[str, list[PatchHunk]]:
    """Return the lines that each commit changed."""
    output = _run(repo, "diff-tree", "--stdin", "--root", "-r", *_PATCH, stdin=_one_per_line(commits))
    # No line of a patch is only a commit's name.
    _, *parts = re.split(rb"(?m)^([0-9a-f]{40,64})$", output)
    return {commit.decode(): _parse_patch(text) for commit, text in zip(parts[::2], parts[1::2], strict=True)}


def _parse_patch(output: bytes) -> list[PatchHunk]:
    hunks: list[PatchHunk] = []
    old_file = file = ""
    number = 0
    in_header = True
    for row in output.split(b"\n"):
        if row.startswith(b"diff "):
            in_header = True
        elif row.startswith(b"@@"):
            in_header = False
            new_range = row.split()[2]
            number = int(new_range.partition(b",")[0])
            hunks.append(PatchHunk(file, old_file, [], []))
        elif in_header:
            if row.startswith(b"--- "):
                old_file = _file_in_header(row)
            elif row.startswith(b"+++ "):
                file = _file_in_header(row)
        elif row.startswith(b"-"):
            hunks[-1].removed.append(decode_leniently(row[1:]).rstrip("\r"))
        elif row.startswith(b"+"):
            hunks[-1].added.append((number, decode_leniently(row[1:]).rstrip("\r")))
            number += 1
        elif row.startswith(b" "):
            number += 1
    return hunks


def parse_changes(output: bytes) -> dict[str, list[FileChange]]:
    """Read a RAW_DIFF. Each change is listed under the commit's header above it, or under the empty text."""
    found: dict[str, list[FileChange]] = {"": []}
    current = found[""]
    fields = iter(_split_fields(output))
    for field in fields:
        field = field.lstrip("\n")
        if not field:
            continue
        if not field.startswith(":"):
            current = found.setdefault(field, [])
            continue
        # There is a mode and then a blob for each parent and for the result. Zeros stand for none.
        *sides, status = field.lstrip(":").split()
        sides = [side if side.strip("0") else "" for side in sides]
        *old_modes, new_mode = sides[: len(sides) // 2]
        *old_blobs, new_blob = sides[len(sides) // 2 :]
        old_mode = next(filter(None, old_modes), "")
        old_blob = next(filter(None, old_blobs), "")
        old = new = next(fields)
        if len(old_blobs) == 1 and status[0] in "RC":
            new = next(fields)
        if status[0] == "D":
            new = ""
        current.append(FileChange(old if old_blob else "", old_blob, new, new_blob, old_mode, new_mode))
    return found


def merge_files(base: str, ours: str, theirs: str, marker_size: int) -> tuple[bytes, bool]:
    """Return the three-way merge of the files at these absolute paths, and whether it is free of conflicts."""
    # This takes no work tree, and `git merge-tree` has none.
    here = Repo(os.getcwd(), os.getcwd(), os.getcwd())
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    command = ("merge-file", "-p", f"--marker-size={marker_size}", *labels, ours, base, theirs)
    try:
        return _run(here, *command), True
    except GitError:
        # The exit code counts the conflicts. A real failure is outside this range, and is raised again.
        return _run(here, *command, ok=range(1, 128)), False


# The index


def index_in_use(repo: Repo) -> str | None:
    """Return the index that a running `git commit` has named, if it is this work tree's."""
    named = os.environ.get("GIT_INDEX_FILE")
    if not named:
        return None
    path = os.path.realpath(named)
    return path if os.path.dirname(path) == os.path.realpath(repo.git_dir) else None


def held_back_index(repo: Repo) -> str | None:
    """Return the index that `git commit PATH` will leave behind, while it commits from a temporary one."""
    is_temporary = os.path.basename(index_in_use(repo) or "").startswith("next-index-")
    path = os.path.join(repo.git_dir, "index.lock")
    return path if is_temporary and os.path.exists(path) else None


def staged_file(repo: Repo, file: str, index: str | None = None) -> StagedFile | None:
    """Return the file that the index has under this name, following the links that it has."""
    target = file
    for _ in range(_MOST_LINKS):
        if target.startswith(("/", "../")):
            break
        listed = [item for item in list_index(repo, literal(target), index=index) if item.file == target]
        if not listed or listed[0].in_conflict or listed[0].mode == _SUBMODULE_MODE:
            return None
        data = read_blobs(repo, [listed[0].blob])[0] or b""
        if listed[0].mode != LINK_MODE:
            return StagedFile(target, data, listed[0].mode, listed[0].sparse)
        target = posixpath.normpath(posixpath.join(posixpath.dirname(target), _decoded(data)))
    raise InvalidFileError(file, 1, "this link leads to no file in the work tree; use a plain file")


def stage(repo: Repo, staged: StagedFile, index: str | None = None) -> None:
    """Put a file into the index, without looking at the work tree."""
    blob = _run(repo, "hash-object", "-w", "--stdin", stdin=staged.data).decode().strip()
    _run(repo, "update-index", "--add", "--cacheinfo", staged.mode, blob, staged.file, index=index)
    if staged.sparse:
        _run(repo, "update-index", "--skip-worktree", "--", staged.file, index=index)


# Settings


def config_value(repo: Repo, key: str, *, local: bool = False) -> str | None:
    """Return a setting of the user's or, with `local`, of this clone alone."""
    scope = ["--local"] if local else []
    return _answer(repo, "config", *scope, "--get", key)


def config_matching(repo: Repo, pattern: str) -> list[tuple[str, str | None]]:
    """Return the settings whose names match a regular expression. A name that stands alone has the value None."""
    found = []
    for row in _split_fields(_run(repo, "config", "-z", "--get-regexp", pattern, ok=(0, 1))):
        name, has_value, value = row.partition("\n")
        found.append((name, value if has_value else None))
    return found


def set_config(repo: Repo, key: str, value: str) -> None:
    """Give a key this value in the clone's own config."""
    _run(repo, "config", "--local", key, value)


def remove_config_section(repo: Repo, section: str) -> None:
    """Take a whole section out of the clone's own config."""
    _run(repo, "config", "--local", "--remove-section", section)


def may_record_sessions(repo: Repo) -> bool:
    """Whether `memfiles.record` is on."""
    return _is_on(repo, "memfiles.record")


def may_remind(repo: Repo) -> bool:
    """Whether `memfiles.reminders` is on."""
    return _is_on(repo, "memfiles.reminders")


def hooks_dir(repo: Repo) -> str:
    """Return the absolute path of the folder that git takes its hooks from."""
    named = _answer(repo, "rev-parse", "--git-path", "hooks") or os.path.join(repo.common_dir, "hooks")
    return os.path.realpath(os.path.join(repo.root, named))


def merge_drivers(repo: Repo, names: Sequence[str]) -> dict[str, str]:
    """Return the `merge` attribute of each file."""
    fields = _fields(repo, "check-attr", "-z", "merge", "--", *names)
    return dict(zip(fields[::3], fields[2::3], strict=True))


# Other repositories


def create(folder: str, commit: str) -> Repo:
    """Make an empty repository, with no hooks, whose object names have the length of this commit's."""
    git_dir = os.path.join(folder, ".git")
    repo = Repo(folder, git_dir, git_dir)
    object_format = "sha1" if len(commit) == 40 else "sha256"
    _run(repo, "init", "-q", "--template=", f"--object-format={object_format}")
    return repo


def remote_head(repo: Repo, url: str) -> str | None:
    """Return the commit at the tip of another repository's default branch."""
    for row in _run_remotely(repo, "ls-remote", "--", url, "HEAD").decode(errors="replace").splitlines():
        commit, _, ref = row.partition("\t")
        if ref == "HEAD":
            return commit
    return None


def fetch_commit(repo: Repo, commit: str) -> bool:
    """Fetch one commit from `origin`, without its blobs. Returns whether the server has it."""
    try:
        _run_remotely(repo, *_FETCH, "--depth=1", "origin", commit)
    except GitError:
        # An old or a plain file server gives only whole branches. Any other failure happens again here.
        _run_remotely(repo, *_FETCH, "origin", "+refs/heads/*:refs/remotes/origin/*")
        return commit in _lines(repo, "rev-list", "--all")
    return True


def fetch_blobs(repo: Repo, tree: str, wanted: set[str]) -> None:
    """Fetch these blobs of a tree from `origin` in one request, where git by itself would make one for each."""
    rows = _lines(repo, "rev-list", "--objects", "--missing=print", tree)
    missing = wanted & {row.removeprefix("?") for row in rows if row.startswith("?")}
    if missing:
        command = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--stdin", "origin")
        _run_remotely(repo, *command, stdin=_one_per_line(missing))


def _fetch_in_one_request(repo: Repo, blobs: Sequence[str]) -> None:
    """Have a partial clone fetch those of these blobs that it lacks. Failing that, git asks for each by itself."""
    packs = os.path.join(repo.common_dir, "objects", "pack")
    is_partial = os.path.isdir(packs) and any(name.endswith(".promisor") for name in os.listdir(packs))
    if len(blobs) < 2 or not is_partial or _stays_offline(repo):
        return
    present = _lines(repo, "cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
    missing = set(blobs).difference(present)
    remotes = [name.split(".", 1)[1].removesuffix(".promisor") for name, _ in config_matching(repo, _PROMISORS)]
    if missing and remotes:
        command = ("-c", "fetch.negotiationAlgorithm=noop", *_FETCH, "--no-write-fetch-head", "--stdin", "--")
        _run(repo, *command, remotes[0], stdin=_one_per_line(missing), ok=range(256))


# Running git


def environment(repo: Repo, index: str | None = None, *, may_fetch: bool = False) -> dict[str, str]:
    """Return the environment in which git works on this repo, and on `index` if one is named."""
    env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
    # Without this, commands that only read would still rewrite the index.
    env["GIT_OPTIONAL_LOCKS"] = "0"
    # So that its warnings can be told from its errors.
    env["LANGUAGE"] = "en"
    if _stays_offline(repo) and not may_fetch:
        # A partial clone would fetch each object that it lacks. The second is for a git that doesn't know the first.
        env |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
    index = index or index_in_use(repo)
    if index:
        env["GIT_INDEX_FILE"] = index
    return env


def _stays_offline(repo: Repo) -> bool:
    """Whether someone is kept waiting, or no person has asked for the work."""
    return repo.has_time_limit or bool(os.environ.get(NO_DOWNLOAD))


def _start(
    repo: Repo, *args: str, stdin: bytes = b"", ok: Sequence[int] = (0,), env: dict[str, str] | None = None
) -> Callable[[], bytes]:
    """Start git at the root. The function waits for its output, and raises GitError unless the exit code is `ok`."""
    seconds = repo.time_left()
    pipe = subprocess.PIPE
    if os.name == "nt":  # It would look in the current folder first, where a repo may have put its own git.exe.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    try:
        process = subprocess.Popen(
            ["git", *args], cwd=repo.root, env=env or environment(repo), stdin=pipe, stdout=pipe, stderr=pipe
        )
    except FileNotFoundError:
        raise GitError("git is not on the PATH; install it and try again") from None

    def wait() -> bytes:
        with process:
            try:
                output, said = process.communicate(stdin, timeout=seconds)
            except subprocess.TimeoutExpired:
                raise TimeoutError from None
            finally:
                process.kill()
        if b"lazy fetching disabled" in said or b"from promisor remote" in said:
            raise MissingObjectError("this partial clone lacks files; run `memfiles check` online to fetch them")
        if process.returncode not in ok:
            lines = said.decode(errors="replace").strip().splitlines()
            errors = [line for line in lines if not line.startswith("warning:")]
            cause = errors[0] if errors else f"exit code {process.returncode}"
            raise GitError(f"git {args[0]} failed: {cause}", cause=cause)
        return output

    return wait


def _run(repo: Repo, *args: str, stdin: bytes = b"", ok: Sequence[int] = (0,), index: str | None = None) -> bytes:
    """Run git at the root, and return its output."""
    return _start(repo, *args, stdin=stdin, ok=ok, env=environment(repo, index))()


def _run_remotely(repo: Repo, *args: str, stdin: bytes = b"") -> bytes:
    """Run a command that reaches a URL. A remote helper that the user hasn't allowed by name is refused."""
    limits = ["-c", "protocol.ext.allow=never", "-c", "protocol.file.allow=always"]
    no_hooks = ["-c", f"core.hooksPath={os.devnull}"]
    env = environment(repo, may_fetch=True) | {"GIT_PROTOCOL_FROM_USER": "0"}
    return _start(repo, *limits, *no_hooks, *args, stdin=stdin, env=env)()


def _answer(repo: Repo, *args: str) -> str | None:
    """Return git's answer to a question that may have none, such as a config key or a revision."""
    return _decoded(_run(repo, *args, ok=(0, 1, 128))).strip() or None


def _lines(repo: Repo, *args: str, stdin: bytes = b"") -> list[str]:
    return _decoded(_run(repo, *args, stdin=stdin)).split("\n")[:-1]


def _fields(repo: Repo, *args: str) -> list[str]:
    return _split_fields(_run(repo, *args))


def _split_fields(output: bytes) -> list[str]:
    """Split the output of a command that was given `-z`."""
    return [field for field in _decoded(output).split("\0") if field]


def _decoded(output: bytes) -> str:
    """Return git's bytes as names of files. On Windows `os.fsdecode` would refuse an old name that isn't UTF-8."""
    return output.decode(sys.getfilesystemencoding(), "surrogateescape")


def _one_per_line(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))


def _describe_objects(repo: Repo, form: str, names: Sequence[str]) -> list[str]:
    """Return a line for each object: in this form, or its name and the word "missing"."""
    if not names:
        return []
    return _lines(repo, "cat-file", f"--batch-check={form}", "--buffer", stdin=_one_per_line(names))


def _is_on(repo: Repo, key: str) -> bool:
    """Whether a setting is true, as it is by default. A value that git can't read as true counts as a no."""
    return _answer(repo, "config", "--type=bool", "--default=true", "--get", key) == "true"


def _rename_options(renames: bool) -> Sequence[str]:
    return _FIND_RENAMES if renames else ("--no-renames",)


def _names_in(path: str) -> list[str]:
    """Return the commits that one of git's own files lists."""
    return (files.read(path) or b"").decode().split()


def _file_in_header(row: bytes) -> str:
    """Return the name in a patch's `---` or `+++` line, or the empty text where that side has no file."""
    # Git quotes an unusual name as C does, and follows one that has a space with a tab.
    written = row[len("--- ") :].removesuffix(b"\t")
    if written.startswith(b'"'):
        written = codecs.decode(written[1:-1], "unicode_escape").encode("latin-1")
    if written == b"/dev/null":
        return ""
    return _decoded(written)[len("a/") :]
