"""Gemini CLI."""

from memfiles.hosts.install.agent import Agent, harmless

_ACTING = "run_shell_command|write_file|replace"

AGENT = Agent(
    name="gemini",
    title="Gemini CLI",
    hooks_file=".gemini/settings.json",
    events={
        "SessionStart": None,
        "BeforeAgent": None,
        "BeforeTool": f"^({_ACTING})$",
        "AfterTool": f"^({_ACTING}|read_file)$",
        "SessionEnd": None,
    },
    handler={"name": "memfiles", "type": "command", "command": harmless("gemini"), "timeout": 30_000},
    comments=True,
    mcp_file=".gemini/settings.json",
    instructions=(("GEMINI.md",),),
    imports=True,
    todo=("Start Gemini CLI at the repo's root, and trust the folder when it asks.",),
)
