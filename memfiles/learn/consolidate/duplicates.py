"""Merging the notes that say the same, and reporting those that say the opposite."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise, product
from operator import itemgetter
from typing import Any, NamedTuple

from memfiles.checks.duplicates import RULES, opposite_rules, refines_either_way
from memfiles.errors import MemfilesError
from memfiles.learn.consolidate.plan import (
    KNOWLEDGE,
    MERGE_SOURCE,
    SKILL_SOURCE,
    Plan,
    Write,
    age,
    confidence,
    distinct,
    ids,
    scope,
    union,
)
from memfiles.notes import markdown
from memfiles.notes.claims import subject_words
from memfiles.notes.compare import Verdict, compare, is_sure_duplicate, may_be_same, one_negates
from memfiles.notes.note import GUARD_TYPES, LINK_TYPES, Content, Note
from memfiles.notes.prose import closed, one_line, sentences
from memfiles.notes.words import statement
from memfiles.push.committed import belongs, committed_block

# The `reason` of a note that was merged into another. It is stored in notes, and read back.
# Stored notes have this as their `reason`, so its wording stays.
MERGED = "merged with its twin"
MODEL_FINDS_CONFLICT = "the model finds them at odds"

# Below this cosine, notes whose titles differ are neither duplicates nor opposites.
_CLOSE = 0.5
# The model is asked about this many of the newest pairs that may be duplicates.
_MOST_ASKED = 25
_LARGEST_GROUP = 8

_ITEM = re.compile(r"\s*(?:[-*+|]|\d+[.)])\s")
_PARAGRAPH_OR_ITEM_END = re.compile(rf"\n\s*\n|\n(?={_ITEM.pattern})")
_FLAG_OR_BACK_REFERENCE = re.compile(r"\\[1-9]|\(\?(?:P|\(|[a-z]+\))")


class Merge(NamedTuple):
    """Some duplicates, and the writes that leave one note for them."""

    notes: list[Note]
    writes: list[Write]


class _Piece(NamedTuple):
    """A sentence, an item or a block of code, and the white space that goes before it."""

    text: str
    gap: str


# Finding duplicates and conflicts


def merge_duplicates(plan: Plan) -> None:
    """Plan to merge each group of duplicates, and record the conflicts."""
    merges = []
    for group in _groups(plan):
        writes = plan.prepared(f"merge {_names(group)}", partial(_merge, plan, group))
        if writes:
            merges.append(Merge(group, writes))
    if not merges:
        return
    in_block = _in_block(plan)
    others = []
    # One merge must not make room for another, or a second run would judge them otherwise.
    for merge in merges:
        if in_block.isdisjoint(ids(merge.notes)):
            others.append(merge)
        else:
            _commit(plan, [merge])
    _commit(plan, others)


def are_duplicates(plan: Plan, first: Note, second: Note) -> bool:
    """Whether two notes are merged when no model is asked."""
    if not _may_merge(plan, first, second):
        return False
    return plan.once(("sure", first.id, second.id), partial(is_sure_duplicate, first, second))


def _groups(plan: Plan) -> list[list[Note]]:
    """Return the groups of notes to merge."""
    groups: dict[str, list[Note]] = {}
    for first, second in _pairs_to_merge(plan):
        ours = groups.get(first.id, [first])
        theirs = groups.get(second.id, [second])
        joined = ours + theirs
        if ours is theirs or len(joined) > _LARGEST_GROUP:
            continue
        # That A is like B, and B like C, doesn't make A like C.
        if all(_may_merge(plan, one, other) for one, other in product(ours, theirs)):
            groups |= dict.fromkeys(ids(joined), joined)
    return [group for name, group in groups.items() if group[0].id == name]


def _pairs_to_merge(plan: Plan) -> Iterator[tuple[Note, Note]]:
    """Return the pairs of duplicates, and record the conflicts that come to light."""
    notes = plan.live(*KNOWLEDGE)
    for note in notes:
        # A run that was stopped has written a successor, and not yet ended all that it replaces.
        if note.source == MERGE_SOURCE:
            yield from ((note, old) for old in plan.linked(note, "derived_from") if old.status == "active")
        for other in plan.linked(note, "contradicts"):
            if other.status == "active" and other.id != note.id:
                _record_conflict(plan, note, other, "they are linked as contradicting")
    asked = 0
    for first, second in _candidates(plan, notes):
        by_words = plan.once(("compare", first.id, second.id), partial(compare, first, second))
        if by_words is Verdict.OPPOSITE:
            _record_opposites(plan, first, second)
        elif (by_words is Verdict.SAME or plan.opinions) and _may_merge(plan, first, second):
            asked += 1
            opinion = plan.opinions.on_pair(first, second) if asked <= _MOST_ASKED else {}
            verdict = opinion.get("verdict")
            if verdict == "contradicts":
                _record_conflict(plan, first, second, MODEL_FINDS_CONFLICT)
            elif verdict == "same" or (not verdict and are_duplicates(plan, first, second)):
                yield first, second
    # Rules can conflict without being near, as "use npm" and "use pnpm" do.
    rules = plan.live(*RULES)
    for new, old in plan.once(("opposites", *ids(rules)), partial(_opposite_rules, plan, rules)):
        _record_opposites(plan, plan.notes[old], plan.notes[new])


def _opposite_rules(plan: Plan, rules: Sequence[Note]) -> list[tuple[str, str]]:
    return opposite_rules({note.id: note for note in rules}, plan.snapshot.cache)


def _candidates(plan: Plan, notes: Sequence[Note]) -> list[tuple[Note, Note]]:
    """Return the pairs that are near, or whose titles have one subject whatever their bodies say. Newest first."""
    pairs = {(pair.old, pair.new) for pair in plan.near(*KNOWLEDGE).pairs if pair.cosine >= _CLOSE}
    by_subject: dict[tuple[str, frozenset[str]], list[str]] = {}
    for note in notes:
        subject = subject_words(note.title)
        if subject:
            by_subject.setdefault((note.origin, subject), []).append(note.id)
    for names in by_subject.values():
        pairs.update(pairwise(names))
    place = {note.id: at for at, note in enumerate(notes)}
    places = sorted(((place[new], place[old]) for old, new in pairs), reverse=True)
    return [(notes[old], notes[new]) for new, old in places]


def _may_merge(plan: Plan, first: Note, second: Note) -> bool:
    """Whether nothing speaks against merging two notes. Only then is a model asked."""
    if (first.kind, first.origin, first.valid_until) != (second.kind, second.origin, second.valid_until):
        return False
    # A merged note could keep only one of each, and wider paths would change what they hold.
    if any(note.protect or note.changes_with or note.must_run for note in (first, second)):
        return False
    if first.remind != second.remind or SKILL_SOURCE in (first.source, second.source):
        return False
    if plan.are_linked(first, second, "contradicts", "refines", "caused_by"):
        return False
    if _was_merged_into(first, second) or _was_merged_into(second, first):
        return True
    return plan.once(("may be same", *sorted((first.id, second.id))), partial(may_be_same, first, second))


def _was_merged_into(old: Note, new: Note) -> bool:
    return new.source == MERGE_SOURCE and old.id in new.links.get("derived_from", ()) and _says_all_of(new, [old])


def _record_opposites(plan: Plan, first: Note, second: Note) -> None:
    if refines_either_way(first, second):
        return
    if one_negates(first.title, second.title):
        _record_conflict(plan, first, second, "one forbids what the other asks for")
    else:
        _record_conflict(plan, first, second, "they seem to ask for opposite things")


def _record_conflict(plan: Plan, first: Note, second: Note, reason: str) -> None:
    old, new = sorted((first, second), key=age)
    plan.contradictions.setdefault((old.id, new.id), reason)


def _commit(plan: Plan, merges: list[Merge]) -> None:
    """Commit the merges that leave every rule in the committed block. They are tried together, and else by halves."""
    if not _displaces_a_rule(plan, [write for merge in merges for write in merge.writes]):
        for merge in merges:
            plan.commit(merge.writes, merge.notes)
    elif len(merges) > 1:
        middle = len(merges) // 2
        _commit(plan, merges[:middle])
        _commit(plan, merges[middle:])
    else:
        cause = "a rule would lose its place in the committed block; raise `budget` in .memory/config.yaml"
        plan.warnings.append(f"did not merge {_names(merges[0].notes)}: {cause}")


def _displaces_a_rule(plan: Plan, writes: list[Write]) -> bool:
    before = [plan.entries.get(write.note.id, write.entry) for write in writes]
    after = [write.entry for write in writes]
    if not any(map(belongs, before + after)):
        return False
    successors = {write.note.id: write.note.superseded_by for write in writes}
    wanted = {successors.get(name) or name for name in _in_block(plan)}
    return not wanted <= set(committed_block(plan.foreseen(writes)).ids)


def _in_block(plan: Plan) -> set[str]:
    """Return the ids in the committed block after the plan so far."""
    return plan.once(("block", plan.commits), lambda: set(committed_block(plan.foreseen()).ids))


def _names(group: Sequence[Note]) -> str:
    return " and ".join(ids(group))


# Making one note of a group


def _merge(plan: Plan, group: Sequence[Note]) -> list[Write]:
    """Return the writes that leave one note of a group.

    One that has all the text stays. Otherwise a new note takes the date and the rank of the foremost.
    """
    notes = sorted(group, key=lambda note: (-confidence(note), age(note)))
    written = {note.id: plan.written(note) for note in notes}
    contents = list(written.values())
    keys = _merged_keys(plan, notes, contents)
    caution = ""
    if any("code" in content.guard and set(content.paths) != set(keys["paths"]) for content in contents):
        caution = f", and its code guard now covers {', '.join(keys['paths']) or 'every file'}"

    foremost = notes[0]
    complete = [note for note in notes if _says_all_of(written[note.id], contents)]
    base = min(complete, key=lambda note: note.source != MERGE_SOURCE, default=foremost)
    # In the committed block, an older rule has a place that its newer duplicate may not get.
    keeps_the_place = base is foremost or base.source == MERGE_SOURCE or not belongs(plan.entries[foremost.id])
    if complete and keeps_the_place:
        changes = _changed_keys(written[base.id], keys)
        writes = [plan.edited(base, changes, f"it takes over the keys of its duplicates{caution}")] if changes else []
        successor = base.id
    else:
        # A duplicate that is itself only planned is named by its own sources.
        sources = [name for name in written if name in plan.before]
        links = _with_sources(keys["links"], sources)
        keys["links"] = {kind: names for kind, names in links.items() if names}
        body = _merged_body(written[base.id], contents)
        content = replace(contents[0], title=written[base.id].title, body=body, source=MERGE_SOURCE, **keys)
        reason = f"it holds all that {len(notes)} duplicates say{caution}"
        writes = [plan.added(content, foremost.origin, " ".join(sorted(written)), reason)]
        successor = writes[0].note.id
    ending = {"superseded_by": successor, "reason": MERGED}
    return writes + [plan.edited(note, ending, f"merged into {successor}") for note in notes if note.id != successor]


def _says_all_of(note: Content, others: Sequence[Content]) -> bool:
    return _merged_body(note, others) == note.body


def _merged_keys(plan: Plan, notes: Sequence[Note], contents: Sequence[Content]) -> dict[str, Any]:
    """Return the front matter of the note that stands for a group."""
    links = {}
    for kind in LINK_TYPES:
        targets = union(content.links.get(kind, ()) for content in contents)
        links[kind] = tuple(target for target in targets if plan.named(target) not in notes)
    guard = {}
    for kind in GUARD_TYPES:
        patterns = distinct(content.guard.get(kind) for content in contents)
        if patterns:
            guard[kind] = _any_of(patterns)
    starts = [content.valid_from or "" for content in contents]
    return {
        "paths": scope(contents),
        "pinned": any(content.pinned for content in contents),
        "supersedes": union(content.supersedes for content in contents),
        "tags": union(content.tags for content in contents),
        "keywords": union(content.keywords for content in contents),
        "context": "; ".join(distinct(content.context for content in contents)) or None,
        "links": links,
        "confidence": contents[0].confidence,
        "valid_from": min(starts) or None,
        "guard": guard,
    }


def _changed_keys(kept: Content, merged: dict[str, Any]) -> dict[str, Any]:
    """Return the keys that the note which stays must take over."""
    keys = merged | {"context": kept.context or merged["context"]}
    if kept.source == MERGE_SOURCE:
        keys["links"] = _with_sources(merged["links"], kept.links.get("derived_from", ()))
    return {name: value for name, value in keys.items() if _unordered(value) != _unordered(getattr(kept, name))}


def _with_sources(links: dict[str, tuple[str, ...]], sources: Sequence[str]) -> dict[str, tuple[str, ...]]:
    return links | {"derived_from": union((sources, links["derived_from"]))}


def _unordered(value: object) -> object:
    """Return a key's value in a form in which order and empty items don't count."""
    if isinstance(value, dict):
        return {name: _unordered(item) for name, item in value.items() if item}
    return set(value) if isinstance(value, tuple) else value


def _any_of(patterns: Sequence[str]) -> str:
    """Return a pattern that matches what any of these does."""

    def is_branch_of_another(pattern: str) -> bool:
        return any(f"|(?:{pattern})|" in f"|{other}|" for other in patterns)

    needed = [pattern for pattern in patterns if not is_branch_of_another(pattern)]
    if len(needed) == 1:
        return needed[0]
    if any(map(_FLAG_OR_BACK_REFERENCE.search, needed)):
        raise MemfilesError("their guards have flags or back references, and can't be joined; give both the same guard")
    return "|".join(f"(?:{pattern})" for pattern in needed)


def _merged_body(base: Content, contents: Sequence[Content]) -> str:
    """Return the base's body, with each sentence, item and block of code that it lacks, under its own heading."""
    parts = _parts(base.body)
    headings = {_section(heading): heading for heading in parts}
    said = {heading: {_bare(piece.text) for piece in _pieces(text)} for heading, text in parts.items()}
    said[""].update(map(_bare, sentences(base.title)))
    merged = dict(parts)
    for content in contents:
        texts = list(_parts(content.body).items())
        if set(statement(content.title)) != set(statement(base.title)):
            texts.insert(0, ("", closed(content.title)))
        for own_heading, text in texts:
            heading = headings.setdefault(_section(own_heading), own_heading)
            extended = _extended(merged.get(heading, ""), text, said.setdefault(heading, set()))
            if extended:
                merged[heading] = extended
    if merged == parts:
        return base.body
    return "\n\n".join(markdown.trim(f"{heading}\n{text}") for heading, text in merged.items() if heading or text)


