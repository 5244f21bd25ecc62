"""Embeddings from an Ollama or OpenAI-style server."""

import ipaddress
import json
import re
import threading
import time
import urllib.request
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from memfiles import __version__
from memfiles.search.models.embedder import ModelError, SlowError, Vector, unit

# JSON over HTTP to a model's server: within a deadline, and to the address that was given and no other.


_MOST_BYTES = 32 << 20
_MOST_SAID = 200


class RefusedError(ModelError):
    """The server answered with an error. `said` is its own text, made fit for one line."""

    def __init__(self, message: str, status: int, said: str) -> None:
        super().__init__(message)
        self.status = status
        self.said = said


@dataclass(frozen=True)
class Server:
    """`setting` and `key_name` are where the address and the key came from, for messages."""

    url: str
    setting: str
    key_name: str
    key: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not _plain(self.url):
            raise ModelError(
                f"{self.setting} is not a plain http or https address; "
                f"write it as http://HOST:PORT/PATH, and put any key in {self.key_name}"
            )
        if not re.fullmatch(r"[!-~]*", self.key):
            raise ModelError(f"{self.key_name} holds characters that no key has; set it again")

    @property
    def loopback(self) -> bool:
        """Judged by how the address is written, since what a name resolves to can change."""
        host = urlsplit(self.url).hostname or ""
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def post(self, route: str, body: Mapping[str, object], seconds: float) -> Any:
        """The parsed answer, or a ModelError."""
        status, data = self._within(seconds, route, json.dumps(body).encode())
        if status != 200:
            said = self._said(data)
            cause = f"{self.url} answered {status}" + (f" ({said})" if said else "")
            raise RefusedError(f"{cause}; {self._remedy(status)}", status, said)
        try:
            if len(data) <= _MOST_BYTES:
                return json.loads(data)
        except (ValueError, RecursionError):
            pass
        raise ModelError(f"{self.url} did not answer with JSON of a sane size; check {self.setting}")

    def _within(self, seconds: float, route: str, data: bytes) -> tuple[int, bytes]:
        """A socket's timeout covers neither looking up a name nor an answer that trickles, so a thread does."""
        outcome: list[tuple[int, bytes] | Exception] = []

        def exchange() -> None:
            try:
                outcome.append(self._exchange(route, data, seconds))
            except (OSError, HTTPException, ValueError) as error:
                reason = getattr(error, "reason", None)
                outcome.append(reason if isinstance(reason, Exception) else error)

        thread = threading.Thread(target=exchange, daemon=True)
        thread.start()
        thread.join(max(seconds, 0))
        result = outcome[0] if outcome else TimeoutError()
        if isinstance(result, TimeoutError):
            raise SlowError(f"{self.url} did not answer in time; check the server, or choose a smaller model")
        if isinstance(result, Exception):
            cause = getattr(result, "strerror", None) or type(result).__name__
            raise ModelError(f"cannot reach {self.url} ({cause}); start the server, or correct {self.setting}")
        return result

    def _exchange(self, route: str, data: bytes, seconds: float) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/json", "User-Agent": f"memfiles/{__version__}"}
        if self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        # Put together by hand: the usual opener follows redirects, and sends even loopback requests to a proxy.
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.UnknownHandler())
        if self.url.lower().startswith("https:"):
            opener.add_handler(urllib.request.HTTPSHandler())
        opener.add_handler(urllib.request.HTTPHandler())
        if not self.loopback:
            opener.add_handler(urllib.request.ProxyHandler())
        with opener.open(urllib.request.Request(self.url + route, data, headers), timeout=max(seconds, 0.01)) as answer:
            return answer.status, answer.read(_MOST_BYTES + 1)

    def _said(self, data: bytes) -> str:
        try:
            error = json.loads(data)["error"]
            text = str(error["message"] if isinstance(error, dict) else error)
        except (ValueError, LookupError, TypeError, RecursionError):
            return ""
        text = text.replace(self.key, "[key]") if self.key else text
        return " ".join("".join(char if char.isprintable() else " " for char in text[:_MOST_SAID]).split())

    def _remedy(self, status: int) -> str:
        if 300 <= status < 400:
            return f"redirects are not followed, so set {self.setting} to the final address"
        if status in (401, 403):
            return f"put a key that it accepts in {self.key_name}"
        if status == 404:
            return f"check {self.setting}, and that the server has the model"
        if status in (429, 503):
            return "try again later"
        return "check the model's name and the server's log"


