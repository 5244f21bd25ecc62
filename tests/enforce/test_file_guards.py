"""The guards that need no pattern: in an agent, at a commit, and in `check`."""

import pytest

from tests.agent import Agent
from tests.project import Project


@pytest.fixture
def project(project):
    for file in ("migrations/001.sql", "api/schema.yaml", "api/client.ts", "src/app.py"):
        project.write(file, "old\n")
    project.commit()
    return project


def guard_findings(project, *args):
    found = project.json("check", *args, code=None)["findings"]
    return [(finding["severity"], finding["file"]) for finding in found if finding["code"] == "guard"]


@pytest.fixture
def protected(project):
    project.run("add-convention", "Merged migrations stay as they are", "--path", "migrations", "--guard-protect")
    project.commit()
    project.git("switch", "-qc", "topic")
    project.write("migrations/002.sql", "new\n")
    project.commit()
    return project


@pytest.mark.parametrize(
    ("command", "is_denied"),
    [
        ("echo x >> migrations/001.sql", True),
        ("cd migrations && cat >001.sql <<E\nx\nE", True),
        ("sed -i 's/a/b/' migrations/*.sql", True),
        ("echo x | tee -a migrations/001.sql", True),
        ("rm -rf migrations", True),
        ("git mv migrations/001.sql a.sql", True),
        ("cp src/001.sql migrations/", True),
        ("(cd src && make); rm migrations/001.sql", True),
        ("(cd migrations && ls); echo x > 001.sql", False),
        ('rm "$PWD"/migrations/{001,009}.sql', True),
        ("echo x > migrations/002.sql", False),
        ("cp migrations/001.sql /tmp/a.sql", False),
        ("sed -n 1p migrations/001.sql", False),
        ("grep '>' migrations/001.sql", False),
        ("make migrations", False),
    ],
)
def test_a_command_that_plainly_writes_a_merged_file_is_denied(protected, command, is_denied):
    assert bool(protected.memory.why(command=command)) == is_denied


def test_an_editor_is_denied_every_time_but_not_in_a_newer_file(protected):
    agent = Agent(protected)
    for _ in range(2):
        assert "stay as they are" in agent.would(
            "Edit", file_path="migrations/001.sql", old_string="old", new_string="x"
        )
    assert agent.would("Edit", file_path="migrations/002.sql", old_string="new", new_string="x") == ""


def test_a_patch_may_not_move_a_protected_file(protected):
    patch = "*** Update File: migrations/001.sql\n*** Move to: a.sql\n-old\n+new"
    assert "stay as they are" in Agent(protected, host="codex").would("apply_patch", command=patch)


def test_a_protected_file_is_only_a_warning_at_the_commit(protected):
    protected.run("init")
    protected.write("migrations/001.sql", "generated\n")
    protected.write("migrations/002.sql", "newer\n")
    assert guard_findings(protected) == [("warning", "migrations/001.sql")]
    assert "warning: migrations/001.sql: this file is protected" in protected.spawn("git", "commit", "-am", "x").stderr


def test_protecting_needs_a_path(project):
    assert "add --path" in project.run("add-convention", "Keep out", "--guard-protect", code=2).stderr


def test_a_companion_is_a_warning_and_an_error_for_the_whole_branch(project):
    project.run("add-convention", "Regenerate", "--path", "schema.yaml", "--guard-with", "client.ts", cwd="api")
    project.commit()
    project.git("switch", "-qc", "topic")
    project.write("api/schema.yaml", "new\n")
    assert guard_findings(project) == [("warning", "api/schema.yaml")]
    project.commit()
    assert guard_findings(project, "--base", "main") == [("error", "api/schema.yaml")]
    project.write("api/client.ts", "new\n")
    project.commit()
    assert guard_findings(project, "--base", "main") == []


def test_a_turn_is_sent_back_for_a_companion(project):
    project.memory.add_convention("Regenerate", paths=["api/schema.yaml"], guard_with="api/*.ts")
    first, second = Agent(project), Agent(project, "two")
    first.prompt("Go")
    first.edit("api/schema.yaml", "old", "new")
    assert "api/schema.yaml changed, and nothing that matches `api/*.ts` did" in first.stop()
    second.prompt("Go")
    second.edit("api/schema.yaml", "new", "newer")
    second.shell("python3 -c \"open('api/client.ts', 'w')\"")
    assert second.stop() == ""


@pytest.fixture
def tested(project):
    project.memory.add_convention("Test what you change", paths=["src"], guard_run="echo test")
    project.commit()
    return project


def test_a_commit_is_held_once_until_the_command_has_passed(tested):
    agent = Agent(tested)
    agent.edit("src/app.py", "old", "new")
    assert agent.would("Bash", command="echo test -v && git commit -am x") == ""
    agent.ran("echo test", error="Exit code 1")
    assert "A note says that `echo test` is run" in agent.would("Bash", command="git commit -am x && echo test")
    assert agent.would("Bash", command="git commit -am x && echo test") == ""
    agent.edit("src/app.py", "new", "newer")
    agent.ran("cd src && CI=1 echo test unit")
    assert agent.would("Bash", command="git commit -am x") == ""
    assert guard_findings(tested) == []


