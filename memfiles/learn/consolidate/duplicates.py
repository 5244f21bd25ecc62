"""Merging the notes that say the same, and reporting those that say the opposite."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from typing import Any

from memfiles.checks.duplicates import at_odds
from memfiles.errors import MemfilesError
from memfiles.learn.consolidate.plan import SOURCE, Plan, Write, age, scope, union
from memfiles.notes import compare, markdown
from memfiles.notes.compare import may_meet, words
from memfiles.notes.note import GUARD_TYPES, LINK_TYPES, Content, Note
from memfiles.notes.prose import closed, one_line, sentences
from memfiles.push.committed import belongs, committed_block

# One note that holds all that some twins do.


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


KNOWLEDGE = ("convention", "correction", "decision", "memory", "skill")

# Below this cosine, notes whose titles differ are neither twins nor opposites.
_CLOSE = 0.5
# The model is asked about this many of the newest pairs that may be twins.
_MOST_ASKED = 25
_LARGEST_GROUP = 8

Merge = tuple[list[Note], list[Write]]


def merge_twins(plan: Plan) -> None:
    groups: dict[str, list[Note]] = {}
    for first, second in _twins(plan):
        one, other = groups.get(first.id, [first]), groups.get(second.id, [second])
        # That A is like B, and B like C, doesn't make A like C.
        fits = one is not other and len(one + other) <= _LARGEST_GROUP
        if fits and all(_may_merge(plan, a, b) for a in one for b in other):
            groups |= dict.fromkeys((note.id for note in one + other), one + other)
    found = [group for name, group in groups.items() if group[0].id == name]
    merges = [(group, plan.prepared(f"merge {_names(group)}", partial(merge, plan, group))) for group in found]
    shown = _shown(plan) if found else set()
    # One merge must not make room for another, or a second run would judge them otherwise.
    for group, writes in merges:
        if writes and any(note.id in shown for note in group):
            _commit(plan, [(group, writes)])
    _commit(plan, [(group, writes) for group, writes in merges if writes and not any(n.id in shown for n in group)])


def are_twins(plan: Plan, first: Note, second: Note) -> bool:
    return _may_merge(plan, first, second) and plan.once(
        ("agree", first.id, second.id), lambda: compare.agree(first, second)
    )


def _twins(plan: Plan) -> Iterator[tuple[Note, Note]]:
    notes = plan.live(*KNOWLEDGE)
    for note in notes:
        # A run that was stopped has written a successor, and not yet ended all that it replaces.
        if note.source == f"{SOURCE}:merge":
            yield from ((note, old) for old in plan.linked(note, "derived_from") if old.status == "active")
        for other in plan.linked(note, "contradicts"):
            if other.status == "active" and other.id != note.id:
                _report(plan, note, other, "they are linked as contradicting")
    asked = 0
    for first, second in _candidates(plan, notes):
        if compare.contradict(first.title, second.title):
            if may_meet(first, second):
                _report(plan, first, second, "one forbids what the other asks for")
        elif _may_merge(plan, first, second):
            verdict = plan.opinions.on_pair(first, second).get("verdict") if (asked := asked + 1) <= _MOST_ASKED else ""
            if verdict == "contradicts":
                _report(plan, first, second, "the model finds them at odds")
            elif verdict == "same" or (not verdict and are_twins(plan, first, second)):
                yield first, second
    for first, second in plan.once(
        ("odds", *(note.id for note in notes)), lambda: list(at_odds(notes, plan.snapshot.cache))
    ):
        _report(plan, first, second, "they seem to ask for opposite things")


def _candidates(plan: Plan, notes: Sequence[Note]) -> list[tuple[Note, Note]]:
    """Newest first. Equal titles count whatever the bodies say."""
    pairs = {(old, new) for old, new, cosine in plan.near(*KNOWLEDGE).pairs if cosine >= _CLOSE}
    titled: dict[object, list[str]] = {}
    for note in notes:
        if gist := compare.gist(note.title):
            titled.setdefault((note.origin, gist), []).append(note.id)
    pairs |= {pair for names in titled.values() for pair in pairwise(names)}
    place = {note.id: at for at, note in enumerate(notes)}
    newest = sorted(pairs, key=lambda pair: (-place[pair[1]], -place[pair[0]]))
    return [(plan.notes[old], plan.notes[new]) for old, new in newest]


def _may_merge(plan: Plan, first: Note, second: Note) -> bool:
    if any(getattr(first, key) != getattr(second, key) for key in ("kind", "origin", "valid_until")):
        return False
    for one, other in ((first, second), (second, first)):
        if one.source == f"{SOURCE}:skill" or other in plan.linked(one, "contradicts", "refines", "caused_by"):
            return False
        if one.source == f"{SOURCE}:merge" and other.id in one.links.get("derived_from", ()) and holds(one, other):
            return True
    return not plan.once(("differ", *sorted((first.id, second.id))), lambda: compare.differ(first, second))


def _report(plan: Plan, first: Note, second: Note, reason: str) -> None:
    old, new = sorted((first, second), key=age)
    plan.contradictions.setdefault((old.id, new.id), reason)


def _commit(plan: Plan, merges: list[Merge]) -> None:
    """All that leave every rule in the committed block. They are tried together, and halved until they do."""
    if not _displaces(plan, [write for _, writes in merges for write in writes]):
        for group, writes in merges:
            plan.commit(writes, group)
    elif len(merges) > 1:
        _commit(plan, merges[: len(merges) // 2])
        _commit(plan, merges[len(merges) // 2 :])
    else:
        cause = "a rule would lose its place in the committed block; raise `budget` in .memory/config.yaml"
        plan.warnings.append(f"did not merge {_names(merges[0][0])}: {cause}")


def _displaces(plan: Plan, writes: list[Write]) -> bool:
    known = (plan.entries.get(write.note.id, write.entry) for write in writes)
    if not any(belongs(entry) for entry in (*known, *(write.entry for write in writes))):
        return False
    successors = {write.note.id: write.note.superseded_by for write in writes}
    shown = {successors.get(name) or name for name in _shown(plan)}
    return not shown <= set(committed_block(plan.foreseen(writes)).ids)


def _shown(plan: Plan) -> set[str]:
    return plan.once(("block", plan.commits), lambda: set(committed_block(plan.foreseen()).ids))


def _names(group: Sequence[Note]) -> str:
    return " and ".join(note.id for note in group)
