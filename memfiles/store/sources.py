"""The notes on disk: the work tree's and the private ones."""

import os
import stat
import time
from contextlib import suppress
from itertools import compress
from operator import attrgetter, ne
from typing import NamedTuple

from memfiles.errors import InvalidFileError
from memfiles.notes.config import CONFIG_FILE
from memfiles.repo import files, git, state
from memfiles.repo.cache import load_marshal_file, save_marshal_file
from memfiles.repo.location import STORE, Repo
from memfiles.store.cache import Cache
from memfiles.store.entry import (
    MAX_BYTES,
    SYMLINK,
    TEMPLATES,
    TOO_LARGE,
    Entry,
    as_entries,
    as_rows,
    is_note,
    is_note_file,
    key_of,
)
from memfiles.store.loading import Deadline

SETTING_BYTES = 64 * 1024 + 1

# A second change within one tick of the file system's clock leaves the same stamp, so a file this fresh is
# read again next time. A tick is two seconds at worst, and those file systems keep no fraction of a second.
_FINE_TICK_NS = 50_000_000
_COARSE_TICK_NS = 2_000_000_000
# Reading a changed file again costs about as much as saving this many entries.
_ENTRIES_PER_READ = 200

_STAMP = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


def load_worktree(repo: Repo, cache: Cache, pace: Deadline) -> list[Entry]:
    """Every file's times, size and inode are held against those that it had when it was last read."""
    started = time.time_ns()
    path = os.path.join(cache.folder, f"worktree-{state.worktree_key(repo)}")
    found = _scan(repo)
    stamps, rows = load_marshal_file(path) or ([], [])
    known = as_entries(rows)
    fresh = list(map(hash, found.values()))
    if fresh == stamps and list(found) == list(map(attrgetter("file"), known)):
        return known
    entries = dict(zip(map(attrgetter("file"), known), known, strict=True))
    saved = dict(zip(entries, stamps, strict=True))
    changed = list(compress(found, map(ne, fresh, map(saved.get, found))))
    for file in changed:
        entries.pop(file, None)
    entries |= load_files(repo, cache, changed, pace)
    loaded = list(filter(None, map(entries.get, found)))
    if (len(changed) + abs(len(known) - len(found))) * _ENTRIES_PER_READ >= len(found) and not pace.cut_short:
        unsettled = {file for file in changed if not _settled(found[file], started)}
        stamps = [None if entry.file in unsettled else hash(found[entry.file]) for entry in loaded]
        save_marshal_file(path, (stamps, as_rows(loaded)))
    return loaded


def load_files(repo: Repo, cache: Cache, names: list[str], pace: Deadline) -> dict[str, Entry]:
    """By file, for those that are there. A version that is new to us is new to the hooks, which are told so."""
    from memfiles.store.loading import Source, load_notes

    bases = _bases(repo).items()
    sources = [
        next(Source(file, file[len(base) :], origin) for base, origin in bases if file.startswith(base))
        for file in names
    ]
    parsed = cache.parsed
    entries = load_notes(cache, sources, lambda source: _read_if_there(repo, source.file), pace)
    if cache.parsed > parsed and any(entry.kind != "session" for entry in entries.values()):
        with suppress(OSError):
            os.unlink(state.outline_path(repo))
    return entries


def read_from_disk(repo: Repo, file: str) -> bytes | str:
    """A note's bytes, or the reason why they can't be had."""
    path = repo.path(file)
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            return SYMLINK if stat.S_ISLNK(status.st_mode) else "this is not a plain file; remove it"
        # Asking for a megabyte would cost more than reading the note.
        return files.read(path, -1 if status.st_size <= MAX_BYTES else MAX_BYTES + 1) or b""
    except OSError as error:
        return f"{error.strerror}; make the file readable"


def disk_setting(repo: Repo, file: str) -> bytes | None:
    """The config or a template."""
    path = repo.path(file)
    if os.path.lexists(path) and (os.path.realpath(path) != path or not os.path.isfile(path)):
        raise InvalidFileError(file, 1, "this is a link or not a plain file; put the file itself here")
    return files.read(path, SETTING_BYTES)


def disk_templates(repo: Repo) -> dict[str, bytes]:
    folder = repo.path(TEMPLATES)
    if os.path.islink(folder) or not os.path.isdir(folder):
        return {}
    names = [entry.name for entry in os.scandir(folder) if entry.is_file(follow_symlinks=False)]
    return {name: disk_setting(repo, f"{TEMPLATES}/{name}") or b"" for name in names}


def _bases(repo: Repo) -> dict[str, str]:
    """The origin of the notes below each folder. The first that a file starts with is its own."""
    private = repo.relative(state.private_notes_dir(repo))
    return {f"{state.WAITING}/{state.PRIVATE_NOTES}/": "private", f"{STORE}/": "repo", f"{private}/": "private"}


def _scan(repo: Repo) -> dict[str, tuple[int, ...]]:
    """The stamp of each note's file."""
    waiting, *others = _bases(repo)
    found: dict[str, tuple[int, ...]] = {}
    state.collect_waiting(repo, state.PRIVATE_NOTES)
    for base in others:
        _walk(repo.path(base), base, "", found)
    for file in state.waiting_files(repo, state.PRIVATE_NOTES):
        if is_note(file.removeprefix(waiting)):
            found[file] = _STAMP(os.lstat(repo.path(file)))
    return found


