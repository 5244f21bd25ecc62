"""Nothing private reaches a shared file, and nothing forgotten reaches a cache."""

import pytest


@pytest.fixture
def mine(bare_project):
    bare_project.memory.init()
    bare_project.note("memories/shared", "Releases are on Friday")
    bare_project.commit()
    return bare_project.memory.add("Interviewing at Initech", private=True).id


@pytest.mark.parametrize(
    "args",
    [
        ["add", "Plans", "--link", "related:{}"],
        ["add", "Plans", "--body", "See [[{}]]."],
        ["add", "Plans", "--body", "As {} says."],
        ["edit", "shared", "--link", "related:{}"],
        ["retire", "shared", "--reason", "See {}"],
    ],
)
def test_a_shared_note_may_not_name_a_private_one(bare_project, mine, args):
    assert "which only you have" in bare_project.run(*(arg.format(mine) for arg in args), code=1).stderr
    assert bare_project.git("status", "--porcelain") == ""


def test_a_private_note_may(bare_project, mine):
    assert bare_project.json("add", "Plans", "--private", "--link", f"related:{mine}")["links"] == {"related": [mine]}


def test_one_that_is_already_there_fails_check_and_stops_its_commit(bare_project, mine):
    bare_project.note("memories/plans", "Plans", links=f"{{related: [{mine}]}}")
    [found] = bare_project.json("check", code=1)["findings"]
    assert (found["code"], found["file"], found["line"]) == ("link", ".memory/memories/plans.md", 2)
    bare_project.git("add", "-A")
    assert "names a private note" in bare_project.spawn("git", "commit", "-m", "Plans", code=1).stderr


def test_reading_history_caches_nothing_of_a_forgotten_note(project):
    project.note("memories/other", "The API retries twice")
    note = project.memory.add_convention("Feed the zebrafish", why="They are peckish")
    added = project.commit()
    project.run("forget", note.id)
    assert "deleted" in project.run("diff").stdout
    project.commit()
    assert project.run("log").stdout.count("Feed the zebrafish") == 2
    assert "zebrafish" in project.run("search", "peckish", "--as-of", added).stdout
    assert "zebrafish" in project.run("prewarm", "--as-of", added).stdout
    kept = b"".join(path.read_bytes() for path in (project.root / ".git/memfiles").rglob("*") if path.is_file())
    assert b"retries" in kept
    assert b"zebrafish" not in kept and b"peckish" not in kept
