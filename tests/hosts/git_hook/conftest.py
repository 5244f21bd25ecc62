import pytest


@pytest.fixture
def wired(bare_project):
    """A repo after `init` and one commit, whose AGENTS.md has text of its own."""
    bare_project.write("AGENTS.md", "# Agents\n\nBe brief.\n\nOne.\nTwo.\nThree.\n\nBe kind.\n")
    bare_project.write("app.py", "x = 1\n")
    bare_project.memory.init()
    bare_project.git("add", "-A")
    bare_project.git("commit", "-qm", "Start", "--no-verify")
    return bare_project
