"""The tools. Each calls the API method of its name, and `templates/mcp.toml` describes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

from memfiles.checks.staleness import quick_verdicts
from memfiles.errors import NotFoundError, UsageError
from memfiles.memory import Memory
from memfiles.notes.note import KINDS, Note
from memfiles.push.lines import Lines
from memfiles.push.templates import Templates, with_fallback
from memfiles.query import repo_paths
from memfiles.repo.location import Repo
from memfiles.results import Written
from memfiles.store.entry import Entry
from memfiles.store.revisions import start_reading_branch
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

# A tool's arguments: their JSON schema, and refusals that say how to call it.


_MOST_CHARACTERS = 100_000
_MOST_ITEMS = 100


@dataclass(frozen=True)
class Argument:
    """A text, a list of texts, or a whole number from 1 to `most`."""

    type: type = str
    required: bool = False
    choices: tuple[str, ...] = ()
    most: int = 0

    def schema(self, description: str) -> dict[str, Any]:
        schema: dict[str, Any] = {"type": {str: "string", int: "integer", list: "array"}[self.type]}
        if self.type is list:
            schema["items"] = {"type": "string"}
        if self.choices:
            schema["enum"] = list(self.choices)
        return schema | ({"description": description} if description else {})

    def read(self, value: object) -> object:
        """Takes the slips whose meaning is plain: one text for a list, and a number in quotes."""
        if self.type is int:
            if str(value).removesuffix(".0") not in map(str, range(1, self.most + 1)):
                raise ValueError(f"must be a whole number from 1 to {self.most}")
            return int(float(str(value)))
        if self.type is str:
            return self._text(value)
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


def read_arguments(tool: str, known: Mapping[str, Argument], given: Mapping[str, object]) -> dict[str, Any]:
    """Names every problem at once. Some models send null or nothing for what they mean to leave out."""
    problems = [f"there is no argument {name[:40]!r}" for name in given if name not in known][:3]
    values = {}
    for name, argument in known.items():
        value = given.get(name)
        if value is None or value == [] or (isinstance(value, str) and not value.strip()):
            problems += [f"{name} is {'empty' if name in given else 'missing'}"] * argument.required
            continue
        try:
            values[name] = argument.read(value)
        except ValueError as error:
            problems.append(f"{name} {error}")
    if problems:
        usage = ", ".join(name if argument.required else f"{name}?" for name, argument in known.items())
        raise UsageError(f"{'; '.join(problems)}. Call it as {tool}({usage})")
    return values


# One request: the memory as it is now, and results as text of a bounded size.


# These notes were asked for, so a line may say twice as much as one that is pushed.
_LINE_TOKENS = 150
_LINE_CHARACTERS = 1_200
_LIST_CHARACTERS = 8_000
_MOST_LINES = 30
_BODY_CHARACTERS = 16_000
_FACT_CHARACTERS = 400
_FACTS = ("id", "kind", "status", "file", "created", "valid_from", "valid_until", "superseded_by", "reason", "paths")


class Call:
    def __init__(self, folder: str) -> None:
        try:
            self._store = Store(Repo.find(folder))
        except NotFoundError as error:
            # The usual advice, `git init`, would have an agent make a repository of wherever its host started us.
            message = f"the server was started in {folder}, outside any git repository; start it as "
            raise NotFoundError(f"{message}`memfiles mcp -C REPO`", code=error.code) from None
        self.warnings: list[str] = []
        self.memory = Memory(self._store, self.warnings.append, lambda task, done, total: None)

    def paths(self, typed: Sequence[str]) -> list[str]:
        """Agents often give absolute paths, and a note's paths start at the root."""
        return repo_paths(self._store, typed)

    def listing(self, notes: Sequence[Note], paths: Sequence[str] = ()) -> str:
        """The lines that a push would give, for as many of the notes as fit."""
        entries = [entry for note in notes[:_MOST_LINES] if (entry := self._snapshot.named(note.file))]
        texts = with_fallback(self._snapshot, partial(self._lines, entries), self.warnings.append)
        while sum(map(len, texts)) > _LIST_CHARACTERS:
            texts.pop()
        asked = [shortened(path, 100) for path in paths[:5]]
        return self.text("mcp-notes.md.j2", lines=texts, omitted=len(notes) - len(texts), paths=asked)

    def whole(self, note: Note) -> str:
        facts = {name: getattr(note, name) for name in (*_FACTS, "tags", "source", "outcome")}
        facts |= note.links | {f"guard on {name}": pattern for name, pattern in note.guard.items()}
        texts = {name: ", ".join(value) if isinstance(value, tuple) else value for name, value in facts.items()}
        return self.text(
            "mcp-note.md.j2",
            title=shortened(note.title, _LINE_CHARACTERS),
            ended=note.status in ("retired", "superseded"),
            facts=[(name.replace("_", " "), shortened(text, _FACT_CHARACTERS)) for name, text in texts.items() if text],
            body=shortened(note.body, _BODY_CHARACTERS),
            cut=len(note.body) > _BODY_CHARACTERS,
            file=note.file,
        )

    def written(self, note: Written | None, *, retired: bool = False) -> str:
        file, new, delivery = (note.file, note.new, note.delivery) if note else ("", False, "")
        return self.text("mcp-written.md.j2", file=file, new=new, retired=retired, delivery=delivery)

    def text(self, template: str, **variables: Any) -> str:
        text = with_fallback(self._snapshot, lambda found: found.render(template, variables), self.warnings.append)
        return text.strip("\n")

    def _lines(self, entries: list[Entry], templates: Templates) -> list[str]:
        unreviewed = start_reading_branch(self._store, code=False)().unreviewed if entries else frozenset()
        doubted = quick_verdicts(self._store, self._snapshot, entries) if entries else {}

        def labels(entry: Entry) -> list[str]:
            # Nothing else in their lines tells these kinds from a rule.
            kind = [entry.kind] * (entry.kind in ("skill", "session"))
            stale = ["may be out of date"] * (doubted.get(entry.key) in ("stale", "gone"))
            return kind + [f"from {entry.origin}"] * entry.in_pack + stale + ["unreviewed"] * (entry.file in unreviewed)

        lines = Lines(self._snapshot, templates, labels, room=_LINE_TOKENS)
        return [
            shortened(text, _LINE_CHARACTERS, f" … [{self._snapshot.short_id(entry)}]")
            for entry in entries
            if (text := lines.text(entry))
        ]

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self._store.worktree()


def shortened(text: str, most: int, ending: str = " …") -> str:
    return text if len(text) <= most else text[:most].rstrip() + ending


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
