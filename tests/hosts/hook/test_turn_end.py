"""The end of a turn: the agent hears of its own mistakes once, and never of anyone else's."""

import json
import time

import pytest

from tests.agent import Agent


@pytest.fixture
def agent(project):
    project.note("conventions/env", "Use env instead of os.getenv")
    project.commit()
    agent = Agent(project)
    agent.prompt("Go")
    return agent


@pytest.mark.parametrize(
    "command",
    [
        "cat >> src/api/client.py <<'E'\nprint(x)\nE",
        "echo 'print(x)' | tee -a src/api/client.py",
        "perl -pi -e 's/x = 1/x = 1\\nprint(x)/' src/api/client.py",
        "python3 -c \"open('src/api/client.py', 'a').write('print(x)')\"",
    ],
)
def test_guarded_code_from_the_shell_sends_the_agent_back_once_with_the_files_notes(agent, command):
    pushed = agent.shell(command)
    said = agent.stop()
    assert "src/api/client.py:3: No print. Fix: Use the logger." in said
    assert (pushed + said).count("Refresh the token once") == 1
    agent.shell("echo 'print(y)' >> src/api/client.py")
    assert agent.stop(stop_hook_active=True) == agent.stop() == ""


def test_a_cue_in_a_new_file_counts_even_if_the_agent_commits_it(agent):
    agent.shell("python3 -c \"open('b.py', 'w').write('os.getenv(1)')\" && git add -A && git commit -qm x")
    assert "`os.getenv` at b.py:1" in agent.stop()


@pytest.mark.parametrize(
    ("before", "after"), [("git checkout -qb topic main", "true"), ("true", "git switch -q -c topic; git rebase main")]
)
def test_its_own_commits_count_beside_a_checkout_that_brings_nothing(agent, before, after):
    for command in (before, "echo 'os.getenv(1)' > b.py", "git add -A && git commit -qm x", after):
        agent.shell(command)
    assert "`os.getenv` at b.py:1" in agent.stop()


def test_a_prompt_in_the_middle_of_a_turn_keeps_its_changes_but_not_the_persons(project, agent):
    agent.shell("echo 'print(x)' | tee src/b.py src/c.py")
    time.sleep(0.02)
    project.write("src/c.py", "print('theirs')\n")
    agent.prompt("Also rename it")
    assert "- src/b.py:1: No print" in agent.stop()


def test_a_file_in_another_repo_than_the_agents_is_named_in_full(project):
    agent = Agent(project, cwd=str(project.root.parent))
    agent.shell(f"echo 'print(x)' > {project.root.name}/src/b.py")
    assert f"{project.root}/src/b.py:1" in agent.stop()


def test_an_overridden_reminder_is_not_raised_again(agent):
    edit = {"file_path": "src/api/client.py", "old_string": "x = 1", "new_string": "x = os.getenv('X')"}
    assert [bool(agent.would("Edit", **edit)) for _ in range(2)] == [True, False]
    agent.edit(*edit.values())
    assert agent.stop() == ""


def test_a_later_turn_does_not_hear_of_it_again(agent):
    agent.shell("echo 'print(x)' > src/b.py")
    assert agent.stop()
    agent.prompt("Leave that, and go on")
    agent.shell("echo 'y = 2' >> src/b.py")
    assert agent.stop() == ""
    agent.shell("echo 'print(y)' >> src/b.py")
    assert "src/b.py:3:" in agent.stop()


def test_the_persons_work_is_left_to_the_commit(project, agent):
    project.write("src/before.py", "print('theirs')\n")
    agent.prompt("Go on")
    agent.shell('sed -i "s/\'/\\"/g" src/before.py && mv src/before.py src/moved.py')
    project.write("src/during.py", "print('theirs too')\n")
    project.write("src/api/client.py", "print('old')\nx = 1\nprint('and this')\n")
    agent.edit("src/api/client.py", "x = 1", "x = 2")
    agent.shell("true")
    assert agent.stop() == ""
    agent.edit("src/api/client.py", "2", "print(2)")
    assert "src/api/client.py:2:" in agent.stop()


def test_what_git_brings_is_no_ones(project, agent):
    project.git("switch", "-qc", "theirs")
    project.write("src/merged.py", "print('merged')\n")
    project.commit()
    project.git("switch", "-q", "main")
    project.write("src/api/client.py", "print('old')\nprint('stashed')\n")
    project.git("stash")
    agent.prompt("Go on")
    agent.shell("git merge -q theirs")
    agent.shell("git stash pop -q")
    assert agent.stop() == ""


def test_another_live_sessions_change_is_its_own(project, agent):
    other = Agent(project, "two")
    other.prompt("Go")
    agent.would("Bash", command="make slow")
    other.shell("python3 -c \"open('src/b.py', 'w').write('print(1)')\"")
    other.edit("src/api/client.py", "x = 1", "print(2)")
    agent.ran("make slow")
    assert agent.stop() == ""
    assert "src/api/client.py:2" in other.stop()


def test_it_works_with_recording_off(project, agent):
    project.git("config", "memfiles.record", "false")
    agent.prompt("Go on")
    agent.shell("echo 'print(x)' > src/b.py")
    assert "src/b.py:1" in agent.stop()


def test_a_turn_that_only_talked_needs_no_git(project, agent):
    agent.read("src/api/client.py")
    assert not project.imports("hook", "claude", stdin=agent.payload("Stop")) & {"subprocess", "sqlite3"}


@pytest.mark.parametrize(
    ("host", "event", "key"),
    [("codex", "Stop", "reason"), ("gemini", "AfterAgent", "reason"), ("cursor", "stop", "followup_message")],
)
def test_each_host_is_answered_in_its_own_form(project, agent, host, event, key):
    agent.shell("echo 'print(x)' > src/b.py")
    reply = json.loads(project.run("hook", host, stdin=agent.payload(event)).stdout)
    assert reply.get("decision") == {"codex": "block", "gemini": "deny"}.get(host)
    # A host may hand the reason back as a prompt, which begins no turn.
    agent.prompt(reply[key])
    agent.shell("echo 'print(y)' > src/c.py")
    assert agent.stop() == ""


def test_setup_adds_the_event_beside_the_trusted_entries_and_doctor_asks_for_that(project):
    project.run("setup", "codex")
    whole = json.loads(project.read(".codex/hooks.json"))
    first_release = {name: entries for name, entries in whole["hooks"].items() if name != "Stop"}
    project.write(".codex/hooks.json", json.dumps({"hooks": first_release}))
    [check] = [check for check in project.memory.doctor().checks if "no hook for Stop" in check.message]
    assert (check.status, check.fix) == ("warning", "memfiles setup codex")
    project.run("setup", "codex")
    assert json.loads(project.read(".codex/hooks.json")) == whole
