"""What a team shares in `.memory/config.yaml`."""

from typing import Any, NamedTuple

from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.repo.location import STORE
from memfiles.repo.text import decode

FORMAT = 1
# Without this in its config, a team gets no new failure and no new form of block from an upgrade.
EDITION = 2
CONFIG_FILE = f"{STORE}/config.yaml"
PREWARM_FILE = f"{STORE}/PREWARM.md"
DEFAULT_BUDGET = 500
# What `doctor` and `import` say to a team that has no edition yet.
EDITION_ADVICE = (
    f"once everyone has upgraded, you can add `edition: {EDITION}` to {CONFIG_FILE}: findings that only "
    "newer rules make on committed notes then fail `check --strict`, where without it they are only notices"
)

# The keys that a misspelt one is taken for. A warning about `edition` could fail a check that passed before.
_KEYS = ("format", "prewarm", "prewarm.budget", "prewarm.files", "allow", "packs")


class Pin(NamedTuple):
    """A pack, at one commit. A `private` one is the user's own, and is listed outside the repo."""

    name: str
    url: str
    commit: str
    guards: bool = False
    private: bool = False


class ConfigProblem(NamedTuple):
    """A part of a config that is passed over. It is an error if a pack is left out for it."""

    file: str
    line: int
    message: str
    is_error: bool = False

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.file else self.message


class Config(NamedTuple):
    """`budget` and `files` are the committed block's. `allow` has the fingerprints that the gate lets through."""

    budget: int = DEFAULT_BUDGET
    files: tuple[str, ...] = (PREWARM_FILE,)
    allow: tuple[str, ...] = ()
    packs: tuple[Pin, ...] = ()
    problems: tuple[ConfigProblem, ...] = ()
    edition: int = 1

    @classmethod
    def from_json(cls, fields: Any) -> "Config":
        """Return the config that JSON has turned into lists."""
        budget, files, allow, packs, problems, edition = fields
        return cls(
            budget,
            tuple(files),
            tuple(allow),
            tuple(map(Pin._make, packs)),
            tuple(map(ConfigProblem._make, problems)),
            edition,
        )


def read_config(data: bytes, file: str = CONFIG_FILE) -> Config:
    """Parse a config. Keys that this version doesn't know are passed over, since a later one may have written them."""
    # These load YAML, which a command that finds the config in the cache can do without.
    from memfiles.notes import parse
    from memfiles.notes.front_matter import MAX_BYTES, yaml_keys
    from memfiles.notes.pins import usable_pins

    if len(data) > MAX_BYTES:
        raise InvalidFileError(file, 1, "the config is over 64 KB; shorten it")
    keys = yaml_keys(decode(data, file).split("\n"), file)
    values = {name: key.value for name, key in keys.items() if key.value is not None}
    lines = {name: key.start + 1 for name, key in keys.items()}
    name = "format"
    try:
        _check_format(_whole_number(values.get(name, FORMAT), "expected a whole number"), file)
        name = "allow"
        allow = parse.items(values.get(name, ()))
        name = "prewarm"
        prewarm = _section(values.get(name, {}))
        budget = _whole_number(prewarm.get("budget") or DEFAULT_BUDGET, "budget must be a whole number above 0")
        files = parse.paths(prewarm.get("files", PREWARM_FILE) or ())
    except ValueError as error:
        raise InvalidFileError(file, lines[name], f"{name}: {error}") from None
    lines |= {f"prewarm.{name}": lines["prewarm"] for name in prewarm}
    # A slip in one pack's entry must not take the repo's own notes and guards away.
    packs, problems = usable_pins(values.get("packs", []), file, lines.get("packs", 1))
    problems += _misspelt_keys(lines, file)
    return Config(budget, files, allow, packs, tuple(problems), _edition(values.get("edition")))


def _section(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("expected `budget:` and `files:` below it")
    return {key.lower(): item for key, item in value.items()}


def _edition(value: object) -> int:
    """Return the edition that is named. The first release passes over any value here, so none is an error."""
    try:
        return _whole_number(value, "")
    except ValueError:
        return 1


def _misspelt_keys(lines: dict[str, int], file: str) -> list[ConfigProblem]:
    """Return a problem for each unknown key that is close to a known one. `lines` has the line of each key."""
    from difflib import get_close_matches

    known = {name.rpartition(".")[2]: name for name in _KEYS}
    problems = []
    for name, line in lines.items():
        close = get_close_matches(name.rpartition(".")[2], known, n=1, cutoff=0.75)
        if close and name not in _KEYS:
            problems.append(
                ConfigProblem(file, line, f"the key {name!a} has no effect; did you mean {known[close[0]]}?")
            )
    return problems


def _whole_number(value: object, problem: str) -> int:
    written = str(value).strip().removesuffix(".0")
    if not written.isdecimal() or len(written) > 9 or int(written) < 1:
        raise ValueError(problem)
    return int(written)


def _check_format(number: int, file: str) -> None:
    if number > FORMAT:
        message = f"{file}: the store has format {number}, newer than {FORMAT}; upgrade memfiles"
        raise MemfilesError(message, code="format")
