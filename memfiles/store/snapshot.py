"""All the notes at one moment, whatever they were read from."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

from memfiles.errors import MemfilesError, NotFoundError
from memfiles.notes.config import CONFIG_FILE, Config, Pin
from memfiles.notes.note import Note
from memfiles.store.cache import Cache
from memfiles.store.entry import Entry, Trouble
from memfiles.store.feedback import Vote, feedback_factor

_RANDOM_ENDING = re.compile(r"-((?![a-z]{5}|\d{5})[a-z\d]{5})$")
_MOST_CANDIDATES = 8


class Snapshot:
    """`entries` are the notes that can be read and that pass the gate, and `troubles` has the others.

    A note's status is judged at `now`. With `valid_at`, `now` is a time that was asked about, and a note
    counts only from when it was written. `missing` are the `pins` that this machine has yet to fetch.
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
    ) -> None:
        self._counted: dict[str, Counter[str]] = {}
        self.votes = votes or {}
        self.pins = pins
        self.missing = missing
        self.all = sorted(found, key=attrgetter("file"))
        self.config = config
        self.templates = templates
        self.cache = cache
        self.read = read
        self.now = now
        self.valid_at = valid_at
        self.troubles: dict[Entry, list[Trouble]] = {
            entry: troubles
            for entry in filter(attrgetter("trouble_json"), self.all)
            if (troubles := self._unexcused(entry))
        }
        self.entries = self.all
        if self.troubles:
            self.entries = [entry for entry in self.all if not entry.trouble_json or entry not in self.troubles]

    def with_entries(self, found: Iterable[Entry], **changes: Any) -> "Snapshot":
        kept = ("config", "templates", "cache", "read", "now", "valid_at", "pins", "missing", "votes")
        return Snapshot(found, **{name: getattr(self, name) for name in kept} | changes)

    @cached_property
    def active(self) -> list[Entry]:
        special = self.valid_at or self._overrides
        return [
            entry
            for entry in self.entries
            if not (entry.valid_until or entry.superseded_by or entry.valid_from or special)
            or self.status(entry) == "active"
        ]

    @cached_property
    def knowledge(self) -> list[Entry]:
        """The active notes that a task or a file can call for. A session's note only tells what was done."""
        return [entry for entry in self.active if entry.kind != "session"]

    @cached_property
    def by_key(self) -> dict[str, Entry]:
        return dict(zip(map(attrgetter("key"), self.entries), self.entries, strict=True))

    @cached_property
    def favour(self) -> dict[str, float]:
        """By key, what this clone's feedback multiplies a note's standing by."""
        voted = ((entry, cast) for name, cast in self.votes.items() if (entry := self.named(name)))
        return {entry.key: feedback_factor(cast, entry.confidence) for entry, cast in voted}

    @property
    def warnings(self) -> list[str]:
        """One line for each thing that is left out. What is wrong inside a pack is told when it is fetched."""
        lines = [explain(entry.file, troubles[0]) for entry, troubles in self.troubles.items() if not entry.in_pack]
        if self.missing:
            names = ", ".join(pin.name for pin in self.missing)
            lines.append(f"leaving out {names}, which this machine lacks; run `memfiles pack update --locked`")
        return [*self.config.warnings, *lines]

    def is_private(self, entry: Entry) -> bool:
        return entry.origin == "private" or any(pin.private and pin.name == entry.origin for pin in self.pins)

    def status(self, entry: Entry) -> str:
        return "superseded" if entry.key in self._overrides else self._own_status(entry)

    def _own_status(self, entry: Entry) -> str:
        if entry.valid_until:
            if entry.valid_until <= self.now:
                return "superseded" if entry.superseded_by else "retired"
        elif entry.superseded_by and not self._before_successor(entry.superseded_by):
            return "superseded"
        start = entry.valid_from or (entry.created if self.valid_at else None)
        return "scheduled" if start and start > self.now else "active"

    def id(self, entry: Entry) -> str:
        """A private note never changes the id of a shared one, which the committed block shows."""
        if entry.name not in self._namesakes:
            return entry.name
        if entry.origin != "repo":
            return f"{entry.origin}{':' if entry.in_pack else '/'}{entry.place[:-3]}"
        shared = sum(other.origin == "repo" for other in self._namesakes[entry.name])
        return entry.name if shared == 1 else entry.place[:-3]

    def short_id(self, entry: Entry) -> str:
        """The five random characters, where no other shared note ends with them."""
        ending = random_ending(entry.name)
        origin = entry.origin if entry.in_pack else "repo"
        alone = ending and self._endings(origin)[ending] == (entry.origin == origin)
        return f"{f'{origin}:' * entry.in_pack}{ending}" if alone else self.id(entry)

    def named(self, reference: str) -> Entry | None:
        """The note that a stored reference names: by its whole id, or by its path."""
        if reference in self._by_name and reference not in self._namesakes:
            return self._by_name[reference]
        if "/" not in reference and not reference.endswith(".md") and reference not in self._namesakes:
            return None
        return self._by_id.get(reference) or self._by_path.get(reference.removesuffix(".md"))

    def find(self, reference: str) -> Entry:
        """The note that a person means: by id or path, or by a unique start or end of its id."""
        if entry := self.named(reference):
            return entry
        part = reference.strip("[]").removesuffix(".md")
        pack, _, rest = part.partition(":")
        if rest and any(pin.name == pack for pin in self.pins):
            part = rest
            ids = {name.partition(":")[2]: entry for name, entry in self._by_id.items() if entry.origin == pack}
        else:
            ids = {name: entry for name, entry in self._by_id.items() if part and part in name}
        matches = [name for name in ids if name.endswith((f"-{part}", f"/{part}")) and len(part) == 5]
        matches = matches or [name for name in ids if part in (name, ids[name].name)]
        matches = matches or [name for name in ids if name.startswith(part) or name.endswith(part)]
        matches = [name for name in matches if not ids[name].in_pack] or matches
        if len(matches) == 1:
            return ids[matches[0]]
        if not matches:
            raise NotFoundError(
                f"there is no note {reference!r}; find its id with `memfiles search`, "
                "a past one with `log`, or a draft with `review`"
            )
        shown = ", ".join(matches[:_MOST_CANDIDATES]) + (", ..." if len(matches) > _MOST_CANDIDATES else "")
        raise MemfilesError(f"{reference!r} fits {len(matches)} notes ({shown}); give more of the id", code="ambiguous")

    def note(self, entry: Entry) -> Note:
        """Refuses a note that can't be read or that the gate withholds."""
        if troubles := self.troubles.get(entry):
            raise MemfilesError(explain(entry.file, troubles[0]), code=troubles[0].code)
        return self.notes([entry])[0]

    def notes(self, entries: Sequence[Entry]) -> list[Note]:
        stored = self.cache.contents([entry.key for entry in entries])
        return [self._note(entry, self._content(entry, stored.get(entry.key, ""))) for entry in entries]

    def _content(self, entry: Entry, stored: str) -> dict[str, Any]:
        try:
            content: dict[str, Any] = json.loads(stored)
        except ValueError:  # The cache was cleared or damaged since the entry was loaded.
            from memfiles.store.parsing import read_note

            parsed = read_note(entry.key, entry.file, entry.place, entry.origin, self.read(entry))
            if parsed.entry._replace(guarded=entry.guarded) != entry:
                raise MemfilesError(f"{entry.file} changed while it was being read; try again") from None
            content = json.loads(parsed.content)
        return content

    def _note(self, entry: Entry, content: dict[str, Any]) -> Note:
        for name in ("paths", "tags", "keywords", "supersedes"):
            content[name] = tuple(content[name])
        content["links"] = {kind: tuple(ids) for kind, ids in content["links"].items()}
        content["guard"] = content["guard"] if entry.guarded else {}
        if successor := self._overrides.get(entry.key):
            content["superseded_by"] = self.id(successor)
        return Note(**content, id=self.id(entry), file=entry.file, status=self.status(entry), origin=entry.origin)

    def _unexcused(self, entry: Entry) -> list[Trouble]:
        return [trouble for trouble in entry.troubles if trouble.fingerprint not in self.config.allow]

    def _before_successor(self, reference: str) -> bool:
        """With no end of its own, a superseded note was true until its successor started."""
        successor = self.named(reference) if self.valid_at else None
        start = successor and (successor.valid_from or successor.created)
        return bool(start and self.now < start)

    @cached_property
    def _overrides(self) -> dict[str, Entry]:
        """By the key of a pack's note, the local one that replaces it. Retiring that brings the pack's back."""
        found: dict[str, Entry] = {}
        for entry in filter(attrgetter("supersedes_lines"), self.entries if self.pins else ()):
            for name in (
                entry.supersedes_lines.split("\n") if self._own_status(entry) in ("active", "superseded") else ()
            ):
                # The pack's own later versions of that rule are replaced too.
                while (target := self.named(name)) and target.in_pack and target.key not in found:
                    found[target.key], name = entry, target.superseded_by or ""
        return found

    def _endings(self, origin: str) -> Counter[str]:
        if origin not in self._counted:
            self._counted[origin] = Counter([entry.name[-5:] for entry in self.all if entry.origin == origin])
        return self._counted[origin]

    @cached_property
    def _by_name(self) -> dict[str, Entry]:
        return dict(zip(map(attrgetter("name"), self.all), self.all, strict=True))

    @cached_property
    def _namesakes(self) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for entry in self.all if len(self._by_name) < len(self.all) else ():
            if (last := self._by_name[entry.name]) is not entry:
                found.setdefault(entry.name, [last]).append(entry)
        return found

    @cached_property
    def _by_id(self) -> dict[str, Entry]:
        return {self.id(entry): entry for entry in self.all}

    @cached_property
    def _by_path(self) -> dict[str, Entry]:
        shared_last = sorted(self.all, key=lambda entry: entry.origin == "repo")
        places = {f"{f'{entry.origin}:' * entry.in_pack}{entry.place[:-3]}": entry for entry in shared_last}
        return places | {entry.file[:-3]: entry for entry in self.all}


def random_ending(name: str) -> str | None:
    """The five characters that end a generated name. A word, as in `use-black`, is not taken for them."""
    ending = _RANDOM_ENDING.search(name)
    return ending[1] if ending else None


def explain(file: str, trouble: Trouble) -> str:
    """A line that names the file, the cause and the fix."""
    from memfiles.notes.gate import scan

    return f"{scan.defuse(file if file.isprintable() else ascii(file))}:{trouble.line}: {describe(trouble)}"


def describe(trouble: Trouble) -> str:
    if not trouble.fingerprint:
        return trouble.message
    return f"withheld from agents, since it holds {trouble.message}; {remedy(trouble.fingerprint)}"


def remedy(fingerprint: str) -> str:
    return f"take that out or, if it is harmless, list {fingerprint} under `allow` in {CONFIG_FILE}"
