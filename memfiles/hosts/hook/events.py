"""What to do at each moment of a session, for any host.

A tool call is first held against the hook index, with only the standard library loaded. `pushes` opens the store
itself, once there may be something to say.
"""

from __future__ import annotations

from memfiles.enforce.guard import Guard
from memfiles.hosts.hook import actions, index
from memfiles.hosts.hook.index import HookIndex
from memfiles.hosts.host import Host
from memfiles.hosts.payloads import Answer, Event
from memfiles.push.journal import PROBE, Journal
from memfiles.repo import state
from memfiles.repo.location import STORE, Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memfiles.hosts.hook.pushes import Pusher

_ERROR_CHARACTERS_KEPT = 500


class HookRun:
    """One event, and what has been opened for it so far."""

    def __init__(self, repo: Repo, event: Event, host: Host) -> None:
        self.repo = repo
        self.event = event
        self.host = host
        self.journal = Journal(repo, event.session)
        self.is_probe = event.session.startswith(PROBE)
        self._pusher: Pusher | None = None
        self._saved_index: HookIndex | None = None

    def pusher(self) -> Pusher:
        """Open the store, once."""
        if not self._pusher:
            from memfiles.hosts.hook.pushes import Pusher

            self._pusher = Pusher(self)
        return self._pusher

    def index(self) -> HookIndex:
        """Return the saved index while the store is closed and that can be trusted, or else the store's own."""
        if not self._pusher and not self._saved_index:
            self._saved_index = index.load(self.repo)
        if not self._pusher and self._saved_index:
            return self._saved_index
        return self.pusher().index

    def is_recorded(self) -> bool:
        return not self.is_probe and self.index().recording

    def record(self, event: str, **details: Any) -> None:
        """Add to the session's journal, unless recording is off."""
        if self.is_recorded():
            self.journal.append(event, **details)


def answer(repo: Repo, event: Event, host: Host) -> Answer | None:
    """Return what to tell the agent at this event, if anything."""
    run = HookRun(repo, event, host)
    if run.is_probe:
        run.journal.mark_pushed([])
    if event.moment == "before":
        refusal = before_tool(run)
        return Answer(refusal, denies=True) if refusal is not None else None
    if event.moment == "end":
        on_end(run)
        return None
    if event.moment == "after":
        text = after_tool(run)
    elif event.moment == "prompt":
        text = run.pusher().on_prompt()
    else:
        text = run.pusher().on_start()
    return Answer(text) if text else None


def before_tool(run: HookRun) -> str | None:
    """Return why a command or an edit may not run, or None if it may."""
    if not (run.event.command or run.event.edits) or not _broken_guards(run, run.index()):
        return None
    # Nothing is denied on the word of an index that may be out of date.
    broken = _broken_guards(run, run.pusher().index)
    return run.pusher().refuse(broken) if broken else None


def after_tool(run: HookRun) -> str:
    """Record a tool call, and return the notes for its files or its failure."""
    event = run.event
    read = []
    changed = []
    if not event.error:
        read = actions.files_read(run.repo, event)
        changed = actions.in_repo(run.repo, [edit.path for edit in event.edits], event.cwd)
    if f"{STORE}/" in event.command or any(file.startswith(f"{STORE}/") for file in changed):
        run.pusher()  # The call may have changed a note.
    hook_index = run.index()
    if event.command:
        run.record("command", text=event.command, error=event.error[-_ERROR_CHARACTERS_KEPT:] or None)
    if read:
        run.record("read", files=read)
    if changed:
        run.record("edit", files=changed)
    if not event.heard:
        return ""
    if event.error:
        return run.pusher().on_failure() if hook_index.has_corrections else ""
    if not read and not changed:
        return ""
    seen = run.journal.seen(event.agent)
    files = [file for file in read + changed if hook_index.has_news(file, seen)]
    return _on_files(run, files) if files else ""


def on_end(run: HookRun) -> None:
    """Leave the session's note, and start learning from it."""
    if not run.journal.records():
        return
    from memfiles.push.sessions import leave_note
    from memfiles.repo import git
    from memfiles.store.store import Store

    if git.may_record_sessions(run.repo):
        run.journal.append("end", branch=git.branch(run.repo))
        leave_note(Store(run.repo), run.journal)
        # In a process of its own, since a host gives its last hook only seconds.
        state.start_in_background(run.repo, "memfiles", "learn", "-C", run.repo.root)


def _broken_guards(run: HookRun, hook_index: HookIndex) -> list[Guard]:
    event = run.event
    guards = hook_index.guards()
    broken: list[Guard] = []
    slow: list[Guard] = []
    if event.command and any(guard.command for guard in guards):
        from memfiles.enforce import command

        broken, slow = command.violations(guards, event.command)
    elif event.edits and any(guard.code for guard in guards):
        from memfiles.enforce import code

        found, slow = code.violations(guards, actions.lines_added(run.repo, event))
        broken = list(dict.fromkeys(guard for guard, _ in found))
    for guard in slow:
        state.record_failure(run.repo, guard.too_slow())
    return broken


def _on_files(run: HookRun, files: list[str]) -> str:
    """Return the notes about some files: from the rendered lines if they serve, and else from the store."""
    from memfiles.hosts.hook.rendered import RenderedLines

    agent = run.event.agent
    with run.journal.lock():
        push = RenderedLines(run.repo, run.index()).push(files, run.journal.seen(agent))
        if push:
            text, ids = push
            run.journal.mark_pushed([*ids, *map(run.index().mark, files)], agent)
    if not push:
        return run.pusher().on_files(files)
    if not ids:
        return ""
    run.record("push", moment="file", ids=ids, why=", ".join(files))
    return text
