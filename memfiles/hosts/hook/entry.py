"""`memfiles hook HOST`. Whatever goes wrong, the agent goes on: the cause is kept for `doctor`."""

from __future__ import annotations

import json
import os
import sys

from memfiles.repo import files
from memfiles.repo.location import Repo
from memfiles.repo.text import decode_leniently

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Each has a module of its name, with `read`, `reply`, `INSTRUCTIONS` and `IMPORTS`.
HOSTS = ("claude", "codex", "gemini", "copilot", "cursor", "windsurf")

# The hosts that run Claude Code's hooks too, and where they keep their own.
_OWN_HOOKS = {"copilot": ".github/hooks/memfiles.json", "cursor": ".cursor/hooks.json"}
_MOST_BYTES = 20 * 1024 * 1024


def main(name: str) -> int:
    cwd = "."
    try:
        if sys.stdin.isatty():
            sys.stderr.write(f"memfiles: `hook {name}` reads that agent's event from stdin; see `memfiles setup`\n")
            return 0
        payload = json.loads(decode_leniently(sys.stdin.buffer.read(_MOST_BYTES)))
        caller = _caller(payload) if name == "claude" else name
        host: Any = __import__(f"memfiles.hosts.{caller}", fromlist=["read"])
        event = host.read(payload)
        if not event:
            return 0
        cwd = event.cwd if os.path.isdir(event.cwd) else "."
        repo = _repo(cwd)
        if not repo or (caller != name and _has_own_hooks(repo, caller)):
            return 0
        from memfiles.hosts.hook import events

        event.cwd = os.path.realpath(cwd)
        answer = events.answer(repo, event, host)
        return _send(host.reply(payload, answer)) if answer else 0
    except (Exception, KeyboardInterrupt) as error:
        _remember(cwd, f"hook {name}: {type(error).__name__}: {error}")
        return 0


def _caller(payload: dict[str, object]) -> str:
    if "cursor_version" in payload:
        return "cursor"
    # The variable alone isn't enough, since a Claude Code that Copilot started inherits it.
    return "copilot" if os.environ.get("COPILOT_CLI") and "timestamp" in payload else "claude"


def _has_own_hooks(repo: Repo, host: str) -> bool:
    return f"memfiles hook {host}".encode() in (files.read(repo.path(_OWN_HOOKS[host]), _MOST_BYTES) or b"")


def _repo(cwd: str) -> Repo | None:
    """The agent may have gone into a submodule that keeps no memory of its own."""
    from memfiles.errors import NotFoundError

    try:
        repo = Repo.find(cwd)
        while not repo.has_store and os.path.isfile(repo.path(".git")) and repo.git_dir == repo.common_dir:
            repo = Repo.find(os.path.dirname(repo.root))
    except NotFoundError:
        return None
    return repo if repo.has_store else None


def _send(reply: dict[str, object] | str) -> int:
    if isinstance(reply, str):
        sys.stderr.write(reply)
        return 2
    os.write(sys.stdout.fileno(), json.dumps(reply).encode() + b"\n")
    return 0


def _remember(cwd: str, cause: str) -> None:
    try:
        from memfiles.notes.gate.secrets import redact
        from memfiles.repo import state

        if repo := _repo(cwd):
            state.record_failure(repo, redact(cause))
    except Exception:  # There is nowhere left to say it.
        return
