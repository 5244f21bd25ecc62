"""Codex CLI's transcripts. Only completed items are read: the other rows repeat them, with AGENTS.md and our pushes."""

import os
import shlex
from collections.abc import Iterator, Sequence
from glob import escape, glob

from memfiles.hosts.transcripts.step import Calls, Row, Step, at, call, failure, items, prompt, text


def find(roots: Sequence[str]) -> list[str]:
    home = os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")
    return glob(f"{escape(home)}/*sessions/**/rollout-*.jsonl", recursive=True)


def folder(row: Row, path: str, roots: Sequence[str]) -> str | None:
    return text(row, "payload", "cwd") if row.get("type") in ("session_meta", "event_msg") else None


def steps(row: Row, calls: Calls) -> Iterator[Step]:
    if row.get("type") == "session_meta" and at(row, "payload", "source", "subagent"):
        calls.keep("subagent", Step(""))
    item = at(row, "payload", "item") if text(row, "payload", "type") == "item_completed" else None
    kind, declined = text(item, "type"), text(item, "status") == "declined"
    if kind == "UserMessage" and "subagent" not in calls:
        yield prompt(text(item, "content"))
    elif kind == "AgentMessage":
        yield Step("said", text(item, "content"))
    elif kind == "McpToolCall":
        yield call(f"{text(item, 'server')} {text(item, 'tool')}", None)
    elif kind == "FileChange" and isinstance(changes := at(item, "changes"), dict):
        for file, change in changes.items():
            step = call("edit", {"path": file, "content": text(change, "unified_diff") or text(change, "content")})
            yield step._replace(kind="rejected") if declined else step
    elif kind == "CommandExecution":
        words = [str(word) for word in items(item, "command")]
        in_shell = len(words) > 2 and words[-2] in ("-c", "-lc", "-Command")
        step = call("shell", {"command": words[-1] if in_shell else shlex.join(words)})
        if declined:
            yield step._replace(kind="rejected")
        elif isinstance(code := at(item, "exit_code"), int):
            yield failure(step, text(item, "aggregated_output")) if code else step
