"""Gemini CLI."""

from memfiles.hosts.host import Answer, Event, mapping, text
from memfiles.hosts.tools import read_tool

INSTRUCTIONS = (("GEMINI.md",),)
IMPORTS = True

_MOMENTS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before",
    "AfterTool": "after",
    "SessionEnd": "end",
}


def read(payload: dict[str, object]) -> Event | None:
    moment = _MOMENTS.get(text(payload.get("hook_event_name")))
    if not moment:
        return None
    resumed = payload.get("source") == "resume"
    event = Event("resume" if resumed else moment, payload.get("session_id"), payload.get("cwd"))
    event.prompt = text(payload.get("prompt"))
    # Run headless, it puts our own start context before the prompt.
    while event.prompt.startswith("<hook_context>"):
        event.prompt = event.prompt.partition("</hook_context>")[2].lstrip()
    read_tool(event, payload)
    response = mapping(payload.get("tool_response"))
    if response.get("error"):
        event.error, event.heard = text(mapping(response["error"]).get("message")) or "failed", False
    elif event.command:
        output, found, code = text(response.get("llmContent")).rpartition("\nExit Code: ")
        if found and code[:1] in "123456789" and code.count("\n") <= 3:
            event.error = output.partition("Output: ")[2] or "failed"
    return event


def reply(payload: dict[str, object], answer: Answer) -> dict[str, object]:
    if answer.denies:
        return {"decision": "deny", "reason": answer.text}
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": answer.text}}
