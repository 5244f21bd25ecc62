"""Staleness: what a note names that was in the code when the note named it, and is there no more.

A note's `paths` and the mentions in its text are its references. `find_stale` keeps those that the code lacks, finds
the commits that wrote them, and asks whether the code had them then. `check` reports the result as `moved`, `missing`
and `stale`, and `verdicts` has it as one word for each note of a push.

A false alarm costs more than a miss, so:

- A path that never existed, is ignored by git, or was first written after the note is not reported.
- After a squash or a rebase, the note's commit may come after the file left. So the `paths` that a note began with are
  also held against the last first-parent commit by its `created`.
- Renames are git's. A folder follows most of its files to a new folder. If they went to a folder that was there
  already, or separate ways, up to three are named one by one.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memfiles.checks import code_history, mentions
from memfiles.checks.code_history import CodeFiles, CodeHistory, CommittedNote
from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding, command, name_in_finding
from memfiles.checks.mentions import Mention
from memfiles.checks.repair import RUN_FIX, Fixable, Place, Repair, fixable, line_of
from memfiles.repo import git
from memfiles.repo.location import Repo
from memfiles.repo.text import decode_leniently
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

# Of a much edited note, the first version to name something is looked at, and this many of the latest.
_LATEST_VERSIONS = 4
# Enough of a large folder to tell where it went.
_MOST_FILES = 200


class Reference(NamedTuple):
    """Something that a note takes to exist. Without a `mention`, `name` is one of the note's `paths`."""

    entry: Entry
    name: str
    mention: Mention | None = None

    @property
    def is_path(self) -> bool:
        return not self.mention or self.mention.is_path


class StaleReference(NamedTuple):
    """A reference that held in `commit`, and has since been `moved` or deleted.

    `new_names` is what to write in place of a moved path, if that is clear. `file` is one to show the reader: where a
    file went, or where a symbol was.
    """

    reference: Reference
    commit: str
    moved: bool = False
    new_names: tuple[str, ...] = ()
    file: str = ""


class _RemovedPath(NamedTuple):
    """The `files` that a path meant in `commit`, the `renames` among them, and the `folder` that most went to."""

    reference: Reference
    commit: str
    files: list[str]
    renames: dict[str, str]
    folder: str | None


def check_staleness(context: CheckContext) -> Iterator[Finding | Fixable]:
    """Yield a warning for each stale reference of a note in force, with a repair where a path has plainly moved."""
    snapshot = context.snapshot
    if not snapshot.active or not context.history:
        return
    mentioned = context.mentions(snapshot.active)
    found = find_stale(context.history, _all_references(mentioned))
    texts = context.texts(list({stale.reference.entry for stale in found}))
    without_files = all_gone(found)
    results = []
    reported = set()
    for stale in found:
        entry, name, mention = stale.reference
        note = snapshot.id(entry)
        line = mention.line if mention else line_of(texts[entry], "paths", name)
        if stale.moved:
            # A text that has both names is telling them apart.
            if not mention or not any(other.name in stale.new_names for other in mentioned[entry]):
                results.append(_moved_finding(stale, note, line, mentioned[entry]))
        elif entry.kind != "session" and (entry, name) not in reported:
            reported.add((entry, name))
            results.append(_deleted_finding(stale, note, line, has_files=entry not in without_files))
    yield from dict.fromkeys(results)


def references_of(entry: Entry, mentioned: Sequence[Mention]) -> list[Reference]:
    """Return a note's `paths`, and the mentions that it relies on."""
    references = [Reference(entry, path) for path in entry.paths]
    if entry.kind == "session":  # It tells what happened, which stays true.
        return references
    for mention in mentioned:
        if mention.is_path or not mention.forbidden:
            references.append(Reference(entry, mention.name, mention))
    return references


def find_stale(history: CodeHistory, references: Sequence[Reference]) -> list[StaleReference]:
    """Return the references that once held and hold no more. History is read only if something is absent."""
    symbols = [reference for reference in references if not reference.is_path]
    absent = mentions.absent_symbols(history.code, {reference.name for reference in symbols})
    symbols = [reference for reference in symbols if reference.name in absent]
    paths = {}
    for reference in references:
        if reference.is_path and not history.code.has(reference.name):
            files = _removed_files(history, reference)
            if files:
                paths[reference] = files
    commits = _commits_that_wrote(history, [*paths, *symbols])
    removed = list(_removed_paths(history, paths, commits))
    return [*_stale_paths(history, removed), *_stale_symbols(history, symbols, commits)]


