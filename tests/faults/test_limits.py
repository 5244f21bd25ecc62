"""Each limit, just under and just over, with memory and CPU time capped."""

import json
import os
import subprocess
import sys

import pytest

from tests.agent import Agent
from tests.faults.harness import MEGABYTE, capped, events, said
from tests.learn import hosts

FOREVER = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"


def padded(text, size):
    return (text + "Plain words on the deploy.\n" * (size // 27 + 1))[:size]


def header(size):
    return f"---\nother: {'x' * (size - len('other: ') - 1)}\n---\n# Zebra\n"


def nested(levels):
    return f"---\nother: {'[' * (levels - 1)}{']' * (levels - 1)}\n---\n# Zebra\n"


def aliases(levels):
    rows = "".join(f"k{at + 1}: &k{at + 1} [{f'*k{at}, ' * 9}]\n" for at in range(levels))
    return f"---\nk0: &k0 x\n{rows}---\n# Zebra\n"


@pytest.mark.parametrize(
    ("under", "over", "cause"),
    [
        (padded("# Zebra\n", MEGABYTE), [padded("# Zebra\n", MEGABYTE + 1)], "over 1 MB"),
        (header(64 * 1024 - 16), [header(64 * 1024 + 16)], "over 64 KB"),
        (nested(20), [nested(21), nested(30_000)], "20 levels"),
        ("---\nother: a & b * c\n---\n# Zebra\n", [aliases(1), aliases(30)], "alias"),
    ],
    ids=["note", "front matter", "depth", "aliases"],
)
def test_a_note_over_a_limit_is_skipped_by_name(project, under, over, cause):
    project.write(".memory/under.md", under)
    for number, text in enumerate(over):
        project.write(f".memory/over-{number}.md", text)
    found = json.loads(capped(project, "search", "zebra", "--json").stdout)
    assert [note["id"] for note in found["notes"]] == ["under"]
    assert [f"over-{at}.md" in line and cause in line for at, line in enumerate(found["warnings"])] == [True] * len(
        over
    )


def test_a_note_larger_than_memory_is_never_read_whole(project):
    project.note("a", "Deploy the zebra")
    project.commit()
    os.truncate(project.write(".memory/huge.md", "# Huge\n"), 150 * MEGABYTE)
    assert "over 1 MB" in capped(project, "list", megabytes=140).stderr
    project.git("-c", "core.compression=1", "add", "-A")
    assert "over 1 MB" in capped(project, "hook", "pre-commit", code=1, megabytes=140).stderr
    assert "over 1 MB" in capped(project, "check", "--staged", code=1, megabytes=140).stdout


def test_a_body_over_the_limit_is_refused(project):
    assert "over 1 MB" in capped(project, "add", "Zebra", "--body", "-", stdin=padded("", MEGABYTE), code=1).stderr
    assert project.memory.list() == []


def test_a_long_query_is_refused_and_a_hook_uses_what_fits(project):
    project.note("a", "Deploy the zebra on friday")
    query = "zebra " + " ".join(f"w{number}" for number in range(3000))
    assert "friday" in capped(project, "search", query[:10_000]).stdout
    assert "10,000" in capped(project, "search", query[:10_001], code=1).stderr
    payload = Agent(project).payload("UserPromptSubmit", prompt="When do we deploy the zebra? " * 300_000)
    assert "friday" in said(capped(project, "hook", "claude", stdin=payload))


def test_an_imported_file_may_have_fifty_megabytes(project):
    row = json.dumps({"type": "convention", "content": "Never force-push to main"}) + "\n"
    file = ".mulch/expertise/git.jsonl"
    project.write(file, row + (" " * 1023 + "\n") * (50 * 1024 - 1) + " " * (1024 - len(row)))
    assert "force-push" in capped(project, "import", file, "--json", megabytes=600, seconds=30).stdout
    os.truncate(project.root / file, 50 * MEGABYTE + 1)
    assert "50 MB" in capped(project, "import", file, code=1).stderr


def test_a_slow_guard_allows_the_command_and_the_next_guard_still_counts(project):
    project.note("conventions/a-slow", "Mind the letters", guard="{command: '(a+)+$'}")
    project.note("conventions/b-quick", "Use uv", guard="{command: pip install}")
    slow = events(project, "", command="a" * 60 + "!")[2]
    assert "deny" not in said(capped(project, "hook", "claude", stdin=slow))
    assert "a-slow" in project.read(".git/memfiles/hook-failures.log")
    assert "Use uv" in said(capped(project, "hook", "claude", stdin=slow.replace("!", "! && pip install x")))


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("live", FOREVER),
        ("live", "{{ ('x' * 2000000000) | length }}"),
        ("live", "{% macro deeper() %}{{ deeper() }}{% endmacro %}{{ deeper() }}"),
        # These keep to the limits for any one note.
        ("line", "{% for a in range(99999) %}{% for b in range(100) %}{% endfor %}{% endfor %}{{ title }}"),
        ("line", "{{ title }} {{ 'word ' * 40000 }}"),
    ],
    ids=["loop", "memory", "recursion", "slow lines", "long lines"],
)
def test_a_greedy_template_is_named_and_the_shipped_one_serves(project, name, source):
    for number in range(150):
        project.note(f"conventions/r{number}", f"Rule {number}")
    project.write(f".memory/templates/{name}.md.j2", source)
    done = capped(project, "prewarm", megabytes=600)
    assert "Rule 1" in done.stdout
    assert [f"{name}.md.j2" in line for line in done.stderr.splitlines()] == [True], done.stderr


def test_a_looping_template_ends_with_nobody_there_to_end_it():
    request = json.dumps([FOREVER, {}]) + "\n"
    command = [sys.executable, "-P", "-m", "memfiles.push.jinja"]
    assert subprocess.run(command, input=request, text=True, capture_output=True, timeout=60).returncode < 0


def test_a_transcript_larger_than_memory_is_learnt_from(project, tmp_path):
    lesson = hosts.refused(
        "pip install requests", "No, never use pip here. Use `uv add` instead, as pip skips the lock."
    )
    path = hosts.write(tmp_path / "session.jsonl", "claude", project.root, hosts.person("Add requests"), lesson)
    rows = path.read_bytes().splitlines(keepends=True)
    with path.open("wb") as file:
        file.writelines(rows[:2])
        file.seek(250 * MEGABYTE)
        file.writelines([b"\n", *rows[2:]])
    assert "uv add" in capped(project, "learn", str(path), "--json", megabytes=200).stdout
