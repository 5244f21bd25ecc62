"""A review laid out for reading: sections of items, most pressing first, in no particular format."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from memfiles.checks.diff import settings
from memfiles.checks.diff.diff import Review
from memfiles.checks.diff.reach import Reach
from memfiles.checks.diff.settings import PackChanges
from memfiles.checks.diff.text import code, few, literal, name
from memfiles.notes.config import Pin
from memfiles.notes.markdown import fenced, heading
from memfiles.notes.note import Content
from memfiles.store.changes import Difference, Version
from memfiles.store.entry import TEMPLATES
from memfiles.store.snapshot import describe

# A note as the labelled parts that a reviewer compares.


Parts = dict[str, str]

TITLE = "title"
# True of the note's record and not of its rule, so worth a look only when an edit changes them.
BOOKKEEPING = ("created", "source", "keywords", "links")


def parts(note: Content) -> Parts:
    facts = {
        "kind": note.kind,
        "paths": ", ".join(map(literal, note.paths)),
        "pinned": "yes" * note.pinned,
        **{f"{kind} guard": literal(pattern) for kind, pattern in note.guard.items()},
        "valid from": _time(note.valid_from),
        "valid until": _time(note.valid_until),
        "superseded by": note.superseded_by,
        "supersedes": ", ".join(note.supersedes),
        "reason": note.reason,
        "context": note.context,
        "tags": ", ".join(note.tags),
        "keywords": ", ".join(note.keywords),
        "links": "; ".join(f"{kind.replace('_', ' ')} {', '.join(ids)}" for kind, ids in note.links.items()),
        "confidence": None if note.confidence is None else f"{note.confidence:g}",
        "outcome": note.outcome,
        "source": note.source,
        "created": _time(note.created),
    }
    return {TITLE: note.title} | _sections(note.body) | {label: text for label, text in facts.items() if text}


def _sections(body: str) -> Parts:
    """Only the usual headings become labels. Any other is the note's own wording, and stays in its text."""
    found: dict[str, list[str]] = {"text": []}
    label = "text"
    lines = body.split("\n")
    for line, is_code in zip(lines, fenced(lines), strict=True):
        name = line.lstrip("# ").strip().lower() if not is_code and heading(line) else ""
        if name in ("tried", "wrong because", "fix", "trigger", "why", "when", "avoid", "steps") and name not in found:
            label = name
            found[label] = []
        else:
            found[label].append(line)
    return {label: text for label, lines in found.items() if (text := "\n".join(lines).strip())}


def _time(stamp: str | None) -> str:
    return (stamp or "").removesuffix("T00:00:00Z")


# Which words differ between two texts.


# Chinese and Japanese have no spaces, so each character counts as a word.
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_STOPS = ".,;:!?"
# A code span is one word, so that no mark falls inside it, and the stop that ends a word is another.
_WORD = re.compile(
    rf"(?:`[^`\n]{{1,200}}`|[^\s{_UNSPACED}{_STOPS}]|[{_STOPS}](?=[^\s{_STOPS}]))+\s*|\S\s*|\s+",
)
# Matching is quadratic at best. Past this many pairs of words, the whole stretch counts as changed.
_MOST_PAIRS = 1_000_000
# Texts that share less than this are two texts, and marks on nearly every word would only be noise.
_LEAST_SHARED = 0.3
_CONTEXT_WORDS = 14


class Span(NamedTuple):
    text: str
    changed: bool = False


Text = list[Span]


def plain(text: str) -> Text:
    return [Span(text)] if text else []


def compared(old: str, new: str, *, shorten: bool = False) -> tuple[Text, Text]:
    """With `shorten`, a long stretch that both texts have gives way to an ellipsis."""
    sides = _WORD.findall(old), _WORD.findall(new)
    first, second = ([word.strip() for word in side] for side in sides)
    shared = _shared(first, second)
    kept = sum(word not in _STOPS for start, _, size in shared for word in first[start : start + size])
    if not kept or kept < _LEAST_SHARED * min(sum(word not in _STOPS for word in side) for side in (first, second)):
        return plain(old), plain(new)
    return (
        _spans(sides[0], [(start, size) for start, _, size in shared], shorten),
        _spans(sides[1], [(start, size) for _, start, size in shared], shorten),
    )


