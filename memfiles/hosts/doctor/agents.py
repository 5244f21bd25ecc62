"""What `setup` put in place for one host."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memfiles.errors import InvalidFileError
from memfiles.hosts.doctor.check import BROKEN, OK, WARNING, Check
from memfiles.hosts.install import command, entries, instructions, reading, rule_files
from memfiles.hosts.install.agent import Agent
from memfiles.hosts.install.entries import Configs
from memfiles.hosts.install.instructions import AGENTS
from memfiles.hosts.install.json_edit import JsonFile
from memfiles.hosts.install.plan import Plan
from memfiles.push import markers
from memfiles.push.journal import PROBE, Journal
from memfiles.repo import files, git, state
from memfiles.repo.location import Repo
from memfiles.search.models import settings
from memfiles.store.store import Store

# Running a wired hook as its host would.


_SECONDS = 30  # what the hosts are told to allow


def fire_all(repo: Repo, agent: Agent, events: list[str]) -> Iterator[Check]:
    """Runs the command that `setup` writes, which the caller has found in the config for each of `events`."""
    shell = shutil.which("sh")
    if not command.on_path():
        yield Check("hooks", BROKEN, "they can't find memfiles", command.path_fix())
    elif not shell:
        yield Check("hooks", WARNING, "not fired, since they need a POSIX shell", "put `sh` on the PATH")
    elif not state.writable(state.private_dir(repo)):
        yield Check("hooks", WARNING, "not fired, since .git is read-only here", "run doctor outside the sandbox")
    else:
        problems = (problem for event in events if (problem := _fire(repo, agent, event, shell)))
        yield next(problems, Check("hooks", OK, f"fired {', '.join(events)}"))


def _fire(repo: Repo, agent: Agent, event: str, shell: str) -> Check | None:
    journal = Journal(repo, f"{PROBE}-{os.urandom(4).hex()}")
    earlier = state.recent_failures(repo)
    reinstall = f"reinstall or upgrade {command.on_path()}"
    try:
        said = _run([shell, "-c", agent.command], repo.root, _payload(repo, event, journal.session))
        seen = journal.was_marked()
    except subprocess.TimeoutExpired:
        return Check("hooks", BROKEN, f"{event} did not finish in {_SECONDS} s", reinstall)
    finally:
        journal.discard()
    if (now := state.recent_failures(repo)) != earlier and now:
        return Check("hooks", BROKEN, f"{event} failed: {now[-1].partition(' ')[2]}", "memfiles check")
    if not seen:
        return Check("hooks", BROKEN, f"{event} ran, but memfiles did not answer it", reinstall)
    try:
        json.loads(said.strip() or b"{}")
    except ValueError:
        return Check("hooks", BROKEN, f"{event} printed something that is not JSON", reinstall)
    return None


def _run(argv: list[str], cwd: str, payload: dict[str, object]) -> bytes:
    # Into a file, since a pipe would keep us waiting for any child that outlives the shell.
    with tempfile.TemporaryFile() as output:
        event = json.dumps(payload).encode()
        subprocess.run(argv, cwd=cwd, input=event, stdout=output, stderr=subprocess.DEVNULL, timeout=_SECONDS)
        output.seek(0)
        return output.read()


def _payload(repo: Repo, event: str, session: str) -> dict[str, object]:
    """One event under every host's field names. Its command is only shown to the hook."""
    return {
        **dict.fromkeys(("hook_event_name", "agent_action_name"), event),
        **dict.fromkeys(("session_id", "conversation_id", "trajectory_id"), session),
        "cwd": repo.root,
        "source": "startup",
        "prompt": "Is the project's memory wired?",
        "tool_name": "Bash",
        "tool_input": {"command": "true"},
        "tool_info": {"command_line": "true", "cwd": repo.root},
    }


def check_hooks(store: Store, agent: Agent) -> Iterator[Check]:
    """A cloned config may hold any command, so only one that is exactly ours is run."""
    file, plan = agent.hooks_file, Plan(store.repo)
    config = Configs(plan).open(agent, file)
    found = [hook for hook in entries.find_hooks(config, agent) if hook.event in agent.events]
    ours = [hook for hook in found if hook.command == agent.command]
    if missing := [event for event in agent.events if event not in {hook.event for hook in found}]:
        yield Check("hooks", BROKEN, f"{file} has no hook for {', '.join(missing)}", _setup(agent))
    if foreign := dict.fromkeys(hook.event for hook in found if hook not in ours):
        message = f"not fired, since {file} has a command that setup did not write: {', '.join(foreign)}"
        yield Check("hooks", WARNING, message, f"delete those entries and run `{_setup(agent)}`")
    if edited := [hook.event for hook in ours if not entries.is_as_written(config, agent, hook)]:
        fix = f"{_setup(agent)} --remove && {_setup(agent)}"
        yield Check("hooks", WARNING, f"{file} has been edited, and may miss calls: {', '.join(edited)}", fix)
    if b"\0" in (plan.read(file) or b""):
        yield Check("hooks", WARNING, f"{file} is in UTF-16, which {agent.title} may not read", "save it as UTF-8")
    if git.is_ignored(store.repo, file):
        yield Check("hooks", WARNING, f"git ignores {file}, so your teammates don't have it", f"git add -f {file}")
    if ours and store.repo.has_store:
        yield from fire_all(store.repo, agent, list(dict.fromkeys(hook.event for hook in ours)))


