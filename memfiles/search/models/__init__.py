"""The optional models, for embeddings and for language: which ones the user chose, and what they have in common.

The choice is in git's config, which a clone doesn't bring with it.
"""

from __future__ import annotations

import math
import os
from array import array
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeAlias

from memfiles.errors import MemfilesError
from memfiles.repo import git
from memfiles.repo.location import Repo
from memfiles.repo.state import NO_DOWNLOAD

if TYPE_CHECKING:
    from memfiles.search.models.served import Chat

_OFF = ("", "off", "false", "no", "none", "0")
_SERVER_KINDS = ("ollama", "openai")
_LLM_SECONDS = "60"
_MOST_SECONDS = 3600

Vector: TypeAlias = "array[float]"


class ModelError(MemfilesError):
    """A model that can't be used."""

    code = "model"


class SlowError(ModelError):
    """No answer came in the time allowed."""


class Embedder(Protocol):
    @property
    def identity(self) -> str:
        """A name for the model. Vectors can be compared only if they were made under the same one."""

    @property
    def served(self) -> bool:
        """Whether texts leave this process."""

    @property
    def on_this_machine(self) -> bool:
        """Whether texts stay on this machine."""

    def embed(self, texts: Sequence[str], seconds: float) -> list[Vector]:
        """Return a vector of length 1 for each text, or raise ModelError. A server has `seconds` for all of them."""


def embedder(repo: Repo, *, hurried: bool) -> Embedder | None:
    """Return the model for embeddings, or None where they are off. No model is loaded and no server is called yet.

    A `hurried` caller is a hook, for which nothing is downloaded or prepared.
    """
    values = _values(repo, r"^memfiles\.embeddings(url)?$")
    choice = values.get("memfiles.embeddings", "")
    if choice.lower() in _OFF:
        return None
    kind, _, model = choice.partition(":")
    if kind == "local":
        from memfiles.search.models import local  # Only those who use a model load its code.

        may_download = not hurried and not os.environ.get(NO_DOWNLOAD)
        folder = local.folder_of(model, repo.root, download=may_download)
        return local.LocalEmbedder(folder, prepare=not hurried)
    if kind in _SERVER_KINDS and model:
        from memfiles.search.models import served  # Only those who use a model load its code.

        url = values.get("memfiles.embeddingsurl", "")
        return served.connect_embedder(kind, model, url, os.environ)
    raise ModelError(
        f"memfiles.embeddings is {choice!r}; set it with `git config` to local, local:HUB-NAME, local:FOLDER, "
        "ollama:MODEL or openai:MODEL"
    )


def language_model(repo: Repo) -> Chat | None:
    """Return the language model, or None where there is none. No server is called yet."""
    values = _values(repo, r"^memfiles\.llm(url|timeout)?$")
    choice = values.get("memfiles.llm", "")
    if choice.lower() in _OFF:
        return None
    kind, _, model = choice.partition(":")
    if kind not in _SERVER_KINDS or not model or not model.isprintable():
        raise ModelError(f"memfiles.llm is {choice!r}; set it with `git config` to ollama:MODEL or openai:MODEL")
    seconds = _timeout(values.get("memfiles.llmtimeout") or _LLM_SECONDS)
    from memfiles.search.models import served  # Only those who use a model load its code.

    url = values.get("memfiles.llmurl", "")
    return served.connect_chat(kind, model, url, seconds, os.environ)


def unit(values: object) -> Vector:
    """Return a list of numbers scaled to length 1. Raises ValueError for anything else, or if it has no direction."""
    if not isinstance(values, list) or not {type(value) for value in values} <= {int, float}:
        raise ValueError("not a list of numbers")
    try:
        length = math.hypot(*values)
    except OverflowError:
        length = math.inf
    if not 0 < length < math.inf:
        raise ValueError("empty, zero or not finite")
    return array("f", [value / length for value in values])


def _timeout(written: str) -> float:
    is_number = written.replace(".", "", 1).isdecimal()
    if not is_number or not 0 < float(written) <= _MOST_SECONDS:
        raise ModelError(f"memfiles.llmTimeout is {written!r}; set it to a number of seconds, up to {_MOST_SECONDS}")
    return float(written)


def _values(repo: Repo, names: str) -> dict[str, str]:
    return {name: (value or "").strip() for name, value in git.config_matching(repo, names)}
