"""One request: the memory as it is now, and results as text of a bounded size."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from memfiles.checks.decay import judge
from memfiles.errors import NotFoundError
from memfiles.memory import Memory
from memfiles.notes.note import Note
from memfiles.push.lines import Lines
from memfiles.push.templates import Templates, with_fallback
from memfiles.query import repo_paths
from memfiles.repo.location import Repo
from memfiles.results import Written
from memfiles.store.branch import read_branch
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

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
        unreviewed = read_branch(self._store, code=False).unreviewed if entries else frozenset()
        doubted = judge(self._store, self._snapshot, entries) if entries else {}

        def labels(entry: Entry) -> list[str]:
            # Nothing else in their lines tells these kinds from a rule.
            kind = [entry.kind] * (entry.kind in ("skill", "session"))
            stale = ["may be out of date"] * (doubted.get(entry.key) in ("stale", "gone"))
            return kind + [f"from {entry.origin}"] * entry.in_pack + stale + ["unreviewed"] * (entry.file in unreviewed)

        lines = Lines(self._snapshot, templates, labels, room=lambda _: _LINE_TOKENS)
        return [
            shortened(line.text, _LINE_CHARACTERS, f" … [{self._snapshot.short_id(entry)}]")
            for entry in entries
            if (line := lines.of(entry))
        ]

    @cached_property
    def _snapshot(self) -> Snapshot:
        return self._store.worktree()


def shortened(text: str, most: int, ending: str = " …") -> str:
    return text if len(text) <= most else text[:most].rstrip() + ending
