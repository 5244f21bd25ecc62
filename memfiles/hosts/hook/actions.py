"""What a tool call does to the repo: the files that it reads, and the lines that it adds."""

import os

from memfiles.enforce import code
from memfiles.errors import UsageError
from memfiles.hosts.host import Edit, Event
from memfiles.repo import files, shell
from memfiles.repo.location import Repo
from memfiles.repo.text import decode_leniently

# Codex has no tool for reading, and other agents use these too.
_VIEWERS = ("cat", "sed", "head", "tail", "nl", "less", "more", "bat", "awk", "grep", "rg", "type", "Get-Content")
_MOST_FILES = 20
_MOST_BYTES = 2 * 1024 * 1024
# Aligning takes quadratic time at worst, so a longer stretch of changes is one hunk.
_MOST_ALIGNED = 2000


def in_repo(repo: Repo, paths: list[str], cwd: str) -> list[str]:
    """From the root. Those outside the work tree are dropped."""
    found = []
    for path in paths:
        try:
            found.append(repo.inside(path, cwd))
        except (UsageError, ValueError):
            continue
    return [file for file in dict.fromkeys(found) if file.split("/")[0] not in (".git", ".")]


def files_read(repo: Repo, event: Event) -> list[str]:
    paths, cwd = list(event.reads), event.cwd
    for command in shell.commands(event.command) if any(name in event.command for name in _VIEWERS) else ():
        if command.words[0] == "cd" and len(command.words) == 2:
            cwd = os.path.join(cwd, command.words[1])
        elif command.words[0] in _VIEWERS:
            named = (os.path.join(cwd, word) for word in command.words[1 : 2 * _MOST_FILES])
            paths += [path for path in named if os.path.isfile(path)]
    return in_repo(repo, paths, event.cwd)[:_MOST_FILES]


def files_named(repo: Repo, event: Event) -> list[str]:
    """The files that a prompt mentions, with or without an `@` before them or a line number after."""
    words = (word.strip("@`'\"(),;!?").partition(":")[0].rstrip(".") for word in event.prompt[:2000].split())
    paths = [word for word in words if ("/" in word or "." in word) and os.path.isfile(os.path.join(event.cwd, word))]
    return in_repo(repo, paths, event.cwd)[:_MOST_FILES]


def lines_added(repo: Repo, event: Event) -> list[code.Hunk]:
    """A line that an edit only keeps, moves or indents is old code."""
    hunks = []
    for edit in event.edits:
        for file in in_repo(repo, [edit.path], event.cwd):
            before, after = _texts(repo.path(file), edit)
            hunks += code.without_moves(_hunks(file, before.splitlines(), after.splitlines()))
    return hunks


def _hunks(file: str, old: list[str], new: list[str]) -> list[code.Hunk]:
    start = _shared(old, new)
    end = _shared(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    lines = [(file, number, text) for number, text in enumerate(new, start + 1)]
    if len(old) < 2 or not new or max(len(old), len(new)) > _MOST_ALIGNED:
        return [code.Hunk(file, lines, old)]
    from difflib import SequenceMatcher

    return [
        code.Hunk(file, lines[new_start:new_end], old[old_start:old_end])
        for step, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes()
        if step != "equal"
    ]


def _shared(old: list[str], new: list[str]) -> int:
    """How many lines both start with."""
    shorter = min(len(old), len(new))
    return next((at for at in range(shorter) if old[at] != new[at]), shorter)


def _texts(path: str, edit: Edit) -> tuple[str, str]:
    """The whole file before and after, where that can be told, since an edit may be part of a line."""
    data = files.read(path, _MOST_BYTES) if os.path.isfile(path) else None
    before = decode_leniently(data or b"").replace("\r\n", "\n")
    if edit.old is None:
        return before, edit.new
    return (before, before.replace(edit.old, edit.new)) if edit.old and edit.old in before else (edit.old, edit.new)
