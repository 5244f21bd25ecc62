"""Gemini CLI's transcripts. A message is written again whenever it changes."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from glob import escape, glob

from memfiles.hosts.transcripts.step import Calls, Row, Step, at, call, failure, items, prompt, text
from memfiles.repo import files


def find(roots: Sequence[str]) -> list[str]:
    home = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
    return glob(f"{escape(home)}/.gemini/tmp/*/chats/session-*.jsonl")


def folder(row: Row, path: str, roots: Sequence[str]) -> str | None:
    """The transcript has only a hash of it. The folder above `chats` names it."""
    if "projectHash" not in row:
        return None
    named = files.read(os.path.join(os.path.dirname(os.path.dirname(path)), ".project_root"), 4096) or b""
    hashed = (root for root in roots if hashlib.sha256(os.fsencode(root)).hexdigest() == row["projectHash"])
    return next(hashed, os.fsdecode(named).strip())


def steps(row: Row, calls: Calls) -> Iterator[Step]:
    said = text(row, "content")
    if said and text(row, "id") not in calls:
        calls.keep(text(row, "id"), Step(""))
        yield prompt(said) if row.get("type") == "user" else Step("said" if row.get("type") == "gemini" else "", said)
    for tool in items(row, "toolCalls"):
        status = text(tool, "status")
        if status not in ("success", "cancelled") or text(tool, "id") in calls:
            continue
        calls.keep(text(tool, "id"), Step(""))
        step = call(text(tool, "name"), at(tool, "args"))
        output = "".join(text(part, "functionResponse", "response", "output") for part in items(tool, "result"))
        if status == "cancelled":
            yield step._replace(kind="rejected")
        elif step.kind == "command" and (ended := re.search(r"\n(?:Exit Code: [1-9-]|Signal: \w)", output)):
            yield failure(step, output[: ended.start()].partition("Output: ")[2])
        else:
            yield step
