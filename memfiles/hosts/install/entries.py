"""The JSON configs under edit. One file may serve two purposes or two hosts, and is written once."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any, NamedTuple

from memfiles.errors import InvalidFileError
from memfiles.hosts.install.agent import Agent
from memfiles.hosts.install.json_edit import JsonFile
from memfiles.hosts.install.plan import Plan
from memfiles.push.templates import shipped
from memfiles.repo import files
from memfiles.repo.text import Saved


class Configs:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._open: dict[str, JsonFile] = {}
        self._said: dict[str, list[str]] = {}

    def open(self, agent: Agent, file: str) -> JsonFile:
        path = files.confined(self.plan.repo, file)  # two names may be linked to one file
        if path not in self._open:
            self._open[path] = JsonFile(self.plan.read(file), file, comments=agent.comments)
        return self._open[path]

    def changed(self, config: JsonFile, what: str) -> None:
        self._said.setdefault(config.file, []).append(what)

    def put(self) -> None:
        for config in self._open.values():
            if said := self._said.get(config.file):
                self.plan.put(config.file, config.data, " and ".join(dict.fromkeys(said)))


# Our entries among a host's hooks.


class Hook(NamedTuple):
    """An entry that calls memfiles, whoever wrote it. `path` is its place in the config."""

    event: str
    command: str
    matcher: object
    path: tuple[str | int, ...]


def find_hooks(config: JsonFile, agent: Agent) -> Iterator[Hook]:
    for event, entries in config.get(["hooks"], dict).items():
        for at, entry in enumerate(entries if isinstance(entries, list) else []):
            if not isinstance(entry, dict):
                continue
            place: tuple[str | int, ...] = ("hooks", event, at)
            handlers = {place: entry}
            if isinstance(entry.get("hooks"), list):
                handlers = {(*place, "hooks", number): handler for number, handler in enumerate(entry["hooks"])}
            for path, handler in handlers.items():
                command = handler.get("command") if isinstance(handler, dict) else None
                if isinstance(command, str) and agent.call in command:
                    yield Hook(event, command, entry.get("matcher"), path)


def is_as_written(config: JsonFile, agent: Agent, hook: Hook) -> bool:
    """Whether the host still calls it when we meant it to. A timeout is the user's to change."""
    same_shape = (len(hook.path) > 3) == agent.grouped and config.value(*hook.path, "type") == agent.handler.get("type")
    return same_shape and hook.matcher == agent.events[hook.event]


def install_hooks(configs: Configs, agent: Agent) -> None:
    """Ours go last, since Codex knows the user's hooks by their position."""
    config = configs.open(agent, agent.hooks_file)
    present = {hook.event: hook for hook in find_hooks(config, agent)}
    first = "hooks" not in config.get([], dict)
    for event in agent.events:
        config.get(["hooks", event], list)
        if event not in present:
            config.add(["hooks", event], agent.entry(event), to_list=True)
            configs.changed(config, "runs the hooks")
        elif present[event].command != agent.command:
            configs.plan.warnings.append(f"{config.file} has its own command for `{agent.call}`, which was left alone")
    if agent.versioned and first and "version" not in config.get([], dict):
        config.add(["version"], 1)


def uninstall_hooks(configs: Configs, agent: Agent) -> None:
    config = configs.open(agent, agent.hooks_file)
    keys = list(config.get([], dict))
    while ours := [hook for hook in find_hooks(config, agent) if hook.command == agent.command]:
        path = ours[-1].path
        whole_group = len(path) > 3 and len(config.value(*path[:-1])) == 1
        config.drop(*(path[:3] if whole_group else path))
        configs.changed(config, "no longer runs the hooks")
    # A version that the user wrote stands before the hooks that we added, and ours after them.
    ours_too = "hooks" in keys and keys[keys.index("hooks") :][1:2] == ["version"]
    if agent.versioned and ours_too and "hooks" not in config.get([], dict):
        config.drop("version")
    if any(find_hooks(config, agent)):
        configs.plan.warnings.append(f"{config.file} has its own command for `{agent.call}`; take that out by hand")


# The MCP server's entry. One that the user wrote or changed is theirs, and stays.


