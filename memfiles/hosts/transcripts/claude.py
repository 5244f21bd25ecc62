"""Claude Code's transcripts."""

import os
import re
from collections.abc import Iterator, Sequence
from glob import escape, glob

from memfiles.hosts.transcripts.step import Calls, Row, Step, call, failure, items, prompt, text

# A folder's name is cut here, and ends with a hash.
_NAME_LENGTH = 200
_FEEDBACK = re.compile(r"(?:the user said|reason for the rejection):\s*(.*?)(?:\n\nNote: |\Z)", re.DOTALL)


def find(roots: Sequence[str]) -> list[str]:
    home = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    names = {re.sub(r"[^A-Za-z0-9]", "-", root)[:_NAME_LENGTH] for root in roots}
    patterns = [f"{name}*/{below}*.jsonl" for name in names for below in ("", "*/subagents/")]
    return [path for pattern in patterns for path in glob(f"{escape(home)}/projects/{pattern}")]


def folder(row: Row, path: str, roots: Sequence[str]) -> str | None:
    return text(row, "cwd") if row.get("type") in ("user", "assistant") and "message" in row else None


def steps(row: Row, calls: Calls) -> Iterator[Step]:
    if row.get("type") not in ("user", "assistant"):
        return
    said = text(row, "message", "content")
    if row["type"] == "assistant":
        yield Step("said" if said else "", said)
    elif not any(map(row.get, ("isMeta", "isCompactSummary", "isSidechain"))) and not said.startswith("[Request int"):
        yield prompt(said)
    for block in items(row, "message", "content"):
        if text(block, "type") == "tool_use" and isinstance(block, dict):
            calls.keep(text(block, "id"), call(text(block, "name"), block.get("input")))
        elif isinstance(block, dict) and (step := calls.pop(text(block, "tool_use_id"), None)):
            output = text(block, "content")
            if not block.get("is_error"):
                yield step
            elif output.startswith("Exit code "):
                yield failure(step, output.partition("\n")[2])
            elif output.startswith(("The user doesn't want to", "Permission for this tool use was denied")):
                yield step._replace(kind="rejected")
                yield prompt(found[1] if (found := _FEEDBACK.search(output)) else "")
