"""One note that holds all that some twins do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from memfiles.checks.claims import words
from memfiles.consolidation.plan import SOURCE, Plan, Write, age, scope, union
from memfiles.errors import MemfilesError
from memfiles.notes import markdown
from memfiles.notes.note import GUARD_TYPES, LINK_TYPES, Content, Note
from memfiles.notes.prose import closed, one_line, sentences
from memfiles.push.committed import belongs

MERGED = "merged with its twin"

_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)])\s")


def merge(plan: Plan, group: Sequence[Note]) -> list[Write]:
    """A twin that has all the text stays. Otherwise a new note takes the date and the rank of the foremost."""
    notes = sorted(group, key=lambda note: (-(1 if note.confidence is None else note.confidence), age(note)))
    twins = [plan.written(note) for note in notes]
    keys = _keys(plan, notes, twins)
    wider = any("code" in twin.guard and set(twin.paths) != set(keys["paths"]) for twin in twins)
    caution = f", and its code guard now covers {', '.join(keys['paths']) or 'every file'}" * wider
    whole = [at for at, twin in enumerate(twins) if holds(twin, *twins)]
    at = min(whole, key=lambda at: notes[at].source != f"{SOURCE}:merge", default=0)
    # In the committed block, an older rule has a place that its newer twin may not get.
    if whole and (not at or notes[at].source == f"{SOURCE}:merge" or not belongs(plan.entries[notes[0].id])):
        if twins[at].source == f"{SOURCE}:merge":
            keys["links"]["derived_from"] = union(
                (twins[at].links.get("derived_from", ()), keys["links"]["derived_from"])
            )
        keys["context"] = twins[at].context or keys["context"]
        changes = {name: value for name, value in keys.items() if _plain(value) != _plain(getattr(twins[at], name))}
        writes = [plan.edited(notes[at], changes, f"it takes over the keys of its twins{caution}")] if changes else []
        successor = notes[at].id
    else:
        # A twin that is itself only planned is named by its own sources.
        sources = union([note.id] if note.id in plan.before else () for note in notes)
        keys["links"]["derived_from"] = union((sources, keys["links"]["derived_from"]))
        keys |= {"title": twins[at].title, "body": _body(twins[at], twins), "source": f"{SOURCE}:merge"}
        keys["links"] = {kind: ids for kind, ids in keys["links"].items() if ids}
        content = replace(twins[0], **keys)
        reason = f"it holds all that {len(notes)} twins say{caution}"
        writes = [plan.added(content, notes[0].origin, " ".join(sorted(note.id for note in notes)), reason)]
        successor = writes[0].note.id
    ending = {"superseded_by": successor, "reason": MERGED}
    return writes + [plan.edited(note, ending, f"merged into {successor}") for note in notes if note.id != successor]


def holds(note: Content, *twins: Content) -> bool:
    return _body(note, twins) == note.body


def _keys(plan: Plan, notes: Sequence[Note], twins: Sequence[Content]) -> dict[str, Any]:
    links = {kind: union(twin.links.get(kind, ()) for twin in twins) for kind in LINK_TYPES}
    starts = [twin.valid_from for twin in twins]
    return {
        "paths": scope(twins),
        "pinned": any(twin.pinned for twin in twins),
        "supersedes": union(twin.supersedes for twin in twins),
        "tags": union(twin.tags for twin in twins),
        "keywords": union(twin.keywords for twin in twins),
        "context": "; ".join(union([twin.context] for twin in twins if twin.context)) or None,
        "links": {kind: tuple(to for to in ids if plan.named(to) not in notes) for kind, ids in links.items()},
        "confidence": twins[0].confidence,
        "valid_from": min(filter(None, starts)) if all(starts) else None,
        "guard": {kind: _either(found) for kind in GUARD_TYPES if (found := union(_guards(twins, kind)))},
    }


def _guards(twins: Sequence[Content], kind: str) -> Iterator[list[str]]:
    return ([twin.guard[kind]] for twin in twins if kind in twin.guard)


def _either(patterns: Sequence[str]) -> str:
    patterns = [one for one in patterns if not any(f"|(?:{one})|" in f"|{other}|" for other in patterns)]
    if len(patterns) > 1 and any(re.search(r"\\[1-9]|\(\?(?:P|\(|[a-z]+\))", pattern) for pattern in patterns):
        raise MemfilesError("their guards have flags or back references, and can't be joined; give both the same guard")
    return "|".join(f"(?:{pattern})" for pattern in patterns) if len(patterns) > 1 else patterns[0]


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {name: set(item) if isinstance(item, tuple) else item for name, item in value.items() if item}
    return set(value) if isinstance(value, tuple) else value


def _body(base: Content, twins: Sequence[Content]) -> str:
    """The base's body, with each sentence, item and block of code that it lacks, under its own heading."""
    parts = _parts(base.body)
    headings = {markdown.section_name(heading.lstrip("#")): heading for heading in parts}
    said = {(heading, _bare(piece)) for heading, text in parts.items() for piece, _ in _pieces(text)}
    said |= {("", _bare(sentence)) for sentence in sentences(base.title)}
    size = len(said)
    for twin in twins:
        title = "" if set(words(twin.title)) == set(words(base.title)) else closed(twin.title)
        for own, text in [("", title), *_parts(twin.body).items()]:
            heading, follows = headings.setdefault(markdown.section_name(own.lstrip("#")), own), False
            for piece, gap in _pieces(text):
                if new := (heading, _bare(piece)) not in said:
                    said.add((heading, _bare(piece)))
                    held = parts.get(heading, "")
                    # A sentence joins only the one that it followed, and an item only a list.
                    joins = follows if gap == " " else _ITEM.match(held.rpartition("\n")[2])
                    parts[heading] = held + (gap if joins else "\n\n") + piece if held else piece
                follows = new
    if len(said) == size:
        return base.body
    return "\n\n".join(markdown.trim(f"{heading}\n{text}") for heading, text in parts.items() if heading or text)


def _parts(body: str) -> dict[str, str]:
    """The text under each heading, by the heading's own line."""
    lines = body.split("\n")
    parts: dict[str, list[str]] = {"": []}
    held = parts[""]
    for line, code in zip(lines, markdown.fenced(lines), strict=True):
        if not code and markdown.heading(line):
            held = parts.setdefault(line, [])
        else:
            held.append(line)
    return {heading: markdown.trim("\n".join(text)) for heading, text in parts.items()}


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """What can stand alone, each with the gap that goes before it."""
    lines = text.split("\n")
    for code, run in groupby(zip(markdown.fenced(lines), lines, strict=True), key=lambda pair: pair[0]):
        block = "\n".join(line for _, line in run)
        for part in [block] if code else filter(str.strip, re.split(r"\n\s*\n|\n(?=\s*(?:[-*+|]|\d+[.)])\s)", block)):
            if code or _ITEM.match(part):
                yield part, "\n\n" if code else "\n"
            else:
                yield from ((sentence, " " if at else "\n\n") for at, sentence in enumerate(sentences(part)))


def _bare(piece: str) -> str:
    """Without what makes no other fact of it: an article, a capital at the start and a stop at the end."""
    if "\n" in piece:
        return piece
    return re.sub(r"(?<!\S)(?:the|an?) ", "", one_line(piece[:1].lower() + piece[1:])).rstrip(".。")
