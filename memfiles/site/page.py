"""The one file that is the site: the shipped markup, styles and scripts, with the data inside."""

import base64
import hashlib
import json
import os
import re

from memfiles.errors import MemfilesError
from memfiles.push.templates import shipped
from memfiles.repo import files

NAME = "index.html"

_STYLES = ("theme", "frame", "overview", "notes", "graph", "map", "timeline")
# They become one module, in this order.
_SCRIPTS = (
    *("dom", "data", "routes", "parts", "search", "overview", "history", "note", "notes"),
    *("clusters", "layout", "viewport", "graph", "treemap", "map", "timeline", "app"),
)
_SEAL = b"<!-- Written by `memfiles browse`, which replaces this file unless it was edited. %b -->\n"


def write(file: str, data: object, stories: object, *, private: bool) -> None:
    style = "\n".join(shipped(f"site/{name}.css") for name in _STYLES)
    script = "\n".join(shipped(f"site/{name}.js") for name in _SCRIPTS)
    parts = {"style": style, "script": script, "style_hash": _hash(style), "script_hash": _hash(script)}
    parts |= {"data": _embedded(data), "stories": _embedded(stories)}
    text = re.sub(r"\{\{ (\w+) \}\}", lambda hole: parts[hole[1]], shipped(f"site/{NAME}"))
    files.write(file, _sealed(text.encode(errors="replace")), mode=0o600 if private else None)


def require_ours(file: str) -> None:
    """Refuse to replace anything but an untouched page of an earlier build."""
    folder = os.path.dirname(file)
    if os.path.lexists(folder) and not os.path.isdir(folder):
        raise MemfilesError(f"{folder} is not a folder; give --out another name", code="exists")
    if not os.path.lexists(file):
        return
    try:
        plain = os.path.isfile(file) and not os.path.islink(file)
        # Git may have changed the line ends of a page that was committed.
        found = (files.read(file) or b"").replace(b"\r\n", b"\n") if plain else b""
    except OSError as error:
        raise MemfilesError(f"cannot read {file}: {error.strerror}; fix the permissions", code="io") from None
    if found != _sealed(found[: found.rfind(b"<!--")]):
        problem = "was not written by `memfiles browse`, or has been edited"
        raise MemfilesError(f"{file} {problem}; move it away, or give --out another folder", code="exists")


def _sealed(page: bytes) -> bytes:
    return page + _SEAL % hashlib.sha256(page).hexdigest()[:16].encode()


def _hash(source: str) -> str:
    """As a Content-Security-Policy names the one script or style that may run."""
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _embedded(value: object) -> str:
    """JSON with no `<`, which therefore can't end the element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
