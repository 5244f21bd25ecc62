"""Rendering with Jinja. Run as a program, it serves a repo's own templates where they can be killed."""

import contextlib
import json
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache
from typing import Any

from jinja2 import StrictUndefined, Template
from jinja2.sandbox import ImmutableSandboxedEnvironment

from memfiles.errors import InvalidFileError
from memfiles.notes.gate import scan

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
    pieces, size = [], 0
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
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError, OSError):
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
    line: int = getattr(error, "lineno", 1)
    trace = error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename == "<template>":
            line = trace.tb_lineno
        trace = trace.tb_next
    return line


if __name__ == "__main__":
    _serve()


# Running a repo's own templates. Jinja's sandbox keeps them from Python, but not from looping for ever.


_WORKER_SECONDS = 2


class Sandbox:
    """A process that renders one template after another."""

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
        timer = threading.Timer(_WORKER_SECONDS, self._process.kill)
        timer.start()
        try:
            self._requests.write(json.dumps([source, variables]).encode() + b"\n")
            self._requests.flush()
            reply = json.loads(self._replies.readline())
        except (OSError, ValueError):
            reply = {"error": f"it ran for over {_WORKER_SECONDS} seconds, or out of memory", "line": 1}
        finally:
            timer.cancel()
        if "error" in reply:
            cause = " ".join(scan.defuse(reply["error"]).split()) if not scan.scan(reply["error"]) else "an error"
            raise InvalidFileError(file, reply["line"], f"the template failed ({cause}); fix or delete it")
        return str(reply["text"]).encode(errors="replace").decode()