def _walk(folder: str, base: str, below: str, found: dict[str, tuple[int, ...]]) -> None:
    """This is most of a command's time in a large store, so a plain note costs one system call and little else."""
    try:
        names = os.listdir(folder)
        # Given the folder's descriptor, the system needn't find the folder again for each file.
        opened = os.open(folder, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
    except (FileNotFoundError, NotADirectoryError):
        return
    start, lead = base + below, folder + os.sep if opened is None else ""
    plain = bool(below) and "".join(names).isascii()
    try:
        for name in names:
            try:
                status = os.lstat(lead + name, dir_fd=opened)
            except FileNotFoundError:
                continue
            if status.st_mode & 0o170000 == stat.S_IFDIR:
                if is_note(f"{below}{name}/note.md"):
                    _walk(os.path.join(folder, name), base, f"{below}{_storable(name)}/", found)
            elif plain and name[-3:] == ".md" and name[0] != ".":
                found[start + name] = _STAMP(status)
            elif is_note(below + name):
                found[start + _storable(name)] = _STAMP(status)
    finally:
        if opened is not None:
            os.close(opened)


def _storable(name: str) -> str:
    """SQLite can't hold a name that isn't valid Unicode."""
    return name.encode(errors="replace").decode()


def _settled(stamp: tuple[int, ...], started: int) -> bool:
    changed = max(stamp[:2])
    return started - changed > (_FINE_TICK_NS if changed % 1_000_000_000 else _COARSE_TICK_NS)


def _read_if_there(repo: Repo, file: str) -> bytes | str | None:
    data = read_from_disk(repo, file)
    return None if isinstance(data, str) and not os.path.lexists(repo.path(file)) else data


# The notes as git holds them, in the index or in a commit.


_PLAIN_MODES = ("100644", "100755")
_CONFLICT = "the note is in a merge conflict; settle it and `git add` the file"


class Blob(NamedTuple):
    """`problem` says why the file is not to be read."""

    name: str
    problem: str = ""


Tree = dict[str, Blob]


def staged_tree(repo: Repo) -> Tree:
    tree: Tree = {}
    for row in git.fields(repo, "ls-files", "-z", "--stage", "--", STORE):
        mode, name, stage, file = row.replace("\t", " ", 1).split(" ", 3)
        tree[file] = Blob(name, _CONFLICT) if stage != "0" else blob_of_mode(mode, name)
    # `git add -N` leaves an empty entry that no commit will hold.
    empty = [file for file, held in tree.items() if held.name.startswith(("e69de29bb2d1", "473a0f4c3be8"))]
    intended = git.fields(repo, "diff-files", "-z", "--name-only", "--diff-filter=A", "--", STORE) if empty else []
    return {file: held for file, held in tree.items() if file not in intended}


def committed_tree(repo: Repo, commit: str) -> Tree:
    rows = git.fields(repo, "ls-tree", "-r", "-z", commit, "--", STORE)
    split = (row.replace("\t", " ", 1).split(" ", 3) for row in rows)
    return {file: blob_of_mode(mode, name) for mode, _, name, file in split}


def load_tree(repo: Repo, cache: Cache, tree: Tree) -> list[Entry]:
    return list(entries_of(repo, cache, [item for item in tree.items() if is_note_file(item[0])]).values())


def entries_of(repo: Repo, cache: Cache, versions: list[tuple[str, Blob]]) -> dict[tuple[str, Blob], Entry]:
    """The entry for each version of a note's file."""
    keys = {version: key_of(version[0], version[1].problem or version[1].name) for version in versions}
    known = cache.entries(keys.values())
    missing = [version for version, key in keys.items() if key not in known]
    for start in range(0, len(missing), 1000):
        from memfiles.store.parsing import read_note

        batch = missing[start : start + 1000]
        fresh = []
        for (file, blob), data in zip(batch, read_from_git(repo, [blob for _, blob in batch]), strict=True):
            name = os.fsencode(file).decode(errors="replace")
            fresh.append(read_note(keys[file, blob], name, name[len(STORE) + 1 :], "repo", data))
        cache.add(fresh)
        known |= {parsed.entry.key: parsed.entry for parsed in fresh}
    return {version: known[key] for version, key in keys.items()}


def read_from_git(repo: Repo, blobs: list[Blob]) -> list[bytes | str]:
    """Each blob's bytes, or the reason why they can't be had. An oversized one is never loaded."""
    names = list({blob.name for blob in blobs if not blob.problem})
    if not names:
        return [blob.problem for blob in blobs]
    sizes = git.run(repo, "cat-file", "--batch-check=%(objectsize)", stdin="\n".join(names).encode()).splitlines()
    small = [name for name, size in zip(names, sizes, strict=True) if not size.isdigit() or int(size) <= MAX_BYTES]
    found: dict[str, bytes | str] = dict.fromkeys(names, TOO_LARGE)
    for name, data in zip(small, git.blobs(repo, small), strict=True):
        if data is None:
            raise git.GitError(f"this clone lacks the object {name}; run `git fetch --refetch`")
        found[name] = data
    return [blob.problem or found[blob.name] for blob in blobs]


def tree_settings(repo: Repo, tree: Tree) -> tuple[bytes | None, dict[str, bytes]]:
    """The config, and the templates by name."""
    wanted = [file for file in tree if file == CONFIG_FILE or file.rpartition("/")[0] == TEMPLATES]
    texts = zip(wanted, read_from_git(repo, [tree[file] for file in wanted]), strict=True)
    found = {file.removeprefix(f"{TEMPLATES}/"): data for file, data in texts if isinstance(data, bytes)}
    return found.pop(CONFIG_FILE, None), found


def blob_of_mode(mode: str, name: str) -> Blob:
    return Blob(name) if mode in _PLAIN_MODES else Blob(name, SYMLINK)
