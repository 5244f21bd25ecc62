"""The SDK's client, without `await`."""

import os
from functools import partial

from mcp import Client, StdioServerParameters


class Connection:
    def __init__(self, stack, portal, folder, args, options):
        process = StdioServerParameters(command="memfiles", args=["mcp", *args], cwd=folder, env=dict(os.environ))
        self._portal = portal
        self.client = stack.enter_context(portal.wrap_async_context_manager(Client(process, **options)))

    def ask(self, method, *args, **options):
        return self._portal.call(partial(getattr(self.client, method), *args, **options))

    def call(self, tool, **arguments):
        return self._text(tool, arguments, is_error=False)

    def refusal(self, tool, **arguments):
        return self._text(tool, arguments, is_error=True)

    def _text(self, tool, arguments, is_error):
        result = self.ask("call_tool", tool, arguments)
        [content] = result.content
        assert (result.is_error, result.structured_content) == (is_error, None), content.text
        return content.text
