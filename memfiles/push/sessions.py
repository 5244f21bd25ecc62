"""The short note that a session leaves."""

import os
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memfiles.errors import MemfilesError, NotFoundError, UsageError
from memfiles.notes.compose import new_id, sectioned
from memfiles.notes.gate import scan
from memfiles.notes.note import OUTCOMES, Content
from memfiles.notes.prose import closed, one_line, sentences
from memfiles.push.journal import Journal, folder, journals
from memfiles.repo import files, git, state
from memfiles.store import writer
from memfiles.store.entry import place_for
from memfiles.store.store import Store

# Which process a session belongs to, so that a dead session can be told from one that runs beside ours.


_SHELLS = (b"sh", b"bash", b"dash", b"zsh", b"ash", b"fish", b"env")


def host_process() -> int:
    """Our nearest ancestor that isn't a shell. Without /proc it is our parent, which may be one."""
    process = os.getppid()
    while process > 1:
        try:
            name, _, rest = (files.read(f"/proc/{process}/stat") or b"").partition(b" (")[2].rpartition(b") ")
        except OSError:
            break
        if name not in _SHELLS:
            break
        process = int(rest.split()[1])
    return process


def alive(process: int) -> bool:
    if sys.platform == "win32" or process <= 1:  # On Windows this signal would end the process.
        return False
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True


# What a session's records add up to.


# A prompt with fewer words, such as "hi" or "go on", states no goal. Scripts without spaces count by length.
_GOAL_WORDS = 3
_GOAL_CHARACTERS = 12
_GREETING = re.compile(r"(?i)\W*(?:hi|hello|hey|thanks|good \w+)\b(?:\W+\w+){0,4}\W*")
# These exit with an error to say "no".
_QUESTION = re.compile(r"(?:git )?(?:e?grep|rg|ls|cat|find|test|diff|cmp|which|command|\[)\s")
_CHECK = re.compile(r"test|build|lint|check|tsc|mypy")


@dataclass(frozen=True)
class Story:
    """Lists are oldest first, and have no repeats. `failing` are the commands that have not worked since."""

    started: str
    branch: str | None
    goal: str
    latest_prompt: str
    observations: list[str]
    changed: list[str]
    read: list[str]
    failing: list[str]
    pushed: list[str]
    summary: str
    outcome: str


def last_stretch(records: Sequence[dict[str, Any]]) -> Sequence[dict[str, Any]]:
    """A session that ended and was resumed has a story for each stretch of work."""
    worked = max((at for at, record in enumerate(records) if record["event"] != "end"), default=0)
    ended = max((at for at, record in enumerate(records[:worked]) if record["event"] == "end"), default=-1)
    return records[ended + 1 :]


def summarize(records: Sequence[dict[str, Any]], earlier_goal: str = "") -> Story:
    """Prompts and commands can hold anything, so each text passes the gate."""

    def values(event: str, name: str) -> list[Any]:
        return [record[name] for record in records if record["event"] == event and record.get(name)]

    def texts(event: str, name: str) -> list[str]:
        found = [item for value in values(event, name) for item in (value if isinstance(value, list) else [value])]
        return [safe(text) for text in list(dict.fromkeys(reversed(found)))[::-1]]

    prompts = [prompt for prompt in values("prompt", "text") if _says_something(prompt)]
    goal = next(iter(values("goal", "text")[-1:] or prompts[:1]), earlier_goal)
    changed, failing = texts("edit", "files"), _failing([record for record in records if record["event"] == "command"])
    return Story(
        started=records[0]["time"],
        branch=next((record["branch"] for record in reversed(records) if record.get("branch")), None),
        goal=safe(goal),
        latest_prompt=safe(prompts[-1]) if prompts and prompts[-1] != goal else "",
        observations=texts("note", "text"),
        changed=changed,
        read=[file for file in texts("read", "files") if file not in changed],
        failing=[safe(command) for command in failing],
        pushed=texts("push", "ids"),
        summary="".join(texts("end", "summary")[-1:]),
        outcome=(values("end", "outcome") or [_outcome(records, bool(changed), bool(failing))])[-1],
    )


def safe(text: str) -> str:
    return "(withheld)" if scan.scan(text) else scan.defuse(one_line(text))


