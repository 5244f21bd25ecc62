"""A repo's memory, and the ways to take a snapshot of it."""

import os
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property, partial

from memfiles.errors import InvalidFileError, MemfilesError, NotFoundError
from memfiles.notes.config import CONFIG_FILE, Config, ConfigProblem, Pin, read_config
from memfiles.notes.dates import stamp
from memfiles.repo import files, state
from memfiles.repo.cache import Cache
from memfiles.repo.location import STORE, Repo
from memfiles.store import feedback, forgotten, packs, repo_files, trees, worktree
from memfiles.store.entry import Entry
from memfiles.store.loading import Deadline
from memfiles.store.snapshot import Snapshot

Clock = Callable[[], datetime]


def local_time() -> datetime:
    return datetime.now().astimezone()


class Store:
    """Opens snapshots of a repo's notes: on disk, staged, or in a commit."""

    def __init__(self, repo: Repo, clock: Clock = local_time, deadline: Deadline | None = None) -> None:
        self.repo = repo
        self.clock = clock
        self.deadline = deadline or Deadline()

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.repo)

    def now(self) -> str:
        return stamp(self.clock())

    def require(self) -> None:
        """Refuse unless the work tree has a store."""
        if os.path.islink(self.repo.path(STORE)):
            raise InvalidFileError(STORE, 1, "the store may not be a symbolic link; put the folder itself here")
        if not self.repo.has_store:
            from memfiles.repo.sparse import require_checked_out

            require_checked_out(self.repo, [STORE])
            raise NotFoundError(f"{self.repo.root} has no {STORE}/ yet; run `memfiles init`", code="no_store")

    def config(self) -> Config:
        """Return the work tree's config."""
        return self._parse_config(worktree.read_setting(self.repo, CONFIG_FILE))

    def personal_config(self) -> Config:
        """Return the user's own config, of which only the packs count. A slip in it must not stop every repo."""
        file = state.personal_config()
        try:
            return self._parse_config(files.read(file, worktree.SETTING_BYTES), file)
        except (MemfilesError, OSError) as error:
            return Config(problems=(ConfigProblem("", 0, f"your own packs are left out: {error}"),))

    def personal_pins(self) -> tuple[Pin, ...]:
        return tuple(pin._replace(private=True) for pin in self.personal_config().packs)

    def pins(self, config: Config | None = None) -> list[Pin]:
        """Return the repo's packs, and then those of the user's own that it has neither the name nor the URL of."""
        shared = (config or self.config()).packs
        taken = {pin.name for pin in shared} | {pin.url for pin in shared}
        personal = [pin for pin in self.personal_pins() if pin.name not in taken and pin.url not in taken]
        return [*shared, *personal]

    def worktree(self, valid_at: str | None = None, *, with_packs: bool = True) -> Snapshot:
        """Return the notes on disk, private ones too."""
        self.require()
        config = self.config()
        if with_packs:
            config = config._replace(problems=config.problems + self.personal_config().problems)
        snapshot = Snapshot(
            worktree.load_entries(self.repo, self.cache, self.deadline),
            config=config,
            templates=worktree.read_templates(self.repo),
            cache=self.cache,
            read=lambda entry: worktree.read_note_file(self.repo, entry.file),
            now=valid_at or self.now(),
            valid_at=bool(valid_at),
            votes=feedback.votes(self.repo),
            read_files=partial(repo_files.on_disk, self.repo),
            read_committed=partial(worktree.read_committed, self.repo),
        )
        return self.joined(snapshot, self.pins(config)) if with_packs else snapshot

    def amended(self, snapshot: Snapshot, written: list[str]) -> Snapshot:
        """Return the work tree's notes after these files were written, without a second look at all the others."""
        kept = [entry for entry in snapshot.all if entry.file not in written]
        fresh = worktree.load_files(self.repo, self.cache, written, self.deadline)
        return snapshot.with_entries([*kept, *fresh.values()])

    def joined(self, local: Snapshot, pins: Sequence[Pin]) -> Snapshot:
        """Return a snapshot with the notes of these packs too, as far as this machine has them."""
        if not pins:
            return local
        entries = list(local.all)
        missing = []
        for pin in pins:
            loaded = packs.load(self.cache, pin, self.deadline)
            if loaded is None:
                missing.append(pin)
            else:
                entries += loaded
        by_name = {pin.name: pin for pin in pins}

        def read(entry: Entry) -> bytes | str:
            return packs.read(by_name[entry.origin], entry.place) if entry.in_pack else local.read(entry)

        return local.with_entries(entries, read=read, pins=pins, missing=missing)

    def pack(self, pin: Pin | None) -> Snapshot:
        """Return one pack's notes alone, behind this repo's gate."""
        empty = Snapshot((), config=self.config(), templates={}, cache=self.cache, read=lambda _: b"", now=self.now())
        return self.joined(empty, [pin]) if pin else empty

    def staged(self) -> Snapshot:
        """Return the notes that the next commit, or the one being made, will hold."""
        return self.of_tree(trees.staged_tree(self.repo))

    def at(self, commit: str | None, *, now: str | None = None, valid_at: str | None = None) -> Snapshot:
        """Return the notes of a commit, or none. The past can't be mended, so a broken config counts as no config."""
        tree = trees.committed_tree(self.repo, commit) if commit else {}
        try:
            return self.of_tree(tree, commit, now=now, valid_at=valid_at)
        except InvalidFileError:
            tree.pop(CONFIG_FILE, None)
            return self.of_tree(tree, commit, now=now, valid_at=valid_at)

    def of_tree(
        self, tree: trees.Tree, commit: str | None = None, *, now: str | None = None, valid_at: str | None = None
    ) -> Snapshot:
        """Return the notes of some files that git holds: in a `commit`, or else in the index."""
        config, templates = trees.read_settings(self.repo, tree)
        results = Cache(self.repo, keeps_nothing=True) if forgotten.among(self.repo, tree) else self.cache
        return Snapshot(
            config=self._parse_config(config),
            found=trees.load_entries(self.repo, results, tree),
            templates=templates,
            cache=results,
            read=lambda entry: trees.read_blobs(self.repo, [tree[entry.file]])[0],
            now=valid_at or now or self.now(),
            valid_at=bool(valid_at),
            read_files=partial(repo_files.in_git, self.repo, commit),
        )

    def _parse_config(self, data: bytes | None, file: str = CONFIG_FILE) -> Config:
        if not data:
            return Config()
        return Config.from_json(self.cache.memo_one("config", f"{file} {data.hex()}", lambda: read_config(data, file)))
