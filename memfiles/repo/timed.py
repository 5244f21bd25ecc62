"""Running a regular expression from a note, which may take for ever, within a time limit."""

import re
import sys

# For the pattern to get through a large change, one second is added for each million characters.
SECONDS = 1.0

_WORKER = """
import json, re, sys
pattern, texts, method = json.load(sys.stdin)
test = getattr(re.compile(pattern), method)
json.dump([at for at, text in enumerate(texts) if test(text)], sys.stdout)
"""


def matching(pattern: str, texts: list[str], *, anchored: bool = False, seconds: float = SECONDS) -> list[int]:
    """The places of the texts that match. Raises TimeoutError."""
    import signal

    if not texts:
        return []
    method = "match" if anchored else "search"
    seconds += sum(map(len, texts)) / 1_000_000
    try:
        previous = signal.signal(signal.SIGALRM, _interrupt)
    except (AttributeError, ValueError):  # Windows has no alarm, and a thread can't be given one.
        return _in_worker(pattern, texts, method, seconds)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        test = getattr(re.compile(pattern), method)
        return [at for at, text in enumerate(texts) if test(text)]
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def _interrupt(*_: object) -> None:
    raise TimeoutError


def _in_worker(pattern: str, texts: list[str], method: str, seconds: float) -> list[int]:
    import json
    import subprocess

    request = json.dumps([pattern, texts, method]).encode()
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _WORKER],
            input=request,
            capture_output=True,
            timeout=seconds + 1,
            check=True,
        )
    except subprocess.SubprocessError:
        raise TimeoutError from None
    return list(json.loads(done.stdout))
