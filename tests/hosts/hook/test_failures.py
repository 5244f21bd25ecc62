"""A known error brings its note, and the words that come with every error bring nothing."""

import pytest

from tests.agent import Agent

LOCKED = "sqlite3.OperationalError: database is locked"


@pytest.fixture
def agent(project):
    project.note("corrections/locked", f"# {LOCKED}\n## Fix\nStop the preview server first.")
    project.note("corrections/codes", "# A command that exited with code 1 failed\n## Fix\nCheck the exit code.")
    project.note("conventions/timeout", "A test has a default timeout of 5000ms, and one that timed out needs more")
    project.write("upgrade", f"echo '{LOCKED}'; exit 1")
    return Agent(project)


def test_an_error_behind_a_pipe_brings_its_correction(agent):
    assert agent.shell("cat upgrade | tail -5") == ""
    assert "Stop the preview server" in agent.shell("sh upgrade 2>&1 | tail -5")


def test_a_convention_answers_an_error(agent):
    assert "default timeout" in agent.ran("bun test", error="Exit code 1\nerror: test timed out after 5000ms")


@pytest.mark.parametrize(
    "error", ["Command exited with code 1", "Exit code 1", "Exit code 1\n\n", 'error: script "a" exited with code 1']
)
def test_boilerplate_brings_nothing(agent, error):
    assert agent.ran("make", error=error) == ""