def check_server(store: Store, agent: Agent) -> Iterator[Check]:
    if agent.mcp_file and entries.find_server(Configs(Plan(store.repo)), agent, agent.mcp_file):
        yield Check("mcp", OK, f"in {agent.mcp_file}")
    elif agent.mcp_file:
        yield Check("mcp", WARNING, f"{agent.mcp_file} doesn't name the server", _setup(agent))


def check_skill(store: Store, agent: Agent) -> Iterator[Check]:
    file = entries.file_of(agent)
    data = Plan(store.repo).read(file)
    if data is None or entries.is_stale(data):
        yield Check("skill", WARNING, f"{file} is {'missing' if data is None else 'out of date'}", _setup(agent))
    else:
        yield Check("skill", OK, f"in {os.path.dirname(file)}")


def check_rules(store: Store, agent: Agent) -> Iterator[Check]:
    if not agent.rules or not store.repo.has_store:
        return
    if not rule_files.is_ignored(store.repo, agent.rules):
        yield Check("rules", BROKEN, "not kept fresh, since git would not ignore them", _setup(agent))
    elif stale := rule_files.pending(store.repo, store.worktree(with_packs=False), agent.rules):
        fix = f"{_setup(agent)}; if that leaves them, take them out of git with `git rm --cached`"
        yield Check("rules", WARNING, f"{len(stale):,} out of date in {agent.rules.folder}", fix)
    else:
        yield Check("rules", OK, f"up to date in {agent.rules.folder}")


def _setup(agent: Agent) -> str:
    return f"memfiles setup {agent.name}"


# Whether a host gets to read the committed block.


_CODEX_BYTES = 32 * 1024


def check_block(store: Store, agent: Agent) -> Iterator[Check]:
    plan = Plan(store.repo)
    if not store.repo.has_store or not (listed := store.config().files):
        return
    loaded = reading.loaded(plan, agent)
    hidden = _hides_agents_file(plan, agent, loaded)
    if not reading.reads_block(plan, agent, listed):
        yield _unread(agent, loaded, hidden)
    elif agent.name == "codex" and (cut := _cut_off(plan, loaded[0])):
        yield cut
    else:
        yield Check("block", OK, f"read through {', '.join(loaded)}")
        if hidden and instructions.has_own_text(plan, AGENTS):
            yield Check("block", WARNING, f"{loaded[0]} hides {AGENTS} from {agent.title}", _unhide(agent, loaded[0]))


def _unread(agent: Agent, loaded: list[str], hidden: bool) -> Check:
    if hidden:
        message = f"{loaded[0]} hides {AGENTS}, and the block with it, from {agent.title}"
        return Check("block", BROKEN, message, _unhide(agent, loaded[0]))
    message = f"{agent.title} loads {', '.join(loaded) or 'no instruction file'}, and so not the block"
    if not loaded or {AGENTS, instructions.CLAUDE, instructions.GEMINI} & set(loaded):
        return Check("block", BROKEN, message, f"memfiles setup {agent.name}")
    return Check("block", BROKEN, message, _list(loaded[0]))


def _hides_agents_file(plan: Plan, agent: Agent, loaded: list[str]) -> bool:
    would_read = any(AGENTS in group for group in agent.instructions) and os.path.isfile(plan.repo.path(AGENTS))
    return bool(would_read and loaded) and not instructions.lead_to(plan, loaded, [AGENTS], imports=agent.imports)


def _unhide(agent: Agent, file: str) -> str:
    if agent.imports:
        return f"add the line @{'../' * file.count('/')}{AGENTS} to {file}"
    return f"move its text into {AGENTS} and delete it, or {_list(file)}"


def _list(file: str) -> str:
    return f"add {file} to `prewarm.files` in .memory/config.yaml and run `memfiles init`"


def _cut_off(plan: Plan, file: str) -> Check | None:
    setting = reading.codex_settings(plan).get("project_doc_max_bytes")
    limit = setting if isinstance(setting, int) else _CODEX_BYTES
    data = plan.read(instructions.resolve(plan.repo, file)) or b""
    end = data.rfind(markers.END.encode())
    if end <= limit:
        return None
    message = f"Codex reads {limit:,} bytes of {file}, and the block ends at {end:,}"
    return Check("block", BROKEN, message, f"move the block, with its markers, to the top of {file}")


# The settings that turn a host's hooks off, or a language model on.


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
