"""`duplicate` and `conflict`: notes in force that say the same about the same files, or contradict each other."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from memfiles.checks import repair
from memfiles.checks.context import CheckContext
from memfiles.checks.edition import ConflictSeverity, DuplicateSeverity, Edition
from memfiles.checks.finding import Finding, command
from memfiles.notes.compare import Candidates, Item, Stance, are_opposites, are_same, possible_opposites, stance
from memfiles.notes.note import Note, guards_by_kind
from memfiles.repo.cache import Cache
from memfiles.store.entry import Entry
from memfiles.store.snapshot import Snapshot

RULES = ("convention", "correction", "decision")


def check_duplicates(context: CheckContext) -> Iterator[Finding]:
    """Report each note that repeats an earlier one of its kind and paths."""
    snapshot = context.snapshot
    edition = Edition(context)
    found: dict[Entry, tuple[Entry, str]] = {}
    for group in _groups(snapshot):
        severity = DuplicateSeverity(edition, group, partial(_meant_to_differ, context))
        for entry, original in _duplicates(context, group):
            found[entry] = (original, severity.of(entry, original))
    for entry, text in context.texts(list(found)).items():
        original, level = found[entry]
        name = snapshot.id(entry)
        message = f"this says much the same as {snapshot.id(original)}; keep one, as with {command('retire', name)}"
        yield Finding("duplicate", level, entry.file, repair.title_line(text), name, message)


def check_conflicts(context: CheckContext) -> Iterator[Finding]:
    """Report the notes that are linked as contradicting, and the rules that are opposites."""
    snapshot = context.with_packs or context.snapshot
    entries = [entry for entry in snapshot.knowledge if entry.kind in RULES or not entry.in_pack]
    if snapshot is context.snapshot:
        # Other checks have read these already.
        notes = {entry: context.notes[entry] for entry in entries}
    else:
        notes = dict(zip(entries, snapshot.notes(entries), strict=True))
    linked = _linked_as_contradicting(snapshot, notes)
    # The newer of two is reported, and a local note before a pack's.
    in_order = sorted(entries, key=lambda entry: (not entry.in_pack, entry.created, notes[entry].id))
    rules = {entry: notes[entry] for entry in in_order if entry.kind in RULES}
    opposites = [
        (new, old)
        for new, old in opposite_rules(rules, snapshot.cache)
        if not new.in_pack and (new, old) not in linked and (old, new) not in linked
    ]
    texts = context.texts([entry for entry, _ in (*linked, *opposites)])
    for (entry, other), target in linked.items():
        name = snapshot.id(entry)
        other_name = snapshot.id(other)
        end = _supersede(name, other_name) if other.in_pack else command("retire", other_name)
        message = f"this contradicts {other_name}, and both are in force; end one, as with {end}"
        yield Finding("conflict", "warning", entry.file, repair.line_of(texts[entry], "links", target), name, message)
    severity = ConflictSeverity(Edition(context), rules)
    for new, old in opposites:
        name = snapshot.id(new)
        message = _seeming_conflict(name, snapshot.id(old))
        yield Finding("conflict", severity.of(new, old), new.file, repair.title_line(texts[new]), name, message)


def opposite_rules(rules: Mapping[Item, Note], cache: Cache) -> list[tuple[Item, Item]]:
    """Return the pairs of rules that are opposites, the later of each pair first."""

    def read(missing: list[Item]) -> dict[Item, Stance]:
        return {rule: stance(rules[rule].title) for rule in missing}

    cached = cache.memo("stance", {rule: note.title for rule, note in rules.items()}, read)
    stances = {rule: Stance(*row) for rule, row in cached.items()}
    found = []
    for new, old in possible_opposites(stances):
        if are_opposites(rules[new], rules[old]) and not refines_either_way(rules[new], rules[old]):
            found.append((new, old))
    return found


def refines_either_way(first: Note, second: Note) -> bool:
    """Whether a `refines` link says that both of two notes hold."""
    return second.id in first.links.get("refines", ()) or first.id in second.links.get("refines", ())


def _groups(snapshot: Snapshot) -> list[list[Entry]]:
    """Return the notes that have a kind and paths in common. The oldest come first, and private ones last."""
    groups: dict[tuple[str, frozenset[str]], list[Entry]] = {}
    for entry in sorted(snapshot.knowledge, key=lambda entry: (entry.origin != "repo", entry.created, entry.file)):
        groups.setdefault((entry.kind, frozenset(entry.paths)), []).append(entry)
    return [group for group in groups.values() if len(group) > 1]


def _duplicates(context: CheckContext, group: Sequence[Entry]) -> Iterator[tuple[Entry, Entry]]:
    """Return each note that repeats an earlier one, with that one."""
    candidates = Candidates(context.snapshot.wordings(group))
    for entry in group:
        for other in candidates.alike(entry):
            is_same = are_same(context.notes[entry], context.notes[other])
            if is_same and not _meant_to_differ(context, entry, other):
                yield entry, other
                break
        else:
            candidates.add(entry)


def _meant_to_differ(context: CheckContext, first: Entry, second: Entry) -> bool:
    """Whether a link or their guards show that two notes are not meant to be one."""
    one = context.notes[first]
    other = context.notes[second]
    if guards_by_kind(one) and guards_by_kind(other) and guards_by_kind(one) != guards_by_kind(other):
        return True
    for note in (one, other):
        targets = (*note.links.get("contradicts", ()), *note.links.get("refines", ()))
        if any(context.snapshot.named(target) in (first, second) for target in targets):
            return True
    return False


def _linked_as_contradicting(snapshot: Snapshot, notes: dict[Entry, Note]) -> dict[tuple[Entry, Entry], str]:
    """Return the link as it is written, by the note that has it and the one that it names. Each pair comes once."""
    found: dict[tuple[Entry, Entry], str] = {}
    for entry, note in notes.items():
        if entry.in_pack:
            continue
        for target in note.links.get("contradicts", ()):
            other = snapshot.named(target)
            if other and other in notes and other != entry and (other, entry) not in found:
                found.setdefault((entry, other), target)
    return found


def _seeming_conflict(name: str, other: str) -> str:
    keep_both = f"{command('edit', name).removesuffix('`')} --link refines:{other}`"
    advice = f"replace that with {_supersede(name, other)} or, if both hold, run {keep_both}"
    return f"this seems to contradict {other}; {advice}"


def _supersede(name: str, other: str) -> str:
    return f"{command('edit', name).removesuffix('`')} --supersedes {other}`"
