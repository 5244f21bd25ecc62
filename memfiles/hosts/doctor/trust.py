"""Codex skips, without a word, each hook that the user has not approved in its present form."""

import json
import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from memfiles import __version__
from memfiles.hosts.doctor.check import BROKEN, OK, WARNING, Check
from memfiles.hosts.install import entries, reading
from memfiles.hosts.install.agent import Agent
from memfiles.hosts.install.entries import Configs
from memfiles.hosts.install.plan import Plan
from memfiles.repo import files
from memfiles.repo.location import Repo
from memfiles.store.store import Store

_APPROVE = "start Codex here, and approve the hooks with /hooks"
_SECONDS = 20
_PROBLEMS = {"untrusted": "not approved", "modified": "modified since you approved them", "disabled": "disabled"}


def check_trust(store: Store, agent: Agent) -> Iterator[Check]:
    if agent.name != "codex":
        return
    executable = shutil.which("codex")
    listed = _ask(executable, store.repo.root) if executable else None
    if listed is None:
        yield _from_config(store.repo, agent, installed=bool(executable))
        return
    ours = [hook for hook in listed if agent.call in str(hook.get("command"))]
    states = {hook.get("trustStatus") if hook.get("enabled", True) else "disabled" for hook in ours}
    if not ours:
        message = "Codex doesn't load the hooks, as happens in a project that isn't trusted"
        yield Check("trust", BROKEN, message, "start Codex here, trust the project, and approve them with /hooks")
    elif problems := [problem for state, problem in _PROBLEMS.items() if state in states]:
        yield Check("trust", BROKEN, f"Codex skips hooks that are {' or '.join(problems)}", _APPROVE)
    else:
        yield Check("trust", OK, "Codex trusts the hooks")


def _from_config(repo: Repo, agent: Agent, *, installed: bool) -> Check:
    """Only Codex can compute a hook's hash, so this can tell that there is no approval, but not that one is stale."""
    path = os.path.join(reading.codex_home(), "config.toml")
    if not installed and not os.path.isdir(reading.codex_home()):
        return Check("trust", WARNING, "Codex is not installed here", f"if you use it, {_APPROVE}")
    state: Any = entries.read_toml(files.read(path), path)
    for key in ("hooks", "state"):
        state = state.get(key) if isinstance(state, dict) else None
    for hook in entries.find_hooks(Configs(Plan(repo)).open(agent, agent.hooks_file), agent):
        event = "".join(f"_{char.lower()}" if char.isupper() else char for char in hook.event).lstrip("_")
        key = f"{repo.path(agent.hooks_file)}:{event}:{hook.path[2]}:{hook.path[-1]}"
        approval = state.get(key) if isinstance(state, dict) else None
        if not isinstance(approval, dict) or not approval.get("trusted_hash") or approval.get("enabled") is False:
            return Check("trust", BROKEN, "Codex skips hooks that are not approved, or disabled", _APPROVE)
    message = "the hooks were approved, but Codex could not be asked whether they have changed since"
    return Check("trust", WARNING, message, "look at /hooks in Codex")


def _ask(executable: str, root: str) -> list[dict[str, Any]] | None:
    """The hooks as Codex lists them, or None if it gives no answer."""
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "memfiles", "version": __version__}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [root]}},
    ]
    answers: list[list[dict[str, Any]]] = []
    pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
    with suppress(OSError):
        server = subprocess.Popen([executable, "app-server"], 0, cwd=root, stdin=pipe, stdout=pipe, stderr=nowhere)
        assert server.stdin and server.stdout
        reader = threading.Thread(target=_listen, args=(server.stdout, answers), daemon=True)
        reader.start()
        try:
            # It stops when its input closes, even with a request unanswered.
            with server.stdin:
                server.stdin.write("".join(json.dumps(request) + "\n" for request in requests).encode())
                reader.join(_SECONDS)
        finally:
            with suppress(subprocess.TimeoutExpired):
                server.wait(2)
            server.kill()
            server.wait()
    return answers[0] if answers else None


def _listen(output: IO[bytes], answers: list[list[dict[str, Any]]]) -> None:
    with output, suppress(ValueError, LookupError, TypeError, AttributeError):
        for line in output:
            if (message := json.loads(line)).get("id") == 2:
                answers.append([dict(hook) for place in message["result"]["data"] for hook in place["hooks"]])
                return
