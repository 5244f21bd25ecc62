"""Pointing the repo's instruction files at the block."""

import os
import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress

from memfiles.errors import InvalidFileError
from memfiles.hosts.install.plan import Plan, append_line, drop_lines
from memfiles.notes.config import PREWARM_FILE
from memfiles.push import markers
from memfiles.repo import files, git
from memfiles.repo.location import Repo
from memfiles.repo.text import Saved, decode

AGENTS = "AGENTS.md"
CLAUDE = "CLAUDE.md"
GEMINI = "GEMINI.md"
_CLAUDE_FILES = (CLAUDE, ".claude/CLAUDE.md")
_IMPORTERS = (_CLAUDE_FILES, (GEMINI,))  # for each agent that expands `@path`, the files that it loads

# What a file of our making holds besides the block. It is how `--remove` knows that the file may go.
_NEW_AGENTS = "# Instructions for coding agents\n"
_NEW_CLAUDE = f"@{AGENTS}\n"
MADE_BY_SETUP = "<!-- Made by `memfiles setup`. Add your own instructions to this file. -->"

_MAX_HOPS = 4  # Claude Code follows imports no further
_MAX_LINKS = 8
_CODE = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)|`[^`\n]+`|<!--.*?-->", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")


def connect(plan: Plan, listed: Sequence[str], block: str, *, create: bool) -> list[str]:
    """Plan the edits, and return the files that must join those `listed` in `prewarm.files`."""
    repo = plan.repo
    holders = list(dict.fromkeys(resolve(repo, file) for file in listed))
    known = len(holders)
    new = create and not any(_exists(repo, file) for file in (AGENTS, *_CLAUDE_FILES))
    if new or _exists(repo, AGENTS):
        agents = _editable(plan, AGENTS)
        if agents and agents not in holders and git.is_ignored(repo, agents):
            plan.warnings.append(f"git ignores {agents}, so it was left without the block")
        elif agents and agents not in holders:
            holders.append(agents)
    if new and AGENTS in holders:
        plan.put(CLAUDE, _NEW_CLAUDE.encode(), f"imports {AGENTS}")
    imports = _choose_imports(plan, holders)
    for file in holders:
        _add_block(plan, file, block, _NEW_AGENTS if file == AGENTS else "")
    for file in imports:
        saved = Saved(plan.read(file) or b"", file)
        if not saved.text.rstrip().endswith(line := _import_line(file)):
            plan.put(file, saved.encode(append_line(saved.text, line, gap=True)), f"imports {PREWARM_FILE}")
    return holders[known:]


def disconnect(plan: Plan, listed: Sequence[str]) -> None:
    repo = plan.repo
    found = (AGENTS, *listed, *(file for group in _IMPORTERS for file in group))
    targets = dict.fromkeys(filter(None, (_editable(plan, file) for file in found if _exists(repo, file))))
    agents_gone = False
    for file in targets:
        data = plan.read(file)
        if data is None or file == PREWARM_FILE:
            continue
        saved = Saved(data, file)
        text = drop_lines(markers.remove(saved.text, file), _import_line(file).__eq__, gap=True)
        left = text.replace("\r\n", "\n")
        if (file, left) == (AGENTS, _NEW_AGENTS) or (agents_gone and (file, left) == (CLAUDE, _NEW_CLAUDE)):
            agents_gone = True
            plan.put(file, None, "held nothing of yours")
        elif left.strip() == MADE_BY_SETUP:
            plan.put(file, None, "held nothing of yours")
        else:
            plan.put(file, saved.encode(text), "no longer points to the notes")


def lead_to(plan: Plan, loaded: Sequence[str], listed: Sequence[str], *, imports: bool) -> bool:
    """Whether an agent that loads these files, and perhaps what they import, comes to one that is `listed`."""
    start, goals = _resolved(plan.repo, loaded), _resolved(plan.repo, listed)
    return _reaches(plan, start, goals) if imports else bool(start & goals)


def has_own_text(plan: Plan, file: str) -> bool:
    """Whether a file holds more than what we put there."""
    text = markers.remove(decode(plan.read(file) or b"", file), file)
    return text.strip() not in ("", _NEW_AGENTS.strip(), MADE_BY_SETUP)


def _resolved(repo: Repo, names: Sequence[str]) -> set[str]:
    found = set()
    for name in names:
        with suppress(InvalidFileError):
            found.add(resolve(repo, name))
    return found


def resolve(repo: Repo, file: str) -> str:
    """The Markdown file that `file` stands for."""
    target = _past_links(repo, file)
    markers.require_prose(target)
    return target


def _past_links(repo: Repo, file: str) -> str:
    """Those that git checked out as plain files count too."""
    target = file
    for _ in range(_MAX_LINKS):
        try:
            path = files.confined(repo, target)
        except InvalidFileError as error:
            raise InvalidFileError(file, 1, error.problem) from None
        target = repo.relative(path)
        staged = git.list_index(repo, git.literal(target))
        if not (staged and staged[0].mode == git.LINK_MODE and os.path.isfile(path)):
            return target
        link = os.fsdecode(files.read(path, 4096) or b"").strip()
        if not link or "\n" in link or "\0" in link:  # the user has written over the link
            return target
        target = posixpath.join(posixpath.dirname(target), link)
    raise InvalidFileError(file, 1, "this link leads in a circle; use a plain file")


def _choose_imports(plan: Plan, holders: list[str]) -> list[str]:
    """The files to give the import line. One for which that would not work is added to `holders`."""
    imports: list[str] = []
    for group in _IMPORTERS:
        present = {file: _editable(plan, file) for file in group if _exists(plan.repo, file)}
        targets = {file: target for file, target in present.items() if target}
        if not targets or _reaches(plan, set(targets.values()), {*holders, *imports}):
            continue
        file, target = next(iter(targets.items()))
        # Through a link to another folder, there is no telling which folder an import starts from.
        if PREWARM_FILE in holders and posixpath.dirname(file) == posixpath.dirname(target):
            imports.append(target)
        else:
            holders.append(target)
    return imports


def _reaches(plan: Plan, start: set[str], goals: set[str]) -> bool:
    reached = set(start)
    for _ in range(_MAX_HOPS):
        start = {imported for file in start for imported in _imported(plan, file)} - reached
        reached |= start
    return bool(reached & goals)


def _imported(plan: Plan, file: str) -> set[str]:
    try:
        path = files.confined(plan.repo, file)
        text = decode(files.read(path) or b"", file) if os.path.isfile(path) else ""
    except InvalidFileError:
        return set()
    found = set()
    for name in _IMPORT.findall(_CODE.sub("", text)):
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(file), name))
        try:
            found.add(resolve(plan.repo, imported) if _exists(plan.repo, imported) else imported)
        except InvalidFileError:
            continue
    return found


def _add_block(plan: Plan, file: str, block: str, empty: str) -> None:
    """A block that is already there is left to the hook, so that a teammate's run changes nothing."""
    data = plan.read(file)
    saved = Saved(empty.encode() if data is None else data, file)
    if markers.extract(saved.text, file) is None:
        plan.put(file, saved.encode(markers.splice(saved.text, block, file)), "holds the prewarm block")


def _import_line(file: str) -> str:
    return f"@{'../' * file.count('/')}{PREWARM_FILE}"


def _editable(plan: Plan, file: str) -> str | None:
    try:
        return resolve(plan.repo, file)
    except InvalidFileError:
        plan.warnings.append(f"{file} leads to no Markdown file in the work tree, so it was left alone")
        return None


def _exists(repo: Repo, file: str) -> bool:
    return os.path.lexists(repo.path(file))
