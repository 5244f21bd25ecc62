"""Windsurf's Cascade, from its documentation."""

from memfiles.hosts.install.agent import Agent, Rules

# Exit code 2 is its only way to deny. A broken installation may exit so too, but can't give its version.
_COMMAND = (
    "said=$(memfiles hook windsurf 2>&1); "
    "[ $? = 2 ] && memfiles --version >/dev/null 2>&1 || exit 0; "
    "printf '%s\\n' \"$said\" >&2; exit 2"
)

AGENT = Agent(
    name="windsurf",
    title="Windsurf",
    hooks_file=".windsurf/hooks.json",
    events=dict.fromkeys(
        (
            "pre_user_prompt",
            "pre_run_command",
            "pre_write_code",
            "post_read_code",
            "post_write_code",
            "post_run_command",
        )
    ),
    handler={"command": _COMMAND},
    grouped=False,
    mcp_file=None,
    rules=Rules(".windsurf/rules", ".md", "trigger: glob"),
    todo=(
        'Windsurf keeps MCP servers for each user. Add "memfiles": {"command": "memfiles", "args": ["mcp"]} '
        'under "mcpServers" in ~/.codeium/windsurf/mcp_config.json.',
    ),
)
