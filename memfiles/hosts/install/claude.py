"""Claude Code."""

from memfiles.hosts.install.agent import Agent, harmless

_ACTING = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"

AGENT = Agent(
    name="claude",
    title="Claude Code",
    hooks_file=".claude/settings.json",
    events={
        "SessionStart": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": _ACTING,
        "PostToolUse": f"{_ACTING}|Read",
        "PostToolUseFailure": f"{_ACTING}|Read",
        "SessionEnd": None,
    },
    handler={"type": "command", "command": harmless("claude"), "timeout": 30},
    extras={"SessionEnd": {"timeout": 10}},
    mcp_file=".mcp.json",
    skills=".claude/skills",
    imports=True,
    todo=("Start Claude Code at the repo's root. When it asks, trust the folder and approve the MCP server.",),
)
