"""Builds the example memory of parcels.toml in a new repo, with a year of history.

python examples/parcels.py DIR, then memfiles -C DIR browse
"""

import json
import os
import subprocess
import sys
import tomllib
from datetime import datetime
from pathlib import Path

from memfiles import Memory
from memfiles.repo import files


def build(root: Path) -> None:
    story = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    root.mkdir(parents=True)
    git(root, "", "init", "-q", "-b", "main")
    for folder, names in story["code"].items():
        for name in names:
            files.write(str(root / folder / name), f"{folder}/{name}\n".encode())
    files.write(str(root / ".memory/config.yaml"), b"format: 1\nprewarm:\n  files: [AGENTS.md]\n")
    steps = [(step, act) for key, act in ACTS.items() for step in story[key]]
    for step, act in sorted(steps, key=lambda pair: pair[0]["date"]):
        time = f"{step.pop('date')}T10:00:00Z"
        message = act(root, time, **step)
        Memory.open(root, clock=lambda time=time: datetime.fromisoformat(time)).prewarm(write=True)
        git(root, time, "add", "-A")
        git(root, time, "commit", "-q", "-m", message)


def add(root: Path, time: str, file: str, text: str, supersedes: str = "", **keys: object) -> str:
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in ({"created": time} | keys).items())
    files.write(str(root / f".memory/{file}.md"), f"---\n{header}---\n{text.strip()}\n".encode())
    if supersedes:
        old = next(root.glob(f".memory/*/{supersedes}.md"))
        edit(root, time, str(old), "---\n#", f"valid_until: {time}\nsuperseded_by: {Path(file).name}\n---\n#")
    return f"Remember: {text.splitlines()[0].removeprefix('# ')}"


def edit(root: Path, time: str, file: str, old: str, new: str) -> str:
    files.write(str(root / file), (root / file).read_bytes().replace(old.encode(), new.encode()))
    return f"Revise {Path(file).stem}"


def remove(root: Path, time: str, file: str) -> str:
    files.remove(str(root / file))
    return f"Remove {file}"


def git(root: Path, time: str, *args: str) -> None:
    """As "Dev" at `time`, with none of the user's settings or hooks."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "Dev", f"GIT_{role}_EMAIL": "dev@example.com", f"GIT_{role}_DATE": time}
    subprocess.run(["git", *args], cwd=root, env=env, check=True)


ACTS = {"notes": add, "edits": edit, "removals": remove}

if __name__ == "__main__":
    if len(sys.argv) != 2 or os.path.lexists(sys.argv[1]):
        sys.exit("usage: python examples/parcels.py DIR, where DIR does not exist yet")
    build(Path(sys.argv[1]).absolute())
