"""Drafts: notes that a machine proposes, kept out of every snapshot until a person accepts them.

In the private directory (a stored format):

    drafts/<kind's folder>/<id>.md   a draft that waits, as an ordinary note
    drafts/keys/<hash of a key>      the id that this key was drafted as; it stays, so nothing is drafted twice
    drafts/decided/<id>              `accepted` or `rejected`
    drafts/seen/sightings.json       where lessons were seen, which `learn/sightings.py` keeps

The hash of a key is the first 32 hex digits of its SHA-256.

A file that waits for a read-only git directory is moved in without merging, so each decision is a file of its own.

A hook that only counts the drafts loads this module, so YAML, the gate, hashing and the stemmer are imported late.
"""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from memfiles.errors import MemfilesError
from memfiles.notes.layout import ENDING_LENGTH, name_of
from memfiles.notes.note import FOLDERS, RULE_KINDS, Content, Note
from memfiles.notes.prose import cut, one_line
from memfiles.repo import files, state
from memfiles.repo.checksums import sha256
from memfiles.repo.location import Repo
from memfiles.repo.text import encodable
from memfiles.store import worktree
from memfiles.store.entry import Entry, key_of_data
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

DRAFTS = "drafts"
SEEN = "seen"

_QUOTE_CHARACTERS = 600
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

# The files of the drafts that no key leads to, by `_folder_and_slug`.
_Keyless = dict[tuple[str, str], str]


class Draft(NamedTuple):
    """A proposed note. `key` names the lesson, however it is worded, and is the same whenever that is found again."""

    key: str
    content: Content


# Proposing drafts


def propose(store: Store, drafts: Iterable[Draft]) -> list[Note]:
    """Write the drafts that are unseen, and return them."""
    from memfiles.store import writer

    drafts = list(drafts)
    if not drafts:
        return []
    with writer.lock(store):
        keyless = _keyless(store.repo)
        written = []
        for (key, content), data in _unseen(store, drafts):
            written.append(_write(store.repo, content, data, [hash_of(key)], keyless))
    return notes(snapshot_of(store, written))


class Drafter:
    """Writes one draft after another, for a caller that has seen to it that they are new."""

    def __init__(self, store: Store, snapshot: Snapshot) -> None:
        self._store = store
        self._snapshot = snapshot
        self._keyless = _keyless(store.repo)

    def write(self, content: Content, hashes: Iterable[str]) -> str | None:
        """Write a draft under the keys with these hashes, and return its file, unless the gate would withhold it."""
        from memfiles.store import writer

        data = _prepared(content, self._snapshot)
        if data is None:
            return None
        with writer.lock(self._store):
            return _write(self._store.repo, content, data, hashes, self._keyless)

    def revise(self, path: str, change: Callable[[Content], Content]) -> bytes | None:
        """Change a waiting draft, unless that would lower its confidence, and return its new bytes. Hold the lock."""
        from memfiles.store import writer

        for note in notes(snapshot_of(self._store, [path])):
            old = writer.vet(files.read(path) or b"", path, note.kind, self._snapshot.config)
            new = change(old)
            data = _prepared(new, self._snapshot)
            if data and (new.confidence or 0) > (old.confidence or 0):
                files.write(_path_for_writing(self._store.repo, FOLDERS[note.kind], os.path.basename(path)), data)
                return data
        return None


def add_keys(repo: Repo, hashes: Iterable[str], name: str) -> None:
    """Record that the keys with these hashes were drafted under this id."""
    for hashed in hashes:
        files.write(_path_for_writing(repo, "keys", hashed), f"{name}\n".encode())


def drafted_as(key_file: str) -> str:
    """Return the id in one of the files of `keys`."""
    return os.fsdecode(files.read(key_file) or b"").strip()


def unseen(store: Store, drafts: Iterable[Draft]) -> list[Draft]:
    """Return the drafts whose key was never drafted, that no live note already says, and that pass the gate."""
    return [found for found, _ in _unseen(store, list(drafts))]


def was_drafted(repo: Repo, key: str) -> bool:
    """Whether a draft with this key was ever written, whatever became of it."""
    return hash_of(key) in listing(repo, "keys")


