"""What a team shares in `.memory/config.yaml`."""

from typing import NamedTuple

from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.repo.location import STORE
from memfiles.repo.text import decode

FORMAT = 1
CONFIG_FILE = f"{STORE}/config.yaml"
PREWARM_FILE = f"{STORE}/PREWARM.md"
DEFAULT_BUDGET = 500

_KEYS = ("format", "prewarm", "prewarm.budget", "prewarm.files", "allow", "packs")


class Pin(NamedTuple):
    """A pack, at one commit. A `private` one is the user's own, and is listed outside the repo."""

    name: str
    url: str
    commit: str
    guards: bool = False
    private: bool = False


class Config(NamedTuple):
    """`warnings` has a line for each part that has no effect, such as a misspelt key."""

    budget: int = DEFAULT_BUDGET
    files: tuple[str, ...] = (PREWARM_FILE,)
    allow: tuple[str, ...] = ()
    packs: tuple[Pin, ...] = ()
    warnings: tuple[str, ...] = ()


def read_config(data: bytes, file: str = CONFIG_FILE) -> Config:
    """Keys that this version doesn't know are passed over, since a later one may have written them."""
    # These load YAML, which a command that finds the config in the cache can do without.
    from memfiles.notes import parse
    from memfiles.notes.front_matter import MAX_BYTES, yaml_keys
    from memfiles.notes.pins import usable_pins

    if len(data) > MAX_BYTES:
        raise InvalidFileError(file, 1, "the config is over 64 KB; shorten it")
    keys = yaml_keys(decode(data, file).split("\n"), file)
    values = {name: key.value for name, key in keys.items() if key.value is not None}
    name = "format"
    try:
        _check_format(_whole_number(values.get(name, FORMAT), "expected a whole number"), file)
        name = "allow"
        allow = parse.items(values.get(name, ()))
        name = "prewarm"
        section = values.get(name, {})
        if not isinstance(section, dict):
            raise ValueError("expected `budget:` and `files:` below it")
        prewarm = {key.lower(): value for key, value in section.items()}
        budget = _whole_number(prewarm.get("budget") or DEFAULT_BUDGET, "budget must be a whole number above 0")
        files = parse.paths(prewarm.get("files", PREWARM_FILE) or ())
    except ValueError as error:
        raise InvalidFileError(file, keys[name].start + 1, f"{name}: {error}") from None
    written = {name: key.start for name, key in keys.items()}
    written |= {f"prewarm.{name}": keys["prewarm"].start for name in prewarm}
    # A slip in one pack's entry must not take the repo's own notes and guards away.
    packs, problems = usable_pins(values.get("packs", []))
    warnings = [f"{file}:{keys['packs'].start + 1}: packs: {problem}" for problem in problems]
    return Config(budget, files, allow, packs, (*warnings, *_near_misses(written, file)))


def _near_misses(lines: dict[str, int], file: str) -> tuple[str, ...]:
    from difflib import get_close_matches

    known = {name.rpartition(".")[2]: name for name in _KEYS}
    return tuple(
        f"{file}:{line + 1}: the key {name!a} has no effect; did you mean {known[meant]}?"
        for name, line in lines.items()
        if name not in _KEYS
        for meant in get_close_matches(name.rpartition(".")[2], known, n=1, cutoff=0.75)
    )


def _whole_number(value: object, problem: str) -> int:
    written = str(value).strip().removesuffix(".0")
    if not written.isdecimal() or len(written) > 9 or int(written) < 1:
        raise ValueError(problem)
    return int(written)


def _check_format(number: int, file: str) -> None:
    if number > FORMAT:
        raise MemfilesError(
            f"{file}: the store has format {number}, newer than {FORMAT}; upgrade memfiles",
            code="format",
        )