def _extended(text: str, more: str, said: set[str]) -> str:
    """Return a text with the pieces of `more` that aren't `said` yet, and add those to `said`."""
    follows_a_new_piece = False
    for piece in _pieces(more):
        is_new = _bare(piece.text) not in said
        if is_new:
            said.add(_bare(piece.text))
            # A sentence joins only the one that it followed, and an item only a list.
            last_line = text.rpartition("\n")[2]
            joins = follows_a_new_piece if piece.gap == " " else _ITEM.match(last_line)
            if text:
                text += piece.gap if joins else "\n\n"
            text += piece.text
        follows_a_new_piece = is_new
    return text


def _section(heading: str) -> str:
    return markdown.section_name(heading.lstrip("#"))


def _parts(body: str) -> dict[str, str]:
    """Return the text under each heading, by the heading's own line."""
    lines = body.split("\n")
    parts: dict[str, list[str]] = {"": []}
    current = parts[""]
    for line, is_code in zip(lines, markdown.fenced(lines), strict=True):
        if not is_code and markdown.heading(line):
            current = parts.setdefault(line, [])
        else:
            current.append(line)
    return {heading: markdown.trim("\n".join(text)) for heading, text in parts.items()}


def _pieces(text: str) -> Iterator[_Piece]:
    """Return the parts of a text that can stand alone."""
    lines = text.split("\n")
    for is_code, run in groupby(zip(markdown.fenced(lines), lines, strict=True), key=itemgetter(0)):
        block = "\n".join(line for _, line in run)
        if is_code:
            yield _Piece(block, "\n\n")
            continue
        for part in filter(str.strip, _PARAGRAPH_OR_ITEM_END.split(block)):
            if _ITEM.match(part):
                yield _Piece(part, "\n")
                continue
            for at, sentence in enumerate(sentences(part)):
                yield _Piece(sentence, " " if at else "\n\n")


def _bare(piece: str) -> str:
    """Return a piece without what makes no other fact of it: articles, a capital at the start and a stop at the end."""
    if "\n" in piece:
        return piece
    lowered = one_line(piece[:1].lower() + piece[1:])
    return re.sub(r"(?<!\S)(?:the|an?) ", "", lowered).rstrip(".。")
