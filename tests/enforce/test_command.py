import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memfiles.enforce.command import violations
from memfiles.enforce.guard import Guard
from memfiles.repo import programs


def stops(pattern, script):
    guard = Guard(
        id="a", short_id="a", file="a", paths=[], code=None, command=pattern, reason="", starts=None, ends=None
    )
    return violations([guard], programs.invocations(script))[0] == [guard]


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
        "2>/dev/null pip install y",
        "> log pip install y",
        "sudo --user bob pip install y",
        "echo $((1<<2))\npip install y",
        "((n = 1 << 2))\npip install y",
        "echo $'it\\'s'; pip install y",
        "names=(a $(pip install y))",
        "python3.12 -m pip install y",
        "uv run --with z pip3 install y",
        "docker compose -f a.yml exec -u root web pip --proxy z install y",
        "find . -name '*.whl' -exec pip install {} +",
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
        "cmd=(pip install x)",
        "git commit -m $'it\\'s wrong to; pip install x'",
        "python -c 'pip install x'",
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
        ("prisma db push", "pnpm exec prisma db push", True),
        ("prisma db push", "pnpm --filter api prisma db push", True),
        ("prisma db push", "npx -y prisma@latest db push", True),
        ("git push --force", "git -C api push --force", True),
        ("git push", "git --no-pager stash push", False),
        ("kubectl delete", "kubectl -n shop delete pod a", True),
        ("git commit.*--no-verify", 'git commit -m "why --no-verify is banned"', False),
        ("git commit.*--no-verify", 'git commit -m "why" --no-verify', True),
        ("git commit.*WIP", 'git commit -m "WIP on login"', True),
        ("psql.*DROP TABLE", 'psql -c "DROP TABLE a"', True),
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
    assert all(command.words for command in programs.invocations(script))
