"""What to withhold from a model (`scan`), what to show it (`defuse`), and what to record (`redact`)."""

from typing import NamedTuple

from memfiles.notes.gate.disguises import readings, strip_invisible
from memfiles.notes.gate.injection import find_injections
from memfiles.notes.gate.markup import defuse_markup
from memfiles.notes.gate.secrets import redact, secrets_by_line

__all__ = ["Threat", "defuse", "redact", "scan"]


class Threat(NamedTuple):
    """A reason to withhold a text. No field repeats what was matched."""

    code: str
    """`secret` or `injection`."""
    what: str
    """A noun phrase for messages, such as "an AWS access key"."""
    line: int
    """Where the match starts, counting from 1."""
    fingerprint: str
    """Twelve hex digits that depend on the match alone. Listing them under `allow` exempts it."""


def scan(text: str) -> list[Threat]:
    """The secrets and injection attempts in a note file or a block, in line order."""
    found: dict[tuple[str, str, int], str] = {}
    for reading in readings(text):
        for line, what, value in secrets_by_line(reading):
            found.setdefault(("secret", value, line), what)
        for line, what, phrase in find_injections(reading):
            found.setdefault(("injection", phrase, line), what)
    threats = [Threat(code, what, line, _fingerprint(code, match)) for (code, match, line), what in found.items()]
    return sorted(threats, key=lambda threat: threat.line)


def defuse(text: str) -> str:
    """Strip what is invisible and disarm what a host would act on. A second call changes nothing."""
    return defuse_markup(strip_invisible(text))


def _fingerprint(code: str, match: str) -> str:
    import hashlib  # it loads OpenSSL, which a clean note should not pay for

    return hashlib.sha256(f"{code}:{match}".encode()).hexdigest()[:12]
