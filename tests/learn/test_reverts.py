from datetime import UTC, datetime, timedelta

import pytest

from tests.project import Project

WHY = "The cache served stale prices after every deploy."
LONG_AGO = "2020-01-01T00:00:00Z"


@pytest.fixture
def project(project):
    project.note("conventions/utc", "Store times in UTC")
    project.write("src/prices.py", "old\n")
    project.commit(date=LONG_AGO)
    return project


def change(project, subject="Cache the prices", files=("src/prices.py",), date=None):
    for file in files:
        project.write(file, f"{subject}\n")
    return project.commit(subject, date)


def revert(project, why=WHY, message=None, date=None):
    project.git("revert", "--no-commit", "HEAD")
    return project.commit(message or f"{project.read('.git/MERGE_MSG')}\n{why}", date)


def test_a_revert_is_drafted_with_its_reason_and_files(project):
    tried = change(project, files=["src/prices.py", "src/cache.py", "CHANGELOG.md"])
    commit = revert(project, f"{WHY}\n\nFixes #12\nSigned-off-by: Dev <dev@example.com>")
    [note] = project.memory.learn()
    assert note.title == "“Cache the prices” was tried and reverted"
    assert (note.paths, note.source, note.confidence) == (("src/prices.py",), f"revert:{commit}", 0.7)
    assert f"{tried[:12]}.\n\n## Wrong because\n{WHY}\n\n## Fix" in note.body
    assert "example.com" not in note.body
    assert project.memory.learn() == []


def test_a_squashed_revert_is_drafted_and_one_within_a_squashed_branch_is_not(project):
    change(project, "Cache the prices (#11)")
    revert(project, message=f'Revert "Cache the prices (#11)" (#12)\n\nReverts acme/shop#11\n\n{WHY}')
    tried = change(project, "Round the prices")
    revert(project, message=f'Add tax (#13)\n\n* Revert "Round the prices"\n\nThis reverts commit {tried}.\n\n{WHY}')
    assert [note.title for note in project.memory.learn()] == ["“Cache the prices” was tried and reverted"]


@pytest.mark.parametrize("subject", [None, "Reland: Cache the prices (#14)", "Cache the prices"])
def test_a_change_that_came_back_is_no_mistake_until_it_goes_again(project, subject):
    change(project)
    revert(project)
    revert(project, message=subject)
    assert project.memory.learn() == []
    last = revert(project)
    assert [(note.source, note.title[:18]) for note in project.memory.learn()] == [
        (f"revert:{last}", "“Cache the prices”")
    ]


@pytest.mark.parametrize(
    ("why", "date", "confidence"),
    [
        ("", None, 0.3),
        ("", LONG_AGO, None),
        ("This broke the build on main.", LONG_AGO, None),
        (WHY, LONG_AGO, 0.7),
        ("It is no longer needed.", None, None),
    ],
)
def test_among_many_a_revert_without_a_reason_is_drafted_only_while_someone_remembers(project, why, date, confidence):
    for number in range(10):
        change(project, f"Try approach {number}", date=date)
        revert(project, "", date=date or (datetime.now(UTC) - timedelta(days=90)).isoformat(timespec="seconds"))
    change(project, date=date)
    revert(project, why, date=date)
    assert [note.confidence for note in project.memory.learn()] == [confidence] * bool(confidence)


def test_among_a_few_every_revert_is_drafted(project):
    change(project, date=LONG_AGO)
    revert(project, "Prices must be live, by contract.", date=LONG_AGO)
    [note] = project.memory.learn()
    assert note.confidence == 0.5 and "by contract" in note.body


def test_a_subject_that_only_looks_like_a_revert_is_none(project):
    change(project, "revert: fix a leak that caused crashes in the option parser")
    assert project.memory.learn() == []
    change(project, "feat: cache the prices")
    revert(project, message=f"revert: feat: cache the prices\n\n{WHY}\n\nReviewed-on: https://example.com/1")
    [note] = project.memory.learn()
    assert note.title == "“feat: cache the prices” was tried and reverted"
    assert "Reviewed" not in note.body


def test_files_that_are_gone(project):
    change(project, "Add a price cache", ["src/cache.py"])
    revert(project)
    change(project)
    revert(project)
    project.git("mv", "src/prices.py", "src/costs.py")
    project.commit()
    assert [(note.title[:12], note.paths) for note in project.memory.learn()] == [("“Add a price", ("src",))]


@pytest.mark.parametrize(("depth", "count"), [(1, 0), (2, 1)])
def test_a_shallow_clone_drafts_what_it_can_see_and_the_rest_once_deepened(project, tmp_path, depth, count):
    change(project)
    revert(project)
    project.git("clone", "-q", f"--depth={depth}", project.root.as_uri(), tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    assert [note.paths for note in clone.memory.learn()] == [("src/prices.py",)] * count
    clone.git("fetch", "-q", "--unshallow")
    assert len(clone.memory.learn()) == 1 - count


def test_a_revert_that_a_teammate_accepted_is_not_drafted_and_the_next_is(project):
    change(project)
    project.note("corrections/mine", "Prices are never cached", source=f"revert:{revert(project)}")
    project.commit()
    for subject in ("Cache the tax", "Cache the fee"):
        change(project, subject)
        revert(project)
        [note] = project.memory.learn()
        assert subject in note.title
        project.memory.review(accept=[note.id])
        project.commit()