def _shared(first: list[str], second: list[str]) -> list[tuple[int, int, int]]:
    """Where each common stretch starts on either side, and its length."""
    head = _common(first, second)
    tail = _common(first[head:][::-1], second[head:][::-1])
    old, new = first[head : len(first) - tail], second[head : len(second) - tail]
    blocks = SequenceMatcher(None, old, new).get_matching_blocks() if len(old) * len(new) <= _MOST_PAIRS else []
    middle = [(head + at, head + other, size) for at, other, size in blocks]
    return [(0, 0, head), *middle, (len(first) - tail, len(second) - tail, tail)]


def _common(first: list[str], second: list[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(first), len(second)))


def _spans(words: list[str], shared: list[tuple[int, int]], shorten: bool) -> Text:
    found: Text = []
    done = 0
    for start, size in shared:
        changed = "".join(words[done:start])
        found += [Span(changed.rstrip(), True), Span(changed[len(changed.rstrip()) :])]
        same, done = words[start : start + size], start + size
        if shorten and size > 3 * _CONTEXT_WORDS:
            lead = "".join(same[:_CONTEXT_WORDS]).rstrip() + " " if start else ""
            same = [lead, "…", *([" ", *same[-_CONTEXT_WORDS:]] if done < len(words) else [])]
        found.append(Span("".join(same)))
    runs = groupby((span for span in found if span.text), lambda span: span.changed)
    return [Span("".join(span.text for span in run), changed) for changed, run in runs]


_ENDING = ("valid until", "superseded by", "reason")


class Row(NamedTuple):
    """`old` is None where there is one text and nothing to compare it with."""

    label: str
    old: Text | None
    new: Text


class Item(NamedTuple):
    """`title` and `about` are enough alone where there is no room for the rows. `about` is never a note's prose."""

    title: str
    about: str = ""
    rows: Sequence[Row] = ()


class Section(NamedTuple):
    """`remark` is our own words. An `urgent` section is never folded away."""

    heading: str
    items: list[Item]
    remark: str = ""
    urgent: bool = False


class Report(NamedTuple):
    span: str
    summary: str
    sections: list[Section]


def report(review: Review) -> Report:
    old, new = review.ends
    span = f"{code(old[:9]) if old else 'the start'} to {code(new[:9]) if new else 'the work tree'}"
    more = [
        Section("Templates", list(_templates(review))),
        *_block(review),
        Section("Notes about the changed code", list(_affected(review)), "These are unchanged. Do they still hold?"),
    ]
    return _report(span, review.differences, review.successors, review.diff.reach, review.diff.warnings, more)


def pack_report(changes: PackChanges, old: Pin, new: Pin) -> Report:
    reaches = [reach for reach in changes.reaches if reach.id]
    span = f"{code(old.commit[:9])} to {code(new.commit[:9])}"
    return _report(span, changes.differences, changes.successors, reaches, changes.warnings, [])


def _report(
    span: str,
    differences: list[Difference],
    successors: dict[str, Version],
    reaches: Sequence[Reach],
    warnings: Sequence[str],
    more: list[Section],
) -> Report:
    replacing = {version.entry for version in successors.values() if version.content}
    notes: dict[str, list[Item]] = {
        word: [] for word in ("superseded", "edited", "added", "retired", "deleted", "moved")
    }
    for item in differences:
        # A successor stands beside the note it replaces, and what can't be shown is among the warnings.
        if not item.new or (item.new.content and (item.old or item.new.entry not in replacing)):
            notes[item.change.change].append(_note(item, successors.get(item.change.id)))
    versions = [*(side for item in differences for side in (item.old, item.new)), *successors.values()]
    sections = [
        Section("Unreadable or withheld", [Item(line) for line in warnings], urgent=True),
        Section("Reach and guards", list(_reach(reaches, versions)), urgent=True),
        *(Section(word.capitalize(), items) for word, items in notes.items()),
        *more,
    ]
    counts = Counter(item.change.change for item in differences)
    counts["added"] -= sum(1 for _, old, new in differences if new and not old and new.entry in replacing)
    summary = ", ".join(f"{counts[word]:,} {word}" for word in notes if counts[word]) or "No notes changed"
    return Report(span, summary, [section for section in sections if section.items])


