"""Windsurf's Cascade, from its documentation. It takes no context, and a denial is exit code 2."""

from memfiles.hosts.host import Answer, Event, mapping, text
from memfiles.hosts.tools import edits_of

INSTRUCTIONS = (("AGENTS.md",),)
IMPORTS = False
# Its rule files stand in for the pushes that it has no hook for.
HAS_RULES = True

_MOMENTS = {
    "pre_user_prompt": "prompt",
    "pre_run_command": "before",
    "pre_write_code": "before",
    "post_run_command": "after",
    "post_write_code": "after",
    "post_read_code": "after",
}


def read(payload: dict[str, object]) -> Event | None:
    name, info = text(payload.get("agent_action_name")), mapping(payload.get("tool_info"))
    if name not in _MOMENTS:
        return None
    event = Event(_MOMENTS[name], payload.get("trajectory_id"), info.get("cwd"))
    event.heard = False
    event.prompt = text(info.get("user_prompt"))
    event.command = text(info.get("command_line"))
    if name.endswith("_write_code"):
        event.edits = edits_of(text(info.get("file_path")), info)
    elif name.endswith("_read_code"):
        event.reads = [text(info.get("file_path"))]
    return event


def reply(payload: dict[str, object], answer: Answer) -> str:
    """Text in place of JSON goes to stderr, with exit code 2."""
    return answer.text
