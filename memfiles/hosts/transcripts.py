"""Finding the agents' transcripts, recognising one by its content, and streaming it as steps in no host's terms."""

import json
import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from glob import escape, glob
from itertools import islice, pairwise
from typing import NamedTuple

from memfiles.errors import InvalidFileError
from memfiles.hosts.host import Host, all_hosts, load_host
from memfiles.hosts.payloads import (
    EDIT_TOOLS,
    SHELL_TOOLS,
    Payload,
    at,
    content,
    edits_of,
    first_text,
    is_notification,
    last_rows,
    text,
)
from memfiles.repo import programs

# A longer row is a picture or a dump, and is passed over without being held.
_ROW_CHARACTERS = 4 * 1024 * 1024
_HEAD_ROWS = 500
_UNDECODED = re.compile(r"[\udc80-\udcff]")
# From push.md.j2. What an agent does after that push, it has from a note.
_OUR_PUSH = " that match this failure:"

# Copilot's transcripts have its own names for the tools, which are in small letters. Its `create` is a hook's `Write`.
_SHELL_TOOLS = frozenset(map(str.lower, SHELL_TOOLS))
_EDIT_TOOLS = frozenset(map(str.lower, (*EDIT_TOOLS, "create", "apply_patch")))
_BACKGROUND_FLAGS = ("run_in_background", "is_background", "detach")
_RECORDING_TOOL = re.compile(r"memfiles.*(?:add|record|remember)")
_KEPT_CHARACTERS = 4000
_MOST_CALLS = 200
_MOST_QUEUED = 20
# What a host puts in the person's turn, our own pushes among it.
_INSERTED = re.compile(r"(?:^[ \t]*|(?<=>))<([a-z]+[_-][\w-]+)>.*?(?:</\1>|\Z)", re.DOTALL | re.MULTILINE)


class Transcript(NamedTuple):
    """A session's file, the name of its host, and the folder in which it ran."""

    path: str
    host: str
    folder: str
    # Told the length of each row that `steps` reads.
    on_row: Callable[[int], None] = lambda _: None


class Step(NamedTuple):
    """Something that happened in a session. `kind` is one of:

    prompt     the person said `text`
    said       the agent said `text`
    command    `text` ran and worked
    failed     `text` ran and failed with `output`
    edit       `text` was written to `file`
    running    the person typed while `text` ran, or while `file` was edited
    rejected   the person refused or interrupted the command `text`, or the edit of `file`
    recorded   the agent wrote a note itself
    unknown    something happened that may explain what follows: a push of ours, or a row too large to read

    `time` and `id` are those of its row, and `session` is the host's name for the session. Any of them may be empty.
    """

    kind: str
    text: str = ""
    output: str = ""
    file: str = ""
    time: str = ""
    id: str = ""
    session: str = ""


class StepCollector:
    """What a host adds a transcript's steps to, and what it has to keep from one row to the next."""

    def __init__(self) -> None:
        # A subagent's prompts come from the agent, and not from the person.
        self.is_subagent = False
        self._added: list[Step] = []
        self._session = ""
        self._recent: dict[str, Step] = {}
        self._queued: deque[str] = deque(maxlen=_MOST_QUEUED)
        self._sent_from_queue: deque[str] = deque(maxlen=_MOST_QUEUED)

    def read(self, host: Host, row: Payload) -> list[Step]:
        """Return the steps that a row completes."""
        host.read_row(row, self)
        named = text(row, "sessionId") or text(row, "data", "sessionId") or text(row, "payload", "session_id")
        self._session = named or self._session
        id = first_text(row, "uuid", "id") or text(row, "payload", "item", "id")
        added = [step._replace(time=text(row, "timestamp"), id=id, session=self._session) for step in self._added]
        self._added.clear()
        return added

    def add_prompt(self, said: str) -> None:
        """Add what the person said, without whatever the host put in, unless it has just come out of the queue."""
        if said in self._sent_from_queue:
            self._sent_from_queue.remove(said)
            return
        words = _INSERTED.sub("", said).strip()
        if words and not self.is_subagent and not is_notification(said):
            self._added.append(Step("prompt", words))

    def queue(self, said: str) -> None:
        """Hold what the person typed while the agent worked, since they may take it back."""
        self._queued.append(said)

    def clear_queue(self) -> None:
        self._queued.clear()

    def send_queue(self) -> None:
        """Add what was held. The host may write it again as a prompt."""
        for said in self._queued:
            self.add_prompt(said)
        self._sent_from_queue += self._queued
        self._queued.clear()

    def add_reply(self, said: str) -> None:
        if said:
            self._added.append(Step("said", said))

    def add_success(self, call: Step) -> None:
        if call.kind:
            self._added.append(call)

    def add_failure(self, call: Step, output: str) -> None:
        """Add a command that failed, with both ends of its output. Another tool's failure teaches nothing."""
        if len(output) > 2 * _KEPT_CHARACTERS:
            output = f"{output[:_KEPT_CHARACTERS]}\n{output[-_KEPT_CHARACTERS:]}"
        if call.kind == "command":
            self._added.append(Step("failed", call.text, output))

    def add_rejection(self, call: Step) -> None:
        self._added.append(call._replace(kind="rejected"))

    def add_running(self) -> None:
        """Add the latest tool call that has no result yet."""
        call = self._recent.get(self._latest_id())
        if call and call.kind:
            self._added.append(call._replace(kind="running"))

    def add_interruption(self, id: str = "") -> None:
        """Add a tool call that has no result as rejected: the one with this id, or else the latest."""
        call = self.take(id or self._latest_id())
        if call:
            self.add_rejection(call)
        self._recent.clear()

    def tool_call(self, name: str, arguments: object) -> Step:
        """Return the step that a tool call is if it works. Most tools are of no interest, and have no kind."""
        if name.lower() in _SHELL_TOOLS:
            return _command_step(arguments)
        if name.lower() in _EDIT_TOOLS:
            return _edit_step(arguments)
        return Step("recorded" if _RECORDING_TOOL.search(name) else "")

    def remember(self, id: str, call: Step) -> None:
        """Keep a tool call until its result comes. Only the latest are kept."""
        self._recent[id] = call
        if len(self._recent) > _MOST_CALLS:
            del self._recent[next(iter(self._recent))]

    def take(self, id: str) -> Step | None:
        """Return a tool call that was kept, and forget it."""
        return self._recent.pop(id, None)

    def is_new(self, id: str) -> bool:
        """Whether this is the first time that an id is asked about, for a host that writes things twice."""
        if id in self._recent:
            return False
        self.remember(id, Step(""))
        return True

    def _latest_id(self) -> str:
        return next(reversed(self._recent), "")


