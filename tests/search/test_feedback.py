"""What helped rises, what misled sinks, and being shown counts for nothing."""

from tests.agent import Agent


def ranked(project):
    return [hit.id for hit in project.memory.search("deploy")]


def two_rules(project, **keys):
    project.note("conventions/a", "Deploy on friday", **keys)
    project.note("conventions/b", "Deploy with care", **keys)
    project.commit()


def test_feedback_moves_a_note_at_once_and_changes_no_file(project):
    two_rules(project)
    first, second = ranked(project)
    project.run("feedback", second, "--helped")
    assert ranked(project) == [second, first]
    assert "has helped in this clone" in project.memory.search("deploy")[0].reasons
    project.run("feedback", second, "--misled")
    assert ranked(project) == [first, second]
    assert project.git("status", "--porcelain") == ""
    project.run("feedback", first, code=2)


def test_what_misled_comes_last_in_pushes(project):
    project.write("ops/run.sh", "")
    two_rules(project, paths="ops")
    before = Agent(project).read("ops/run.sh").splitlines()[1:]
    project.run("feedback", before[0][-2], "--misled")
    assert Agent(project, "two").read("ops/run.sh").splitlines()[1:] == before[::-1]


def test_being_shown_is_no_evidence_and_a_guard_that_fires_is(project):
    project.note("conventions/a", "Deploy on friday", guard="\n  command: ship")
    project.commit()
    score = project.memory.search("deploy")[0].score
    agent = Agent(project)
    assert "friday" in agent.start()
    assert project.memory.search("deploy")[0].score == score
    agent.would("Bash", command="ship it")
    raised = project.memory.search("deploy")[0].score
    agent.would("Bash", command="ship it again")
    assert project.memory.search("deploy")[0].score == raised > score


def test_forget_leaves_no_word_of_the_title_in_votes_or_sessions(project):
    project.write("lib/a.py", "")
    note = project.memory.add("The zebrafrob is private", private=True, paths=["lib"])
    assert "zebrafrob" in Agent(project).read("lib/a.py")
    project.memory.feedback(note.id, helped=True)
    project.run("forget", note.id)
    kept = [path for path in (project.root / ".git/memfiles").rglob("*") if path.is_file()]
    assert kept and not [path for path in kept if b"zebrafrob" in path.read_bytes()]