def note_that_says(snapshot: Snapshot, content: Content) -> Note | None:
    """Return a note in force that says all that a draft does."""
    from memfiles.notes.claims import forbidden
    from memfiles.notes.compare import are_same, most_alike, wording
    from memfiles.notes.words import WITHOUT

    wordings = snapshot.wordings(snapshot.knowledge)
    ban = forbidden(content.title) if content.kind == "correction" else None
    if ban:
        rules = [entry for entry in wordings if entry.kind in RULE_KINDS and not entry.paths]
        for note in snapshot.notes([entry for entry in rules if ban - {WITHOUT} <= wordings[entry].subject]):
            if forbidden(note.title) == ban:
                return note
    # A person's note may hold no more than the draft's title does.
    for said in (content, replace(content, body="")):
        for note in snapshot.notes(most_alike(wording(said), wordings)):
            if are_same(note, said):
                return note
    return None


def _unseen(store: Store, drafts: list[Draft]) -> Iterator[tuple[Draft, bytes]]:
    """Return the unseen drafts, each with the bytes of its file."""
    seen = set(listing(store.repo, "keys"))
    drafts = [found for found in drafts if hash_of(found.key) not in seen]
    if not drafts:
        return
    snapshot = store.worktree()
    for found in drafts:
        if hash_of(found.key) in seen or note_that_says(snapshot, found.content):
            continue
        data = _prepared(found.content, snapshot)
        if data:
            seen.add(hash_of(found.key))
            yield found, data


def _prepared(content: Content, snapshot: Snapshot) -> bytes | None:
    """Return the bytes of a draft's file. What the gate would withhold is no use as a note, and has none."""
    from memfiles.store import writer

    try:
        return writer.prepare(replace(content, created=content.created or snapshot.now), snapshot.config)
    except MemfilesError:
        return None


def _write(repo: Repo, content: Content, data: bytes, hashes: Iterable[str], keyless: _Keyless) -> str:
    from memfiles.notes.compose import new_id

    path = _path_for_writing(repo, FOLDERS[content.kind], f"{new_id(content.title)}.md")
    # The draft goes first, so that being stopped here loses nothing, and the next run gives it its keys.
    if _folder_and_slug(path) in keyless:
        path = keyless.pop(_folder_and_slug(path))
    else:
        files.write(path, data)
    add_keys(repo, hashes, id_of(path))
    return path


def _path_for_writing(repo: Repo, folder: str, name: str) -> str:
    return os.path.join(state.private_dir_for_writing(repo), DRAFTS, folder, name)


def _keyless(repo: Repo) -> _Keyless:
    keyed = set(map(drafted_as, listing(repo, "keys").values()))
    return {_folder_and_slug(path): path for path in paths(repo) if id_of(path) not in keyed}


def _folder_and_slug(path: str) -> tuple[str, str]:
    """Return a draft's folder, and the part of its id that comes from the title."""
    return os.path.basename(os.path.dirname(path)), id_of(path)[:-ENDING_LENGTH]


def hash_of(key: str) -> str:
    """Return the name of a key's file."""

    return sha256(key)[:32]


# Reading drafts, and deciding on them


def waiting(store: Store, warn: Callable[[str], None] = lambda _: None) -> list[Note]:
    """Return the drafts that wait, in the order of `notes`."""
    store.require()
    snapshot = snapshot_of(store, paths(store.repo))
    for warning in snapshot.warnings:
        warn(warning)
    return notes(snapshot)


def notes(snapshot: Snapshot) -> list[Note]:
    """Return the drafts of a snapshot: the likeliest first, then the newest."""
    entries = sorted(snapshot.entries, key=lambda entry: (entry.confidence, entry.created), reverse=True)
    return [replace(note, status="draft") for note in snapshot.notes(entries)]


def paths(repo: Repo) -> list[str]:
    """Return the files of the drafts that wait, without reading any."""
    found = _files(repo)
    decided = listing(repo, "decided") if found else {}
    return sorted(path for path in found if id_of(path) not in decided)


