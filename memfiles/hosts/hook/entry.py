"""`memfiles hook HOST`. Whatever goes wrong, the agent goes on: the cause is kept for `doctor`."""

import json
import os
import sys

from memfiles.errors import NotFoundError
from memfiles.hosts import HOSTS
from memfiles.hosts.host import Host, load_host
from memfiles.hosts.payloads import Payload
from memfiles.repo.location import Repo
from memfiles.repo.text import decode_leniently

_MOST_BYTES = 20 * 1024 * 1024


def main(name: str) -> int:
    """Answer the event on stdin, and return the exit code."""
    cwd = "."
    try:
        if sys.stdin.isatty():
            sys.stderr.write(f"memfiles: `hook {name}` reads that agent's event from stdin; see `memfiles setup`\n")
            return 0
        payload = json.loads(decode_leniently(sys.stdin.buffer.read(_MOST_BYTES)))
        host = _caller(load_host(name), payload)
        event = host.read(payload)
        if not event:
            return 0
        if os.path.isdir(event.cwd):
            cwd = event.cwd
        repo = _find_repo(cwd)
        if not repo:
            return 0
        # A host that runs another's hooks beside its own is answered only once.
        if host.name != name and host.is_wired(repo):
            return 0
        from memfiles.hosts.hook import events  # A repo without a store needs none of its imports.

        event.cwd = os.path.realpath(cwd)
        answer = events.answer(repo, event, host)
        return _send(host.reply(payload, answer)) if answer else 0
    except (Exception, KeyboardInterrupt) as error:
        _record_failure(cwd, f"hook {name}: {type(error).__name__}: {error}")
        return 0


def _caller(owner: Host, payload: Payload) -> Host:
    """Return the host that sent a payload, which may not be the one that the hook was written for."""
    if owner.lends_hooks:
        for name, field in HOSTS.items():
            if field and field in payload and load_host(name).is_caller():
                return load_host(name)
    return owner


def _find_repo(cwd: str) -> Repo | None:
    """Return the repo with a store. The agent may have gone into a submodule that keeps no memory of its own."""
    try:
        repo = Repo.find(cwd)
        while not repo.has_store and _is_submodule(repo):
            repo = Repo.find(os.path.dirname(repo.root))
    except NotFoundError:
        return None
    return repo if repo.has_store else None


def _is_submodule(repo: Repo) -> bool:
    return os.path.isfile(repo.path(".git")) and repo.git_dir == repo.common_dir


def _send(reply: Payload | str) -> int:
    if isinstance(reply, str):
        sys.stderr.write(reply)
        return 2
    os.write(sys.stdout.fileno(), json.dumps(reply).encode() + b"\n")
    return 0


def _record_failure(cwd: str, cause: str) -> None:
    """Keep the cause for `doctor`, if that can be done."""
    try:
        # The gate is a slow import.
        from memfiles.notes.gate.secrets import redact
        from memfiles.repo import state

        repo = _find_repo(cwd)
        if repo:
            state.record_failure(repo, redact(cause))
    except Exception:  # There is nowhere left to say it.
        return
