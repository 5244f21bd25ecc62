"""Parsing and gating a file, once for each version of it."""

import json
from dataclasses import replace
from typing import Any

from memfiles.errors import InvalidFileError
from memfiles.notes.compare import wording
from memfiles.notes.gate import scan
from memfiles.notes.note import Content
from memfiles.notes.parse import parse
from memfiles.repo.text import decode
from memfiles.store.entry import LOCAL, MAX_BYTES, TOO_LARGE, Entry, Parsed, Trouble, kind_of, name_of


def read_note(key: str, file: str, place: str, origin: str, data: bytes | str) -> Parsed:
    """`data` is the file's bytes, or the reason why they can't be had."""
    prefix = "" if origin in LOCAL else f"{origin}:"
    entry = Entry(key, file, place, origin, prefix + name_of(place), kind_of(place))
    try:
        if not place.isprintable() or scan.defuse(place) != place or scan.scan(place):
            raise InvalidFileError(file, 1, "the file's name holds markup or control characters; rename it")
        content, threats = examine(data, file, entry.kind)
    except InvalidFileError as error:
        problem = Trouble("invalid", error.line, scan.defuse(scan.redact(error.problem)))
        return Parsed(entry._replace(trouble_json=json.dumps([problem])))
    if prefix:
        content = _confined(content, prefix)
    safe = _defused(vars(content))
    # A guard's pattern is run, not read, and would stop matching if it were changed.
    safe["guard"] = content.guard
    safe["paths"] = [path if path.isprintable() else scan.defuse(path) for path in content.paths]
    entry = entry._replace(
        created=content.created or "",
        valid_from=content.valid_from,
        valid_until=content.valid_until,
        superseded_by=safe["superseded_by"],
        pinned=content.pinned,
        confidence=1.0 if content.confidence is None else content.confidence,
        path_lines="" if "**" in content.paths else "\n".join(safe["paths"]),
        tag_lines="\n".join(content.tags).casefold(),
        link_lines="\n".join(dict.fromkeys(name for ids in safe["links"].values() for name in ids)),
        guarded=bool(content.guard),
        trouble_json=json.dumps(threats) if threats else "",
        supersedes_lines="\n".join(safe["supersedes"]),
    )
    return Parsed(entry, json.dumps(safe), " ".join(wording(content)))


def examine(data: bytes | str, file: str, kind: str) -> tuple[Content, list[Trouble]]:
    """A note's content as written, and what the gate finds in it."""
    if isinstance(data, str) or len(data) > MAX_BYTES:
        raise InvalidFileError(file, 1, data if isinstance(data, str) else TOO_LARGE)
    text = decode(data, file)
    content = parse(text, file, kind)
    threats = {threat.fingerprint: threat for threat in scan.scan(text)}
    if "\\" in text.partition("\n---")[0]:
        # YAML's escapes can spell what the file's own text doesn't show.
        values = "\n".join(_texts({**vars(content), "body": ""}))
        threats = {threat.fingerprint: threat._replace(line=1) for threat in scan.scan(values)} | threats
    return content, [Trouble(found.code, found.line, found.what, found.fingerprint) for found in threats.values()]


def _confined(content: Content, prefix: str) -> Content:
    """A pack's note can't pin, and whatever it names is in its own pack."""
    return replace(
        content,
        pinned=False,
        supersedes=(),
        superseded_by=content.superseded_by and prefix + content.superseded_by,
        links={kind: tuple(prefix + name for name in names) for kind, names in content.links.items()},
    )


def _defused(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _defused(item) for name, item in value.items()}
    if isinstance(value, tuple):
        return [_defused(item) for item in value]
    return scan.defuse(value) if isinstance(value, str) else value


def _texts(value: object) -> list[str]:
    if isinstance(value, dict | tuple):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)]
    return [value] if isinstance(value, str) else []
