"""Embeddings against a real OpenAI-style server."""

import json
import os

import pytest

from e2e import llama
from memfiles.search.models import served
from tests.project import Project
from tests.search.models.asking import ask, use

GOAL = "users get logged out at random"

chat_server = llama.chat_server
embedding_server = llama.embedding_server


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_", "MEMFILES_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    project = Project.create(tmp_path / "project")
    project.note("corrections/tokens", "# Login tokens expire after an hour\n\nRefresh the session before it ends.")
    project.note("memories/rounding", "# Round invoice totals with Decimal")
    project.note("memories/colours", "# The logo is dark green")
    return project


def scores(project, url, choice="openai:minilm"):
    use(project, choice, url)
    return ask(project, GOAL)


def test_a_note_is_found_by_its_meaning(project, embedding_server):
    found = scores(project, embedding_server)
    assert found.pop("tokens") > max(found.values()) + 0.2
    assert project.warnings == []


def test_long_and_dense_notes_fit_the_server(project, embedding_server):
    project.note("memories/long", "# Handbook\n\n" + "Paint the shed. " * 400 + "\n\nPeople are signed out. " * 40)
    project.note("memories/dense", "# Table\n\n" + "xqzjvkw qjxzwvk " * 400 + "한국어 문장입니다 " * 200)
    found = scores(project, embedding_server)
    assert found["long"] > found["dense"]
    assert project.warnings == []


def test_a_text_that_the_server_finds_too_long_is_halved(embedding_server):
    vectors = served.connect_embedder("openai", "minilm", embedding_server, {}).embed(["short", "word " * 900], 120)
    assert [len(vector) for vector in vectors] == [384, 384]


def test_the_wrong_api_is_one_warning(project, embedding_server):
    assert scores(project, embedding_server.removesuffix("/v1"), "ollama:minilm") is None
    assert ["404" in warning for warning in project.warnings] == [True]


def test_a_chat_server_is_one_warning(project, chat_server):
    assert scores(project, chat_server) is None
    assert ["--embeddings" in warning for warning in project.warnings] == [True]


def test_the_chat_model_answers_within_a_schema(chat_server):
    schema = {"type": "object", "properties": {"city": {"enum": ["Lima", "Paris", "Oslo"]}}, "required": ["city"]}
    request = {"messages": [{"role": "user", "content": "What is the capital of France?"}], "temperature": 0}
    server = served.find_server("openai", chat_server, {}, setting="the address", key_name="KEY")

    def say(**options):
        return server.post("/chat/completions", request | options, 240)["choices"][0]["message"]["content"]

    assert "Paris" in say(max_tokens=12)
    shape = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
    assert "city" in json.loads(say(max_tokens=40, response_format=shape))
