import pytest

TRIED = "## Tried\nRetrying the request with backoff.\n## Wrong because\nFive retries lock the billing account.\n"


@pytest.fixture
def project(project):
    project.write("src/api/client.py", "print('old')\nx = 1\n")
    project.note("conventions/utc", "Store times in UTC")
    project.note("corrections/token", f"# On a 401\n{TRIED}## Fix\nRefresh the token once.", paths="src/api")
    project.note("corrections/uv", "# Use uv\n## Fix\nRun uv add.", guard="{command: 'pip3? install'}", paths="uv.lock")
    project.note(
        "corrections/log", "# No print\n## Fix\nUse the logger.", guard="{code: 'print\\('}", paths="src/**/*.py"
    )
    project.commit()
    return project
