"""What the recall benchmarks share: stores made of plain files, the baselines, and the table of signals."""

import json
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harness import run, scratch_repo

from memfiles import Memory
from memfiles.repo.location import Repo
from memfiles.search import weights
from memfiles.search.embeddings import similarities
from memfiles.store.store import Store

Search = Callable[[str, int], list[str]]

# The constants that turn each signal off.
SIGNALS = {
    "links": {"LINK": 0, "SECOND_LINK": 0},
    "notes written together": {"TOGETHER": 0},
    "a named tag": {"NAMED_TAG": 1},
    "a named date": {"NAMED_DATE": 1},
}


@dataclass(frozen=True)
class Item:
    id: str
    title: str
    text: str
    folder: str = "memories"
    keys: dict = field(default_factory=dict)

    @property
    def whole(self) -> str:
        return f"{self.title}\n{self.text}".strip()


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def coding_items(folder: Path) -> list[Item]:
    folders = {"convention": "conventions", "decision": "decisions", "failure": "corrections"}
    return [
        Item(
            note["id"],
            note["title"],
            note["text"],
            folders.get(note["type"], "memories"),
            {"created": note["recorded_at"], "paths": note["files"], "tags": [note["domain"]]},
        )
        for note in read_lines(folder / "notes.jsonl")
    ]


@contextmanager
def store_of(items: Sequence[Item], embeddings: bool = False) -> Iterator[Path]:
    with scratch_repo() as repo:
        for item in items:
            path = repo / ".memory" / item.folder / f"{item.id}.md"
            path.parent.mkdir(parents=True, exist_ok=True)
            header = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in item.keys.items())
            path.write_text(f"---\n{header}---\n{'# ' if item.title else ''}{item.whole}\n", encoding="utf-8")
        use_embeddings(repo, embeddings)
        run(["git", "config", "memfiles.record", "false"], repo)
        yield repo


def use_embeddings(repo: Path, wanted: bool) -> None:
    run(["git", "config", "memfiles.embeddings", "local" if wanted else ""], repo)


def memfiles_search(repo: Path) -> Search:
    def warn(message: str) -> None:
        if "withheld" not in message:
            raise SystemExit(message)

    memory = Memory.open(repo, on_warning=warn)
    return lambda query, limit: [hit.id for hit in memory.search(query, limit=limit)]


def compare(repo: Path, items: Sequence[Item], *, signals: bool) -> Iterator[tuple[str, Search]]:
    """Each way of searching, set up for as long as the caller is at it. The models need the `semantic` extra."""
    yield "SQLite FTS5", fts5_search(items)
    yield "memfiles", memfiles_search(repo)
    for signal, constants in SIGNALS.items() if signals else ():
        before = {name: getattr(weights, name) for name in constants}
        vars(weights).update(constants)
        yield f"memfiles without {signal}", memfiles_search(repo)
        vars(weights).update(before)
    use_embeddings(repo, True)
    yield "memfiles with MiniLM", memfiles_search(repo)
    yield "MiniLM alone", minilm_search(repo)


def minilm_search(repo: Path) -> Search:
    store = Store(Repo.find(str(repo)))
    snapshot = store.worktree()

    def search(query: str, limit: int) -> list[str]:
        cosines = similarities(store.repo, snapshot, query, warn=sys.exit)
        return [entry.name for entry in sorted(snapshot.entries, key=lambda entry: -cosines[entry.key])[:limit]]

    return search


def fts5_search(items: Sequence[Item]) -> Search:
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE notes USING fts5(id UNINDEXED, text, tokenize='porter unicode61')")
    db.executemany("INSERT INTO notes VALUES (?, ?)", [(item.id, item.whole) for item in items])

    def search(query: str, limit: int) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", query))
        rows = db.execute("SELECT id FROM notes WHERE notes MATCH ? ORDER BY bm25(notes) LIMIT ?", (words, limit))
        return [name for (name,) in rows]

    return search


def recall(search: Search, questions: Sequence[tuple[str, set[str]]], limit: int) -> list[float]:
    """For each question, the share of its relevant notes that come up."""
    return [len(wanted.intersection(search(query, limit))) / len(wanted) for query, wanted in questions]
