"""The data that the page's scripts draw."""

import os
from collections.abc import Callable
from typing import Any

from memfiles.checks.subject import Subject
from memfiles.site import overview
from memfiles.site.folders import Folders
from memfiles.site.markdown import Renderer
from memfiles.site.past import Past
from memfiles.store.snapshot import Snapshot
from memfiles.store.store import Store


def content(
    store: Store,
    snapshot: Snapshot,
    checked: Subject,
    past: Past,
    *,
    published: bool,
    warn: Callable[[str], None],
    progress: Callable[[str, int, int], None],
) -> dict[str, Any]:
    """`snapshot` has the notes to show, and `checked` those of them that are not a pack's."""
    folders = Folders(store.repo)
    return {
        "name": os.path.basename(store.repo.root),
        "now": snapshot.now,
        "published": published,
        "budget": snapshot.config.budget,
        "committed": overview.committed(checked),
        "live": overview.live(store, snapshot, published, warn),
        "findings": overview.findings(checked),
        "folders": list(folders.sizes.items()),
        "notes": _notes(snapshot, folders, past, progress),
        "unshown": past.spans.get("", []),
        "cut": past.cut,
    }


def _notes(
    snapshot: Snapshot, folders: Folders, past: Past, progress: Callable[[str, int, int], None]
) -> list[dict[str, Any]]:
    notes = dict(zip(snapshot.entries, snapshot.notes(snapshot.entries), strict=True))

    def resolve(reference: str) -> tuple[str, str] | None:
        entry = snapshot.named(reference)
        return (notes[entry].id, notes[entry].title) if entry and entry in notes else None

    def whole_id(reference: str) -> str:
        return (resolve(reference) or (reference,))[0]

    renderer, found = Renderer(resolve), []
    for done, (entry, note) in enumerate(notes.items(), 1):
        fields = vars(note) | {
            "body": renderer.html(note.body, note.file),
            "file": None if entry.in_pack else note.file,
            "short": snapshot.short_id(entry),
            "links": [(kind, whole_id(target)) for kind, targets in note.links.items() for target in targets],
            "superseded_by": note.superseded_by and whole_id(note.superseded_by),
            "folders": folders.of(entry.paths),
            "committed": past.spans.get(note.id),
        }
        found.append({name: value for name, value in fields.items() if value or isinstance(value, float)})
        progress("Rendering", done, len(notes))
    return found
