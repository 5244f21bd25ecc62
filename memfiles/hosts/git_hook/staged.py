"""What a commit is about to change. Every commit runs this, so it loads only the standard library."""

import os

from memfiles.enforce.guard import Guard
from memfiles.errors import InvalidFileError
from memfiles.repo import files, git, state
from memfiles.repo.location import STORE, Repo
from memfiles.repo.state import utc_now
from memfiles.store import feedback
from memfiles.store.cache import Cache

_CONFIG_LIMIT = 64 * 1024


class Change:
    """A file and its two blobs. `old` is None for a new file, and `new` for a deleted one."""

    def __init__(self, file: str, old: str | None, new: str | None) -> None:
        self.file = file
        self.old = old
        self.new = new


def staged_files(repo: Repo, *base: str) -> list[Change]:
    """How the index differs from `base`, or from HEAD."""
    fields = git.fields(repo, "diff", "--cached", "--raw", "-z", "--no-renames", "--no-abbrev", *base, "--")
    changes = []
    for header, file in zip(fields[::2], fields[1::2], strict=True):
        old, new = (name if name.strip("0") else None for name in header.split()[2:4])
        changes.append(Change(file, old, new))
    return changes


def authored_files(repo: Repo, changes: list[Change]) -> set[str]:
    """The files that this commit gives new content, which leaves out what a merge only brings along."""
    names = {change.file for change in changes if change.new}
    for parent in git.merging(repo):
        names &= {change.file for change in staged_files(repo, parent)}
    return names


def touch_memory(repo: Repo, changes: list[Change]) -> bool:
    """Whether a note, the config, a template or a block is among the changes."""
    if any(_is_source(change.file) for change in changes):
        return True
    config_path = repo.path(f"{STORE}/config.yaml")
    if not os.path.isfile(config_path) or os.path.realpath(config_path) != config_path:
        return False
    # Parsing the config would load YAML. A file that it doesn't so much as mention holds no block.
    config = (files.read(config_path, _CONFIG_LIMIT) or b"").replace(b"\0", b"")
    listed = [change for change in changes if os.fsencode(change.file) in config]
    return any(_changes_block(repo, change) for change in listed)


def _is_source(file: str) -> bool:
    top, *parts = file.split("/")
    if top != STORE or not parts or parts == ["README.md"]:
        return False
    if any(folder.startswith(".") for folder in parts[:-1]):
        return False
    return parts[0] in ("config.yaml", "templates") or file.lower().endswith(".md")


def _changes_block(repo: Repo, change: Change) -> bool:
    from memfiles.push.markers import extract
    from memfiles.repo.text import decode

    if not change.new:
        return False
    blobs = git.blobs(repo, [name for name in (change.old, change.new) if name])
    try:
        blocks = [extract(decode(data or b"", change.file), change.file) for data in blobs]
    except InvalidFileError:
        return True
    return blocks[-1] != (blocks[0] if change.old else None)


# The code guards, on every commit. While the notes stay the same, they come straight from the cache.


_MOST_SHOWN = 10


def judge(repo: Repo, *, notes_changed: bool) -> tuple[bool, list[str]]:
    """Whether the commit may go ahead, and what to say."""
    guards = [guard for guard in _guards(repo, notes_changed) if guard.code and guard.in_force(utc_now())]
    if not guards:
        return True, []
    from memfiles.enforce import code
    from memfiles.enforce.code import added_lines, in_block

    found, slow = code.violations(guards, added_lines(repo, staged=True))
    places: dict[Guard, list[str]] = {}
    for guard, line in found:
        if not in_block(repo, line, staged=True):
            places.setdefault(guard, []).append(f"{line[0]}:{line[1]}")
    if places:
        feedback.fired(repo, {guard.id: guard.confidence for guard in places})
    messages = [code.too_slow(guard) for guard in slow]
    for guard, lines in places.items():
        more = f" and {len(lines) - _MOST_SHOWN} more" if len(lines) > _MOST_SHOWN else ""
        messages.append(f"{', '.join(lines[:_MOST_SHOWN])}{more}: {code.explain(guard)}")
    return not places, messages + ["nothing was committed, because that repeats a recorded mistake"] * bool(places)


def _guards(repo: Repo, notes_changed: bool) -> list[Guard]:
    if notes_changed:
        return _from_notes(repo)
    tree = git.line(repo, "rev-parse", "--verify", "--quiet", f"HEAD:{STORE}")
    if not tree:
        return []
    private = [
        (name, status.st_ctime_ns, status.st_size)
        for folder, _, names in os.walk(state.private_notes_dir(repo))
        for name in names
        if os.path.basename(os.path.dirname(folder)) != "sessions" and (status := os.lstat(os.path.join(folder, name)))
    ]
    private += [
        (path, os.stat(path).st_ctime_ns, 0)
        for path in (state.packs_dir(), state.personal_config())
        if os.path.exists(path)
    ]
    cache = Cache(state.cache_dir(repo))
    found = cache.result(f"guards {tree} {private}", lambda: [vars(guard) for guard in _from_notes(repo)])
    return [Guard(**fields) for fields in found]


def _from_notes(repo: Repo) -> list[Guard]:
    """The guards of the staged notes, the packs and the private ones. A store that can't be opened stops no code."""
    from memfiles.enforce.from_notes import guards_of
    from memfiles.errors import MemfilesError
    from memfiles.store.store import Store

    store = Store(repo)
    try:
        staged = store.staged()
        guards = guards_of(store.joined(staged, [pin for pin in store.pins(staged.config) if pin.guards]))
        if os.path.isdir(state.private_notes_dir(repo)):
            guards += [
                guard for guard in guards_of(store.worktree(with_packs=False)) if not guard.file.startswith(f"{STORE}/")
            ]
    except MemfilesError:
        return []
    return guards