def _says_something(prompt: str) -> bool:
    long_enough = len(prompt.split()) >= _GOAL_WORDS or (not prompt.isascii() and len(prompt) >= _GOAL_CHARACTERS)
    return long_enough and not _GREETING.fullmatch(prompt[:200])


def _failing(commands: Sequence[dict[str, Any]]) -> list[str]:
    """The last command, and the last of each kind of check, if they failed. Any test run stands for the one before."""
    latest: dict[str, dict[str, Any]] = {}
    for record in commands:
        if not _QUESTION.match(record["text"].rpartition("&& ")[2]):
            check = _CHECK.search(record["text"])
            latest |= {"last": record} | ({check[0]: record} if check else {})
    return list(dict.fromkeys(record["text"] for record in reversed(latest.values()) if record.get("error")))


def _outcome(records: Sequence[dict[str, Any]], changed: bool, failing: bool) -> str:
    """Without a model or a person's word, all there is to go on is how it ended."""
    if failing:
        return "partial" if changed else "failure"
    return "success" if records[-1]["event"] == "end" else "partial"


_KEPT_SECONDS = 30 * 24 * 3600
_KEPT_SESSIONS = 200
# A process that is alive but has been silent this long has probably moved on from the session, or reused its number.
_IDLE_SECONDS = 12 * 3600
_TITLE_CHARACTERS = 160
_MOST_NAMED = 5


def leave_note(store: Store, journal: Journal, *, share: bool = False) -> str | None:
    """Write, or write again, the note on the latest stretch of work. Returns its file, or None if nothing happened."""
    records = journal.records()
    if not records:
        return None
    story = summarize(stretch := last_stretch(records), summarize(records).goal)
    worked = any(record["event"] in ("goal", "command", "read", "prompt") for record in stretch)
    file = None
    if story.summary or story.changed or story.observations or (worked and story.goal):
        # The name stays the same if a session that was taken for dead goes on, and ends after all.
        name = new_id(f"session {story.started[:10]}", seed=f"{journal.base} {story.started}")
        place = place_for("session", name, story.started)
        data = writer.prepare(_shared(story) if share else _private(story), store.config())
        file = writer.put(store, place, data, private=not share, again=True)
        if share:
            files.remove(os.path.join(state.private_notes_dir(store.repo), place))
    if state.writable(folder(store.repo)):
        files.write(f"{journal.base}.closed", b"")
    return file


def close_abandoned(store: Store, current: Journal) -> bool:
    """Leave the notes of this worktree's sessions that never got an end event, and drop the oldest records.

    Returns whether it wrote a note.
    """
    wrote = False
    if not state.writable(folder(store.repo)):
        return wrote
    for at, (active, journal) in enumerate(journals(store.repo)):
        if journal.name == current.name:
            continue
        marker = f"{journal.base}.closed"
        if not (os.path.exists(marker) and os.stat(marker).st_mtime >= active) and not _running(journal, active):
            try:
                wrote |= bool(leave_note(store, journal))
            except MemfilesError as error:  # One session's trouble must not silence every later one.
                state.record_failure(store.repo, f"session {journal.name}: {error}")
                files.write(marker, b"")
        if at >= _KEPT_SESSIONS:
            journal.discard()
    waiting = [store.repo.path(file) for file in state.waiting_files(store.repo, "sessions")]
    for path in [*(os.path.join(folder(store.repo), name) for name in os.listdir(folder(store.repo))), *waiting]:
        if os.path.isfile(path) and time.time() - os.stat(path).st_mtime > _KEPT_SECONDS:
            files.remove(path)
    return wrote


def _running(journal: Journal, active: float) -> bool:
    """Whether another agent is at work in it. If our own host started it, that host has gone on to this one."""
    host = next((record.get("host") for record in reversed(journal.records()) if record["event"] == "start"), None)
    recent = time.time() - active < _IDLE_SECONDS
    return isinstance(host, int) and recent and host != host_process() and alive(host)


