"""What `setup` put in place for one host."""

import os
from collections.abc import Iterator

from memfiles.doctor import firing
from memfiles.doctor.check import BROKEN, OK, WARNING, Check
from memfiles.repo import git
from memfiles.store.store import Store
from memfiles.wiring.agents import hooks, rules, servers, skill
from memfiles.wiring.agents.agent import Agent
from memfiles.wiring.agents.configs import Configs
from memfiles.wiring.plan import Plan


def check_hooks(store: Store, agent: Agent) -> Iterator[Check]:
    """A cloned config may hold any command, so only one that is exactly ours is run."""
    file, plan = agent.hooks_file, Plan(store.repo)
    config = Configs(plan).open(agent, file)
    found = [hook for hook in hooks.find(config, agent) if hook.event in agent.events]
    ours = [hook for hook in found if hook.command == agent.command]
    if missing := [event for event in agent.events if event not in {hook.event for hook in found}]:
        yield Check("hooks", BROKEN, f"{file} has no hook for {', '.join(missing)}", _setup(agent))
    if foreign := dict.fromkeys(hook.event for hook in found if hook not in ours):
        message = f"not fired, since {file} has a command that setup did not write: {', '.join(foreign)}"
        yield Check("hooks", WARNING, message, f"delete those entries and run `{_setup(agent)}`")
    if edited := [hook.event for hook in ours if not hooks.is_as_written(config, agent, hook)]:
        fix = f"{_setup(agent)} --remove && {_setup(agent)}"
        yield Check("hooks", WARNING, f"{file} has been edited, and may miss calls: {', '.join(edited)}", fix)
    if b"\0" in (plan.read(file) or b""):
        yield Check("hooks", WARNING, f"{file} is in UTF-16, which {agent.title} may not read", "save it as UTF-8")
    if git.line(store.repo, "check-ignore", "--", file):
        yield Check("hooks", WARNING, f"git ignores {file}, so your teammates don't have it", f"git add -f {file}")
    if ours and store.repo.has_store:
        yield from firing.fire_all(store.repo, agent, list(dict.fromkeys(hook.event for hook in ours)))


def check_server(store: Store, agent: Agent) -> Iterator[Check]:
    if agent.mcp_file and servers.find(Configs(Plan(store.repo)), agent, agent.mcp_file):
        yield Check("mcp", OK, f"in {agent.mcp_file}")
    elif agent.mcp_file:
        yield Check("mcp", WARNING, f"{agent.mcp_file} doesn't name the server", _setup(agent))


def check_skill(store: Store, agent: Agent) -> Iterator[Check]:
    file = skill.file_of(agent)
    data = Plan(store.repo).read(file)
    if data is None or skill.is_stale(data):
        yield Check("skill", WARNING, f"{file} is {'missing' if data is None else 'out of date'}", _setup(agent))
    else:
        yield Check("skill", OK, f"in {os.path.dirname(file)}")


def check_rules(store: Store, agent: Agent) -> Iterator[Check]:
    if not agent.rules or not store.repo.has_store:
        return
    if not rules.is_ignored(store.repo, agent.rules):
        yield Check("rules", BROKEN, "not kept fresh, since git would not ignore them", _setup(agent))
    elif stale := rules.pending(store.repo, store.worktree(with_packs=False), agent.rules):
        fix = f"{_setup(agent)}; if that leaves them, take them out of git with `git rm --cached`"
        yield Check("rules", WARNING, f"{len(stale):,} out of date in {agent.rules.folder}", fix)
    else:
        yield Check("rules", OK, f"up to date in {agent.rules.folder}")


def _setup(agent: Agent) -> str:
    return f"memfiles setup {agent.name}"
