"""Claude Code."""

from memfiles.hosts.host import Answer, Event, text
from memfiles.hosts.tools import read_tool

# The first of these that exists is loaded, with what it imports.
INSTRUCTIONS = (("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"),)
IMPORTS = True

_MOMENTS = {
    "SessionStart": "start",
    "SubagentStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before",
    "PostToolUse": "after",
    "PostToolUseFailure": "after",
    "SessionEnd": "end",
}
_SOURCES = {"compact": "compacted", "resume": "resume"}


def read(payload: dict[str, object]) -> Event | None:
    moment = _MOMENTS.get(text(payload.get("hook_event_name")))
    if not moment:
        return None
    if moment == "start":
        moment = _SOURCES.get(text(payload.get("source")), moment)
    event = Event(moment, payload.get("session_id"), payload.get("cwd"))
    event.agent = text(payload.get("agent_id"))
    event.prompt = text(payload.get("prompt"))
    event.error = "" if payload.get("is_interrupt") else text(payload.get("error"))
    read_tool(event, payload)
    return event


def reply(payload: dict[str, object], answer: Answer) -> dict[str, object]:
    said = {"permissionDecision": "deny", "permissionDecisionReason": answer.text}
    output = said if answer.denies else {"additionalContext": answer.text}
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **output}}
