"""What `mnemos export` and `mnemos skill export` write."""

import json
import re
from collections.abc import Iterator

from memfiles.importers import Found, SourceFile, SourceNote, SourceProblem, records
from memfiles.importers.document import join_paragraphs, title_and_body
from memfiles.importers.firmness import HIGHEST_CONFIDENCE, LOWEST_CONFIDENCE
from memfiles.importers.records import Record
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
_SKILL_SECTIONS = {"When": "description", "Steps": "procedure", "Pitfalls": "pitfalls"}
_END_DATES = ("validuntil", "invalidatedat", "expiresat")
_LABEL = re.compile(r"\*\*(Tried|Wrong because|Fix):\*\*")
# Importance runs from 1 to 10, and is this unless someone chose.
_USUAL_IMPORTANCE = 5


def detect(source: SourceFile) -> bool:
    return records.has_key(source, "observations", "skills")


def read(source: SourceFile) -> Iterator[Found]:
    """Yield a note for each observation, skill and session."""
    arrays = records.arrays(source)
    readers = {"observations": _observation, "skills": _skill, "sessions": _session}
    projects = set()
    for name, read_record in readers.items():
        for line, item in arrays.get(name, []):
            if isinstance(item, dict):
                # The export has Go's field names, and a skill pack the same in lower case.
                item = {key.lower().replace("_", ""): value for key, value in item.items()}
                if item.get("project"):
                    projects.add(str(item["project"]))
            yield records.convert(item, line, read_record)
    if len(projects) > 1:
        problem = "this holds several projects; each note is tagged with its own, so forget those of the others"
        yield SourceProblem(1, problem, is_skipped=False)


def _observation(record: Record, line: int) -> SourceNote:
    """Return an observation's note, which is of the kind that its type says unless it is unverified."""
    kind = _KINDS.get(records.text(record, "type").lower(), "memory")
    title = one_line(records.text(record, "title"))
    body = records.text(record, "content")
    parts = _correction_parts(record) if kind == "correction" else {}
    if kind == "correction":
        title, body = _correction(title, body, parts)
    elif not title:
        title, body = title_and_body(body)
    if not title:
        raise ValueError("this observation has no title and no content; remove it")

    # Mnemos holds back what came from a tool and was never checked, so it stays out of the block here too.
    is_unverified = records.text(record, "trusttier") == "raw"
    created = records.date(record, "createdat")
    valid_from = records.date(record, "validfrom")
    ends = [records.date(record, name) for name in _END_DATES]
    why = sectioned({"Why": records.text(record, "rationale")})
    unused = {} if parts else {"structured": record.get("structured")}
    content = Content(
        kind="memory" if is_unverified else kind,
        title=f"Unverified: {title}" if is_unverified else title,
        body=join_paragraphs(body, why, records.closing_section(unused)),
        created=created,
        valid_from=None if valid_from == created else valid_from,
        valid_until=min(filter(None, ends), default=None),
        tags=_tags(record, "tags"),
        links={"derived_from": records.items(record, "derivedfrom")},
        confidence=LOWEST_CONFIDENCE if is_unverified else _confidence(_importance(record)),
    )
    return _note(content, record, line, stem=title)


def _correction_parts(record: Record) -> dict[str, str]:
    """Return a correction's parts, from its structured copy or else from the labels in its text."""
    try:
        parts = json.loads(records.text(record, "structured"))
    except ValueError:
        parts = None
    if isinstance(parts, dict) and parts.get("fix"):
        return {name: records.text(parts, name) for name in parts}
    _, *labels_and_texts = _LABEL.split(records.text(record, "content"))
    labels = labels_and_texts[::2]
    texts = labels_and_texts[1::2]
    return {label.lower().replace(" ", "_"): text.strip() for label, text in zip(labels, texts, strict=True)}


def _correction(title: str, text: str, parts: dict[str, str]) -> tuple[str, str]:
    """Return a correction's title and body. If its parts have no fix, the whole text is one."""
    fix = parts.get("fix") or text
    if parts.get("fix"):
        sections = correction_body(
            tried=parts.get("tried", ""),
            wrong_because=parts.get("wrong_because", ""),
            fix=fix,
            trigger=parts.get("trigger_context", ""),
        )
        body = sections if _LABEL.match(text) else join_paragraphs(text, sections)
    else:
        body = correction_body(fix=fix)
    first_sentence, _ = title_and_body(fix)
    return title or first_sentence, body


def _skill(record: Record, line: int) -> SourceNote:
    """Return a skill's note."""
    title = one_line(records.text(record, "name"))
    if not title:
        raise ValueError("this skill has no name; give it one")
    sections = {section: records.text(record, name) for section, name in _SKILL_SECTIONS.items()}
    content = Content(
        kind="skill",
        title=title,
        body=sectioned(sections),
        created=records.date(record, "createdat"),
        tags=_tags(record, "tags"),
        confidence=_confidence(_USUAL_IMPORTANCE),
    )
    return _note(content, record, line)


def _session(record: Record, line: int) -> SourceNote:
    """Return a session's note."""
    reflection = sectioned({"Reflection": records.text(record, "reflection")})
    created = records.date(record, "startedat")
    goal = one_line(records.text(record, "goal"))
    content = Content(
        kind="session",
        title=goal or f"Session of {created or 'an unknown date'}",
        body=join_paragraphs(records.text(record, "summary"), reflection),
        created=created,
        tags=_tags(record, "outcometags"),
        outcome=_OUTCOMES.get(records.text(record, "status")),
    )
    return _note(content, record, line)


def _note(content: Content, record: Record, line: int, stem: str | None = None) -> SourceNote:
    """Return a record's note. Sessions are one person's, so they stay private as ours do."""
    own_id = records.text(record, "id")
    return SourceNote(
        content=content,
        line=line,
        seed="\n".join([own_id, stem or content.title, content.body]),
        stem=stem,
        names=(own_id,) if own_id else (),
        is_private=content.kind == "session",
    )


def _tags(record: Record, name: str) -> tuple[str, ...]:
    """Return the tags in a field, and the record's project."""
    tags = [*records.items(record, name), records.text(record, "project")]
    return tuple(dict.fromkeys(filter(None, tags)))


def _importance(record: Record) -> float:
    return float(records.checked(record, "importance", _read_importance, _USUAL_IMPORTANCE))


def _read_importance(value: object) -> float:
    if not re.fullmatch(r"(?:10|\d)(?:\.0)?", str(value)):
        raise ValueError("expected a whole number from 1 to 10")
    return float(str(value))


def _confidence(importance: float) -> float:
    """Return an importance on the scale that imported rules have."""
    span = HIGHEST_CONFIDENCE - LOWEST_CONFIDENCE
    return round(LOWEST_CONFIDENCE + span * importance / 10, 2)
