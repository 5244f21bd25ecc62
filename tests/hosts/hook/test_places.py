"""A guard belongs to the repo of the file or folder acted on, wherever the agent stands."""

import pytest

from tests.agent import Agent
from tests.project import Project


@pytest.fixture
def nested(project):
    return Project.create(project.root / "src/vendored")


def test_from_a_parent_folder_or_a_nested_clone(project, nested):
    for folder in (project.root.parent, nested.root):
        agent = Agent(project, folder.name, cwd=str(folder))
        assert "No print" in agent.would("Write", file_path=str(project.root / "src/a.py"), content="print(1)")
        assert "Use uv" in agent.would("Bash", command=f"cd {project.root} && pip install a")
        assert agent.would("Bash", command="pip install a") == ""
        assert "Refresh the token" in agent.read("src/api/client.py")


def test_a_nested_clone_has_its_own_guards(project, nested):
    agent = Agent(project)
    assert agent.would("Write", file_path="src/vendored/a.py", content="print(1)") == ""
    assert agent.would("Bash", command="cd src/vendored && pip install a") == ""
    assert "Use uv" in agent.would("Bash", command="cd / && pip install a")
    nested.note("conventions/a", "No eval", guard="{code: eval}")
    assert "No eval" in agent.would("Write", file_path="src/vendored/a.py", content="eval(1)")


@pytest.mark.parametrize("folder", [".claude/worktrees/w", "../sibling"])
def test_in_another_worktree(project, folder):
    project.git("worktree", "add", "-q", folder)
    agent = Agent(project)
    agent.prompt("Go")
    assert "No print" in agent.would("Write", file_path=f"{folder}/src/a.py", content="print(1)")
    agent.shell(f"cd {folder} && echo 'print(1)' > src/b.py")
    assert "src/b.py:1: No print" in agent.stop()
