"""The formats, and which of them a file is in."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from memfiles.errors import InvalidFileError
from memfiles.importers import adr, entry, export, instructions, mnemos, mulch
from memfiles.importers.entry import Found, Source


@dataclass(frozen=True)
class Format:
    """`place` matches the paths where it is found unasked. `sniff` knows it anywhere else."""

    name: str
    read: Callable[[Source], Iterable[Found]]
    place: str | None = None
    sniff: Callable[[Source], bool] = lambda source: False
    # An agent is given the whole of such a file in every session, which is what the block can replace.
    loaded: bool = False

    def is_at(self, file: str) -> bool:
        return bool(self.place and re.search(rf"(?:^|/)(?:{self.place})$", file))


def _has_key(*names: str) -> Callable[[Source], bool]:
    def sniff(source: Source) -> bool:
        named = source.file.lower().endswith(".json")
        if _is_lines(source) or not (named or source.text.lstrip().startswith("{")):
            return False
        found = entry.load(source.text, source.file)
        return isinstance(found, dict) and any(key.lower() in names for key in found)

    return sniff


def _is_lines(source: Source) -> bool:
    return source.file.lower().endswith((".jsonl", ".ndjson"))


def _is_markdown(source: Source) -> bool:
    return bool(re.search(r"(?i)(?:\.(?:md|mdc|mdx|markdown|txt)|rules|(?:^|/)[^./]+)$", source.file))


def _is_decision(source: Source) -> bool:
    return _is_markdown(source) and adr.is_record(source.text)


_INSTRUCTIONS = r"(?:CLAUDE|AGENTS|GEMINI)\.md"
_CURSOR = r"\.cursorrules|\.cursor/rules/.+\.mdc?"
_WINDSURF = r"\.windsurfrules|\.windsurf/rules/.+\.md"
_COPILOT = r"\.github/copilot-instructions\.md|\.github/instructions/.+\.instructions\.md"
_DECISIONS = (
    r"(?i:(?:adrs?|\.adr|[\w-]*decisions|[\w-]*decision[-_]records?)/"
    r"(?:.+/)?(?:adr[-_]?)?\d(?![^/]*template\.md)[^/]*\.md)"
)

FORMATS = (
    Format("claude", instructions.read_rule_file, r"\.claude/rules/.+\.md", loaded=True),
    Format("cursor", instructions.read_rule_file, _CURSOR, loaded=True),
    Format("windsurf", instructions.read_rule_file, _WINDSURF, loaded=True),
    Format("copilot", instructions.read_rule_file, _COPILOT, loaded=True),
    Format("instructions", instructions.read, _INSTRUCTIONS, loaded=True),
    Format("memfiles", export.read, sniff=_has_key("notes")),
    Format("mnemos", mnemos.read, sniff=_has_key("observations", "skills")),
    Format("mulch", mulch.read, r"\.mulch/expertise/[^/]+\.jsonl", _is_lines),
    Format("adr", adr.read, _DECISIONS, _is_decision),
    Format("markdown", instructions.read_rule_file, sniff=_is_markdown, loaded=True),
)


def is_found(file: str) -> bool:
    return any(known.is_at(file) for known in FORMATS)


def recognise(source: Source, path: str) -> Format:
    """The format of a source, by its `path` if that tells, else by its text."""
    for known in FORMATS:
        if known.is_at(path):
            return known
    for known in FORMATS:
        if known.sniff(source):
            return known
    problem = (
        "this is in no format that can be imported; name Markdown, a mulch store, "
        "or the JSON of `mnemos export` or `memfiles list --all --json`"
    )
    raise InvalidFileError(source.file, 1, problem)
