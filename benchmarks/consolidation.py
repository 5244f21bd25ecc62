"""What `consolidate --apply` does to real stores: the text that it keeps, recall, its time, and a sample to read."""

import argparse
import json
import random
import re
import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import MEMFILES, records, run, scratch_repo, write_mulch_store
from retrieval import coding_items, memfiles_search, read_lines, recall, store_of

from memfiles import Memory, Note
from memfiles.notes.words import terms


def commit(repo: Path) -> None:
    run(["git", "add", "-A"], repo)
    run(["git", "commit", "-q", "--allow-empty", "-m", "Notes"], repo)


def consolidate(repo: Path, *flags: str) -> dict:
    return json.loads(run([MEMFILES, "consolidate", "--json", *flags], repo))


def notes_of(repo: Path) -> dict[str, Note]:
    return {note.id: note for note in Memory.open(repo, on_warning=lambda _: None).list(all=True)}


def successor(notes: dict[str, Note], name: str) -> str:
    return successor(notes, notes[name].superseded_by) if name in notes and notes[name].superseded_by else name


def errors(repo: Path) -> int:
    findings = Memory.open(repo, on_warning=lambda _: None).check()
    return sum(finding.severity == "error" or finding.code == "link" for finding in findings)


@contextmanager
def imported(folder: Path | None = None, chosen: list[dict] | None = None) -> Iterator[Path]:
    with scratch_repo() as repo:
        shutil.copytree(folder / ".mulch", repo / ".mulch") if folder else write_mulch_store(repo, chosen)
        (repo / ".memory").mkdir()
        run([MEMFILES, "import"], repo)
        run([MEMFILES, "prewarm", "--write"], repo)
        commit(repo)
        yield repo


def lost(before: dict[str, Note], after: dict[str, Note]) -> int:
    """The notes whose own text changed, or that have a term which the note now in force for them lacks."""

    def kept(note: Note) -> bool:
        now, heir = after[note.id], after[successor(after, note.id)]
        whole = set(terms(f"{note.title} {note.body}")) <= set(terms(f"{heir.title} {heir.body}"))
        return (now.title, now.body) == (note.title, note.body) and whole and heir.status == "active"

    return sum(not kept(note) for note in before.values() if note.status == "active")


def proposals(before: dict[str, Note], after: dict[str, Note]) -> Iterator[tuple[str, list[Note]]]:
    for name, note in after.items():
        if name not in before and note.kind == "skill":
            yield "skill", [note]
        elif ended := [old for old in after.values() if old.superseded_by == name and not before[old.id].superseded_by]:
            yield "merge", [*ended, note]
        elif name in before:
            new = set(note.links.get("related", ())) - set(before[name].links.get("related", ()))
            yield from (("link", [note, after[other]]) for other in sorted(new))


def measure_stores(stores: Path, sample: int, seed: int) -> None:
    found = []
    print("| store | notes | changes | tokens in | out | notes that lost text | new errors | second run |")
    print("|---|---|---|---|---|---|---|---|")
    for folder in sorted(path.parent for path in stores.glob("*/.mulch")):
        with imported(folder) as repo:
            before, known = notes_of(repo), errors(repo)
            result = consolidate(repo, "--apply")
            after, new = notes_of(repo), errors(repo) - known
            commit(repo)
            figures = [len(before), len(result["changes"]), result["tokens_in"], result["tokens_out"]]
            figures += [lost(before, after), new, len(consolidate(repo)["changes"])]
            print(f"| {folder.name} | {' | '.join(f'{figure:,}' for figure in figures)} |")
            found += sorted(proposals(before, after), key=lambda item: [note.id for note in item[1]])
    # Links are most of them, so every merge and skill is read, and links fill the sample.
    random.Random(seed).shuffle(found)
    for number, (what, notes) in enumerate(sorted(found, key=lambda item: item[0] == "link")[:sample], 1):
        print(f"\n{number}. {what}")
        for note in notes:
            text = re.sub(r"\s+", " ", f"{note.title} | {note.body}")
            print(f"   {text[:300] if what == 'link' else text}")


def measure_recall(tasks: Path) -> None:
    shares: dict[str, list[float]] = {"before": [], "after": []}
    for folder in sorted(path for path in tasks.iterdir() if path.is_dir()):
        questions = [(query["query"], query["relevant"]) for query in read_lines(folder / "queries.jsonl")]
        with store_of(coding_items(folder)) as repo:
            commit(repo)
            for when, found in shares.items():
                notes = notes_of(repo)
                wanted = [(query, {successor(notes, name) for name in names}) for query, names in questions]
                found += recall(memfiles_search(repo), wanted, 5)
                if when == "before":
                    consolidate(repo, "--apply")
    moved = [after - before for before, after in zip(*shares.values(), strict=True)]
    means = ", ".join(f"{statistics.mean(found):.4f} {when}" for when, found in shares.items())
    print(
        f"recall@5 of {len(moved)} tasks: {means}; {sum(d > 0 for d in moved)} rose, {sum(d < 0 for d in moved)} fell"
    )


def measure_time(stores: Path, count: int) -> None:
    with imported(chosen=records(stores, count)) as repo:
        shutil.rmtree(repo / ".git/memfiles/cache")
        for name, flags in (("the plan, with no cache", ()), ("--apply", ("--apply",))):
            started = time.perf_counter()
            changes = consolidate(repo, *flags)["changes"]
            print(f"{count:,} notes, {name}: {time.perf_counter() - started:.1f} s, {len(changes)} changes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path, help="a folder of repos, each with a .mulch/")
    parser.add_argument("--tasks", type=Path, help="the data of recall.py: also measure recall before and after")
    parser.add_argument("--notes", type=int, default=0, help="also time a store of this many notes")
    parser.add_argument("--sample", type=int, default=0, help="print this many proposals to read")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    measure_stores(args.stores.resolve(), args.sample, args.seed)
    if args.tasks:
        measure_recall(args.tasks.resolve())
    if args.notes:
        measure_time(args.stores.resolve(), args.notes)


if __name__ == "__main__":
    main()
