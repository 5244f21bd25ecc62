"""The tools. Each calls the API method of its name, and `templates/mcp.toml` describes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from memfiles.mcp.arguments import Argument
from memfiles.mcp.call import Call
from memfiles.notes.note import KINDS

_SOURCE = "agent"


@dataclass(frozen=True)
class Tool:
    run: Callable[..., str]
    effect: Literal["reads", "adds", "ends"]
    arguments: dict[str, Argument]


def _search(call: Call, query: str, limit: int = 5, kind: str = "") -> str:
    return call.listing(call.memory.search(query, limit=limit, kind=[kind] if kind else []))


def _show(call: Call, id: str) -> str:
    return call.whole(call.memory.show(id))


def _why(call: Call, paths: list[str]) -> str:
    return call.listing(call.memory.why(*paths), paths)


def _prewarm(call: Call, goal: str | None = None, paths: Sequence[str] = ()) -> str:
    return call.memory.prewarm(goal=goal, paths=paths).text


def _add_correction(call: Call, paths: Sequence[str] = (), **values: Any) -> str:
    return call.written(call.memory.add_correction(paths=call.paths(paths), source=_SOURCE, **values))


def _add_convention(call: Call, paths: Sequence[str] = (), **values: Any) -> str:
    return call.written(call.memory.add_convention(paths=call.paths(paths), source=_SOURCE, **values))


def _add(call: Call, paths: Sequence[str] = (), **values: Any) -> str:
    return call.written(call.memory.add(paths=call.paths(paths), source=_SOURCE, **values))


def _retire(call: Call, id: str, reason: str) -> str:
    return call.written(call.memory.retire(id, reason=reason), retired=True)


def _feedback(call: Call, id: str, verdict: str) -> str:
    note = call.memory.feedback(id, helped=verdict == "helped")
    return call.text("mcp-feedback.md.j2", id=note.id, helped=verdict == "helped")


def _session_note(call: Call, text: str) -> str:
    call.memory.session_note(text)
    return call.written(None)


_TEXT = Argument()
_NEEDED = Argument(required=True)
_PATHS = Argument(list)
_PLACE = {"paths": _PATHS, "supersedes": _TEXT}

TOOLS = {
    "search": Tool(
        _search, "reads", {"query": _NEEDED, "limit": Argument(int, most=20), "kind": Argument(choices=KINDS)}
    ),
    "show": Tool(_show, "reads", {"id": _NEEDED}),
    "why": Tool(_why, "reads", {"paths": Argument(list, required=True)}),
    "prewarm": Tool(_prewarm, "reads", {"goal": _TEXT, "paths": _PATHS}),
    "add_correction": Tool(
        _add_correction,
        "adds",
        dict.fromkeys(("tried", "wrong_because", "fix"), _NEEDED)
        | dict.fromkeys(("title", "trigger", "guard_command"), _TEXT)
        | _PLACE,
    ),
    "add_convention": Tool(_add_convention, "adds", {"rule": _NEEDED, "why": _TEXT} | _PLACE),
    "add": Tool(
        _add,
        "adds",
        {"title": _NEEDED, "body": _TEXT, "kind": Argument(choices=("memory", "decision", "skill"))} | _PLACE,
    ),
    "retire": Tool(_retire, "ends", {"id": _NEEDED, "reason": _NEEDED}),
    "feedback": Tool(
        _feedback, "adds", {"id": _NEEDED, "verdict": Argument(required=True, choices=("helped", "misled"))}
    ),
    "session_note": Tool(_session_note, "adds", {"text": _NEEDED}),
}
