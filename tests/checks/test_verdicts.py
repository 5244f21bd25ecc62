import shutil

from memfiles.checks import verdicts as staleness_verdicts
from memfiles.repo.location import Repo
from memfiles.store.store import Store


def verdicts(repo):
    store = Store(Repo.find(str(repo.root)))
    snapshot = store.worktree()
    found = staleness_verdicts.quick_verdicts(store, snapshot, snapshot.entries)
    return {entry.name: found[entry.key] for entry in snapshot.entries if entry.key in found}


def decayed(repo):
    repo.note("gone", "Rule", paths="src/api/client.py")
    repo.note("partly", "Rule", paths="[src/api/client.py, src/api/errors.py]")
    repo.note("renamed", "Rule", paths="src/main.py")
    repo.note("planned", "Rule", paths="src/soon.py")
    repo.note("stale", "Call `fetch_user`.")
    repo.commit()
    repo.git("rm", "-q", "src/api/client.py")
    repo.git("mv", "src/main.py", "src/app.py")
    repo.commit()


def test_verdicts_are_cached(repo, monkeypatch, tmp_path):
    monkeypatch.setattr(staleness_verdicts, "_SECONDS", 60)
    decayed(repo)
    assert verdicts(repo) == {"gone": "gone", "stale": "stale"}
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    assert verdicts(repo) == {"gone": "gone", "stale": "stale"}
    assert len((tmp_path / "trace").read_text().splitlines()) == 1


def test_a_deletion_counts_until_it_is_undone(repo, monkeypatch):
    monkeypatch.setattr(staleness_verdicts, "_SECONDS", 60)
    repo.note("a", "Rule", paths="src/api/**")
    repo.commit()
    assert verdicts(repo) == {}
    shutil.rmtree(repo.root / "src/api")
    assert verdicts(repo) == {"a": "gone"}
    repo.git("checkout", "--", "src")
    assert verdicts(repo) == {}


def test_there_is_no_verdict_without_time(repo, monkeypatch):
    monkeypatch.setattr(staleness_verdicts, "_SECONDS", 0)
    decayed(repo)
    assert verdicts(repo) == {}


def test_there_is_no_verdict_before_the_first_commit(project):
    project.note("a", "Call `fetch_user`.", paths="src")
    assert verdicts(project) == {}
