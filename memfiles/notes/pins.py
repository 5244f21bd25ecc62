"""The `packs` key of a config: reading it, and changing one entry without touching the others."""

import re
from collections.abc import Sequence

from memfiles.errors import InvalidFileError
from memfiles.notes import fields
from memfiles.notes.config import Pin
from memfiles.notes.edit import ended_lines, require_others_kept
from memfiles.notes.header import Key, yaml_keys
from memfiles.notes.values import write_scalar
from memfiles.repo.regex import lazy
from memfiles.repo.text import Saved

_NAME = lazy(r"[a-z][a-z0-9_-]{0,39}")
_COMMIT = lazy(r"[0-9a-f]{40}|[0-9a-f]{64}")
# These two run a program, or use a file descriptor, where other transports reach a server.
_NO_TRANSPORT = lazy(r"(?i)(?:ext|fd):[:/]")
# Git hands the user and the host to ssh, and the path to a shell there.
_OPTION = lazy(r"(?:^|://|^[^/]*[@:\[]|://[^/]*[@\[])(?:-|%2d)", re.IGNORECASE)


def read_pins(value: object) -> tuple[Pin, ...]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise ValueError("expected a list, each item with `name`, `url` and `commit`; `memfiles pack add` writes one")
    pins = tuple(_pin({key.lower(): field for key, field in item.items()}) for item in value)
    names = [pin.name for pin in pins]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"two packs are named {twice}; keep one")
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
    old, held = read_pins(key.value or []), lines[key.start : key.end]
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
    if not _lists(edited.get("packs"), pins):
        raise InvalidFileError(file, key.start + 1, "packs can't be edited as written; put each key on its own line")
    return saved.encode("".join(lines))


def _lists(key: Key | None, pins: Sequence[Pin]) -> bool:
    try:
        return read_pins(key.value if key else []) == tuple(pins)
    except ValueError:
        return False


def _entry(pin: Pin) -> list[str]:
    lines = [f"- name: {write_scalar(pin.name)}", f"  url: {write_scalar(pin.url)}", f"  commit: '{pin.commit}'"]
    return lines + ["  guards: true"] * pin.guards


def _pin(item: dict[str, object]) -> Pin:
    name, url, commit = (fields.text(item.get(key) or "") for key in ("name", "url", "commit"))
    check_name(name)
    if not _COMMIT.fullmatch(commit.lower()):
        raise ValueError(f"{name} needs a `commit`; give the whole hash, as `memfiles pack add` does")
    return Pin(name, check_url(url), commit.lower(), fields.flag(item.get("guards") or "no"))