SERVER = {"command": "memfiles", "args": ["mcp"]}

_NAME = "memfiles"
_TABLE = '[mcp_servers.memfiles]\ncommand = "memfiles"\nargs = ["mcp"]\n'
_OUR_TABLE = re.compile(r"(\r?\n|\A)" + r"\r?\n".join(map(re.escape, _TABLE.splitlines())) + r"(?:\r?\n|\Z)")
_STARTS, _STOPS = "starts the MCP server", "no longer starts the MCP server"


def find_server(configs: Configs, agent: Agent, file: str) -> Any:
    if not file.endswith(".toml"):
        return configs.open(agent, file).get(["mcpServers"], dict).get(_NAME)
    return _servers(read_toml(configs.plan.read(file), file)).get(_NAME)


def install_server(configs: Configs, agent: Agent, file: str) -> None:
    if find_server(configs, agent, file) is not None:
        return
    if file.endswith(".toml"):
        _add_table(configs.plan, file)
    elif _NAME not in (config := configs.open(agent, file)).get(["mcpServers"], dict):
        config.add(["mcpServers", _NAME], SERVER)
        configs.changed(config, _STARTS)


def uninstall_server(configs: Configs, agent: Agent, file: str) -> None:
    found = find_server(configs, agent, file)
    if found == SERVER and not file.endswith(".toml"):
        config = configs.open(agent, file)
        config.drop("mcpServers", _NAME)
        configs.changed(config, _STOPS)
    elif found is not None and not (found == SERVER and _drop_table(configs.plan, file)):
        configs.plan.warnings.append(f"{file} has its own entry for the memfiles server; take that out by hand")


def read_toml(data: bytes | None, file: str) -> dict[str, Any]:
    text = Saved(data or b"", file).text
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause, _, place = str(error).partition(" (at ")
        line = int(found[0]) if (found := re.search(r"\d+", place)) else text.rstrip().count("\n") + 1
        problem = f"this is not valid TOML ({cause[:1].lower()}{cause[1:]}); fix it and try again"
        raise InvalidFileError(file, line, problem) from None


def _add_table(plan: Plan, file: str) -> None:
    """A file that was there gets one line end before the table, even if it was empty."""
    old = plan.read(file)
    saved = Saved(old or b"", file)
    new = saved.encode(saved.text + ("\n" * (old is not None) + _TABLE).replace("\n", saved.newline))
    try:
        fits = _servers(read_toml(new, file)).get(_NAME) == SERVER
    except InvalidFileError:
        fits = False
    if not fits:
        problem = "`mcp_servers` can't be added to; write each server as a [mcp_servers.NAME] table and try again"
        raise InvalidFileError(file, saved.text.count("\n", 0, max(saved.text.find("mcp_servers"), 0)) + 1, problem)
    plan.put(file, new, _STARTS)


def _drop_table(plan: Plan, file: str) -> bool:
    saved = Saved(plan.read(file) or b"", file)
    if not (matches := list(_OUR_TABLE.finditer(saved.text))):
        return False
    match = matches[-1]
    before, after = saved.text[: match.start()], saved.text[match.end() :]
    joint = match[1] if after and before and not before.endswith("\n") else ""
    plan.put(file, saved.encode(before + joint + after) if match[1] or after else None, _STOPS)
    return True


def _servers(config: dict[str, Any]) -> dict[str, Any]:
    servers = config.get("mcp_servers")
    return servers if isinstance(servers, dict) else {}


# The skill that tells an agent when to record, and what.


_MARK = b"Written by `memfiles setup`"


def file_of(agent: Agent) -> str:
    return f"{agent.skills}/memfiles/SKILL.md"


def is_stale(data: bytes) -> bool:
    """A skill without our mark is the user's own."""
    return _MARK in data and data.replace(b"\r\n", b"\n") != shipped("skill.md").encode()


def install_skill(plan: Plan, file: str) -> None:
    old = plan.read(file)
    if old is None or is_stale(old):
        plan.put(file, shipped("skill.md").encode(), "tells the agent what to record")


def uninstall_skill(plan: Plan, file: str) -> None:
    if _MARK in (plan.read(file) or b""):
        plan.put(file, None, "was the skill")
