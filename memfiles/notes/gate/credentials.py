"""Random values that their surroundings give away as credentials: a name near them, a command's flag, or a login.

`secrets` has the narrower rules, for which a stored note is withheld. One that only these flag is served redacted.
"""

import re
from collections.abc import Iterator

from memfiles.notes.gate import randomness

WHAT = "a random value beside a name for a credential"

# A shorter value may be a code or an abbreviation, and takes more to give it away.
_SURE_LENGTH = 16
_SHORTEST_IN_ONE_CASE = 14
_CHARACTERS_BEFORE = 80
_CHARACTERS_AFTER = 50
_MOST_WORDS_BETWEEN = 5

# These are matched against lower-case words with a space between them.
_PASSWORD = (
    r"\w*(?:passw(?:or)?[dt]|passphrase|passcode|credential|pwd?)s?|(?!by|com|sur|tres)\w*pass|creds?|identified|login"
    r"|log in|sudo|unlock|keystore|contrase|mot de passe|senha|wachtwoord|add ?user|connect(?:ion)?|dbname|\w+admin"
)
_NAME = (
    rf"\b(?:{_PASSWORD}|secret id|\w*(?:secret|token)s?|(?!mon|hot|tur)\w*keys?|authorization(?: \w+$)?|bearer|cookie"
    r"|(?:master)?auth(?:enticat\w+)?|\w*sess(?:ion)?(?:id)?|sig(?:nature)?|salt|pepper|pat|jwt|dsn|psk|hmac|t?otp"
    r"|licen[cs]e|webhooks?|hooks(?= \w+ com)|(?:recovery|backup|access) codes?|fa seed|cipher)\b"
)
# Keys and tokens that open nothing.
_HARMLESS_KIND = (
    r"\b(?:cache(?: \w+){0,2}|primary|foreign|public|pub|publishable|partition|sort|idempotency|dedupe?|object|s3|row"
    r"|host|site|gpg|pgp|design|colou?r|page|next|continuation|translation|i18n|lookup|lock|shard|flag|li"
    r"|message|action|public key) $"
)
# The end of the words that introduce an identifier.
_IDENTIFIER = (
    r"\b(?:commits?|sha\d*|md5|hash|digest|checksum|fingerprint|thumbprint|rev|revision|ref|head|base|merged?|revert\w*"
    r"|(?<!secret )ids?|kid|uuid|guid|arn|etag|integrity|version|build|migration|trace|request|image|nonce|public"
    r"|event|span|address|instance|h1|ssh rsa|ed25519)(?: (?:is|was|of|it|to|at|as))*$"
)
# A line with a label of its own has nothing to do with the names above it.
_LABEL = r"\s*(?!value|default|data)[a-z_]+: "
_GIVING = ("is", "was", "to", "as", "be", "now", "value", "by", "s")
_FLAG = r"""(?:\s-[pPaAXwk][ =]?|\s(?:-[uUa]|--(?:proxy-)?user|--auth)[ =]?["']?[^\s:%]{0,60}[:%])["']?$"""


