"""What a hook is told and what it answers, in no host's terms, and the means to read that out of a host's JSON.

Any field may be missing or of another type. The hosts differ in what they call a tool and its fields, but never use
one name for two things, so one reader serves them all.
"""

import os
import time
from functools import cached_property

from memfiles.repo.patterns import anchor
from memfiles.repo.script import Script
from memfiles.repo.text import json_lines

Payload = dict[str, object]

SHELL_TOOLS = ("Bash", "Shell", "PowerShell", "exec", "run_shell_command", "run_in_terminal")
_READ_TOOLS = ("Read", "read_file")
_LIST_TOOLS = ("Glob", "Grep", "LS", "glob", "grep_search", "list_directory", "list_dir")
EDIT_TOOLS = (
    *("Edit", "Write", "MultiEdit", "NotebookEdit", "replace", "write_file"),
    *("create_file", "replace_string_in_file", "insert_edit_into_file"),
)
_PATCH_FILES = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")
_PATCH_MOVE = "*** Move to: "
_NOTIFICATIONS = ("<task-notification>", "<system_notification>")
_TRANSCRIPT_TAIL_BYTES = 256 * 1024


class Edit:
    """`old` becomes `new` in a file. Without `old`, `new` is the whole file."""

    def __init__(self, path: str, old: str | None, new: str) -> None:
        self.path = path
        self.old = old
        self.new = new


class Event:
    """`moment` is start, resume, compacted, prompt, before, after, stop (a turn's end) or end (a session's).

    A subagent's events name an `agent`. Paths are as the host gave them. `error` is set if the tool failed, and
    `output` has what a command printed. `call` is the host's id for a tool call, in its `transcript`. For a host
    without such ids, it is a value that the calls of one reply share.

    A command that outlasts its tool call is a `job`, by the host's id for it. That call's event has both; the event of
    its end has the moment "job ended", and no command. The moment "subagent ended" is for a host that
    `hides_subagents`.
    """

    def __init__(self, moment: str, session: str, cwd: str) -> None:
        self.moment = moment
        self.session = session or "unnamed"
        self.cwd = cwd or "."
        self.agent = ""
        # Some kinds of subagent start without the instruction files.
        self.has_instructions = True
        self.prompt = ""
        self.command = ""
        self.reads: list[str] = []
        self.edits: list[Edit] = []
        self.listings: list[str] = []
        self.error = ""
        self.output = ""
        self.job = ""
        self.call = ""
        self.transcript = ""
        self.received_ns = time.time_ns()
        # Some hosts drop whatever is said at some moments. Nothing is pushed then, so that it is still to come.
        self.heard = True

    @cached_property
    def script(self) -> Script | None:
        return Script(self.command, self.cwd) if self.command else None


class Answer:
    """Text for the model. With `denies` it is why a tool may not run, and with `sends_back` why the turn may not end.

    No answer ever allows a tool.
    """

    def __init__(self, text: str, *, denies: bool = False, sends_back: bool = False) -> None:
        self.text = text
        self.denies = denies
        self.sends_back = sends_back


# Fields


def at(value: object, *keys: str) -> object:
    """Return what nested objects hold under these keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: object, *keys: str) -> str:
    """Return the string under these keys, or an empty one."""
    found = at(value, *keys)
    return found if isinstance(found, str) else ""


def first_text(fields: object, *names: str) -> str:
    """Return the first of these fields that is a string with something in it."""
    for name in names:
        if text(fields, name):
            return text(fields, name)
    return ""


def items(value: object, *keys: str) -> list[object]:
    """Return the list under these keys, or an empty one."""
    found = at(value, *keys)
    return found if isinstance(found, list) else []


def content(value: object, *keys: str) -> str:
    """Return the text of a message, which is a string or a list of blocks."""
    blocks = [at(block, "text") for block in items(value, *keys)]
    return text(value, *keys) or "\n".join(block for block in blocks if isinstance(block, str))


def is_notification(prompt: str) -> bool:
    """Whether a prompt is a host's own report on something that ran in the background."""
    return prompt.lstrip().startswith(_NOTIFICATIONS)


