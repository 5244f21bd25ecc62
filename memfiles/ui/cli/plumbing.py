"""`hook`, for the help and for `-C`. A wired hook never gets this far: `__main__` takes it first."""

import os

import click

from memfiles.errors import MemfilesError
from memfiles.hosts.hook.entry import HOSTS
from memfiles.repo.state import NO_DOWNLOAD
from memfiles.ui.cli.app import App, command


@command("hook", example="memfiles hook pre-commit")
@click.argument("name", type=click.Choice(["pre-commit", "prewarm", "merge", *HOSTS]))
@click.argument("args", nargs=-1)
def hook(app: App, name: str, args: tuple[str, ...]) -> int:
    """What git and the agents run, once `init` and `setup` have wired it."""
    import subprocess
    import sys

    return subprocess.call([sys.executable, "-P", "-m", "memfiles", "hook", name, *args], cwd=app.cwd)


# `mcp`.


@command("mcp", example="memfiles mcp")
def mcp(app: App) -> None:
    """Serve the notes to an agent over MCP, on stdin and stdout.

    `setup` wires it. It needs the `mcp` extra.
    """
    try:
        from memfiles.ui.mcp.server import serve
    except ImportError as error:
        if (error.name or "").startswith("memfiles"):
            raise
        raise MemfilesError(
            "the MCP server needs the `mcp` extra; in your clone of memfiles, run "
            '`pipx install --force ".[mcp]"` or `pip install ".[mcp]"`',
            code="no_extra",
        ) from None
    # An agent is waiting for each answer, and nobody would see a download.
    os.environ[NO_DOWNLOAD] = "1"
    serve(app.cwd)
