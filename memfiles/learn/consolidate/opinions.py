"""What the language model thinks, asked once and within a bound, so that a plan and its `--apply` agree."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any

from memfiles.notes.compare import substance
from memfiles.notes.note import Note
from memfiles.notes.prose import one_line
from memfiles.push.templates import Templates
from memfiles.repo import git, state
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store
from memfiles.write.advisor import advisor

MOST_QUESTIONS = 80
_NOTE_CHARACTERS = 700
_MOST_SHOWN = 6
# The record of the questions that `--apply` went ahead without an answer to.
_SETTLED = "unanswered"
_VERDICTS = ["same", "refines", "related", "contradicts", "unrelated"]


class Opinions:
    """An empty answer means that the words alone decide."""

    def __init__(
        self, store: Store, snapshot: Snapshot, warn: Callable[[str], None], progress: Callable[[str, int, int], None]
    ) -> None:
        self._advisor = advisor(store, snapshot, warn)
        self._model = git.config_value(store.repo, "memfiles.llm") if self._advisor else None
        self._templates, self._cache, self._progress = Templates(snapshot), snapshot.cache, progress
        self._answers: dict[str, dict[str, str]] = {}
        self._used = 0
        self._repo = store.repo
        self._settled = state.load_record(store.repo, _SETTLED)

    def __bool__(self) -> bool:
        return bool(self._advisor)

    def on_pair(self, first: Note, second: Note) -> dict[str, str]:
        """A `verdict` on the second note, and a line of `context` for the first."""
        verdict = {"type": "string", "enum": _VERDICTS}
        return self._ask("consolidate-pair.md.j2", [first, second], {"verdict": verdict, "context": _line(160)})

    def on_skill(self, corrections: Sequence[Note]) -> dict[str, str]:
        """A `title`, and `when` the skill applies."""
        return self._ask("consolidate-skill.md.j2", corrections, {"title": _line(100), "when": _line(200)})

    def settle(self) -> None:
        """What was applied without an answer stays decided, or a second run would change more."""
        unanswered = {key: "" for key, answer in self._answers.items() if not answer}
        if unanswered.keys() - self._settled.keys():
            state.save_record(self._repo, _SETTLED, self._settled | unanswered)

    def _ask(self, template: str, notes: Sequence[Note], properties: dict[str, Any]) -> dict[str, str]:
        if not self._advisor or not all(self._advisor.may_read(note.origin) for note in notes):
            return {}
        shown = [{"title": _cut(note.title), "text": _cut(substance(note.body))} for note in notes[:_MOST_SHOWN]]
        question = json.dumps([self._model, self._templates.version(template), shown])
        key = hashlib.sha256(question.encode()).hexdigest()
        if key not in self._answers:
            answer = {} if key in self._settled else self._cache.get("opinion", [key]).get(key)
            # A remembered answer counts too, or `--apply` would get further than the plan did.
            self._used += answer != {}
            if answer is None and self._used <= MOST_QUESTIONS:
                self._progress("Asking the model", self._used - 1, MOST_QUESTIONS)
                schema = {"type": "object", "properties": properties, "required": list(properties)}
                if reply := self._advisor.ask(template, {"notes": shown}, schema | {"additionalProperties": False}):
                    # Double brackets would be a link, to an id that nobody offered.
                    answer = {name: one_line(reply[name]).replace("[[", "[ [") for name in properties}
                    self._cache.put("opinion", {key: answer})
            self._answers[key] = answer or {}
        return self._answers[key]


def _line(most: int) -> dict[str, Any]:
    return {"type": "string", "maxLength": most}


def _cut(text: str) -> str:
    return one_line(text)[:_NOTE_CHARACTERS]
