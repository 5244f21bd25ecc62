"""What `setup` and `doctor` need to know of a host."""

from collections.abc import Mapping
from dataclasses import dataclass, field

SHARED_SKILLS = ".agents/skills"


@dataclass(frozen=True)
class Rules:
    """Where a host keeps path-scoped rule files, and the line of their header that says to go by path."""

    folder: str
    suffix: str
    trigger: str


@dataclass(frozen=True, kw_only=True)
class Agent:
    name: str
    title: str
    hooks_file: str
    # Each event, and the tools that it is wanted for.
    events: Mapping[str, str | None]
    # One hook's entry, and what one event's entry has more.
    handler: Mapping[str, object]
    extras: Mapping[str, Mapping[str, object]] = field(default_factory=dict)
    # Whether the entries stand in groups that carry the matcher, as Claude Code's do.
    grouped: bool = True
    versioned: bool = False
    comments: bool = False
    mcp_file: str | None
    skills: str = SHARED_SKILLS
    # Of each group it loads the first file that exists.
    instructions: tuple[tuple[str, ...], ...] = (("AGENTS.md",),)
    imports: bool = False
    rules: Rules | None = None
    # What only the user can do.
    todo: tuple[str, ...] = ()

    @property
    def call(self) -> str:
        return f"memfiles hook {self.name}"

    @property
    def command(self) -> str:
        return str(self.handler["command"])

    def entry(self, event: str) -> dict[str, object]:
        handler = {**self.handler, **self.extras.get(event, {})}
        matcher: dict[str, object] = {"matcher": self.events[event]} if self.events[event] else {}
        return matcher | ({"hooks": [handler]} if self.grouped else handler)


def harmless(name: str) -> str:
    """Shell that is silent and succeeds where memfiles is missing or broken.

    `cat` takes the event then, since a host reports a hook that closed the pipe on it.
    """
    return f"memfiles hook {name} 2>/dev/null || cat >/dev/null 2>&1 || true"
