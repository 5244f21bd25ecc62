"""Asking the user's language model. Its reply is untrusted, and its failure only means going on without it."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.search.models import settings
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

if TYPE_CHECKING:
    from memfiles.search.models.chat import Chat

# A model that gives this many useless replies in a row is not up to the task.
_MOST_MISSES = 3


def advisor(store: Store, snapshot: Snapshot, warn: Callable[[str], None]) -> Advisor | None:
    """None unless `memfiles.llm` is set, and set rightly."""
    try:
        chat = settings.language_model(store.repo)
    except MemfilesError as error:
        warn(f"going on without the language model: {error}")
        return None
    return Advisor(chat, snapshot, warn) if chat else None


class Advisor:
    """Warns of its first failure alone. `stopped` says that it has given up, and that `ask` now returns at once."""

    def __init__(self, chat: Chat, snapshot: Snapshot, warn: Callable[[str], None]) -> None:
        from memfiles.push.templates import Templates

        self._chat, self._warn = chat, warn
        self._allow = snapshot.config.allow
        self._templates = Templates(snapshot)
        self._overridden = set(snapshot.templates)
        self._misses = 0
        self._warned = False
        self.stopped = False

    @property
    def on_this_machine(self) -> bool:
        return self._chat.on_this_machine

    def may_read(self, origin: str) -> bool:
        """Whether a note of this origin may go into a prompt. Callers must ask."""
        return origin == "repo" or self.on_this_machine

    def ask(self, template: str, variables: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any] | None:
        """`template` is a file's name in templates/, and `variables` are what JSON can hold."""
        from memfiles.search.models.chat import ReplyError

        if self.stopped:
            return None
        try:
            reply = self._checked(self._chat.reply(self._prompt(template, variables, schema), schema), schema)
        except MemfilesError as error:
            self._misses += 1
            self.stopped = not isinstance(error, ReplyError) or self._misses >= _MOST_MISSES
            if not self._warned:
                self._warn(f"going on without the language model: {error}")
            self._warned = True
            return None
        self._misses = 0
        return reply

    def _prompt(self, template: str, variables: dict[str, Any], schema: dict[str, Any]) -> str:
        from memfiles.push import tokens
        from memfiles.search.models.chat import PROMPT_TOKENS, ReplyError

        # A server holds the model to the schema, but doesn't show it.
        shown = json.dumps(schema, ensure_ascii=False, separators=(",", ":"))
        prompt = self._render("llm-reply.md.j2", {"task": self._render(template, variables).strip(), "schema": shown})
        if tokens.estimate(prompt) > PROMPT_TOKENS:
            raise ReplyError(f"the prompt is over {PROMPT_TOKENS:,} tokens; split the longest notes")
        try:
            return self._gated(prompt)
        except ValueError as error:
            raise ReplyError(f"the prompt was not sent, since {error}; run `memfiles check`") from None

    def _render(self, template: str, variables: dict[str, Any]) -> str:
        from memfiles.push import jinja, templates

        if template in self._overridden:
            try:
                return self._templates.render(template, variables)
            except InvalidFileError as error:
                self._overridden.remove(template)
                self._warn(str(error))
        # Rendered afresh: `Templates` shows a shipped template only the shape of flat variables.
        try:
            return jinja.render(templates.shipped(template), variables)
        except OverflowError:
            from memfiles.search.models.chat import ReplyError

            raise ReplyError("the prompt is over a million characters; split the longest notes") from None

    def _checked(self, reply: object, schema: dict[str, Any]) -> dict[str, Any]:
        from memfiles.search.models.chat import ReplyError, conform

        try:
            return dict(conform(reply, schema, self._gated))
        except ValueError as error:
            raise ReplyError(f"the reply of {self._chat.model} was refused, since {error}; try another model") from None

    def _gated(self, text: str) -> str:
        from memfiles.notes.gate import scan

        text = text.encode(errors="replace").decode()
        for threat in scan.scan(text):
            if threat.fingerprint not in self._allow:
                raise ValueError(f"it holds {threat.what}")
        return scan.defuse(text)
