"""Keys, tokens and passwords, known by their shape or by the name they are given."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from memfiles.notes.gate.disguises import readings

_STAND_INS = (
    "example", "placeholder", "changeme", "change_me", "change-me", "redacted", "dummy", "sample", "your_",
    "your-", "_here", "-here", "xxxxx", "00000000", "1234567", "abcdefg", "...",
)  # fmt: skip
_STOCK_PASSWORDS = ("pass", "pwd", "secret", "token", "test", "fake", "postgres", "admin", "root", "guest")
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")


class Secret:
    def __init__(self, start: int, end: int, what: str) -> None:
        self.start = start
        self.end = end
        self.what = what


def find_secrets(text: str) -> list[Secret]:
    """The secrets in `text`, in order and without overlaps."""
    found: list[Secret] = []
    # The sort is stable, so a known shape names the secret ahead of a general rule.
    for secret in sorted(_candidates(text), key=lambda secret: secret.start):
        if found and secret.start < found[-1].end:
            found[-1].end = max(secret.end, found[-1].end)
        else:
            found.append(secret)
    return found


def _candidates(text: str) -> Iterator[Secret]:
    lower = text.lower()
    for what, hints, shape in _KEYS:
        if any(hint in text for hint in hints.split()):
            for match in re.finditer(_START + f"(?:{shape})", text, re.ASCII):
                if _is_key(match[0]):
                    yield Secret(*match.span(), what)
    for what, hints, pattern, is_real in _IN_CONTEXT:
        if any(hint in lower for hint in hints.split()):
            for match in re.finditer(pattern, text, re.ASCII):
                if is_real(match):
                    yield Secret(*match.span("value"), what)


def _is_stand_in(value: str) -> bool:
    lower = value.lower()
    return any(word in lower for word in _STAND_INS)


def _is_key(value: str) -> bool:
    """Whether a string of the right shape is neither a placeholder nor a name like `sk-learn-pipeline`."""
    lower = value.lower()
    if "example" in lower or len(set(value[-16:])) < 4:
        return False
    pieces = re.split("[-_]", value)[1:]
    return len(pieces) < 3 or not all(len(piece) < 16 and (piece.isalpha() or len(piece) < 6) for piece in pieces)


def _is_reference(value: str) -> bool:
    """Whether `value` says where a secret is: a variable, a template, a call, a path or an address."""
    shape = (
        r"[$%][A-Za-z_][A-Z_0-9]*+(?![a-z])|\$[a-z_]+(?![A-Z0-9])|[$#]?[({<\[]|[~.]*/[\w.-]+/[a-z.]|[a-z]+://"
        r"|arn:|sha\d+[:-]|[A-Za-z_][\w.:]*+[(\[<]|[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)+$|[pr]k_test_|pk_live_"
    )
    return re.match(shape, value) is not None


def _is_random(value: str, length: int) -> bool:
    """Whether `value` is at least this long, and mixes its characters more than words and numbers do."""
    value = value[:200]
    if len(value) < length or len(set(value)) < 6 or _is_stand_in(value) or _is_reference(value):
        return False
    words = re.findall("[A-Z]?[a-z]{3,}|[A-Z]{4,}", value)
    spoken = sum(len(word) for word in words if not re.search("(?i)[^aeiouy]{5}|^[^aeiouy]+$", word))
    kinds = [char.isdigit() + 2 * char.isupper() for char in value if char.isalnum()]
    changes = sum(a != b for a, b in pairwise(kinds))
    return changes >= max(4, len(kinds) // 6) and spoken < 0.7 * len(kinds)


def _is_assigned(match: re.Match[str]) -> bool:
    return _is_random(match["value"], 8 if match["name"].lower().startswith("p") else 16)


def _is_url_password(match: re.Match[str]) -> bool:
    password, host = match["value"], match["host"].lower()
    if _is_random(password, 8):
        return True
    if host in _LOCAL_HOSTS or "." not in host or password == match["user"] or len(password) < 6:
        return False
    stock = password.lower().removeprefix("my").removeprefix("db").strip("0123456789_-")
    stock = stock.removesuffix("word").rpartition("_")[2]
    return not (
        stock in _STOCK_PASSWORDS or len(set(password)) < 3 or _is_stand_in(password) or _is_reference(password)
    )


def _is_token(match: re.Match[str]) -> bool:
    return _is_random(match["value"], 16)


def _is_password(match: re.Match[str]) -> bool:
    return _is_random(match["value"], 8)


def _has_key_material(match: re.Match[str]) -> bool:
    return re.search("[A-Za-z0-9+/]{20}", match["body"]) is not None


# A key starts a word, or follows a line break as JSON writes it.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"

# What it is, substrings of which one must be present before the pattern is compiled, and the pattern.
# A repeat that something must follow is bounded, or can't hold a second start, so no text is read twice.
_KEYS = (
    ("an AWS access key", "AKIA ASIA ABIA ACCA", r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("a GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{30,}"),
    ("a GitHub token", "github_pat_", r"github_pat_\w{40,}"),
    ("a GitLab token", "glpat- gldt- glrt- glptt- glcbt-", r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{20,}(?:\.\w+)*"),
    ("a Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{16,}"),
    ("a Slack webhook", "hooks.slack.com", r"hooks\.slack\.com/services/T\w+/B\w+/[A-Za-z0-9]{20,}"),
    ("a Discord webhook", "/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{50,}"),
    ("a Stripe key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{20,}"),
    ("an Anthropic API key", "sk-ant-", r"sk-ant-[\w-]{24,}"),
    ("an OpenRouter API key", "sk-or-", r"sk-or-v1-[0-9a-f]{40,}"),
    ("an OpenAI API key", "sk-", r"sk-(?:(?:proj|svcacct|admin)-[\w-]{24,}|[A-Za-z0-9]{32,})"),
    ("a Google API key", "AIza", r"AIza[\w-]{35,}"),
    ("a Google OAuth secret", "GOCSPX- ya29.", r"GOCSPX-[\w-]{24,}|ya29\.[\w.-]{30,}"),
    ("an npm token", "npm_", r"npm_[A-Za-z0-9]{36,}"),
    ("a PyPI token", "pypi-Ag", r"pypi-Ag[\w-]{40,}"),
    ("a Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    ("a SendGrid API key", "SG.", r"SG\.[\w-]{20,24}\.[\w-]{40,}"),
    ("a Docker Hub token", "dckr_", r"dckr_[po]at_[\w-]{24,}"),
    ("a DigitalOcean token", "_v1_", r"do[opr]_v1_[0-9a-f]{64}"),
    ("a Shopify token", "shpat_ shpss_ shpca_", r"shp(?:at|ss|ca)_[0-9a-fA-F]{32}"),
    ("a Vault token", "hvs. hvb.", r"hv[sb]\.[A-Za-z0-9][\w-]{23,}"),
    ("a Groq API key", "gsk_", r"gsk_[A-Za-z0-9]{48,}"),
    ("an xAI API key", "xai-", r"xai-[A-Za-z0-9]{60,}"),
    ("a Linear API key", "lin_api_", r"lin_api_[A-Za-z0-9]{40}"),
    ("a Telegram bot token", ":AA", r"(?:bot)?\d{8,10}:AA[\w-]{33}"),
    ("an age private key", "AGE-SECRET-KEY-", r"AGE-SECRET-KEY-1[A-Z0-9]{58}"),
    ("a JSON web token", "eyJ", r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{16,}"),
)  # fmt: skip

_VALUE = r"""(?P<value>[^\s"'`,;]{0,512}[^\s"'`,;.)*])"""
_IN_CONTEXT: tuple[tuple[str, str, str, Callable[[re.Match[str]], bool]], ...] = (
    (
        "a private key",
        "-----begin",
        r"(?P<value>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"(?P<body>(?:[\s>\"',]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\-]*+(?:-\w[^\n\\-]*+)*"
        r"|[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=(?:\s|\\n){0,8}(?:=|-----END)))*)"
        r"(?:-----END [A-Z0-9 ]{0,40}-----)?)",
        _has_key_material,
    ),
    (
        "a password in a URL",
        "://",
        r"://(?P<user>[^\s:/@]{0,128}+):(?P<value>[^\s/@]{1,256}+)@(?P<host>[\w.-]*)",
        _is_url_password,
    ),
    ("a token in a URL", "://", r"://(?P<value>[\w-]{32,256}+):?@(?![\w.]{0,40}sentry)", _is_token),
    ("a bearer token", "bearer", r"(?i)\bbearer\s+(?P<value>[\w.~+/=-]*[\w=])", _is_token),
    (
        "HTTP credentials",
        "authorization",
        r"(?i)authorization[\"':= ]{1,6}(?:basic|token) +(?P<value>[\w+/=-]+)",
        _is_token,
    ),
    (
        "a password or secret",
        "pass pwd secret token key credential",
        r"(?i)(?P<name>pass(?:word|wd|phrase)|(?<=_)pass|pwd|secret|token|credentials?"
        r"|(?:api|access|secret|private|signing|encryption|auth|account|master|license)[ _-]?key)"
        r"(?:_(?:base|value|prod|live))?[\"'`*\]\\]{0,3}(?:[ \t]{0,20}(?::=|=>|[:=])| is:?(?= ))"
        r"[ \t*]{0,20}\\?[\"'`]?(?=\S{8})" + _VALUE,
        _is_assigned,
    ),
    (
        "a password or secret",
        "--pass --token --secret --api-key",
        r"--(?:password|token|secret|api-key) +[\"']?" + _VALUE,
        _is_password,
    ),
)


# Taking secrets out of what is recorded. Every tool call's hook does this, so it loads nothing more.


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
