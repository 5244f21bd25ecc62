"""Codex CLI. It trusts a hook by a hash of its entry, so any change here turns the hook off for every user."""

from memfiles.hosts.install.agent import Agent, harmless

AGENT = Agent(
    name="codex",
    title="Codex",
    hooks_file=".codex/hooks.json",
    events={
        "SessionStart": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": "Bash|apply_patch",
        "PostToolUse": "Bash|apply_patch",
        "SessionEnd": None,
    },
    handler={"type": "command", "command": harmless("codex"), "timeout": 30},
    extras={"SessionEnd": {"timeout": 3}},  # the most that it allows
    mcp_file=".codex/config.toml",
    instructions=(("AGENTS.override.md", "AGENTS.md"),),
    todo=("Start Codex, trust the project, and approve the hooks with /hooks. Until then it skips them silently.",),
)
