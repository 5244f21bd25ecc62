"""GitHub Copilot CLI's transcripts."""

import os
import re
from collections.abc import Iterator, Sequence
from glob import escape, glob

from memfiles.hosts.transcripts.step import Calls, Row, Step, at, call, failure, prompt, text


def find(roots: Sequence[str]) -> list[str]:
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return glob(f"{escape(home)}/session-state/*/events.jsonl")


def folder(row: Row, path: str, roots: Sequence[str]) -> str | None:
    return text(row, "data", "context", "cwd") if row.get("type") in ("session.start", "user.message") else None


def steps(row: Row, calls: Calls) -> Iterator[Step]:
    kind, data = row.get("type"), row.get("data")
    if kind == "user.message" and text(data, "source") in ("", "user") and not row.get("agentId"):
        yield prompt(text(data, "content"))
    elif kind == "assistant.message" and text(data, "content"):
        yield Step("said", text(data, "content"))
    elif kind == "tool.execution_start":
        calls.keep(text(data, "toolCallId"), call(text(data, "toolName"), at(data, "arguments")))
    elif kind == "tool.execution_complete" and (step := calls.pop(text(data, "toolCallId"), None)):
        output, error = text(data, "result", "content"), text(data, "error", "message")
        ended = re.search(r"<[^<>\n]*with exit code (-?\d+)>", output)
        if error.startswith("The user rejected"):
            yield step._replace(kind="rejected")
            yield prompt(error.partition("feedback:")[2])
        elif ended and ended[1] != "0" and step.kind == "command":
            yield failure(step, output[: ended.start()])
        elif at(data, "success") and (ended or step.kind != "command"):
            yield step
