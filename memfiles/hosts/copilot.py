"""GitHub Copilot CLI. It has Claude Code's events, with other fields and a flat reply."""

from memfiles.hosts import claude
from memfiles.hosts.host import Answer, Event, mapping, text

INSTRUCTIONS = ((".github/copilot-instructions.md",), ("AGENTS.md",), ("CLAUDE.md",), ("GEMINI.md",))
IMPORTS = True


def read(payload: dict[str, object]) -> Event | None:
    event = claude.read(payload)
    result = text(mapping(payload.get("tool_result")).get("text_result_for_llm"))
    output, _, status = result.rstrip().rpartition("<")
    if event and event.command and "with exit code " in status and not status.endswith(" 0>"):
        event.error = output or "failed"
    return event


def reply(payload: dict[str, object], answer: Answer) -> dict[str, object]:
    if not answer.denies:
        return {"additionalContext": answer.text}
    # Called through Claude Code's settings, it looks for the denial in Claude Code's place.
    return {"permissionDecision": "deny", "permissionDecisionReason": answer.text} | claude.reply(payload, answer)
