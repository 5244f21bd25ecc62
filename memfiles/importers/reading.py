"""From paths to entries, with a warning for each thing that could not be read."""

import os
from dataclasses import dataclass, field, replace

from memfiles.errors import InvalidFileError, NotFoundError
from memfiles.importers import formats
from memfiles.importers.entry import Entry, Include, Problem, Source
from memfiles.notes.gate import scan
from memfiles.push import markers
from memfiles.push.tokens import estimate
from memfiles.repo import git
from memfiles.repo.location import STORE, Repo
from memfiles.repo.text import decode

# Which files to import, and their text.


MAX_BYTES = 50 * 1024 * 1024
_MOST_LINKS = 8

# Someone else's code, committed or not. Its instructions aren't this team's.
_FOREIGN_FOLDERS = {"node_modules", "vendor", "third_party", "site-packages", STORE}


def find(repo: Repo) -> list[str]:
    """The absolute paths of the tracked and unignored files that lie where some format keeps its own."""
    listed = git.unignored_files(repo)
    files = {file for file in listed if formats.is_found(file) and _FOREIGN_FOLDERS.isdisjoint(file.split("/"))}
    paths = [repo.path(file) for file in sorted(files, key=lambda file: (file.count("/"), file))]
    # A link into a deleted file, or a file deleted but not yet staged, holds nothing to import.
    return [path for path in paths if os.path.isfile(path)]


def expand(repo: Repo, path: str) -> list[str]:
    """The files that a named path stands for."""
    if not os.path.exists(path):
        raise NotFoundError(f"{name(repo, path)} does not exist; check the path")
    if not os.path.isdir(path):
        return [path]
    inside = []
    for folder, folders, files in os.walk(path):
        folders[:] = sorted(set(folders) - _FOREIGN_FOLDERS - {".git"})
        inside += [os.path.join(folder, file) for file in sorted(files)]
    # A named folder with no usual names in it is a folder of rules, records or domains under another name.
    found = [file for file in inside if formats.is_found(file.replace(os.sep, "/"))] or [
        file for file in inside if file.endswith((".md", ".mdc", ".jsonl")) and not file.endswith(".local.md")
    ]
    if not found:
        raise NotFoundError(f"{name(repo, path)} holds nothing to import; name a file, or another folder")
    return [file for file in found if os.path.isfile(file)]


def name(repo: Repo, path: str) -> str:
    """A path from the repo root. Of one outside it only the last part, since the name is committed."""
    return _within(repo, path) or os.path.basename(path)


def load(repo: Repo, path: str, now: str, links: dict[str, str]) -> Source:
    file = name(repo, path)
    outside = _within(repo, path) is None
    path = _real(path, links) if path in links else path
    target = repo.relative(os.path.realpath(path))
    if not outside and (_leaves(target) or ".git" in target.lower().split("/")):
        problem = "this is a link out of the work tree; to import its target, name the target itself"
        raise InvalidFileError(file, 1, problem)
    if not outside and target != file and git.is_ignored(repo, target):
        problem = "this is a link to a file that git ignores; to import its target, name the target itself"
        raise InvalidFileError(file, 1, problem)
    if file.split("/")[0] == STORE:
        raise InvalidFileError(file, 1, "this is in the store already; name a file outside it")
    try:
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidFileError(file, 1, f"this can't be read ({error.strerror}); fix that first") from None
    if len(data) > MAX_BYTES:
        raise InvalidFileError(file, 1, "the file is over 50 MB; split it and import the parts")
    return Source(file, decode(data, file), now, outside)


def _within(repo: Repo, path: str) -> str | None:
    folder, last = os.path.split(path)
    # The second form is for a path that reaches the repo through a link, as /tmp does on macOS.
    for form in (path, os.path.join(os.path.realpath(folder), last)):
        if not _leaves(file := repo.relative(form)):
            return file
    return None


def _leaves(file: str) -> bool:
    return file.split("/")[0] == ".." or os.path.isabs(file)


def plain_links(repo: Repo) -> dict[str, str]:
    """The links that git has checked out as plain files, as it does without `core.symlinks`, and where each leads."""
    found = {}
    for path in (repo.path(listed.file) for listed in git.list_index(repo) if listed.mode == git.LINK_MODE):
        if os.path.isfile(path) and not os.path.islink(path):
            with open(path, "rb") as stream:
                target = os.fsdecode(stream.read(4096)).strip()
            # Anything else is text that the user has written over the link.
            if target and "\n" not in target and "\0" not in target:
                found[path] = os.path.join(os.path.dirname(path), target)
    return found


def _real(path: str, links: dict[str, str]) -> str:
    for _ in range(_MOST_LINKS):
        path = os.path.realpath(path)
        if path not in links:
            break
        path = links[path]
    return path


def once(paths: list[str], links: dict[str, str]) -> list[str]:
    """`paths` without the links to files that are among them."""
    chosen: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: path in links or os.path.islink(path)):
        chosen.setdefault(_real(path, links), path)
    kept = set(chosen.values())
    return [path for path in dict.fromkeys(paths) if path in kept]


@dataclass(frozen=True)
class Reading:
    """What one file holds. `named` says that the user typed its path."""

    file: str
    named: bool = False
    format: formats.Format | None = None
    tokens: int = 0
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    includes: list[Include] = field(default_factory=list)
    refused: list[Entry] = field(default_factory=list)

    @property
    def unusable(self) -> bool:
        return len(self.refused) == len(self.entries) and any(problem.lost for problem in self.problems)


def read_all(repo: Repo, paths: list[str], now: str) -> list[Reading]:
    """The files that `paths` stand for, or with none, those that the repo has."""
    files = [file for path in paths for file in expand(repo, path)] if paths else find(repo)
    links = plain_links(repo)
    readings = [_read(repo, file, now, links, named=file in paths) for file in once(files, links)]
    taken = {reading.file for reading in readings}
    for reading in readings:
        for include in reading.includes:
            # Trimming the source would cut the agent off from a file that we have not read.
            if include.file not in taken and not include.file.startswith(f"{STORE}/"):
                problem = f"this pulls in {include.file}, which is not part of this import; import it by name"
                reading.problems.append(Problem(include.line, problem, lost=False))
    return readings


def explain(problem: Problem) -> str:
    """A problem may quote its source, which is untrusted and may hold a secret."""
    text = scan.defuse(scan.redact(problem.text))
    return text if text.isprintable() else ascii(text)


def _read(repo: Repo, path: str, now: str, links: dict[str, str], *, named: bool) -> Reading:
    try:
        source = load(repo, path, now, links)
        known = formats.recognise(source, path.replace("\\", "/") if source.outside else source.file)
        found = list(known.read(source))
        text = markers.remove(source.text, source.file) if known.loaded else source.text
    except InvalidFileError as error:
        return Reading(error.file, named, problems=[Problem(error.line, error.problem)])
    entries = [
        item if item.exact else replace(item, content=replace(item.content, source=f"import:{source.file}"))
        for item in found
        if isinstance(item, Entry)
    ]
    problems = [item for item in found if isinstance(item, Problem)]
    includes = [item for item in found if isinstance(item, Include)]
    return Reading(source.file, named, known, estimate(text), entries, problems, includes)
