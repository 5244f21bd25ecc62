"""The `packs` key of a config: reading it, and changing one entry without touching the others."""

import re
from collections.abc import Sequence

from memfiles.errors import InvalidFileError
from memfiles.notes import parse
from memfiles.notes.config import ConfigProblem, Pin
from memfiles.notes.edit import ended_lines, require_others_kept
from memfiles.notes.front_matter import Key, yaml_keys
from memfiles.notes.yaml_values import write_scalar
from memfiles.repo.text import Saved

_KEYS = ("name", "url", "commit", "guards")
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# These two run a program, or use a file descriptor, where other transports reach a server.
_NO_TRANSPORT = re.compile(r"(?i)(?:ext|fd):[:/]")
# Git hands the user and the host to ssh, and the path to a shell there.
_OPTION = re.compile(r"(?:^|://|^[^/]*[@:\[]|://[^/]*[@\[])(?:-|%2d)", re.IGNORECASE)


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
            pin = _pin(item)
            if pin.name in pins:
                raise ValueError(f"two packs are named {pin.name}; keep one")
        except ValueError as error:
            problems.append(ConfigProblem(file, line, f"packs: an entry is left out, since {error}", is_error=True))
            continue
        pins[pin.name] = pin
        for key in item:
            if key not in _KEYS:
                message = f"packs: {pin.name}'s key {key!a} has no effect; the keys are {', '.join(_KEYS)}"
                problems.append(ConfigProblem(file, line, message))
    return tuple(pins.values()), problems


def listed(data: bytes, file: str) -> tuple[Pin, ...]:
    """Return a config's packs for an edit, which must understand every entry. Raises InvalidFileError otherwise."""
    key = yaml_keys(ended_lines(Saved(data, file)), file).get("packs")
    if not key or not key.value:
        return ()
    pins, problems = usable_pins(key.value, file, key.start + 1)
    for problem in problems:
        if problem.is_error:
            raise InvalidFileError(file, problem.line, problem.message)
    return pins


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name) or name in ("repo", "private"):
        raise ValueError(
            f"{name[:50]!a} can't be a pack's name; use small letters, digits and dashes, and not repo or private"
        )
    return name


def check_url(url: str) -> str:
    if not url or not url.isprintable() or _OPTION.search(url):
        raise ValueError("the URL is empty, or has a control character or a part that starts with a dash; correct it")
    if _NO_TRANSPORT.match(url):
        raise ValueError("the ext and fd transports are not allowed; use an https or ssh URL, or a path")
    if re.match(r"\w+://[^/@]*:[^/@]*@", url):
        raise ValueError("the URL holds a password; leave that to git's credential helper")
    return url


def with_pins(data: bytes, file: str, pins: Sequence[Pin]) -> bytes:
    """A config that lists these packs. An entry that stays keeps its lines, so moving a pin changes one."""
    saved = Saved(data, file)
    lines = ended_lines(saved)
    keys = yaml_keys(lines, file)
    key = keys.get("packs") or Key("packs", None, len(lines), len(lines))
    old, held = listed(data, file), lines[key.start : key.end]
    starts = [at for at, line in enumerate(held) if line.lstrip().startswith("- ")]
    head, indent, kept = [f"packs:{saved.newline}"], "  ", {}
    if starts and len(starts) == len(old):
        head, indent = held[: starts[0]], held[starts[0]].partition("-")[0]
        kept = {pin.name: (pin, held[at:end]) for pin, at, end in zip(old, starts, [*starts[1:], None], strict=True)}
    items = [
        re.sub(f"(?i){was[0].commit}", pin.commit, line) if was else f"{indent}{line}{saved.newline}"
        for pin in pins
        for was in [kept.get(pin.name)]
        for line in (was[1] if was else _entry(pin))
    ]
    lines[key.start : key.end] = [*head, *items] if pins else []
    edited = yaml_keys(lines, file)
    require_others_kept(keys, edited, ["packs"], file)
    if usable_pins(edited["packs"].value if "packs" in edited else [], file, 1)[0] != tuple(pins):
        raise InvalidFileError(file, key.start + 1, "packs can't be edited as written; put each key on its own line")
    return saved.encode("".join(lines))


def _entry(pin: Pin) -> list[str]:
    lines = [f"- name: {write_scalar(pin.name)}", f"  url: {write_scalar(pin.url)}", f"  commit: '{pin.commit}'"]
    return lines + ["  guards: true"] * pin.guards


def _pin(item: dict[str, object]) -> Pin:
    name, url, commit = (parse.text(item.get(key) or "") for key in ("name", "url", "commit"))
    check_name(name)
    if not _COMMIT.fullmatch(commit.lower()):
        raise ValueError(f"{name} needs a `commit`; give the whole hash, as `memfiles pack add` does")
    return Pin(name, check_url(url), commit.lower(), parse.flag(item.get("guards") or "no"))
