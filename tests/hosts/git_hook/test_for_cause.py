"""Merges and commits are stopped only for cause, and `check --base` finds what the hook would stop."""

import pytest

GUARD = {"guard": "{code: 'print\\('}"}


def findings(project, *args, code=1):
    return [(found["code"], found["severity"]) for found in project.json("check", *args, code=code)["findings"]]


def test_two_branches_that_push_the_same_line_out_of_a_full_block_merge(wired):
    for number in range(40):
        wired.note(f"conventions/old{number}", f"Give the queue number {number} an owner", confidence=0.5)
    wired.commit()
    for branch, rule in (("side", "Store times in UTC"), ("main", "Keep money in cents")):
        wired.git("switch", "-C", branch, "main")
        wired.memory.add_convention(f"{rule}, in each of the queues")
        wired.commit()
        assert "\n-- Give the queue" in wired.git("show", "--", "AGENTS.md")
    wired.git("merge", "--no-edit", "side")
    assert all(text in wired.read("AGENTS.md") for text in ("UTC", "cents"))


@pytest.fixture
def old_code(wired):
    """A commit that has a mistake, one that takes it out, and then the guard against it."""
    wired.write("app.py", "x = 2\nprint(x)\n")
    added = wired.commit()
    wired.write("app.py", "x = 3\n")
    removed = wired.commit()
    wired.note("corrections/log", "No print", **GUARD)
    wired.commit()
    return added, removed


def test_code_older_than_a_guard_comes_back_by_a_cherry_pick(wired, old_code):
    wired.git("cherry-pick", old_code[0], code=1)
    wired.write("app.py", "x = 3\nprint(x)\nprint('new')\n")
    wired.git("add", "app.py")
    refused = wired.spawn("git", "cherry-pick", "--continue", env={"GIT_EDITOR": "true"}, code=1)
    assert "app.py:3: " in refused.stderr and "app.py:2" not in refused.stderr
    wired.write("app.py", "x = 3\nprint(x)\n")
    wired.git("add", "app.py")
    wired.git("cherry-pick", "--continue", env={"GIT_EDITOR": "true"})


def test_it_comes_back_by_a_revert(wired, old_code):
    wired.git("revert", "-n", old_code[1])
    wired.git("commit", "-m", "Revert")
    wired.write("other.py", "print(1)\n")
    wired.git("add", "-A")
    wired.git("commit", "-m", "New", code=1)


def test_it_comes_back_by_a_squash(wired, old_code):
    wired.git("switch", "-c", "side", old_code[1])
    wired.write("side.py", "print(1)\n")
    wired.commit()
    wired.git("switch", "main")
    wired.git("merge", "--squash", "side")
    wired.git("commit", "-m", "Squash")


def test_check_with_a_base_sees_an_untracked_file(wired, old_code):
    wired.write("new.py", "print(1)\n")
    assert findings(wired, "--base", "main") == [("guard", "error")]


@pytest.mark.parametrize(
    ("take_away", "edition", "severity"),
    [
        (lambda project: project.run("forget", "log"), 2, "error"),
        (lambda project: project.run("edit", "log", "--path", "elsewhere"), 2, "error"),
        (lambda project: project.run("forget", "log"), 1, "notice"),
        (lambda project: project.run("retire", "log"), 2, "notice"),
    ],
)
def test_check_with_a_base_sees_a_guard_that_the_branch_takes_away(wired, old_code, take_away, edition, severity):
    wired.git("switch", "-c", "side")
    wired.write(".memory/config.yaml", wired.read(".memory/config.yaml").replace("edition: 2", f"edition: {edition}"))
    wired.write("elsewhere/a.py", "")
    take_away(wired)
    wired.write("app.py", "print(1)\n")
    wired.commit()
    assert findings(wired, "--base", "main", code=int(severity == "error")) == [("guard", severity)]


@pytest.mark.parametrize("kept", ["--ours", "--theirs"])
def test_check_with_a_base_sees_two_successors_of_one_note(wired, kept):
    old = wired.memory.add_convention("Deploy on Monday")
    start = wired.commit()
    for branch, rule in (("main", "Release whenever it is green"), ("side", "Ship on Friday")):
        wired.git("switch", "-C", branch, start)
        wired.memory.add_convention(rule, supersedes=old.id)
        wired.commit()
    wired.git("merge", "main", code=1)
    assert "<<<<<<<" in wired.read("AGENTS.md")
    wired.git("checkout", kept, old.file)
    wired.run("prewarm", "--write")
    wired.git("commit", "-am", "Merge", "--no-verify")
    assert findings(wired, "--base", "main") == [("conflict", "error")]
    assert "Deploy" not in wired.read("AGENTS.md")
