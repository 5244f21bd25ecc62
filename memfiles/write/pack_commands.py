"""`pack add`, `update`, `remove` and `list`. A pin is written only once its commit is on this machine."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from memfiles.errors import MemfilesError, NotFoundError, UsageError
from memfiles.notes.config import CONFIG_FILE, Pin, check_pack_name, check_pack_url
from memfiles.notes.edit import editable_pins, with_pins
from memfiles.notes.gate import scan
from memfiles.repo import files, git, state
from memfiles.repo.files import Lock
from memfiles.store import packs, trees, writer
from memfiles.store.changes import Change, compare
from memfiles.store.snapshot import explain
from memfiles.store.store import Store
from memfiles.store.worktree import SETTING_BYTES
from memfiles.write.pack_fetch import absolute_url, fetch, latest_commit, main_worktree

Warn = Callable[[str], None]

_LONGEST_NAME = 40


@dataclass(frozen=True, kw_only=True)
class Pack:
    """A pack in use. `notes` counts those in force, and is None while this machine lacks the commit."""

    name: str
    url: str
    commit: str
    guards: bool
    private: bool
    notes: int | None


@dataclass(frozen=True, kw_only=True)
class UpdatedPack(Pack):
    """A pack after `update`. `previous` is the commit that was pinned before, and `changes` is the diff from it."""

    previous: str
    changes: tuple[Change, ...]


class FailedPack(NamedTuple):
    """A pack that `update` could not fetch."""

    name: str
    error: MemfilesError


def add(store: Store, url: str, name: str | None, private: bool, warn: Warn) -> Pack:
    """Fetch a pack and pin its latest commit. Adding one that is there already only fetches it."""
    store.require()
    url = url.strip()
    try:
        check_pack_url(url)
        name = check_pack_name(name or _default_name(url))
    except ValueError as error:
        raise UsageError(str(error)) from None
    if scan.redact(url) != url:
        raise UsageError("the URL holds a secret; leave that to git's credential helper")
    _require_new(store, url, name, private)
    pin = _find(store.pins(), name)
    if not pin:
        commit = latest_commit(store.repo, url)
        pin = Pin(name, url, commit, private=private)
    _fetch_if_missing(store, pin)
    _change_pins(store, private, lambda pins: pins if _find(pins, pin.name) else [*pins, pin])
    return _described(store, pin, warn)


def update(store: Store, names: Sequence[str], locked: bool, warn: Warn) -> tuple[list[UpdatedPack], list[FailedPack]]:
    """Update these packs or all, and return those that could be reached and those that could not."""
    _require_readable(store)
    updated = []
    failed = []
    for old in [_named(store, name) for name in names] or store.pins():
        try:
            new = old if locked else old._replace(commit=latest_commit(store.repo, old.url))
            _fetch_if_missing(store, new)
        except MemfilesError as error:
            failed.append(FailedPack(old.name, error))
            continue
        earlier_pins = _earlier_pins(store, old) if locked else [old]
        for earlier in earlier_pins:
            with suppress(MemfilesError):  # It is wanted only for the diff.
                _fetch_if_missing(store, earlier)
        changes = _move_pin(store, old, new) if new != old else ()
        pack = _described(store, new, warn)
        updated.append(UpdatedPack(**vars(pack), previous=old.commit, changes=changes))
    return updated, failed


def raise_for(failed: Sequence[FailedPack]) -> None:
    """Raise one error that gives the first failure's cause and names the other packs, if any failed."""
    if not failed:
        return
    first, *others = failed
    message = f"{first.name}: {first.error}"
    if others:
        message += f" ({', '.join(pack.name for pack in others)} failed too)"
    raise MemfilesError(message, code="fetch")


def remove(store: Store, name: str) -> Pack:
    """Take a pack's pin out of the config. What was fetched stays, for the other repos on this machine."""
    pin = _named(store, name)
    _change_pins(store, pin.private, lambda pins: [other for other in pins if other.name != name])
    return _described(store, pin)


def listing(store: Store, warn: Warn) -> list[Pack]:
    """Return the packs in use, and warn of entries that can't be read."""
    store.require()
    for problem in store.config().problems + store.personal_config().problems:
        warn(str(problem))
    return [_described(store, pin) for pin in store.pins()]


