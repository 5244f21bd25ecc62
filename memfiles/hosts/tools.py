"""Tool calls. The hosts differ in what they call a tool and its fields, and never use one name for two things."""

from memfiles.hosts.host import Edit, Event, first_text, mapping, text

_SHELLS = ("Bash", "Shell", "PowerShell", "exec", "run_shell_command")
_READERS = ("Read", "read_file")
_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "replace", "write_file")
_PATCH_FILES = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")


def read_tool(event: Event, payload: dict[str, object]) -> None:
    name, given = payload.get("tool_name"), payload.get("tool_input")
    fields = mapping(given)
    path = first_text(fields, "file_path", "path", "notebook_path")
    patch = text(given) or first_text(fields, "command", "input", "patch")
    if name in _SHELLS:
        event.command = text(fields.get("command"))
    elif name in _READERS and path:
        event.reads = [path]
    elif name in _EDITORS and path:
        event.edits = edits_of(path, fields)
    elif name in ("apply_patch", *_EDITORS):
        event.edits = _patch_edits(patch)


def edits_of(path: str, fields: dict[str, object]) -> list[Edit]:
    if isinstance(several := fields.get("edits"), list):
        return [edit for one in several for edit in edits_of(path, mapping(one))]
    if "old_string" in fields or "old_str" in fields:
        return [Edit(path, first_text(fields, "old_string", "old_str"), first_text(fields, "new_string", "new_str"))]
    return [Edit(path, None, first_text(fields, "content", "contents", "file_text", "new_source"))]


def _patch_edits(patch: str) -> list[Edit]:
    files: list[tuple[str, list[str], list[str]]] = []
    for line in patch.splitlines():
        if line.strip().startswith(_PATCH_FILES):
            files.append((line.split(": ", 1)[1].strip(), [], []))
        elif files and line.startswith("*** Move to: "):
            files[-1] = (line.split(": ", 1)[1].strip(), *files[-1][1:])
        elif files and line[:1] in ("-", "+"):
            (files[-1][1] if line[0] == "-" else files[-1][2]).append(line[1:])
    return [
        Edit(path, "".join(f"{line}\n" for line in old), "".join(f"{line}\n" for line in new))
        for path, old, new in files
    ]
