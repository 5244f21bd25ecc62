from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal

from tests.ui.mcp.client import Connection


@pytest.fixture
def connect():
    """Starts `memfiles mcp` in a folder, under the SDK's own client."""
    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())
        yield lambda folder, *args, **options: Connection(stack, portal, folder, args, options)


@pytest.fixture
def server(project, connect):
    return connect(project.root)
