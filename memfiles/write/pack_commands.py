"""`pack add`, `update`, `remove` and `list`. A pin is written only once its commit is on this machine."""

import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

from memfiles.checks.diff.settings import pack_changes
from memfiles.errors import MemfilesError, NotFoundError, UsageError
from memfiles.notes import pins as pinning
from memfiles.notes.config import CONFIG_FILE, Pin, read_config
from memfiles.notes.gate import scan
from memfiles.repo import files, git, state
from memfiles.repo.location import STORE, Repo
from memfiles.repo.locks import Lock
from memfiles.store import packs, trees, writer
from memfiles.store.changes import Change
from memfiles.store.entry import is_note_file, kind_of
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

    from memfiles.notes.gate import scan

    store.require()
    try:
        pinning.check_url(url := url.strip())
        name = pinning.check_name(name or _name_of(url))
    except ValueError as error:
        raise UsageError(str(error)) from None
    if scan.redact(url) != url:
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
    for problem in store.config().problems + store.personal_config().problems:
        warn(str(problem))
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

    if store.pack(pin).missing:
        fetch(store.repo, pin.url, pin.commit)


def _earlier_pins(store: Store, pin: Pin) -> list[Pin]:
    """What the pack was before this change, which its reviewer's `diff` will need."""
    default = git.start_default_branch(store.repo)()
    found: list[Pin] = []
    for commit in filter(None, ("HEAD", default and git.merge_base(store.repo, default, "HEAD"))):
        with suppress(MemfilesError):
            config = {
                file: blob for file, blob in trees.committed_tree(store.repo, commit).items() if file == CONFIG_FILE
            }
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


# Getting the notes of one commit from a URL, and nothing else of that repo.


# What git knows in the user's repo about reaching servers, which a scratch repo would not.
_ACCESS = r"^(credential|http|url|protocol|ssh)\.|^core\.(sshcommand|askpass|gitproxy)$"
# Git refuses any other scheme, unless the user has allowed its remote helper by name.
_SAFE_SCHEMES = ("http", "https", "ssh", "git", "git+ssh", "ssh+git", "file")
# Another repo's sessions and weeks say nothing about this one.
_LEFT_OUT = ("session", "reflection")
_MOST_BYTES = 500 * 1024 * 1024
_ABANDONED_SECONDS = 24 * 3600


def home_of(repo: Repo) -> str:
    """Where a relative path starts: the main work tree, so that it means the same in every other."""
    return os.path.dirname(repo.common_dir) if os.path.basename(repo.common_dir) == ".git" else repo.root


def located(repo: Repo, url: str) -> str:
    """A URL as it is, and a path made absolute."""
    is_path = not re.match(r"[^/]*:", url) or os.path.isabs(url)
    return os.path.realpath(os.path.join(home_of(repo), os.path.expanduser(url))) if is_path else url


def latest(repo: Repo, url: str) -> str:
    """The commit at the tip of its default branch."""
    with _reaching(repo, url):
        commit = git.remote_head(repo, located(repo, url))
    if not commit:
        raise MemfilesError(f"{url} has no commit on its default branch; push one, or set its HEAD", code="fetch")
    return commit


def fetch(repo: Repo, url: str, commit: str) -> None:
    """Afterwards this machine has the commit's notes. Nothing is checked out, so no hook, filter or submodule runs."""
    with _scratch(repo, url, commit) as scratch:
        _fetch_commit(scratch, url, commit)
        tree = trees.committed_tree(scratch, commit)
        if not any(file.startswith(f"{STORE}/") for file in tree):
            raise MemfilesError(f"{url} has no {STORE}/ in commit {commit[:12]}; run `memfiles init` there and push")
        notes = {
            file.removeprefix(f"{STORE}/"): blob
            for file, blob in tree.items()
            if is_note_file(file) and kind_of(file.removeprefix(f"{STORE}/")) not in _LEFT_OUT
        }
        config = {file: blob for file, blob in tree.items() if file == f"{STORE}/config.yaml"}
        with _reaching(scratch, url):
            git.fetch_blobs(scratch, f"{commit}:{STORE}", {blob.name for blob in (notes | config).values()})
        _check_format(url, trees.read_settings(scratch, config)[0])
        texts: dict[str, bytes | str] = {}
        for start in range(0, len(places := list(notes)), 500):
            batch = places[start : start + 500]
            texts.update(zip(batch, trees.read_blobs(scratch, [notes[place] for place in batch]), strict=True))
            if sum(map(len, texts.values())) > _MOST_BYTES:
                raise MemfilesError(f"{url} has over 500 MB of notes; split the pack", code="too_large")
        packs.keep(commit, texts)


def _fetch_commit(scratch: Repo, url: str, commit: str) -> None:
    with _reaching(scratch, url):
        found = git.fetch_commit(scratch, commit)
    if not found:
        raise MemfilesError(
            f"{url} has no commit {commit[:12]}, so its history may have been rewritten; "
            "run `memfiles pack update` to pin its latest",
            code="not_found",
        )


def _check_format(url: str, config: bytes | None) -> None:
    """Nothing else in a pack's config counts: not its `allow`, and not its own packs."""
    try:
        read_config(config or b"")
    except MemfilesError as error:
        if error.code == "format":
            raise MemfilesError(f"{url}: {error}", code="format") from None


@contextmanager
def _reaching(repo: Repo, url: str) -> Iterator[None]:
    """Turn git's failure to reach a URL into a message with a fix."""
    try:
        yield
    except git.GitError as error:
        cause = re.sub(r"^(?:fatal|error): |[:.]$", "", scan.defuse(scan.redact(error.cause))[:300])
        fix = "check the URL, the network and your access"
        scheme = re.match(r"([\w+.-]+)(?:::|://)", url)
        if scheme and scheme[1] not in _SAFE_SCHEMES:
            setting = f"protocol.{scheme[1]}.allow"
            if git.config_value(repo, setting) != "always":
                fix = f"if you trust it, set {setting} to always with `git config`"
        raise MemfilesError(f"cannot fetch {url} ({cause}); {fix}", code="fetch") from None


@contextmanager
def _scratch(repo: Repo, url: str, commit: str) -> Iterator[Repo]:
    parent = os.path.join(os.path.dirname(state.packs_dir()), "fetching")
    os.makedirs(parent, exist_ok=True)
    for left in list(os.scandir(parent)):
        if os.path.isdir(left) and time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
            shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        scratch = git.create(folder, commit)
        known = set(_access(scratch))
        settings = [
            *(setting for setting in _access(repo) if setting not in known),
            ("remote.origin.url", located(repo, url)),
        ]
        # In a file, since a token on a command line can be read by every user of the machine.
        files.append(os.path.join(scratch.git_dir, "config"), "".join(_written(*setting) for setting in settings))
        yield scratch


def _written(name: str, value: str) -> str:
    section, _, rest = name.partition(".")
    middle, _, key = rest.rpartition(".")
    middle, value = (re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", r"\n") for text in (middle, value))
    heading = f'{section} "{middle}"' if middle else section
    return f'[{heading}]\n{key} = "{value}"\n'


def _access(repo: Repo) -> list[tuple[str, str]]:
    return [(name, "true" if value is None else value) for name, value in git.config_matching(repo, _ACCESS)]
