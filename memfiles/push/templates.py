"""The shipped templates and a repo's overrides, with their results cached so that Jinja is rarely loaded."""

import json
import os
import re
import zlib
from collections.abc import Callable
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from memfiles.errors import InvalidFileError
from memfiles.repo.text import decode
from memfiles.store.entry import TEMPLATES
from memfiles.store.snapshot import Snapshot, remedy

if TYPE_CHECKING:
    from memfiles.push.jinja import Sandbox

T = TypeVar("T")

_MOST_BYTES = 64 * 1024
# The variables whose values the shipped templates compare.
_TESTED = ("kind",)


@cache
def shipped(name: str) -> str:
    """From inside the installed package, or from beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(__file__))
    installed = os.path.join(package, "templates")
    folder = installed if os.path.isdir(installed) else os.path.join(os.path.dirname(package), "templates")
    with open(os.path.join(folder, name), encoding="utf-8") as file:
        return file.read()


class Templates:
    def __init__(self, snapshot: Snapshot, *, overrides: bool = True) -> None:
        self._overrides = snapshot.templates if overrides else {}
        self._allow = snapshot.config.allow
        self._cache = snapshot.cache
        self._versions: dict[str, str] = {}

    def version(self, name: str) -> str:
        """Changes whenever the template's result could."""
        if name not in self._versions:
            source = [self._source(name), self._allow]
            # A checksum will do for our own, and spares loading OpenSSL.
            shipped_only = name not in self._overrides and not self._allow
            self._versions[name] = f"{name} {zlib.crc32(shipped(name).encode())}" if shipped_only else _digest(source)
        return self._versions[name]

    def render(self, name: str, variables: dict[str, Any]) -> str:
        if name in self._overrides:
            return self._cached(name, variables, self._render_override)
        # A shipped template never looks inside a text. So it is rendered once for each shape of its variables,
        # with holes where the texts go.
        texts: list[str] = []
        shape = {key: value if key in _TESTED else _holes(value, texts) for key, value in variables.items()}
        return re.sub(r"\0(\d+)\0", lambda hole: texts[int(hole[1])], self._cached(name, shape, _render_shipped))

    def block(self, name: str, sections: dict[str, list[str]], **variables: Any) -> str:
        """Lines in their frame, ending with a newline."""
        text = self.render(name, sections | variables).strip("\n")
        return text + "\n" if text else ""

    def _cached(self, name: str, variables: dict[str, Any], render: Callable[[str, dict[str, Any]], str]) -> str:
        given = _digest(variables) if name in self._overrides else json.dumps(variables)
        return self._cache.result(f"text {self.version(name)} {given}", lambda: render(name, variables))

    def _render_override(self, name: str, variables: dict[str, Any]) -> str:
        from memfiles.notes.gate import scan

        text = self._sandbox.render(f"{TEMPLATES}/{name}", self._source(name), variables)
        for threat in scan.scan(text):
            if threat.fingerprint not in self._allow:
                problem = f"the template gives {threat.what}; {remedy(threat.fingerprint)}"
                raise InvalidFileError(f"{TEMPLATES}/{name}", 1, problem)
        return scan.defuse(text)

    def _source(self, name: str) -> str:
        if name not in self._overrides:
            return shipped(name)
        if len(self._overrides[name]) > _MOST_BYTES:
            raise InvalidFileError(f"{TEMPLATES}/{name}", 1, "the template is over 64 KB; shorten it")
        return decode(self._overrides[name], f"{TEMPLATES}/{name}")

    @cached_property
    def _sandbox(self) -> "Sandbox":
        from memfiles.push.jinja import Sandbox

        return Sandbox()


def with_fallback(
    snapshot: Snapshot, build: Callable[[Templates], T], warn: Callable[[str], None] = lambda _: None
) -> T:
    """For what is pushed live: if one of the repo's templates fails, the shipped ones serve."""
    try:
        return build(Templates(snapshot))
    except InvalidFileError as error:
        warn(str(error))
        return build(Templates(snapshot, overrides=False))


def _render_shipped(name: str, variables: dict[str, Any]) -> str:
    from memfiles.push import jinja

    return jinja.render(shipped(name), variables)


def _holes(value: object, texts: list[str]) -> object:
    """Whether a value is empty, or is the number one, is all that stays visible."""
    if isinstance(value, list | tuple):
        return [_holes(item, texts) for item in value]
    if not value or value == 1:
        return value
    texts.append(str(value))
    return f"\0{len(texts) - 1}\0"


def _digest(value: object) -> str:
    import hashlib

    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]
