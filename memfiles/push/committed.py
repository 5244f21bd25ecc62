"""The committed block: a pure function of the notes and the config, so that it is the same in every clone."""

from collections.abc import Iterable
from operator import attrgetter

from memfiles.errors import InvalidFileError
from memfiles.notes.config import CONFIG_FILE
from memfiles.push import markers
from memfiles.push.block import Block, Section, fill
from memfiles.push.lines import Lines
from memfiles.push.templates import Templates
from memfiles.push.tokens import estimate
from memfiles.repo import files
from memfiles.repo.location import Repo
from memfiles.repo.text import Saved
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

STANDING_KINDS = ("convention", "correction", "skill")


def committed_block(snapshot: Snapshot) -> Block:
    """The text between the markers, which count towards the budget too."""
    entries = oldest_first(
        entry for entry in snapshot.entries if (entry.pinned or not entry.path_lines) and belongs(entry)
    )
    pinned = [entry for entry in entries if entry.pinned]
    kinds = {kind: [entry for entry in entries if entry.kind == kind and not entry.pinned] for kind in STANDING_KINDS}
    sections = [
        Section("pinned", pinned, share=1, reserved=len(pinned)),
        Section("corrections", kinds["correction"], share=9),
        Section("conventions", kinds["convention"], share=9),
        Section("skills", kinds["skill"], share=2),
    ]
    templates = Templates(snapshot)
    return fill(
        sections,
        Lines(snapshot, templates),
        lambda lines, _: templates.block("prewarm.md.j2", lines),
        budget=snapshot.config.budget - estimate(f"{markers.BEGIN}\n{markers.END}\n"),
        among=entries,
        by_id=True,
    )


def belongs(entry: Entry) -> bool:
    """Whether the block has a place for this note, room allowing. No clock is asked."""
    if entry.origin != "repo" or entry.valid_until or entry.superseded_by:
        return False
    if entry.valid_from and entry.created and entry.valid_from > entry.created:
        return False
    return bool(entry.pinned) or (entry.kind in STANDING_KINDS and not entry.path_lines)


def oldest_first(entries: Iterable[Entry]) -> list[Entry]:
    """The order in which notes keep their place: by confidence, age, name and place. Plain keys sort fastest."""
    ordered = list(entries)
    for field in ("place", "name", "created", "confidence"):
        ordered.sort(key=attrgetter(field), reverse=field == "confidence")
    return ordered


def write_block(repo: Repo, snapshot: Snapshot) -> tuple[Block, list[str]]:
    """Put the block in each of `prewarm.files`, or in none if one is refused. Returns the changed files."""
    for entry, troubles in snapshot.troubles.items():
        # Until a person has settled the note, the block would show both sides as settled.
        if "merge conflict" in troubles[0].message:
            raise InvalidFileError(entry.file, troubles[0].line, troubles[0].message)
    block = committed_block(snapshot)
    pending = {}
    for file in snapshot.config.files:
        path = files.confined(repo, file)
        markers.require_prose(repo.relative(path))
        old = files.read(path)
        if (new := with_block(old or b"", block.text, file)) != old:
            pending[path] = new
    for path, data in pending.items():
        files.write(path, data)
    return block, [repo.relative(path) for path in pending]


def with_block(data: bytes, text: str, file: str) -> bytes:
    """A file's bytes with this block in it, in the file's own encoding and line ends."""
    saved = Saved(data, file)
    return saved.encode(markers.splice(saved.text, text, file))


# Telling the author of a note when agents will see it.


def delivery(snapshot: Snapshot, entry: Entry, *, has_hook: bool) -> str:
    status = snapshot.status(entry)
    if status in ("retired", "superseded"):
        return "It has ended, so agents are no longer given it."
    if belongs(entry) and snapshot.config.files and status == "active":
        return _in_committed_block(snapshot, entry, has_hook)
    if entry.path_lines and not entry.pinned:
        when = f"when they work on {', '.join(entry.paths)}"
    elif entry.pinned or entry.kind in (*STANDING_KINDS, "session"):
        when = "when they start"
    else:
        when = "when it matches their task"
    when += f", from {entry.valid_from}" * (status == "scheduled") + f", until {entry.valid_until}" * bool(
        entry.valid_until
    )
    said = (
        f"Agents wired by `memfiles setup` get it {when}{', in this clone only' if entry.origin == 'private' else ''}."
    )
    if belongs(entry._replace(valid_from=None, valid_until=None, superseded_by=None)) and not belongs(entry):
        said += " The committed block holds no note with such a date, nor one that it replaces."
    return said


def _in_committed_block(snapshot: Snapshot, entry: Entry, has_hook: bool) -> str:
    try:
        fits = snapshot.id(entry) in committed_block(snapshot).ids
    except InvalidFileError as error:
        return f"The prewarm block can't be built: {error}"
    if fits and not has_hook:
        return "This clone has no git hook, so a commit would leave it out of the block. `memfiles init` adds one."
    if fits:
        return "Once it is committed, the prewarm block gives it to every agent."
    pin = "" if entry.pinned else f"run `memfiles edit {snapshot.short_id(entry)} --pin` or "
    return (
        "It did not fit in the committed prewarm block, so it is pushed only in the live one. "
        f"To make room, {pin}raise the budget in {CONFIG_FILE}."
    )
