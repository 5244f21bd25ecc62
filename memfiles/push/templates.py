"""The shipped templates and a repo's overrides, with their results cached so that Jinja is rarely loaded."""

import json
import os
import re
import subprocess
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from typing import Any, TypeVar

from memfiles.errors import InvalidFileError
from memfiles.notes.prose import one_line
from memfiles.repo.checksums import sha256
from memfiles.repo.text import decode, encodable
from memfiles.store.entry import TEMPLATES
from memfiles.store.snapshot import Snapshot, remedy

T = TypeVar("T")

_MOST_BYTES = 64 * 1024
_OVERRIDE_SECONDS = 2
# The variables whose values the shipped templates compare.
_COMPARED = ("kind",)


@cache
def shipped(name: str) -> str:
    """Return a shipped template: from inside the installed package, or from beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(__file__))
    installed = os.path.join(package, "templates")
    folder = installed if os.path.isdir(installed) else os.path.join(os.path.dirname(package), "templates")
    with open(os.path.join(folder, name), encoding="utf-8") as file:
        return file.read()


class Templates:
    """Renders by name: the repo's own template where it has one and `overrides` is set, and else the shipped one."""

    def __init__(self, snapshot: Snapshot, *, overrides: bool = True) -> None:
        self._overrides = snapshot.templates if overrides else {}
        self._allow = snapshot.config.allow
        self._cache = snapshot.cache
        self._versions: dict[str, str] = {}

    def version(self, name: str) -> str:
        """Return a text that changes whenever the template's result could."""
        if name not in self._versions:
            if name in self._overrides or self._allow:
                self._versions[name] = _digest([self._source(name), self._allow])
            else:
                # A checksum will do for our own, and spares loading OpenSSL.
                self._versions[name] = f"{name} {zlib.crc32(shipped(name).encode())}"
        return self._versions[name]

    def render(self, name: str, variables: dict[str, Any]) -> str:
        """Return a template's text. Raises InvalidFileError if one of the repo's own fails."""
        if name in self._overrides:
            key = f"{self.version(name)} {_digest(variables)}"
            return self._cache.memo_one("text", key, lambda: self._render_override(name, variables))
        # A shipped template never looks inside a text. So it is rendered once for each shape of its variables,
        # with holes where the texts go.
        texts: list[str] = []
        shape = {key: value if key in _COMPARED else _holes(value, texts) for key, value in variables.items()}
        key = f"{self.version(name)} {json.dumps(shape)}"
        with_holes = self._cache.memo_one("text", key, lambda: _render_shipped(name, shape))
        return re.sub(r"\0(\d+)\0", lambda hole: texts[int(hole[1])], with_holes)

    def block(self, name: str, sections: dict[str, list[str]], **variables: Any) -> str:
        """Return lines in their frame, ending with a newline."""
        text = self.render(name, sections | variables).strip("\n")
        return text + "\n" if text else ""

    def _render_override(self, name: str, variables: dict[str, Any]) -> str:
        from memfiles.notes.gate import scan

        text = self._sandbox.render(f"{TEMPLATES}/{name}", self._source(name), variables)
        threats = scan.scan(text, self._allow)
        if threats:
            problem = f"the template gives {threats[0].what}; {remedy(threats[0].fingerprint)}"
            raise InvalidFileError(f"{TEMPLATES}/{name}", 1, problem)
        return scan.defuse(text)

    def _source(self, name: str) -> str:
        if name not in self._overrides:
            return shipped(name)
        if len(self._overrides[name]) > _MOST_BYTES:
            raise InvalidFileError(f"{TEMPLATES}/{name}", 1, "the template is over 64 KB; shorten it")
        return decode(self._overrides[name], f"{TEMPLATES}/{name}")

    @cached_property
    def _sandbox(self) -> "_Sandbox":
        return _Sandbox()


class _Sandbox:
    """A process that renders a repo's own templates. Jinja's sandbox keeps them from Python, but not from looping."""

    def __init__(self) -> None:
        # -P keeps the current folder, which the repo controls, off the module path.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "memfiles.push.jinja"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        self._replies.readline()  # Starting up is not the template's time.

    def __del__(self) -> None:
        with suppress(OSError), self._process:  # It may have ended with a request unsent.
            self._process.kill()

    def render(self, file: str, source: str, variables: dict[str, Any]) -> str:
        """Return the text of the template in `file`. Raises InvalidFileError if it fails or takes too long."""
        from memfiles.notes.gate import scan  # A shipped template can do without the gate.

        timer = threading.Timer(_OVERRIDE_SECONDS, self._process.kill)
        timer.start()
        try:
            self._requests.write(json.dumps([source, variables]).encode() + b"\n")
            self._requests.flush()
            reply = json.loads(self._replies.readline())
        except (OSError, ValueError):
            reply = {"error": f"it ran for over {_OVERRIDE_SECONDS} seconds, or out of memory", "line": 1}
        finally:
            timer.cancel()
        if "error" in reply:
            cause = "an error" if scan.scan(reply["error"]) else one_line(scan.defuse(reply["error"]))
            raise InvalidFileError(file, reply["line"], f"the template failed ({cause}); fix or delete it")
        return encodable(str(reply["text"]))


def with_fallback(
    snapshot: Snapshot, build: Callable[[Templates], T], warn: Callable[[str], None] = lambda _: None
) -> T:
    """Build something that is pushed live: with the repo's templates or, if one fails, with the shipped ones."""
    try:
        return build(Templates(snapshot))
    except InvalidFileError as error:
        warn(str(error))
        return build(Templates(snapshot, overrides=False))


def render_message(snapshot: Snapshot, name: str, **variables: Any) -> str:
    """Return a live push that has no notes' lines in it."""
    return with_fallback(snapshot, lambda templates: templates.block(name, {}, **variables))


def _render_shipped(name: str, variables: dict[str, Any]) -> str:
    from memfiles.push import jinja

    return jinja.render(shipped(name), variables)


def _holes(value: object, texts: list[str]) -> object:
    """Return a value with numbered holes for its texts, which are added to `texts`. Empty values and 1 stay."""
    if isinstance(value, list | tuple):
        return [_holes(item, texts) for item in value]
    if not value or value == 1:
        return value
    texts.append(str(value))
    return f"\0{len(texts) - 1}\0"


def _digest(value: object) -> str:
    return sha256(json.dumps(value))[:24]
