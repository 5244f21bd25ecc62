"""What was stored in format 1 opens whole in every later version. Never change a file in format1/.

`store.fi` and `pack.fi` are two repos' histories, for `git fast-import`, and `private/` is the first one's
`.git/memfiles`. `answers.json` has what the first release said about them.
"""

import json
import shutil
from pathlib import Path

import pytest

from tests.project import Project

FORMAT1 = Path(__file__).with_name("format1")
ANSWERS = json.loads((FORMAT1 / "answers.json").read_text(encoding="utf-8"))


@pytest.fixture
def store(tmp_path):
    for name in ("pack", "store"):
        project = Project.create(tmp_path / name)
        project.spawn("sh", "-c", 'git fast-import --quiet < "$0"', FORMAT1 / f"{name}.fi")
        project.git("reset", "-q", "--hard")
    shutil.copytree(FORMAT1 / "private", project.root / ".git/memfiles")
    project.run("pack", "update", "--locked")
    return project


def known_part(found, expected):
    """A later version may add keys."""
    if isinstance(found, dict) and isinstance(expected, dict):
        return {key: known_part(found.get(key, "(missing)"), value) for key, value in expected.items()}
    if isinstance(found, list) and isinstance(expected, list) and len(found) == len(expected):
        return list(map(known_part, found, expected))
    return found


def test_every_note_and_its_history_read_as_they_did(store):
    assert len(ANSWERS["list --all"]["notes"]) > 10
    for question, expected in ANSWERS.items():
        assert known_part(store.json(*question.split()), expected) == expected, question
    assert store.git("status", "--porcelain") == ""


def test_its_guards_templates_feedback_and_sessions_still_work(store):
    store.write("src/api/new.py", "retry(401)\n")
    store.git("add", "-A")
    assert [found.code for found in store.memory.check(staged=True) if found.severity == "error"] == ["guard"]
    assert "* Queue jobs in Postgres." in store.memory.prewarm().text
    assert "has misled in this clone" in store.memory.search("refresh token")[0].reasons
    assert "The parser is the slow part" in store.memory.session_recover(id="s1").text
    assert store.memory.search("数据库")[0].id == "plain"


def test_what_was_drafted_is_not_drafted_again(store):
    store.memory.review(reject=[draft.id for draft in store.memory.review()])
    assert store.memory.learn(FORMAT1 / "transcript.jsonl") == []
    shutil.rmtree(store.root / ".git/memfiles/drafts")
    assert len(store.memory.learn(FORMAT1 / "transcript.jsonl")) == 1