def all_gone(found: Sequence[StaleReference]) -> set[Entry]:
    """Return the notes that have `paths`, of which none is left. A renamed file is not gone."""
    deleted: dict[Entry, set[str]] = {}
    for stale in found:
        entry, name, mention = stale.reference
        if not stale.moved and not mention:
            deleted.setdefault(entry, set()).add(name)
    return {entry for entry, paths in deleted.items() if paths.issuperset(entry.paths)}


def _all_references(mentioned: Mapping[Entry, Sequence[Mention]]) -> list[Reference]:
    references = []
    for entry, its_mentions in mentioned.items():
        references += references_of(entry, its_mentions)
    return references


def _removed_files(history: CodeHistory, reference: Reference) -> list[str]:
    """Return the removed files that a path may mean. In text, it can be the end of a longer path."""
    history.repo.time_left()
    name = reference.name
    files = list(history.removed.covered(name)) if history.removed.has(name) else []
    if reference.mention and (not files or "/" not in name):
        if history.code.listing.ending(name):
            return []
        files = files or history.removed.ending(name)
    step = len(files) // _MOST_FILES + 1
    return files[::step]


def _commits_that_wrote(history: CodeHistory, references: Sequence[Reference]) -> dict[Reference, list[str]]:
    """Return the commits against whose code each reference may have been written, newest first.

    The latest isn't enough: committing a note again doesn't make the rest of it true.
    """
    versions = {entry: history.note_versions(entry.file) for entry, _, _ in references}
    blobs: set[str] = set()
    for of_one_note in versions.values():
        blobs.update(version.blob for version in of_one_note)
    contents = git.read_small_blobs(history.repo, list(blobs))
    texts = {blob: decode_leniently(data) for blob, data in contents}
    boundary = git.shallow_boundary(history.repo)
    found = {}
    for reference in references:
        entry, name, mention = reference
        naming = _commits_naming(name, versions[entry], texts)
        if naming:
            *later, first = naming
            commits = [*later[:_LATEST_VERSIONS], first]
        else:
            commits = [history.code.head]
        # A squash or a rebase commits a note on top of later code than it was written about.
        if not mention and entry.created and len(naming) == len(versions[entry]):
            when_created = history.commit_at(entry.created)
            if when_created:
                commits.append(when_created)
        # Text at the edge of a shallow clone was written at an unknown time, against unknown code.
        if mention and versions[entry]:
            commits = [commit for commit in commits if commit not in boundary]
        found[reference] = commits
    return found


def _commits_naming(name: str, versions: Sequence[CommittedNote], texts: Mapping[str, str]) -> list[str]:
    """Return the commits of a note's latest versions, as far back as each has the name."""
    commits = []
    for version in versions:
        text = texts.get(version.blob, "")
        if name not in text and name not in text.replace("\\", "/"):
            break
        commits.append(version.commit)
    return commits


def _removed_paths(
    history: CodeHistory, paths: Mapping[Reference, list[str]], commits: Mapping[Reference, list[str]]
) -> Iterator[_RemovedPath]:
    """Yield each path that meant some of its removed files when it was written. Ignored files don't count."""
    places = []
    for reference, files in paths.items():
        for commit in commits[reference]:
            places += [(commit, file) for file in files]
    existed = git.objects_at(history.repo, places)
    ignored = git.matching_ignore_rules(history.repo, set().union(*paths.values()))

    def was_meant(reference: Reference, commit: str, file: str) -> bool:
        # The commit that adds a note may also rename a file that was there when the note was written.
        return (commit, file) in existed or (not reference.mention and history.renamed_in(file) == commit)

    for reference, files in paths.items():
        for commit in commits[reference]:
            meant = [file for file in files if file not in ignored and was_meant(reference, commit, file)]
            if meant:
                names = {file: history.current_name(file) for file in meant}
                renames = {old: new for old, new in names.items() if new}
                yield _RemovedPath(reference, commit, meant, renames, code_history.new_folder(reference.name, renames))
                break