def snapshot_of(store: Store, found: list[str]) -> Snapshot:
    """Return some drafts' files, read through the gate, as a snapshot of their own."""
    from memfiles.store.parsing import read_note

    entries: list[Entry] = []
    for path in found:
        file = store.repo.relative(path)
        place = "/".join(file.split("/")[-2:])
        data = worktree.read_note_file(store.repo, file)
        entries.append(read_note(key_of_data(file, data), file, place, "private", data).entry)
    return Snapshot(
        entries,
        config=store.config(),
        templates={},
        cache=store.cache,
        read=lambda entry: worktree.read_note_file(store.repo, entry.file),
        now=store.now(),
    )


def decide(repo: Repo, path: str, verdict: str) -> None:
    """Record that a draft was accepted or rejected."""
    files.write(_path_for_writing(repo, "decided", id_of(path)), f"{verdict}\n".encode())


def decided_as(repo: Repo, reference: str, verdict: str) -> str | None:
    """Return the id of the one draft that `reference` named, if it was given this verdict."""
    decided = listing(repo, "decided")
    part = os.path.basename(reference).removesuffix(".md")
    names = [name for name in decided if name.startswith(part) or name.endswith(part)]
    if len(names) != 1:
        return None
    recorded = files.read(decided[names[0]]) or b""
    return names[0] if recorded.strip() == verdict.encode() else None


def erase_title(repo: Repo, title: str) -> None:
    """Take a forgotten note's title out of the sightings, where it is all that is left of an accepted draft."""
    for path in listing(repo, SEEN).values():
        data = files.read(path) or b""
        if json.dumps(title).encode() in data:
            files.write(path, data.replace(json.dumps(title).encode(), b'"(forgotten)"'))


def clear_decided(repo: Repo) -> None:
    """Delete the files of the drafts that have been decided on."""
    decided = listing(repo, "decided")
    for path in _files(repo):
        if id_of(path) in decided and state.writable(os.path.dirname(path)):
            files.remove(path)


def _files(repo: Repo) -> list[str]:
    found: list[str] = []
    for folder in FOLDERS.values():
        found += [path for path in listing(repo, folder).values() if path.endswith(".md")]
    return found


def id_of(path: str) -> str:
    return name_of(os.path.basename(path))


def listing(repo: Repo, folder: str) -> dict[str, str]:
    """Return the path of each file in one of the drafts' folders, by its name."""
    state.collect_waiting(repo, f"{DRAFTS}/{folder}")
    private = os.path.join(state.private_dir(repo), DRAFTS, folder)
    found = [entry.path for entry in os.scandir(private)] if os.path.isdir(private) else []
    found += map(repo.path, state.waiting_files(repo, f"{DRAFTS}/{folder}"))
    return {os.path.basename(path): path for path in found if not path.endswith(files.TEMPORARY_SUFFIX)}


# The form of a drafted correction


def draft(
    key: str,
    title: str,
    *,
    tried: str,
    why: str,
    fix: str,
    evidence: dict[str, str],
    confidence: float,
    source: str = "",
    paths: tuple[str, ...] = (),
) -> Draft:
    """Return a drafted correction. `evidence` has each quotation under the words that introduce it."""
    from memfiles.notes.compose import correction_body

    quotes = []
    for label, quote in evidence.items():
        if quote.strip():
            quotes.append(f"{label}:\n> {shortened(quote, _QUOTE_CHARACTERS)}")
    body = correction_body(tried=clean(tried), wrong_because=clean(why), fix=clean(fix))
    body += "\n\n## Evidence\n" + "\n\n".join(quotes)
    content = Content(
        kind="correction", title=clean(title), body=body, paths=paths, confidence=confidence, source=source
    )
    return Draft(key, content)


def clean(text: str) -> str:
    """Return a text as one line, with no secret and no random value."""
    from memfiles.notes.gate.secrets import redact_captured

    return one_line(redact_captured(_plain(text)))


def clean_for_key(text: str) -> str:
    """Return a text as stored keys are made of it. It may still hold a secret, and only its hash is kept."""
    from memfiles.notes.gate.secrets import redact_freely

    return one_line(redact_freely(_plain(text)))


def _plain(text: str) -> str:
    return _COLOUR.sub("", encodable(text))


def shortened(text: str, length: int) -> str:
    """Return a text cleaned and then cut, since half a secret would no longer be recognised."""
    return cut(clean(text), length)
