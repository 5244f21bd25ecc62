import os
import shlex
import subprocess
import sys

import pytest

import memfiles
from memfiles.ui.cli import GROUPS, cli
from tests.project import Project


def test_help_groups_the_commands_each_with_an_example_that_parses(project):
    text = project.run("--help").stdout
    for group, names in GROUPS.items():
        assert f"\n{group}:\n" in text
        for name in names:
            command = cli.get_command(None, name)
            assert command.example in text
            assert shlex.split(command.example)[1] == name
            command.make_context(name, shlex.split(command.example)[2:])


def test_refusals_are_json_when_json_was_asked_for(bare_project, tmp_path):
    assert bare_project.json("list", code=1)["error"]["code"] == "no_store"
    assert bare_project.json("list", "--kind", "x", code=2)["error"]["code"] == "usage"
    assert Project(tmp_path).json("list", code=1)["error"]["code"] == "no_repo"
    assert "did you mean search?" in bare_project.run("serach", code=2).stderr


def test_directory_option_goes_before_or_after_the_command(project, tmp_path):
    (project.root / "src").mkdir()
    outside = Project(tmp_path)
    assert outside.json("-C", "project/src", "add", "T", "--path", "a.py")["paths"] == ["src/a.py"]
    assert len(outside.json("list", "-C", "project")["notes"]) == 1


def test_streams_are_utf8_and_plain_in_a_pipe(project):
    env = {"LC_ALL": "C", "PYTHONIOENCODING": "cp1252"}
    project.run("add", "数据库 zażółć", "--body", "-", stdin="Миграция", env=env)
    text = project.run("search", "数据库", env=env).stdout
    assert text.startswith("数据库 zażółć\n  Миграция\n")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_is_asked_for_what_is_missing_and_gets_highlights(project):
    def on_terminal(*args, typed=b""):
        ours, theirs = os.openpty()
        os.write(ours, typed)
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        subprocess.run(["memfiles", *args], cwd=project.root, env=os.environ | {"TERM": "xterm"}, check=True, **streams)
        shown = os.read(ours, 10_000).decode()
        os.close(ours), os.close(theirs)
        return shown

    assert "Why was that wrong?" in on_terminal("add-correction", "--tried", "Sleeping", typed=b"Flaky\nPoll it\n")
    assert "\x1b[33m\x1b[1mPoll\x1b[0m it" in on_terminal("search", "polling")


def test_the_shell_completes_commands_and_ids(project):
    project.note("use-tabs", "Tabs")

    def complete(words):
        env = {"_MEMFILES_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return project.run(env=env).stdout.split()

    assert complete("memfiles ret") == ["plain,retire"]
    assert complete("memfiles show use") == ["plain,use-tabs"]


@pytest.mark.parametrize(
    ("args", "unneeded"),
    [
        (["prewarm"], {"yaml", "jinja2", "whoosh", "git", "markdown_it"}),
        (["search", "tabs"], {"yaml", "jinja2", "git", "markdown_it", "whoosh.writing"}),
        (["add-convention", "Use spaces"], {"git", "markdown_it"}),
    ],
)
def test_a_warm_command_loads_only_what_it_needs(project, args, unneeded):
    project.write(".memory/config.yaml", "format: 1")
    project.note("conventions/tabs", "Use tabs")
    project.run(*args)
    assert unneeded.isdisjoint(project.imports(*args))


def test_every_export_can_be_imported():
    assert [getattr(memfiles, name).__name__ for name in memfiles.__all__] == memfiles.__all__
