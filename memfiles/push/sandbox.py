"""Running a repo's own templates. Jinja's sandbox keeps them from Python, but not from looping for ever."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from memfiles.errors import InvalidFileError
from memfiles.notes.gate import scan
from memfiles.notes.prose import one_line

_SECONDS = 2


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
        """Return the text of the template in `file`. Raises InvalidFileError if it fails or takes too long."""
        timer = threading.Timer(_SECONDS, self._process.kill)
        timer.start()
        try:
            self._requests.write(json.dumps([source, variables]).encode() + b"\n")
            self._requests.flush()
            reply = json.loads(self._replies.readline())
        except (OSError, ValueError):
            reply = {"error": f"it ran for over {_SECONDS} seconds, or out of memory", "line": 1}
        finally:
            timer.cancel()
        if "error" in reply:
            cause = "an error" if scan.scan(reply["error"]) else one_line(scan.defuse(reply["error"]))
            raise InvalidFileError(file, reply["line"], f"the template failed ({cause}); fix or delete it")
        return str(reply["text"]).encode(errors="replace").decode()