def transcript_end(transcript: str) -> bytes:
    """Return the last part of a transcript, or nothing if it can't be read."""
    try:
        with open(transcript, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _TRANSCRIPT_TAIL_BYTES, 0))
            return file.read()
    except (OSError, ValueError):
        return b""


def last_rows(transcript: str, holding: bytes) -> list[object]:
    """Return the rows near a transcript's end whose lines hold a text."""
    return json_lines([line for line in transcript_end(transcript).splitlines() if holding in line])


# Tool calls


def read_tool(event: Event, payload: Payload) -> None:
    """Set an event's command, reads or edits from a payload's `tool_name` and `tool_input`."""
    name = payload.get("tool_name")
    arguments = payload.get("tool_input")
    path = first_text(arguments, "file_path", "path", "notebook_path", "filePath")
    if name in SHELL_TOOLS:
        event.command = text(arguments, "command")
    elif name in _READ_TOOLS and path:
        event.reads = [path]
    elif name in _LIST_TOOLS:
        # The pattern of a glob may start with the folder. That of a search is for the files' text.
        glob = text(arguments, "pattern" if name in ("Glob", "glob") else "glob")
        start = anchor(glob) if "/" in glob else ""
        event.listings = list(filter(None, [os.path.join(path or text(arguments, "dir_path"), start).rstrip("/")]))
    elif name in EDIT_TOOLS and path:
        event.edits = edits_of(path, arguments)
    elif name == "multi_replace_string_in_file":
        parts = [part for part in items(arguments, "replacements") if text(part, "filePath")]
        event.edits = [edit for part in parts for edit in edits_of(text(part, "filePath"), part)]
    elif name in ("apply_patch", *EDIT_TOOLS):
        patch = text(arguments) or first_text(arguments, "command", "input", "patch")
        event.edits = _patch_edits(patch)


def edits_of(path: str, arguments: object) -> list[Edit]:
    """Return the edits that a tool's arguments make to one file."""
    fields = arguments if isinstance(arguments, dict) else {}
    if isinstance(fields.get("edits"), list):
        edits = []
        for part in fields["edits"]:
            edits += edits_of(path, part)
        return edits
    # `code` is lines that go somewhere in the file.
    if not fields.keys().isdisjoint(("old_string", "old_str", "oldString", "code")):
        old = first_text(fields, "old_string", "old_str", "oldString")
        new = first_text(fields, "new_string", "new_str", "newString", "code")
        return [Edit(path, old, new)]
    whole = first_text(fields, "content", "contents", "file_text", "new_source")
    return [Edit(path, None, whole)]


def _patch_edits(patch: str) -> list[Edit]:
    """Return an edit for each file in a patch, from the lines that it takes out to those that it puts in."""
    sections: list[list[str]] = []
    for line in patch.splitlines():
        if line.strip().startswith(_PATCH_FILES):
            sections.append([line])
        elif sections:
            sections[-1].append(line)
    edits = []
    for header, *lines in sections:
        edits.append(_patch_edit(header, lines))
        old_path = header.partition(": ")[2].strip()
        if old_path != edits[-1].path:
            edits.append(Edit(old_path, None, ""))
    return edits


def _patch_edit(header: str, lines: list[str]) -> Edit:
    """Return the edit of one file, under the name that it ends up with."""
    path = header.partition(": ")[2]
    removed = []
    added = []
    for line in lines:
        if line.startswith(_PATCH_MOVE):
            path = line.removeprefix(_PATCH_MOVE)
        elif line.startswith("-"):
            removed.append(f"{line[1:]}\n")
        elif line.startswith("+"):
            added.append(f"{line[1:]}\n")
    return Edit(path.strip(), "".join(removed), "".join(added))
