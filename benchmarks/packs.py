"""A repo with many packs, beside one store that holds the same notes, and one with no pack."""

import argparse
import shutil
from pathlib import Path

from harness import BARE, MEMFILES, commit, medians, run, scratch_repo, settle, write_notes
from speed import HOOK, QUERIES, hook, tool


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path, help="a folder that holds mulch stores")
    parser.add_argument("--packs", type=int, default=50)
    parser.add_argument("--notes", type=int, default=1000, help="in each pack")
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    with scratch_repo() as whole:
        write_notes(whole, args.stores.resolve(), args.packs * args.notes)
        commit(whole)
        repos = {"packs": whole.with_name("packed"), "one store": whole, "no notes": whole.with_name("empty")}
        for name in ("packs", "no notes"):
            run(["git", "init", "-q", str(repos[name])], whole)
            run([MEMFILES, "init"], repos[name])
        notes = sorted(whole.glob(".memory/*/*.md"))
        for number in range(args.packs):
            run(["git", "init", "-q", str(pack := whole.with_name(f"pack{number}"))], whole)
            for note in notes[number :: args.packs]:
                (copy := pack / note.relative_to(whole)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(note, copy)
            commit(pack)
            run([MEMFILES, "pack", "add", pack.as_uri()], repos["packs"])
        for repo in repos.values():
            run([MEMFILES, "search", "notes"], repo)
            run(HOOK, repo, hook(repo, "SessionStart", source="startup")[1])
            settle(repo)
        cases = {
            "search": lambda repo, n: run([MEMFILES, "search", QUERIES[n % 5]], repo),
            "a silent hook": lambda repo, n: run(HOOK, repo, tool(repo, "PostToolUse", "Read", file_path="a.js")[1]),
        }
        print(f"| × bare Python | {' | '.join(repos)} |\n|---|---|---|---|")
        for name, case in cases.items():
            turns = {label: lambda n, repo=repo, case=case: case(repo, n) for label, repo in repos.items()}
            took = medians(turns | {"bare": lambda _: run(BARE, whole)}, args.rounds)
            ratios = [f"{took[label] / took['bare']:.1f}" for label in repos]
            print(f"| {name} | {' | '.join(ratios)} |")


if __name__ == "__main__":
    main()
