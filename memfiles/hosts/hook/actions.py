"""What a tool call does to the repo: the files that it reads, and the lines that it adds."""

import os

from memfiles.enforce import code
from memfiles.errors import UsageError
from memfiles.hosts.payloads import Edit, Event
from memfiles.repo import files, shell
from memfiles.repo.location import Repo
from memfiles.repo.text import common_start, decode_leniently

# Codex has no tool for reading, and other agents use these too.
_VIEWERS = ("cat", "sed", "head", "tail", "nl", "less", "more", "bat", "awk", "grep", "rg", "type", "Get-Content")
_MOST_FILES = 20
_MOST_BYTES = 2 * 1024 * 1024
_PROMPT_CHARACTERS = 2000
# Aligning takes quadratic time at worst, so a longer stretch of changes is one hunk.
_MOST_ALIGNED = 2000


def in_repo(repo: Repo, paths: list[str], cwd: str) -> list[str]:
    """Return these paths as seen from the root, without those that are outside the work tree."""
    found = []
    for path in paths:
        try:
            file = repo.inside(path, cwd)
        except (UsageError, ValueError):
            continue
        if file.split("/")[0] not in (".git", "."):
            found.append(file)
    return list(dict.fromkeys(found))


def files_read(repo: Repo, event: Event) -> list[str]:
    """Return the files that a tool call has read, itself or through a program such as `cat`."""
    paths = event.reads + _files_viewed(event.command, event.cwd)
    return in_repo(repo, paths, event.cwd)[:_MOST_FILES]


def files_named(repo: Repo, event: Event) -> list[str]:
    """Return the files that a prompt mentions, with or without an `@` before them or a line number after."""
    paths = []
    for word in event.prompt[:_PROMPT_CHARACTERS].split():
        bare = word.strip("@`'\"(),;!?")
        path = bare.partition(":")[0].rstrip(".")
        looks_like_path = "/" in path or "." in path
        if looks_like_path and os.path.isfile(os.path.join(event.cwd, path)):
            paths.append(path)
    return in_repo(repo, paths, event.cwd)[:_MOST_FILES]


def lines_added(repo: Repo, event: Event) -> list[code.Hunk]:
    """Return what a tool call's edits add. A line that an edit only keeps, moves or indents is old code."""
    hunks = []
    for edit in event.edits:
        for file in in_repo(repo, [edit.path], event.cwd):
            before, after = _before_and_after(repo.path(file), edit)
            changes = _hunks(file, before.splitlines(), after.splitlines())
            hunks += code.without_moves(changes)
    return hunks


def _files_viewed(script: str, cwd: str) -> list[str]:
    """Return the paths of the files that a script gives to a viewer."""
    if not any(name in script for name in _VIEWERS):
        return []
    paths: list[str] = []
    for command in shell.commands(script):
        program, *arguments = command.words
        if program == "cd" and len(arguments) == 1:
            cwd = os.path.join(cwd, arguments[0])
        elif program in _VIEWERS:
            named = [os.path.join(cwd, word) for word in command.words[1 : 2 * _MOST_FILES]]
            paths += filter(os.path.isfile, named)
    return paths


def _before_and_after(path: str, edit: Edit) -> tuple[str, str]:
    """Return the whole file before and after an edit, where that can be told, since it may be part of a line."""
    data = files.read(path, _MOST_BYTES) if os.path.isfile(path) else None
    before = decode_leniently(data or b"").replace("\r\n", "\n")
    if edit.old is None:
        return before, edit.new
    if edit.old and edit.old in before:
        return before, before.replace(edit.old, edit.new)
    return edit.old, edit.new


def _hunks(file: str, old: list[str], new: list[str]) -> list[code.Hunk]:
    """Return the stretches in which two versions of a file differ."""
    start = common_start(old, new)
    old = old[start:]
    new = new[start:]
    end = common_start(old[::-1], new[::-1])
    old = old[: len(old) - end]
    new = new[: len(new) - end]
    lines = [(file, number, text) for number, text in enumerate(new, start + 1)]
    if len(old) < 2 or not new or max(len(old), len(new)) > _MOST_ALIGNED:
        return [code.Hunk(file, lines, old)]
    from difflib import SequenceMatcher  # Too slow an import for the usual, small edit.

    hunks = []
    for change, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            hunks.append(code.Hunk(file, lines[new_start:new_end], old[old_start:old_end]))
    return hunks
