"""Applying twice, and being killed, over stores made from a seed."""

import random
import shutil
import sys

import pytest

from memfiles import MemfilesError
from memfiles.learn.consolidate.run import STEPS, consolidate
from memfiles.repo.location import Repo
from memfiles.store.store import Store
from tests.learn.consolidate.notes import POOL, PROXY, correction, files, on, session, vote
from tests.project import Project

WORDS = "cache token queue schema worker deploy socket billing retry index locale upload".split()  # noqa: SIM905
KILLED = """
import os, sys
from tests.learn.consolidate.notes import on
from tests.project import Project

left, replace = int(sys.argv[1]), os.replace

def counted(old, new):
    global left
    if (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
    replace(old, new)

os.replace = counted
on(Project("."), "2026-04-01").consolidate(apply=True)
"""


def fill(project, seed):
    chance = random.Random(seed)
    titles, facts = ([" ".join(chance.sample(WORDS, size)).capitalize() for _ in range(7)] for size in (4, 3))
    project.write(".memory/config.yaml", f"format: 1\nprewarm:\n  budget: {chance.choice([150, 500])}\n")
    options = {
        "paths": ["[src]", "[docs]", "[old.py]"],
        "tags": ["[cache]", "[queue, token]"],
        "confidence": [0.5, 0.9],
        "pinned": ["true", "false", "false"],
        "guard": ["{code: xyzzy}", "{code: plugh}", "{command: frob}"],
        "links": ["{related: [n0]}", "{refines: [n1]}"],
    }
    for number in range(40):
        keys = {name: chance.choice(values) for name, values in options.items() if chance.random() < 0.3}
        title = chance.choice(["", "", "Always ", "Never "]) + chance.choice(titles)
        body = chance.choice(["", "## Fix\n", "- "]) + ". ".join(chance.sample(facts, chance.randrange(1, 3)))
        folder = chance.choice(["conventions", "corrections", "memories"])
        text = f"# {title}\n\n{body * (chance.random() < 0.7)}"
        project.note(f"{folder}/n{number}", text, created=f"2026-01-{chance.randrange(1, 29):02}", **keys)
    project.write("old.py", "pass\n")
    project.run("prewarm", "--write")
    project.commit()
    project.git("rm", "old.py")
    project.commit()
    for _ in range(12):
        vote(project, f"n{chance.randrange(5)}", helped=chance.random() < 0.3)
    for day in range(1, 4):
        session(project, f"s{day}", f"2026-03-0{day}", observation=chance.choice(titles[:2]), commands=["a", "b"])


def faults(project):
    return [found for found in project.memory.check() if found.severity == "error" or found.code == "link"]


@pytest.mark.parametrize("seed", range(12))
def test_applying_twice_changes_nothing(project, server, seed):
    fill(project, seed)
    if seed % 3 == 2:
        project.git("config", "memfiles.llm", "ollama:small")
        project.git("config", "memfiles.llmUrl", server.url)
        chance = random.Random(seed)

        def fickle(handler, texts):
            verdict = chance.choice(["same", "same", "related", "unrelated", "contradicts", "nonsense"])
            server.reply = {"verdict": verdict, "context": "Here", "title": "Do it", "when": "Now"}

        server.script = fickle
    before = {note.id: note for note in project.memory.list(all=True)}
    assert project.memory.consolidate(apply=True).changes
    done, after = files(project), {note.id: note for note in project.memory.list(all=True)}
    assert not faults(project)
    for name, note in before.items():
        assert (after[name].title, after[name].body) == (note.title, note.body)
        heir = after[name]
        while heir.superseded_by:
            heir = after[heir.superseded_by]
        assert not heir.paths or (note.paths and set(note.paths) <= set(heir.paths))
        assert heir.pinned >= note.pinned
        assert all(pattern in heir.guard[kind] for kind, pattern in note.guard.items())
        assert all(part.strip("-. ") in heir.body for part in note.body.replace("\n", ". ").split(". "))
    for _ in ("uncommitted", "committed"):
        assert not project.memory.consolidate(apply=True).changes
        assert files(project) == done
        project.commit()


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGKILL")
def test_a_run_that_is_killed_at_any_write_is_finished_by_the_next(project, tmp_path, request):
    for name, why in (("a", "Zones vary."), ("b", "Summer repeats an hour."), ("c", "Logs sort.")):
        project.note(f"conventions/{name}", f"# Store times in UTC\n\n{why}", tags=name, guard=f"{{code: {name}zz}}")
    project.note("conventions/d", "# Indent code with tabs")
    project.note("conventions/e", "# Always indent code with tabs", tags="style")
    project.note("memories/pool", POOL, created="2026-01-01")
    project.note("memories/proxy", PROXY, created="2026-02-01")
    for number in range(3):
        correction(project, number)
    session(project, "cart", "2026-03-02")
    vote(project, "pool", helped=False)
    project.run("prewarm", "--write")
    project.commit()
    results, code = [], -9
    while code:
        copy = Project(shutil.copytree(project.root, tmp_path / str(len(results))))
        env = {"PYTHONPATH": str(request.config.rootpath)}
        code = copy.spawn(sys.executable, "-c", KILLED, len(results), code=None, env=env).returncode
        assert code in (0, -9)
        assert all(tag in {t for note in copy.memory.list() for t in note.tags} for tag in ("a", "b", "c", "style"))
        assert not [found for found in copy.memory.check() if found.code == "link"]
        assert not on(copy, "2026-04-01").consolidate(apply=True).warnings
        results.append(sorted((name if "drafts" not in name else "", data) for name, data in files(copy).items()))
    assert len(results) > 10
    assert all(result == results[-1] for result in results)


def test_an_edit_made_while_planning_stops_the_apply(project):
    for name in "ab":
        project.note(f"conventions/{name}", "# Store times in UTC")
    project.commit()

    def edit(task, done, total):
        if done == len(STEPS):
            project.note("conventions/b", "# My new words")

    with pytest.raises(MemfilesError, match=r"b\.md changed meanwhile"):
        consolidate(Store(Repo.find(str(project.root))), True, project.warnings.append, edit)
    assert project.read(".memory/conventions/b.md") == "# My new words\n"
