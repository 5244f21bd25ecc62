"""`memfiles init`, and undoing it."""

import os
from dataclasses import dataclass

from memfiles.errors import MemfilesError
from memfiles.notes.config import CONFIG_FILE, DEFAULT_BUDGET, FORMAT, PREWARM_FILE, Config
from memfiles.notes.edit import edit_yaml
from memfiles.push.committed import committed_block
from memfiles.push.templates import shipped
from memfiles.repo.location import STORE
from memfiles.store.store import Store
from memfiles.wiring import gaps, hooks, instructions, merging
from memfiles.wiring.agents import table
from memfiles.wiring.hooks import ManualStep
from memfiles.wiring.plan import Change, Plan

_README = f"{STORE}/README.md"
_NEW_CONFIG = f"""\
format: {FORMAT}
prewarm:
  budget: {DEFAULT_BUDGET}  # tokens
  files:
    - {PREWARM_FILE}
""".encode()


@dataclass(frozen=True)
class InitReport:
    """What `init` changed, and in `manual` the lines that it could not add by itself."""

    removed: bool
    changes: tuple[Change, ...]
    manual: tuple[ManualStep, ...]
    warnings: tuple[str, ...]


def init(store: Store, *, remove: bool = False) -> InitReport:
    """Safe to repeat. A refusal comes before any change."""
    plan = Plan(store.repo)
    if os.path.islink(store.repo.path(STORE)):
        store.require()
    plan.resume()
    step = None
    if remove:
        _unwire(plan, store)
        hooks.uninstall(plan)
        if names := " ".join(agent.name for agent in table.wired(store.repo)):
            plan.warnings.append(f"the agents' hooks are still wired; run `memfiles setup {names} --remove`")
    else:
        _wire(plan, store)
        step = hooks.install(plan)
        # Last, since `setup` takes it as the sign that this has run to its end.
        merging.define(plan)
        plan.warnings += filter(None, [gaps.ignored_store(store.repo)])
    plan.apply()
    return InitReport(remove, tuple(plan.changes), (step,) if step else (), tuple(dict.fromkeys(plan.warnings)))


def _wire(plan: Plan, store: Store) -> None:
    snapshot = store.worktree(with_packs=False) if store.repo.has_store else store.of_tree({})
    listed = snapshot.config.files
    config = plan.read(CONFIG_FILE)
    if config is None and plan.read(_README) is None:
        plan.put(_README, shipped("store-readme.md").encode(), "explains the folder")
    # A team that lists no files wants no block, and one that is wired already has the files it wants.
    joining = []
    if listed:
        block = committed_block(snapshot).text
        joining = instructions.connect(plan, listed, block, create=not merging.is_named(plan))
    data = _NEW_CONFIG if config is None else config
    if joining:
        data = _with_files(data, [*listed, *joining])
    plan.put(CONFIG_FILE, data, "holds the team's settings" if config is None else f"lists {', '.join(joining)}")
    merging.register(plan, [instructions.resolve(plan.repo, file) for file in (*listed, *joining)])


def _unwire(plan: Plan, store: Store) -> None:
    try:
        config = store.config()
    except MemfilesError as error:  # A config that stops commits must not also keep the hook in place.
        plan.warnings.append(f"{error} (the files that only it lists keep their block)")
        config = Config()
    instructions.disconnect(plan, config.files)
    if set(config.files) - {PREWARM_FILE}:
        data = _with_files(plan.read(CONFIG_FILE) or b"", [PREWARM_FILE])
        plan.put(CONFIG_FILE, data, f"lists only {PREWARM_FILE}")
    merging.unregister(plan)


def _with_files(config: bytes, files: list[str]) -> bytes:
    return edit_yaml(config, CONFIG_FILE, {"prewarm": {"files": files}})
