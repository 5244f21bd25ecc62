"""A review laid out for reading, in no particular format: sections of items, with the changed words marked."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from memfiles.checks.diff.diff import BlockChanges, NoteChanges, Outdated, Review
from memfiles.checks.diff.reach import changed_templates
from memfiles.checks.diff.resembling import Resembling
from memfiles.checks.finding import gated, name_in_diff, pattern_in_diff
from memfiles.errors import InvalidFileError
from memfiles.notes import markdown
from memfiles.notes.config import Pin
from memfiles.notes.markdown import code_span
from memfiles.notes.note import Content, guards_by_kind
from memfiles.repo import git
from memfiles.repo.text import common_start, decode, first_few
from memfiles.store.changes import Difference, Version
from memfiles.store.entry import TEMPLATES
from memfiles.store.snapshot import Snapshot, describe

# The sorts of change, most pressing first.
_CHANGES = ("superseded", "edited", "added", "retired", "deleted", "moved")
_HEADINGS = (*markdown.SECTIONS, "avoid")
# True of the note's record and not of its rule, so worth a look only when an edit changes them.
_BOOKKEEPING = ("created", "source", "keywords", "links")
_ENDING = ("valid until", "superseded by", "reason")

# Chinese and Japanese have no spaces, so each character counts as a word.
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_STOPS = ".,;:!?"
# A code span is one word, so that no mark falls inside it, and the stop that ends a word is another.
_WORD = re.compile(rf"(?:`[^`\n]{{1,200}}`|[^\s{_UNSPACED}{_STOPS}]|[{_STOPS}](?=[^\s{_STOPS}]))+\s*|\S\s*|\s+")
# Matching is quadratic at best. Past this many pairs of words, the whole stretch counts as changed.
_MOST_PAIRS = 1_000_000
# Texts that share less than this are two texts, and marks on nearly every word would only be noise.
_LEAST_SHARED = 0.3
_CONTEXT_WORDS = 14

# A note as the parts that a reviewer compares, by label.
_Parts = dict[str, str]


class Span(NamedTuple):
    """A stretch of text that is all changed or all unchanged."""

    text: str
    changed: bool = False


Text = list[Span]


class Row(NamedTuple):
    """One part of a note. `old` is None where there is one text and nothing to compare it with."""

    label: str
    old: Text | None
    new: Text


class Item(NamedTuple):
    """One change. `title` and `about` are enough where the rows have no room. `about` is never a note's prose."""

    title: str
    about: str = ""
    rows: Sequence[Row] = ()


class ReportSection(NamedTuple):
    """Items under a heading. `remark` is our own words. An `urgent` section is never folded away."""

    heading: str
    items: list[Item]
    remark: str = ""
    urgent: bool = False


class Report(NamedTuple):
    """The sections that have items, most pressing first. `range` says what was compared."""

    range: str
    summary: str
    sections: list[ReportSection]


def report(review: Review) -> Report:
    """Lay out what a range changes."""
    old, new = review.ends
    start = code_span(git.abbreviated(old)) if old else "the start"
    end = code_span(git.abbreviated(new)) if new else "the work tree"
    sections = [
        *_note_sections(review.notes),
        ReportSection(
            "Changed in their source",
            list(map(_outdated_item, review.diff.outdated)),
            remark="`memfiles import` brings these notes up to date.",
            urgent=True,
        ),
        ReportSection("Templates", list(_template_items(review))),
        *_block_sections(review.block),
        ReportSection(
            "Added lines that resemble a past mistake",
            list(map(_resembling_item, review.diff.resembling)),
            remark="This is a guess from each note's words, and fails nothing.",
        ),
        ReportSection(
            "Notes about the changed code",
            list(_affected_items(review)),
            remark="These are unchanged. Do they still hold?",
        ),
    ]
    return Report(f"{start} to {end}", _summary(review.notes), [section for section in sections if section.items])


