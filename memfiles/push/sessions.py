"""A session's life: starting and ending one by hand, the short note that it leaves, and closing abandoned ones."""

import os
import sys
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter

from memfiles.errors import MemfilesError, NotFoundError, UsageError
from memfiles.notes.layout import place_for
from memfiles.notes.markdown import bullets
from memfiles.notes.note import OUTCOMES, Content
from memfiles.notes.prose import closed, cut, sentences
from memfiles.push.journal import Journal, files_by_session, folder, journals
from memfiles.push.session_summary import SessionSummary, last_stretch, summarize
from memfiles.repo import files, git, programs, state
from memfiles.repo.location import Repo
from memfiles.repo.text import first_few
from memfiles.store.private import require_unnamed
from memfiles.store.store import Store

_TITLE_CHARACTERS = 160
_COMMAND_CHARACTERS = 120
_MOST_NAMED = 5
_MOST_BULLETS = 30
_MOST_AUTOMATIC_NOTES = 50
_AUTOMATIC_RECORD = "automatic-session-notes"


@dataclass(frozen=True)
class Session:
    id: str
    goal: str
    observations: tuple[str, ...]


def start(store: Store, goal: str, session: str | None) -> Session:
    """Begin a session from any shell, for a person or for an agent that has no hooks."""
    _require_recording(store, goal)
    journal = Journal(store.repo, session or os.urandom(4).hex())
    close_abandoned(store, journal)
    drop_old_records(store.repo, journal)
    journal.append("goal", at=store.now(), is_typed=True, text=goal, branch=git.branch(store.repo))
    return _described(journal)


def note(store: Store, text: str, session: str | None) -> Session:
    """Add an observation to a session's record."""
    _require_recording(store, text)
    journal = find(store, session, running=session is None)
    journal.append("note", at=store.now(), is_typed=True, text=text)
    return _described(journal)


def end(store: Store, summary: str | None, outcome: str | None, share: bool, session: str | None) -> str:
    """End a session, and return the file of its note. Ending again corrects that note."""
    if outcome and outcome not in OUTCOMES:
        raise UsageError(f"{outcome} is not an outcome; use one of {', '.join(OUTCOMES)}")
    journal = find(store, session)
    if share and not (summary or "").strip():
        raise UsageError("a shared session is its summary, since prompts stay private; add --summary")
    branch = git.branch(store.repo)
    journal.append("end", at=store.now(), is_typed=True, summary=summary, outcome=outcome, branch=branch)
    file = leave_note(store, journal, share=share)
    if not file:
        raise MemfilesError(
            "the session has ended with nothing to tell, so it left no note; add --summary to write one"
        )
    return file


def find(store: Store, session: str | None, *, running: bool = False) -> Journal:
    """Return the session with this id, or the one last active in this worktree."""
    store.require()
    candidates = [Journal(store.repo, session)] if session else [journal for _, journal in journals(store.repo)]
    for journal in candidates:
        records = journal.records()
        if records and not (running and records[-1]["event"] == "end"):
            return journal
    which = f"there is no session {session!r}" if session else "no session is running"
    raise NotFoundError(f"{which} in this worktree; begin one with `memfiles session start GOAL`")


def _require_recording(store: Store, text: str) -> None:
    store.require()
    if not text.strip():
        raise UsageError("there is no text to record")
    if not git.may_record_sessions(store.repo):
        raise MemfilesError("recording is off; turn it on with `git config memfiles.record true`")


def _described(journal: Journal) -> Session:
    summary = summarize(journal.records())
    return Session(journal.name, summary.goal, tuple(summary.observations))


# The note that a session leaves


