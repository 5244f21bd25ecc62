"""What any host may tell us, and what we may answer, in no host's terms."""


class Edit:
    """`old` becomes `new` in a file. Without `old`, `new` is the whole file."""

    def __init__(self, path: str, old: str | None, new: str) -> None:
        self.path = path
        self.old = old
        self.new = new


class Event:
    """`moment` is start, resume, compacted, prompt, before, after or end. A subagent's events name an `agent`.

    Paths are as the host gave them. `error` is set if the tool failed.
    """

    def __init__(self, moment: str, session: object, cwd: object) -> None:
        self.moment = moment
        self.session = text(session) or "unnamed"
        self.cwd = text(cwd) or "."
        self.agent = ""
        self.prompt = ""
        self.command = ""
        self.reads: list[str] = []
        self.edits: list[Edit] = []
        self.error = ""
        # Some hosts drop whatever is said at some moments. Nothing is pushed then, so that it is still to come.
        self.heard = True


class Answer:
    """Text for the model or, with `denies`, the reason why the tool may not run. No answer ever allows one."""

    def __init__(self, text: str, *, denies: bool = False) -> None:
        self.text = text
        self.denies = denies


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def first_text(fields: dict[str, object], *names: str) -> str:
    return next((found for name in names if (found := text(fields.get(name)))), "")