def pack_report(changes: NoteChanges, old: Pin, new: Pin) -> Report:
    """Lay out what moving a pack's pin changes in its notes."""
    of_notes = [reach for reach in changes.reaches if reach.id]
    sections = _note_sections(NoteChanges(changes.differences, changes.successors, of_notes, changes.warnings))
    commits = f"{code_span(git.abbreviated(old.commit))} to {code_span(git.abbreviated(new.commit))}"
    return Report(commits, _summary(changes), [section for section in sections if section.items])


def plain(text: str) -> Text:
    """Return a text in which nothing is marked."""
    return [Span(text)] if text else []


def compared(old: str, new: str, *, shorten: bool = False) -> tuple[Text, Text]:
    """Return two texts with the words that differ marked. With `shorten`, a long shared stretch becomes "…"."""
    old_pieces = _WORD.findall(old)
    new_pieces = _WORD.findall(new)
    old_words = [piece.strip() for piece in old_pieces]
    new_words = [piece.strip() for piece in new_pieces]
    shared = _shared_stretches(old_words, new_words)
    kept = sum(_count_words(old_words[start : start + size]) for start, _, size in shared)
    shorter = min(_count_words(old_words), _count_words(new_words))
    if not kept or kept < _LEAST_SHARED * shorter:
        return plain(old), plain(new)
    in_old = [(match.a, match.size) for match in shared]
    in_new = [(match.b, match.size) for match in shared]
    return _marked(old_pieces, in_old, shorten), _marked(new_pieces, in_new, shorten)


def _summary(changes: NoteChanges) -> str:
    successors = {version.entry for version in changes.successors.values() if version.content}
    counts: Counter[str] = Counter()
    for change, old, new in changes.differences:
        # A new note that replaces another is counted with that one.
        if old or not new or new.entry not in successors:
            counts[change.change] += 1
    return ", ".join(f"{counts[word]:,} {word}" for word in _CHANGES if counts[word]) or "No notes changed"


def _note_sections(changes: NoteChanges) -> list[ReportSection]:
    successors = {version.entry for version in changes.successors.values() if version.content}
    items: dict[str, list[Item]] = {word: [] for word in _CHANGES}
    for difference in changes.differences:
        change, old, new = difference
        if new and not new.content:  # It is among the warnings.
            continue
        if new and not old and new.entry in successors:  # It stands beside the note that it replaces.
            continue
        items[change.change].append(_note_item(difference, changes.successors.get(change.id)))
    return [
        ReportSection("Unreadable or withheld", [Item(line) for line in changes.warnings], urgent=True),
        ReportSection("Reach and guards", list(_reach_items(changes)), urgent=True),
        *(ReportSection(word.capitalize(), items[word]) for word in _CHANGES),
    ]


def _note_item(difference: Difference, successor: Version | None) -> Item:
    change, old, new = difference
    about = f"{change.kind} {code_span(name_in_diff(change.id))}"
    if not old:
        return Item(change.title, about, _all_rows(new))
    if not old.content:
        trouble = _row("before", describe(old.entry.troubles[0]))
        return Item(change.title, about, [trouble, *_all_rows(new)])
    if not new or not new.content:
        return Item(change.title, about, _all_rows(old))
    before = _parts(old.content)
    after = _parts(new.content)
    if old.entry.file != new.entry.file:
        before["file"] = pattern_in_diff(old.entry.file)
        after["file"] = pattern_in_diff(new.entry.file)
    if change.change in ("edited", "moved"):
        return Item(change.title, about, _changed_rows(before, after) or [_row("text", "(layout only)")])
    edits = _changed_rows(_without(before, _ENDING), _without(after, _ENDING))
    if not successor or not successor.content:
        edited = {row.label for row in edits}
        unedited = [row for row in _all_rows(new) if row.label not in edited]
        return Item(change.title, about, unedited + edits)
    rows = _rows_side_by_side(before, _parts(successor.content))
    if "reason" in after:
        rows.append(_row("reason", after["reason"]))
    rows += [row._replace(label=f"old note's {row.label}") for row in edits]
    about = f"{successor.entry.kind} {code_span(successor.id)} replaces {code_span(change.id)}"
    return Item(successor.content.title, about, rows)


