import pytest


@pytest.fixture
def old(bare_project):
    bare_project.memory.init()
    note = bare_project.memory.add_convention("Use npm")
    bare_project.commit()
    return note


def test_a_commit_that_leaves_the_successor_behind_says_so(bare_project, old):
    new = bare_project.memory.add_convention("Use pnpm", supersedes=old.id)
    assert f"{new.id}, which this commit lacks" in bare_project.spawn("git", "commit", "-am", "Half").stderr


def test_two_successors_are_never_both_settled(bare_project, old):
    bare_project.git("switch", "-c", "side")
    theirs = bare_project.memory.add_convention("Use pnpm", supersedes=old.id)
    bare_project.commit()
    bare_project.git("switch", "main")
    bare_project.memory.add_convention("Use bun", supersedes=old.id)
    bare_project.commit()
    bare_project.git("merge", "side", code=1)
    assert old.file in bare_project.run("prewarm", "--write", code=1).stderr
    bare_project.git("checkout", "--ours", old.file)
    bare_project.run("prewarm", "--write")
    bare_project.git("add", "-A")
    assert "each replace" in bare_project.spawn("git", "commit", "-m", "Merge", code=1).stderr
    bare_project.memory.retire(theirs.id)
    bare_project.commit()
    block = bare_project.git("show", "HEAD:AGENTS.md")
    assert ("bun" in block, "pnpm" in block) == (True, False)
