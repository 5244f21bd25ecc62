import os
import sys

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs links and executable bits")

HOOK = ".git/hooks/pre-commit"
# Each logs its own name and a neighbour's text, and rejects the commit while `reject` exists.
SHELL = """\
#!/usr/bin/env bash
set -eu
[[ "${BASH_SOURCE[0]}" == "$0" ]]
echo "$(basename "$0") $(cat "$(dirname "$0")/neighbour")" >> .git/log
exec test ! -e .git/reject
"""
PYTHON = f"""\
#!{sys.executable}
import os, sys
folder, name = os.path.split(sys.argv[0])
print(name, open(folder + "/neighbour").read(), file=open(".git/log", "a"))
sys.exit(os.path.exists(".git/reject"))
"""


def executable(project, file, text):
    project.write(file, text).chmod(0o755)


@pytest.mark.parametrize(("script", "linked"), [(SHELL, False), (PYTHON, False), (SHELL, True)])
def test_an_earlier_hook_runs_once_and_can_reject(bare_project, script, linked):
    project = bare_project
    executable(project, "scripts/check" if linked else HOOK, script)
    if linked:
        (project.root / HOOK).symlink_to("../../scripts/check")
    project.write(".git/hooks/neighbour", "here")
    assert [bool(project.memory.init().changes) for _ in range(3)] == [True, False, False]

    project.note("conventions/tabs", "# Use tabs.")
    project.commit()
    assert project.read(".git/log") == "pre-commit here\n"
    assert "Use tabs." in project.git("show", "HEAD:AGENTS.md")
    project.write(".git/reject", "")
    project.git("commit", "--allow-empty", "-m", "No", code=1)

    project.memory.init(remove=True)
    assert project.read(HOOK) == script
    assert (project.root / HOOK).is_symlink() == linked
    assert os.access(project.root / HOOK, os.X_OK)
    assert not (project.root / ".git/hooks.before-memfiles").exists()


def test_a_disabled_hook_stays_disabled(bare_project):
    bare_project.write(HOOK, "#!/bin/sh\nexit 1\n")
    bare_project.memory.init()
    bare_project.commit()
    bare_project.memory.init(remove=True)
    assert not os.access(bare_project.root / HOOK, os.X_OK)


def test_lines_added_to_our_hook_survive_remove(bare_project):
    bare_project.memory.init()
    bare_project.write(HOOK, bare_project.read(HOOK) + "make lint\n")
    assert not bare_project.memory.init().changes
    bare_project.memory.init(remove=True)
    assert bare_project.read(HOOK) == "#!/bin/sh\nmake lint\n"


@pytest.mark.parametrize(
    ("folder", "file"),
    [(".githooks", ".githooks/pre-commit"), ("../shared", "../shared/pre-commit"), (".husky/_", ".husky/pre-commit")],
)
def test_a_hooks_folder_that_is_not_ours_gets_instructions(bare_project, folder, file):
    bare_project.git("config", "core.hooksPath", folder)
    said = bare_project.run("init").stdout
    assert f"{file.removeprefix('..')}, " in said.partition("Add this to ")[2]
    assert "memfiles hook pre-commit" in said
    assert not (bare_project.root / folder).exists()
    assert not (bare_project.root / HOOK).exists()


def test_the_printed_lines_work_and_are_not_asked_for_twice(bare_project):
    bare_project.git("config", "core.hooksPath", ".githooks")
    (step,) = bare_project.memory.init().manual
    executable(bare_project, step.file, step.lines)
    assert bare_project.memory.init().manual == ()
    bare_project.note("conventions/tabs", "# Use tabs.")
    bare_project.commit()
    assert "Use tabs." in bare_project.git("show", "HEAD:AGENTS.md")
    assert ".githooks/pre-commit still runs memfiles" in bare_project.memory.init(remove=True).warnings[0]


def test_a_hooks_folder_that_links_into_the_work_tree_is_left_alone(bare_project):
    (bare_project.root / ".git/hooks").rename(bare_project.root / "hooks")
    (bare_project.root / ".git/hooks").symlink_to("../hooks")
    assert bare_project.memory.init().manual[0].file == "hooks/pre-commit"
    assert not (bare_project.root / HOOK).exists()


def test_a_managers_hook_is_left_alone(bare_project):
    script = '#!/bin/sh\ncall_lefthook run "pre-commit" "$@"\n'
    executable(bare_project, HOOK, script)
    assert bare_project.memory.init().manual[0].file == "lefthook.yml"
    assert bare_project.read(HOOK) == script


def test_hooks_that_are_switched_off_get_a_warning(bare_project):
    bare_project.git("config", "core.hooksPath", os.devnull)
    assert "git hooks are off" in bare_project.memory.init().warnings[0]


def test_a_broken_config_does_not_keep_the_hook_in_place(bare_project):
    bare_project.memory.init()
    bare_project.write(".memory/config.yaml", "format: 2\n")
    assert "upgrade memfiles" in bare_project.run("init", "--remove").stderr
    assert not (bare_project.root / HOOK).exists()
