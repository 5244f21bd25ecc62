"""Codex CLI. It speaks as Claude Code does, but one key more in a reply would void a denial."""

import json
import os

from memfiles.hosts import claude
from memfiles.hosts.host import Event, mapping, text

INSTRUCTIONS = (("AGENTS.override.md", "AGENTS.md"),)
IMPORTS = False

_TAIL_BYTES = 256 * 1024

reply = claude.reply


def read(payload: dict[str, object]) -> Event | None:
    event = claude.read(payload)
    if event and event.moment == "after" and event.command and _failed(payload):
        event.error = text(payload.get("tool_response")) or "failed"
    return event


def _failed(payload: dict[str, object]) -> bool:
    """The hook is given no exit code. The transcript has it, in a format that may change."""
    call = text(payload.get("tool_use_id"))
    try:
        with open(text(payload.get("transcript_path")), "rb") as transcript:
            transcript.seek(max(transcript.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            rows = transcript.read().splitlines()
        for row in reversed(rows):
            if call and call.encode() in row and b"item_completed" in row:
                item = mapping(mapping(mapping(json.loads(row)).get("payload")).get("item"))
                if item.get("id") == call:
                    return bool(item.get("exit_code"))
    except (OSError, ValueError):
        pass
    return False
