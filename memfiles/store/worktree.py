"""The notes on disk: the work tree's and the private ones."""

import os
import stat
import time
import zlib
from contextlib import suppress
from operator import attrgetter

from memfiles.errors import InvalidFileError
from memfiles.notes.layout import is_note
from memfiles.repo import cache, files, git, state
from memfiles.repo.cache import Cache, Stamp
from memfiles.repo.location import STORE, Repo
from memfiles.repo.text import encodable
from memfiles.store.entry import MAX_BYTES, SYMLINK, TEMPLATES, Entry, as_entries, as_rows, key_of_data
from memfiles.store.loading import Deadline, NoteFile, load_notes

# One byte more than a config or a template may have, so that a longer one is noticed.
SETTING_BYTES = 64 * 1024 + 1

# Reading a changed file again costs about as much as saving this many entries.
_ENTRIES_PER_READ = 200
_RECENT_CHECKOUTS = 5
_WAITING_NOTES = f"{state.WAITING}/{state.PRIVATE_NOTES}/"


def load_entries(repo: Repo, results: Cache, deadline: Deadline) -> list[Entry]:
    """Return every note's entry. A file is read only if its stamp differs from the one in the stat list."""
    started = time.time_ns()
    stamps = _scan(repo)
    hashes = list(map(hash, stamps.values()))
    saved_hashes, rows = cache.load_marshal_file(cache.stat_list_path(repo)) or ([], [])
    saved = as_entries(rows)
    saved_files = list(map(attrgetter("file"), saved))
    if hashes == saved_hashes and list(stamps) == saved_files:
        return saved

    by_file = dict(zip(saved_files, saved, strict=True))
    hash_then = dict(zip(saved_files, saved_hashes, strict=True))
    changed = [file for file, hash_now in zip(stamps, hashes, strict=True) if hash_now != hash_then.get(file)]
    for file in changed:
        by_file.pop(file, None)
    by_file |= load_files(repo, results, changed, deadline)
    entries = [by_file[file] for file in stamps if file in by_file]
    _drop_outdated_hook_index(repo, entries)

    differences = len(changed) + abs(len(saved) - len(stamps))
    if differences * _ENTRIES_PER_READ >= len(stamps) and not deadline.expired:
        unsettled = {file for file in changed if not cache.is_settled(stamps[file], started)}
        trusted = [None if entry.file in unsettled else hash(stamps[entry.file]) for entry in entries]
        if not saved:  # This is a new worktree, and others may have gone with no hook to notice.
            with suppress(OSError):
                cache.drop_files_of_removed_worktrees(repo)
        cache.save_marshal_file(cache.stat_list_path(repo), (trusted, as_rows(entries)))
    return entries


def keys_in_any_worktree(repo: Repo) -> set[str]:
    """Return the keys of the entries in each worktree's stat list."""
    found: set[str] = set()
    for root in repo.worktree_roots():
        _, rows = cache.load_marshal_file(cache.stat_list_path(Repo(root, repo.git_dir, repo.common_dir))) or ([], [])
        found.update(entry.key for entry in as_entries(rows))
    return found


def load_files(repo: Repo, results: Cache, names: list[str], deadline: Deadline) -> dict[str, Entry]:
    """Return the entries of those of these files that are there, by file."""
    origins = _origins(repo)
    notes = []
    for file in names:
        folder = next(folder for folder in origins if file.startswith(folder))
        notes.append(NoteFile(file, file.removeprefix(folder), origins[folder]))
    return load_notes(results, notes, lambda note: _read_if_there(repo, note.file), deadline)


def read_note_file(repo: Repo, file: str) -> bytes | str:
    """Return a note's bytes, or the reason why they can't be had."""
    path = repo.path(file)
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            return SYMLINK
        if not stat.S_ISREG(status.st_mode):
            return "this is not a plain file; remove it"
        # Asking for a megabyte would cost more than reading the note.
        limit = -1 if status.st_size <= MAX_BYTES else MAX_BYTES + 1
        return files.read(path, limit) or b""
    except OSError as error:
        return f"{error.strerror}; make the file readable"


