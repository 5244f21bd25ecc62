"""The tools. Each calls the API method of its name, and `templates/mcp.toml` describes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

from memfiles.checks.verdicts import quick_verdicts
from memfiles.errors import NotFoundError, UsageError
from memfiles.memory import Memory
from memfiles.notes.note import KINDS, Note
from memfiles.notes.prose import cut
from memfiles.push.lines import Lines
from memfiles.push.live import cautions
from memfiles.push.templates import Templates, with_fallback
from memfiles.query import repo_paths
from memfiles.repo.location import Repo
from memfiles.store.entry import Entry
from memfiles.store.revisions import Branch, start_reading_branch
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store
from memfiles.write.delivery import Written

_JSON_TYPES = {str: "string", int: "integer", bool: "boolean", list: "array"}
# The limits of a tool's arguments.
_MOST_CHARACTERS = 100_000
_MOST_ITEMS = 100
_MOST_UNKNOWN_NAMED = 3

# These notes were asked for, so a line may say twice as much as one that is pushed.
_LINE_TOKENS = 150
_LINE_CHARACTERS = 1_200
_LIST_CHARACTERS = 8_000
_MOST_LINES = 30
_MOST_PATHS = 5
_PATH_CHARACTERS = 100
_BODY_CHARACTERS = 16_000
_FACT_CHARACTERS = 400
_FACTS = (
    *("id", "kind", "status", "file", "created", "valid_from", "valid_until"),
    *("superseded_by", "reason", "paths", "tags", "source", "outcome", "stops"),
)

_SOURCE = "agent"


@dataclass(frozen=True)
class Argument:
    """A text, a list of texts, a boolean, or a whole number from 1 to `most`."""

    type: type = str
    required: bool = False
    choices: tuple[str, ...] = ()
    most: int = 0
    # For a list: whether false may stand for it.
    or_false: bool = False

    def schema(self, description: str) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": _JSON_TYPES[self.type]}
        if self.type is list:
            schema["items"] = {"type": "string"}
        if self.or_false:
            schema = {"anyOf": [schema, {"type": "boolean"}]}
        if self.choices:
            schema["enum"] = list(self.choices)
        if description:
            schema["description"] = description
        return schema

    def read(self, value: object) -> object:
        """Return a value as the tool takes it, or raise ValueError.

        Two slips have a plain meaning, and are taken: one text for a list, and a number in quotes.
        """
        if self.type is int:
            return self._number(value)
        if self.type is list:
            return self._texts(value)
        if self.type is bool:
            return self._boolean(value)
        return self._text(value)

    def _boolean(self, value: object) -> bool:
        if str(value).lower() not in ("true", "false"):
            raise ValueError("must be true or false")
        return str(value).lower() == "true"

    def _number(self, value: object) -> int:
        digits = str(value).removesuffix(".0")
        if digits not in map(str, range(1, self.most + 1)):
            raise ValueError(f"must be a whole number from 1 to {self.most}")
        return int(digits)

    def _texts(self, value: object) -> list[str] | bool:
        if self.or_false and isinstance(value, bool):
            return value
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, list) or not all(isinstance(item, str) and item.strip() for item in items):
            raise ValueError("must be a list of strings, none of them empty")
        if len(items) > _MOST_ITEMS:
            raise ValueError(f"has over {_MOST_ITEMS} items")
        return [self._text(item) for item in items]

    def _text(self, value: object) -> str:
        if not isinstance(value, str):
            raise ValueError("must be a string")
        if self.choices and value not in self.choices:
            raise ValueError(f"must be one of {', '.join(self.choices)}")
        if len(value) > _MOST_CHARACTERS:
            raise ValueError(f"is over {_MOST_CHARACTERS:,} characters")
        if "\0" in value:
            raise ValueError("holds a NUL character")
        return value


@dataclass(frozen=True)
class Tool:
    """A tool. `run` takes the call and the arguments by name, and returns the answer."""

    run: Callable[..., str]
    effect: Literal["reads", "adds", "ends"]
    arguments: dict[str, Argument]

    def schema(self, descriptions: Mapping[str, str]) -> dict[str, Any]:
        """Return the JSON schema of its arguments."""
        properties = {}
        for name, argument in self.arguments.items():
            properties[name] = argument.schema(descriptions.get(name, ""))
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        required = [name for name, argument in self.arguments.items() if argument.required]
        if required:
            schema["required"] = required
        return schema


def read_arguments(tool: str, known: Mapping[str, Argument], given: Mapping[str, object]) -> dict[str, Any]:
    """Return the values of a tool's arguments, or raise an error that names every problem and says how to call it."""
    unknown = [name for name in given if name not in known]
    problems = [f"there is no argument {name[:40]!r}" for name in unknown[:_MOST_UNKNOWN_NAMED]]
    values = {}
    for name, argument in known.items():
        value = given.get(name)
        if _is_left_out(value):
            if argument.required:
                problems.append(f"{name} is {'empty' if name in given else 'missing'}")
            continue
        try:
            values[name] = argument.read(value)
        except ValueError as error:
            problems.append(f"{name} {error}")
    if problems:
        usage = ", ".join(name if argument.required else f"{name}?" for name, argument in known.items())
        raise UsageError(f"{'; '.join(problems)}. Call it as {tool}({usage})")
    return values