def _private(story: Story) -> Content:
    title = _title(story.goal) or _title(story.summary) or _done(story)[0].rstrip(".")
    opening = [closed(story.summary)] * bool(story.summary) + _done(story)
    details = {
        "Goal": story.goal if story.goal.rstrip(".") != title else "",
        "Observations": _bullets(story.observations),
    }
    return _content(story, title, opening, details)


def _shared(story: Story) -> Content:
    """The summary and the files. Prompts, commands and observations stay private."""
    return _content(story, _title(story.summary), [closed(story.summary), *_done(story, commands=False)], {})


def _content(story: Story, title: str, opening: list[str], details: dict[str, str]) -> Content:
    many = _bullets([f"`{file}`" for file in story.changed]) if len(story.changed) > _MOST_NAMED else ""
    return Content(
        kind="session",
        title=title,
        body=f"{' '.join(opening)}\n\n{sectioned(details | {'Changed': many})}",
        created=story.started,
        tags=(f"branch:{story.branch}",) if story.branch else (),
        outcome=story.outcome,
    )


def _done(story: Story, *, commands: bool = True) -> list[str]:
    named = ", ".join(f"`{file}`" for file in story.changed[-_MOST_NAMED:])
    more = f" and {len(story.changed) - _MOST_NAMED} more" if len(story.changed) > _MOST_NAMED else ""
    done = [f"Changed {named}{more}."] if story.changed else []
    if commands and story.failing and story.outcome != "success":
        done.append(f"Still failing: `{_cut(story.failing[-1].replace('`', ''), 120)}`.")
    if commands and story.observations:
        done.append(f"Noted: {closed(_title(story.observations[-1]))}")
    return done


def _title(text: str) -> str:
    return _cut(next(iter(sentences(text)), ""), _TITLE_CHARACTERS).removesuffix(".")


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rsplit(" ", 1)[0] + " …"


def _bullets(items: Sequence[str]) -> str:
    return "\n".join(f"- {item}" for item in items[-30:])


# Sessions from any shell, for a person or for an agent that has no hooks.


@dataclass(frozen=True)
class Session:
    id: str
    goal: str
    observations: tuple[str, ...]


def start(store: Store, goal: str, session: str | None) -> Session:
    _require_recording(store, goal)
    journal = Journal(store.repo, session or os.urandom(4).hex())
    close_abandoned(store, journal)
    journal.append("goal", at=store.now(), may_wait=True, text=goal, branch=git.branch(store.repo))
    return _described(journal)


def note(store: Store, text: str, session: str | None) -> Session:
    _require_recording(store, text)
    journal = find(store, session, running=session is None)
    journal.append("note", at=store.now(), may_wait=True, text=text)
    return _described(journal)


def end(store: Store, summary: str | None, outcome: str | None, share: bool, session: str | None) -> str:
    """Returns the file of the session's note. Ending again corrects that note."""
    if outcome and outcome not in OUTCOMES:
        raise UsageError(f"{outcome} is not an outcome; use one of {', '.join(OUTCOMES)}")
    journal = find(store, session)
    if share and not (summary or "").strip():
        raise UsageError("a shared session is its summary, since prompts stay private; add --summary")
    journal.append(
        "end", at=store.now(), may_wait=True, summary=summary, outcome=outcome, branch=git.branch(store.repo)
    )
    if file := leave_note(store, journal, share=share):
        return file
    raise MemfilesError("the session has ended with nothing to tell, so it left no note; add --summary to write one")


def find(store: Store, session: str | None, *, running: bool = False) -> Journal:
    """The session with this id, or the one last active in this worktree."""
    store.require()
    for journal in [Journal(store.repo, session)] if session else (journal for _, journal in journals(store.repo)):
        if (records := journal.records()) and not (running and records[-1]["event"] == "end"):
            return journal
    which = f"there is no session {session!r}" if session else "no session is running"
    raise NotFoundError(f"{which} in this worktree; begin one with `memfiles session start GOAL`")


def _require_recording(store: Store, text: str) -> None:
    store.require()
    if not text.strip():
        raise UsageError("there is no text to record")
    if not git.recording(store.repo):
        raise MemfilesError("recording is off; turn it on with `git config memfiles.record true`")


def _described(journal: Journal) -> Session:
    story = summarize(journal.records())
    return Session(journal.name, story.goal, tuple(story.observations))