def test_a_turn_is_sent_back_if_the_files_changed_after_the_run(tested):
    agent = Agent(tested)
    agent.prompt("Go")
    agent.ran("echo test")
    agent.edit("src/app.py", "old", "new")
    assert "`echo test` is run after a change to src/app.py" in agent.stop()


@pytest.mark.parametrize(
    ("command", "is_owed"),
    [
        ("env echo test 1 failed | tail -1", True),
        ("env echo test 0 failed | tail -1", False),
        ("echo test; echo more >> src/app.py", True),
        ("echo more >> src/app.py; echo test", False),
    ],
)
def test_a_run_counts_if_it_comes_last_and_does_not_visibly_fail(tested, command, is_owed):
    agent = Agent(tested)
    agent.prompt("Go")
    agent.edit("src/app.py", "old", "new")
    agent.shell(command)
    assert bool(agent.would("Bash", command="git commit -am x")) == bool(agent.stop()) == is_owed


def test_a_commit_is_held_only_for_the_files_that_it_takes(tested):
    tested.write("src/app.py", "the person's\n")
    commands = ("git add api && git commit -m x", "git commit -m x api/client.ts", "git add . && git commit -m x")
    assert [bool(Agent(tested).would("Bash", command=command)) for command in commands] == [False, False, True]


def test_a_command_from_someone_elses_branch_is_not_passed_on(project, tmp_path):
    project.git("switch", "-qc", "theirs")
    project.memory.add_convention("Set up first", paths=["src"], guard_run="./setup")
    project.commit()
    project.git("switch", "-q", "main")
    project.git("clone", "-q", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    said = []
    for repo in (project, clone):
        repo.git("switch", "-q", "theirs")
        repo.write("src/app.py", "new\n")
        said.append(Agent(repo).would("Bash", command="git commit -am x"))
    assert ["./setup" in text for text in said] == [True, False]
    assert "no effect here" in clone.memory.show("set-up-first").stops


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_guard_follows_a_rename(project, is_committed):
    project.run("init")
    project.memory.add_convention("No debugger", paths=["src"], guard_code="breakpoint")
    project.commit()
    project.git("mv", "src", "lib")
    if is_committed:
        project.commit()
    agent = Agent(project)
    assert "No debugger" in agent.would("Write", file_path="lib/new.py", content="breakpoint()")
    assert agent.would("Write", file_path="api/new.py", content="breakpoint()") == ""
    project.write("lib/new.py", "breakpoint()\n")
    project.git("add", "-A")
    assert guard_findings(project) == [("error", "lib/new.py")]
    assert "No debugger" in project.spawn("git", "commit", "-m", "x", code=1).stderr


def test_writing_a_guard_says_how_often_it_would_have_fired(project):
    project.write("api/schema.yaml", "debug: 1\n")
    last = project.commit()
    said = project.memory.add_convention("Regenerate", paths=["api/schema.yaml"], guard_with="api/client.ts").delivery
    assert f"fired on 1 of the last 2 commits, most recently {last[:12]}" in said
    assert "fired on 1 of the last 2" in project.memory.add_convention("Stay quiet", guard_code="debug").delivery


def test_a_guard_lets_the_runner_of_its_fix_through(project):
    memory = project.memory
    memory.add_correction(tried="pytest", wrong_because="No deps", fix="Use `uv run pytest`", guard_command="pytest")
    memory.add_correction(tried="a", wrong_because="Drift", fix="Run `npx prisma migrate`", guard_command="prisma db")
    commands = ("uv run pytest -x", "python -m pytest", "npx prisma db push")
    assert [bool(memory.why(command=command)) for command in commands] == [False, True, True]


@pytest.mark.parametrize(
    "keys",
    [{"remind": "{a: b}"}, {"changes_with": "../a"}, {"must_run": "[a, b]"}, {"protect": "maybe"}, {"protect": "true"}],
)
def test_a_bad_key_gets_one_line_and_the_note_is_still_served(project, keys):
    project.note("conventions/odd", "Store times in UTC", **keys)
    listed = project.run("list")
    [line] = listed.stderr.splitlines()
    assert f".memory/conventions/odd.md:2: {min(keys)} has no effect: " in line
    assert "Store times in UTC" in listed.stdout
    project.memory.prewarm(write=True)
    project.run("check", code=1)
    project.commit()
    assert "notice" in project.run("check", "--strict").stdout


def test_the_new_keys_are_set_cleared_and_exported(project, tmp_path):
    options = ("--path", "src", "--guard-protect", "--guard-with", "docs", "--guard-run", "make @all", "--no-remind")
    written = project.json("add-convention", "Keep it", *options)
    keys = {"protect": True, "changes_with": "docs", "must_run": "make @all", "remind": False}
    assert {name: written[name] for name in keys} == keys
    (tmp_path / "all.json").write_text(project.run("list", "--json").stdout)
    other = Project.create(tmp_path / "other")
    other.run("init")
    [imported] = other.json("import", tmp_path / "all.json")["notes"]
    assert {name: imported[name] for name in keys} == keys
    project.run("edit", written["id"], "--no-guard-protect", "--guard-with", "", "--guard-run", "", "--remind", "")
    assert not any(name in project.read(written["file"]) for name in keys)
