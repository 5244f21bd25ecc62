"""`hook` and `mcp`, which git and the agents run.

`hook` is here for the help and for `-C`. A wired hook never gets this far: `__main__` takes it first.
"""

import os
import subprocess
import sys

import click

from memfiles.errors import MemfilesError
from memfiles.hosts import GIT_HOOKS, HOSTS
from memfiles.hosts.install.command import MCP_FIX
from memfiles.repo.state import NO_DOWNLOAD
from memfiles.ui.cli.app import App, command


@command("hook", example="memfiles hook pre-commit")
@click.argument("name", type=click.Choice([*GIT_HOOKS, *HOSTS]))
@click.argument("args", nargs=-1)
def hook(app: App, name: str, args: tuple[str, ...]) -> int:
    """What git and the agents run, once `init` and `setup` have wired it."""
    return subprocess.call([sys.executable, "-P", "-m", "memfiles", "hook", name, *args], cwd=app.cwd)


@command("mcp", example="memfiles mcp")
def mcp(app: App) -> None:
    """Serve the notes to an agent over MCP, on stdin and stdout.

    `setup` wires it. It needs the `mcp` extra.
    """
    try:
        from memfiles.ui.mcp import serve  # The SDK is optional, and a slow import.
    except ImportError as error:
        if (error.name or "").startswith("memfiles"):
            raise
        raise MemfilesError(f"the MCP server needs the `mcp` extra; {MCP_FIX}", code="no_extra") from None
    # An agent is waiting for each answer, and nobody would see a download.
    os.environ[NO_DOWNLOAD] = "1"
    serve(app.cwd)
