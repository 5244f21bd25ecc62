"""Which models the user chose. The choice is in git's config, which a clone doesn't bring with it."""

from __future__ import annotations

import os

from memfiles.repo import git
from memfiles.repo.location import Repo
from memfiles.repo.state import NO_DOWNLOAD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memfiles.search.models.chat import Chat
    from memfiles.search.models.embedder import Embedder

_OFF = ("", "off", "false", "no", "none", "0")
_LLM_SECONDS = "60"
_MOST_SECONDS = 3600


def embedder(repo: Repo, *, hurried: bool) -> Embedder | None:
    """None where embeddings are off. No model is loaded and no server is called yet.

    A `hurried` caller is a hook, for which nothing is downloaded or prepared.
    """
    values = _values(repo, r"^memfiles\.embeddings(url)?$")
    choice = values.get("memfiles.embeddings", "")
    if choice.lower() in _OFF:
        return None
    kind, _, model = choice.partition(":")
    if kind == "local":
        from memfiles.search.models import local

        folder = local.folder_of(model, repo.root, download=not hurried and not os.environ.get(NO_DOWNLOAD))
        return local.Local(folder, prepare=not hurried)
    if kind in ("ollama", "openai") and model:
        from memfiles.search.models import endpoint

        return endpoint.connect(kind, model, values.get("memfiles.embeddingsurl", ""), os.environ)
    from memfiles.search.models.embedder import ModelError

    raise ModelError(
        f"memfiles.embeddings is {choice!r}; set it with `git config` to local, local:HUB-NAME, local:FOLDER, "
        "ollama:MODEL or openai:MODEL"
    )


def language_model(repo: Repo) -> Chat | None:
    """None where there is none. No server is called yet."""
    values = _values(repo, r"^memfiles\.llm(url|timeout)?$")
    choice = values.get("memfiles.llm", "")
    if choice.lower() in _OFF:
        return None
    from memfiles.search.models import chat
    from memfiles.search.models.embedder import ModelError

    kind, _, model = choice.partition(":")
    if kind not in ("ollama", "openai") or not model or not model.isprintable():
        raise ModelError(f"memfiles.llm is {choice!r}; set it with `git config` to ollama:MODEL or openai:MODEL")
    seconds = values.get("memfiles.llmtimeout") or _LLM_SECONDS
    if not seconds.replace(".", "", 1).isdecimal() or not 0 < float(seconds) <= _MOST_SECONDS:
        raise ModelError(f"memfiles.llmTimeout is {seconds!r}; set it to a number of seconds, up to {_MOST_SECONDS}")
    return chat.connect(kind, model, values.get("memfiles.llmurl", ""), float(seconds), os.environ)


def _values(repo: Repo, names: str) -> dict[str, str]:
    return {name: (value or "").strip() for name, value in git.config_matching(repo, names)}
