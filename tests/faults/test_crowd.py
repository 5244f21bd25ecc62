"""Many processes at once."""

import itertools
import os
import re
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

from tests.agent import Agent
from tests.faults.harness import contents, stopping

WRITERS = 16
NOTES_EACH = 2


def test_every_confirmed_note_survives_readers_hooks_and_checkouts(project):
    project.note("conventions/base", "Deploy the zebra on friday", paths="src")
    project.commit()
    project.git("switch", "-c", "other")
    for number in range(20):
        # Git removes a folder that a checkout empties, and the writers use this one.
        project.note(f"memories/theirs-{number}", f"Their fact {number}")
    project.commit()
    finished = threading.Event()

    def write(writer):
        words = [f"w{writer}x{number}" for number in range(NOTES_EACH)]
        private = ["--private"] * (writer % 4 == 0)
        return {word: project.json("add", f"Fact {word}", "--body", f"{word} " * 500, *private) for word in words}

    def read(_):
        found = project.json("search", "zebra", "--kind", "convention")
        # A checkout creates a file before it fills it.
        warnings = [line for line in found["warnings"] if not re.match(r".*/theirs-\d+\.md:1: the note is empty", line)]
        assert ([note["id"] for note in found["notes"]], warnings) == (["base"], [])

    def hook(turn):
        agent = Agent(project, f"session-{turn}")
        assert "zebra" in agent.prompt("when do we deploy the zebra?") + agent.read("src/a.py")

    def switch(turn):
        project.git("checkout", "-q", ("main", "other")[turn % 2])

    def repeat(work):
        for turn in itertools.count():
            work(turn)
            if finished.wait(0.3):
                return

    with ThreadPoolExecutor(WRITERS + 3) as pool:
        others = [pool.submit(repeat, work) for work in (read, hook, switch)]
        try:
            confirmed = {word: note for notes in pool.map(write, range(WRITERS)) for word, note in notes.items()}
        finally:
            finished.set()
        for other in others:
            other.result()

    project.git("checkout", "-q", "main")
    on_disk = contents(project.root, ".memory/memories", ".git/memfiles/notes/memories")
    assert sorted(on_disk) == sorted(note["file"] for note in confirmed.values())
    assert len(on_disk) == WRITERS * NOTES_EACH
    for word, note in confirmed.items():
        best = project.memory.search(word)[0]
        assert (best.id, best.body.split()) == (note["id"], [word] * 500)
    assert project.warnings == []


def test_edits_of_one_note_all_count(project):
    project.note("a", "Deploy on friday")
    tags = [f"tag{number}" for number in range(6)]
    with ThreadPoolExecutor(len(tags)) as pool:
        list(pool.map(lambda tag: project.run("edit", "a", "--tag", tag), tags))
    assert sorted(project.memory.show("a").tags) == tags


def test_a_write_outlives_another_that_clears_away_its_temporary_file(project):
    project.note("conventions/a", "Deploy on friday")
    env = os.environ | stopping(0, "STOP")
    with subprocess.Popen(["memfiles", "prewarm", "--write"], cwd=project.root, env=env) as paused:
        try:
            assert os.WIFSTOPPED(os.waitpid(paused.pid, os.WUNTRACED)[1])
            project.run("prewarm", "--write")
            assert sorted(contents(project.root)) == [".memory/PREWARM.md", ".memory/conventions/a.md"]
        finally:
            paused.send_signal(signal.SIGCONT)
    assert paused.returncode == 0