def _outdated_item(note: Outdated) -> Item:
    about = f"{code_span(note.id)}, from {code_span(f'{note.file}:{note.line}')}"
    return Item(note.title, about, [_row("the source now says", note.text)])


def _row(label: str, text: str) -> Row:
    return Row(label, None, plain(text))


def _all_rows(version: Version | None) -> list[Row]:
    if not version or not version.content:
        return []
    parts = _without(_parts(version.content), ("title", "kind", *_BOOKKEEPING))
    return [_row(label, text) for label, text in parts.items()]


def _changed_rows(old: _Parts, new: _Parts) -> list[Row]:
    rows = []
    for label in new | old:
        before = old.get(label, "")
        after = new.get(label, "")
        if before.split() != after.split():
            rows.append(Row(label, *compared(before, after, shorten=True)))
    return rows


def _rows_side_by_side(note: _Parts, successor: _Parts) -> list[Row]:
    """Return all that a note and its successor say, whether it differs or not."""
    old = _without(note, _BOOKKEEPING + _ENDING)
    new = _without(successor, _BOOKKEEPING)
    rows = []
    for label in new | old:
        if label != "kind" or old[label] != new[label]:
            before = old.get(label, "")
            after = new.get(label, "")
            rows.append(Row(label, *compared(before, after)))
    return rows


def _parts(note: Content) -> _Parts:
    links = [f"{kind.replace('_', ' ')} {', '.join(ids)}" for kind, ids in note.links.items()]
    facts = {
        "kind": note.kind,
        "paths": ", ".join(map(pattern_in_diff, note.paths)),
        "pinned": "yes" if note.pinned else None,
        **{f"{kind} guard": pattern_in_diff(pattern) for kind, pattern in guards_by_kind(note).items()},
        "reminds": "never" if note.remind is False else ", ".join(map(pattern_in_diff, note.remind or ())),
        "valid from": _short_time(note.valid_from),
        "valid until": _short_time(note.valid_until),
        "superseded by": note.superseded_by,
        "supersedes": ", ".join(note.supersedes),
        "reason": note.reason,
        "context": note.context,
        "tags": ", ".join(note.tags),
        "keywords": ", ".join(note.keywords),
        "links": "; ".join(links),
        "confidence": None if note.confidence is None else f"{note.confidence:g}",
        "outcome": note.outcome,
        "source": note.source,
        "created": _short_time(note.created),
    }
    stated = {label: text for label, text in facts.items() if text}
    return {"title": note.title} | _body_parts(note.body) | stated


def _body_parts(body: str) -> _Parts:
    """Return a body by its usual headings.

    `markdown.sections` would make a label of any heading, and drop a repeated one. Here those are the note's own
    wording, which must stay in its text to be compared and escaped.
    """
    label = "text"
    found: dict[str, list[str]] = {label: []}
    lines = body.split("\n")
    for line, is_code in zip(lines, markdown.fenced(lines), strict=True):
        name = line.lstrip("# ").strip().lower()
        if name in _HEADINGS and name not in found and markdown.heading(line) and not is_code:
            label = name
            found[label] = []
        else:
            found[label].append(line)
    texts = {label: "\n".join(lines).strip() for label, lines in found.items()}
    return {label: text for label, text in texts.items() if text}


def _without(parts: _Parts, labels: Sequence[str]) -> _Parts:
    return {label: text for label, text in parts.items() if label not in labels}


def _short_time(stamp: str | None) -> str:
    return (stamp or "").removesuffix("T00:00:00Z")


def _reach_items(changes: NoteChanges) -> Iterator[Item]:
    """Yield the config and the templates first, since each bears on every note, and then the lost guards."""
    versions: list[Version | None] = []
    for _, old, new in changes.differences:
        versions += [old, new]
    versions += changes.successors.values()
    titles = {version.id: version.content.title for version in versions if version and version.content}
    for reach in sorted(changes.reaches, key=lambda reach: (bool(reach.id), reach.code != "unguarded")):
        title = f": “{titles[reach.id]}”" if reach.id in titles else ""
        yield Item(reach.message + title, code_span(reach.id or reach.file))