def read_committed(repo: Repo, entry: Entry) -> bytes | None:
    """Return an entry's version of its file, if a commit that was recently checked out has it."""
    if entry.origin != "repo":
        return None
    commits = git.recently_checked_out(repo, _RECENT_CHECKOUTS)
    for data in git.read_blobs(repo, [f"{commit}:{entry.file}" for commit in commits]):
        if data and key_of_data(entry.file, data) == entry.key:
            return data
    return None


def read_setting(repo: Repo, file: str) -> bytes | None:
    """Return the bytes of the config or a template, or None if there is no such file."""
    path = repo.path(file)
    if os.path.lexists(path) and (os.path.realpath(path) != path or not os.path.isfile(path)):
        raise InvalidFileError(file, 1, "this is a link or not a plain file; put the file itself here")
    return files.read(path, SETTING_BYTES)


def read_templates(repo: Repo) -> dict[str, bytes]:
    """Return the repo's own templates by name."""
    folder = repo.path(TEMPLATES)
    if os.path.islink(folder) or not os.path.isdir(folder):
        return {}
    names = [entry.name for entry in os.scandir(folder) if entry.is_file(follow_symlinks=False)]
    return {name: read_setting(repo, f"{TEMPLATES}/{name}") or b"" for name in names}


def _drop_outdated_hook_index(repo: Repo, entries: list[Entry]) -> None:
    """Void the hook index's stamps if the notes differ from those last seen. It can't watch all of a large store."""
    keys = "".join([entry.key for entry in entries if entry.kind != "session" or entry.guarded])
    checksum = zlib.crc32(keys.encode())
    index = cache.hook_index_path(repo)
    if cache.load_marshal_file(f"{index}.notes") != checksum:
        saved = cache.load_marshal_file(index)
        if saved:
            cache.save_marshal_file(index, saved | {"stamps": None})
        cache.save_marshal_file(f"{index}.notes", checksum)


def _origins(repo: Repo) -> dict[str, str]:
    """Return the origin of the notes below each folder. The first that a file starts with is its own."""
    return {_WAITING_NOTES: "private", f"{STORE}/": "repo", _private_folder(repo): "private"}


def _private_folder(repo: Repo) -> str:
    return f"{repo.relative(state.private_notes_dir(repo))}/"


def _scan(repo: Repo) -> dict[str, Stamp]:
    """Return the stamp of each note's file."""
    state.collect_waiting(repo, state.PRIVATE_NOTES)
    found: dict[str, Stamp] = {}
    for store in (f"{STORE}/", _private_folder(repo)):
        _scan_folder(repo.path(store), store, "", found)
    for file in state.waiting_files(repo, state.PRIVATE_NOTES):
        if is_note(file.removeprefix(_WAITING_NOTES)):
            found[file] = cache.stamp(os.lstat(repo.path(file)))
    return found


def _scan_folder(path: str, store: str, folder: str, found: dict[str, Stamp]) -> None:
    """Add the stamps of the notes at `path`, which is `folder` of a store, and of those below it.

    This is most of a command's time in a large store, so a plain note costs one system call and little else.
    """
    try:
        names = os.listdir(path)
        # Given the folder's descriptor, the system needn't find the folder again for each file.
        descriptor = os.open(path, os.O_RDONLY) if os.stat in os.supports_dir_fd else None
    except (FileNotFoundError, NotADirectoryError):
        return
    path_start = path + os.sep if descriptor is None else ""
    file_start = store + folder
    names_are_plain = bool(folder) and "".join(names).isascii()
    stamp = cache.stamp
    try:
        for name in names:
            try:
                status = os.lstat(path_start + name, dir_fd=descriptor)
            except FileNotFoundError:
                continue
            if stat.S_ISDIR(status.st_mode):
                if is_note(f"{folder}{name}/note.md"):
                    _scan_folder(os.path.join(path, name), store, f"{folder}{encodable(name)}/", found)
            elif names_are_plain and name[-3:] == ".md" and name[0] != ".":
                found[file_start + name] = stamp(status)
            elif is_note(folder + name):
                found[file_start + encodable(name)] = stamp(status)
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _read_if_there(repo: Repo, file: str) -> bytes | str | None:
    data = read_note_file(repo, file)
    if isinstance(data, str) and not os.path.lexists(repo.path(file)):
        return None
    return data
