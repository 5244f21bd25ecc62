"""What to withhold from a model (`scan`), what to show it (`defuse`), and what to record (`redact`)."""

from collections.abc import Container
from typing import NamedTuple

from memfiles.notes.gate.disguises import readings, strip_invisible
from memfiles.notes.gate.injection import find_injections
from memfiles.notes.gate.markup import defuse_markup
from memfiles.notes.gate.secrets import credentials_by_line, redact, redact_captured, redact_values, secrets_by_line
from memfiles.repo.checksums import sha256
from memfiles.repo.text import with_lf

__all__ = ["Threat", "credentials", "defuse", "redact", "redact_captured", "redact_values", "scan"]

_FINDERS = {"secret": secrets_by_line, "injection": find_injections}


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


def scan(text: str, allow: Container[str] = ()) -> list[Threat]:
    """Return the secrets and injection attempts in a text, in line order, but for the fingerprints in `allow`."""
    threats: dict[tuple[str, int], Threat] = {}
    for reading in readings(text):
        for code, find in _FINDERS.items():
            for line, what, matched in find(reading):
                fingerprint = _fingerprint(code, matched)
                if fingerprint not in allow:
                    threats.setdefault((fingerprint, line), Threat(code, what, line, fingerprint))
    return sorted(threats.values(), key=lambda threat: threat.line)


def credentials(text: str) -> dict[str, Threat]:
    """Return by value the secrets that `scan` lets through, since the first release did.

    They are refused in a new note. A stored one is served without them, so that an upgrade takes no note away.
    """
    found: dict[str, Threat] = {}
    for line, what, value in credentials_by_line(with_lf(text)):
        found.setdefault(value, Threat("secret", what, line, _fingerprint("secret", value)))
    return found


def defuse(text: str) -> str:
    """Strip what is invisible and rewrite what a host would act on. A second call changes nothing."""
    return defuse_markup(strip_invisible(text))


def _fingerprint(code: str, matched: str) -> str:
    """Return the digest that configs list under `allow`, which is why it may never change."""
    return sha256(f"{code}:{matched}")[:12]
