"""JSON from a language model on an Ollama or OpenAI-style server."""

import json
import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from memfiles.search.models import endpoint
from memfiles.search.models.embedder import ModelError
from memfiles.search.models.endpoint import RefusedError, Server

# Holding a model's reply to the JSON schema that it was given, since a server may not.


_TYPES: dict[str, tuple[type, ...]] = {
    "object": (dict,),
    "array": (list,),
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "null": (type(None),),
}
_BOUNDS = {
    list: ("minItems", "maxItems"),
    str: ("minLength", "maxLength"),
    int: ("minimum", "maximum"),
    float: ("minimum", "maximum"),
}


def conform(value: Any, schema: Mapping[str, Any], text: Callable[[str], str], where: str = "the reply") -> Any:
    """The value without the keys that weren't asked for, and with its free strings put through `text`.

    Raises ValueError, in words that repeat nothing of the value.
    """
    if "enum" in schema:
        if not any(type(value) is type(offered) and value == offered for offered in schema["enum"]):
            raise ValueError(f"{where} is not among those offered")
        return value
    names = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    if not any(type(value) in _TYPES[name] for name in names):
        raise ValueError(f"{where} is no {names[0]}")
    if type(value) in _BOUNDS:
        least, most = _BOUNDS[type(value)]
        size = len(value) if isinstance(value, list | str) else value
        if not schema.get(least, -math.inf) <= size <= schema.get(most, math.inf) or abs(size) == math.inf:
            raise ValueError(f"{where} is out of bounds")
    if isinstance(value, dict):
        if missing := [name for name in schema.get("required", ()) if name not in value]:
            raise ValueError(f"{where} lacks {missing[0]}")
        known = schema["properties"]
        return {name: conform(value[name], known[name], text, f"`{name}`") for name in known if name in value}
    if isinstance(value, list):
        return [conform(item, schema["items"], text, f"an item of {where}") for item in value]
    return text(value) if isinstance(value, str) else value


def closed(schema: Mapping[str, Any]) -> dict[str, Any]:
    """As OpenAI's strict mode wants it: every object has all of its keys and no others."""
    strict = dict(schema)
    if "items" in schema:
        strict["items"] = closed(schema["items"])
    if "properties" in schema:
        properties = {name: closed(inner) for name, inner in schema["properties"].items()}
        strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return strict


# Ollama silently cuts a prompt that is longer than its context, so it is told the size and never sent more.
_CONTEXT_TOKENS = 8192
_REPLY_TOKENS = 1024
PROMPT_TOKENS = _CONTEXT_TOKENS - _REPLY_TOKENS

_TOO_LONG = re.compile(r"too (large|long)|context (length|size|window)", re.IGNORECASE)
# OpenAI's reasoning models refuse these, and most other servers run on without them.
_TUNING = {"temperature": 0, "max_tokens": _REPLY_TOKENS}
_FENCED = re.compile(r"\A\s*```(?:json)?(.*)```\s*\Z", re.DOTALL)


class ReplyError(ModelError):
    """This question got no usable answer, though the next one may."""


@dataclass(frozen=True)
class Chat:
    kind: str
    model: str
    server: Server
    seconds: float

    @property
    def on_this_machine(self) -> bool:
        return endpoint.on_this_machine(self.server, self.model)

    def reply(self, prompt: str, schema: Mapping[str, Any]) -> Any:
        """Parsed, and not yet checked against the schema."""
        request = {"model": self.model, "messages": [{"role": "user", "content": prompt}], "stream": False}
        try:
            text, ending = (self._ollama if self.kind == "ollama" else self._openai)(request, closed(schema))
        except RefusedError as error:
            if error.status == 413 or (error.status != 429 and _TOO_LONG.search(error.said)):
                raise ReplyError(f"the prompt is too long for {self.model}; give it a larger context") from None
            raise
        except (LookupError, TypeError, AttributeError):
            raise ModelError(
                f"{self.server.url} did not answer as {self.kind}'s API does; check {self.server.setting}"
            ) from None
        if ending == "length":
            raise ReplyError(f"the reply of {self.model} was cut off; give it a larger context, or choose another")
        try:
            return json.loads(_FENCED.sub(r"\1", text))
        except (ValueError, TypeError, RecursionError):
            raise ReplyError(f"{self.model} did not reply in JSON; choose a model that follows a schema") from None

    def _ollama(self, request: dict[str, Any], schema: dict[str, Any]) -> tuple[Any, Any]:
        options = {"temperature": 0, "num_ctx": _CONTEXT_TOKENS, "num_predict": _REPLY_TOKENS}
        body = request | {"format": schema, "think": False, "options": options}
        answer = self.server.post("/api/chat", body, self.seconds)
        return answer["message"]["content"], answer.get("done_reason")

    def _openai(self, request: dict[str, Any], schema: dict[str, Any]) -> tuple[Any, Any]:
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
        body = request | {"response_format": shape}
        deadline = time.monotonic() + self.seconds
        try:
            answer = self.server.post("/chat/completions", body | _TUNING, self.seconds)
        except RefusedError as error:
            if error.status != 400 or not any(name in error.said for name in _TUNING):
                raise
            answer = self.server.post("/chat/completions", body, deadline - time.monotonic())
        return answer["choices"][0]["message"]["content"], answer["choices"][0].get("finish_reason")


def connect(kind: str, model: str, url: str, seconds: float, env: Mapping[str, str]) -> Chat:
    where = endpoint.server(kind, url, env, setting="memfiles.llmUrl", key_name="MEMFILES_LLM_KEY")
    return Chat(kind, model, where, seconds)