def leave_note(store: Store, journal: Journal, *, share: bool = False) -> str | None:
    """Write, or write again, the note on the latest stretch of work. Returns its file, or None if nothing happened."""
    # These load YAML, which a start that closes no session can do without.
    from memfiles.notes.compose import new_id
    from memfiles.store import writer

    records = journal.records()
    if not records:
        return None
    stretch = last_stretch(records)
    session = summarize(stretch, earlier_goal=summarize(records).goal)
    worked = any(record["event"] in ("goal", "command", "read", "prompt") for record in stretch)
    file = None
    if session.summary or session.changed or session.observations or (worked and session.goal):
        # The name stays the same if a session that was taken for dead goes on, and ends after all.
        name = new_id(f"session {session.started[:10]}", seed=f"{journal.base} {session.started}")
        place = place_for("session", name, session.started)
        content = _shared_note(session) if share else _private_note(session)
        if share:
            require_unnamed(store.repo, store.worktree(), content)
        data = writer.prepare(content, store.config())
        file = writer.put(store, place, data, private=not share, again=True)
        if share:
            files.remove(os.path.join(state.private_notes_dir(store.repo), place))
        elif not (session.summary or session.observations or any(record["event"] == "goal" for record in stretch)):
            _count_as_automatic(store.repo, place, data)
    journal.mark_closed()
    return file


def _count_as_automatic(repo: Repo, place: str, data: bytes) -> None:
    """Keep that nobody wrote a session's note, and delete the oldest of such notes, unless they have been changed."""
    automatic = state.load_record(repo, _AUTOMATIC_RECORD) | {place: str(zlib.crc32(data))}
    for old in list(automatic)[:-_MOST_AUTOMATIC_NOTES]:
        path = os.path.join(state.private_notes_dir(repo), old)
        if automatic.pop(old) == str(zlib.crc32(files.read(path) or b"")):
            files.remove(path)
    state.save_record(repo, _AUTOMATIC_RECORD, automatic)


def _private_note(session: SessionSummary) -> Content:
    done = _files_changed(session)
    if session.failing and session.outcome != "success":
        command = cut(session.failing[-1].replace("`", ""), _COMMAND_CHARACTERS)
        done.append(f"Still failing: `{command}`.")
    if session.observations:
        done.append(f"Noted: {closed(_title(session.observations[-1]))}")
    title = _title(session.goal) or _title(session.summary) or done[0].rstrip(".")
    opening = [closed(session.summary), *done] if session.summary else done
    details = {
        "Goal": session.goal if session.goal.rstrip(".") != title else "",
        "Observations": _last_bullets(session.observations),
    }
    return _note(session, title, opening, details)


def _shared_note(session: SessionSummary) -> Content:
    """Return the summary and the files. Prompts, commands and observations stay private."""
    return _note(session, _title(session.summary), [closed(session.summary), *_files_changed(session)], {})


def _note(session: SessionSummary, title: str, opening: list[str], details: dict[str, str]) -> Content:
    from memfiles.notes.compose import sectioned  # It loads YAML.

    if len(session.changed) > _MOST_NAMED:
        details = details | {"Changed": _last_bullets([f"`{file}`" for file in session.changed])}
    return Content(
        kind="session",
        title=title,
        body=f"{' '.join(opening)}\n\n{sectioned(details)}",
        created=session.started,
        tags=(f"branch:{session.branch}",) if session.branch else (),
        outcome=session.outcome,
    )


def _files_changed(session: SessionSummary) -> list[str]:
    """Return a sentence that names the last files changed, or none."""
    if not session.changed:
        return []
    files = [f"`{file}`" for file in session.changed]
    last_ones_first = files[-_MOST_NAMED:] + files[:-_MOST_NAMED]
    return [f"Changed {first_few(last_ones_first, _MOST_NAMED)}."]


def _title(text: str) -> str:
    first_sentence = "".join(sentences(text)[:1])
    return cut(first_sentence, _TITLE_CHARACTERS).removesuffix(".")


def _last_bullets(items: Sequence[str]) -> str:
    return bullets(items[-_MOST_BULLETS:])


# Sessions that never got an end event

