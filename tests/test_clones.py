"""Sparse and partial clones, submodules, another owner's repo, and files that git ignores."""

import os
import shlex
import shutil
import subprocess

import pytest

from tests.agent import Agent
from tests.project import Project


@pytest.fixture
def origin(bare_project):
    bare_project.write("src/app.py", "def load_settings():\n    pass\n")
    bare_project.run("init")
    bare_project.note("conventions/settings", "Read settings with `load_settings()`", paths="src")
    bare_project.commit()
    bare_project.git("config", "uploadpack.allowFilter", "true")
    return bare_project


def clone_of(origin, *options):
    origin.git("clone", "-q", *options, f"file://{origin.root}", origin.root.parent / "clone")
    return Project(origin.root.parent / "clone")


@pytest.mark.parametrize("args", [["init"], ["setup", "claude"], ["prewarm", "--write"], ["search", "settings"]])
def test_a_sparse_clone_without_the_store_is_told_to_widen(origin, args):
    clone = clone_of(origin, "--sparse")
    advice = clone.run(*args, code=1).stderr.split("`")[1]
    assert clone.git("status", "--porcelain") == ""
    assert advice == "git sparse-checkout add .memory"
    clone.spawn(*advice.split())
    clone.run(*args)
    assert clone.git("status", "--porcelain", "--", ".memory", "AGENTS.md") == ""


def test_a_blocks_file_that_the_checkout_leaves_out_is_not_replaced(origin):
    clone = clone_of(origin)
    clone.git("sparse-checkout", "set", "--no-cone", "/.memory")
    for args in (["init"], ["prewarm", "--write"]):
        assert "leaves out" in clone.run(*args, code=1).stderr
    assert not (clone.root / "AGENTS.md").exists()


def fetches(clone):
    return len(list(clone.root.glob(".git/objects/pack/*.promisor")))


def test_in_a_blobless_clone_no_hook_fetches_and_check_asks_once(origin):
    for version in range(2):
        for number in range(30):
            origin.write(f"src/m{number}.py", f"value = {version}, {number}\n")
        if version:
            origin.write("src/app.py", "def other():\n    pass\n")
        origin.note("conventions/settings", "Always read settings with `load_settings()`", paths="src")
        origin.commit()
    clone = clone_of(origin, "--filter=blob:none")
    before = fetches(clone)
    agent = Agent(clone)
    assert "load_settings" in agent.start() + agent.read("src/app.py")
    clone.spawn("python", "-m", "memfiles.hosts.hook.refresh", env={"MEMFILES_NO_DOWNLOAD": "1"})
    clone.run("why", "src/app.py")
    assert fetches(clone) == before
    assert "load_settings" in clone.run("check", code=None).stdout
    assert before < fetches(clone) < before + 6


def test_a_submodule_with_no_store_has_the_outer_one_until_init(origin, tmp_path):
    library = Project.create(tmp_path / "library")
    library.write("lib.py", "")
    library.commit()
    origin.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "src/library")
    inner = Project(origin.root / "src/library")
    assert "load_settings" in inner.run("search", "settings").stdout
    assert "load_settings" in inner.run("why", "lib.py").stdout
    assert [note.id for note in inner.memory.list()] == ["settings"]
    inner.memory.init()
    assert inner.json("list")["notes"] == []


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid(), reason="needs root")
def test_what_root_makes_in_another_users_repo_is_theirs(origin):
    origin.git("config", "--global", "safe.directory", "*")
    shutil.rmtree(origin.root / ".git/memfiles")
    origin.spawn("chown", "-R", "1234:1234", ".")
    agent = Agent(origin)
    agent.start()
    assert "load_settings" in agent.read("src/app.py")
    origin.spawn("memfiles", "add", "Mine", "--kind", "decision")
    assert origin.spawn("find", ".", "-user", "root").stdout == ""


def test_the_git_add_that_init_prints_works_beside_an_ignored_claude_md(bare_project):
    bare_project.write(".gitignore", "CLAUDE.md\n")
    bare_project.write("CLAUDE.md", "My own.\n")
    [line] = [line for line in bare_project.run("init").stdout.splitlines() if "git add" in line]
    bare_project.spawn(*shlex.split(line.partition("&&")[0]))
    bare_project.git("commit", "-m", "Wire")
    assert "memfiles:begin" in bare_project.git("show", "HEAD:AGENTS.md")
    assert bare_project.read("CLAUDE.md") == "My own.\n\n@.memory/PREWARM.md\n"


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
def test_a_hook_gives_up_in_silence_when_git_hangs(origin, tmp_path):
    agent = Agent(origin)
    agent.prompt("Fix the settings of the app")
    slow_git = tmp_path / "bin/git"
    slow_git.parent.mkdir()
    slow_git.write_text(f"#!/bin/sh\necho $$ > {tmp_path}/pid\nexec sleep 600\n")
    slow_git.chmod(0o755)
    path = {"PATH": f"{slow_git.parent}{os.pathsep}{os.environ['PATH']}"}
    assert origin.run("hook", "claude", stdin=agent.payload("SessionEnd"), env=path).stdout == ""
    assert "TimeoutError" in origin.read(".git/memfiles/hook-failures.log")
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


def test_a_hook_gives_up_in_silence_whatever_it_waits_for(origin):
    with subprocess.Popen(["memfiles", "hook", "claude"], cwd=origin.root, stdin=subprocess.PIPE) as hook:
        assert hook.wait(timeout=120) == 0
    assert "gave up" in origin.read(".git/memfiles/hook-failures.log")
