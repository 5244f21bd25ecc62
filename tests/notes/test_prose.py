import pytest

from memfiles.notes.prose import cut, sentences, statements, word_count


@pytest.mark.parametrize(
    "expected",
    [
        ["Use v1.2, e.g. in a.py.", "reapRun does the rest!"],
        ["Run `make. all` (it is slow. Wait) first.", "Then git add . and commit."],
        ["先运行迁移。", "然后部署。"],
        ['Say "done."', "It replaces 'a[i]!' with b."],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_what_a_colon_introduces_stays_with_it():
    text = "Be careful. **Never:**\n\n- Force push.\n- Hardcode\n  secrets\n\nRun:\n```sh\nmake test\n```\n## Next\nNo."
    assert statements(text) == ["Be careful.", "**Never:** Force push; Hardcode secrets", "Run: `make test`"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Never deploy today", "Never deploy today"),
        ("Never deploy on a Friday evening", "Never deploy on a …"),
        ("API 的响应必须在三十秒之内返回，否则网关会断开连接", "API 的响应必须在三十秒之内返回，否则 …"),
    ],
)
def test_a_long_text_is_cut_at_a_word_unless_little_would_be_left(text, expected):
    assert cut(text, 20) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `make lint` first", 4),
        ("dry-run-flag", 1),
        ("Tests — ✅ fast", 2),
        ("不要提交密钥", 3),
        ("API 响应", 2),
        ("", 0),
    ],
)
def test_words_are_counted_without_signs_and_in_scripts_without_spaces(text, expected):
    assert word_count(text) == expected
