"""The agent is told to record what the person teaches, and asked once if it doesn't."""

import json
from datetime import UTC, datetime

import pytest

from tests.agent import Agent

RULE = "no, we never use npm here, use pnpm"
SUGGESTED = "memfiles add-correction"
ASKED = "The user stated a rule"


@pytest.fixture
def agent(project):
    return Agent(project)


def refused(tmp_path, feedback):
    """A transcript that ends with a command that the person refused, and what the agent said to that."""
    call = {"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "npm i"}}
    answer = f"The user doesn't want to proceed with this tool use.{feedback and f' the user said: {feedback}'}"
    result = {"type": "tool_result", "tool_use_id": "t", "is_error": True, "content": answer}
    messages = [("user", "add zod"), ("assistant", [call]), ("user", [result]), ("assistant", "Understood.")]
    now = datetime.now(UTC).isoformat()
    rows = [{"type": who, "message": {"content": said}, "timestamp": now} for who, said in messages]
    (tmp_path / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(tmp_path / "t.jsonl")


def test_an_agent_that_recorded_nothing_is_asked_once_and_may_decline(agent):
    assert SUGGESTED in agent.prompt(RULE)
    asked = agent.stop()
    assert f"{ASKED} (`{RULE}`)" in asked
    # Some hosts hand the reason over as a prompt.
    assert agent.prompt(asked) == agent.stop(stop_hook_active=True) == agent.stop() == ""
    agent.prompt(RULE)
    assert agent.stop() == ""


@pytest.mark.parametrize("how", ["shared", "private", "instructions"])
def test_an_agent_that_recorded_it_is_not_asked(project, agent, how):
    agent.prompt(RULE)
    if how == "instructions":
        project.write("CLAUDE.md", "- Use pnpm.\n")
    else:
        project.run("add-correction", "Install with pnpm", *["--private"] * (how == "private"))
    assert agent.stop() == ""


def test_an_older_note_on_something_else_is_no_record(project, agent):
    project.run("add-correction", "dont use wget, use curl")
    agent.prompt(RULE)
    agent.prompt("and rename the helper")
    assert ASKED in agent.stop()


def test_what_a_note_says_already_is_not_asked_for(project, agent):
    project.run("add-correction", "dont use npm, use pnpm")
    assert SUGGESTED not in agent.prompt(RULE)
    assert agent.stop() == ""


@pytest.mark.parametrize("prompt", ["why are we using npm?", "don't commit yet", "no, the other one"])
def test_what_is_not_clearly_a_rule_sends_nobody_back(agent, prompt):
    agent.prompt(prompt)
    assert agent.stop() == ""


def test_a_broken_guard_and_a_lesson_make_one_message(project, agent):
    project.memory.add_convention("Log, and don't print", guard_code=r"print\(")
    project.commit()
    agent.prompt(RULE)
    agent.shell("echo 'print(1)' > a.py")
    asked = agent.stop()
    assert "a.py:1" in asked
    assert ASKED in asked
    assert agent.prompt(asked) == agent.stop() == ""


def test_a_context_is_asked_three_times_at_most(agent):
    asked = [agent.prompt(f"always run {name} before you push") and agent.stop() for name in "abcd"]
    assert list(map(bool, asked)) == [True, True, True, False]


def test_a_rule_that_came_with_a_refusal_is_asked_for_once(project, tmp_path):
    agent = Agent(project, transcript_path=refused(tmp_path, RULE))
    assert RULE in agent.stop()
    assert agent.stop() == ""


def test_a_plain_order_is_a_candidate_after_a_refusal_or_when_it_is_given_again(project, tmp_path):
    order = "run the linter on the billing package"
    assert SUGGESTED not in Agent(project).prompt(order)
    assert SUGGESTED in Agent(project, "next").prompt(order)
    assert SUGGESTED in Agent(project, "third", transcript_path=refused(tmp_path, "")).prompt("put zod under web")


def test_an_order_in_every_prompt_is_no_longer_suggested_once_a_note_says_it(project):
    order = "Run the linter on the billing package"
    Agent(project).prompt(order)
    assert SUGGESTED in Agent(project, "next").prompt(order)
    project.run("add-convention", order)
    assert SUGGESTED not in Agent(project, "third").prompt(order)


def test_no_secret_is_quoted_and_no_word_is_kept_while_recording_is_off(project, agent):
    token = "ghp_" + "k3X9qB7mW2" * 3 + "a1B2c3"
    agent.prompt(f"always log in with {token}")
    assert token not in agent.stop()
    project.git("config", "memfiles.record", "false")
    agent.prompt(RULE)
    kept = [file.read_bytes() for file in (project.root / ".git/memfiles/sessions").rglob("*") if file.is_file()]
    assert not any(b"pnpm" in data for data in kept)
    assert agent.stop().startswith(f"{ASKED}, and")


def test_an_empty_template_turns_the_question_off(project, agent):
    project.write(".memory/templates/unrecorded.md.j2", "")
    agent.prompt(RULE)
    assert agent.stop() == ""


def test_a_choice_is_a_rule_if_it_comes_again_or_with_a_refusal(project, agent, tmp_path):
    asked = [agent.prompt("use rg instead of grep") and agent.stop() for _ in range(3)]
    assert list(map(bool, asked)) == [False, True, False]
    assert ASKED in Agent(project, "next", transcript_path=refused(tmp_path, "no, use pnpm")).stop()