def _plain(url: str) -> bool:
    if not re.fullmatch(r"[!-~]+", url) or set(url) & set("@?#\\"):
        return False
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


# Where an Ollama or OpenAI-style server is, and which key it gets.


_OPENAI = "https://api.openai.com/v1"
_OLLAMA_PORT = 11434


def server(kind: str, url: str, env: Mapping[str, str], *, setting: str, key_name: str) -> Server:
    """`url` is the value of `setting`, and may be empty."""
    url = url.rstrip("/")
    if kind == "ollama" and not url:
        url = _ollama_host(env.get("OLLAMA_HOST", "").strip())
        setting = "OLLAMA_HOST" if env.get("OLLAMA_HOST") else setting
    elif kind == "openai":
        url = url or _OPENAI
        url += "/v1" if url.count("/") == 2 else ""
        # OpenAI's key is in many environments, and is no other server's business.
        if url == _OPENAI and not env.get(key_name):
            key_name = "OPENAI_API_KEY"
    return Server(url, setting, key_name, env.get(key_name, "").strip())


def on_this_machine(where: Server, model: str) -> bool:
    """A local Ollama passes requests for its cloud models on."""
    return where.loopback and not model.endswith((":cloud", "-cloud"))


def _ollama_host(value: str) -> str:
    """As Ollama reads it: any part may be missing, and it may be the address that the server listens on."""
    scheme, _, rest = value.rpartition("://")
    address, slash, path = rest.partition("/")
    address = re.sub(r"^(0\.0\.0\.0|\[::\]|)(?=:\d+$|$)", "127.0.0.1", address, count=1)
    if not scheme and not re.search(r":\d+$", address):
        address += f":{_OLLAMA_PORT}"
    return f"{scheme or 'http'}://{address}{slash}{path}".rstrip("/")


_ROUTES = {"ollama": "/api/embed", "openai": "/embeddings"}
_TOO_LONG = re.compile(r"too (large|long)|context (length|size)|less than \d+ tokens", re.IGNORECASE)
# Any model takes a text of this many characters, so a server that refuses one has some other trouble.
_SHORT = 100


@dataclass(frozen=True)
class Served:
    kind: str
    model: str
    server: Server
    served = True

    @property
    def identity(self) -> str:
        return f"{self.kind} {self.server.url} {self.model}"

    @property
    def on_this_machine(self) -> bool:
        return on_this_machine(self.server, self.model)

    def embed(self, texts: Sequence[str], seconds: float) -> list[Vector]:
        return self._embed(texts, time.monotonic() + seconds)

    def _embed(self, texts: Sequence[str], deadline: float) -> list[Vector]:
        body = {"model": self.model, "input": list(texts)}
        try:
            return self._vectors(self.server.post(_ROUTES[self.kind], body, deadline - time.monotonic()), len(texts))
        except RefusedError as error:
            if not _TOO_LONG.search(error.said) or error.status == 429 or max(map(len, texts)) <= _SHORT:
                raise
        # Only the server can count its tokens. One text that it finds too long must not stop every build.
        if len(texts) > 1:
            return self._embed(texts[: len(texts) // 2], deadline) + self._embed(texts[len(texts) // 2 :], deadline)
        middle = len(texts[0]) // 2
        halves = self._embed([texts[0][:middle], texts[0][middle:]], deadline)
        return [unit([sum(pair) for pair in zip(*halves, strict=True)])]

    def _vectors(self, answer: Any, count: int) -> list[Vector]:
        try:
            if self.kind == "ollama":
                rows = answer["embeddings"]
            else:
                placed = {item.get("index", at): item["embedding"] for at, item in enumerate(answer["data"])}
                rows = [placed[at] for at in range(len(answer["data"]))]
            vectors = [unit(row) for row in rows]
        except (ValueError, LookupError, TypeError, AttributeError):
            vectors = []
        if len(vectors) != count or len({len(vector) for vector in vectors}) != 1:
            raise ModelError(
                f"{self.server.url} did not answer with one vector of one size for each text; "
                f"check that {self.model} is an embedding model, and that the server speaks {self.kind}'s API"
            )
        return vectors


def connect(kind: str, model: str, url: str, env: Mapping[str, str]) -> Served:
    where = server(kind, url, env, setting="memfiles.embeddingsUrl", key_name="MEMFILES_EMBEDDINGS_KEY")
    return Served(kind, model, where)
