"""The process that completes the caches, after a hook or `add` has answered from what there was."""

import os
from contextlib import suppress

from memfiles.errors import MemfilesError
from memfiles.hosts.agents import dealing
from memfiles.recall.index import look_up
from memfiles.recall.vectors import similarities
from memfiles.repo import state
from memfiles.repo.location import Repo
from memfiles.repo.locks import Lock
from memfiles.store.store import Store


def main() -> None:
    store = Store(Repo.find("."))
    # One at a time for each worktree. Whatever a second one was wanted for, the next hook will ask again.
    with suppress(MemfilesError, OSError), Lock(f"{state.outline_path(store.repo)}.lock", wait=0):
        if hasattr(os, "nice"):
            os.nice(10)
        snapshot = store.worktree()
        look_up(snapshot, ())
        dealing.deal(store, *dealing.fresh(store))
        similarities(store.repo, snapshot, "notes", warn=lambda _: None)


if __name__ == "__main__":
    main()
