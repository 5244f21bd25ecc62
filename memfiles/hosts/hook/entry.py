"""`memfiles hook HOST`. Whatever goes wrong, the agent goes on: the cause is kept for `doctor`."""

import json
import os
import sys

from memfiles.hosts import HOSTS
from memfiles.hosts.hook import places
from memfiles.hosts.host import Host, load_host
from memfiles.hosts.payloads import Answer, Payload
from memfiles.repo.location import owner_of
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
        event.cwd = os.path.realpath(cwd)
        answers = []
        for repo, is_first_visit in places.repos_of(event):
            # A host that runs another's hooks beside its own is answered only once.
            if host.name == name or not host.is_wired(repo):
                from memfiles.hosts.hook import events  # A repo without a store needs none of its imports.

                cwd = repo.root
                answers.append(events.answer(repo, event, host, is_first_visit=is_first_visit))
        answer = _joined([answer for answer in answers if answer])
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


def _joined(answers: list[Answer]) -> Answer | None:
    """Return the answers of several repos to one event as one."""
    if not answers:
        return None
    text = "".join(answer.text for answer in answers)
    return Answer(text, denies=answers[0].denies, sends_back=answers[0].sends_back)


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

        repo = owner_of(cwd)
        if repo and repo.has_store:
            state.record_failure(repo, redact(cause))
    except Exception:  # There is nowhere left to say it.
        return
