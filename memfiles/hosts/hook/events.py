"""What to do at each moment of a session, for any host.

A tool call is first held against the outline, with only the standard library loaded. The store itself is opened
when there may be something to say.
"""

from __future__ import annotations

from memfiles.enforce.guard import Guard
from memfiles.hosts.hook import actions, index
from memfiles.hosts.host import Answer, Event
from memfiles.push.journal import PROBE, Journal
from memfiles.repo.location import STORE, Repo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memfiles.hosts.hook.pushes import Speaker


def answer(repo: Repo, event: Event, host: Any) -> Answer | None:
    return _Call(repo, event, host).answer()


class _Call:
    def __init__(self, repo: Repo, event: Event, host: Any) -> None:
        self._repo, self._event, self._host = repo, event, host
        self._journal = Journal(repo, event.session)
        self._opened: Speaker | None = None

    def answer(self) -> Answer | None:
        event = self._event
        if event.session.startswith(PROBE):
            self._journal.tell([])
        if event.moment == "before":
            return self._before() if event.command or event.edits else None
        if event.moment == "end":
            self._end()
            return None
        text = self._after() if event.moment == "after" else self._speaker().converse(self._host)
        return Answer(text) if text else None

    def _before(self) -> Answer | None:
        if not self._broken(self._outline().guards()):
            return None
        # Nothing is denied on the word of an outline that may be out of date.
        broken = self._broken(self._speaker().outline.guards())
        return Answer(self._speaker().refuse(broken), denies=True) if broken else None

    def _broken(self, guards: list[Guard]) -> list[Guard]:
        event = self._event
        broken: list[Guard] = []
        slow: list[Guard] = []
        if event.command and any(guard.command for guard in guards):
            from memfiles.enforce import command

            broken, slow = command.violations(guards, event.command)
        elif event.edits and any(guard.code for guard in guards):
            from memfiles.enforce import code

            found, slow = code.violations(guards, actions.lines_added(self._repo, event))
            broken = list(dict.fromkeys(guard for guard, _ in found))
        for guard in slow:
            from memfiles.enforce.code import too_slow
            from memfiles.repo import state

            state.record_failure(self._repo, too_slow(guard))
        return broken

    def _after(self) -> str:
        event, repo = self._event, self._repo
        failed = bool(event.error)
        read = [] if failed else actions.files_read(repo, event)
        changed = [] if failed else actions.in_repo(repo, [edit.path for edit in event.edits], event.cwd)
        on_memory = f"{STORE}/" in event.command or any(file.startswith(f"{STORE}/") for file in changed)
        known = self._speaker().outline if on_memory else self._outline()
        if self._records(known):
            if event.command:
                self._journal.append("command", text=event.command, error=event.error[-500:] or None)
            for name, touched in (("read", read), ("edit", changed)):
                if touched:
                    self._journal.append(name, files=touched)
        if not event.heard:
            return ""
        if failed:
            return self._speaker().on_failure() if known.has_corrections else ""
        told = self._journal.known(event.agent) if read or changed else frozenset()
        fresh = [file for file in (*read, *changed) if known.has_more(file, told)]
        return self._on_files(known, fresh) if fresh else ""

    def _on_files(self, known: index.HookIndex, files: list[str]) -> str:
        from memfiles.hosts.hook import index

        journal, agent = self._journal, self._event.agent
        with journal.turn():
            text, ids = index.push(self._repo, known, files, journal.known(agent)) or ("", None)
            if ids is not None:
                journal.tell([*ids, *map(known.mark, files)], agent)
        if ids is None:
            return self._speaker().on_files(files)
        if ids and self._records(known):
            journal.append("push", moment="file", ids=ids, why=", ".join(files))
        return text if ids else ""

    def _end(self) -> None:
        if not self._journal.records():
            return
        from memfiles.hosts.hook import learning
        from memfiles.push.sessions import leave_note
        from memfiles.repo import git
        from memfiles.store.store import Store

        if git.recording(self._repo):
            self._journal.append("end", branch=git.branch(self._repo))
            leave_note(Store(self._repo), self._journal)
            learning.start(self._repo)

    def _records(self, known: index.HookIndex) -> bool:
        return known.recording and not self._event.session.startswith(PROBE)

    def _outline(self) -> index.HookIndex:
        return index.load(self._repo) or self._speaker().outline

    def _speaker(self) -> Speaker:
        if not self._opened:
            from memfiles.hosts.hook.pushes import Speaker

            self._opened = Speaker(self._repo, self._event, self._journal)
        return self._opened
