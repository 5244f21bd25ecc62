"""Taking secrets out of what is recorded. Every tool call's hook does this, so it loads nothing more."""

import re
from collections.abc import Iterator

from memfiles.safety.disguises import readings
from memfiles.safety.secrets import find_secrets

# Where a password stands in a command or a prompt, each with the substrings that make it worth compiling.
_PLACES = (
    (
        ("pass", "pwd", "secret", "token", "key"),
        r"""(?i)((?:passw\w*|_pass|_pwd|secret|token|api_?key)=)(?:"[^"]*"|'[^']*'|[^\s&]+)""",
    ),
    (("--pass", "--token", "--secret", "--api-key"), r"(--(?:password|token|secret|api-key) +)[^\s-]\S*"),
    (("password",), r"(?i)(\bpassword(?: is|:) +)(?=\S*[\d!@#%])\S+"),
    (("password",), r"(?i)(\bpassword +[`\"']?)(?=[a-z]*\d)(?=\d*[a-z])[a-z\d!@#%]{6,}"),
    (("curl",), r"(\s(?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:)\S+"),
    (("mysql", "sshpass"), r"(\s-p ?(?=\S*\D))\S+"),
    (("://",), r"(://[^\s:/@]{0,128}:)[^\s/@]{1,256}(?=@)"),
)


def redact_freely(text: str) -> str:
    """Also whatever stands in a password's place, however weak. A false alarm costs a private record nothing."""
    text = redact(text)
    for hints, pattern in _PLACES:
        if any(hint in text.lower() for hint in hints):
            text = re.sub(pattern, r"\1REDACTED", text)
    return text


def redact(text: str) -> str:
    """Replace each secret with `[redacted]`."""
    seen = [{value for _, _, value in secrets_by_line(reading)} for reading in readings(text)]
    if not any(seen):
        return text
    if not set().union(*seen) <= {value for _, _, value in secrets_by_line(text)}:
        # A disguised secret has no exact place in the original, so the record gets the undisguised text.
        text = max(zip(seen, readings(text), strict=True), key=lambda pair: sum(map(len, pair[0])))[1]
    kept, at = [], 0
    for secret in find_secrets(text):
        kept.append(text[at : secret.start])
        at = secret.end
    return "[redacted]".join([*kept, text[at:]])


def secrets_by_line(text: str) -> Iterator[tuple[int, str, str]]:
    """Each secret's line, what it is, and its value."""
    line, at = 1, 0
    for secret in find_secrets(text):
        line, at = line + text.count("\n", at, secret.start), secret.start
        yield line, secret.what, "".join(text[secret.start : secret.end].split())
