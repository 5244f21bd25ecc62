"""The stores of mulch: a file of JSON lines for each domain."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from memfiles.errors import InvalidFileError
from memfiles.importers import entry, wording
from memfiles.importers.entry import Entry, Found, Problem, Record, Source
from memfiles.importers.wording import Force
from memfiles.notes import parse
from memfiles.notes.compose import correction_body, sectioned
from memfiles.notes.note import Content
from memfiles.notes.prose import one_line

_TEXTS = ("title", "name", "content", "description", "rationale", "resolution")
_KEPT_AS_KEYS = (*_TEXTS, "type", "classification", "recorded_at", "tags", "files", "dir_anchors")
# Mulch keeps a foundational record for good, and expects the others to pass.
_CLASSIFICATIONS = {"foundational": 0.1, "observational": -0.1}
# A record that cites a ticket is more often news of that task than a standing rule.
_ONE_TASK = -0.1
_TICKET = re.compile(r"\b[a-z]+-(?=[a-f]*\d)[0-9a-f]{4}\b|(?<!\w)#\d+\b")


def read(source: Source) -> Iterator[Found]:
    for number, line in enumerate(source.text.split("\n"), 1):
        if not line.strip() or line.startswith(("#", "//")):
            continue
        if re.match(r"<{7}|={7}|>{7}", line):
            yield Problem(number, "this is a merge conflict marker; remove it", lost=False)
            continue
        try:
            item = entry.load(line, source.file, number)
        except InvalidFileError as error:
            yield Problem(number, error.problem)
        else:
            yield from entry.convert(item, number, partial(_entry, source))


def _entry(source: Source, record: Record, line: int) -> Entry:
    texts = {name: entry.text(record, name) for name in _TEXTS}
    kind, classification = entry.text(record, "type").lower(), entry.text(record, "classification").lower()
    if not kind or not any(texts.values()):
        raise ValueError("this is not a mulch record, which has a type and some text; correct or remove it")
    domain = posixpath.splitext(posixpath.basename(source.file))[0]
    note_kind, title, body = _note(kind, {name: _without_false_links(text) for name, text in texts.items()})
    others = {name: value for name, value in record.items() if name not in _KEPT_AS_KEYS}
    archived = entry.text(record, "status") == "archived"
    content = Content(
        kind=note_kind,
        title=title,
        body="\n\n".join(filter(None, [body, entry.details(others)])),
        created=entry.date(record, "recorded_at"),
        valid_until=(entry.date(record, "archived_at") or source.now) if archived else None,
        reason="Archived in mulch" if archived else None,
        paths=_paths(record, source),
        tags=tuple(dict.fromkeys([domain, *entry.items(record, "tags")])),
        context=" ".join(filter(None, [classification, kind.replace("_", " "), "in", domain])),
        links={"related": _references(record, "relates_to", source)},
        confidence=_confidence(note_kind, title, texts, classification),
    )
    own = entry.text(record, "id")
    return Entry(
        content=content,
        line=line,
        # Mulch repeats ids, so the text tells records apart. Outcomes accrue and must not make a new note.
        seed="\n".join([own, content.created or "", *texts.values()]),
        names=(f"{_store(source)}{domain}:{own}", f"{_store(source)}{own}") if own else (),
        supersedes=_references(record, "supersedes", source),
    )


def _without_false_links(text: str) -> str:
    """Mulch has no links in its text, so `[[workers]]` there is TOML, and is set as code."""
    return re.sub(r"(`[^`]*`)|\[\[(?!mx-)[\w.-]+\]\]", lambda found: found[1] or f"`{found[0]}`", text)


def _note(kind: str, texts: dict[str, str]) -> tuple[str, str, str]:
    """A record's kind, title and body. A custom type is known by the fields that it inherits."""
    name = one_line(" ".join(filter(None, [texts["title"], texts["name"]])))
    prose = "\n\n".join(filter(None, [texts["content"], texts["description"]]))
    why = sectioned({"Why": texts["rationale"]})
    first, rest = wording.lead(prose or texts["rationale"] or texts["resolution"])
    if texts["resolution"]:
        body = correction_body(wrong_because=prose, fix=texts["resolution"])
        return "correction", name or first, "\n\n".join(filter(None, [body, why]))
    note_kind = "convention" if kind == "convention" else "decision" if why or kind == "decision" else "memory"
    return note_kind, name or first, "\n\n".join(filter(None, [prose if name or not prose else rest, why]))


def _confidence(kind: str, title: str, texts: dict[str, str], classification: str) -> float:
    """Many records only describe code or tell of one task. They are judged by what the block would show."""
    line, force = title, wording.shown_force(title) if kind == "convention" else Force.INSTRUCTS
    if kind == "correction":
        fix = wording.lead(texts["resolution"])[0]
        # A fix that can be followed is worth as much as a warning, however mildly it is put.
        line, force = f"{title} {fix}", wording.force(fix) and max(wording.force(fix), Force.WARNS)
    bonus = _CLASSIFICATIONS.get(classification, 0) + (_ONE_TASK if _TICKET.search(line) else 0)
    return wording.confidence(force, line, bonus)


def _store(source: Source) -> str:
    """The folder that holds `.mulch`, with a final slash unless it is the repo root."""
    folder, found, _ = source.file.rpartition(".mulch/")
    return folder if found else ""


def _paths(record: Record, source: Source) -> tuple[str, ...]:
    listed = (*entry.items(record, "files"), *entry.items(record, "dir_anchors"))
    paths = entry.checked({"files": [_store(source) + path for path in listed]}, "files", parse.paths, ())
    return () if "**" in paths else tuple(paths)


def _references(record: Record, name: str, source: Source) -> tuple[str, ...]:
    return tuple(_store(source) + reference for reference in entry.items(record, name))
