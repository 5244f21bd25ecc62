"""Rendering with Jinja. Run as a program, it serves a repo's own templates where they can be killed."""

import json
import signal
import sys
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MOST_CHARACTERS = 1_000_000
_MOST_MEMORY = 512 * 1024 * 1024
_SECONDS = 2
# A template may be rendered for each of many notes. The limits hold for them all together, and each text earns
# far more than an honest one takes.
_SECONDS_EARNED = 0.005
_CHARACTERS_EARNED = 2000

_ENVIRONMENT = ImmutableSandboxedEnvironment(trim_blocks=True, keep_trailing_newline=True, undefined=StrictUndefined)
# The committed block must be the same for everyone.
del _ENVIRONMENT.filters["random"], _ENVIRONMENT.globals["lipsum"]


def render(source: str, variables: dict[str, Any], room: int = _MOST_CHARACTERS) -> str:
    """Return a template's text. Raises OverflowError once it is longer than `room`."""
    pieces = []
    size = 0
    for piece in _compiled(source).generate(variables):
        size += len(piece)
        if size > room:
            raise OverflowError("it gives over a million characters")
        pieces.append(piece)
    return "".join(pieces)


@lru_cache(maxsize=16)
def _compiled(source: str) -> Template:
    return _ENVIRONMENT.from_string(source)


def _serve() -> None:
    """Answer each line of JSON on stdin with one on stdout, for `templates._Sandbox`."""
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (_MOST_MEMORY, _MOST_MEMORY))
    print(flush=True)
    room = _MOST_CHARACTERS
    for request in sys.stdin:
        if sys.platform != "win32":
            # The signal ends us, even if whoever started us has been killed.
            left = signal.getitimer(signal.ITIMER_PROF)[0] or _SECONDS
            signal.setitimer(signal.ITIMER_PROF, min(left + _SECONDS_EARNED, _SECONDS))
        room = min(room + _CHARACTERS_EARNED + len(request), _MOST_CHARACTERS)
        try:
            source, variables = json.loads(request)
            text = render(source, variables, room)
            reply: dict[str, object] = {"text": text}
            room -= len(text)
        except Exception as error:  # A template can raise anything.
            reply = {"error": str(error)[:200] or type(error).__name__, "line": _line_of(error)}
        print(json.dumps(reply), flush=True)


def _line_of(error: Exception) -> int:
    """Return the line of the template at which it failed."""
    line: int = getattr(error, "lineno", 1)
    trace = error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == "<template>":
            line = trace.tb_lineno
        trace = trace.tb_next
    return line


if __name__ == "__main__":
    _serve()
