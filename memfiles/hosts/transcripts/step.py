"""What happened in a session, and the means to pick it out of rows whose format may change."""

import re
from typing import Any, NamedTuple

Row = dict[str, Any]

_SHELLS = ("bash", "shell", "powershell", "run_shell_command")
_EDITORS = ("edit", "write", "multiedit", "notebookedit", "replace", "write_file", "create", "apply_patch")
_KEPT_CHARACTERS = 4000
_MOST_CALLS = 200
# What a host puts in the person's turn, our own pushes among it.
_INSERTED = re.compile(r"(?:^[ \t]*|(?<=>))<([a-z]+[_-][\w-]+)>.*?(?:</\1>|\Z)", re.DOTALL | re.MULTILINE)


class Step(NamedTuple):
    """`kind` is one of:

    prompt     the person said `text`
    said       the agent said `text`
    command    `text` ran and worked
    failed     `text` ran and failed with `output`
    edit       `text` was written to `file`
    rejected   the person refused the command `text`, or the edit of `file`
    recorded   the agent wrote a note itself
    unknown    something happened that may explain what follows: a push of ours, or a row too large to read
    """

    kind: str
    text: str = ""
    output: str = ""
    file: str = ""


class Calls(dict[str, Step]):
    """The latest tool calls, by id."""

    def keep(self, name: str, step: Step) -> None:
        self[name] = step
        if len(self) > _MOST_CALLS:
            del self[next(iter(self))]


def call(name: str, arguments: object) -> Step:
    """A tool call, as the step that it is if it works. Most tools are of no interest, and have no kind."""
    if name.lower() in _SHELLS:
        command = text(arguments, "command")[:_KEPT_CHARACTERS]
        # One that is left running has not worked yet.
        running = any(at(arguments, key) is True for key in ("run_in_background", "is_background", "detach"))
        return Step("unknown" if running else "recorded" if "memfiles add" in command else "command", command)
    if name.lower() in _EDITORS:
        new = text(arguments, "new_string") or text(arguments, "new_str") or text(arguments, "content")
        file = text(arguments, "file_path") or text(arguments, "path")
        return Step("edit", (new or text(arguments, "file_text"))[:_KEPT_CHARACTERS], file=file)
    return Step("recorded" if re.search(r"memfiles.*(?:add|record|remember)", name) else "")


def failure(step: Step, output: str) -> Step:
    kept = (
        output if len(output) <= 2 * _KEPT_CHARACTERS else f"{output[:_KEPT_CHARACTERS]}\n{output[-_KEPT_CHARACTERS:]}"
    )
    return Step("failed", step.text, kept) if step.kind == "command" else Step("")


def prompt(said: str) -> Step:
    words = _INSERTED.sub("", said).strip()
    return Step("prompt" if words else "", words)


def at(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: object, *keys: str) -> str:
    """A string, or the text blocks of a list."""
    value = at(value, *keys)
    if isinstance(value, list):
        return "\n".join(found for block in value if isinstance(found := at(block, "text"), str))
    return value if isinstance(value, str) else ""


def items(value: object, *keys: str) -> list[object]:
    found = at(value, *keys)
    return found if isinstance(found, list) else []
