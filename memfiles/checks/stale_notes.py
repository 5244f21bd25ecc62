"""`moved`, `missing` and `stale`: what a note names that the code has no more."""

from collections.abc import Iterator

from memfiles.checks.context import CheckContext
from memfiles.checks.finding import Finding, command, shown
from memfiles.checks.repair import FIX, Problem, Repair, line_of
from memfiles.checks.staleness import Drift, all_gone, claims_of, drifts


def check_staleness(subject: CheckContext) -> Iterator[Finding]:
    return iter(dict.fromkeys(finding for finding, _ in staleness_problems(subject)))


def staleness_problems(subject: CheckContext) -> Iterator[Problem]:
    if not subject.snapshot.active or not subject.past:
        return
    mentioned = subject.mentions(subject.snapshot.active)
    found = drifts(subject.past, [claim for entry in mentioned for claim in claims_of(entry, mentioned[entry])])
    texts = subject.texts(list({drift.claim.entry for drift in found}))
    gone, told = all_gone(found), set()
    for drift in found:
        entry, name, mention = drift.claim
        note = subject.snapshot.id(entry)
        line = mention.line if mention else line_of(texts[entry], "paths", name)
        repair = None
        if drift.moved:
            # A text that has both names is telling them apart.
            if mention and any(other.name in drift.now for other in mentioned[entry]):
                continue
            code, message = "moved", _moved(drift, note)
            if drift.now and mention:
                repair = Repair(entry, name, drift.now, at=((mention.line, mention.column),))
            elif drift.now:
                repair = Repair(entry, name, drift.now, "paths")
        elif entry.kind == "session" or (entry, name) in told:
            continue
        else:
            told.add((entry, name))
            code, message = (
                ("stale", _stale(drift, note)) if mention else ("missing", _missing(name, note, entry in gone))
            )
        yield Finding(code, "warning", entry.file, line, note, message), repair


def _moved(drift: Drift, note: str) -> str:
    name = shown(drift.claim.name)
    if drift.now:
        return f"{name} is now {', '.join(map(shown, drift.now))}; {FIX}"
    return f"the files of {name} have moved, one to {shown(drift.where)}; name their place with {command('edit', note)}"


def _missing(name: str, note: str, all_are: bool) -> str:
    if all_are:
        advice = f"run {command('retire', note)}, or give it new paths with {command('edit', note)}"
        return f"{shown(name)} is gone, and the note has no file left; {advice}"
    return f"{shown(name)} is gone; take it out of `paths` with {command('edit', note)}"


def _stale(drift: Drift, note: str) -> str:
    had = f"{shown(drift.where) or 'the repo'} had it in {drift.commit[:10]}"
    advice = f"run {command('edit', note)}, or {command('retire', note)}"
    return f"`{shown(drift.claim.name)}` is no longer in the code ({had}); {advice}"
