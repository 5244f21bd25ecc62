"""`memfiles init`, and undoing it."""

import os
from dataclasses import dataclass

from memfiles.errors import MemfilesError
from memfiles.hosts.install import git_hooks, instructions, table
from memfiles.hosts.install.git_hooks import ManualStep
from memfiles.hosts.install.plan import Change, Plan
from memfiles.notes.config import CONFIG_FILE, DEFAULT_BUDGET, FORMAT, PREWARM_FILE, Config
from memfiles.notes.edit import edit_yaml
from memfiles.push.committed import committed_block
from memfiles.push.templates import shipped
from memfiles.repo import files, git
from memfiles.repo.location import STORE, Repo
from memfiles.store.store import Store

# What would keep a committed note from reaching the block, in a clone that looks ready.


# Where a hook manager would be told to run us.
_MANAGER_FILES = (".pre-commit-config.yaml", ".husky/pre-commit", "lefthook.yml", ".overcommit.yml", "package.json")


def has_hook(repo: Repo) -> bool:
    """Every `add` asks, so the usual place is tried before git is."""
    if _names_us(os.path.join(repo.common_dir, "hooks", "pre-commit")):
        return True
    configured = os.path.join(git.hooks_dir(repo), "pre-commit")
    return any(_names_us(repo.path(file)) for file in (configured, f"{configured}.legacy", *_MANAGER_FILES))


def _names_us(path: str) -> bool:
    return os.path.isfile(path) and b"memfiles" in (files.read(path, 1024 * 1024) or b"")


def ignored_store(repo: Repo) -> str | None:
    """A warning, if git would leave new notes out of a commit."""
    if git.matching_ignore_rules(repo, [f"{STORE}/conventions/note.md"]):
        return f"git ignores {STORE}/, so notes won't be committed; add `!/{STORE}/` and `!/{STORE}/**` to .gitignore"
    return None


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
        git_hooks.uninstall_hook(plan)
        if names := " ".join(agent.name for agent in table.wired(store.repo)):
            plan.warnings.append(f"the agents' hooks are still wired; run `memfiles setup {names} --remove`")
    else:
        _wire(plan, store)
        step = git_hooks.install_hook(plan)
        # Last, since `setup` takes it as the sign that this has run to its end.
        git_hooks.define_driver(plan)
        plan.warnings += filter(None, [ignored_store(store.repo)])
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
        joining = instructions.connect(plan, listed, block, create=not git_hooks.driver_is_named(plan))
    data = _NEW_CONFIG if config is None else config
    if joining:
        data = _with_files(data, [*listed, *joining])
    plan.put(CONFIG_FILE, data, "holds the team's settings" if config is None else f"lists {', '.join(joining)}")
    git_hooks.register_driver(plan, [instructions.resolve(plan.repo, file) for file in (*listed, *joining)])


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
    git_hooks.unregister_driver(plan)


def _with_files(config: bytes, files: list[str]) -> bytes:
    return edit_yaml(config, CONFIG_FILE, {"prewarm": {"files": files}})
