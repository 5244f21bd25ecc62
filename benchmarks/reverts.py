"""Print a seeded sample of the drafts that `learn` makes from reverts, to be read and labelled.

python benchmarks/reverts.py CLONE [CLONE ...] [--size 30] [--seed 1]
"""

import argparse
import os
import random
import time

from memfiles.learn.reverts import reverts
from memfiles.notes.compose import compose
from memfiles.repo import git
from memfiles.repo.location import Repo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", help="work trees, which are only read")
    parser.add_argument("--size", type=int, default=30, help="shared equally among the clones")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for clone in args.clones:
        repo = Repo.find(clone)
        head = git.head(repo) or "HEAD"
        started = time.perf_counter()
        drafts = reverts(repo, head, time.time())
        seconds = time.perf_counter() - started
        print(f"===== {os.path.basename(repo.root)} at {head[:10]}: {len(drafts)} drafts in {seconds:.1f} s\n")
        sample = random.Random(args.seed).sample(drafts, min(args.size // len(args.clones), len(drafts)))
        for number, draft in enumerate(sample, 1):
            print(f"----- {number}\n{compose(draft.content)}")


if __name__ == "__main__":
    main()