def credentials_in(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each credential starts and ends. They may overlap."""
    for start, end in randomness.random_values(text, randomness.LIKELY_RANDOM):
        if _Value(text, start, end).is_credential():
            yield start, end


def private_values_in(text: str) -> Iterator[tuple[int, int]]:
    """Yield where there is a credential, or any other random value but a commit's hash or a UUID."""
    for start, end in randomness.random_values(text, randomness.LIKELY_RANDOM):
        if not _Value(text, start, end).is_plain_identifier():
            yield start, end
    # One random value in a hundred looks much like a name.
    for start, end in randomness.random_values(text, randomness.PERHAPS_RANDOM):
        if _Value(text, start, end).is_credential():
            yield start, end


class _Value:
    """A random value, and the text around it."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self._text = text[start:end]
        self._before = text[max(start - _CHARACTERS_BEFORE, 0) : start]
        self._after = re.split(r"[.!?,;]\s|\n", text[end : end + _CHARACTERS_AFTER])[0]
        own_line = self._before.rpartition("\n")[2]
        if re.match(_LABEL, own_line):
            self._before = own_line
        # The words in such as `procedure-8a8abb91f7` don't count.
        self._is_long = len(re.sub(r"(?<![^-_])[a-z]+[-_]", "", self._text)) >= _SURE_LENGTH
        self._is_mixed = not self._text.islower() and not self._text.isupper()
        self._may_be_hash = randomness.is_hex(self._text) and (len(self._text) in (40, 64) or not self._is_long)
        self._may_be_identifier = self._may_be_hash or randomness.is_uuid(self._text)

    def is_plain_identifier(self) -> bool:
        """Whether it is a short code, a UUID, or has a hash's form, and nothing near it suggests anything else."""
        if len(self._text) < _SHORTEST_IN_ONE_CASE and not self._is_mixed:
            return True
        words = _words(self._before)
        if not self._may_be_identifier or re.search(_IDENTIFIER, words):
            return self._may_be_identifier
        is_a_variables = self._may_be_hash and re.search(r"""\w=["']?$""", self._before)
        is_told_after_a_name = re.search(_NAME, words) and words.endswith((" is", " was"))
        is_near_secret = re.search(r"secret|passw", f"{words} {_words(self._after)}") or self._is_in_passwords_place()
        is_for_git = re.search(r"\bgit\b", words)
        return not (is_a_variables or is_told_after_a_name or (is_near_secret and not is_for_git))

    def is_credential(self) -> bool:
        # The id in a document's address is no credential, whatever the document is about.
        address = re.search(r"://\S*/$", self._before)
        words = _words(address[0] if address else self._before)
        is_part_of_name = self._before.endswith(":") and self._after.startswith(":")  # As in `user:ID:prefs`.
        if is_part_of_name or re.search(_IDENTIFIER, words):
            return False
        if self._before.endswith("://") and re.match(r"(?::\S*)?@", self._after) and "sentry" not in self._after:
            return True
        names = list(re.finditer(_NAME, words))
        if names and re.search(_HARMLESS_KIND, words[: names[-1].start()]):
            return False
        if names and self._is_given(words[names[-1].end() :].split()):
            return self._is_long or self._is_mixed or bool(re.fullmatch(_PASSWORD, names[-1][0]))
        if self._may_be_identifier or not (self._is_long or self._is_mixed):
            return False
        if self._is_in_passwords_place() or "secret_" in self._text:
            return True
        after = "" if address else _words(self._after)
        if re.search(rf"\b(?:{_PASSWORD})\b", f"{words} {after}"):
            return True
        is_named_after = after.startswith(("as ", "is ", "for ", "in ")) and re.search(_NAME, after)
        return self._is_long and bool(names or is_named_after)

    def _is_given(self, words_between: list[str]) -> bool:
        """Whether it plainly belongs to the name before it, as in "the key for staging is …"."""
        if not words_between:
            return not self._before.rstrip().endswith(".")
        last_clause = re.split(r"[,(]|\. ", self._before)[-1]
        if len(words_between) > _MOST_WORDS_BETWEEN or not re.search(_NAME, _words(last_clause)):
            return False
        if re.search(r"""[:=>|]\s*b?["'`]?$""", last_clause):
            return True
        # In "the token fix is …", the value is not the token.
        return words_between[-1] in _GIVING and words_between[0] in (*_GIVING, "for", "of", "on", "in", "at")

    def _is_in_passwords_place(self) -> bool:
        """Whether it follows a flag such as `-p` or `-u USER:`, or stands between a user and a host."""
        is_after_user = re.search(r"""(?:^|[\s"'(])[a-z][\w.-]*:$""", self._before) and self._is_mixed
        is_in_login = is_after_user or (re.search(r"\w[:/]$", self._before) and self._after.startswith("@"))
        return bool(is_in_login or self._text.startswith("-p") or re.search(_FLAG, self._before))


def _words(text: str) -> str:
    """Return a text as lower-case words, with those of `apiKey` and `API_KEY` apart."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])", text)).lower()
