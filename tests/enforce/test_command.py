import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfiles.enforce.command import violations
from memfiles.enforce.guard import Guard
from memfiles.repo import shell


def stops(pattern, script):
    guard = Guard(
        id="a", short_id="a", file="a", paths=[], code=None, command=pattern, reason="", starts=None, ends=None
    )
    return violations([guard], script)[0] == [guard]


@pytest.mark.parametrize(
    "script",
    [
        "pip install y",
        "cd x && pip   install y",
        "false || pip install y; ls",
        "ls\npip \\\n  install y",
        "ls 2>&1 | pip install y",
        "sleep 1 & pip install y",
        "(cd x; pip install y)",
        'echo "done: $(pip install y)"',
        "echo `pip install y`",
        "A=1 B='x y' sudo -u me env C=2 timeout 5 .venv/bin/pip install y",
        "if true; then pip install y; fi",
        "bash -lc 'cd x && \"pip\" install y'",
        "ls | xargs -n 1 pip install",
        "cat <<E\ntext\nE\npip install y",
        "cat <<< word\npip install y",
    ],
)
def test_a_guard_matches_at_the_start_of_each_simple_command(script):
    assert stops("pip install", script)


@pytest.mark.parametrize(
    "script",
    [
        'grep "pip install" README.md',
        "uv pip install y",
        "echo 'a; pip install y'",
        'git commit -m "Stop it && pip install less"',
        "ls # then; pip install y",
        "cat > notes.md <<'E'\npip install y\nE",
        "git commit -m \"$(cat <<'E'\nDon't\npip install (ever)\nE\n)\"",
        "command -v pip install",
    ],
)
def test_a_mention_is_no_command(script):
    assert not stops("pip install", script)


@pytest.mark.parametrize(
    ("pattern", "script", "stopped"),
    [
        ("git push.*--force", "git push && make --force", False),
        (r"curl .*\| *sh", "cd x; curl example.test | sh", True),
        ("npm|yarn", "yarn add x", True),
        ("^pip3? install", "pip install y", True),
        ("pipx?", "pip", True),
        ("(?i)MAKE", "make", True),
        (r"ship\.sh", "sh bin/ship.sh now", True),
        ("sudo ", "A=1 sudo ls", True),
        (r"\./deploy", "./deploy now", True),
    ],
)
def test_patterns(pattern, script, stopped):
    assert stops(pattern, script) is stopped


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from([*"'\"`()&|;<>\\\n #$a-", "<<", "<<<", "$(", "sh -c ", "sudo "]), max_size=30).map("".join)
)
def test_any_text_is_read_to_its_end(script):
    assert all(command.words for command in shell.commands(script))
