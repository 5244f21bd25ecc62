"""`pack add`, `update`, `remove` and `list`. A pin is written only once its commit is on this machine."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from memfiles.errors import MemfilesError, NotFoundError, UsageError
from memfiles.notes import pins as pinning
from memfiles.notes.config import CONFIG_FILE, Pin
from memfiles.repo import files, git, state
from memfiles.repo.locks import Lock
from memfiles.review.packs import pack_changes
from memfiles.store import packs, trees, writer
from memfiles.store.branch import default_branch
from memfiles.store.changes import Change
from memfiles.store.store import Store
from memfiles.store.worktree import SETTING_BYTES

Warn = Callable[[str], None]


@dataclass(frozen=True, kw_only=True)
class Pack:
    """`notes` counts those in force, and is None while this machine lacks the commit."""

    name: str
    url: str
    commit: str
    guards: bool
    private: bool
    notes: int | None


@dataclass(frozen=True, kw_only=True)
class UpdatedPack(Pack):
    """`previous` is the commit that was pinned before, and `changes` is the memory diff from it."""

    previous: str
    changes: tuple[Change, ...]


def add(store: Store, url: str, name: str | None, private: bool, warn: Warn) -> Pack:
    """Adding a pack that is there already only fetches it."""
    from memfiles.packs.fetching import home_of, latest, located
    from memfiles.safety import gate

    store.require()
    try:
        pinning.check_url(url := url.strip())
        name = pinning.check_name(name or _name_of(url))
    except ValueError as error:
        raise UsageError(str(error)) from None
    if gate.redact(url) != url:
        raise UsageError("the URL holds a secret; leave that to git's credential helper")
    pin = next((pin for pin in store.pins() if pin.name == name), None)
    if pin and (pin.url, pin.private) != (url, private):
        raise MemfilesError(
            f"there is a pack named {name} already; remove it, or give this one a --name", code="exists"
        )
    place = located(store.repo, url)
    if place in (store.repo.root, home_of(store.repo)) and not private:
        raise UsageError("that is this repo itself; name another one")
    if twin := next(
        (other for other in store.pins() if other != pin and located(store.repo, other.url) == place), None
    ):
        raise MemfilesError(f"that is the pack {twin.name} already; remove it first to rename it", code="exists")
    pin = pin or Pin(name, url, latest(store.repo, url), private=private)
    _fetch(store, pin)
    _change(store, private, lambda old: old if any(other.name == name for other in old) else [*old, pin])
    return _described(store, pin, warn)


def update(store: Store, names: Sequence[str], locked: bool, warn: Warn) -> tuple[list[UpdatedPack], list[str]]:
    """The packs that could be reached, and why the others could not. One failure stops no other pack."""
    from memfiles.packs.fetching import latest

    _require_readable(store)
    done, failures = [], []
    for old in [_named(store, name) for name in names] or store.pins():
        try:
            new = old if locked else old._replace(commit=latest(store.repo, old.url))
            _fetch(store, new)
        except MemfilesError as error:
            failures.append(f"{old.name}: {error}")
            continue
        for earlier in _earlier_pins(store, old) if locked else [old]:
            with suppress(MemfilesError):  # It is wanted only for the diff.
                _fetch(store, earlier)
        if new != old:
            _change(store, old.private, partial(_replaced, old, new))
        changes = tuple(item.change for item in pack_changes(store, old, new).differences) if new != old else ()
        done.append(UpdatedPack(**vars(_described(store, new, warn)), previous=old.commit, changes=changes))
    return done, failures


def raise_for(failures: Sequence[str]) -> None:
    if failures:
        more = f" ({', '.join(failure.partition(':')[0] for failure in failures[1:])} failed too)" * (len(failures) > 1)
        raise MemfilesError(failures[0] + more, code="fetch")


def remove(store: Store, name: str) -> Pack:
    """What was fetched stays, for the other repos on this machine."""
    pin = _named(store, name)
    _change(store, pin.private, lambda old: [other for other in old if other.name != name])
    return _described(store, pin)


def listing(store: Store, warn: Warn) -> list[Pack]:
    store.require()
    for warning in (*store.config().warnings, *store.personal_config().warnings):
        warn(warning)
    return [_described(store, pin) for pin in store.pins()]


def _require_readable(store: Store) -> None:
    """Other commands go on without an entry that can't be read. One that changes the list must not."""
    store.require()
    store.pins()
    for file in (CONFIG_FILE, state.personal_config()):
        pinning.listed(files.read(store.repo.path(file), SETTING_BYTES) or b"", file)


def _named(store: Store, name: str) -> Pin:
    _require_readable(store)
    if pin := next((pin for pin in store.pins() if pin.name == name), None):
        return pin
    raise NotFoundError(f"there is no pack {name!r}; `memfiles pack list` has the names")


def _name_of(url: str) -> str:
    last = re.split(r"[/\\:]", url.rstrip("/\\").removesuffix(".git").rstrip("/\\"))[-1]
    return re.sub(r"^[^a-z]+|-$", "", re.sub(r"[^a-z0-9_]+", "-", last.lower()))[:40] or "pack"


def _fetch(store: Store, pin: Pin) -> None:
    from memfiles.packs.fetching import fetch

    if store.pack(pin).missing:
        fetch(store.repo, pin.url, pin.commit)


def _earlier_pins(store: Store, pin: Pin) -> list[Pin]:
    """What the pack was before this change, which its reviewer's `diff` will need."""
    default = default_branch(store.repo)
    found: list[Pin] = []
    for commit in filter(None, ("HEAD", default and git.line(store.repo, "merge-base", default, "HEAD"))):
        with suppress(MemfilesError):
            config = {file: blob for file, blob in trees.committed(store.repo, commit).items() if file == CONFIG_FILE}
            found += store.of_tree(config).config.packs
    return [other for other in found if (other.name, other.url) == (pin.name, pin.url) and not packs.is_here(other)]


def _replaced(old: Pin, new: Pin, pins: Sequence[Pin]) -> list[Pin]:
    return [new if pin == old else pin for pin in pins]


def _change(store: Store, private: bool, change: Callable[[Sequence[Pin]], Sequence[Pin]]) -> None:
    file = state.personal_config() if private else CONFIG_FILE
    with Lock(f"{file}.lock") if private else writer.lock(store):
        pins = change(old := store.personal_pins() if private else store.config().packs)
        path = os.path.realpath(store.repo.path(file))
        if tuple(pins) != old:
            shared = [pin._replace(private=False) for pin in pins]
            files.write(path, pinning.with_pins(files.read(path) or b"format: 1\n", file, shared))


def _described(store: Store, pin: Pin, warn: Warn = lambda _: None) -> Pack:
    from memfiles.store.snapshot import explain

    snapshot = store.pack(pin)
    for entry, troubles in snapshot.troubles.items():
        warn(explain(entry.file, troubles[0]))
    return Pack(**pin._asdict(), notes=None if snapshot.missing else len(snapshot.active))
