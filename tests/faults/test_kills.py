"""Each command that writes several files is killed before each of its writes, and then run again."""

import re
from collections import Counter

import pytest

from memfiles.ui.cli import run
from tests.faults.harness import contents, copy_of, stopping

PRIVATE = (".git/hooks", ".git/hooks.before-memfiles", ".git/config", ".git/memfiles/notes", ".git/memfiles/drafts")
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]{8}Z")
RANDOM = re.compile(r"(?<=use-uv-)\w{5}\b|(?<=reverted-)\w{5}")
BLOCK = "# Ours\n\n<!-- memfiles:begin -->\n<!-- memfiles:end -->\n\nOur own words.\n"


def state(project):
    """Every file that matters, without what differs from one run to the next."""
    found = contents(project.root) | contents(project.root, *PRIVATE)
    return Counter(
        (RANDOM.sub("", file), RANDOM.sub("", TIME.sub("", data.decode())).replace(str(project.root), ""))
        for file, data in found.items()
    )


def two_blocks(project):
    project.write(".memory/config.yaml", "prewarm:\n  files: [.memory/PREWARM.md, AGENTS.md]\n")
    project.write("AGENTS.md", BLOCK)
    project.note("conventions/old", "Install with pip", created="2020-01-01")
    project.memory.prewarm(write=True)
    project.commit()


def add(project):
    two_blocks(project)
    return "add", "Use uv", "--supersedes", "old"


def edit(project):
    two_blocks(project)
    project.note("conventions/new", "Install with uv", created="2021-01-01")
    return "edit", "new", "--tag", "tools", "--supersedes", "old"


def import_(project):
    project.write("docs/adr/0001-mysql.md", "# 1. Use MySQL\n\n## Status\nAccepted\n\n## Decision\nWe use MySQL.\n")
    later = "# 2. Use Postgres\n\n## Status\nAccepted\n\nSupersedes [1](0001-mysql.md)\n\n## Decision\nWe move.\n"
    project.write("docs/adr/0002-postgres.md", later)
    project.write("CLAUDE.md", "# Rules\n\n- Never force-push to main.\n")
    project.commit()
    return ("import",)


def consolidate(project):
    for name in "ab":
        project.note(f"conventions/{name}", "# Store times in UTC", tags=name)
    two_blocks(project)
    return "consolidate", "--apply"


def learn(project):
    for text in ("one", "two"):
        project.write("src/a.py", f"{text} = 1\n")
        project.commit("Use uv")
    project.git("revert", "--no-commit", "HEAD")
    project.commit(
        f'Revert "Use uv"\n\nThis reverts commit {project.git("rev-parse", "HEAD")}.\n\nIt broke the deploy.'
    )
    return ("learn",)


def review(project):
    for name in ("poll-k3x9q", "wait-b7mw2", "nap-c4d5e"):
        project.write(f".git/memfiles/drafts/memories/{name}.md", f"# {name[:-6]}\n")
    return "review", "--accept", "k3x9q", "--accept", "b7mw2", "--reject", "c4d5e"


def prewarm(project):
    two_blocks(project)
    project.note("conventions/new", "Store times in UTC")
    return "prewarm", "--write"


def fix(project):
    project.write("src/a.py", "def fetch():\n    return 1\n")
    project.note("memories/a", "It retries", paths="src/a.py")
    two_blocks(project)
    project.git("mv", "src/a.py", "src/b.py")
    project.note("conventions/new", "Store times in UTC")
    project.commit()
    return "check", "--fix"


def init(project):
    (project.root / ".memory").rmdir()
    project.write(".git/hooks/pre-commit", "#!/usr/bin/perl\nexit 0;\n").chmod(0o755)
    return ("init",)


def init_beside_instructions(project):
    for file in ("AGENTS.md", "CLAUDE.md"):
        project.write(file, "Our own words.\n")
    return ("init",)


def init_remove(project):
    project.run(*init(project))
    return "init", "--remove"


