"""Seeing to it that a host reads the committed block.

`init` connects the instruction files that a repo has. A host that has none gets one here, unless it would hide another.
"""

import os
from collections.abc import Sequence
from contextlib import suppress

from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.hosts.install import entries, git_hooks, instructions
from memfiles.hosts.install.agent import Agent
from memfiles.hosts.install.entries import Configs
from memfiles.hosts.install.instructions import AGENTS, GEMINI, MADE_BY_SETUP
from memfiles.hosts.install.plan import Plan, drop_lines
from memfiles.notes.config import CONFIG_FILE
from memfiles.notes.edit import edit_yaml
from memfiles.push import markers
from memfiles.push.committed import committed_block
from memfiles.repo import files
from memfiles.repo.text import Saved, decode
from memfiles.store.store import Store

# Claude Code loads all of these, and AGENTS.md only if there is none.
_CLAUDES_OWN = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def loaded(plan: Plan, agent: Agent) -> list[str]:
    """The instruction files at the root that the host loads."""
    present = [[file for file in group if os.path.isfile(plan.repo.path(file))] for group in choices(plan, agent)]
    return [group[0] for group in present if group]


def reads_block(plan: Plan, agent: Agent, listed: Sequence[str]) -> bool:
    return instructions.lead_to(plan, loaded(plan, agent), listed, imports=agent.imports)


def choices(plan: Plan, agent: Agent) -> tuple[tuple[str, ...], ...]:
    """The files that the host looks for, given its settings."""
    if agent.name == "gemini":
        names = _names(Configs(plan).open(agent, agent.hooks_file).value("context", "fileName"))
        return tuple((name,) for name in names) or agent.instructions
    if agent.name == "codex":
        return ((*agent.instructions[0], *_names(codex_settings(plan).get("project_doc_fallback_filenames"))),)
    if agent.name == "claude" and any(os.path.isfile(plan.repo.path(file)) for file in _CLAUDES_OWN):
        return tuple((file,) for file in _CLAUDES_OWN)
    return agent.instructions


def codex_home() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def codex_settings(plan: Plan) -> dict[str, object]:
    """The user's, with the project's over them. A file that can't be read is reported elsewhere."""
    settings: dict[str, object] = {}
    for path in (os.path.join(codex_home(), "config.toml"), plan.repo.path(".codex/config.toml")):
        with suppress(InvalidFileError, OSError):
            settings |= entries.read_toml(files.read(path) if os.path.isfile(path) else None, path)
    return settings


def connect(plan: Plan, store: Store, agents: Sequence[Agent]) -> None:
    listed = store.config().files
    wanted = set()
    for agent in agents:
        if not listed or reads_block(plan, agent, listed):
            continue
        if file := _to_create(plan, agent):
            wanted.add(file)
        else:
            plan.warnings.append(f"{agent.title} doesn't read the committed block; `memfiles doctor` says why")
    if GEMINI in wanted:
        plan.put(GEMINI, f"{MADE_BY_SETUP}\n@{listed[0]}\n".encode(), f"imports {listed[0]}")
    if AGENTS in wanted:
        text = markers.splice(f"{MADE_BY_SETUP}\n", committed_block(store.worktree(with_packs=False)).text, AGENTS)
        plan.put(AGENTS, text.encode(), "holds the prewarm block")
        if AGENTS not in listed:
            _list(plan, [*listed, AGENTS], f"lists {AGENTS}")
            git_hooks.register_driver(plan, [AGENTS])


def disconnect(plan: Plan, store: Store, leaving: Sequence[Agent], staying: Sequence[Agent]) -> None:
    """Takes back only the files that `connect` made."""
    if any(agent.name == "gemini" for agent in leaving) and _is_ours(plan, GEMINI):
        saved = Saved(plan.read(GEMINI) or b"", GEMINI)
        rows = saved.text.splitlines()
        ours = {MADE_BY_SETUP, *(row for row in rows[rows.index(MADE_BY_SETUP) + 1 :][:1] if row.startswith("@"))}
        text = drop_lines(saved.text, ours.__contains__, gap=False)
        plan.put(GEMINI, saved.encode(text) if text else None, "no longer imports the block")
    if _is_ours(plan, AGENTS) and not any(_needs_agents_file(plan, agent) for agent in staying):
        if markers.remove(decode(plan.read(AGENTS) or b"", AGENTS), AGENTS).strip() != MADE_BY_SETUP:
            return
        plan.put(AGENTS, None, "held nothing of yours")
        if AGENTS in (listed := store.config().files):
            _list(plan, [file for file in listed if file != AGENTS], f"no longer lists {AGENTS}")
        git_hooks.forget_merged_file(plan, AGENTS)


def _to_create(plan: Plan, agent: Agent) -> str | None:
    for group in choices(plan, agent):
        free = not any(os.path.lexists(plan.repo.path(file)) for file in group)
        if free and (file := next((file for file in (GEMINI, AGENTS) if file in group), None)):
            return file
    return None


def _needs_agents_file(plan: Plan, agent: Agent) -> bool:
    try:
        others = loaded(plan, agent)
    except MemfilesError:
        return True
    return others == [AGENTS]


def _is_ours(plan: Plan, file: str) -> bool:
    path = plan.repo.path(file)
    plain = os.path.isfile(path) and not os.path.islink(path)
    return plain and MADE_BY_SETUP.encode() in (files.read(path) or b"").splitlines()


def _list(plan: Plan, listed: list[str], what: str) -> None:
    plan.put(CONFIG_FILE, edit_yaml(plan.read(CONFIG_FILE) or b"", CONFIG_FILE, {"prewarm": {"files": listed}}), what)


def _names(setting: object) -> list[str]:
    return [name for name in (setting if isinstance(setting, list) else [setting]) if isinstance(name, str) and name]