def _template_items(review: Review) -> Iterator[Item]:
    for template in changed_templates(review.before, review.after):
        old = _template_text(review.before, template)
        new = _template_text(review.after, template)
        row = _row("text", new)
        if old:
            row = Row("text", *compared(old, new, shorten=True))
        yield Item(name_in_diff(f"{TEMPLATES}/{template}"), "", [row])


def _template_text(snapshot: Snapshot, template: str) -> str:
    try:
        text = decode(snapshot.templates.get(template, b""), template)
    except InvalidFileError as error:
        return f"(unreadable: {error.problem})"
    return gated(text, snapshot.config.allow).strip()


def _block_sections(block: BlockChanges) -> list[ReportSection]:
    entering = []
    leaving = []
    reworded = []
    for line in block.lines:
        old = line.old.removeprefix("- ")
        new = line.new.removeprefix("- ")
        if not old:
            entering.append(Item(new))
        elif not new:
            leaving.append(Item(old, "pushed out for room" if line.crowded_out else ""))
        else:
            reworded.append(Item(new))
    if block.unplaced:
        entering.append(Item(f"(The block has no room for {block.unplaced:,} of the added notes.)"))
    return [
        ReportSection("Enters the prewarm block", entering),
        ReportSection("Leaves the prewarm block", leaving),
        ReportSection("Reworded in the prewarm block", reworded),
    ]


def _affected_items(review: Review) -> Iterator[Item]:
    """Yield each note with its changed files. Those that left come first, as the likeliest to have made it wrong."""
    if not review.diff.affected:
        return
    removed = {name_in_diff(old): name_in_diff(new) for old, new in review.renames.removed.items()}
    for note in review.diff.affected:
        left = {file: removed[file] for file in note.files if file in removed}
        named = {*left, *left.values()}
        files = [_removal(old, new) for old, new in left.items()]
        files += [code_span(file) for file in note.files if file not in named]
        yield Item(note.title, f"{note.kind} {code_span(note.id)}, about {first_few(files)}")


def _resembling_item(line: Resembling) -> Item:
    return Item(line.title, f"{line.cue} at {code_span(f'{line.file}:{line.line}')}, {code_span(line.id)}")


def _removal(old: str, new: str) -> str:
    if new:
        return f"{code_span(old)} renamed to {code_span(new)}"
    return f"deleted {code_span(old)}"


def _count_words(words: Iterable[str]) -> int:
    return sum(word not in _STOPS for word in words)


def _shared_stretches(old: list[str], new: list[str]) -> list[Match]:
    """Return where each shared stretch starts on either side, and its length. The first and last may be empty."""
    head = common_start(old, new)
    tail = common_start(old[head:][::-1], new[head:][::-1])
    old_end = len(old) - tail
    new_end = len(new) - tail
    found = [Match(0, 0, head)]
    if (old_end - head) * (new_end - head) <= _MOST_PAIRS:
        matcher = SequenceMatcher(None, old[head:old_end], new[head:new_end])
        for match in matcher.get_matching_blocks():
            found.append(Match(head + match.a, head + match.b, match.size))
    found.append(Match(old_end, new_end, tail))
    return found


def _marked(words: list[str], shared: list[tuple[int, int]], shorten: bool) -> Text:
    """Return words as spans. `shared` has the start and length of each stretch that is unchanged."""
    spans = []
    done = 0
    for start, size in shared:
        between = "".join(words[done:start])
        changed = between.rstrip()
        spans += [Span(changed, changed=True), Span(between.removeprefix(changed))]
        done = start + size
        same = words[start:done]
        if shorten and size > 3 * _CONTEXT_WORDS:
            opening = "".join(same[:_CONTEXT_WORDS]).rstrip() + " " if start else ""
            closing = " " + "".join(same[-_CONTEXT_WORDS:]) if done < len(words) else ""
            same = [opening, "…", closing]
        spans.append(Span("".join(same)))
    spans = [span for span in spans if span.text]
    merged = []
    for is_changed, run in groupby(spans, key=lambda span: span.changed):
        merged.append(Span("".join(span.text for span in run), is_changed))
    return merged
