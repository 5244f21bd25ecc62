"""The settings that turn a host's hooks off, or a language model on."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memfiles.doctor.check import BROKEN, OK, Check
from memfiles.errors import InvalidFileError
from memfiles.models import settings
from memfiles.repo import files
from memfiles.repo.location import Repo
from memfiles.store.store import Store
from memfiles.wiring.agents import reading
from memfiles.wiring.agents.agent import Agent
from memfiles.wiring.agents.jsonfile import JsonFile
from memfiles.wiring.plan import Plan


def check_switches(store: Store, agent: Agent) -> Iterator[Check]:
    if agent.name == "codex":
        features = reading.codex_settings(Plan(store.repo)).get("features")
        for key in ("hooks", "codex_hooks"):
            if isinstance(features, dict) and features.get(key) is False:
                yield _off(f"features.{key}", "Codex's config.toml")
    elif agent.name == "gemini":
        yield from _gemini(store.repo, agent)
    elif found := _settings(store.repo, _sources(agent), "disableAllHooks"):
        file, value = found[0]
        if value is True:
            yield _off("disableAllHooks", file)


def check_llm(store: Store) -> Iterator[Check]:
    """A wrong setting raises, as it does for a command. The server is not called."""
    if chat := settings.language_model(store.repo):
        private = "" if chat.on_this_machine else ", which gets no private notes"
        yield Check("llm", OK, f"set to {chat.model} at {chat.server.url}{private}")


def _sources(agent: Agent) -> tuple[str, ...]:
    """The strongest first."""
    home = os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"
    return {
        "claude": (".claude/settings.local.json", agent.hooks_file, f"{home}/settings.json"),
        "copilot": (agent.hooks_file, ".github/copilot/settings.local.json", ".github/copilot/settings.json"),
    }.get(agent.name, ())


def _gemini(repo: Repo, agent: Agent) -> Iterator[Check]:
    sources = (agent.hooks_file, "~/.gemini/settings.json")
    for file, enabled in _settings(repo, sources, "hooksConfig", "enabled")[:1]:
        if enabled is False:
            yield _off("hooksConfig.enabled", file)
    for file, names in _settings(repo, sources, "hooksConfig", "disabled"):
        if isinstance(names, list) and agent.handler["name"] in names:
            yield Check("switch", BROKEN, f"{file} disables the hooks", "in Gemini CLI, run /hooks enable memfiles")


def _settings(repo: Repo, sources: tuple[str, ...], *key: str) -> list[tuple[str, Any]]:
    found = []
    for file in sources:
        path = repo.path(os.path.expanduser(file))
        with suppress(InvalidFileError, OSError):
            data = files.read(path) if os.path.isfile(path) else None
            if (value := JsonFile(data, file, comments=True).value(*key)) is not None:
                found.append((file, value))
    return found


def _off(key: str, file: str) -> Check:
    return Check("switch", BROKEN, f"`{key}` in {file} turns the hooks off", f"take `{key}` out of {file}")
