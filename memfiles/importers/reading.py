"""From paths to entries, with a warning for each thing that could not be read."""

from dataclasses import dataclass, field, replace

from memfiles.errors import InvalidFileError
from memfiles.importers import discovery, formats
from memfiles.importers.entry import Entry, Include, Problem
from memfiles.push import markers
from memfiles.push.tokens import estimate
from memfiles.repo.location import STORE, Repo
from memfiles.safety import gate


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
    files = [file for path in paths for file in discovery.expand(repo, path)] if paths else discovery.find(repo)
    links = discovery.plain_links(repo)
    readings = [_read(repo, file, now, links, named=file in paths) for file in discovery.once(files, links)]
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
    text = gate.defuse(gate.redact(problem.text))
    return text if text.isprintable() else ascii(text)


def _read(repo: Repo, path: str, now: str, links: dict[str, str], *, named: bool) -> Reading:
    try:
        source = discovery.load(repo, path, now, links)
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