def _require_new(store: Store, url: str, name: str, private: bool) -> None:
    """Refuse a name that another pack has, this repo itself, and a pack that is there under another name."""
    same_name = _find(store.pins(), name)
    if same_name and (same_name.url != url or same_name.private != private):
        message = f"there is a pack named {name} already; remove it, or give this one a --name"
        raise MemfilesError(message, code="exists")
    place = absolute_url(store.repo, url)
    if place in (store.repo.root, main_worktree(store.repo)) and not private:
        raise UsageError("that is this repo itself; name another one")
    for other in store.pins():
        if other != same_name and absolute_url(store.repo, other.url) == place:
            raise MemfilesError(f"that is the pack {other.name} already; remove it first to rename it", code="exists")


def _require_readable(store: Store) -> None:
    """Refuse to change a list of packs that has an unreadable entry. Other commands go on without that entry."""
    store.require()
    store.pins()
    for file in (CONFIG_FILE, state.personal_config()):
        editable_pins(files.read(store.repo.path(file), SETTING_BYTES) or b"", file)


def _find(pins: Sequence[Pin], name: str) -> Pin | None:
    return next((pin for pin in pins if pin.name == name), None)


def _named(store: Store, name: str) -> Pin:
    _require_readable(store)
    pin = _find(store.pins(), name)
    if not pin:
        raise NotFoundError(f"there is no pack {name!r}; `memfiles pack list` has the names")
    return pin


def _default_name(url: str) -> str:
    """Return the last part of a URL, made into a valid name."""
    path = url.rstrip("/\\").removesuffix(".git").rstrip("/\\")
    last = re.split(r"[/\\:]", path)[-1]
    name = re.sub(r"[^a-z0-9_]+", "-", last.lower())
    name = re.sub(r"^[^a-z]+|-$", "", name)
    return name[:_LONGEST_NAME] or "pack"


def _fetch_if_missing(store: Store, pin: Pin) -> None:
    if store.pack(pin).missing:
        fetch(store.repo, pin.url, pin.commit)


def _earlier_pins(store: Store, pin: Pin) -> list[Pin]:
    """Return the pack's unfetched pins at HEAD and where the branch began, which a reviewer's `diff` will need."""
    default = git.start_default_branch(store.repo)()
    base = git.merge_base(store.repo, default, "HEAD") if default else None
    found: list[Pin] = []
    for commit in filter(None, ["HEAD", base]):
        with suppress(MemfilesError):
            tree = trees.committed_tree(store.repo, commit)
            config = {file: blob for file, blob in tree.items() if file == CONFIG_FILE}
            found += store.of_tree(config).config.packs
    same_pack = [other for other in found if other.name == pin.name and other.url == pin.url]
    return [other for other in same_pack if not packs.is_here(other)]


def _move_pin(store: Store, old: Pin, new: Pin) -> tuple[Change, ...]:
    """Write the new pin, and return what it changes in the notes, which is unknown if the old commit is lost."""
    _change_pins(store, old.private, lambda pins: [new if pin == old else pin for pin in pins])
    before = store.pack(old)
    after = store.pack(new)
    if before.missing or after.missing:
        return ()
    return tuple(difference.change for difference in compare(before, after, origin=new.name))


def _change_pins(store: Store, private: bool, change: Callable[[Sequence[Pin]], Sequence[Pin]]) -> None:
    """Rewrite the list of packs in the user's config or the repo's, as it is once the lock is held."""
    file = state.personal_config() if private else CONFIG_FILE
    lock = Lock(f"{file}.lock") if private else writer.lock(store)
    with lock:
        old = store.personal_pins() if private else store.config().packs
        new = tuple(change(old))
        if new == old:
            return
        path = os.path.realpath(store.repo.path(file))
        data = files.read(path) or b"format: 1\n"
        as_written = [pin._replace(private=False) for pin in new]
        files.write(path, with_pins(data, file, as_written))


def _described(store: Store, pin: Pin, warn: Warn = lambda _: None) -> Pack:
    snapshot = store.pack(pin)
    for entry, troubles in snapshot.troubles.items():
        warn(explain(entry.file, troubles[0]))
    notes = None if snapshot.missing else len(snapshot.active)
    return Pack(**pin._asdict(), notes=notes)
