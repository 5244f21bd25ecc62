"""The hosts that can be wired."""

import os

from memfiles.errors import UsageError
from memfiles.hosts.install import claude, codex, copilot, cursor, gemini, windsurf
from memfiles.hosts.install.agent import Agent
from memfiles.repo import files
from memfiles.repo.location import Repo
from memfiles.repo.text import decode_leniently

AGENTS = {
    agent.name: agent
    for agent in (
        claude.AGENT,
        codex.AGENT,
        gemini.AGENT,
        copilot.AGENT,
        cursor.AGENT,
        windsurf.AGENT,
    )
}

_MOST_BYTES = 4 * 1024 * 1024


def named(name: str) -> Agent:
    if name.lower() not in AGENTS:
        raise UsageError(f"there is no host {name!r}; name one of {', '.join(AGENTS)}")
    return AGENTS[name.lower()]


def is_wired(repo: Repo, agent: Agent) -> bool:
    """The config isn't parsed, so that one with a mistake in it still counts."""
    path = repo.path(agent.hooks_file)
    try:
        data = files.read(path, _MOST_BYTES) if os.path.isfile(path) else None
    except OSError:
        return False
    return agent.call in decode_leniently(data or b"")


def wired(repo: Repo) -> list[Agent]:
    return [agent for agent in AGENTS.values() if is_wired(repo, agent)]
