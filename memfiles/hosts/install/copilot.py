"""GitHub Copilot CLI. Events named as Claude Code's get payloads like Claude Code's."""

from memfiles.hosts.install.agent import Agent, harmless

# A tool has two names: Claude Code's and its own.
_ACTING = "Bash|Edit|Write|bash|powershell|edit|create|apply_patch"

AGENT = Agent(
    name="copilot",
    title="Copilot CLI",
    hooks_file=".github/hooks/memfiles.json",
    events={
        "SessionStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": _ACTING,
        "PostToolUse": f"{_ACTING}|Read|view",
        "PostToolUseFailure": f"{_ACTING}|Read|view",
        "SessionEnd": None,
    },
    handler={
        "type": "command",
        "command": harmless("copilot"),
        # It denies a tool whose hook fails, as the line above would in PowerShell.
        "powershell": "try { memfiles hook copilot 2>$null } catch {}; exit 0",
    },
    grouped=False,
    versioned=True,
    mcp_file=".mcp.json",
    instructions=(("AGENTS.md",), ("CLAUDE.md",), ("GEMINI.md",), (".github/copilot-instructions.md",)),
    imports=True,
    todo=("Start Copilot CLI, and trust the folder when it asks.",),
)
