"""Cursor, from its documentation."""

import json

from memfiles.hosts.host import Answer, Event, first_text, mapping, text
from memfiles.hosts.tools import read_tool

INSTRUCTIONS = (("AGENTS.md",),)
IMPORTS = False
# Its rule files stand in for the pushes that it has no hook for.
HAS_RULES = True

# In lower case, since it may also use Claude Code's names.
_MOMENTS = {
    "sessionstart": "start",
    "beforesubmitprompt": "prompt",
    "userpromptsubmit": "prompt",
    "pretooluse": "before",
    "posttooluse": "after",
    "posttoolusefailure": "after",
    "sessionend": "end",
}


def read(payload: dict[str, object]) -> Event | None:
    name = text(payload.get("hook_event_name")).lower()
    if name not in _MOMENTS:
        return None
    roots = payload.get("workspace_roots")
    cwd = payload.get("cwd") or (roots[0] if isinstance(roots, list) and roots else None)
    event = Event(_MOMENTS[name], first_text(payload, "conversation_id", "session_id"), cwd)
    event.heard = name in ("sessionstart", "posttooluse")
    event.prompt = text(payload.get("prompt"))
    event.error = text(payload.get("error_message"))
    read_tool(event, payload)
    if event.command and text(payload.get("tool_output")).startswith("{"):
        try:
            output = mapping(json.loads(text(payload["tool_output"])))
        except (ValueError, RecursionError):  # It is cut short, or is what the command itself printed.
            output = {}
        if output.get("exitCode"):
            event.error = first_text(output, "stderr", "stdout", "output") or "failed"
    return event


def reply(payload: dict[str, object], answer: Answer) -> dict[str, object]:
    if answer.denies:
        return {"permission": "deny", "agent_message": answer.text, "user_message": answer.text}
    return {"additional_context": answer.text}
