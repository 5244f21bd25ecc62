"""`memfiles setup`, and undoing it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from memfiles.errors import UsageError
from memfiles.hosts.install import command, entries, git_hooks, reading, rule_files, table
from memfiles.hosts.install.agent import Agent
from memfiles.hosts.install.entries import Configs
from memfiles.hosts.install.init import InitReport, init
from memfiles.hosts.install.plan import Change, Plan
from memfiles.repo import files, git
from memfiles.repo.location import Repo
from memfiles.store.store import Store


@dataclass(frozen=True)
class SetupReport:
    """`init` is the report of an `init` that had to run first. `todo` is what only the user can do."""

    hosts: tuple[str, ...]
    removed: bool
    init: InitReport | None
    changes: tuple[Change, ...]
    todo: tuple[str, ...]
    warnings: tuple[str, ...]


def setup(store: Store, names: Sequence[str], *, remove: bool = False) -> SetupReport:
    """Safe to repeat. A config that can't be read is refused before any change."""
    agents = list({agent.name: agent for agent in map(table.named, names)}.values())
    if not agents:
        raise UsageError(f"name a host: {', '.join(table.AGENTS)}")
    plan = Plan(store.repo)
    plan.resume()
    first = None
    if remove:
        _unwire(plan, store, agents)
    else:
        _wire(plan, agents)
        first = init(store) if _needs_init(plan, store, agents) else None
        reading.connect(plan, store, agents)
        for agent in agents:
            rule_files.generate(plan, store.worktree(with_packs=False), agent)
        plan.warnings += _cautions(plan, agents)
    plan.apply()
    _prune(store.repo, [change.file for change in plan.changes if change.change == "deleted"])
    return SetupReport(
        hosts=tuple(agent.name for agent in agents),
        removed=remove,
        init=first if first and (first.changes or first.manual) else None,
        changes=tuple(plan.changes),
        todo=() if remove else tuple(step for agent in agents for step in agent.todo),
        warnings=tuple(dict.fromkeys([*(first.warnings if first else ()), *plan.warnings])),
    )


def _wire(plan: Plan, agents: list[Agent]) -> None:
    configs = Configs(plan)
    for agent in agents:
        entries.install_hooks(configs, agent)
        if agent.mcp_file:
            entries.install_server(configs, agent, agent.mcp_file)
    configs.put()
    for file in _skills(plan.repo, agents).values():
        entries.install_skill(plan, file)
    for agent in agents:
        rule_files.install(plan, agent)


def _unwire(plan: Plan, store: Store, agents: list[Agent]) -> None:
    repo, configs = plan.repo, Configs(plan)
    staying = [agent for agent in table.wired(repo) if agent not in agents]
    used = {os.path.realpath(repo.path(agent.mcp_file)) for agent in staying if agent.mcp_file}
    for agent in agents:
        if agent.mcp_file and files.confined(repo, agent.mcp_file) not in used:
            entries.uninstall_server(configs, agent, agent.mcp_file)
        entries.uninstall_hooks(configs, agent)
        rule_files.uninstall(plan, agent)
    configs.put()
    for path, file in _skills(repo, agents).items():
        if path not in _skills(repo, staying):
            entries.uninstall_skill(plan, file)
    reading.disconnect(plan, store, agents, staying)


def _skills(repo: Repo, agents: list[Agent]) -> dict[str, str]:
    """By real path, since one host's folder is often a link to another's."""
    return {os.path.realpath(repo.path(file)): file for file in map(entries.file_of, agents)}


def _needs_init(plan: Plan, store: Store, agents: list[Agent]) -> bool:
    if not store.repo.has_store or not git_hooks.driver_is_defined(plan):
        return True
    store.require()
    listed = store.config().files
    return any(listed and reading.loaded(plan, one) and not reading.reads_block(plan, one, listed) for one in agents)


def _cautions(plan: Plan, agents: list[Agent]) -> list[str]:
    found = [
        f"git ignores {change.file}, so your teammates won't get it"
        for change in plan.changes
        if not change.local and git.is_ignored(plan.repo, change.file)
    ]
    if not command.on_path():
        found.append(f"memfiles is not on the PATH, so the hooks will do nothing; {command.path_fix()}")
    if any(agent.mcp_file for agent in agents) and not command.has_mcp():
        found.append(f"the MCP server won't start without the `mcp` extra; {command.MCP_FIX}")
    return found


def _prune(repo: Repo, deleted: list[str]) -> None:
    """Remove the folders that these files have left empty."""
    for file in deleted:
        with suppress(OSError):
            while file := os.path.dirname(file):
                os.rmdir(repo.path(file))
