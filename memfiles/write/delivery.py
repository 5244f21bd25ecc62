"""What the author of a note is shown: when agents will get it, and what its guard would stop."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from memfiles.checks.trials import what_it_stops
from memfiles.enforce import added, code, file_guards
from memfiles.enforce.from_notes import guards_of
from memfiles.enforce.guard import Guard
from memfiles.errors import InvalidFileError
from memfiles.notes.config import CONFIG_FILE
from memfiles.notes.note import STANDING_KINDS, Note
from memfiles.push.committed import belongs, committed_block, is_write_up, wanted
from memfiles.repo import files, git
from memfiles.repo.location import Repo
from memfiles.repo.text import decode_leniently
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot
from memfiles.write.options import NoteOptions

# How much of the existing code a new guard is tried on.
_FILE_BYTES = 1024 * 1024
_ALL_BYTES = 50 * 1024 * 1024
_RECENT_COMMITS = 100
_REPLAY_SECONDS = 5
_GUARDS_ON_FILES = ("guard_code", "guard_protect", "guard_with", "guard_run")


@dataclass(frozen=True, kw_only=True)
class Written(Note):
    """A note after a write. `new` says whether its file was created, and `delivery` when agents will see it."""

    new: bool
    delivery: str


def delivery(
    repo: Repo, snapshot: Snapshot, entry: Entry, options: NoteOptions, *, has_hook: Callable[[], bool]
) -> str:
    """Return a few sentences on a note that was just written with these options."""
    said = [_when_pushed(snapshot, entry, has_hook)]
    if options.get("supersedes"):
        replaced = [snapshot.id(old) for old in snapshot.entries if old.superseded_by == snapshot.id(entry)]
        said.append(f"It replaces {', '.join([*replaced, *snapshot.note(entry).supersedes])}.")
    trial = []
    if options.get("guard_command"):
        trial.append("The pattern must name the program; try it with `memfiles why --command`.")
    if any(options.get(name) for name in _GUARDS_ON_FILES):
        for guard in (guard for guard in guards_of(snapshot) if guard.file == entry.file):
            trial += [_existing_matches(repo, guard)] if options.get("guard_code") else []
            trial.append(_recent_firings(repo, guard))
    lines = (said, [what_it_stops(repo, snapshot, entry), *trial])
    return "\n".join(filter(None, (" ".join(filter(None, line)) for line in lines)))


def _when_pushed(snapshot: Snapshot, entry: Entry, has_hook: Callable[[], bool]) -> str:
    status = snapshot.status(entry)
    if status in ("retired", "superseded"):
        return "It has ended, so agents are no longer given it."
    if is_write_up(entry) and not entry.path_lines:
        return "Agents wired by `memfiles setup` get it when it matches their task or an error."
    if belongs(entry) and snapshot.config.files and status == "active":
        return _place_in_committed_block(snapshot, entry, has_hook)
    if entry.path_lines and not entry.pinned:
        when = f"when they work on {', '.join(entry.paths)}"
    elif entry.pinned or entry.kind in (*STANDING_KINDS, "session"):
        when = "when they start"
    else:
        when = "when it matches their task"
    if status == "scheduled":
        when += f", from {entry.valid_from}"
    if entry.valid_until:
        when += f", until {entry.valid_until}"
    if entry.origin == "private":
        when += ", in this clone only"
    said = f"Agents wired by `memfiles setup` get it {when}."
    undated = entry._replace(valid_from=None, valid_until=None, superseded_by=None)
    if belongs(undated) and not belongs(entry):
        said += " The committed block holds no note with such a date, nor one that it replaces."
    return said


def _place_in_committed_block(snapshot: Snapshot, entry: Entry, has_hook: Callable[[], bool]) -> str:
    try:
        fits = snapshot.id(entry) in committed_block(snapshot).ids
    except InvalidFileError as error:
        return f"The prewarm block can't be built: {error}"
    if not fits and not wanted(snapshot, [entry]):
        return "An instruction file says this already, so the prewarm block leaves it out until that is trimmed."
    if fits and has_hook():
        return "Once it is committed, the prewarm block gives it to every agent."
    if fits:
        return "This clone has no git hook, so a commit would leave it out of the block. `memfiles init` adds one."
    fix = f"raise the budget in {CONFIG_FILE}"
    if not entry.pinned:
        fix = f"run `memfiles edit {snapshot.short_id(entry)} --pin` or {fix}"
    return f"It did not fit in the committed prewarm block, so it is pushed only in the live one. To make room, {fix}."


def _existing_matches(repo: Repo, guard: Guard) -> str:
    """Say what a code guard would have stopped, so that a loose pattern shows at once."""
    hunks, is_all = _existing_code(repo, guard)
    if guard.paths and not hunks:
        return (
            f"Its guard covers no file, so it stops nothing yet; check the spelling of {', '.join(guard.paths)}. "
            "Prose counts only where a path names it, as `docs/*.md` does."
        )
    found, slow = code.violations([guard], hunks)
    if slow:
        return "Its guard ran out of time on the existing code, and would stop nothing; simplify the pattern."
    matches = [line for _, line in found if not added.is_in_block(repo, line, staged=False)]
    if not matches:
        return "Its guard matches 0 existing lines, and stops a commit that adds one."
    count = "1 existing line" if len(matches) == 1 else f"{len(matches):,} existing lines"
    if not is_all:
        count = f"at least {count}"
    file, number, _ = matches[0]
    return f"Its guard matches {count}, first at {file}:{number}, and stops only new ones."


def _existing_code(repo: Repo, guard: Guard) -> tuple[list[code.Hunk], bool]:
    """Return each file that a guard covers as if it were new, and whether that is all of them."""
    hunks = []
    room = _ALL_BYTES
    for file in git.unignored_files(repo):
        path = repo.path(file)
        if not code.judges(guard, file) or not os.path.isfile(path):
            continue
        if os.path.realpath(path) != path:  # A link may lead out of the repo.
            continue
        data = files.read(path, _FILE_BYTES) or b""
        text = decode_leniently(data)
        rows = [] if "\0" in text else text.split("\n")
        lines = [(file, number, row.rstrip("\r")) for number, row in enumerate(rows, 1)]
        hunks.append(code.Hunk(file, lines, []))
        room -= len(data)
        if room <= 0:
            return hunks, False
    return hunks, True


def _recent_firings(repo: Repo, guard: Guard) -> str:
    """Say how many recent commits a guard would have objected to, so that one which is too wide shows at once."""
    limited = repo.with_time_limit(_REPLAY_SECONDS)
    try:
        commits = git.recent_commits(limited, _RECENT_COMMITS)
        changes = git.changes_in(limited, commits)
        patches = git.patches_in(limited, commits) if guard.code else {}
    except (TimeoutError, git.GitError):
        return ""
    fired = [commit for commit in commits if _would_fire(guard, changes.get(commit, []), patches.get(commit, []))]
    if not commits:
        return ""
    verb = "applied to" if guard.must_run else "fired on"
    if len(commits) == 1:
        return f"It would {'have' if fired else 'not have'} {verb} the only commit so far."
    return f"It would have {verb} {len(fired)} of the last {len(commits)} commits" + (
        f", most recently {git.abbreviated(fired[0])}." if fired else "."
    )


def _would_fire(guard: Guard, changes: list[git.FileChange], patch: list[git.PatchHunk]) -> bool:
    changed = [change.file for change in changes]
    if guard.protect and any(change.old and guard.covers(change.old) for change in changes):
        return True
    if file_guards.without_companion([guard], changed, changed) or (guard.must_run and any(map(guard.covers, changed))):
        return True
    found, _ = code.violations([guard], added.hunks_of(patch))
    return bool(found)