def setup(project):
    project.write(".claude/settings.json", '{"model": "ours"}\n')
    return "setup", "claude"


def setup_remove(project):
    project.run(*setup(project))
    return "setup", "claude", "--remove"


COMMANDS = [add, edit, import_, consolidate, learn, review, prewarm, fix]
WIRING = [init, init_beside_instructions, init_remove, setup, setup_remove]


def stopped_runs(project, tmp_path, *command, code, signal="KILL", at="writes"):
    """Copies of the project in which the command was stopped at each step, and one in which it finished."""
    stopped = []
    while True:
        step = len(stopped)
        copy = copy_of(project, tmp_path / f"step-{step}")
        done = copy.spawn(*command, code=None, env=stopping(step, signal, at=at))
        if done.returncode == 0:
            assert len(stopped) > 1
            return stopped, copy
        assert done.returncode == code, done.stderr
        stopped.append(copy)


@pytest.mark.parametrize("prepare", COMMANDS + WIRING)
def test_a_killed_command_leaves_whole_files_and_the_next_run_finishes(project, tmp_path, prepare):
    args = prepare(project)
    stopped, finished = stopped_runs(project, tmp_path, "memfiles", *args, code=-9)
    before, after = state(project), state(finished)
    for copy in stopped:
        left = {file: text for file, text in state(copy) if not file.endswith(".memfiles-tmp")}
        assert {file for file, _ in before} & {file for file, _ in after} <= set(left), copy.root
        assert set(left.items()) <= {*before, *after}, copy.root
        assert run(["-C", str(copy.root), *args]) == 0  # In this process, which halves the time.
        assert state(copy) == after, copy.root


@pytest.mark.parametrize("paths", [(), (".memory/conventions/old.md",)], ids=["staged", "named"])
def test_a_killed_git_hook_stops_the_commit_and_the_next_one_is_whole(project, tmp_path, paths):
    two_blocks(project)
    project.memory.init()
    head = project.commit()
    project.note("conventions/old", "Install with uv")
    project.git("add", "-A")
    project.write("AGENTS.md", project.read("AGENTS.md") + "Unstaged words.\n")
    commit = ("commit", "-m", "Change", *paths)
    stopped, finished = stopped_runs(project, tmp_path, "git", *commit, code=1)
    assert "Install with uv" in finished.git("show", "HEAD:AGENTS.md")
    for copy in stopped:
        assert copy.git("rev-parse", "HEAD") == head
        assert not list((copy.root / ".git").glob("*.lock"))
        copy.git(*commit)
        assert copy.git("rev-parse", "HEAD^{tree}") == finished.git("rev-parse", "HEAD^{tree}")
        assert copy.git("status", "--porcelain") == "M AGENTS.md"
        assert state(copy) == state(finished)


def test_a_search_killed_while_it_builds_the_caches_misleads_no_other(project, tmp_path):
    project.note("a", "Deploy on friday")
    stopped, _ = stopped_runs(project, tmp_path, "memfiles", "search", "deploy", code=-9, at="caches")
    for copy in stopped:
        assert [hit.id for hit in copy.memory.search("deploy")] == ["a"]


def test_ctrl_c_ends_a_command_quietly_and_leaves_nothing_behind(project, tmp_path):
    args = add(project)
    stopped, finished = stopped_runs(project, tmp_path, "memfiles", *args, code=130, signal="INT")
    for copy in stopped:
        assert set(state(copy)) <= {*state(project), *state(finished)}


def test_ctrl_c_in_the_git_hook_stops_the_commit_quietly(project):
    prewarm(project)
    project.git("add", "-A")
    assert project.run("hook", "pre-commit", code=130, env=stopping(0, "INT")).stderr == ""


def test_ctrl_c_during_start_up_is_quiet(project):
    assert project.run("list", code=130, env=stopping(0, "INT", at="imports")).stderr.strip() == ""