def _is_left_out(value: object) -> bool:
    """Whether a value is null or empty, which some models send for what they mean to leave out."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or value == []


class ToolCall:
    """One request: the memory as it is now, and its answers as text of a bounded size."""

    def __init__(self, folder: str) -> None:
        try:
            self._store = Store(Repo.with_memory_for(folder))
        except NotFoundError as error:
            # The usual advice, `git init`, would have an agent make a repository of wherever its host started us.
            cause = f"the server was started in {folder}, outside any git repository"
            raise NotFoundError(f"{cause}; start it as `memfiles mcp -C REPO`", code=error.code) from None
        self.warnings: list[str] = []
        self.memory = Memory(self._store, self.warnings.append, lambda task, done, total: None)

    def paths(self, typed: Sequence[str]) -> list[str]:
        """Return paths from the repo root, as a note has them. Agents often give absolute ones."""
        return repo_paths(self._store, typed)

    def render_notes(self, notes: Sequence[Note], paths: Sequence[str] = ()) -> str:
        """Return the lines that a push would give, for as many of the notes as fit."""
        named = [self._snapshot.named(note.file) for note in notes[:_MOST_LINES]]
        entries = list(filter(None, named))
        lines = with_fallback(self._snapshot, partial(self._lines, entries), self.warnings.append)
        while sum(map(len, lines)) > _LIST_CHARACTERS:
            lines.pop()
        asked = [cut(path, _PATH_CHARACTERS) for path in paths[:_MOST_PATHS]]
        return self.render("mcp-notes.md.j2", lines=lines, omitted=len(notes) - len(lines), paths=asked)

    def render_note(self, note: Note) -> str:
        """Return one note with its facts and its body."""
        return self.render(
            "mcp-note.md.j2",
            title=cut(note.title, _LINE_CHARACTERS),
            ended=note.status in ("retired", "superseded"),
            facts=_facts(note),
            body=cut(note.body, _BODY_CHARACTERS),
            cut=len(note.body) > _BODY_CHARACTERS,
            file=note.file,
        )

    def render_written(self, note: Written | None, *, retired: bool = False) -> str:
        """Return what a write did. A session's observation has no note."""
        template = "mcp-written.md.j2"
        if not note:
            return self.render(template, file="", new=False, retired=retired, delivery="")
        return self.render(template, file=note.file, new=note.new, retired=retired, delivery=note.delivery)

    def render(self, template: str, **variables: Any) -> str:
        """Return a template's text, from the shipped one if the repo's own fails."""
        text = with_fallback(self._snapshot, lambda found: found.render(template, variables), self.warnings.append)
        return text.strip("\n")

    def _lines(self, entries: list[Entry], templates: Templates) -> list[str]:
        if not entries:
            return []
        finish_reading = start_reading_branch(self._store, code=False)
        branch = finish_reading()
        verdicts = quick_verdicts(self._store, self._snapshot, entries)
        lines = Lines(self._snapshot, templates, partial(_labels, verdicts, branch), room=_LINE_TOKENS)
        texts = []
        for entry in entries:
            text = lines.text(entry)
            if text:
                ending = f" … [{self._snapshot.short_id(entry)}]"
                texts.append(cut(text, _LINE_CHARACTERS, ending))
        return texts

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self._store.worktree()


def _labels(verdicts: Mapping[str, str], branch: Branch, entry: Entry) -> list[str]:
    labels = cautions(entry, verdicts, branch)
    # Nothing else in their lines sets these kinds apart from a rule.
    if entry.kind in ("skill", "session"):
        labels.insert(0, entry.kind)
    return labels


