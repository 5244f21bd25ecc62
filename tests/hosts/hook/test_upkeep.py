"""Nothing in the git directory grows for ever, and what a person typed reaches the disk."""

import os
import subprocess

import pytest

from memfiles.hosts.hook.refresh import refresh_caches
from memfiles.push import sessions
from memfiles.push.journal import Journal
from memfiles.repo import state
from memfiles.repo.location import Repo
from memfiles.store.store import Store
from tests.agent import Agent
from tests.project import Project


def names_below(project):
    private = project.root / ".git/memfiles"
    return {str(path.relative_to(private)) for path in private.rglob("*")}


def test_a_removed_worktrees_caches_and_records_go_but_its_session_leaves_a_note(project, tmp_path):
    Agent(project).start()
    before = names_below(project)
    project.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Project(tmp_path / "tree")
    Agent(tree, "two").start()
    tree.run("session", "note", "The cache is cold on Mondays")
    assert any("tree" in name for name in names_below(project))
    project.git("worktree", "remove", tree.root)
    Agent(project).start()
    assert [name for name in names_below(project) - before if not name.startswith("notes")] == []
    [note] = project.memory.list(kind=["session"])
    assert "cold on Mondays" in note.body


def test_old_sessions_records_and_automatic_notes_go_and_written_ones_stay(project):
    store = Store(Repo.find(str(project.root)))
    running = Journal(store.repo, "running")
    running.append("start", host=os.getpid())
    for number in range(60):
        journal = Journal(store.repo, f"s{number}")
        journal.append("edit", at=f"2026-01-01T10:{number:02}:00Z", files=[f"file{number}.py"])
        if number == 0:
            journal.append("note", text="The cache is cold on Mondays")
        file = sessions.leave_note(store, journal)
        if number == 1:
            project.write(file, project.read(file) + "Edited by hand.\n")
    sessions.drop_old_records(store.repo, Journal(store.repo, "new"))
    journals = {path.stem for path in project.root.glob(".git/memfiles/sessions/.main/*.jsonl")}
    assert len(journals) == 21 and {"running", "s59"} <= journals
    bodies = [note.body for note in project.memory.list(kind=["session"])]
    assert len(bodies) == 52
    assert all(any(text in body for body in bodies) for text in ("Mondays", "by hand", "file59.py"))


def test_results_for_old_versions_of_notes_are_dropped(project):
    for version in range(80):
        project.note("memories/long", f"Version {version}\n\n" + "word" * 2500)
        project.memory.list()
    [results] = project.root.glob(".git/memfiles/cache/*/results.sqlite")
    grown = results.stat().st_size
    refresh_caches(Store(Repo.find(str(project.root))))
    assert results.stat().st_size < grown / 2
    assert project.memory.show("long").title == "Version 79"


def test_sessions_that_end_while_learn_runs_start_no_other(project):
    repo = Repo.find(str(project.root))
    agents = [Agent(project, f"s{number}") for number in range(6)]
    for agent in agents:
        agent.prompt("Fix the rounding of totals")
    assert state.claim(repo, "learn")
    hooks = [subprocess.Popen(["memfiles", "hook", "claude"], stdin=subprocess.PIPE) for _ in agents]
    for agent, hook in zip(agents, hooks, strict=True):
        hook.communicate(agent.payload("SessionEnd").encode())
    project.settle()
    assert not list(project.root.glob(".git/memfiles/cache/*/learned"))
    project.run("learn")
    agents[0].end()
    assert state.claim(repo, "learn")


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs /proc")
def test_what_a_person_typed_is_synced_with_its_folder_and_no_cache_is(project, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.readlink(f"/proc/self/fd/{descriptor}")))
    project.memory.add("Queue jobs in Postgres", kind="decision")
    project.memory.session_start("Fix the totals", id="mine")
    names = [os.path.relpath(path, project.root) for path in synced]
    assert names[:3:2] == [".memory", ".memory/decisions"] and names[1].startswith(".memory/decisions/.")
    assert ".git/memfiles/sessions/.main/mine.jsonl" in names
    assert not any("cache" in name for name in names)