def _note(item: Difference, successor: Version | None) -> Item:
    change, old, new = item
    about = f"{change.kind} {code(name(change.id))}"
    if not old or not old.content:
        rows = _whole(new)
        if old:
            rows.insert(0, Row("before", None, plain(describe(old.entry.troubles[0]))))
        return Item(change.title, about, rows)
    if not new or not new.content:
        return Item(change.title, about, _whole(old))
    before, after = parts(old.content), parts(new.content)
    if old.entry.file != new.entry.file:
        before["file"], after["file"] = literal(old.entry.file), literal(new.entry.file)
    if change.change in ("edited", "moved"):
        return Item(change.title, about, _differing(before, after) or [Row("text", None, plain("(layout only)"))])
    ending = {label: after[label] for label in _ENDING if label in after}
    edits = _differing(_without(before, _ENDING), _without(after, _ENDING))
    if not successor or not successor.content:
        edited = {row.label for row in edits}
        return Item(change.title, about, [*(row for row in _whole(new) if row.label not in edited), *edits])
    rows = _beside(_without(before, (*BOOKKEEPING, *_ENDING)), _without(parts(successor.content), BOOKKEEPING))
    rows += [Row("reason", None, plain(ending["reason"]))] if "reason" in ending else []
    rows += [row._replace(label=f"old note's {row.label}") for row in edits]
    return Item(
        successor.content.title, f"{successor.entry.kind} {code(successor.id)} replaces {code(change.id)}", rows
    )


def _whole(version: Version | None) -> list[Row]:
    found = _without(parts(version.content), (TITLE, "kind", *BOOKKEEPING)) if version and version.content else {}
    return [Row(label, None, plain(text)) for label, text in found.items()]


def _differing(old: Parts, new: Parts) -> list[Row]:
    labels = [label for label in new | old if old.get(label, "").split() != new.get(label, "").split()]
    return [Row(label, *compared(old.get(label, ""), new.get(label, ""), shorten=True)) for label in labels]


def _beside(old: Parts, new: Parts) -> list[Row]:
    labels = [label for label in new | old if label != "kind" or old[label] != new[label]]
    return [Row(label, *compared(old.get(label, ""), new.get(label, ""))) for label in labels]


def _without(found: Parts, labels: Sequence[str]) -> Parts:
    return {label: text for label, text in found.items() if label not in labels}


def _reach(reaches: Sequence[Reach], sides: list[Version | None]) -> Iterator[Item]:
    """The config and the templates first: each bears on every note, and there are few."""
    titles = {side.id: side.content.title for side in sides if side and side.content}
    for reach in sorted(reaches, key=lambda reach: (bool(reach.id), reach.code != "unguarded")):
        title = f": “{titles[reach.id]}”" if reach.id in titles else ""
        yield Item(reach.message + title, code(reach.id or reach.file))


def _templates(review: Review) -> Iterator[Item]:
    for template in settings.changed_templates(review.before, review.after):
        old, new = (settings.template_text(side, template) for side in (review.before, review.after))
        row = Row("text", *compared(old, new, shorten=True)) if old else Row("text", None, plain(new))
        yield Item(name(f"{TEMPLATES}/{template}"), "", [row])


def _block(review: Review) -> Iterator[Section]:
    moves = [move._replace(old=move.old.removeprefix("- "), new=move.new.removeprefix("- ")) for move in review.moves]
    entering = [Item(move.new) for move in moves if not move.old]
    if review.unplaced:
        entering.append(Item(f"(The block has no room for {review.unplaced:,} of the added notes.)"))
    yield Section("Enters the prewarm block", entering)
    yield Section(
        "Leaves the prewarm block",
        [Item(move.old, "pushed out for room" * move.crowded) for move in moves if not move.new],
    )
    reworded = [move for move in moves if move.old and move.new]
    yield Section("Reworded in the prewarm block", [Item(move.new) for move in reworded])


def _affected(review: Review) -> Iterator[Item]:
    """Files that left come first, as the likeliest to have made a note wrong."""
    departed = review.renames.departed if review.diff.affected else {}
    fates = {name(old): name(new) if new else "" for old, new in departed.items()}
    for note in review.diff.affected:
        left = {file: fates[file] for file in note.files if file in fates}
        told = set(left) | set(left.values())
        files = [f"{code(old)} renamed to {code(new)}" if new else f"deleted {code(old)}" for old, new in left.items()]
        files += [code(file) for file in note.files if file not in told]
        yield Item(note.title, f"{note.kind} {code(note.id)}, about {few(files)}")
