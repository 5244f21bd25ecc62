"""Work that no one should have to wait for."""

from memfiles.repo import git
from memfiles.repo.location import Repo

# Set for a process that no person started.
NO_DOWNLOAD = "MEMFILES_NO_DOWNLOAD"


def start(repo: Repo, module: str, *args: str) -> None:
    """Run one of our modules in a process that outlives this one, and the agent that started it."""
    import subprocess
    import sys

    quiet = subprocess.DEVNULL
    child = subprocess.Popen(
        # -P keeps the current folder, which the repo controls, off the module path.
        [sys.executable, "-P", "-m", module, *args],
        cwd=repo.root,
        env=git.environment(repo) | {NO_DOWNLOAD: "1"},
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
    child.returncode = 0  # It is not ours to wait for, and Python would warn of that.


def catch_up(repo: Repo) -> None:
    """Have the caches completed: parsed notes, the index, the vectors and the lines that hooks push."""
    start(repo, "memfiles.hosts.agents.upkeep")