_KEPT_SECONDS = 30 * 24 * 3600
# Of the sessions that are over, the records of the latest are kept, as far as both of these allow.
_KEPT_SESSIONS = 20
_KEPT_BYTES = 256 * 1024
# A process that is alive but has been silent this long has probably moved on from the session, or reused its number.
_IDLE_SECONDS = 12 * 3600
# What an agent may start a hook through.
_GO_BETWEENS = (*programs.SHELLS, *programs.WINDOWS_SHELLS, "ash", "fish", "env")
_UNKNOWN_HOST = 0
# It adopts a hook whose agent has ended, and is always alive.
_FIRST_PROCESS = 1


def close_abandoned(store: Store, current: Journal) -> bool:
    """Leave the notes of this worktree's dead sessions. Returns whether it wrote one."""
    if not state.writable(folder(store.repo)):
        return False
    wrote = False
    for last_active, journal in journals(store.repo):
        if journal.name == current.name:
            continue
        if not journal.was_closed_since(last_active) and not _is_running(journal, last_active):
            try:
                wrote |= bool(leave_note(store, journal))
            except MemfilesError as error:  # One session's trouble must not silence every later one.
                state.record_failure(store.repo, f"session {journal.name}: {error}")
                journal.mark_closed()
    return wrote


def drop_old_records(repo: Repo, current: Journal) -> None:
    """Delete the files of the older sessions that are over, and those that have waited for a month."""
    if not state.writable(folder(repo)):
        return
    with suppress(FileNotFoundError):  # Another session's start may be at the same work.
        over = _sessions_that_are_over(repo, current)
        room = _KEPT_BYTES
        for place, (last_active, size, journal) in enumerate(sorted(over, key=itemgetter(0), reverse=True)):
            room -= size
            is_crowded_out = place >= _KEPT_SESSIONS or (place > 0 and room < 0)
            if is_crowded_out or time.time() - last_active > _KEPT_SECONDS:
                journal.discard()
        for path in map(repo.path, state.waiting_files(repo, "sessions")):
            if time.time() - os.stat(path).st_mtime > _KEPT_SECONDS:
                files.remove(path)


def _sessions_that_are_over(repo: Repo, current: Journal) -> list[tuple[float, int, Journal]]:
    """Return when each was last active, the size of its files, and its journal."""
    last_record = {journal.name: last_active for last_active, journal in journals(repo)}
    found = []
    for name, entries in files_by_session(repo).items():
        journal = Journal(repo, name)
        last_change = max(entry.stat().st_mtime for entry in entries)
        if name in last_record:
            is_over = journal.was_closed_since(last_record[name]) or time.time() - last_change > _KEPT_SECONDS
        else:
            is_over = journal.was_closed_since(last_change) or time.time() - last_change > _IDLE_SECONDS
        if is_over and name and name != current.name:
            found.append((last_record.get(name, last_change), sum(entry.stat().st_size for entry in entries), journal))
    return found


def host_process() -> int:
    """Return the agent's process: our nearest ancestor that did more than start us. It is 0 if that can't be told."""
    import psutil  # Only the start of a session needs it.

    with suppress(psutil.Error, OSError):
        process = psutil.Process().parent()
        while process:
            is_shell = process.name().lower().removesuffix(".exe") in _GO_BETWEENS
            # On Windows, `memfiles.exe` starts a venv's Python and that the real one, all with our arguments.
            is_launcher = process.cmdline()[-2:] == sys.orig_argv[-2:]
            if not is_shell and not is_launcher:
                return process.pid
            process = process.parent()
    return _UNKNOWN_HOST


def _is_running(journal: Journal, last_active: float) -> bool:
    """Whether another agent is at work in a session. If our own host started it, that host has gone on to this one."""
    import psutil

    hosts = [record.get("host") for record in journal.records() if record["event"] == "start"]
    if not hosts or not isinstance(hosts[-1], int) or time.time() - last_active >= _IDLE_SECONDS:
        return False
    if hosts[-1] == _UNKNOWN_HOST:
        return True
    return hosts[-1] != host_process() and hosts[-1] > _FIRST_PROCESS and psutil.pid_exists(hosts[-1])
