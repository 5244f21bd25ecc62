"""What a commit is about to change, and the guards on it. Every commit runs this, so it loads little."""

import os

from memfiles.enforce.guard import Guard
from memfiles.errors import InvalidFileError, MemfilesError
from memfiles.repo import cache, files, git, state
from memfiles.repo.git import FileChange
from memfiles.repo.location import STORE, Repo
from memfiles.repo.text import decode, decode_leniently, first_few

_CONFIG_BYTES = 64 * 1024
_MOST_SHOWN = 10


def authored_files(repo: Repo, changes: list[FileChange]) -> set[str]:
    """Return the files that this commit gives new content, and not those that a merge or the like brings."""
    names = {change.file for change in changes if change.new_blob}
    for parent in git.sources_of_commit(repo):
        names &= {change.file for change in git.staged_changes(repo, parent)}
    return names


def touch_memory(repo: Repo, changes: list[FileChange]) -> bool:
    """Whether a note, the config, a template, a block or a rule that notes follow is among the changes."""
    if any(_feeds_the_block(change.file) for change in changes):
        return True
    config_path = repo.path(f"{STORE}/config.yaml")
    if not os.path.isfile(config_path) or os.path.realpath(config_path) != config_path:
        return False
    # Parsing the config would load YAML. A file that it doesn't so much as mention holds no block.
    config = decode_leniently(files.read(config_path, _CONFIG_BYTES) or b"")
    if any(_changes_block(repo, change) for change in changes if change.file in config):
        return True
    return "edition" in config and _changes_instructions(repo, changes)


def check_code(repo: Repo, *, notes_changed: bool) -> tuple[bool, list[str]]:
    """Hold the staged lines against the guards. Returns whether the commit may go ahead, and what to say."""
    guards = _guards_from_notes(repo) if notes_changed else _cached_guards(repo)
    guards = [guard for guard in guards if guard.code or guard.protect or guard.changes_with]
    guards = [guard for guard in guards if guard.in_force(state.utc_now())]
    if not guards:
        return True, []
    from memfiles.enforce import added, code
    from memfiles.store import feedback

    if any(guard.has_lost_a_path(repo) for guard in guards):
        guards = _following_renames(repo, guards)
    found, slow = added.violations(repo, [guard for guard in guards if guard.code], staged=True)
    messages = [guard.too_slow() for guard in slow]
    protected, alone = added.file_violations(repo, guards, staged=True)
    messages += [f"warning: {file}: {added.explain_protected(guard)}" for guard, file in protected[:_MOST_SHOWN]]
    messages += [
        f"warning: {file}: {added.explain_companion(guard, guard.changes_with or '')}" for guard, file in alone
    ]
    if not found:
        return True, messages
    places: dict[Guard, list[str]] = {}
    for guard, (file, number, _) in found:
        places.setdefault(guard, []).append(f"{file}:{number}")
    feedback.record_guards_fired(repo, {guard.id: guard.confidence for guard in places})
    for guard, lines in places.items():
        messages.append(f"{first_few(lines, _MOST_SHOWN)}: {code.explain(guard)}")
    return False, [*messages, "nothing was committed, because that repeats a recorded mistake"]


def _following_renames(repo: Repo, guards: list[Guard]) -> list[Guard]:
    from memfiles.checks.enforced import enforced_guards
    from memfiles.store.store import Store

    try:
        return enforced_guards(repo, Store(repo).worktree(with_packs=False), guards, staged=True)
    except MemfilesError:
        return guards


def _feeds_the_block(file: str) -> bool:
    top, *parts = file.split("/")
    if top != STORE or not parts or parts == ["README.md"]:
        return False
    if any(folder.startswith(".") for folder in parts[:-1]):
        return False
    return parts[0] in ("config.yaml", "templates") or file.lower().endswith(".md")


def _changes_instructions(repo: Repo, changes: list[FileChange]) -> bool:
    """Whether an instruction file gains, loses or rewords a rule, so that the block has to follow."""
    from memfiles.notes import markers

    changed = {change.file for change in changes if markers.can_hold_block(change.file)}
    tree = git.objects_at(repo, [("HEAD", STORE)]) if changed else {}
    if not tree:
        return False
    if changed.isdisjoint(cache.Cache(repo).memo_one("sources", str(tree), lambda: _instruction_files(repo))):
        return False
    from memfiles.push.committed import wanted
    from memfiles.store.store import Store

    store = Store(repo)
    try:
        return wanted(store.staged()) != wanted(store.at(git.head(repo)))
    except MemfilesError:
        return False


def _instruction_files(repo: Repo) -> list[str]:
    """Return the root instruction files and the notes' sources, unless no note could be in one."""
    from memfiles.importers.includes import ROOT_FILES
    from memfiles.store.store import Store

    try:
        sources = Store(repo).staged().sources
    except MemfilesError:
        return []
    return [*ROOT_FILES, *sources.notes_by_file] if sources.comparable else []


def _changes_block(repo: Repo, change: FileChange) -> bool:
    from memfiles.notes import markers

    if not change.new_blob:
        return False

    def block_in(blob: str) -> str | None:
        data = git.read_blobs(repo, [blob])[0] if blob else None
        return markers.extract(decode(data or b"", change.file), change.file)

    try:
        return block_in(change.new_blob) != block_in(change.old_blob)
    except InvalidFileError:
        return True


def _cached_guards(repo: Repo) -> list[Guard]:
    """Return the guards while the commit leaves the notes as they are, without opening the store again."""
    tree = git.objects_at(repo, [("HEAD", STORE)])
    if not tree:
        return []
    private = [state.packs_dir(), state.personal_config()]
    for folder in state.knowledge_folders(state.private_notes_dir(repo)):
        if os.path.isdir(folder):
            private += [entry.path for entry in os.scandir(folder) if entry.is_file()]
    key = f"{tree} {cache.stamps_of(private)}"
    found = cache.Cache(repo).memo_one("guards", key, lambda: [vars(guard) for guard in _guards_from_notes(repo)])
    return [Guard(**fields) for fields in found]


def _guards_from_notes(repo: Repo) -> list[Guard]:
    """Return the guards of the staged notes, the packs and the private ones. A store that won't open stops no code."""
    from memfiles.enforce.from_notes import guards_of
    from memfiles.store.store import Store

    store = Store(repo)
    try:
        staged = store.staged()
        guards = guards_of(store.joined(staged, [pin for pin in store.pins(staged.config) if pin.guards]))
        if os.path.isdir(state.private_notes_dir(repo)):
            on_disk = guards_of(store.worktree(with_packs=False))
            guards += [guard for guard in on_disk if not guard.file.startswith(f"{STORE}/")]
    except MemfilesError:
        return []
    return guards
