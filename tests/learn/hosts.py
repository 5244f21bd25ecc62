"""A session, written as each host would write it."""

import hashlib
import json
import re
from pathlib import Path

HOSTS = ("claude", "codex", "gemini", "copilot")
REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


def person(text):
    return ("person", text, "", 0)


def ran(command, output="", code=0):
    return ("ran", command, output, code)


def edited(file, text=""):
    return ("edited", str(file), text, 0)


def refused(command, feedback):
    return ("refused", command, feedback, 0)


def write(path, host, cwd, *events):
    start, rows = {
        "claude": ({"type": "queue-operation"}, _claude),
        "codex": ({"type": "session_meta", "payload": {"cwd": str(cwd)}}, _codex),
        "gemini": ({"sessionId": "s", "projectHash": hashlib.sha256(bytes(cwd)).hexdigest()}, _gemini),
        "copilot": ({"type": "session.start", "data": {"context": {"cwd": str(cwd)}}}, _copilot),
    }[host]
    found = [start, *(row for at, event in enumerate(events) for row in rows(f"c{at}", str(cwd), *event))]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in found))
    return path


def keep(host, cwd, *events, name="one", home=None):
    """Write it where that host would."""
    folder = re.sub(r"[^A-Za-z0-9]", "-", str(cwd))
    place = {
        "claude": f"projects/{folder}/{name}.jsonl",
        "codex": f"sessions/2026/03/14/rollout-{name}.jsonl",
        "gemini": f"tmp/{folder}/chats/session-{name}.jsonl",
        "copilot": f"session-state/{name}/events.jsonl",
    }[host]
    path = write((home or Path.home() / f".{host}") / place, host, cwd, *events)
    if host == "gemini":
        (path.parent.parent / ".project_root").write_text(str(cwd))
    return path


def _claude(name, cwd, kind, text, more, code):
    def row(role, content):
        return {"type": role, "cwd": cwd, "message": {"role": role, "content": content}}

    if kind == "person":
        return [row("user", text)]
    tool = ("Edit", {"file_path": text, "new_string": more}) if kind == "edited" else ("Bash", {"command": text})
    output = REJECTED + more if kind == "refused" else f"Exit code {code}\n{more}" if code else more
    result = {
        "type": "tool_result",
        "tool_use_id": name,
        "content": output,
        "is_error": bool(code) or kind == "refused",
    }
    return [
        row("assistant", [{"type": "tool_use", "id": name, "name": tool[0], "input": tool[1]}]),
        row("user", [result]),
    ]


def _codex(name, cwd, kind, text, more, code):
    command = {"type": "CommandExecution", "command": ["/bin/bash", "-lc", text]}
    items = {
        "person": [{"type": "UserMessage", "content": [{"text": text}]}],
        "ran": [command | {"aggregated_output": more, "exit_code": code}],
        "edited": [{"type": "FileChange", "changes": {text: {"unified_diff": more}}}],
        "refused": [command | {"status": "declined"}, {"type": "UserMessage", "content": [{"text": more}]}],
    }[kind]
    return [{"type": "event_msg", "payload": {"type": "item_completed", "item": item}} for item in items]


def _gemini(name, cwd, kind, text, more, code):
    if kind == "person":
        pushed = "<hook_context>No, we never use our own pushes.</hook_context>"
        return [{"id": name, "type": "user", "content": [{"text": f"{pushed}\n\n{text}"}, {"text": pushed}]}]
    tool = {"id": f"t{name}", "name": "run_shell_command", "args": {"command": text}}
    if kind == "edited":
        tool |= {"name": "replace", "args": {"file_path": text, "new_string": more}}
    output = f"Output: {more}" + f"\nExit Code: {code}" * bool(code)
    done = {"status": "success", "result": [{"functionResponse": {"response": {"output": output}}}]}
    states = [{"status": "scheduled"}, *[{"status": "cancelled"} if kind == "refused" else done] * 2]
    rows = [{"id": name, "type": "gemini", "content": "", "toolCalls": [tool | state]} for state in states]
    return rows + (_gemini(f"u{name}", cwd, *person(more)) if kind == "refused" else [])


def _copilot(name, cwd, kind, text, more, code):
    if kind == "person":
        return [{"type": "user.message", "data": {"content": text}}]
    tool = ("edit", {"path": text, "new_str": more}) if kind == "edited" else ("bash", {"command": text})
    done = {"success": True, "result": {"content": f"{more}\n<shellId: 0 completed with exit code {code}>"}}
    if kind == "refused":
        done = {"success": False, "error": {"message": f"The user rejected this tool call. User feedback: {more}"}}
    return [
        {"type": "tool.execution_start", "data": {"toolCallId": name, "toolName": tool[0], "arguments": tool[1]}},
        {"type": "tool.execution_complete", "data": {"toolCallId": name, **done}},
    ]
