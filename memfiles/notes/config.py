"""What a team shares in `.memory/config.yaml`.

The modules that load YAML are imported where they are used, since a command that finds the config in the cache can do
without them.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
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
_KEYS_OF_EDITION_2 = (*_KEYS, "reminders")

_PACK_KEYS = ("name", "url", "commit", "guards")
_PACK_NAME = r"[a-z][a-z0-9_-]{0,39}"
_COMMIT = r"[0-9a-f]{40}|[0-9a-f]{64}"
# These two run a program, or use a file descriptor, where other transports reach a server.
_LOCAL_TRANSPORT = r"(?i)(?:ext|fd):[:/]"
# Git hands the user and the host to ssh, and the path to a shell there, so none may look like an option.
_OPTION_IN_URL = r"(?i)(?:^|://|^[^/]*[@:\[]|://[^/]*[@\[])(?:-|%2d)"
_PASSWORD_IN_URL = r"\w+://[^/@]*:[^/@]*@"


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
        if not self.file:
            return self.message
        return f"{self.file}:{self.line}: {self.message}"


class Config(NamedTuple):
    """A team's settings.

    `budget` and `files` are the committed block's. `allow` has the fingerprints that the gate lets through.
    """

    budget: int = DEFAULT_BUDGET
    files: tuple[str, ...] = (PREWARM_FILE,)
    allow: tuple[str, ...] = ()
    packs: tuple[Pin, ...] = ()
    problems: tuple[ConfigProblem, ...] = ()
    edition: int = 1
    reminders: bool = True

    @classmethod
    def from_json(cls, fields: Any) -> "Config":
        """Return the config that JSON has turned into lists."""
        budget, files, allow, packs, problems, edition, reminders = fields
        return cls(
            budget,
            tuple(files),
            tuple(allow),
            tuple(map(Pin._make, packs)),
            tuple(map(ConfigProblem._make, problems)),
            edition,
            reminders,
        )


def read_config(data: bytes, file: str = CONFIG_FILE) -> Config:
    """Parse a config. Keys that this version doesn't know are passed over, since a later one may have written them."""
    from memfiles.notes import front_matter, parse

    if len(data) > front_matter.MAX_BYTES:
        raise InvalidFileError(file, 1, "the config is over 64 KB; shorten it")
    keys = front_matter.yaml_keys(decode(data, file).split("\n"), file)
    values = {name: key.value for name, key in keys.items() if key.value is not None}
    lines = {name: key.start + 1 for name, key in keys.items()}

    @contextmanager
    def errors_at(name: str) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise InvalidFileError(file, lines[name], f"{name}: {error}") from None

    with errors_at("format"):
        _check_format(values.get("format", FORMAT), file)
    with errors_at("allow"):
        allow = parse.items(values.get("allow", ()))
    with errors_at("prewarm"):
        prewarm = _section(values.get("prewarm", {}))
        budget = _whole_number(prewarm.get("budget") or DEFAULT_BUDGET)
        if not budget:
            raise ValueError("budget must be a whole number above 0")
        files = parse.paths(prewarm.get("files", PREWARM_FILE) or ())
    for name in prewarm:
        lines[f"prewarm.{name}"] = lines["prewarm"]
    # A slip in one pack's entry must not take the repo's own notes and guards away.
    packs, problems = usable_pins(values.get("packs", []), file, lines.get("packs", 1))
    # The first release passes over any value here, so none is an error.
    edition = _whole_number(values.get("edition")) or 1
    problems += _misspelt_keys(lines, _KEYS_OF_EDITION_2 if edition >= EDITION else _KEYS, file)
    try:
        reminders = parse.flag(values.get("reminders", "true"))
    except ValueError as error:
        reminders = True
        problems.append(ConfigProblem(file, lines["reminders"], f"reminders has no effect: {error}"))
    return Config(budget, files, allow, packs, tuple(problems), edition, reminders)


