"""Every key here is put together from pieces, so that no scanner finds one in the repo."""

import random
import re
import string

import pytest

from memfiles.notes.gate.scan import redact, scan


def noise(length: int, alphabet: str = string.ascii_letters + string.digits, seed: int = 0) -> str:
    return "".join(random.Random(length + seed).choices(alphabet, k=length))


AWS = "AK" + "IA" + noise(16, string.ascii_uppercase + "234567")
GITHUB = "gh" + "p_" + noise(36)
BEGIN, END = "-----BEGIN RSA PRIVATE" + " KEY-----", "-----END RSA PRIVATE" + " KEY-----"
KEYS = [
    ("an AWS access key", AWS),
    ("a GitHub token", GITHUB),
    ("a GitHub token", "gh" + "p_" + "a1B2c3" * 6),
    ("a GitHub token", "github" + "_pat_" + noise(22) + "_" + noise(59)),
    ("a GitLab token", "gl" + "pat-" + noise(20)),
    ("a Slack token", "xo" + "xb-" + "2048113377-" + "4096551199-" + noise(24)),
    ("a Slack webhook", "hooks.slack" + ".com/services/T0A1B2C3/B0D4E5F6/" + noise(24)),
    ("a Stripe key", "sk" + "_live_" + noise(24)),
    ("an OpenAI API key", "sk" + "-" + noise(48)),
    ("an OpenAI API key", "sk" + "-proj-" + noise(80)),
    ("an Anthropic API key", "sk" + "-ant-api03-" + noise(95)),
    ("a Google API key", "AI" + "za" + noise(35)),
    ("an npm token", "np" + "m_" + noise(36)),
    ("a PyPI token", "py" + "pi-AgEIcHlwaS5vcmc" + noise(60)),
    ("a Hugging Face token", "h" + "f_" + noise(34, string.ascii_letters)),
    ("a JSON web token", "ey" + "J" + noise(17) + ".ey" + "J" + noise(40) + "." + noise(43)),
    ("a private key", f"{BEGIN}\n{noise(64)}\n{noise(65)}\nab==\n{END}"),
    ("a private key", f"{BEGIN}\\n{noise(64)}\\nabc=\\n{END}"),
    ("a private key", f"{BEGIN}\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n{noise(64)}\n{END}"),
]


@pytest.mark.parametrize(("what", "key"), KEYS, ids=[what for what, _ in KEYS])
def test_a_key_is_named_and_redacted(what, key):
    text = f"# Deploy\nUse `{key}` here."
    [threat] = scan(text)
    assert threat[:3] == ("secret", what, 2)
    assert re.fullmatch("[0-9a-f]{12}", threat.fingerprint)
    assert scan("\r\n" + key.replace("\n", "\r\n"))[0].fingerprint == threat.fingerprint
    assert redact(text) == "# Deploy\nUse `[redacted]` here."


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("postgres://app:{}@db.internal.net/app", noise(14)),
        ("mysql://app:{}@db.corp.net/app", "hunter" + "2000"),
        ("redis://:{}@localhost", noise(20)),
        ("https://{}@git.corp.net/a.git", noise(40, "0123456789abcdef")),
        ("Authorization: Bearer {}", noise(32)),
        ("Authorization: Basic {}", noise(28)),
        ("DB_PASSWORD={}", "Tr0ub4" + "dor&3"),
        ('{{"apiKey": "{}"}}', noise(32, "0123456789abcdef")),
        ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
        ("**Token:** {}", noise(24)),
        ("The password is {}.", noise(14)),
        ("login --password {} now", noise(14)),
    ],
)
def test_a_value_is_known_by_its_context(template, value):
    assert [threat.code for threat in scan(template.format(value))] == ["secret"]
    assert redact(template.format(value)) == template.format("[redacted]")


@pytest.mark.parametrize("alphabet", ["0123456789abcdef", string.ascii_letters + string.digits + "-_"])
def test_nearly_every_random_token_is_taken_for_one(alphabet):
    assert sum(bool(scan("TOKEN=" + noise(32, alphabet, seed))) for seed in range(300)) >= 297


@pytest.mark.parametrize(
    "text",
    [
        "postgres://postgres:postgres@localhost:5432/app",
        "postgres://user:password@db.example.com/app",
        "postgres://app:${DB_PASSWORD}@db.corp.net/app",
        "https://x-access-token:$GITHUB_TOKEN@github.com/a/b",
        "amqp://app:<password>@mq.corp.net",
        "ssh://git@github.com:22/a/b",
        "AK" + "IAIOSFODNN7EXAMPLE",
        "gh" + "p_" + "x" * 36,
        "sk" + "-ant-your-api-key-goes-right-here",
        "sk" + "-ant-api03-" + "x" * 40,
        "Keys start with sk-ant- or ghp_.",
        "task-" + noise(40),
        f"The file starts with {BEGIN} and is kept in the vault.",
        f"{BEGIN}\n...\n{END}",
        "Authorization: Bearer $TOKEN",
        "Authorization: Bearer YOUR_ACCESS_TOKEN_1",
        "Use bearer authentication/authorization",
        "api_key = os.environ['OPENAI_API_KEY']",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "token = base64.b64encode(raw)",
        "secret: prod/db-credentials-v2",
        "token = settings.oauth2AccessTokenV2",
        "password: changeme123",
        "The password is case-sensitive.",
        "private_key: ~/.ssh/id_ed25519",
        "PWD=/home/u1/src/a2b3",
        "bypass: " + noise(20),
        "max_tokens: 4096",
        "Fixed the token bug in " + noise(40, "0123456789abcdef"),
    ],
)
def test_what_only_looks_like_a_secret_passes(text):
    assert scan(text) == []
    assert redact(text) == text


@pytest.mark.parametrize(
    "disguised",
    [
        AWS[:6] + "\u200b" + AWS[6:],
        "Ａ" + AWS[1:],
        "А" + AWS[1:],
        "".join(chr(0xE0000 + ord(char)) for char in AWS),
        f"{AWS[:4]}**{AWS[4:]}**",
    ],
)
def test_a_disguised_key_is_found_and_redacted(disguised):
    assert scan(f"use {disguised} now") == scan(AWS)
    assert redact(f"use {disguised} now") == "use [redacted] now"


def test_redacting_keeps_the_rest_as_it_was():
    assert redact(f"café\r\n{AWS} и {GITHUB}\r\n") == "café\r\n[redacted] и [redacted]\r\n"


def test_a_key_that_two_rules_find_is_one_threat():
    assert [threat.what for threat in scan(f"GITHUB_TOKEN={GITHUB}")] == ["a GitHub token"]


def test_a_key_after_a_line_break_in_json():
    assert redact(f'"out\\n{GITHUB}"') == '"out\\n[redacted]"'