def _facts(note: Note) -> list[tuple[str, str]]:
    """Return the label and the text of each field that has a value."""
    values = {name: getattr(note, name, None) for name in _FACTS}
    values |= note.links
    for kind, pattern in note.guard.items():
        values[f"guard on {kind}"] = pattern
    facts = []
    for name, value in values.items():
        text = ", ".join(value) if isinstance(value, tuple) else value
        if text:
            facts.append((name.replace("_", " "), cut(text, _FACT_CHARACTERS)))
    return facts


def _search(call: ToolCall, query: str, limit: int = 5, kind: str = "") -> str:
    notes = call.memory.search(query, limit=limit, kind=[kind] if kind else [])
    return call.render_notes(notes)


def _show(call: ToolCall, id: str) -> str:
    return call.render_note(call.memory.show(id))


def _why(call: ToolCall, paths: list[str]) -> str:
    return call.render_notes(call.memory.why(*paths), paths)


def _prewarm(call: ToolCall, goal: str | None = None, paths: Sequence[str] = ()) -> str:
    return call.memory.prewarm(goal=goal, paths=paths).text


def _add_correction(call: ToolCall, paths: Sequence[str] = (), **values: Any) -> str:
    note = call.memory.add_correction(paths=call.paths(paths), source=_SOURCE, **values)
    return call.render_written(note)


def _add_convention(call: ToolCall, paths: Sequence[str] = (), **values: Any) -> str:
    note = call.memory.add_convention(paths=call.paths(paths), source=_SOURCE, **values)
    return call.render_written(note)


def _add(call: ToolCall, paths: Sequence[str] = (), **values: Any) -> str:
    note = call.memory.add(paths=call.paths(paths), source=_SOURCE, **values)
    return call.render_written(note)


def _retire(call: ToolCall, id: str, reason: str) -> str:
    note = call.memory.retire(id, reason=reason)
    return call.render_written(note, retired=True)


def _feedback(call: ToolCall, id: str, verdict: str) -> str:
    helped = verdict == "helped"
    note = call.memory.feedback(id, helped=helped)
    return call.render("mcp-feedback.md.j2", id=note.id, helped=helped)


def _session_note(call: ToolCall, text: str) -> str:
    call.memory.session_note(text)
    return call.render_written(None)


_TEXT = Argument()
_REQUIRED = Argument(required=True)
_PATHS = Argument(list)

TOOLS = {
    "search": Tool(
        _search,
        "reads",
        {"query": _REQUIRED, "limit": Argument(int, most=20), "kind": Argument(choices=KINDS)},
    ),
    "show": Tool(_show, "reads", {"id": _REQUIRED}),
    "why": Tool(_why, "reads", {"paths": Argument(list, required=True)}),
    "prewarm": Tool(_prewarm, "reads", {"goal": _TEXT, "paths": _PATHS}),
    "add_correction": Tool(
        _add_correction,
        "adds",
        {
            "title": _TEXT,
            "tried": _TEXT,
            "wrong_because": _TEXT,
            "why": _TEXT,
            "fix": _TEXT,
            "trigger": _TEXT,
            "guard_command": _TEXT,
            "guard_code": _TEXT,
            "guard_protect": Argument(bool),
            "guard_with": _TEXT,
            "guard_run": _TEXT,
            "remind": Argument(list, or_false=True),
            "paths": _PATHS,
            "supersedes": _TEXT,
        },
    ),
    "add_convention": Tool(
        _add_convention,
        "adds",
        {"rule": _REQUIRED, "why": _TEXT, "paths": _PATHS, "supersedes": _TEXT},
    ),
    "add": Tool(
        _add,
        "adds",
        {
            "title": _REQUIRED,
            "body": _TEXT,
            "kind": Argument(choices=("memory", "decision", "skill")),
            "paths": _PATHS,
            "supersedes": _TEXT,
        },
    ),
    "retire": Tool(_retire, "ends", {"id": _REQUIRED, "reason": _REQUIRED}),
    "feedback": Tool(
        _feedback,
        "adds",
        {"id": _REQUIRED, "verdict": Argument(required=True, choices=("helped", "misled"))},
    ),
    "session_note": Tool(_session_note, "adds", {"text": _REQUIRED}),
}
