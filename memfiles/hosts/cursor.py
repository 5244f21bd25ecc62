"""Cursor, from its documentation."""

import json

from memfiles.hosts.host import Host, RuleFormat
from memfiles.hosts.payloads import Answer, Event, Payload, at, first_text, items, read_tool, text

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
_TAKE_CONTEXT = ("sessionstart", "posttooluse")
_EVENTS = {
    "sessionStart": None,
    "beforeSubmitPrompt": None,
    "preToolUse": "Shell|Write",
    "postToolUse": "Shell|Write|Read",
    "postToolUseFailure": "Shell|Write|Read",
    "sessionEnd": None,
}


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    rules = RuleFormat(".cursor/rules", ".mdc", "alwaysApply: false")

    def read(self, payload: Payload) -> Event | None:
        name = text(payload.get("hook_event_name")).lower()
        if name not in _MOMENTS:
            return None
        session = first_text(payload, "conversation_id", "session_id")
        event = Event(_MOMENTS[name], session, _working_folder(payload))
        event.heard = name in _TAKE_CONTEXT
        event.prompt = text(payload, "prompt")
        event.error = text(payload, "error_message")
        read_tool(event, payload)
        if event.command:
            event.error = _command_error(text(payload, "tool_output")) or event.error
        return event

    def reply(self, payload: Payload, answer: Answer) -> Payload:
        if answer.denies:
            return {"permission": "deny", "agent_message": answer.text, "user_message": answer.text}
        return {"additional_context": answer.text}

    # What `setup` writes

    hooks_file = ".cursor/hooks.json"
    events = _EVENTS
    grouped = False
    versioned = True
    comments = True
    mcp_file = ".cursor/mcp.json"
    todo = ("In Cursor, trust the workspace, and enable the memfiles MCP server in its settings.",)

    def handler(self, event: str) -> Payload:
        return {"command": self.command, "timeout": 30}


def _working_folder(payload: Payload) -> str:
    roots = items(payload, "workspace_roots")
    if roots and not payload.get("cwd"):
        return text(roots[0])
    return text(payload, "cwd")


def _command_error(tool_output: str) -> str:
    """Return what a command printed, if its output is JSON with an exit code other than 0."""
    if not tool_output.startswith("{"):
        return ""
    try:
        output = json.loads(tool_output)
    except (ValueError, RecursionError):  # It is cut short, or is what the command itself printed.
        return ""
    if not at(output, "exitCode"):
        return ""
    return first_text(output, "stderr", "stdout", "output") or "failed"


HOST = Cursor()
