import os
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.project import Project

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    """No test sees the real HOME, git configuration or CI variables, and `memfiles` is the installed command."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
    )
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "XDG_", "PRE_COMMIT")) or name in (
            "EDITOR",
            "VISUAL",
            "NO_COLOR",
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "COPILOT_HOME",
            "GEMINI_CLI_HOME",
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"])
    return home


@pytest.fixture
def bare_project(tmp_path):
    """A git repo with no commits and no store."""
    return Project.create(tmp_path / "project")


@pytest.fixture
def project(bare_project):
    """A git repo with an empty store, and no hook."""
    (bare_project.root / ".memory").mkdir()
    return bare_project
