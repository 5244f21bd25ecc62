"""All the notes at one moment, whatever they were read from."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from memfiles.errors import MemfilesError, NotFoundError
from memfiles.notes.config import CONFIG_FILE, Config, Pin
from memfiles.notes.layout import ENDING_LENGTH, ending_of
from memfiles.notes.note import Note
from memfiles.repo.cache import Cache
from memfiles.repo.text import first_few
from memfiles.store.entry import Entry, Trouble, key_of_data
from memfiles.store.feedback import Vote, feedback_factor
from memfiles.store.sources import Sources

if TYPE_CHECKING:
    from memfiles.notes.compare import Wording

_RANDOM_ENDING = re.compile(r"-((?![a-z]{5}|\d{5})[a-z\d]{5})$")
# How many notes an error names when a reference fits several.
MOST_CANDIDATES = 8


class Snapshot:
    """`all` has every note's file. `entries` can be read and pass the gate, and `troubles` has the others.

    A note's status is judged at `now`. With `valid_at`, `now` is a time that was asked about, and a note
    counts only from when it was written. `missing` are the `pins` that this machine has yet to fetch. `read_files`
    gives the repo's other files, from the same place as the notes. `read_committed` gives an entry's version from git,
    for a snapshot whose files can change.
    """

    def __init__(
        self,
        found: Iterable[Entry],
        *,
        config: Config,
        templates: dict[str, bytes],
        cache: Cache,
        read: Callable[[Entry], bytes | str],
        now: str,
        valid_at: bool = False,
        pins: Sequence[Pin] = (),
        missing: Sequence[Pin] = (),
        votes: Mapping[str, list[Vote]] | None = None,
        read_files: Callable[[Sequence[str]], dict[str, bytes]] = lambda names: {},
        read_committed: Callable[[Entry], bytes | None] = lambda entry: None,
    ) -> None:
        self.config = config
        self.templates = templates
        self.cache = cache
        self.read = read
        self.read_files = read_files
        self.read_committed = read_committed
        self.now = now
        self.valid_at = valid_at
        self.pins = pins
        self.missing = missing
        self.votes = votes or {}
        self.all = sorted(found, key=attrgetter("file"))
        self.troubles: dict[Entry, list[Trouble]] = {}
        self.minor_troubles: list[tuple[Entry, Trouble]] = []
        for entry in filter(attrgetter("trouble_json"), self.all):
            troubles = [trouble for trouble in entry.troubles if trouble.fingerprint not in config.allow]
            self.minor_troubles += [(entry, trouble) for trouble in troubles if trouble.is_minor]
            grave = [trouble for trouble in troubles if not trouble.is_minor]
            if grave:
                self.troubles[entry] = grave
        self.entries = self.all
        if self.troubles:
            self.entries = [entry for entry in self.all if not entry.trouble_json or entry not in self.troubles]
        self._ending_counts: dict[str, Counter[str]] = {}

    def with_entries(self, found: Iterable[Entry], **changes: Any) -> "Snapshot":
        """Return a snapshot of other entries, with the same settings but for `changes`."""
        settings = ("config", "templates", "cache", "now", "valid_at", "pins", "missing", "votes")
        readers = ("read", "read_files", "read_committed")
        return Snapshot(found, **{name: getattr(self, name) for name in settings + readers} | changes)

    # Which notes count

    @cached_property
    def active(self) -> list[Entry]:
        """The notes that are in force."""
        any_may_have_ended = self.valid_at or self._overrides
        return [
            entry
            for entry in self.entries
            if not (entry.valid_until or entry.superseded_by or entry.valid_from or any_may_have_ended)
            or self.status(entry) == "active"
        ]

    @cached_property
    def sources(self) -> Sources:
        return Sources(self, self.read_files)

    @cached_property
    def served(self) -> list[Entry]:
        """The active notes, without those that their source has changed since they were imported."""
        outdated = self.sources.outdated
        return [entry for entry in self.active if entry.key not in outdated] if outdated else self.active

    @cached_property
    def knowledge(self) -> list[Entry]:
        """The served notes that a task or a file can call for. A session's note only tells what was done."""
        return [entry for entry in self.served if entry.kind != "session"]

    @cached_property
    def by_key(self) -> dict[str, Entry]:
        return dict(zip(map(attrgetter("key"), self.entries), self.entries, strict=True))

    @cached_property
    def feedback_factors(self) -> dict[str, float]:
        """By key, what this clone's feedback multiplies a note's standing by."""
        factors = {}
        for name, votes in self.votes.items():
            entry = self.named(name)
            if entry:
                factors[entry.key] = feedback_factor(votes, entry.confidence)
        return factors

    @property
    def warnings(self) -> list[str]:
        """One line for each thing that is left out. What is wrong inside a pack is told when it is fetched."""
        lines = [str(problem) for problem in self.config.problems]
        lines += [explain(entry.file, troubles[0]) for entry, troubles in self.troubles.items() if not entry.in_pack]
        lines += [explain(entry.file, trouble) for entry, trouble in self.minor_troubles if not entry.in_pack]
        if self.missing:
            names = ", ".join(pin.name for pin in self.missing)
            lines.append(f"leaving out {names}, which this machine lacks; run `memfiles pack update --locked`")
        return lines

    def is_private(self, entry: Entry) -> bool:
        """Whether only this user has the note, as a private one or through a pack of their own."""
        return entry.origin == "private" or any(pin.private and pin.name == entry.origin for pin in self.pins)

    def status(self, entry: Entry) -> str:
        """Return "active", "scheduled", "retired" or "superseded"."""
        return "superseded" if entry.key in self._overrides else self._own_status(entry)

    def _own_status(self, entry: Entry) -> str:
        if entry.valid_until:
            if entry.valid_until <= self.now:
                return "superseded" if entry.superseded_by else "retired"
        elif entry.superseded_by and not self._is_before_start_of(entry.superseded_by):
            return "superseded"
        start = entry.valid_from
        if not start and self.valid_at:
            start = entry.created
        return "scheduled" if start and start > self.now else "active"

    def _is_before_start_of(self, reference: str) -> bool:
        """Whether the time asked about is before a successor started, when the note that it replaces still held."""
        successor = self.named(reference) if self.valid_at else None
        return successor is not None and self.now < (successor.valid_from or successor.created)

    @cached_property
    def _overrides(self) -> dict[str, Entry]:
        """By the key of a pack's note, the local one that replaces it. Retiring that brings the pack's back."""
        found: dict[str, Entry] = {}
        if not self.pins:
            return found
        for entry in filter(attrgetter("supersedes_lines"), self.entries):
            if self._own_status(entry) not in ("active", "superseded"):
                continue
            for name in entry.supersedes_lines.split("\n"):
                # The pack's own later versions of that rule are replaced too.
                target = self.named(name)
                while target and target.in_pack and target.key not in found:
                    found[target.key] = entry
                    target = self.named(target.superseded_by or "")
        return found

    # Ids

    def id(self, entry: Entry) -> str:
        """Return a note's name or, where others have that too, its place.

        A private note never changes the id of a shared one, which the committed block shows.
        """
        if entry.name not in self._namesakes:
            return entry.name
        place = entry.place[: -len(".md")]
        if entry.in_pack:
            return f"{entry.origin}:{place}"
        if entry.origin == "private":
            return f"private/{place}"
        shared = [other for other in self._namesakes[entry.name] if other.origin == "repo"]
        return entry.name if len(shared) == 1 else place

    def short_id(self, entry: Entry) -> str:
        """Return a name's five random characters where no other shared note ends with them, or else the id."""
        ending = random_ending(entry.name)
        if not ending:
            return self.id(entry)
        if entry.origin == "private":
            others = self._endings_in("repo")[ending]
        else:
            others = self._endings_in(entry.origin)[ending] - 1
        if others:
            return self.id(entry)
        return f"{entry.origin}:{ending}" if entry.in_pack else ending

    def named(self, reference: str) -> Entry | None:
        """Return the note that a stored reference names: by its whole id, or by its path."""
        if reference not in self._namesakes:
            if reference in self._by_name:
                return self._by_name[reference]
            if "/" not in reference and not reference.endswith(".md"):
                return None
        return self._by_id.get(reference) or self._by_path.get(reference.removesuffix(".md"))

    def find(self, reference: str) -> Entry:
        """Return the note that a person means: by id or path, or by a unique start or end of its id."""
        entry = self.named(reference)
        if entry:
            return entry
        matches = self._partial_matches(reference.strip("[]").removesuffix(".md"))
        if len(matches) == 1:
            return next(iter(matches.values()))
        if not matches:
            raise NotFoundError(
                f"there is no note {reference!r}; find its id with `memfiles search`, "
                "a past one with `log`, or a draft with `review`"
            )
        shown = first_few(list(matches), MOST_CANDIDATES)
        raise MemfilesError(f"{reference!r} fits {len(matches)} notes ({shown}); give more of the id", code="ambiguous")

    def _partial_matches(self, part: str) -> dict[str, Entry]:
        """Return the notes that a part of an id fits best: as a short id, as a name, or as a start or an end."""
        pack, _, rest = part.partition(":")
        if rest and any(pin.name == pack for pin in self.pins):
            part = rest
            ids = {name.partition(":")[2]: entry for name, entry in self._by_id.items() if entry.origin == pack}
        else:
            ids = {name: entry for name, entry in self._by_id.items() if part and part in name}
        matches = []
        if len(part) == ENDING_LENGTH:
            matches = [name for name in ids if name.endswith((f"-{part}", f"/{part}"))]
        if not matches:
            matches = [name for name in ids if part in (name, ids[name].name)]
        if not matches:
            matches = [name for name in ids if name.startswith(part) or name.endswith(part)]
        local = [name for name in matches if not ids[name].in_pack]
        return {name: ids[name] for name in local or matches}

    def _endings_in(self, origin: str) -> Counter[str]:
        """Count the names of one origin by their last five characters."""
        if origin not in self._ending_counts:
            endings = [ending_of(entry.name) for entry in self.all if entry.origin == origin]
            self._ending_counts[origin] = Counter(endings)
        return self._ending_counts[origin]

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        return dict(zip(map(attrgetter("name"), self.all), self.all, strict=True))

    @cached_property
    def _namesakes(self) -> dict[str, list[Entry]]:
        """The notes of each name that more than one has."""
        found: dict[str, list[Entry]] = {}
        if len(self._by_name) < len(self.all):
            for entry in self.all:
                last = self._by_name[entry.name]
                if entry is not last:
                    found.setdefault(entry.name, [last]).append(entry)
        return found

    @cached_property
    def _by_id(self) -> dict[str, Entry]:
        return {self.id(entry): entry for entry in self.all}

    @cached_property
    def _by_path(self) -> dict[str, Entry]:
        """By place in the store and by file, without `.md`. A shared note wins a place that a private one has too."""
        found = {}
        for entry in sorted(self.all, key=lambda entry: entry.origin == "repo"):
            pack = f"{entry.origin}:" if entry.in_pack else ""
            found[pack + entry.place[: -len(".md")]] = entry
        return found | {entry.file[: -len(".md")]: entry for entry in self.all}

    # What notes say

    def note(self, entry: Entry) -> Note:
        """Return a whole note. Refuses one that can't be read or that the gate withholds."""
        if entry in self.troubles:
            trouble = self.troubles[entry][0]
            raise MemfilesError(explain(entry.file, trouble), code=trouble.code)
        return self.notes([entry])[0]

    def notes(self, entries: Sequence[Entry]) -> list[Note]:
        """Return the whole notes of entries that have no troubles."""
        uncached = [entry for entry in entries if entry.trouble_json and entry.holds_secret]
        keys = {entry: entry.key for entry in entries if entry not in uncached}
        contents = self.cache.memo("content", keys, self._parse_again)
        if uncached:
            contents |= self._parse_again(uncached)
        return [self._note(entry, contents[entry]) for entry in entries]

    def wordings(self, entries: Iterable[Entry]) -> "dict[Entry, Wording]":
        """Return what is needed to find, for each note, those that may be the same."""
        # Most commands compare nothing, and can do without Whoosh's stemmer.
        from memfiles.notes.compare import Wording, wording

        def read(missing: list[Entry]) -> dict[Entry, object]:
            fresh = zip(missing, map(wording, self.notes(missing)), strict=True)
            return {entry: (" ".join(new.words), " ".join(new.subject)) for entry, new in fresh}

        found = self.cache.memo("wording", {entry: entry.key for entry in entries}, read)
        return {
            entry: Wording(frozenset(words.split()), frozenset(subject.split()))
            for entry, (words, subject) in found.items()
        }

    def vocabularies(self, entries: Iterable[Entry]) -> dict[Entry, frozenset[str]]:
        """Return each note's distinct words, as the first release read them."""

        def read(missing: list[Entry]) -> dict[Entry, str]:
            from memfiles.notes.first_release import vocabulary

            fresh = zip(missing, self.notes(missing), strict=True)
            return {entry: " ".join(vocabulary(note.title, note.body)) for entry, note in fresh}

        found = self.cache.memo("vocabulary", {entry: entry.key for entry in entries}, read)
        return {entry: frozenset(words.split()) for entry, words in found.items()}

    def read_version(self, entry: Entry) -> bytes | str:
        """Return the bytes that an entry was made from, even if a checkout has just changed or removed its file."""
        data = self.read(entry)
        if key_of_data(entry.file, data) == entry.key:
            return data
        return self.read_committed(entry) or data

    def _parse_again(self, entries: list[Entry]) -> dict[Entry, object]:
        """Return the contents that the cache doesn't have."""
        from memfiles.store.parsing import read_note

        contents: dict[Entry, object] = {}
        for entry in entries:
            parsed = read_note(entry.key, entry.file, entry.place, entry.origin, self.read_version(entry))
            if parsed.entry._replace(guarded=entry.guarded) != entry:
                raise MemfilesError(f"{entry.file} changed while it was being read; try again")
            contents[entry] = parsed.content
        return contents

    def redactions(self, entry: Entry) -> list[str]:
        """Return the fingerprints of the credentials that a note is served without."""
        troubles = entry.troubles if entry.trouble_json else ()
        found = [trouble.fingerprint for trouble in troubles if trouble.is_minor and trouble.fingerprint]
        return [fingerprint for fingerprint in found if fingerprint not in self.config.allow]

    def _note(self, entry: Entry, content: dict[str, Any]) -> Note:
        if self.redactions(entry):
            from memfiles.store.parsing import without_credentials

            content = without_credentials(content, self.read_version(entry), self.redactions(entry))
        for name in ("paths", "tags", "keywords", "supersedes"):
            content[name] = tuple(content[name])
        content["links"] = {kind: tuple(ids) for kind, ids in content["links"].items()}
        if not entry.guarded:  # A pack's guards count only where its pin says so.
            content |= {"guard": {}, "protect": False, "changes_with": None, "must_run": None}
        if content["remind"]:
            content["remind"] = tuple(content["remind"])
        if entry.key in self._overrides:
            content["superseded_by"] = self.id(self._overrides[entry.key])
        return Note(**content, id=self.id(entry), file=entry.file, status=self.status(entry), origin=entry.origin)


def random_ending(name: str) -> str | None:
    """Return the five characters that end a generated name. A word, as in `use-black`, is not taken for them."""
    ending = _RANDOM_ENDING.search(name)
    return ending[1] if ending else None


def explain(file: str, trouble: Trouble) -> str:
    """Return a line that names the file, the cause and the fix."""
    from memfiles.notes.gate import scan

    shown = file if file.isprintable() else ascii(file)
    return f"{scan.defuse(shown)}:{trouble.line}: {describe(trouble)}"


def describe(trouble: Trouble) -> str:
    """Return the cause and the fix."""
    if not trouble.fingerprint:
        return trouble.message
    if trouble.is_minor:
        return f"it holds {trouble.message}, which agents get as [redacted]; {remedy(trouble.fingerprint)}"
    return f"withheld from agents, since it holds {trouble.message}; {remedy(trouble.fingerprint)}"


def remedy(fingerprint: str) -> str:
    """Return the fix for something that the gate has found."""
    return f"take that out or, if it is harmless, list {fingerprint} under `allow` in {CONFIG_FILE}"
