"""Drafts: notes that a machine proposes, kept out of every snapshot until a person accepts them.

In the private directory (a stored format, which docs/learning.md describes):

    drafts/<kind's folder>/<id>.md   a draft that waits, as an ordinary note
    drafts/keys/<hash of a key>      the id that this key was drafted as; it stays, so nothing is drafted twice
    drafts/decided/<id>              `accepted` or `rejected`

Each fact is a file of its own, so those that wait for a read-only git directory can be moved in without merging.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from memfiles.errors import MemfilesError
from memfiles.notes.compose import correction_body
from memfiles.notes.gate.secrets import redact_freely
from memfiles.notes.note import FOLDERS, Content, Note
from memfiles.notes.prose import cut, one_line
from memfiles.repo import files, state
from memfiles.repo.location import Repo
from memfiles.store import worktree
from memfiles.store.entry import name_of
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store

DRAFTS = "drafts"
EVIDENCE = "## Evidence\n"


class Draft(NamedTuple):
    """`key` names the lesson, however it is worded, and is the same whenever that lesson is found again."""

    key: str
    content: Content


def propose(store: Store, drafts: Iterable[Draft]) -> list[Note]:
    """Write the drafts that are unseen, and return them."""
    from memfiles.notes.compose import new_id
    from memfiles.store import writer

    if not (drafts := list(drafts)):
        return []
    with writer.lock(store):
        folder = os.path.join(state.private_dir_for_writing(store.repo), DRAFTS)
        written, keyless = [], _keyless(store.repo)
        for key, content, data in _unseen(store, drafts):
            name = new_id(content.title)
            # The draft goes first, so that being stopped here loses nothing, and the next run gives it its key.
            if not (path := keyless.pop((FOLDERS[content.kind], name[:-5]), None)):
                files.write(path := os.path.join(folder, FOLDERS[content.kind], f"{name}.md"), data)
            files.write(os.path.join(folder, "keys", _hash(key)), f"{_name(path)}\n".encode())
            written.append(path)
    return notes(snapshot_of(store, written))


def unseen(store: Store, drafts: Iterable[Draft]) -> list[Draft]:
    """Those whose key was never drafted, that no live note already says, and that pass the gate."""
    return [Draft(key, content) for key, content, _ in _unseen(store, list(drafts))]


def waiting(store: Store, warn: Callable[[str], None] = lambda _: None) -> list[Note]:
    """The likeliest first, then the newest."""
    store.require()
    snapshot = snapshot_of(store, paths(store.repo))
    for warning in snapshot.warnings:
        warn(warning)
    return notes(snapshot)


def notes(snapshot: Snapshot) -> list[Note]:
    entries = sorted(snapshot.entries, key=lambda entry: (entry.confidence, entry.created or ""), reverse=True)
    return [replace(note, status="draft") for note in snapshot.notes(entries)]


def paths(repo: Repo) -> list[str]:
    """The files of the drafts that wait, found without reading any."""
    found = _files(repo)
    decided = _listing(repo, "decided") if found else {}
    return sorted(path for path in found if _name(path) not in decided)


def decide(repo: Repo, path: str, verdict: str) -> None:
    folder = state.private_dir_for_writing(repo)
    files.write(os.path.join(folder, DRAFTS, "decided", _name(path)), f"{verdict}\n".encode())


def decided_as(repo: Repo, reference: str, verdict: str) -> str | None:
    """The id of the one draft that `reference` named, if it was given this verdict."""
    decided, part = _listing(repo, "decided"), os.path.basename(reference).removesuffix(".md")
    names = [name for name in decided if name.startswith(part) or name.endswith(part)]
    return (
        names[0] if len(names) == 1 and (files.read(decided[names[0]]) or b"").split() == [verdict.encode()] else None
    )


def clear_decided(repo: Repo) -> None:
    decided = _listing(repo, "decided")
    for path in _files(repo):
        if _name(path) in decided and state.writable(os.path.dirname(path)):
            files.remove(path)


def _files(repo: Repo) -> list[str]:
    return [path for folder in FOLDERS.values() for path in _listing(repo, folder).values() if path.endswith(".md")]


def _name(path: str) -> str:
    return name_of(os.path.basename(path))


def _keyless(repo: Repo) -> dict[tuple[str, str], str]:
    """The drafts that no key leads to, by their folder and the part of their id that comes from the title."""
    keyed = {os.fsdecode(files.read(path) or b"").strip() for path in _listing(repo, "keys").values()}
    found = (path for path in paths(repo) if _name(path) not in keyed)
    return {(os.path.basename(os.path.dirname(path)), _name(path)[:-5]): path for path in found}


def _listing(repo: Repo, folder: str) -> dict[str, str]:
    """The path of each file, by its name."""
    state.collect_waiting(repo, f"{DRAFTS}/{folder}")
    private = os.path.join(state.private_dir(repo), DRAFTS, folder)
    found = [entry.path for entry in os.scandir(private)] if os.path.isdir(private) else []
    found += map(repo.path, state.waiting_files(repo, f"{DRAFTS}/{folder}"))
    return {os.path.basename(path): path for path in found if not path.endswith(files.TEMPORARY_SUFFIX)}


def _hash(key: str) -> str:
    import hashlib

    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]


def _unseen(store: Store, drafts: list[Draft]) -> Iterator[tuple[str, Content, bytes]]:
    from memfiles.store import writer

    seen = set(_listing(store.repo, "keys"))
    if not (drafts := [draft for draft in drafts if _hash(draft.key) not in seen]):
        return
    snapshot = store.worktree()
    said = _already_said(snapshot)
    for key, content in drafts:
        if _hash(key) in seen or said(content):
            continue
        try:
            data = writer.prepare(replace(content, created=content.created or snapshot.now), snapshot.config)
        except MemfilesError:  # What the gate would withhold is no use as a note.
            continue
        seen.add(_hash(key))
        yield key, content, data


def _already_said(snapshot: Snapshot) -> Callable[[Content], bool]:
    from memfiles.notes.compare import TWIN_OVERLAP, banned, opposed, overlap, wording

    wordings = snapshot.wordings(snapshot.knowledge).items()

    rules = [
        entry for entry in snapshot.knowledge if entry.kind in ("convention", "correction") and not entry.path_lines
    ]
    bans = {banned(note.title) for note in snapshot.notes(rules)} - {None}

    def agrees(note: Note, content: Content) -> bool:
        if EVIDENCE in note.body:  # It was a draft too, and any two of those share their stock phrases.
            return wording(replace(note, body="")) == wording(replace(content, body=""))
        return not opposed(note, content)

    def said(content: Content) -> bool:
        # One week's reflection has most of the words of the last.
        least = 1 if content.kind == "reflection" else TWIN_OVERLAP
        bodies = {content.body, content.body.partition(EVIDENCE)[0], ""}
        return (content.kind == "correction" and banned(content.title) in bans) or any(
            overlap(words, other) >= least and agrees(snapshot.note(entry), content)
            for words in (wording(replace(content, body=body)) for body in bodies)
            for entry, other in wordings
            if least * len(words) <= len(other) <= len(words) / least
        )

    return said


def snapshot_of(store: Store, found: list[str]) -> Snapshot:
    """Some drafts' files, read through the gate as a snapshot of their own."""
    from memfiles.store.entry import key_of_data
    from memfiles.store.parsing import read_note

    entries = []
    for path in found:
        file = store.repo.relative(path)
        data = worktree.read_note_file(store.repo, file)
        key = key_of_data(file, data)
        entries.append(read_note(key, file, "/".join(file.split("/")[-2:]), "private", data).entry)
    return Snapshot(
        entries,
        config=store.config(),
        templates={},
        cache=store.cache,
        read=lambda entry: worktree.read_note_file(store.repo, entry.file),
        now=store.now(),
    )


# The form of a drafted correction.


_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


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
    """`evidence` has each quotation under the words that introduce it."""
    quotes = [f"{label}:\n> {shortened(quote, 600)}" for label, quote in evidence.items() if quote.strip()]
    body = correction_body(tried=clean(tried), wrong_because=clean(why), fix=clean(fix))
    body += f"\n\n{EVIDENCE}" + "\n\n".join(quotes)
    content = Content(
        kind="correction", title=clean(title), body=body, paths=paths, confidence=confidence, source=source
    )
    return Draft(key, content)


def clean(text: str) -> str:
    """One line, with no secret."""
    return one_line(redact_freely(_COLOUR.sub("", text.encode(errors="replace").decode())))


def shortened(text: str, length: int) -> str:
    """Cleaned before it is cut, since half a secret would no longer be recognised."""
    return cut(clean(text), length)


def code(text: str) -> str:
    return f"`` {text} ``" if "`" in text else f"`{text}`"
