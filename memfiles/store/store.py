"""A repo's memory, and the ways to take a snapshot of it."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain

from memfiles.errors import InvalidFileError, MemfilesError, NotFoundError
from memfiles.notes.config import CONFIG_FILE, Config, Pin, read_config
from memfiles.notes.dates import stamp
from memfiles.repo import files, state
from memfiles.repo.location import STORE, Repo
from memfiles.store import feedback, sources
from memfiles.store.cache import Cache
from memfiles.store.loading import Deadline
from memfiles.store.snapshot import Snapshot

Clock = Callable[[], datetime]


def local_time() -> datetime:
    return datetime.now().astimezone()


class Store:
    def __init__(self, repo: Repo, clock: Clock = local_time, pace: Deadline | None = None) -> None:
        self.pace = pace or Deadline()
        self.repo = repo
        self.clock = clock

    @cached_property
    def cache(self) -> Cache:
        return Cache(state.cache_dir(self.repo))

    def now(self) -> str:
        return stamp(self.clock())

    def require(self) -> None:
        """Refuse unless the work tree has a store."""
        if os.path.islink(self.repo.path(STORE)):
            raise InvalidFileError(STORE, 1, "the store may not be a symbolic link; put the folder itself here")
        if not self.repo.has_store:
            raise NotFoundError(f"{self.repo.root} has no {STORE}/ yet; run `memfiles init`", code="no_store")

    def config(self) -> Config:
        """The work tree's config."""
        return self._config(sources.disk_setting(self.repo, CONFIG_FILE))

    def personal_config(self) -> Config:
        """Only its packs count. A slip in it must not stop every repo."""
        try:
            return self._config(files.read(file := state.personal_config(), sources.SETTING_BYTES), file)
        except (MemfilesError, OSError) as error:
            return Config(warnings=(f"your own packs are left out: {error}",))

    def personal_pins(self) -> tuple[Pin, ...]:
        return tuple(pin._replace(private=True) for pin in self.personal_config().packs)

    def pins(self, config: Config | None = None) -> list[Pin]:
        """The repo's packs, and then those of the user's own that it has neither the name nor the URL of."""
        shared = (config or self.config()).packs
        taken = {label for pin in shared for label in (pin.name, pin.url)}
        return [*shared, *(pin for pin in self.personal_pins() if taken.isdisjoint((pin.name, pin.url)))]

    def worktree(self, valid_at: str | None = None, *, with_packs: bool = True) -> Snapshot:
        """The notes on disk, private ones too."""
        self.require()
        config = self.config()
        if with_packs:
            config = config._replace(warnings=config.warnings + self.personal_config().warnings)
        snapshot = Snapshot(
            sources.load_worktree(self.repo, self.cache, self.pace),
            config=config,
            templates=sources.disk_templates(self.repo),
            cache=self.cache,
            read=lambda entry: sources.read_from_disk(self.repo, entry.file),
            now=valid_at or self.now(),
            valid_at=bool(valid_at),
            votes=feedback.votes(self.repo),
        )
        return self.joined(snapshot, self.pins(config)) if with_packs else snapshot

    def amended(self, snapshot: Snapshot, written: list[str]) -> Snapshot:
        """A snapshot of the work tree after these files were written, without a second look at all the others."""
        kept = [entry for entry in snapshot.all if entry.file not in written]
        return snapshot.with_entries([*kept, *sources.load_files(self.repo, self.cache, written, self.pace).values()])

    def joined(self, local: Snapshot, pins: Sequence[Pin]) -> Snapshot:
        """A snapshot with the notes of these packs too, as far as this machine has them."""
        if not pins:
            return local
        from memfiles.store import packs

        loaded = {pin: packs.load(self.cache, pin, self.pace) for pin in pins}
        named = {pin.name: pin for pin in pins}
        return local.with_entries(
            chain(local.all, *filter(None, loaded.values())),
            read=lambda entry: packs.read(named[entry.origin], entry.place) if entry.in_pack else local.read(entry),
            pins=pins,
            missing=[pin for pin, entries in loaded.items() if entries is None],
        )

    def pack(self, pin: Pin | None) -> Snapshot:
        """One pack alone, behind this repo's gate."""
        empty = Snapshot((), config=self.config(), templates={}, cache=self.cache, read=lambda _: b"", now=self.now())
        return self.joined(empty, [pin] if pin else [])

    def staged(self) -> Snapshot:
        """The notes that the next commit, or the one being made, will hold."""
        return self.of_tree(sources.staged_tree(self.repo))

    def at(self, commit: str | None, *, now: str | None = None, valid_at: str | None = None) -> Snapshot:
        """The notes of a commit, or none. The past can't be mended, so a broken config counts as no config."""
        tree = sources.committed_tree(self.repo, commit) if commit else {}
        try:
            return self.of_tree(tree, now=now, valid_at=valid_at)
        except InvalidFileError:
            tree.pop(CONFIG_FILE, None)
            return self.of_tree(tree, now=now, valid_at=valid_at)

    def of_tree(self, tree: sources.Tree, *, now: str | None = None, valid_at: str | None = None) -> Snapshot:
        config, templates = sources.tree_settings(self.repo, tree)
        return Snapshot(
            config=self._config(config),
            found=sources.load_tree(self.repo, self.cache, tree),
            templates=templates,
            cache=self.cache,
            read=lambda entry: sources.read_from_git(self.repo, [tree[entry.file]])[0],
            now=valid_at or now or self.now(),
            valid_at=bool(valid_at),
        )

    def _config(self, data: bytes | None, file: str = CONFIG_FILE) -> Config:
        if not data:
            return Config()
        budget, holders, allow, pins, warnings = self.cache.result(
            f"config {file} {data.hex()}", lambda: read_config(data, file)
        )
        return Config(budget, tuple(holders), tuple(allow), tuple(Pin(*pin) for pin in pins), tuple(warnings))
