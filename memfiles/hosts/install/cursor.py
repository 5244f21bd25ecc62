"""Cursor, from its documentation."""

from memfiles.hosts.install.agent import Agent, Rules, harmless

AGENT = Agent(
    name="cursor",
    title="Cursor",
    hooks_file=".cursor/hooks.json",
    events={
        "sessionStart": None,
        "beforeSubmitPrompt": None,
        "preToolUse": "Shell|Write",
        "postToolUse": "Shell|Write|Read",
        "postToolUseFailure": "Shell|Write|Read",
        "sessionEnd": None,
    },
    handler={"command": harmless("cursor"), "timeout": 30},
    grouped=False,
    versioned=True,
    comments=True,
    mcp_file=".cursor/mcp.json",
    rules=Rules(".cursor/rules", ".mdc", "alwaysApply: false"),
    todo=("In Cursor, trust the workspace, and enable the memfiles MCP server in its settings.",),
)
