"""The hook index and the rendered lines give what the store would give."""

import random
import shutil
import time

import pytest

from tests.agent import Agent

PATTERNS = ["src", "src/api", "src/api/a.py", "src/**/*.py", "*.py", "docs", "src/{api,ui}"]
FILES = ["src/api/a.py", "src/ui/b.ts", "docs/c.md", "d.py"]


def settled(project):
    time.sleep(0.1)  # The index trusts no folder that changed within a tick.
    Agent(project, "first").read(FILES[0])


def from_rendered_lines(project, session, file):
    event = Agent(project, session).payload("PostToolUse", tool_name="Read", tool_input={"file_path": file})
    return "memfiles.store.store" not in project.imports("hook", "claude", stdin=event)


@pytest.mark.parametrize("seed", range(3))
def test_the_rendered_lines_and_the_store_agree(project, seed):
    chance = random.Random(seed)
    for file in FILES:
        project.write(file, "")
    for number in range(chance.choice([5, 20, 45])):
        text = f"# Rule {number}\n\n" + "Keep this in mind at all times. " * chance.randrange(9)
        paths = ", ".join(
            f"'{path}'" for path in ["src", *chance.sample(PATTERNS, 2)][number > 0 : chance.randint(2, 3)]
        )
        kind = chance.choice(["conventions", "corrections", "decisions", "skills"])
        project.note(f"{kind}/n{number}", text, paths=f"[{paths}]", created=f"2026-01-{chance.randint(1, 9):02}")
    project.commit()
    project.git("switch", "-qc", "work")
    project.note("corrections/new", "Not reviewed yet", paths="src")
    settled(project)
    assert from_rendered_lines(project, "probe", FILES[0])

    def session(name, before):
        agent = Agent(project, name)
        steps = [lambda: agent.ran(f"cat {FILES[1]} {FILES[2]}"), *(lambda f=f: agent.read(f) for f in FILES)]
        return [before() or step() for step in steps]

    quick = session("quick", lambda: None)
    assert "(unreviewed)" in quick[0]
    assert session("slow", lambda: shutil.rmtree(project.root / ".git/memfiles/cache")) == quick


def test_a_commit_or_a_new_note_outdates_the_rendered_lines(project):
    project.write(FILES[0], "def fetch_user(): ...\n")
    project.note("conventions/a", "Call `fetch_user` first", paths="src")
    project.commit()
    settled(project)
    project.write(FILES[0], "def other(): ...\n")
    project.commit()
    assert "may be out of date" in Agent(project, "two").read(FILES[0])
    project.note("conventions/b", "A second rule", paths="src")
    assert "A second rule" in Agent(project, "three").read(FILES[0])


def test_many_lines_are_rendered_in_the_background(project):
    project.write(FILES[0], "")
    for number in range(60):
        project.note(f"conventions/n{number}", f"Rule {number}", paths="src")
    project.commit()
    settled(project)
    assert any(time.sleep(0.3) or from_rendered_lines(project, f"s{attempt}", FILES[0]) for attempt in range(100))


def test_a_file_gets_another_push_when_its_notes_change(project):
    project.write(FILES[0], "")
    project.note("conventions/a", "The old rule", paths="src")
    agent = Agent(project)
    assert "The old rule" in agent.read(FILES[0])
    project.memory.add_convention("The new way", paths=["src"], supersedes="a")
    assert "The new way" in agent.read(FILES[0])
    assert agent.read(FILES[0]) == ""


def test_a_note_starts_and_ends_on_time_between_prompts(project):
    project.write(FILES[0], "")
    soon = time.time() + 3
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(soon))
    project.note("conventions/a", "The old rule", paths="src", valid_until=when)
    project.note("conventions/b", "The new way", paths="src", valid_from=when)
    settled(project)
    time.sleep(max(soon - time.time(), 0))
    pushed = Agent(project).read(FILES[0])
    assert "The new way" in pushed and "The old rule" not in pushed


@pytest.mark.parametrize("seen_by", ["a command", "the agent's shell", "a deep folder"])
def test_a_change_that_no_top_folder_shows_is_pushed(project, seen_by):
    project.write(FILES[0], "")
    project.note("conventions/a", "The old rule", paths="src")
    (project.root / ".memory/conventions/api/v2").mkdir(parents=True)
    settled(project)
    agent = Agent(project)
    project.note("conventions/api/v2/b" if seen_by == "a deep folder" else "conventions/a", "The new way", paths="src")
    if seen_by == "a command":
        project.run("list")
    elif seen_by == "the agent's shell":
        agent.ran("cp /elsewhere/a.md .memory/conventions/a.md")
    assert "The new way" in agent.read(FILES[0])


NO_FORCE = {"guard": "{command: git push --force}"}


def test_a_guard_in_a_folder_that_is_only_named_sessions_holds_at_once(project):
    project.note("conventions/sessions/a", "Sessions expire after an hour")
    settled(project)
    project.note("conventions/sessions/b", "Never force a push", **NO_FORCE)
    assert "Never force a push" in Agent(project).would("Bash", command="git push --force")


@pytest.mark.parametrize("others", [0, 120])
def test_a_guard_holds_again_when_its_note_is_restored_in_place(project, others):
    for number in range(others):
        project.note(f"corrections/n{number}", f"Mistake {number}")
    project.note("memories/a", "Never force a push", **NO_FORCE)
    settled(project)
    project.note("memories/a", "Never force a push")
    project.run("list")
    settled(project)
    agent = Agent(project)
    assert agent.would("Bash", command="git push --force") == ""
    project.note("memories/a", "Never force a push", **NO_FORCE)
    if others:  # The index watches only the most urgent of many notes.
        project.run("list")
    assert "Never force a push" in agent.would("Bash", command="git push --force")
