"""The code guards, on every commit. While the notes stay the same, they come straight from the cache."""

import os

from memfiles.guards.guard import Guard
from memfiles.repo import feedback, git, state
from memfiles.repo.clock import utc_now
from memfiles.repo.location import STORE, Repo
from memfiles.store.cache import Cache

_MOST_SHOWN = 10


def judge(repo: Repo, *, notes_changed: bool) -> tuple[bool, list[str]]:
    """Whether the commit may go ahead, and what to say."""
    guards = [guard for guard in _guards(repo, notes_changed) if guard.code and guard.in_force(utc_now())]
    if not guards:
        return True, []
    from memfiles.guards import code
    from memfiles.guards.added import added_lines, in_block

    found, slow = code.violations(guards, added_lines(repo, staged=True))
    places: dict[Guard, list[str]] = {}
    for guard, line in found:
        if not in_block(repo, line, staged=True):
            places.setdefault(guard, []).append(f"{line[0]}:{line[1]}")
    if places:
        feedback.fired(repo, {guard.id: guard.confidence for guard in places})
    messages = [code.too_slow(guard) for guard in slow]
    for guard, lines in places.items():
        more = f" and {len(lines) - _MOST_SHOWN} more" if len(lines) > _MOST_SHOWN else ""
        messages.append(f"{', '.join(lines[:_MOST_SHOWN])}{more}: {code.explain(guard)}")
    return not places, messages + ["nothing was committed, because that repeats a recorded mistake"] * bool(places)


def _guards(repo: Repo, notes_changed: bool) -> list[Guard]:
    if notes_changed:
        return _from_notes(repo)
    tree = git.line(repo, "rev-parse", "--verify", "--quiet", f"HEAD:{STORE}")
    if not tree:
        return []
    private = [
        (name, status.st_ctime_ns, status.st_size)
        for folder, _, names in os.walk(state.private_notes_dir(repo))
        for name in names
        if os.path.basename(os.path.dirname(folder)) != "sessions" and (status := os.lstat(os.path.join(folder, name)))
    ]
    private += [
        (path, os.stat(path).st_ctime_ns, 0)
        for path in (state.packs_dir(), state.personal_config())
        if os.path.exists(path)
    ]
    cache = Cache(state.cache_dir(repo))
    found = cache.result(f"guards {tree} {private}", lambda: [vars(guard) for guard in _from_notes(repo)])
    return [Guard(**fields) for fields in found]


def _from_notes(repo: Repo) -> list[Guard]:
    """The guards of the staged notes, the packs and the private ones. A store that can't be opened stops no code."""
    from memfiles.errors import MemfilesError
    from memfiles.push.guards import guards_of
    from memfiles.store.store import Store

    store = Store(repo)
    try:
        staged = store.staged()
        guards = guards_of(store.joined(staged, [pin for pin in store.pins(staged.config) if pin.guards]))
        if os.path.isdir(state.private_notes_dir(repo)):
            guards += [
                guard for guard in guards_of(store.worktree(with_packs=False)) if not guard.file.startswith(f"{STORE}/")
            ]
    except MemfilesError:
        return []
    return guards
