"""`mcp`."""

import os

from memfiles.cli.app import App, command
from memfiles.errors import MemfilesError
from memfiles.repo.background import NO_DOWNLOAD


@command("mcp", example="memfiles mcp")
def mcp(app: App) -> None:
    """Serve the notes to an agent over MCP, on stdin and stdout.

    `setup` wires it. It needs the `mcp` extra.
    """
    try:
        from memfiles.mcp.server import serve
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
