"""What `mnemos export` and `mnemos skill export` write."""

import json
import re
from collections.abc import Iterator

from memfiles.importers import entry, wording
from memfiles.importers.entry import Entry, Found, Problem, Record, Source
from memfiles.notes.compose import correction_body, sectioned
from memfiles.notes.note import Content
from memfiles.notes.prose import one_line

_KINDS = {
    "convention": "convention",
    "preference": "convention",
    "correction": "correction",
    "decision": "decision",
    "architecture": "decision",
    "dream": "reflection",
}
_OUTCOMES = {"ok": "success", "failed": "failure", "blocked": "partial", "abandoned": "partial"}
_LABEL = re.compile(r"\*\*(Tried|Wrong because|Fix):\*\*")


def read(source: Source) -> Iterator[Found]:
    arrays = entry.arrays(source)
    projects = set()
    for name, make in (("observations", _observation), ("skills", _skill), ("sessions", _session)):
        for line, item in arrays.get(name, []):
            if isinstance(item, dict):
                # The export has Go's field names, and a skill pack the same in lower case.
                item = {key.lower().replace("_", ""): value for key, value in item.items()}
                projects.add(str(item.get("project") or ""))
            yield from entry.convert(item, line, make)
    if len(projects - {""}) > 1:
        problem = "this holds several projects; each note is tagged with its own, so forget those of the others"
        yield Problem(1, problem, lost=False)


def _observation(record: Record, line: int) -> Entry:
    kind = _KINDS.get(entry.text(record, "type").lower(), "memory")
    title, body = one_line(entry.text(record, "title")), entry.text(record, "content")
    parts = _correction(record) if kind == "correction" else {}
    if parts.get("fix"):
        free = "" if _LABEL.match(body) else body
        fixed = correction_body(
            tried=parts.get("tried", ""),
            wrong_because=parts.get("wrong_because", ""),
            fix=parts["fix"],
            trigger=parts.get("trigger_context", ""),
        )
        body = "\n\n".join(filter(None, [free, fixed]))
        title = title or wording.lead(parts["fix"])[0]
    elif kind == "correction" and body:
        title, body = title or wording.lead(body)[0], correction_body(fix=body)
    elif not title:
        title, body = wording.lead(body)
    if not title:
        raise ValueError("this observation has no title and no content; remove it")

    # Mnemos holds back what came from a tool and was never checked, so it stays out of the block here too.
    unverified = entry.text(record, "trusttier") == "raw"
    created, valid_from = entry.date(record, "createdat"), entry.date(record, "validfrom")
    ends = [entry.date(record, name) for name in ("validuntil", "invalidatedat", "expiresat")]
    extra = {"structured": record.get("structured")} if not parts else {}
    why = sectioned({"Why": entry.text(record, "rationale")})
    content = Content(
        kind="memory" if unverified else kind,
        title=f"Unverified: {title}" if unverified else title,
        body="\n\n".join(filter(None, [body, why, entry.details(extra)])),
        created=created,
        valid_from=valid_from if valid_from != created else None,
        valid_until=min(filter(None, ends), default=None),
        tags=_tags(record, "tags"),
        links={"derived_from": entry.items(record, "derivedfrom")},
        confidence=_confidence(0 if unverified else entry.checked(record, "importance", _importance, 5)),
    )
    return _entry(content, record, line, stem=title)


def _correction(record: Record) -> dict[str, str]:
    """A correction's parts, from its structured copy or else from the labels in its text."""
    try:
        parts = json.loads(entry.text(record, "structured"))
    except ValueError:
        parts = None
    if isinstance(parts, dict) and parts.get("fix"):
        return {name: entry.text(parts, name) for name in parts}
    _, *labelled = _LABEL.split(entry.text(record, "content"))
    pairs = zip(labelled[::2], labelled[1::2], strict=True)
    return {label.lower().replace(" ", "_"): text.strip() for label, text in pairs}


def _skill(record: Record, line: int) -> Entry:
    title = one_line(entry.text(record, "name"))
    if not title:
        raise ValueError("this skill has no name; give it one")
    sections = {"When": "description", "Steps": "procedure", "Pitfalls": "pitfalls"}
    content = Content(
        kind="skill",
        title=title,
        body=sectioned({section: entry.text(record, name) for section, name in sections.items()}),
        created=entry.date(record, "createdat"),
        tags=_tags(record, "tags"),
        confidence=_confidence(5),
    )
    return _entry(content, record, line)


def _session(record: Record, line: int) -> Entry:
    """Sessions are one person's, so they stay private as ours do."""
    reflection = sectioned({"Reflection": entry.text(record, "reflection")})
    created = entry.date(record, "startedat")
    content = Content(
        kind="session",
        title=one_line(entry.text(record, "goal")) or f"Session of {created or 'an unknown date'}",
        body="\n\n".join(filter(None, [entry.text(record, "summary"), reflection])),
        created=created,
        tags=_tags(record, "outcometags"),
        outcome=_OUTCOMES.get(entry.text(record, "status")),
    )
    return _entry(content, record, line)


def _entry(content: Content, record: Record, line: int, stem: str | None = None) -> Entry:
    own = entry.text(record, "id")
    return Entry(
        content=content,
        line=line,
        seed="\n".join([own, stem or content.title, content.body]),
        stem=stem,
        names=(own,) if own else (),
        private=content.kind == "session",
    )


def _tags(record: Record, name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, [*entry.items(record, name), entry.text(record, "project")])))


def _importance(value: object) -> float:
    if not re.fullmatch(r"(?:10|\d)(?:\.0)?", str(value)):
        raise ValueError("expected a whole number from 1 to 10")
    return float(str(value))


def _confidence(importance: float) -> float:
    """Importance runs from 1 to 10, and is 5 unless someone chose."""
    lowest, highest = min(wording.CONFIDENCE.values()), max(wording.CONFIDENCE.values())
    return round(lowest + (highest - lowest) * importance / 10, 2)