def _stale_paths(history: CodeHistory, removed: Sequence[_RemovedPath]) -> Iterator[StaleReference]:
    folders = [(path.commit, path.folder) for path in removed if path.folder]
    old_folders = git.objects_at(history.repo, folders)
    deleted_in_text = {path.reference.name for path in removed if path.reference.mention and not path.renames}
    in_use = mentions.paths_in_use(history.code, deleted_in_text)
    for path in removed:
        _, name, mention = path.reference
        if path.renames:
            renamed_then = history.renamed_in(path.files[0]) == path.commit
            is_new_folder = renamed_then or (path.commit, path.folder) not in old_folders
            new_names = _new_names(path, is_new_folder)
            example = min(path.renames.values())
            yield StaleReference(path.reference, path.commit, moved=True, new_names=new_names, file=example)
        elif not mention or not (mention.forbidden or name in in_use):
            yield StaleReference(path.reference, path.commit)


def _new_names(path: _RemovedPath, is_new_folder: bool) -> tuple[str, ...]:
    """Return what to write in place of a moved path, or nothing if that isn't clear."""
    _, name, mention = path.reference
    if mention and len(path.files) == 1 and path.files[0].endswith(f"/{name}"):
        return tuple(path.renames.values())
    names = code_history.successors(name, path.renames, path.folder if is_new_folder else None)
    # A folder in a sentence can be replaced only by a folder.
    if mention and name not in path.renames and names != (path.folder,):
        return ()
    return names


def _stale_symbols(
    history: CodeHistory, symbols: Sequence[Reference], commits: Mapping[Reference, list[str]]
) -> Iterator[StaleReference]:
    asked = []
    for reference in symbols:
        asked += [(commit, reference.name) for commit in commits[reference]]
    files = mentions.files_with_symbols(history, asked)
    for reference in symbols:
        for commit in commits[reference]:
            file = files[commit, reference.name]
            if file:
                yield StaleReference(reference, commit, file=file)
                break


def _moved_finding(stale: StaleReference, note: str, line: int, mentioned: Sequence[Mention]) -> Finding | Fixable:
    entry, name, mention = stale.reference
    shown = name_in_finding(name)
    if not stale.new_names:
        cause = f"the files of {shown} have moved, one to {name_in_finding(stale.file)}"
        advice = f"name their place with {command('edit', note)}"
        return Finding("moved", "warning", entry.file, line, note, f"{cause}; {advice}")
    if mention:
        # A line gets one finding, however often it has the path.
        paths_on_line = [other for other in mentioned if other.is_path and other.line == line]
        places = tuple(Place(line, other.column) for other in paths_on_line if other.name == name)
        repair = Repair(entry, name, stale.new_names, places=places)
    else:
        repair = Repair(entry, name, stale.new_names, key="paths")
    cause = f"{shown} is now {', '.join(map(name_in_finding, stale.new_names))}"
    return fixable(Finding("moved", "warning", entry.file, line, note, cause), RUN_FIX, repair)


def _deleted_finding(stale: StaleReference, note: str, line: int, *, has_files: bool) -> Finding:
    entry, name, mention = stale.reference
    shown = name_in_finding(name)
    edit = command("edit", note)
    retire = command("retire", note)
    if mention:
        evidence = f"{name_in_finding(stale.file) or 'the repo'} had it in {git.abbreviated(stale.commit)}"
        message = f"`{shown}` is no longer in the code ({evidence}); run {edit}, or {retire}"
    elif has_files:
        message = f"{shown} is gone; take it out of `paths` with {edit}"
    else:
        message = f"{shown} is gone, and the note has no file left; run {retire}, or give it new paths with {edit}"
    return Finding("stale" if mention else "missing", "warning", entry.file, line, note, message)


def verdicts_at(
    head: str, repo: Repo, snapshot: Snapshot, entries: list[Entry], *, not_on_disk: set[Entry], with_a_file: set[Entry]
) -> dict[Entry, str]:
    """Return verdicts against HEAD, so that they hold until it moves. Only paths that left the disk look there."""
    against_head = []
    against_disk = []
    for reference in _all_references(CheckContext(repo, snapshot).mentions(entries)):
        if reference.mention:
            against_head.append(reference)
        elif reference.entry in not_on_disk:
            against_disk.append(reference)
        elif reference.entry not in with_a_file:
            against_head.append(reference)
    found = find_stale(CodeHistory(CodeFiles(repo, head, "worktree"), snapshot.cache), against_disk)
    found += find_stale(CodeHistory(CodeFiles(repo, head, "head"), snapshot.cache), against_head)
    verdicts = {}
    for stale in found:
        if stale.reference.mention and not stale.moved:
            verdicts[stale.reference.entry] = "stale"
    for entry in all_gone(found):
        verdicts[entry] = "gone"
    return verdicts
