import pytest

from memfiles.learn.consolidate.plan import MOST_QUESTIONS
from tests.learn.consolidate.notes import POOL, PROXY, applied, correction, files


@pytest.fixture
def model(project, server):
    project.git("config", "memfiles.llm", "ollama:small")
    project.git("config", "memfiles.llmUrl", server.url)
    project.note("memories/pool", POOL, created="2026-01-01")
    project.note("memories/proxy", PROXY, created="2026-02-01")
    return server


def test_the_plan_and_its_apply_agree_though_the_model_changes_its_mind(project, model):
    for number in range(3):
        correction(project, number)
    project.commit()
    model.reply = {"verdict": "related", "context": "Networking", "title": "Change the schema", "when": "Migrating"}
    plan, asked = project.memory.consolidate(), len(model.requests)
    model.reply = {"verdict": "same", "context": "", "title": "Other", "when": ""}
    assert project.memory.consolidate(apply=True) == plan
    assert not applied(project).changes
    assert len(model.requests) == asked
    assert project.memory.show("pool").context == "Networking"
    [skill] = project.memory.list(kind=["skill"])
    assert (skill.title, skill.body.split("\n")[1]) == ("Change the schema", "Migrating.")


@pytest.mark.parametrize(
    ("verdict", "changes", "contradictions"),
    [("same", ["added", "superseded", "superseded"], 0), ("unrelated", [], 0), ("contradicts", [], 1)],
)
def test_the_model_judges_a_pair(project, model, verdict, changes, contradictions):
    model.reply = {"verdict": verdict, "context": ""}
    result = applied(project)
    assert ([step.change for step in result.changes], len(result.contradictions)) == (changes, contradictions)
    live = " ".join(f"{note.title} {note.body}" for note in project.memory.list())
    assert all(line.removeprefix("# ") in live for text in (POOL, PROXY) for line in text.split("\n"))


def test_the_model_cannot_merge_what_differs_in_a_number(project, model):
    project.note("memories/pool", "# The connection pool holds 10 sockets")
    project.note("memories/proxy", "# The connection pool holds 20 sockets")
    model.reply = {"verdict": "same", "context": ""}
    assert [step.change for step in applied(project).changes] == ["edited"]


@pytest.mark.parametrize("reply", ['{"verdict": "sa', {"verdict": "delete", "context": ""}])
def test_a_bad_reply_leaves_it_to_the_words_for_good(project, model, reply):
    model.reply = reply
    result = applied(project)
    assert ([step.fields for step in result.changes], len(result.warnings)) == ([("links",)], 1)
    before, model.reply = files(project), {"verdict": "same", "context": ""}
    assert not applied(project).changes
    assert files(project) == before


def test_the_questions_are_bounded(project, model):
    for number in range(100):
        for name in ("red", "green", "blue"):
            project.note(f"corrections/{name}{number}", f"# Paint topic{number} word{number} thing{number} {name}")
    model.reply = {"verdict": "related", "context": "Paint", "title": "Paint it", "when": "Painting"}
    applied(project)
    assert len(project.memory.list(kind=["skill"])) == 100
    assert not applied(project).changes
    assert len(model.requests) == MOST_QUESTIONS
