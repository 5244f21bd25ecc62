"""The language model's path against a real OpenAI-style server. Its model is tiny, so this tests the protocol."""

import pytest

from e2e import llama, test_llama
from memfiles import Memory
from tests.search.models.asking import use_llm

RULE = "Refresh login tokens before the session expires"

chat_server = llama.chat_server
plain_project = test_llama.project


@pytest.fixture
def project(plain_project, chat_server):
    use_llm(plain_project, "openai:smollm", chat_server)
    plain_project.git("config", "memfiles.llmTimeout", "240")
    return plain_project


def test_a_new_note_is_labelled_by_the_model(project):
    note = project.memory.add_convention(RULE, tags=["auth"])
    assert project.memory.add_convention(RULE).id == note.id
    assert [warning for warning in project.warnings if "language model" in warning] == []
    assert note.keywords or note.context
    assert (note.title, note.tags) == (RULE, ("auth",))
    assert {target for targets in note.links.values() for target in targets} <= {"tokens"}


def test_a_prompt_beyond_the_context_leaves_the_plain_note(project):
    note = project.memory.add("표", body="한국어문장입니다" * 220)
    assert (note.new, note.keywords) == (True, ())
    assert ["too long for smollm" in warning for warning in project.warnings] == [True]


def test_the_wrong_api_leaves_the_plain_note(project, chat_server):
    use_llm(project, "ollama:smollm", chat_server.removesuffix("/v1"))
    assert project.memory.add_convention(RULE).links == {"related": ("tokens",)}
    assert ["404" in warning for warning in project.warnings] == [True]


def test_consolidate_asks_the_model_and_loses_no_text(project):
    body = (
        "## Tried\nCalling the billing API with {0}.\n\n## Wrong because\nIt answers 401.\n\n## Fix\nRefresh {0} first."
    )
    for token in ("access", "session", "service"):
        title = f"# Refresh the {token} token before calling the billing API"
        project.note(f"corrections/{token}", f"{title}\n\n{body.format(f'the {token} token')}", paths="[billing]")
    project.write("billing/api.py", "")
    project.git("config", "user.name", "Dev")
    project.git("config", "user.email", "dev@example.com")
    project.commit()
    before = {note.id: (note.title, note.body) for note in project.memory.list()}
    asked = []
    memory = Memory.open(project.root, on_progress=lambda task, done, total: asked.append(task))
    done = memory.consolidate(apply=True)
    assert done.changes and done.warnings == ()
    assert any("model" in task for task in asked)
    after = {note.id: note for note in memory.list(all=True)}
    assert all(after[name].title == title and body in after[name].body for name, (title, body) in before.items())
    project.commit()
    assert memory.consolidate(apply=True).changes == ()
