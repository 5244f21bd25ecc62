"""What a language model makes of a new note: keywords, tags, a line of context, and a verdict on each neighbour."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from memfiles.notes.note import Content
from memfiles.notes.prose import one_line
from memfiles.search.nearest import Near
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot
from memfiles.write.add import Addition
from memfiles.write.advisor import Advisor

_MOST_OFFERED = 5
_LEAST_SHARE = 0.15  # Below this, a note has no more than a chance word in common with the new one.
_MOST_KNOWN_TAGS = 20
# Characters of the new note and of each neighbour, so that the prompt fits a context of 2,048 tokens.
_OWN_TEXT = 1800
_OTHER_TEXT = 400
_VERDICTS = ("unrelated", "related", "refines", "contradicts", "caused_by")


def advise(
    model: Advisor, snapshot: Snapshot, new: Addition, candidates: Sequence[Near]
) -> tuple[Content, dict[Entry, str]] | None:
    """The note with the labels that its author left out, and the type of each link that the model approves."""
    entries = [item.entry for item in candidates if item.share >= _LEAST_SHARE and model.may_read(item.entry.origin)]
    notes = snapshot.notes(entries[:_MOST_OFFERED])
    known = Counter(tag for entry in snapshot.entries if entry.origin == "repo" for tag in entry.tags)
    variables = {
        "note": _shown(new.content, _OWN_TEXT),
        "neighbours": [{"id": note.id, **_shown(note, _OTHER_TEXT)} for note in notes],
        "tags": [tag for tag, _ in known.most_common(_MOST_KNOWN_TAGS)],
    }
    fields = {"keywords": _labels(6), "tags": _labels(3), "context": {"type": "string", "maxLength": 200}}
    if notes:
        fields["links"] = _object({note.id: {"type": "string", "enum": list(_VERDICTS)} for note in notes})
    if not (reply := model.ask("enrich.md.j2", variables, _object(fields))):
        return None
    labelled = replace(
        new.given,
        keywords=_tidied(reply["keywords"]),
        tags=new.given.tags or _tidied([re.sub(r"\s+", "-", tag.strip().lower()) for tag in reply["tags"]]),
        context=one_line(reply["context"]) or None,
    )
    verdicts = {entry: reply["links"][note.id] for entry, note in zip(entries, notes, strict=False)}
    return labelled, {entry: verdict for entry, verdict in verdicts.items() if verdict != "unrelated"}


def _shown(content: Content, most: int) -> dict[str, str]:
    return {"kind": content.kind, "title": content.title[:most], "text": content.body[:most]}


def _object(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}


def _labels(most: int) -> dict[str, Any]:
    return {"type": "array", "items": {"type": "string", "maxLength": 40}, "maxItems": most}


def _tidied(labels: list[str]) -> tuple[str, ...]:
    """Without repeats and blanks. A comma would part a label in two."""
    found = (one_line(label.replace(",", " ")) for label in labels)
    return tuple({label.casefold(): label for label in found if re.search(r"\w", label)}.values())
