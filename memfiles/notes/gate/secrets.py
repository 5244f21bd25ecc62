"""Keys, tokens and passwords, known by their shape or by the name they are given.

A hook that records a command loads this module, so it imports little. Each pattern comes with hints: substrings of
which a match must hold one. Compiling only the patterns whose hints are in the text keeps that hook quick.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from memfiles.notes.gate import randomness
from memfiles.notes.gate.disguises import readings

_REDACTED = "[redacted]"
_PLACEHOLDERS = (
    "example", "placeholder", "changeme", "change_me", "change-me", "redacted", "dummy", "sample", "your_",
    "your-", "_here", "-here", "xxxxx", "00000000", "1234567", "abcdefg", "...",
)  # fmt: skip
_STOCK_PASSWORDS = ("pass", "pwd", "secret", "token", "test", "fake", "postgres", "admin", "root", "guest")
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "host.docker.internal")
# Where a secret is kept, and not the secret itself.
_REFERENCE = (
    r"[$%][A-Za-z_][A-Z_0-9]*+(?![a-z])|\$[a-z_]+(?![A-Z0-9])"  # a variable
    r"|[$#]?[({<\[]"  # a template
    r"|[~.]*/[\w.-]+/[a-z.]|[a-z]+://|arn:"  # a path or an address
    r"|sha\d+[:-]"  # a digest
    r"|[A-Za-z_][\w.:]*+[(\[<]"  # a call or a look-up
    r"|[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)+$"  # a constant's name
    r"|[pr]k_test_|pk_live_"  # a key that is public, or for tests
)

# A key starts a word, or follows a line break as JSON writes it.
_KEY_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))"

# What it is, the hints, and the pattern.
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

# A secret that only its surroundings give away is the group `value` of one of these.
_VALUE = r"""(?P<value>[^\s"'`,;]{0,512}[^\s"'`,;.)*])"""
_PRIVATE_KEY = (
    r"(?P<value>-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?P<body>(?:[\s>\"',]|\\[rn]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\-]*+(?:-\w[^\n\\-]*+)*"
    r"|[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=(?:\s|\\n){0,8}(?:=|-----END)))*)"
    r"(?:-----END [A-Z0-9 ]{0,40}-----)?)"
)
_URL_PASSWORD = r"://(?P<user>[^\s:/@]{0,128}+):(?P<value>[^\s/@]{1,256}+)@(?P<host>[\w.-]*)"
_URL_TOKEN = r"://(?P<value>[\w-]{32,256}+):?@(?![\w.]{0,40}sentry)"
_BEARER = r"(?i)\bbearer\s+(?P<value>[\w.~+/=-]*[\w=])"
_AUTHORIZATION = r"(?i)authorization[\"':= ]{1,6}(?:basic|token) +(?P<value>[\w+/=-]+)"
_ASSIGNMENT = (
    r"(?i)(?P<name>pass(?:word|wd|phrase)|(?<=_)pass|pwd|secret|token|credentials?"
    r"|(?:api|access|secret|private|signing|encryption|auth|account|master|license)[ _-]?key)"
    r"(?:_(?:base|value|prod|live))?[\"'`*\]\\]{0,3}(?:[ \t]{0,20}(?::=|=>|[:=])| is:?(?= ))"
    r"[ \t*]{0,20}\\?[\"'`]?(?=\S{8})" + _VALUE
)
_OPTION = r"--(?:password|token|secret|api-key) +[\"']?" + _VALUE

# Where a password stands in a command or a prompt: the hints, and a pattern whose group is what leads up to it.
_PASSWORD_PLACES = (
    (
        "pass pwd secret token key",
        r"""(?i)((?:passw\w*|_pass|_pwd|secret|token|api_?key)=)(?:"[^"]*"|'[^']*'|[^\s&]+)""",
    ),
    ("--pass --token --secret --api-key", r"(--(?:password|token|secret|api-key) +)[^\s-]\S*"),
    ("password", r"(?i)(\bpassword(?: is|:) +)(?=\S*[\d!@#%])\S+"),
    ("password", r"(?i)(\bpassword +[`\"']?)(?=[a-z]*\d)(?=\d*[a-z])[a-z\d!@#%]{6,}"),
    ("curl", r"(\s(?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:)\S+"),
    ("mysql sshpass", r"(\s-p ?(?=\S*\D))\S+"),
    ("://", r"(://[^\s:/@]{0,128}:)[^\s/@]{1,256}(?=@)"),
)


class _Secret:
    """Where a secret is in a text, and a noun phrase for it."""

    def __init__(self, span: tuple[int, int], what: str) -> None:
        self.start, self.end = span
        self.what = what


def secrets_by_line(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield each secret's line, what it is, and its value without white space."""
    return _by_line(text, _find_secrets(text))


def credentials_by_line(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the same for the values that only the wider rules of `credentials` take for secrets."""
    return _by_line(text, _find_credentials(text))


def redact(text: str) -> str:
    """Replace each secret with `[redacted]`."""
    values_by_reading = {reading: _secret_values(reading) for reading in readings(text)}
    values = set().union(*values_by_reading.values())
    if not values:
        return text
    if not values <= _secret_values(text):
        # A disguised secret has no exact place in the original, so the record gets the reading that shows the most.
        text = max(values_by_reading, key=lambda reading: len("".join(values_by_reading[reading])))
    return _without(text, _find_secrets(text))


def redact_values(text: str, values: Iterable[str]) -> str:
    """Replace these of the values that `credentials_by_line` gives, wherever they stand."""
    for value in sorted(values, key=len, reverse=True):
        text = text.replace(value, _REDACTED)
    return text


def redact_captured(text: str) -> str:
    """Replace each secret, and every value that looks random but for commit hashes, UUIDs and paths.

    This is for what is recorded without anyone's asking, where a false alarm costs little.
    """
    text = redact_freely(text)
    if not randomness.may_have_one(text):
        return text
    from memfiles.notes.gate import credentials  # Most commands have no such value.

    return _without(text, _merged(_Secret(span, "") for span in credentials.private_values_in(text)))


def redact_freely(text: str) -> str:
    """Replace each secret, and whatever stands in a password's place, however weak.

    Drafts' keys are made of the result, so a change to it can bring back a draft that was rejected.
    """
    text = redact(text)
    for hints, pattern in _PASSWORD_PLACES:
        if _has_hint(text.lower(), hints):
            text = re.sub(pattern, r"\1REDACTED", text)
    return text


def _by_line(text: str, found: list[_Secret]) -> Iterator[tuple[int, str, str]]:
    line = 1
    counted = 0
    for secret in found:
        line += text.count("\n", counted, secret.start)
        counted = secret.start
        value = text[secret.start : secret.end]
        yield line, secret.what, "".join(value.split())


def _without(text: str, found: list[_Secret]) -> str:
    kept = []
    done = 0
    for secret in found:
        kept.append(text[done : secret.start])
        done = secret.end
    kept.append(text[done:])
    return _REDACTED.join(kept)


def _secret_values(text: str) -> set[str]:
    return {value for _, _, value in secrets_by_line(text)}


def _find_secrets(text: str) -> list[_Secret]:
    """Return the secrets in `text`, in order and without overlaps."""
    return _merged([*_known_keys(text), *_secrets_in_context(text)])


def _find_credentials(text: str) -> list[_Secret]:
    """Return the credentials that are no placeholders, and that no narrower rule has found."""
    from memfiles.notes.gate import credentials

    spans = [(start, end) for start, end in credentials.credentials_in(text) if not _is_placeholder(text[start:end])]
    known = {at for secret in _find_secrets(text) for at in range(secret.start, secret.end)} if spans else set()
    return _merged(_Secret(span, credentials.WHAT) for span in spans if known.isdisjoint(range(*span)))


def _merged(candidates: Iterable[_Secret]) -> list[_Secret]:
    """Return secrets in order, with those that overlap as one."""
    found: list[_Secret] = []
    # The sort is stable, so a known shape names the secret ahead of a general rule.
    for secret in sorted(candidates, key=lambda secret: secret.start):
        if found and secret.start < found[-1].end:
            found[-1].end = max(secret.end, found[-1].end)
        else:
            found.append(secret)
    return found


def _known_keys(text: str) -> Iterator[_Secret]:
    for what, hints, shape in _KEYS:
        if not _has_hint(text, hints):
            continue
        for match in re.finditer(f"{_KEY_START}(?:{shape})", text, re.ASCII):
            if _is_key(match[0]):
                yield _Secret(match.span(), what)


def _secrets_in_context(text: str) -> Iterator[_Secret]:
    rules = (
        ("a private key", "-----begin", _PRIVATE_KEY, _has_key_material),
        ("a password in a URL", "://", _URL_PASSWORD, _is_url_password),
        ("a token in a URL", "://", _URL_TOKEN, _is_token),
        ("a bearer token", "bearer", _BEARER, _is_token),
        ("HTTP credentials", "authorization", _AUTHORIZATION, _is_token),
        ("a password or secret", "pass pwd secret token key credential", _ASSIGNMENT, _is_assigned_secret),
        ("a password or secret", "--pass --token --secret --api-key", _OPTION, _is_password),
    )
    lower = text.lower()
    for what, hints, pattern, is_secret in rules:
        if not _has_hint(lower, hints):
            continue
        for match in re.finditer(pattern, text, re.ASCII):
            if is_secret(match):
                yield _Secret(match.span("value"), what)


def _has_hint(text: str, hints: str) -> bool:
    return any(hint in text for hint in hints.split())


def _is_key(value: str) -> bool:
    """Whether a string of the right shape is neither a placeholder nor a name like `sk-learn-pipeline`."""
    is_repetitive = len(set(value[-16:])) < 4
    if is_repetitive or "example" in value.lower():
        return False
    _, *pieces = re.split("[-_]", value)
    is_name = len(pieces) >= 3 and all(map(_could_be_word, pieces))
    return not is_name


def _could_be_word(piece: str) -> bool:
    return len(piece) < 6 or (len(piece) < 16 and piece.isalpha())


def _has_key_material(match: re.Match[str]) -> bool:
    return re.search("[A-Za-z0-9+/]{20}", match["body"]) is not None


def _is_token(match: re.Match[str]) -> bool:
    return _is_random(match["value"], shortest=16)


def _is_password(match: re.Match[str]) -> bool:
    return _is_random(match["value"], shortest=8)


def _is_assigned_secret(match: re.Match[str]) -> bool:
    # The names that start so are those of passwords and private keys.
    if match["name"].lower().startswith("p"):
        return _is_password(match)
    return _is_token(match) and not _is_hyphenated_name(match["value"])


def _is_hyphenated_name(value: str) -> bool:
    """Whether a value is such as `color-primary-500-a11y`: short pieces in lower case, of which several are words."""
    pieces = value.split("-")
    words = [piece for piece in pieces if len(piece) >= 4 and piece.isalpha() and _is_pronounceable(piece)]
    return value.islower() and len(words) >= 2 and all(map(_could_be_word, pieces))


def _is_url_password(match: re.Match[str]) -> bool:
    """Whether a URL's password is random, or is any but a stock one for a host on the network."""
    if _is_password(match):
        return True
    host = match["host"].lower()
    if host in _LOCAL_HOSTS or "." not in host:
        return False
    password = match["value"]
    if password == match["user"] or len(password) < 6 or len(set(password)) < 3:
        return False
    return not _is_stock_password(password) and not _is_placeholder(password)


def _is_stock_password(password: str) -> bool:
    """Whether a password is one such as `mypassword1` or `db_secret`."""
    word = password.lower().removeprefix("my").removeprefix("db")
    word = word.strip("0123456789_-").removesuffix("word")
    return word.rpartition("_")[2] in _STOCK_PASSWORDS


def _is_placeholder(value: str) -> bool:
    """Whether `value` stands in for a secret, or says where one is."""
    lower = value.lower()
    if any(word in lower for word in _PLACEHOLDERS):
        return True
    return re.match(_REFERENCE, value) is not None


def _is_random(value: str, *, shortest: int) -> bool:
    """Whether `value` is long enough, and mixes its characters more than words and numbers do."""
    value = value[:200]
    if len(value) < shortest or len(set(value)) < 6 or _is_placeholder(value):
        return False
    classes = [(char.isdigit(), char.isupper()) for char in value if char.isalnum()]
    changes = sum(one != other for one, other in pairwise(classes))
    if changes < max(4, len(classes) // 6):
        return False
    words = re.findall("[A-Z]?[a-z]{3,}|[A-Z]{4,}", value)
    pronounceable = "".join(filter(_is_pronounceable, words))
    return len(pronounceable) < 0.7 * len(classes)


def _is_pronounceable(word: str) -> bool:
    return not re.search("(?i)[^aeiouy]{5}|^[^aeiouy]+$", word)
