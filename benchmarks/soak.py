"""Months of work in one clone: how `.git/memfiles` grows, and whether a process is left. Exits 1 if either is wrong."""

import argparse
import json
import random
import sys
import time
from pathlib import Path

from harness import MEMFILES, commit, run, scratch_repo, settle, write_notes

TENTHS = 10


def size(repo: Path) -> int:
    """Bytes on the disk."""
    return int(run(["du", "-s", "--block-size=1", ".git/memfiles"], repo).split()[0])


def processes_in(repo: Path) -> list[str]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if process.joinpath("cwd").readlink().is_relative_to(repo.parent):
                found.append(process.name)
        except OSError:
            continue
    return found


class Team:
    """Sessions that read, run and edit, between which notes are edited and worktrees come and go."""

    def __init__(self, repo: Path, calls_per_session: int) -> None:
        self.repo = repo
        self.random = random.Random(0)
        self.notes = sorted(repo.glob(".memory/*/*.md"))
        self.calls_per_session = calls_per_session
        self.sessions = 0

    def fire(self, folder: Path, event: str, **fields: object) -> None:
        payload = {"hook_event_name": event, "session_id": f"s{self.sessions}", "cwd": str(folder), **fields}
        run([MEMFILES, "hook", "claude"], folder, json.dumps(payload).encode())

    def session(self, folder: Path, edits: int) -> None:
        self.sessions += 1
        self.fire(folder, "SessionStart", source="startup")
        self.fire(folder, "UserPromptSubmit", prompt=f"Add a database migration for the retry count {self.sessions}")
        pairs = (self.calls_per_session - 4) // 2
        editing = set(self.random.sample(range(pairs), edits))
        for number in range(pairs):
            if number in editing:
                self.edit_note(folder)
            tool = self.random.choice(
                [
                    {"tool_name": "Bash", "tool_input": {"command": f"npm test -- case{number}"}},
                    {"tool_name": "Write", "tool_input": {"file_path": f"src/cli/f{number}.ts", "content": "a()"}},
                ]
            )
            self.fire(folder, "PreToolUse", **tool)
            self.fire(folder, "PostToolUse", **tool)
        self.fire(folder, "Stop")
        self.fire(folder, "SessionEnd", reason="other")
        if edits:
            commit(folder)

    def edit_note(self, folder: Path) -> None:
        note = folder / self.random.choice(self.notes).relative_to(self.repo)
        text = note.read_text(encoding="utf-8").partition("\nSeen in ")[0]
        note.write_text(f"{text}\nSeen in run {self.random.randrange(10**6)}.\n", encoding="utf-8")

    def session_in_a_worktree(self, edits: int) -> None:
        tree = self.repo.parent / f"tree{self.sessions}"
        run(["git", "worktree", "add", "-q", "--detach", str(tree)], self.repo)
        self.session(tree, edits)
        run(["git", "worktree", "remove", "--force", str(tree)], self.repo)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path, help="a folder that holds mulch stores")
    parser.add_argument("--notes", type=int, default=100)
    parser.add_argument("--sessions", type=int, default=200, help="a quarter of them are in a worktree of their own")
    parser.add_argument("--calls", type=int, default=100, help="hook calls in each session")
    parser.add_argument("--edits", type=int, default=5, help="note edits in each session")
    args = parser.parse_args()
    with scratch_repo() as repo:
        write_notes(repo, args.stores.resolve(), args.notes)
        run([MEMFILES, "add-convention", "Never run `prisma db push`"], repo)
        commit(repo)
        team = Team(repo, args.calls)
        sizes = []
        for _ in range(TENTHS):
            for number in range(args.sessions // TENTHS):
                if number % 4:
                    team.session(repo, args.edits)
                else:
                    team.session_in_a_worktree(args.edits)
            settle(repo)
            sizes.append(size(repo))
            print(f"{team.sessions} sessions: {sizes[-1] // 1024:,} KB, {sizes[-1] / sizes[0]:.2f} times", flush=True)
        time.sleep(5)
        left = processes_in(repo)
        print(run(["du", "-k", "--max-depth=3", ".git/memfiles"], repo), f"processes left: {len(left)}")
        failures = repo / ".git/memfiles/hook-failures.log"
        print(failures.read_text() if failures.exists() else "no hook failed")
    return int(max(sizes) > 2 * sizes[0] or bool(left))


if __name__ == "__main__":
    sys.exit(main())