def find(roots: Sequence[str]) -> list[str]:
    """Return the paths of every host's transcripts that may be about these work trees, sorted."""
    paths = set()
    for host in all_hosts():
        folder = host.transcripts_folder()
        if folder is None:
            continue
        for pattern in host.transcript_patterns(roots):
            paths.update(glob(f"{escape(folder)}/{pattern}", recursive=True))
    return sorted(paths)


def recognise(path: str, roots: Sequence[str]) -> Transcript:
    """Return whose transcript a file is. Raises InvalidFileError if it is nobody's."""
    hosts = [host for host in all_hosts() if host.transcripts_folder() is not None]
    for _, row in islice(_rows(path), _HEAD_ROWS):
        for host in hosts:
            folder = host.session_folder(row, path, roots)
            if folder is not None:
                return Transcript(path, host.name, folder)
    raise InvalidFileError(path, 1, f"this is no transcript of {_titles(hosts)}; name a session's .jsonl file")


def steps(transcript: Transcript, warn: Callable[[str], None]) -> Iterator[Step]:
    """Yield a transcript's steps, with one warning at most for the rows that can't be read."""
    host = load_host(transcript.host)
    collector = StepCollector()
    has_warned = False
    for number, (line, row) in enumerate(_rows(transcript.path), 1):
        transcript.on_row(len(line))
        if line.isspace():
            continue
        problem = "this is not a JSON object; such rows are skipped until they are mended"
        if not line.isascii() and _UNDECODED.search(line):
            row = {}
            problem = "this is not UTF-8 text, and such rows are skipped; save the file as UTF-8"
        # A row without its line end may still be being written.
        if not row and line.endswith("\n") and not has_warned:
            warn(f"{transcript.path}:{number}: {problem}")
            has_warned = True
        yield from collector.read(host, row)
        if not row or _OUR_PUSH in line:
            yield Step("unknown")


def last_steps(host: Host, path: str) -> list[Step]:
    """Return the steps near a transcript's end. There are none if it can't be read."""
    collector = StepCollector()
    found = []
    for row in last_rows(path, b"{"):
        if isinstance(row, dict):
            found += collector.read(host, row)
    return found


def _titles(hosts: list[Host]) -> str:
    *others, last = [host.title for host in hosts]
    return f"{', '.join(others)} or {last}"


def _command_step(arguments: object) -> Step:
    """Return the step for a call of the shell."""
    command = content(arguments, "command")[:_KEPT_CHARACTERS]
    # One that is left running has not worked yet.
    if any(at(arguments, flag) is True for flag in _BACKGROUND_FLAGS):
        return Step("unknown", command)
    if _adds_note(command):
        return Step("recorded", command)
    return Step("command", command)


def _adds_note(script: str) -> bool:
    """Whether a script runs `memfiles add` or one of its kin, also through a launcher such as `uv run`."""
    if "memfiles" not in script:
        return False
    for invocation in programs.invocations(script):
        for program, argument in pairwise(invocation.words):
            if os.path.basename(program) == "memfiles" and argument.startswith("add"):
                return True
    return False


def _edit_step(arguments: object) -> Step:
    file = first_text(arguments, "file_path", "path")
    new = "\n".join(edit.new for edit in edits_of(file, arguments))
    return Step("edit", new[:_KEPT_CHARACTERS], file=file)


def _rows(path: str) -> Iterator[tuple[str, Payload]]:
    """Yield each line and its JSON object, which is empty if it can't be read."""
    if not os.path.isfile(path):
        cause = "this is not a plain file" if os.path.exists(path) else "there is no such file"
        raise InvalidFileError(path, 0, f"{cause}; name a session's .jsonl file")
    try:
        with open(path, "rb") as start:
            encoding = json.detect_encoding(start.read(4))
        errors = "surrogateescape" if "utf-8" in encoding else "replace"
        with open(path, encoding=encoding, errors=errors) as file:
            while line := file.readline(_ROW_CHARACTERS):
                rest = line
                while len(rest) == _ROW_CHARACTERS and not rest.endswith("\n"):
                    rest = file.readline(_ROW_CHARACTERS)
                yield line, _parse(line)
    except OSError as error:
        raise InvalidFileError(path, 1, f"{error.strerror}; make the file readable") from None


def _parse(line: str) -> Payload:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return row if isinstance(row, dict) else {}