def usable_pins(value: object, file: str, line: int) -> tuple[tuple[Pin, ...], list[ConfigProblem]]:
    """Return the entries that can be read, and what is wrong with any. `line` is that of the `packs` key."""
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        message = "packs: expected a list, each item with `name`, `url` and `commit`; `memfiles pack add` writes one"
        return (), [ConfigProblem(file, line, message, is_error=True)]
    pins: dict[str, Pin] = {}
    problems = []
    for written in value:
        item = {key.lower(): field for key, field in written.items()}
        try:
            pin = _read_pin(item)
            if pin.name in pins:
                raise ValueError(f"two packs are named {pin.name}; keep one")
        except ValueError as error:
            problems.append(ConfigProblem(file, line, f"packs: an entry is left out, since {error}", is_error=True))
            continue
        pins[pin.name] = pin
        for key in item:
            if key not in _PACK_KEYS:
                message = f"packs: {pin.name}'s key {key!a} has no effect; the keys are {', '.join(_PACK_KEYS)}"
                problems.append(ConfigProblem(file, line, message))
    return tuple(pins.values()), problems


def check_pack_name(name: str) -> str:
    """Return a pack's name. Raises ValueError for one that can't be used."""
    if not re.fullmatch(_PACK_NAME, name) or name in ("repo", "private"):
        fix = "use small letters, digits and dashes, and not repo or private"
        raise ValueError(f"{name[:50]!a} can't be a pack's name; {fix}")
    return name


def check_pack_url(url: str) -> str:
    """Return a pack's URL. Raises ValueError for one that is not safe to hand to git, or to commit."""
    if not url or not url.isprintable() or re.search(_OPTION_IN_URL, url):
        raise ValueError("the URL is empty, or has a control character or a part that starts with a dash; correct it")
    if re.match(_LOCAL_TRANSPORT, url):
        raise ValueError("the ext and fd transports are not allowed; use an https or ssh URL, or a path")
    if re.match(_PASSWORD_IN_URL, url):
        raise ValueError("the URL holds a password; leave that to git's credential helper")
    return url


def _read_pin(item: dict[str, object]) -> Pin:
    from memfiles.notes import parse

    name = parse.text(item.get("name") or "")
    url = parse.text(item.get("url") or "")
    commit = parse.text(item.get("commit") or "").lower()
    check_pack_name(name)
    if not re.fullmatch(_COMMIT, commit):
        raise ValueError(f"{name} needs a `commit`; give the whole hash, as `memfiles pack add` does")
    check_pack_url(url)
    guards = parse.flag(item.get("guards") or "no")
    return Pin(name, url, commit, guards)


def _section(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("expected `budget:` and `files:` below it")
    return {key.lower(): item for key, item in value.items()}


def _misspelt_keys(lines: dict[str, int], keys: tuple[str, ...], file: str) -> list[ConfigProblem]:
    """Return a problem for each unknown key that is close to one of `keys`. `lines` has the line of each."""
    from difflib import get_close_matches

    known = {_last_part(name): name for name in keys}
    problems = []
    for name, line in lines.items():
        if name in keys:
            continue
        for close in get_close_matches(_last_part(name), known, n=1, cutoff=0.75):
            message = f"the key {name!a} has no effect; did you mean {known[close]}?"
            problems.append(ConfigProblem(file, line, message))
    return problems


def _last_part(key: str) -> str:
    return key.rpartition(".")[2]


def _whole_number(value: object) -> int | None:
    """Return the number that a value spells, or None for anything else."""
    written = str(value).strip().removesuffix(".0")
    if not written.isdecimal() or len(written) > 9:
        return None
    return int(written)


def _check_format(value: object, file: str) -> None:
    number = _whole_number(value)
    if not number:
        raise ValueError("expected a whole number")
    if number > FORMAT:
        message = f"{file}: the store has format {number}, newer than {FORMAT}; upgrade memfiles"
        raise MemfilesError(message, code="format")
